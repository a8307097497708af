//! Reads claims out of reports by rule, with no model and no network.

mod attribution;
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

use self::modality::Modality;
use self::places::Mention;
use self::region::Region;
pub(crate) use self::severity::{more_severe, of_tolls as severity_of_tolls};
use self::stance::Stance;
use self::tolls::TollKind;
use self::words::Word;
use crate::gazetteer::Entry;
use crate::{Claim, Extent, Gazetteer, Hazard, Report};

/// How many reports are sampled to learn a batch's region. That many give shares that are right to a few points.
const SAMPLE: usize = 2000;

/// Finds claims in the reports of one batch.
#[derive(Debug)]
pub struct Extractor {
    gazetteer: Arc<Gazetteer>,
    region: Region,
}

impl Extractor {
    /// Learns from `reports` where they are about, which settles names that several places bear.
    pub fn new(gazetteer: Arc<Gazetteer>, reports: &[Report]) -> Self {
        let sample = reports.iter().step_by(reports.len().div_ceil(SAMPLE).max(1));
        let mentions =
            sample.flat_map(|it| places::read(&words::read(&it.text), &gazetteer, &Region::default()));
        let certain: Vec<&Entry> = mentions.filter(|it| it.is_certain).map(|it| it.entry).collect();
        Self { region: Region::of(&certain), gazetteer }
    }

    /// One claim for each place that the report tells of, or one with no place, or none.
    pub fn claims(&self, report: &Report) -> Vec<Claim> {
        let words = words::read(&report.text);
        if stance::is_fiction(&words) {
            return Vec::new();
        }
        let modalities = modality::of(&words);
        let hazard = Stance::of(&words, &modalities).hazard();
        let parts = places::parts(&words, &self.gazetteer).into_iter();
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
        let mut subjects = attribution::subjects(&places::read(words, &self.gazetteer, &self.region));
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
        if !is_claim(is_local || report.point.is_some()) {
            return Vec::new();
        }

        // Feeds and hashtags bring in the whole world's news. Far away, only a toll or a need is worth a claim.
        let is_far = !subjects.is_empty() && subjects.iter().all(|subject| self.is_far(subject.entry));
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
        for subject in subjects.iter().filter(|it| self.is_affected(it, &subjects)) {
            claims.at(Some(subject));
        }
        if claims.by_place.is_empty() {
            claims.at(None);
        }
        let finished = claims
            .by_place
            .into_iter()
            .map(|(_, claim)| Claim { severity: severity::of(&claim, &stance), ..claim });
        finished.map(|claim| self.located(claim, report)).collect()
    }

    fn is_far(&self, entry: &Entry) -> bool {
        !self.gazetteer.is_in_area(entry) && (self.gazetteer.has_area() || self.region.excludes(entry))
    }

    /// Whether a place with no figure or need of its own gets a claim. It does not if the report also names a place
    /// inside it, or names one in the batch's region while this one is outside.
    fn is_affected(&self, subject: &Mention<'_>, subjects: &[Mention<'_>]) -> bool {
        let is_home = |entry| self.gazetteer.is_in_area(entry) || self.region.has_country(entry);
        let entry = subject.entry;
        !subjects.iter().any(|other| entry.contains(other.entry) || is_home(other.entry) && !is_home(entry))
    }

    /// Falls back on the report's own position when its text names nothing smaller than a country.
    fn located(&self, mut claim: Claim, report: &Report) -> Claim {
        if claim.place.as_ref().is_none_or(|place| place.extent == Extent::Country) {
            let nearest = report.point.and_then(|point| self.gazetteer.nearest(point));
            let agrees =
                |town: &crate::Place| claim.place.as_ref().is_none_or(|it| it.country == town.country);
            claim.place = nearest.filter(agrees).or(claim.place);
        }
        claim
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
