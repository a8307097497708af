//! Asks the two tools about a candidate, and keeps what bears on it.

use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use wardpost_model::{FindingRecord, REDACTION_MARKER};

use super::candidate::{Candidate, quote};
use super::client::{Guarded, ToolClient};
use super::context::{Planner, VerifyInputs};
use super::copies::normalized_text;
use super::forecast::is_forecast;
use super::guard;
use super::official::{self, unavailable};
use crate::verified::Alert;
use crate::{
    Claim, Consulted, Extent, Hazard, OfficialStatus, Place, RegistryAnswer, Report, SearchAnswer,
    SearchResult,
};

/// How many search results are requested: more than the score has use for, since some will be copies or beside the
/// point.
const SEARCH_RESULTS: usize = 15;

/// The lowest credibility at which a publisher is counted.
const MIN_CREDIBILITY: f64 = 0.3;

/// A page that is older than the first report by more than this tells of another event.
const MAX_PAGE_AGE: SignedDuration = SignedDuration::from_hours(14 * 24);

/// Reports with no times are taken to be no older than this.
const DEFAULT_PERIOD: SignedDuration = SignedDuration::from_hours(30 * 24);

pub(super) struct Inquiry {
    /// The pages that count as evidence: credible, and independent of each other.
    pub(super) pages: Vec<Page>,
    /// Why the search said nothing, if it failed.
    pub(super) search_failure: Option<String>,
    pub(super) registry: RegistryAnswer,
    pub(super) alerts: Vec<Alert>,
}

/// A search result that tells of the incident.
pub(super) struct Page {
    pub(super) publisher: String,
    pub(super) credibility: f64,
    pub(super) result: SearchResult,
    pub(super) claim: Claim,
}

impl<C: ToolClient> Planner<C> {
    pub(super) async fn inquire(&self, candidate: &Candidate<'_>, inputs: &VerifyInputs<'_>) -> Inquiry {
        let (place, now) = (candidate.place, Timestamp::now());
        let (first, last) =
            candidate.period().unwrap_or((now.checked_sub(DEFAULT_PERIOD).unwrap_or(now), now));
        let hazard = candidate.hazard.name();
        let event = if candidate.hazard == Hazard::Unknown { "disaster" } else { &hazard };
        let region = place.province.as_deref().filter(|province| *province != place.name).unwrap_or_default();
        let query = format!("{} {region} {event}", place.name).replace("  ", " ");
        let lookup = json!({
            "location": format!("{} ({:.4}, {:.4})", place.address(), place.point.lat, place.point.lon),
            "incident_type": hazard,
            "date_range": format!("{}/{}", first.strftime("%F"), last.strftime("%F")),
        });
        let (searched, looked_up) = tokio::join!(
            self.client.call(self.tools.search(), json!({"query": query, "max_results": SEARCH_RESULTS})),
            self.client.call(self.tools.registry(), lookup),
        );

        let mut alerts = Vec::new();
        let (pages, search_failure) = match read::<SearchAnswer>(&searched) {
            Ok(SearchAnswer { results, sources }) => {
                let failure = unavailable(&sources).filter(|_| results.is_empty());
                let results = without_quarantined(results, &searched.findings, &mut alerts);
                (pages(results, candidate, first, inputs), failure)
            }
            Err(cause) => (Vec::new(), Some(cause)),
        };
        let registry = read(&looked_up).unwrap_or_else(|cause| RegistryAnswer {
            status: OfficialStatus::Unavailable,
            records: Vec::new(),
            sources: vec![Consulted { source: self.tools.registry().into(), unavailable: Some(cause) }],
            out_of_reach: None,
        });
        let registry = official::checked(registry, last);
        let (alert, _) = guard::alert(self.tools.registry(), looked_up.findings.iter());
        alerts.extend(Some(alert).filter(|alert| !alert.rules.is_empty()));
        Inquiry { pages, search_failure, registry, alerts }
    }
}

/// A tool's answer, as structured content or as JSON in its text. A bare list stands for search results.
fn read<T: DeserializeOwned>(response: &Guarded) -> Result<T, String> {
    let result = &response.value["result"];
    let text = result["content"][0]["text"]
        .as_str()
        .or(response.value["error"]["message"].as_str())
        .unwrap_or_default();
    if !result.is_object() || result["isError"] == true {
        return Err(quote(text));
    }
    let answer = result.get("structuredContent").cloned().map_or_else(|| serde_json::from_str(text), Ok);
    let answer =
        answer.map(|answer: Value| if answer.is_array() { json!({"results": answer}) } else { answer });
    answer
        .and_then(serde_json::from_value)
        .map_err(|error| quote(&format!("its answer cannot be read: {error}")))
}

/// Drops the results in which a guard removed anything, since they are not evidence, and adds an alert for each.
fn without_quarantined(
    results: Vec<SearchResult>,
    findings: &[FindingRecord],
    alerts: &mut Vec<Alert>,
) -> Vec<SearchResult> {
    let mut clean = Vec::new();
    for (index, result) in results.into_iter().enumerate() {
        if ![&result.title, &result.snippet, &result.url].iter().any(|text| text.contains(REDACTION_MARKER)) {
            clean.push(result);
            continue;
        }
        // A server that answers only in text leaves no way to tell whose finding is whose.
        let field = format!("/structuredContent/results/{index}/");
        let is_placed = findings.iter().any(|finding| finding.field.starts_with(&field));
        let own = findings.iter().filter(|finding| !is_placed || finding.field.starts_with(&field));
        alerts.push(guard::alert(&quote(&result.url), own).0);
    }
    clean
}

/// Whether two places are the same area. A town and the division named after it are, but places of that name
/// elsewhere are not.
fn is_same_area(one: &Place, other: &Place) -> bool {
    (&one.name, &one.province, &one.country) == (&other.name, &other.province, &other.country)
        && (one.district == other.district || one.extent.max(other.extent) > Extent::District)
}

pub(super) fn pages(
    results: Vec<SearchResult>,
    candidate: &Candidate<'_>,
    first: Timestamp,
    inputs: &VerifyInputs<'_>,
) -> Vec<Page> {
    let page =
        |result: SearchResult| {
            let (publisher, credibility) = inputs.credibility.of(&result.url)?;
            let is_stale =
                result.published.is_some_and(|published| first.duration_since(published) > MAX_PAGE_AGE);
            let report =
                Report { text: format!("{}. {}", result.title, result.snippet), ..Report::default() };
            let is_about_it = |claim: &Claim| {
                claim.hazard.may_be(candidate.hazard)
                    && claim.place.as_ref().is_some_and(|place| is_same_area(place, candidate.place))
            };
            let claim = inputs.extractor.claims(&report).into_iter().find(is_about_it)?;
            (credibility >= MIN_CREDIBILITY && !is_stale && !is_forecast(&report.text, &claim))
                .then_some(Page { publisher, credibility, result, claim })
        };
    let mut pages: Vec<Page> = results.into_iter().take(SEARCH_RESULTS).filter_map(page).collect();
    pages.sort_by(|one, other| other.credibility.total_cmp(&one.credibility));
    let (mut publishers, mut texts) = (HashSet::new(), HashSet::new());
    pages.retain(|Page { publisher, result, .. }| {
        let text = if result.snippet.is_empty() { &result.title } else { &result.snippet };
        !publishers.contains(publisher)
            && texts.insert(normalized_text(text))
            && publishers.insert(publisher.clone())
    });
    pages
}
