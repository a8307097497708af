//! Chooses an incident's numbers: the officer's, else an official record's, else those of reports and pages.

use std::collections::BTreeSet;

use super::candidate::Candidate;
use super::copies::is_relayed;
use super::inquiry::Inquiry;
use super::revisions::{Revisions, StatedFigure};
use crate::Override;
use crate::verified::{Doubt, HeadCount};
use crate::{Claim, OfficialRecord, OfficialStatus};

pub(super) struct Figures<'a> {
    pub(super) candidate: &'a Candidate<'a>,
    pub(super) inquiry: &'a Inquiry,
}

/// An incident's numbers, as [`Incident`](crate::verified::Incident) documents them.
pub(super) struct Numbers {
    pub(super) deaths: Option<u64>,
    pub(super) injured: Option<u64>,
    pub(super) affected: Option<u64>,
    pub(super) head_count: HeadCount,
    pub(super) doubts: BTreeSet<Doubt>,
}

impl Figures<'_> {
    /// Chooses the numbers, and adds the reasons to `reasoning`.
    pub(super) fn choose(&self, reasoning: &mut Vec<String>) -> Numbers {
        let (affected, head_count) = self.head_count();
        let deaths = self.toll(
            |officer_override| officer_override.deaths,
            |record| record.deaths,
            |claim| claim.deaths,
        );
        let injured = self.toll(
            |officer_override| officer_override.injured,
            |record| record.injured,
            |claim| claim.injured,
        );
        reasoning.extend(
            self.revisions(|claim| claim.deaths).history().map(|tolls| format!("Stated tolls went {tolls}.")),
        );
        let counts = self.revisions(|claim| claim.affected).history();
        reasoning.extend(counts.map(|counts| format!("Stated head counts went {counts}.")));
        reasoning.extend(match head_count {
            HeadCount::Unknown => Some("Nobody gives a head count, so no need can be worked out.".into()),
            HeadCount::Unverified => {
                Some("The head count is unverified: no two independent sources agree on it.".into())
            }
            _ => None,
        });
        Numbers { deaths, injured, affected, head_count, doubts: BTreeSet::new() }
    }

    pub(super) fn official<T>(&self, field: fn(&OfficialRecord) -> Option<T>) -> Option<T> {
        let registry = &self.inquiry.registry;
        registry.records.iter().filter(|_| registry.status == OfficialStatus::Confirmed).find_map(field)
    }

    pub(super) fn revisions(&self, field: fn(&Claim) -> Option<u64>) -> Revisions {
        let reports = self.candidate.statements.iter().filter_map(|statement| {
            Some(StatedFigure {
                figure: field(statement.claim)?,
                time: statement.report.time,
                author: statement.report.source.as_deref().filter(|_| !is_relayed(&statement.report.text)),
            })
        });
        let pages = self.inquiry.pages.iter().filter_map(|page| {
            Some(StatedFigure {
                figure: field(&page.claim)?,
                time: page.result.published,
                author: Some(&page.publisher),
            })
        });
        let (dated, undated): (Vec<_>, _) = pages.partition(|page| page.time.is_some());
        Revisions::of(dated.into_iter().chain(reports).collect(), undated)
    }

    pub(super) fn toll(
        &self,
        overridden: fn(&Override) -> Option<u64>,
        recorded: fn(&OfficialRecord) -> Option<u64>,
        claimed: fn(&Claim) -> Option<u64>,
    ) -> Option<u64> {
        let stated = || self.revisions(claimed).latest_toll().map(|chosen| chosen.figure);
        self.candidate
            .officer_override
            .and_then(overridden)
            .or_else(|| self.official(recorded))
            .or_else(stated)
    }

    pub(super) fn head_count(&self) -> (Option<u64>, HeadCount) {
        let overridden =
            self.candidate.officer_override.and_then(|officer_override| officer_override.affected);
        match (
            overridden,
            self.official(|record| record.affected),
            self.revisions(|claim| claim.affected).head_count(),
        ) {
            (Some(people), ..) => (Some(people), HeadCount::Officer),
            (_, Some(people), _) => (Some(people), HeadCount::Official),
            (.., Some(stated)) if stated.is_corroborated => (Some(stated.figure), HeadCount::Corroborated),
            (.., Some(stated)) => (Some(stated.figure), HeadCount::Unverified),
            _ => (None, HeadCount::Unknown),
        }
    }

    /// The dead, the injured and the affected, as far as the officer or an official record gives them.
    pub(super) fn authoritative(&self) -> [Option<u64>; 3] {
        let officer_override = self.candidate.officer_override;
        [
            officer_override.and_then(|it| it.deaths).or_else(|| self.official(|record| record.deaths)),
            officer_override.and_then(|it| it.injured).or_else(|| self.official(|record| record.injured)),
            officer_override.and_then(|it| it.affected).or_else(|| self.official(|record| record.affected)),
        ]
    }
}
