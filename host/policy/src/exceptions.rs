//! Turns the objections that a person has allowed into alerts.

use std::borrow::Cow;

use futures_util::future::BoxFuture;
use serde_json::json;
use uuid::Uuid;
use wardpost_model::{Action, Finding, Grounds, Payload, Remedy, Verdict};

/// A plugin's request to deny, hold or redact, for which an exception is looked for.
pub struct ExceptionQuery<'a> {
    /// The plugin's configured name.
    pub plugin: &'a str,
    /// Its rule.
    pub rule: Option<&'a str>,
    /// What it asks for.
    pub remedy: Remedy,
    /// The text that a guard flagged, or else the reason for a verdict.
    pub subject: Cow<'a, str>,
    /// Whether `subject` is flagged text.
    pub is_text: bool,
}

/// The exceptions that people have made for one call. It is asked only once a plugin objects.
pub trait Exceptions: Send {
    /// The id of the exception that covers `query`, if one does.
    fn covering<'a>(&'a mut self, query: ExceptionQuery<'a>) -> BoxFuture<'a, Option<Uuid>>;
}

/// Downgrades each of a plugin's answers about `payload` that one of `exceptions` covers.
pub(crate) async fn apply(
    exceptions: &mut dyn Exceptions,
    plugin: &str,
    payload: &Payload,
    verdicts: &mut [Verdict],
    findings: &mut [Finding],
) {
    for Verdict { action, grounds } in verdicts.iter_mut().filter(|verdict| verdict.action >= Action::Hold) {
        let remedy = if *action == Action::Hold { Remedy::Hold } else { Remedy::Deny };
        // A result may name another threat the next time.
        let subject = json!([grounds.reason, grounds.detail.get("indicator")]).to_string().into();
        let query = ExceptionQuery { plugin, rule: grounds.rule.as_deref(), remedy, subject, is_text: false };
        if let Some(id) = exceptions.covering(query).await {
            *action = Action::Alert;
            note_exception(grounds, id);
        }
    }
    for finding in findings.iter_mut().filter(|finding| finding.remedy >= Remedy::Redact) {
        let Finding { text, span, remedy, grounds, .. } = finding;
        let Some(text) = payload.text(*text).and_then(|leaf| leaf.text.get(span.clone())) else { continue };
        let rule = grounds.rule.as_deref();
        let query = ExceptionQuery { plugin, rule, remedy: *remedy, subject: text.into(), is_text: true };
        if let Some(id) = exceptions.covering(query).await {
            *remedy = Remedy::Alert;
            // The text was a false alarm, so it must not mark the run.
            grounds.labels.clear();
            note_exception(grounds, id);
        }
    }
}

fn note_exception(grounds: &mut Grounds, id: Uuid) {
    grounds.detail.insert("exception".into(), json!(id));
}
