//! Puts one text through the policy as a tool's result, and says what came of it.

use std::fmt;

use serde::Serialize;
use wardpost_model::Principal;
use wardpost_model::json::{Json, JsonError};
use wardpost_model::{FindingRecord, Payload, Remedy, Run, reason};
use wardpost_policy::CallContext;
use wardpost_policy::{CallRequest, DryRun, DryRunOutcome, Policy, Target};
use wardpost_runtime::Interface;

/// The agent, the upstream and the run that the text is said to belong to.
const NAME: &str = "scan";

pub(super) struct Scanner<'a> {
    policy: &'a Policy,
    dry_run: DryRun<'a>,
    target: Target,
    /// How many texts an enforcing plugin found something in.
    pub(super) flagged: usize,
    /// How many texts were withheld because a plugin failed.
    pub(super) failed: usize,
}

pub(super) struct Scanned {
    /// As the agent would get it.
    pub(super) text: String,
    /// In order of their starts.
    pub(super) removed: Vec<Removal>,
    /// What was noticed and left in the text.
    pub(super) notes: Vec<String>,
}

/// UTF-8 bytes of the input that the agent would not get.
#[derive(Serialize)]
pub(super) struct Removal {
    plugin: Option<String>,
    rule: Option<String>,
    pub(super) start: usize,
    end: usize,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(policy: &'a Policy) -> Self {
        let target = Target::reading(NAME, "text");
        let is_guard =
            |interface: &Interface| matches!(interface, Interface::InjectionGuard | Interface::ThreatFeed);
        let guards =
            policy.plugins().filter(|(_, plugin)| plugin.component().interfaces().iter().any(is_guard));
        let (used, unused): (Vec<_>, Vec<_>) = guards.partition(|(entry, _)| entry.applies_to(target.tool()));
        for (entry, _) in unused {
            tracing::warn!(
                "plugin `{}` is left out: it does not judge the tool {}",
                entry.name,
                target.tool()
            );
        }
        if used.is_empty() {
            tracing::warn!("this configuration has no guard to scan with");
        }
        Self { policy, dry_run: DryRun::new(policy), target, flagged: 0, failed: 0 }
    }

    pub(super) async fn scan(&mut self, text: &str) -> Result<Scanned, JsonError> {
        let result = Payload::new(Json::from_value(&text.into()).root(), self.policy.config().limits)?;
        let request = CallRequest::without_arguments(self.target.clone());
        let run = Run { id: NAME.to_owned(), ..Run::default() };
        let DryRunOutcome { decision, passed, findings, .. } =
            self.dry_run.result(request, CallContext::new(Principal::agent(NAME), run), result).await;
        self.flagged += usize::from(passed.is_none() || !decision.alerts.is_empty());
        self.failed += usize::from(decision.reason.as_deref() == Some(reason::PLUGIN_FAILURE));

        let Some(passed) = passed else {
            let whole = Removal { plugin: decision.plugin, rule: decision.rule, start: 0, end: text.len() };
            let text = decision.message.unwrap_or_default();
            return Ok(Scanned { text, removed: vec![whole], notes: Vec::new() });
        };
        let (removed, shadowed): (Vec<_>, Vec<_>) = findings
            .into_iter()
            .filter(|finding| finding.shadow || finding.action == Remedy::Redact)
            .partition(|finding| !finding.shadow);
        let mut removed: Vec<Removal> = removed.into_iter().map(Removal::from).collect();
        removed.sort_by_key(|removal| removal.start);

        let mut notes: Vec<String> = shadowed
            .into_iter()
            .map(|found| format!("found in shadow mode by {}", Removal::from(found)))
            .collect();
        for alert in decision.alerts {
            let alert = Removal { plugin: Some(alert.plugin), rule: alert.rule, start: 0, end: 0 };
            if !removed.iter().any(|removal| (&removal.plugin, &removal.rule) == (&alert.plugin, &alert.rule))
            {
                notes.push(format!("flagged and left in by {alert}"));
            }
        }
        Ok(Scanned { text: passed.root().as_str().unwrap_or_default().into_owned(), removed, notes })
    }
}

impl From<FindingRecord> for Removal {
    fn from(FindingRecord { plugin, rule, start, end, .. }: FindingRecord) -> Self {
        Self { plugin: Some(plugin), rule, start, end }
    }
}

/// Names the plugin and its rule.
impl fmt::Display for Removal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.plugin.as_deref().unwrap_or("Wardpost"))?;
        self.rule.iter().try_for_each(|rule| write!(formatter, " ({rule})"))
    }
}
