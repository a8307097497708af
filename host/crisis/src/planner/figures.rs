//! Chooses an incident's numbers: the officer's, else an official record's, else those of reports and pages.

use std::collections::BTreeSet;

use super::candidate::{Candidate, quote};
use super::increments;
use super::inquiry::Inquiry;
use super::revisions::{ChosenFigure, OUTLIER_FACTOR, Revisions, StatedFigure};
use super::updates::{self, Field, Stated, Update};
use crate::extract::MIN_HEAD_COUNT;
use crate::supplies::wording::grouped;
use crate::verified::{Doubt, HeadCount};
use crate::{Claim, HouseholdSize, OfficialRecord, OfficialStatus};

/// How many of the latest updates the reasoning names.
const SHOWN_UPDATES: usize = 3;

pub(super) struct Figures<'a> {
    pub(super) candidate: &'a Candidate<'a>,
    pub(super) inquiry: &'a Inquiry,
    pub(super) household_size: HouseholdSize,
}

/// An incident's numbers, as [`Incident`](crate::verified::Incident) documents them.
pub(super) struct Numbers {
    pub(super) deaths: Option<u64>,
    pub(super) injured: Option<u64>,
    pub(super) affected: Option<u64>,
    pub(super) head_count: HeadCount,
    pub(super) doubts: BTreeSet<Doubt>,
}

impl<'a> Figures<'a> {
    /// Chooses the numbers, and adds the reasons to `reasoning`.
    pub(super) fn choose(&self, reasoning: &mut Vec<String>) -> Numbers {
        let [deaths, injured, affected] = self.authoritative();
        let stated_toll = |field| self.current(field).0.latest_toll().map(|chosen| chosen.figure);
        let mut numbers = Numbers {
            deaths: deaths.or_else(|| stated_toll(Field::Deaths)),
            injured: injured.or_else(|| stated_toll(Field::Injured)),
            affected,
            head_count: HeadCount::Unknown,
            doubts: BTreeSet::new(),
        };
        reasoning.extend(self.history(Field::Deaths).map(|tolls| format!("Stated tolls went {tolls}.")));
        reasoning
            .extend(self.history(Field::Affected).map(|counts| format!("Stated head counts went {counts}.")));
        let households = match self.candidate.officer_override {
            Some(officer) if officer.affected.or(officer.households).is_some() => {
                numbers.head_count = HeadCount::Officer;
                officer.households.filter(|_| officer.affected.is_none())
            }
            _ if affected.is_some() => {
                numbers.head_count = HeadCount::Official;
                None
            }
            _ => {
                self.choose_stated_head_count(&mut numbers, reasoning);
                self.raise_to_floor(&mut numbers, reasoning);
                numbers.affected.and_then(|people| self.households_behind(people))
            }
        };
        if let Some(households) = households {
            numbers.doubts.insert(Doubt::HeadCountFromHouseholds);
            reasoning.push(format!(
                "{} families are counted as {} people, at a household size of {}. Set it with --household-size.",
                grouped(households),
                grouped(self.household_size.people(households)),
                self.household_size
            ));
        }
        numbers
    }

    fn choose_stated_head_count(&self, numbers: &mut Numbers, reasoning: &mut Vec<String>) {
        let (counts, updates) = self.current(Field::Affected);
        let casualties = numbers.deaths.max(numbers.injured).unwrap_or(0);
        let Some(ChosenFigure { figure, is_corroborated }) = counts.head_count() else {
            return reasoning.push("Nobody gives a head count.".into());
        };
        if (1..MIN_HEAD_COUNT).contains(&figure) && figure <= casualties / OUTLIER_FACTOR {
            return reasoning.push(format!(
                "Nobody gives a head count: beside a toll of {}, the {figure} who are mentioned are only some of those in need.",
                grouped(casualties)
            ));
        }
        numbers.affected = Some(figure);
        numbers.head_count = if is_corroborated { HeadCount::Corroborated } else { HeadCount::Unverified };
        for Update { author, from, to } in updates.iter().skip(updates.len().saturating_sub(SHOWN_UPDATES)) {
            numbers.doubts.insert(Doubt::HeadCountRevised);
            reasoning.push(format!(
                "The source {} has updated its own figure from {} to {}.",
                quote(author),
                grouped(*from),
                grouped(*to)
            ));
        }
        if let Some(added) = self.increment_behind(figure).and_then(|claim| claim.affected) {
            reasoning.push(format!(
                "A report of {} more people brings the count to {}.",
                grouped(added),
                grouped(figure)
            ));
        }
        if !is_corroborated {
            reasoning.push("The head count is unverified: no two independent sources agree on it.".into());
        }
    }

    /// Takes those who are trapped or missing as the least number in need, unless a head count is larger or
    /// corroborated. `head_count` then stays unknown, so that the executor gives a starter allotment if that is more.
    fn raise_to_floor(&self, numbers: &mut Numbers, reasoning: &mut Vec<String>) {
        let Some(ChosenFigure { figure, .. }) = self.current(Field::Trapped).0.head_count() else { return };
        if numbers.head_count == HeadCount::Corroborated || figure <= numbers.affected.unwrap_or(0) {
            return;
        }
        numbers.affected = Some(figure).filter(|figure| *figure >= MIN_HEAD_COUNT);
        numbers.head_count = HeadCount::Unknown;
        reasoning.push(format!(
            "People trapped, missing or rescued are put at {}, and at least as many are in need.",
            grouped(figure)
        ));
    }

    /// The claim whose increment brought the head count to `people`.
    fn increment_behind(&self, people: u64) -> Option<&'a Claim> {
        let totals = self.stated(Field::Affected).into_iter().filter(|it| it.figure == people);
        totals.map(|it| it.statement.claim).find(|claim| claim.affected != Some(people))
    }

    /// The families that a head count or its last increment was worked out from, unless some source gives it as
    /// people.
    fn households_behind(&self, people: u64) -> Option<u64> {
        let reports = self.candidate.statements.iter().map(|statement| statement.claim);
        let claims = reports.chain(self.inquiry.pages.iter().map(|page| &page.claim));
        let stated =
            claims.filter(|claim| claim.affected == Some(people)).map(|claim| claim.households).min();
        stated.unwrap_or_else(|| self.increment_behind(people)?.households)
    }

    /// The totals that reports give, oldest first.
    fn stated(&self, field: Field) -> Vec<Stated<'a>> {
        increments::as_totals(Stated::all(&self.candidate.statements, field), field)
    }

    pub(super) fn official<T>(&self, field: fn(&OfficialRecord) -> Option<T>) -> Option<T> {
        let registry = &self.inquiry.registry;
        registry.records.iter().filter(|_| registry.status == OfficialStatus::Confirmed).find_map(field)
    }

    /// The figures that no source has taken back, and the updates that took the others back.
    fn current(&self, field: Field) -> (Revisions, Vec<Update<'a>>) {
        let (current, updates) = updates::current(&self.stated(field), field);
        (self.with_pages(&current, field), updates)
    }

    fn history(&self, field: Field) -> Option<String> {
        self.with_pages(&self.stated(field), field).history()
    }

    fn with_pages(&self, reports: &[Stated<'a>], field: Field) -> Revisions {
        // Nothing shows which count a page's increment adds to.
        let pages =
            self.inquiry.pages.iter().filter(|page| reports.is_empty() || !field.is_increment(&page.claim));
        let pages = pages.filter_map(|page| {
            Some(StatedFigure {
                figure: field.of(&page.claim)?,
                time: page.result.published,
                author: Some(&page.publisher),
            })
        });
        let (dated, undated): (Vec<_>, _) = pages.partition(|page| page.time.is_some());
        Revisions::of(dated.into_iter().chain(reports.iter().map(Stated::figure)).collect(), undated)
    }

    /// The dead, the injured and the affected, as far as the officer or an official record gives them.
    pub(super) fn authoritative(&self) -> [Option<u64>; 3] {
        let officer_override = self.candidate.officer_override;
        let in_households = || Some(self.household_size.people(officer_override?.households?));
        [
            officer_override.and_then(|it| it.deaths).or_else(|| self.official(|record| record.deaths)),
            officer_override.and_then(|it| it.injured).or_else(|| self.official(|record| record.injured)),
            (officer_override.and_then(|it| it.affected).or_else(in_households))
                .or_else(|| self.official(|record| record.affected)),
        ]
    }
}
