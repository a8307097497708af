//! Decides what is true: guards reports, merges their claims, asks the tools and scores each candidate.

mod candidate;
mod copies;
mod credibility;
mod figures;
mod guard;
mod inquiry;
mod merge;
mod officer;
mod overlap;
mod revisions;
mod severity;
#[cfg(test)]
mod tests;
mod verdict;

use futures_util::{StreamExt, stream};
use wardpost_gateway::{Gateway, LocalAgent};
use wardpost_model::config::Crisis;

pub use credibility::Credibility;
pub use guard::{Screened, Unguarded};

use crate::verified::{Alert, Findings, Rejected};
use crate::{Claim, Extractor, Report, Ruling};
use candidate::Candidate;

/// How many candidates are looked up at once, which hides a live source's latency. The tools keep to each source's
/// own rate limit.
const INQUIRIES_AT_ONCE: usize = 8;

/// The agent `crisis-planner`. It reaches reports and tools only through the gateway.
pub struct Planner {
    agent: LocalAgent,
    tools: Crisis,
}

/// What [`Planner::verify`] needs besides the reports.
pub struct Scales<'a> {
    /// The extractor that reads search results.
    pub extractor: &'a Extractor,
    /// The credibility of each publisher.
    pub credibility: &'a Credibility,
    /// The officer's overrides.
    pub rulings: &'a [Ruling],
}

impl Planner {
    /// `gateway` must have been started for [`wardpost_gateway::Purpose::Crisis`].
    pub fn new(gateway: &Gateway) -> Self {
        let tools = gateway.generation().config().crisis.clone();
        Self { agent: LocalAgent::new(gateway.clone(), Crisis::AGENT), tools }
    }

    /// Judges the claims of each screened report. `progress` is told how many of how many candidates are done.
    pub async fn verify(
        &self,
        reports: &[(Screened, Vec<Claim>)],
        scales: &Scales<'_>,
        progress: impl Fn(usize, usize),
    ) -> Findings {
        let alerts = reports.iter().filter_map(|(screened, _)| screened.alert.clone()).collect();
        let (candidates, rejected) = candidates(reports, scales.rulings);
        let mut findings = Findings { incidents: Vec::new(), rejected, alerts };

        let judge = async |candidate: &Candidate<'_>| {
            let inquiry = self.inquire(candidate, scales).await;
            (verdict::decide(candidate, &inquiry), inquiry.alerts)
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
        // One page may turn up for many incidents.
        quarantined.sort_by(|one, other| one.source.cmp(&other.source));
        quarantined.dedup();
        findings.alerts.extend(quarantined);
        overlap::count_people_once(&mut findings.incidents);
        findings
    }
}

/// Merges claims and applies overrides. Returns the candidates to look up, and the claims that are already rejected.
fn candidates<'a>(
    reports: &'a [(Screened, Vec<Claim>)],
    rulings: &'a [Ruling],
) -> (Vec<Candidate<'a>>, Vec<Rejected>) {
    let (mut candidates, hopeless) = merge::merge(reports);
    let mut rejected = officer::apply(rulings, &mut candidates);
    rejected.extend(hopeless);
    candidate::name(&mut candidates);
    (candidates, rejected)
}

/// A report with one of its claims.
#[derive(Clone, Copy)]
struct Statement<'a> {
    report: &'a Report,
    claim: &'a Claim,
}
