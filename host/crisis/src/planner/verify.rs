//! Turns screened reports into findings: merges their claims, then looks up and scores each candidate.

use futures_util::{StreamExt, stream};

use super::candidate::{self, Candidate};
use super::client::ToolClient;
use super::context::{Planner, VerifyInputs};
use super::guard::Screened;
use super::merge::{self, Merged};
use super::{officer, overlap, placeless, verdict};
use crate::verified::{Alert, Findings, Rejected};
use crate::{Claim, Override};

/// How many candidates are looked up at once, which hides a live source's latency. The tools keep to each source's
/// own rate limit.
const INQUIRIES_AT_ONCE: usize = 8;

/// A batch of this many reports comes from a feed or a search, and nobody has chosen each of them.
const LARGE_BATCH: usize = 200;

impl<C: ToolClient> Planner<C> {
    /// Judges the claims of each screened report. `progress` is told how many of how many candidates are done.
    pub async fn verify(
        &self,
        reports: &[(Screened, Vec<Claim>)],
        inputs: &VerifyInputs<'_>,
        progress: impl Fn(usize, usize),
    ) -> Findings {
        let alerts = reports.iter().filter_map(|(screened, _)| screened.alert.clone()).collect();
        let (candidates, rejected) = candidates(reports, inputs.overrides);
        let mut findings = Findings { rejected, alerts, ..Findings::default() };

        let judge = async |candidate: &Candidate<'_>| {
            let inquiry = self.inquire(candidate, inputs).await;
            let mut verdict = verdict::decide(candidate, &inquiry, inputs.extractor.household_size());
            if reports.len() >= LARGE_BATCH {
                verdict = verdict.and_then(|incident| verdict::unless_passing_mention(candidate, incident));
            }
            (verdict, inquiry.alerts)
        };
        // One report of a storm that nothing confirms must not take a confirmed flood down with it.
        let judge = async |candidate: &Candidate<'_>| {
            let (verdict, mut alerts) = judge(candidate).await;
            let is_unconfirmed = verdict.is_err() && candidate.officer_override.is_none();
            let Some(rest) = is_unconfirmed.then(|| candidate.without_its_hazard()).flatten() else {
                return (verdict, alerts);
            };
            let (second, more) = judge(&rest).await;
            alerts.extend(more);
            (second.or(verdict), alerts)
        };
        let mut verdicts = stream::iter(&candidates).map(judge).buffered(INQUIRIES_AT_ONCE).enumerate();
        let mut quarantined: Vec<Alert> = Vec::new();
        while let Some((index, (verdict, alerts))) = verdicts.next().await {
            match verdict {
                Ok(incident) => findings.incidents.push(incident),
                Err(rejected) => findings.rejected.push(*rejected),
            }
            quarantined.extend(alerts);
            progress(index + 1, candidates.len());
        }
        // There may be so many of these that they would push the others off a plan's page.
        findings.rejected.sort_by_key(Rejected::is_placeless);
        // One page may turn up for many incidents.
        quarantined.sort_by(|one, other| one.source.cmp(&other.source));
        quarantined.dedup();
        findings.alerts.extend(quarantined);
        overlap::count_people_once(&mut findings.incidents);
        findings
    }
}

/// Merges claims and applies overrides. Returns the candidates to look up, and the claims that are already rejected.
pub(super) fn candidates<'a>(
    reports: &'a [(Screened, Vec<Claim>)],
    overrides: &'a [Override],
) -> (Vec<Candidate<'a>>, Vec<Rejected>) {
    let Merged { mut candidates, mut placeless, quarantined } = merge::merge(reports);
    candidate::name(&mut candidates);
    let mut rejected = officer::apply(overrides, &mut candidates, &mut placeless);
    rejected.extend(quarantined.into_iter().chain(placeless::rejected(placeless)));
    (candidates, rejected)
}
