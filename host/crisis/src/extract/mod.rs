//! Reads claims out of reports by rule, with no model and no network.

mod attribution;
mod locator;
mod modality;
mod model;
mod needs;
mod numbers;
mod places;
mod region;
mod severity;
mod stance;
#[cfg(test)]
mod tests;
mod tolls;
mod vocabulary;
mod words;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use wardpost_model::logistics::Urgency;

use self::locator::Locator;
use self::modality::Modality;
use self::places::Mention;
pub(crate) use self::severity::{more_severe, of_tolls as severity_of_tolls};
use self::stance::Stance;
use self::tolls::TollKind;
use self::words::Word;
use crate::gazetteer::Entry;
use crate::{Claim, Extent, Gazetteer, Hazard, HouseholdSize, Report};

/// Finds claims in the reports of one batch.
#[derive(Debug)]
pub struct Extractor {
    locator: Locator,
    household_size: HouseholdSize,
}

impl Extractor {
    /// Learns from `reports` where they are about, which settles names that several places bear.
    pub fn new(gazetteer: Arc<Gazetteer>, reports: &[Report]) -> Self {
        Self { locator: Locator::new(gazetteer, reports), household_size: HouseholdSize::default() }
    }

    /// Turns families into people by this size.
    #[must_use]
    pub fn with_household_size(self, household_size: HouseholdSize) -> Self {
        Self { household_size, ..self }
    }

    pub(crate) fn household_size(&self) -> HouseholdSize {
        self.household_size
    }

    /// One claim for each place that the report tells of, or one with no place, or none.
    pub fn claims(&self, report: &Report) -> Vec<Claim> {
        let words = words::read(&report.text);
        if stance::is_fiction(&words) {
            return Vec::new();
        }
        let modalities = modality::of(&words);
        let hazard = Stance::of(&words, &modalities).hazard();
        let parts = places::parts(&words, &self.locator.gazetteer).into_iter();
        one_for_each_place(
            parts.flat_map(|it| self.claims_in(&words[it.clone()], &modalities[it], hazard, report)),
        )
    }

    /// The claims in one part of a report. `hazard` is that of the whole report.
    fn claims_in(
        &self,
        words: &[Word<'_>],
        modalities: &[Modality],
        hazard: Hazard,
        report: &Report,
    ) -> Vec<Claim> {
        let stance = Stance::of(words, modalities);
        let mut tolls = tolls::read(words);
        tolls.retain(|toll| modalities[toll.number.start] == Modality::Stated);
        let has_toll = tolls.iter().any(|toll| toll.toll_kind != TollKind::Present && toll.number.value > 0);
        let mut needs = needs::read(words, has_toll);
        // "We will die of hunger" is a need, and "the storm will leave many homeless" is not.
        let is_forecast = words
            .iter()
            .zip(modalities)
            .any(|(word, modality)| *modality == Modality::Predicted && word.hazard().is_some());
        needs.retain(|(index, _)| {
            modalities[*index] == Modality::Stated
                || modalities[*index] == Modality::Predicted && !is_forecast
        });
        tolls.retain(|toll| toll.toll_kind != TollKind::Present || !needs.is_empty());
        let is_claim = |has_place| has_toll || !needs.is_empty() || stance.tells_of_disaster(has_place);
        if !is_claim(true) {
            return Vec::new();
        }
        let mut subjects = self.locator.subjects(words, report);
        // A place in a denial or a forecast is not struck, though it may be the only one that a stated toll has.
        let is_stated = |subject: &Mention<'_>| modalities[subject.start] == Modality::Stated;
        if subjects.iter().any(is_stated) {
            subjects.retain(is_stated);
        }
        if !has_toll && needs.is_empty() {
            let has_harm = stance.affirms_harm();
            subjects.retain(|subject| !attribution::is_incidental_hashtag(words, subject, has_harm));
        }
        // A hazard named beside a whole country, with no more said, is talk about the news.
        let is_local = subjects.iter().any(|subject| subject.entry.extent < Extent::Country);
        if !is_claim(is_local || self.locator.has_own_place(report)) {
            return Vec::new();
        }

        // Feeds and hashtags bring in the whole world's news. Far away, only a toll or a need is worth a claim.
        let is_far =
            !subjects.is_empty() && subjects.iter().all(|subject| self.locator.is_far(subject.entry));
        if is_far && !has_toll && needs.is_empty() {
            return Vec::new();
        }

        let mut claims = Claims { hazard, by_place: Vec::new() };
        for toll in tolls {
            let claim = claims.at(attribution::place_of(words, &subjects, toll.number.start));
            let figure = match toll.toll_kind {
                TollKind::Dead => &mut claim.deaths,
                TollKind::Injured => &mut claim.injured,
                TollKind::Affected | TollKind::Present => &mut claim.affected,
            };
            // A second figure is more often a part of the first than an addition to it.
            *figure = (*figure).max(Some(toll.number.value));
        }
        for (index, need) in needs {
            claims.at(attribution::place_of(words, &subjects, index)).needs.insert(need);
        }
        for subject in subjects.iter().filter(|it| self.locator.is_affected(it, &subjects)) {
            claims.at(Some(subject));
        }
        if claims.by_place.is_empty() {
            claims.at(None);
        }
        let finished = claims
            .by_place
            .into_iter()
            .map(|(_, claim)| Claim { severity: severity::of(&claim, &stance), ..claim });
        finished.map(|claim| self.locator.located(claim, report)).collect()
    }
}

/// Merges the claims that parts of a long report make about the same place, keeping the highest figures and
/// severity.
fn one_for_each_place(claims: impl Iterator<Item = Claim>) -> Vec<Claim> {
    let (mut merged, mut indices) = (Vec::<Claim>::new(), HashMap::new());
    for claim in claims {
        let place = claim.place.as_ref();
        let key = place.map(|it| (it.name.clone(), it.point.lat.to_bits(), it.point.lon.to_bits()));
        let index = *indices.entry(key).or_insert(merged.len());
        let Some(known) = merged.get_mut(index) else {
            merged.push(claim);
            continue;
        };
        known.severity = more_severe(known.severity, claim.severity);
        known.deaths = known.deaths.max(claim.deaths);
        known.injured = known.injured.max(claim.injured);
        known.affected = known.affected.max(claim.affected);
        known.needs.extend(claim.needs);
    }
    merged
}

/// A report's claims, as they are gathered.
struct Claims<'g> {
    hazard: Hazard,
    by_place: Vec<(Option<&'g Entry>, Claim)>,
}

impl<'g> Claims<'g> {
    fn at(&mut self, mention: Option<&Mention<'g>>) -> &mut Claim {
        let entry = mention.map(|mention| mention.entry);
        let is_there =
            |known: Option<&Entry>| known.zip(entry).is_none_or(|(known, entry)| known.is_same(entry));
        let index = self.by_place.iter().position(|(known, _)| is_there(*known)).unwrap_or_else(|| {
            let claim = Claim {
                hazard: self.hazard,
                place: entry.map(Entry::place),
                severity: Urgency::Unknown,
                deaths: None,
                injured: None,
                affected: None,
                needs: BTreeSet::new(),
            };
            self.by_place.push((entry, claim));
            self.by_place.len() - 1
        });
        &mut self.by_place[index].1
    }
}
