//! Reads claims out of reports by rule, with no model and no network.

mod attribution;
mod bystanders;
mod counted;
mod forecasts;
mod groups;
mod head_count;
mod increments;
mod locator;
mod modality;
mod model;
mod needs;
mod numbers;
mod numerals;
mod places;
mod region;
mod severity;
mod stance;
#[cfg(test)]
mod tests;
mod tolls;
mod topic;
mod vocabulary;
mod wholes;
mod words;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use wardpost_model::logistics::Urgency;

use self::counted::TollKind;
use self::locator::Locator;
use self::modality::Modality;
pub(crate) use self::numbers::MIN_HEAD_COUNT;
use self::places::Mention;
pub(crate) use self::severity::{more_severe, of_tolls as severity_of_tolls};
use self::stance::Stance;
use self::tolls::Toll;
use self::topic::Topic;
use self::words::Word;
use crate::{Claim, Extent, Gazetteer, Hazard, HouseholdSize, Increments, Need, Report};

/// Finds claims in the reports of one batch.
#[derive(Debug)]
pub struct Extractor {
    locator: Locator,
    topic: Topic,
    household_size: HouseholdSize,
}

impl Extractor {
    /// Learns from `reports` where and what they are about, which settles names that several places bear and
    /// words that have several senses.
    pub fn new(gazetteer: Arc<Gazetteer>, reports: &[Report]) -> Self {
        Self {
            locator: Locator::new(gazetteer, reports),
            topic: Topic::of(reports),
            household_size: HouseholdSize::default(),
        }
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
        tolls.retain(|toll| modalities[toll.start] == Modality::Stated);
        let has_toll = tolls.iter().any(|toll| toll.toll_kind.is_harm() && toll.value > 0);
        let mut needs = needs::read(words, has_toll);
        // "We will die of hunger" is a need, and "the storm will leave many homeless" is not.
        let is_forecast = words
            .iter()
            .zip(modalities)
            .any(|(word, modality)| *modality == Modality::Predicted && word.hazard().is_some());
        needs.retain(|(index, need)| {
            modalities[*index] == Modality::Stated
                || modalities[*index] == Modality::Predicted && !is_forecast && *need != Need::Shelter
        });
        // People who are only said to be there are in need if a need is stated, or if their families are.
        let has_families = tolls.iter().any(|toll| toll.is_households && toll.toll_kind.is_harm());
        tolls.retain(|toll| {
            toll.toll_kind.is_harm()
                || toll.toll_kind.is_floor()
                || !needs.is_empty()
                || has_families && !toll.is_households
        });
        let is_claim =
            |has_place| has_toll || !needs.is_empty() || stance.tells_of_disaster(has_place, &self.topic);
        if !is_claim(true) {
            return Vec::new();
        }
        let mut subjects = self.locator.subjects(words, report);
        let has_named_place = !subjects.is_empty();
        let is_place = |index: usize| subjects.iter().any(|it| (it.start..it.end).contains(&index));
        tolls.retain(|toll| toll.place_name.is_none_or(is_place));
        // A place in a denial or a forecast is not struck, though it may be the only one that a toll or a need has:
        // "flood warning in Sylhet, 500 evacuated".
        let figures = tolls.iter().map(|toll| toll.start).chain(needs.iter().map(|(index, _)| *index));
        let last_figure = figures.max();
        let is_stated = |subject: &Mention<'_>| modalities[subject.start] == Modality::Stated;
        let has_stated_place = subjects.iter().any(is_stated);
        let goes_with = |subject: &Mention<'_>, figure: usize| {
            subject.start < figure
                || modalities[subject.start] != Modality::Predicted
                || modalities[figure] != Modality::Stated
        };
        subjects.retain(|it| {
            is_stated(it) || !has_stated_place && last_figure.is_some_and(|figure| goes_with(it, figure))
        });
        bystanders::remove(words, &mut subjects, last_figure.is_some());
        if has_named_place && subjects.is_empty() && last_figure.is_none() && !stance.affirms_harm() {
            return Vec::new();
        }
        if !has_toll && needs.is_empty() {
            let has_harm = stance.affirms_harm();
            subjects.retain(|subject| !attribution::is_incidental_hashtag(words, subject, has_harm));
        }
        // A hazard named beside a whole country, with no more said, is talk about the news.
        let is_local = subjects.iter().any(|subject| subject.entry.extent < Extent::Country);
        // The officer can add a place that the gazetteer lacks, once a claim shows that it is missing.
        let has_unknown_place = !has_named_place && stance.names_site();
        if !is_claim(is_local || has_unknown_place || self.locator.has_own_place(report)) {
            return Vec::new();
        }

        // Feeds and hashtags bring in the whole world's news. Far away, only a toll or a need is worth a claim.
        // So they do a town's crime and traffic, which name no hazard.
        let is_everyday = self.topic.is_dominant() && !stance.names_hazard() && !stance.affirms_disruption();
        let is_other_news = |subject: &Mention<'_>| {
            let region = &self.locator.region;
            let is_outside = region.is_known() && !region.has_province(subject.entry);
            is_everyday
                || self.locator.is_far(subject.entry)
                || is_outside && self.topic.excludes(stance.hazard_at(subject.start, hazard))
        };
        let is_far = !subjects.is_empty() && subjects.iter().all(is_other_news);
        if is_far && !has_toll && needs.is_empty() {
            return Vec::new();
        }

        let mut gathered = Gathered(Vec::new());
        for toll in tolls {
            gathered.at(attribution::place_of(words, &subjects, toll.start)).tolls.push(toll);
        }
        for (index, need) in needs {
            gathered.at(attribution::place_of(words, &subjects, index)).needs.insert(need);
        }
        for subject in
            subjects.iter().filter(|it| self.locator.is_affected(words, it, &subjects, stance.affirms_harm()))
        {
            gathered.at(Some(subject));
        }
        if gathered.0.is_empty() {
            gathered.at(None);
        }
        let claims = gathered.0.into_iter().map(|at_place| {
            let hazard = at_place.mention.map_or(hazard, |mention| stance.hazard_at(mention.start, hazard));
            let claim = at_place.into_claim(words, hazard, self.household_size);
            Claim { severity: severity::of(&claim, &stance), ..claim }
        });
        claims.map(|claim| self.locator.located(claim, report)).collect()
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
        known.trapped = known.trapped.max(claim.trapped);
        if claim.deaths > known.deaths {
            (known.deaths, known.increments.deaths) = (claim.deaths, claim.increments.deaths);
        }
        if claim.injured > known.injured {
            (known.injured, known.increments.injured) = (claim.injured, claim.increments.injured);
        }
        if claim.affected > known.affected {
            (known.affected, known.households) = (claim.affected, claim.households);
            known.increments.affected = claim.increments.affected;
        }
        known.needs.extend(claim.needs);
    }
    merged
}

/// Marks the figures in a model's claim that the rules read as increments, or as people who are trapped or missing.
fn qualified_by(mut claim: Claim, by_rules: &[Claim]) -> Claim {
    for ruled in by_rules {
        claim.increments.deaths |= ruled.increments.deaths && ruled.deaths == claim.deaths;
        claim.increments.injured |= ruled.increments.injured && ruled.injured == claim.injured;
        claim.increments.affected |= ruled.increments.affected && ruled.affected == claim.affected;
        if ruled.trapped.is_some() && ruled.trapped == claim.affected && ruled.affected != claim.affected {
            (claim.trapped, claim.affected, claim.households) = (ruled.trapped, None, None);
        } else if ruled.place == claim.place {
            claim.trapped = claim.trapped.max(ruled.trapped);
        }
    }
    claim
}

/// What a report says of one place.
struct AtPlace<'g> {
    mention: Option<Mention<'g>>,
    tolls: Vec<Toll>,
    needs: BTreeSet<Need>,
}

impl AtPlace<'_> {
    fn into_claim(self, words: &[Word<'_>], hazard: Hazard, household_size: HouseholdSize) -> Claim {
        let tolls = tolls::with_additions(words, self.tolls);
        // Any other second figure is more often a part of the first than an addition to it.
        let [deaths, injured] = [TollKind::Dead, TollKind::Injured].map(|kind| {
            tolls.iter().filter(|toll| toll.toll_kind == kind).max_by_key(|it| (it.value, !it.is_increment))
        });
        let affected = head_count::of(&tolls, household_size);
        let [more_deaths, more_injured, more_affected] =
            [deaths, injured, affected].map(|toll| toll.is_some_and(|it| it.is_increment));
        Claim {
            hazard,
            place: self.mention.map(|mention| mention.entry.place()),
            severity: Urgency::Unknown,
            deaths: deaths.map(|toll| toll.value),
            injured: injured.map(|toll| toll.value),
            affected: affected.map(|toll| toll.people(household_size)),
            households: affected.filter(|toll| toll.is_households).map(|toll| toll.value),
            trapped: head_count::floor(&tolls, household_size),
            increments: Increments { deaths: more_deaths, injured: more_injured, affected: more_affected },
            needs: self.needs,
        }
    }
}

/// What a report says of each place, as it is gathered.
struct Gathered<'g>(Vec<AtPlace<'g>>);

impl<'g> Gathered<'g> {
    fn at(&mut self, mention: Option<&Mention<'g>>) -> &mut AtPlace<'g> {
        let is_there = |known: &AtPlace<'g>| match (known.mention, mention) {
            (Some(known), Some(mention)) => known.entry.is_same(mention.entry),
            (known, mention) => known.is_none() && mention.is_none(),
        };
        let index = self.0.iter().position(is_there).unwrap_or_else(|| {
            self.0.push(AtPlace { mention: mention.copied(), tolls: Vec::new(), needs: BTreeSet::new() });
            self.0.len() - 1
        });
        &mut self.0[index]
    }
}
