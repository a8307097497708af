//! Makes the registry's answer from the records that match a lookup.

use std::collections::HashSet;

use super::area::Fit;
use super::lookup::RegistryLookup;
use super::reach::{Proximity, Reach, Survey};
use super::record::{Assertion, Record, newest};
use super::relation::Relation;
use crate::{Consulted, OfficialRecord, OfficialStatus, RegistryAnswer};

/// The most records in an answer. An earthquake has hundreds of aftershocks, and the first few records are enough.
const MAX_RECORDS: usize = 5;

/// An event farther away than this is not worth telling of, since there is nearly always one.
const MENTIONED_KM: f64 = 2500.0;

/// A record that covers the place and time of a lookup.
struct Match<'a> {
    record: &'a Record,
    relation: Relation,
    fit: Fit,
    proximity: Proximity,
}

impl Match<'_> {
    /// Whether the event can have struck the place. A cause is an inference already, so it must be known to be near.
    fn reaches(&self) -> bool {
        match (self.proximity.reach, self.relation.is_cause) {
            (Reach::Near, true) => self.fit != Fit::WholeCountry || self.proximity.km.is_some(),
            (Reach::Near | Reach::Doubtful, false) => true,
            _ => false,
        }
    }

    fn to_official(&self, lookup: &RegistryLookup) -> OfficialRecord {
        let official = OfficialRecord {
            distance_km: self.proximity.km.map(f64::round),
            is_far: self.proximity.reach != Reach::Near,
            is_regional: matches!(self.fit, Fit::WholeState | Fit::WholeCountry),
            ..to_official(self.record, self.relation, lookup)
        };
        official.without_misleading_figures()
    }
}

fn to_official(
    record: &Record,
    Relation { hazard, is_cause }: Relation,
    lookup: &RegistryLookup,
) -> OfficialRecord {
    OfficialRecord { hazard: Some(hazard), is_cause, ..record.with_tolls_for(&lookup.place) }
}

/// One current record outweighs any that are withdrawn, since duplicates are withdrawn too.
pub(super) fn registry_answer(survey: &Survey<'_>, sources: Vec<Consulted>) -> RegistryAnswer {
    let lookup = survey.lookup;
    let (mut matches, too_far): (Vec<_>, Vec<_>) =
        current_matches(survey).into_iter().partition(Match::reaches);
    let any = |assertion| matches.iter().any(|it| it.record.assertion == assertion);
    let (status, assertion) = if any(Assertion::Happened) {
        (OfficialStatus::Confirmed, Assertion::Happened)
    } else if any(Assertion::Withdrawn) {
        (OfficialStatus::Contradicted, Assertion::Withdrawn)
    } else {
        (OfficialStatus::without_record(&sources), Assertion::Happened)
    };
    matches.retain(|it| it.record.assertion == assertion);
    let directness = |it: &Match<'_>| (it.proximity.reach, it.relation.is_cause);
    let apart = |it: &Match<'_>| it.record.start.duration_until(lookup.first).abs();
    matches.sort_by(|one, other| {
        (directness(one).cmp(&directness(other)))
            .then(other.record.magnitude.total_cmp(&one.record.magnitude))
            .then(one.fit.rank_km().total_cmp(&other.fit.rank_km()))
            .then_with(|| apart(one).cmp(&apart(other)))
    });
    let mut seen = HashSet::new();
    let distinct = matches.iter().filter(|it| seen.insert(&it.record.key));
    let records: Vec<_> = distinct.take(MAX_RECORDS).map(|it| it.to_official(lookup)).collect();
    let out_of_reach = if records.is_empty() { nearest_event(survey, !too_far.is_empty()) } else { None };
    RegistryAnswer { status, records, sources, out_of_reach }
}

/// The matches that say anything: not forecasts, and not what a later record has revised.
fn current_matches<'a>(survey: &Survey<'a>) -> Vec<Match<'a>> {
    let lookup = survey.lookup;
    let mut found: Vec<_> =
        survey.indexes.iter().flat_map(|index| index.find(lookup, survey.place_finder)).collect();
    // A live source may have revised what a saved file says.
    let newest = newest(found.iter().map(|(record, _)| *record));
    let replaced: HashSet<_> = found.iter().flat_map(|(record, _)| &record.replaces).collect();
    found.retain(|(it, _)| newest.get(&*it.key) == Some(&it.revision) && !replaced.contains(&it.key));
    let to_match = |(record, fit): (&'a Record, Fit)| {
        let relation = Relation::of(record, lookup)?;
        let is_telling = match record.assertion {
            Assertion::Happened => true,
            Assertion::Withdrawn => record.denies(lookup),
            Assertion::Forecast => false,
        };
        is_telling.then(|| Match {
            record,
            relation,
            fit,
            proximity: survey.proximity(record, relation.hazard, fit),
        })
    };
    found.into_iter().filter_map(to_match).collect()
}

/// The nearest event of the right kind and time. `is_relevant` says that some record covers the place, so that the
/// distance is the reason why it is not confirmed.
fn nearest_event(survey: &Survey<'_>, is_relevant: bool) -> Option<OfficialRecord> {
    let events = survey.located_events().filter(|(_, km)| is_relevant || *km <= MENTIONED_KM);
    let (record, km) = events.min_by(|one, other| one.1.total_cmp(&other.1))?;
    let official = to_official(record, Relation::of(record, survey.lookup)?, survey.lookup);
    Some(
        OfficialRecord { distance_km: Some(km.round()), is_far: true, ..official }
            .without_misleading_figures(),
    )
}
