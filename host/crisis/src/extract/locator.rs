//! Decides which places a report tells of.

use std::sync::Arc;

use super::attribution;
use super::places::{self, Mention};
use super::region::Region;
use super::words::{self, Word};
use crate::gazetteer::Entry;
use crate::{Claim, Extent, Gazetteer, Report};

/// How many reports are sampled to learn a batch's region. That many give shares that are right to a few points.
const SAMPLE: usize = 2000;

/// The gazetteer, with where one batch of reports is about.
#[derive(Debug)]
pub(super) struct Locator {
    pub(super) gazetteer: Arc<Gazetteer>,
    pub(super) region: Region,
}

impl Locator {
    pub(super) fn new(gazetteer: Arc<Gazetteer>, reports: &[Report]) -> Self {
        let sample = reports.iter().step_by(reports.len().div_ceil(SAMPLE).max(1));
        let mentions =
            sample.flat_map(|it| places::read(&words::read(&it.text), &gazetteer, &Region::default()));
        let certain: Vec<&Entry> = mentions.filter(|it| it.is_certain).map(|it| it.entry).collect();
        Self { region: Region::of(&certain), gazetteer }
    }

    /// The places that these words of `_report` are about.
    pub(super) fn subjects(&self, words: &[Word<'_>], _report: &Report) -> Vec<Mention<'_>> {
        attribution::subjects(&places::read(words, &self.gazetteer, &self.region))
    }

    /// Whether the file places a report apart from its text.
    pub(super) fn has_own_place(&self, report: &Report) -> bool {
        report.point.is_some()
    }

    pub(super) fn is_far(&self, entry: &Entry) -> bool {
        !self.gazetteer.is_in_area(entry) && (self.gazetteer.has_area() || self.region.excludes(entry))
    }

    /// Whether a place with no figure or need of its own gets a claim. It does not if the report also names a place
    /// inside it, or names one in the batch's region while this one is outside.
    pub(super) fn is_affected(&self, subject: &Mention<'_>, subjects: &[Mention<'_>]) -> bool {
        let is_home = |entry| self.gazetteer.is_in_area(entry) || self.region.has_country(entry);
        let entry = subject.entry;
        !subjects.iter().any(|other| entry.contains(other.entry) || is_home(other.entry) && !is_home(entry))
    }

    /// Falls back on the report's own position when its text names nothing smaller than a country.
    pub(super) fn located(&self, mut claim: Claim, report: &Report) -> Claim {
        if claim.place.as_ref().is_none_or(|place| place.extent == Extent::Country) {
            let nearest = report.point.and_then(|point| self.gazetteer.nearest(point));
            let agrees =
                |town: &crate::Place| claim.place.as_ref().is_none_or(|it| it.country == town.country);
            claim.place = nearest.filter(agrees).or(claim.place);
        }
        claim
    }
}
