//! Combines what the host and the plugins said about one call or text into a decision and a redacted message.

use serde_json::json;
use uuid::Uuid;
use wardpost_model::json::Json;
use wardpost_model::{
    Alarms, Alert, Call, Decision, Finding, Grounds, Hold, MAX_RUN_LABELS, Origin, Outcome, Payload,
    PluginAnswer, PluginTrace, Redaction, Remedy, Run, cut, reason,
};
use wardpost_redaction::is_search;

use crate::field::{FIELD_BYTES, at_field};

/// Alerts travel in every decision and record; a page full of matches needs no more than these to be noticed.
const ALERTS: usize = 32;

/// An approval waives only what a person was shown, and nobody reads more reasons than these.
const HOLDS: usize = 32;

/// The key in a decision's detail that names its request for approval.
pub const APPROVAL_ID: &str = "approval_id";

/// The key in an allowed decision's detail that lists the exceptions which let it through.
pub(crate) const EXCEPTIONS: &str = "exceptions";

/// Everything that the host and the plugins have said about one call or text. Nothing has been recorded yet.
#[derive(Clone)]
pub struct Evaluation {
    /// Where the evaluated text comes from.
    pub origin: Origin,
    objection: Option<Objection>,
    /// One for each plugin and rule that holds the call.
    pub holds: Vec<Hold>,
    /// The request that the call waits for, or the approval that lets it through.
    pub approval: Option<ApprovalRef>,
    /// What plugins objected to, if the evaluation is a live one and any did.
    pub alarms: Option<Box<Alarms>>,
    alerts: Vec<Alert>,
    pub(crate) labels: Vec<String>,
    pub(crate) findings: Vec<GuardFinding>,
    /// Each plugin's answer, in the order in which they were asked.
    pub traces: Vec<PluginTrace>,
    /// A plugin that masks has failed, so any of the text may be a secret.
    pub secrets_unknown: bool,
    /// For an edit of a file: objections to its search text, which count only if the file does not have that text.
    deferred: Option<Vec<Objection>>,
}

/// What a decision says of a request for approval.
#[derive(Clone)]
pub struct ApprovalRef {
    /// The request's id.
    pub id: String,
    /// Who answered it, if anyone has.
    pub decided_by: Option<String>,
}

/// The first denial, or while there is none, the first hold.
#[derive(Clone)]
struct Objection {
    remedy: Remedy,
    plugin: Option<String>,
    grounds: Grounds,
}

/// A guard's finding, with the plugin that made it.
#[derive(Clone)]
pub(crate) struct GuardFinding {
    pub(crate) plugin: String,
    pub(crate) finding: Finding,
    pub(crate) shadow: bool,
    pub(crate) secret: bool,
}

impl GuardFinding {
    pub(crate) fn redaction(&self) -> Redaction {
        let Finding { text, span, replacement, .. } = &self.finding;
        Redaction { text: *text, span: span.clone(), replacement: replacement.clone() }
    }

    fn redacts(&self) -> bool {
        !self.shadow && self.finding.remedy == Remedy::Redact
    }
}

impl Evaluation {
    /// Starts denied if the host has an objection.
    pub(crate) fn new(origin: Origin, objection: Option<Grounds>) -> Self {
        Self {
            origin,
            objection: objection.map(|grounds| Objection { remedy: Remedy::Deny, plugin: None, grounds }),
            holds: Vec::new(),
            approval: None,
            alarms: None,
            alerts: Vec::new(),
            labels: Vec::new(),
            findings: Vec::new(),
            traces: Vec::new(),
            secrets_unknown: false,
            deferred: None,
        }
    }

    /// From now on, a guard's objection to an edit's search text waits until the file has been read.
    pub(crate) fn defer_searches(&mut self) {
        self.deferred = Some(Vec::new());
    }

    /// Takes a guard's answer about the string at the JSON Pointer `field` into account.
    pub(crate) fn add_finding(&mut self, plugin: &str, remedy: Remedy, field: &str, grounds: Grounds) {
        let grounds = at_field(grounds, field);
        match self.deferred.as_mut().filter(|_| remedy >= Remedy::Hold && is_search(field)) {
            Some(deferred) => deferred.push(Objection { remedy, plugin: Some(plugin.to_owned()), grounds }),
            None => self.add_answer(Some(plugin), remedy, grounds),
        }
    }

    /// Whether an objection waits for the file to be read.
    pub fn has_deferred(&self) -> bool {
        self.deferred.as_ref().is_some_and(|deferred| !deferred.is_empty())
    }

    /// The file has the search text already, so the objections to sending it become alerts.
    pub fn downgrade_deferred(&mut self) {
        self.deferred.iter_mut().flatten().for_each(|objection| objection.remedy = Remedy::Alert);
    }

    /// Counts the objections that waited for the file to be read.
    pub fn apply_deferred(&mut self) {
        for Objection { remedy, plugin, grounds } in self.deferred.take().into_iter().flatten() {
            self.add_answer(plugin.as_deref(), remedy, grounds);
        }
    }

    /// Takes one answer into account. `plugin` is none for the host's own.
    pub fn add_answer(&mut self, plugin: Option<&str>, remedy: Remedy, grounds: Grounds) {
        if remedy >= Remedy::Hold {
            // There is nobody to ask about text that has already come back.
            let remedy = if self.origin == Origin::Arguments { remedy } else { Remedy::Deny };
            if remedy == Remedy::Hold {
                self.add_hold(plugin.unwrap_or_default(), &grounds);
            }
            if self.objection.as_ref().is_none_or(|known| remedy > known.remedy) {
                self.objection = Some(Objection { remedy, plugin: plugin.map(str::to_owned), grounds });
            }
            return;
        }
        let Grounds { reason, rule, message, detail, .. } = grounds;
        let alert = Alert { plugin: plugin.unwrap_or_default().to_owned(), rule, reason, message, detail };
        if self.alerts.len() < ALERTS && !self.alerts.contains(&alert) {
            self.alerts.push(alert);
        }
    }

    fn add_hold(&mut self, plugin: &str, Grounds { rule, message, .. }: &Grounds) {
        let hold = Hold { plugin: plugin.to_owned(), rule: rule.clone(), message: message.clone() };
        if hold.is_among(&self.holds) {
            return;
        }
        if self.holds.len() < HOLDS {
            self.holds.push(hold);
        } else {
            let message = format!("more than {HOLDS} rules hold it, which is too many to put to a person");
            self.add_answer(None, Remedy::Deny, Grounds::of_host(reason::TOO_LARGE, message));
        }
    }

    /// Lets the call go ahead if nothing but the `shown` holds is in its way, and says whether it does.
    pub fn waive(&mut self, shown: &[Hold]) -> bool {
        if self.is_held() && self.holds.iter().all(|hold| hold.is_among(shown)) {
            self.objection = None;
        }
        self.objection.is_none()
    }

    /// Has a held call's decision name the first hold that is not among the `approved` ones.
    pub(crate) fn name_unapproved_hold(&mut self, approved: &[Hold]) {
        let objection = self.objection.as_mut().filter(|it| it.remedy == Remedy::Hold);
        if let Some((objection, hold)) =
            objection.zip(self.holds.iter().find(|hold| !hold.is_among(approved)))
        {
            objection.plugin = Some(hold.plugin.clone());
            (objection.grounds.rule, objection.grounds.message) = (hold.rule.clone(), hold.message.clone());
        }
    }

    pub(crate) fn add_labels(&mut self, labels: &[String]) {
        for label in labels {
            // One more than a run may have is enough to deny it.
            if self.labels.len() <= MAX_RUN_LABELS && !self.labels.contains(label) {
                self.labels.push(label.clone());
            }
        }
    }

    /// Denies it if its labels do not fit in `run`. A held call is denied too, before anyone is asked to approve it.
    pub(crate) fn check_label_limit(&mut self, run: &Run) {
        let new = self.labels.iter().filter(|label| !run.labels.contains(label)).count();
        let fits =
            self.labels.len() <= MAX_RUN_LABELS && (new == 0 || run.labels.len() + new <= MAX_RUN_LABELS);
        let gives_none = self.origin == Origin::Arguments && self.is_denied();
        if !fits && !gives_none {
            self.deny_for_labels();
        }
    }

    /// Denies it because its run has no room for its labels. The agent gets nothing that they would have marked, so no
    /// rule misses them. Text that is withheld already keeps its reason, and gains an alert.
    pub fn deny_for_labels(&mut self) {
        let message = format!(
            "its run would have more than {MAX_RUN_LABELS} labels; the operator can start a new one with `wardpost run reset`"
        );
        let remedy = if self.is_denied() { Remedy::Alert } else { Remedy::Deny };
        self.add_answer(None, remedy, Grounds::of_host(reason::TOO_LARGE, message));
        self.labels.clear();
    }

    /// Whether the host or an enforcing plugin denies it.
    pub fn is_denied(&self) -> bool {
        self.objection.as_ref().is_some_and(|objection| objection.remedy == Remedy::Deny)
    }

    /// Whether it needs a person's approval, and nothing denies it.
    pub fn is_held(&self) -> bool {
        self.objection.is_some() && !self.is_denied()
    }

    pub(crate) fn is_plugins_objection(&self) -> bool {
        self.objection.as_ref().is_some_and(|objection| objection.plugin.is_some())
    }

    /// Whether anything at all came of it, in shadow mode or otherwise.
    pub fn is_notable(&self) -> bool {
        self.objection.is_some()
            || !self.labels.is_empty()
            || self.traces.iter().any(|trace| trace.answer != PluginAnswer::Allow)
    }

    /// What stands in for each part that is redacted. A held call counts, since it may be approved.
    pub fn replacements(&self) -> impl Iterator<Item = &str> {
        let redacted = self.findings.iter().filter(|found| !self.is_denied() && found.redacts());
        redacted.map(|found| found.finding.replacement.as_str())
    }

    /// A call that does not go ahead gives none; a result marks its run even if it is withheld.
    pub fn labels_given(&self) -> &[String] {
        if self.origin == Origin::Arguments && self.objection.is_some() { &[] } else { &self.labels }
    }

    /// Where the secrets are that must stay out of the audit log, whether or not they are redacted for the tool.
    pub fn secrets(&self) -> Vec<Redaction> {
        self.findings.iter().filter(|found| found.secret).map(GuardFinding::redaction).collect()
    }

    /// How many findings the guards made.
    pub fn finding_count(&self) -> usize {
        self.findings.len()
    }

    /// The labels that `run` does not have yet.
    pub fn new_labels(&self, run: &Run) -> Vec<String> {
        self.labels_given().iter().filter(|label| !run.labels.contains(label)).cloned().collect()
    }

    /// The message that carries `payload`, with the guards' spans merged and replaced. If that cannot be done,
    /// the evaluation becomes a denial.
    pub fn redact(&mut self, payload: &Payload) -> Json {
        if self.replacements().next().is_none() {
            return payload.message().clone();
        }
        let redactions: Vec<_> =
            self.findings.iter().filter(|found| found.redacts()).map(GuardFinding::redaction).collect();
        payload.redact(&redactions).unwrap_or_else(|error| {
            let grounds =
                Grounds::of_host(reason::PLUGIN_FAILURE, format!("it could not be redacted: {error}"));
            self.add_answer(None, Remedy::Deny, grounds);
            payload.message().clone()
        })
    }

    /// The decision as the agent and the audit log get it, under the policy of this `generation`.
    pub fn decision(&self, id: Uuid, call: &Call, generation: u64) -> Decision {
        let mut decision = Decision {
            id,
            verdict: Outcome::Allow,
            reason: None,
            message: None,
            plugin: None,
            rule: None,
            generation,
            detail: Default::default(),
            alerts: self.alerts.clone(),
        };
        if let Some(objection @ Objection { plugin, grounds, .. }) = &self.objection {
            (decision.verdict, decision.reason) = match self.is_held() {
                true => (Outcome::Hold, Some(reason::APPROVAL_PENDING.into())),
                false => (Outcome::Deny, Some(grounds.reason.clone())),
            };
            decision.message = Some(self.message_for(objection, cut(&call.tool, FIELD_BYTES)));
            (decision.plugin, decision.rule) = (plugin.clone(), grounds.rule.clone());
            decision.detail = grounds.detail.clone();
            if self.origin == Origin::Result {
                decision.detail.insert("executed".into(), true.into());
            }
        }
        if let Some(approval) = self.approval.as_ref().filter(|_| !self.is_denied()) {
            let detail = &mut decision.detail;
            detail.insert(APPROVAL_ID.into(), json!(approval.id));
            if decision.verdict == Outcome::Allow {
                detail.insert("approved_by".into(), json!(approval.decided_by));
                detail.insert("waived".into(), json!(self.holds));
            }
        }
        if let Some(alarms) =
            self.alarms.as_ref().filter(|it| self.objection.is_none() && !it.exceptions.is_empty())
        {
            decision.detail.insert(EXCEPTIONS.into(), json!(alarms.exceptions));
        }
        decision
    }

    fn message_for(&self, objection: &Objection, tool: &str) -> String {
        let what = match (self.origin, objection.remedy) {
            (Origin::Arguments, Remedy::Hold) => {
                let request = self.approval.as_ref().map(|request| format!(" request {}", request.id));
                format!(
                    "Wardpost is holding {tool} until a person approves{}, so repeat the same call later, with the \
                     same arguments",
                    request.as_deref().unwrap_or(" it")
                )
            }
            (Origin::Arguments, _) => format!("Wardpost denied {tool}"),
            (Origin::Result, _) => format!("The tool {tool} did run, but Wardpost withheld its result"),
            (Origin::Description | Origin::Request, _) => format!("Wardpost withheld text from {tool}"),
        };
        let why = match (&objection.grounds.message, &objection.grounds.rule) {
            (Some(message), _) => message.trim_end_matches('.').to_owned(),
            (None, Some(rule)) if self.is_held() => format!("the rule `{rule}` asks for that"),
            (None, Some(rule)) => format!("the rule `{rule}` forbids it"),
            (None, None) => format!("plugin `{}` objects", objection.plugin.as_deref().unwrap_or_default()),
        };
        format!("{what}: {why}.")
    }
}
