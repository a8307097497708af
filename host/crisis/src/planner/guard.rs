//! Puts every report through the guards before anything reads it.

use std::collections::HashMap;

use wardpost_model::{Decision, FindingRecord, REDACTION_MARKER, Remedy, Severity, cut, reason};

use super::client::{Guarded, ToolClient};
use super::context::Planner;
use crate::verified::Alert;
use crate::{Claim, Extractor, Report};

/// The limits on one batch, which is one audit record. They keep it under the limits on a plugin's answer, whatever
/// the reports hold.
const BATCH_REPORTS: usize = 64;
const BATCH_BYTES: usize = 256 << 10;

/// How much of a withheld report its alert shows.
const SHOWN_BYTES: usize = 1024;

/// A report as the guards let it through.
#[derive(Clone, Debug)]
pub struct Screened {
    /// The report, with its text, source and address cleaned.
    pub report: Report,
    /// What the guards removed from it.
    pub alert: Option<Alert>,
    /// Whether it tried to give orders, or was withheld. Nothing that such a report claims is believed.
    pub is_hostile: bool,
}

impl Screened {
    /// The reports that an extractor may learn from and a model may read: those that are not hostile.
    pub fn believed(all: &[Self]) -> Vec<Report> {
        all.iter().filter(|screened| !screened.is_hostile).map(|screened| screened.report.clone()).collect()
    }

    /// Each report with its claims, given those of the [`believed`](Self::believed) ones in order. The rules alone
    /// read a hostile report, and only so that what it claims is listed as rejected.
    pub fn with_claims(
        all: Vec<Self>,
        believed: Vec<Vec<Claim>>,
        rules: &Extractor,
    ) -> Vec<(Self, Vec<Claim>)> {
        let mut believed = believed.into_iter();
        let paired = |screened: Self| {
            let claims = match screened.is_hostile {
                true => rules.claims(&screened.report),
                false => believed.next().unwrap_or_default(),
            };
            (screened, claims)
        };
        all.into_iter().map(paired).collect()
    }
}

/// The guards could not be run, so nothing may be read.
#[derive(Debug, thiserror::Error)]
#[error("the reports could not be guarded: {0}")]
pub struct Unguarded(String);

/// A text that the guards changed or withheld.
struct Altered {
    text: String,
    /// The alert, whose `source` is filled in later.
    alert: Alert,
    is_hostile: bool,
}

/// The alert for what was removed from `source`, and whether that was an attack and not a secret.
pub(super) fn alert<'a>(source: &str, findings: impl Iterator<Item = &'a FindingRecord>) -> (Alert, bool) {
    let removed: Vec<_> =
        findings.filter(|finding| !finding.shadow && finding.action == Remedy::Redact).collect();
    let mut rules: Vec<String> =
        removed.iter().map(|found| found.rule.as_ref().unwrap_or(&found.plugin).clone()).collect();
    rules.sort();
    rules.dedup();
    let gravest = removed.iter().map(|finding| finding.severity).max().unwrap_or(Severity::High);
    let text = removed.iter().filter_map(|finding| finding.fragment.clone()).max_by_key(String::len);
    let is_hostile = removed.is_empty() || (text.is_some() && gravest >= Severity::High);
    (
        Alert { source: source.into(), rules, severity: format!("{gravest:?}").to_lowercase(), text },
        is_hostile,
    )
}

fn texts_of(report: &Report) -> impl Iterator<Item = &str> {
    [Some(&report.text), report.source.as_ref(), report.url.as_ref()]
        .into_iter()
        .flatten()
        .map(String::as_str)
}

impl<C: ToolClient> Planner<C> {
    /// Guards `reports`. `progress` is told how many of how many different texts are done.
    pub async fn screen(
        &self,
        reports: Vec<Report>,
        progress: impl Fn(usize, usize),
    ) -> Result<Vec<Screened>, Unguarded> {
        let mut texts: Vec<&str> = reports.iter().flat_map(texts_of).collect();
        texts.sort_unstable();
        texts.dedup();

        let (mut altered, mut rest) = (HashMap::new(), &texts[..]);
        while !rest.is_empty() {
            let mut bytes = 0;
            let fits = |text: &&&str| {
                bytes += text.len();
                bytes <= BATCH_BYTES
            };
            let (batch, later) =
                rest.split_at(rest.iter().take(BATCH_REPORTS).take_while(fits).count().max(1));
            self.screen_batch(batch, &mut altered).await?;
            rest = later;
            progress(texts.len() - rest.len(), texts.len());
        }

        let screen = |mut report: Report| {
            let (mut alert, mut is_hostile) = (None, false);
            for text in
                [report.url.as_mut(), report.source.as_mut(), Some(&mut report.text)].into_iter().flatten()
            {
                if let Some(altered) = altered.get(text.as_str()) {
                    text.clone_from(&altered.text);
                    alert = Some(Alert { source: format!("report {}", report.row), ..altered.alert.clone() });
                    is_hostile |= altered.is_hostile;
                }
            }
            Screened { report, alert, is_hostile }
        };
        Ok(reports.into_iter().map(screen).collect())
    }

    async fn screen_batch(
        &self,
        batch: &[&str],
        altered: &mut HashMap<String, Altered>,
    ) -> Result<(), Unguarded> {
        match (self.client.guard_reports(batch).await, batch) {
            (Ok(Guarded { value, findings }), _) => {
                for (index, text) in batch.iter().enumerate().filter(|(index, text)| value[index] != **text) {
                    let field = format!("/{index}");
                    let (alert, is_hostile) =
                        alert("", findings.iter().filter(|finding| finding.field == field));
                    let cleaned = value[index].as_str().unwrap_or_default().to_owned();
                    altered.insert((*text).to_owned(), Altered { text: cleaned, alert, is_hostile });
                }
            }
            (Err(denial), [text]) => _ = altered.insert((*text).to_owned(), withheld(text, *denial)?),
            (Err(denial), _) if denial.reason.as_deref() == Some(reason::AUDIT_UNAVAILABLE) => {
                return Err(Unguarded(denial.message.unwrap_or_default()));
            }
            // One report must not cost the others.
            (Err(_), _) => {
                let (first, second) = batch.split_at(batch.len() / 2);
                Box::pin(self.screen_batch(first, altered)).await?;
                Box::pin(self.screen_batch(second, altered)).await?;
            }
        }
        Ok(())
    }
}

fn withheld(text: &str, denial: Decision) -> Result<Altered, Unguarded> {
    let reason = denial.reason.unwrap_or_default();
    if [reason::AUDIT_UNAVAILABLE, reason::PLUGIN_FAILURE].contains(&&*reason) {
        return Err(Unguarded(denial.message.unwrap_or_default()));
    }
    let shown = (reason == "prompt_injection").then(|| cut(text, SHOWN_BYTES).to_owned());
    let alert = Alert {
        source: String::new(),
        rules: vec![denial.rule.unwrap_or(reason)],
        severity: "critical".into(),
        text: shown,
    };
    Ok(Altered { text: format!("{REDACTION_MARKER}]"), alert, is_hostile: true })
}
