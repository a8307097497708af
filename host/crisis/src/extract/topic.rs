//! The hazards that a batch of reports is about. Among reports of a fire, the word "fire" seldom has its other senses.

use std::collections::{BTreeMap, BTreeSet};

use super::words::{self, Word};
use crate::{Hazard, Report};

/// How many reports are sampled. That many give shares that are right to a few points.
const SAMPLE: usize = 500;
/// A hazard is a topic if one in this many reports names it.
const SHARE: usize = 8;
/// It takes this many reports too, so that a few do not vouch for themselves.
const MIN_REPORTS: usize = 10;

#[derive(Debug, Default)]
pub(super) struct Topic {
    hazards: Vec<Hazard>,
    is_large: bool,
}

impl Topic {
    pub(super) fn of(reports: &[Report]) -> Self {
        let sample = reports.iter().step_by(reports.len().div_ceil(SAMPLE).max(1));
        let min = MIN_REPORTS.max(sample.len() / SHARE);
        let mut counts: BTreeMap<Hazard, usize> = BTreeMap::new();
        for report in sample {
            for hazard in BTreeSet::from_iter(words::read(&report.text).iter().filter_map(Word::hazard)) {
                *counts.entry(hazard).or_default() += 1;
            }
        }
        let hazards = counts.into_iter().filter(|(_, count)| *count >= min).map(|(hazard, _)| hazard);
        Self { hazards: hazards.collect(), is_large: reports.len() >= SAMPLE }
    }

    /// Whether the batch is about any disaster.
    pub(super) fn is_known(&self) -> bool {
        !self.hazards.is_empty()
    }

    /// Whether the batch is large, and plainly about some disaster.
    pub(super) fn is_dominant(&self) -> bool {
        self.is_large && self.is_known()
    }

    /// Whether the batch is large, and about other disasters than one that `hazard` may be part of.
    pub(super) fn excludes(&self, hazard: Hazard) -> bool {
        self.is_dominant() && !self.hazards.iter().any(|topic| topic.may_accompany(hazard))
    }

    pub(super) fn includes(&self, hazard: Hazard) -> bool {
        let is_same = |topic: &Hazard| topic.may_be(hazard) && *topic != Hazard::Unknown;
        hazard != Hazard::Unknown && self.hazards.iter().any(is_same)
    }
}
