//! Asks each plugin in turn.

use std::cell::LazyCell;
use std::sync::Arc;
use std::time::Instant;

use serde_json::json;
use wardpost_model::config::{self, Mode, OnError};
use wardpost_model::json::Node;
use wardpost_model::{
    Action, Call, DELEGATE_TO, Finding, Grounds, Origin, Payload, PluginTrace, Remedy, Verdict, reason,
};
use wardpost_runtime::{Failure, Interface, Plugin, Subject};

use super::budgets::Tabs;
use super::judgement::{Found, Judgement};
use crate::Generation;

/// All that one plugin said about one call or text.
#[derive(Default)]
struct Answers {
    verdicts: Vec<Verdict>,
    findings: Vec<Finding>,
}

impl Generation {
    pub(super) async fn judge_call(
        &self,
        call: &Arc<Call>,
        objection: Option<Grounds>,
        searches_file: bool,
        tabs: &Tabs,
    ) -> Judgement {
        let mut judgement =
            Judgement::new(Origin::Arguments, objection.or_else(|| self.host_objection(call)));
        if searches_file {
            judgement.defer_searches();
        }
        judgement.labels = self.labels_of(&call.tool);
        self.ask_plugins(&mut judgement, call, None, tabs).await;
        if let Some(grounds) = self.unknown_delegate(call) {
            judgement.weigh(None, Remedy::Deny, grounds);
        }
        judgement
    }

    pub(super) async fn judge_text(
        &self,
        call: &Arc<Call>,
        origin: Origin,
        text: &Arc<Payload>,
        objection: Option<Grounds>,
        tabs: &Tabs,
    ) -> Judgement {
        let mut judgement = Judgement::new(origin, objection);
        self.ask_plugins(&mut judgement, call, Some(text), tabs).await;
        judgement
    }

    /// Finds the secrets in arguments that are recorded without being judged.
    pub(super) async fn mask_only(&self, call: &Arc<Call>, tabs: &Tabs) -> Judgement {
        let mut judgement = Judgement::new(Origin::Arguments, Some(Grounds::default()));
        if call.arguments.texts().len() > 0 {
            self.ask_plugins(&mut judgement, call, None, tabs).await;
        }
        judgement
    }

    async fn ask_plugins(
        &self,
        judgement: &mut Judgement,
        call: &Arc<Call>,
        text: Option<&Arc<Payload>>,
        tabs: &Tabs,
    ) {
        let server_folders = LazyCell::new(|| self.server_folders.of(call));
        for (entry, plugin) in self.plugins().filter(|(entry, _)| entry.applies_to(&call.tool)) {
            // After a denial, plugins that mask still run so that the record holds no secret. After a plugin's
            // denial, so do those in shadow mode: one of them may be meant to replace it.
            let masks = plugin.ready().masks;
            let denied =
                judgement.is_denied() && !(entry.mode == Mode::Shadow && judgement.is_plugins_objection());
            let interfaces = plugin.component().interfaces().iter().copied();
            let mut asked = interfaces
                .filter(|&interface| applies(interface, judgement.origin, call))
                .filter(|&interface| !denied || (masks && interface == Interface::InjectionGuard))
                .peekable();
            if asked.peek().is_none() {
                continue;
            }
            let subject = Subject {
                call: Arc::clone(call),
                result: text.cloned(),
                counters: if entry.mode == Mode::Shadow {
                    tabs.shadow.clone()
                } else {
                    tabs.enforcing.clone()
                },
                server_folders: server_folders.clone(),
            };
            let started = Instant::now();
            let answers = ask(plugin, asked.collect(), &subject, judgement.origin).await;
            let mut trace = PluginTrace {
                name: entry.name.clone(),
                answer: "allow",
                reason: None,
                rule: None,
                error: None,
                shadow: entry.mode == Mode::Shadow,
                disagrees: false,
                budgets: tabs.enforcing.take(),
                micros: started.elapsed().as_micros().try_into().unwrap_or(u64::MAX),
            };
            match answers {
                Ok(answers) => take(judgement, entry, masks, answers, subject.payload(), &mut trace),
                Err(failure) => {
                    judgement.secrets_unknown |= masks;
                    fail(judgement, entry, &failure, &mut trace);
                }
            }
            judgement.traces.push(trace);
        }
        self.mark_disagreements(&mut judgement.traces);
    }
}

/// Descriptions and a server's own requests are not the result of a call, so only guards see them.
fn applies(interface: Interface, origin: Origin, call: &Call) -> bool {
    match interface {
        Interface::Policy | Interface::ThreatFeed => matches!(origin, Origin::Arguments | Origin::Result),
        Interface::DelegationRules => {
            origin == Origin::Arguments && (call.chain.len() > 1 || call.tool == DELEGATE_TO)
        }
        Interface::InjectionGuard => true,
        Interface::Allocator => false,
    }
}

async fn ask(
    plugin: &Plugin,
    interfaces: Vec<Interface>,
    subject: &Subject,
    origin: Origin,
) -> Result<Answers, Failure> {
    let mut answers = Answers::default();
    for interface in interfaces {
        match interface {
            Interface::Policy => answers.verdicts.extend(plugin.judge(subject).await?),
            Interface::DelegationRules if subject.call.tool == DELEGATE_TO => {
                let argument =
                    |name| subject.call.arguments.root().get(name).and_then(Node::as_str).unwrap_or_default();
                answers
                    .verdicts
                    .push(plugin.judge_hop(subject, &argument("agent"), &argument("task")).await?);
            }
            Interface::DelegationRules => answers.verdicts.push(plugin.judge_chained_call(subject).await?),
            Interface::ThreatFeed => {
                answers.verdicts.extend(plugin.find_threats(subject).await?.into_iter().map(|found| {
                    let mut grounds = found.grounds;
                    let facts = [
                        ("indicator", json!(found.indicator)),
                        ("feed", json!(found.feed)),
                        ("severity", json!(found.severity)),
                    ];
                    grounds.detail.extend(facts.map(|(key, value)| (key.to_owned(), value)));
                    Verdict { action: found.action, grounds }
                }));
            }
            Interface::InjectionGuard => answers.findings = plugin.scan(subject, origin).await?,
            Interface::Allocator => {}
        }
    }
    Ok(answers)
}

/// The host applies shadow mode after the plugin has answered, so a plugin cannot tell that it is in it.
fn take(
    judgement: &mut Judgement,
    entry: &config::Plugin,
    masks: bool,
    mut answers: Answers,
    payload: &Payload,
    trace: &mut PluginTrace,
) {
    let (shadow, counts) = (trace.shadow, !trace.shadow && !judgement.is_denied());
    // A blob is a file to save and no text to obey, so it loses only its secrets. Its run is still labelled.
    for finding in answers.findings.iter_mut().filter(|finding| !masks && payload.is_encoded(finding.text)) {
        finding.remedy = Remedy::Alert;
    }
    let verdicts = answers.verdicts.iter().map(|verdict| {
        let remedy = match verdict.action {
            Action::Allow => None,
            Action::Alert => Some(Remedy::Alert),
            Action::Hold => Some(Remedy::Hold),
            Action::Deny => Some(Remedy::Deny),
        };
        (remedy, &verdict.grounds, None)
    });
    let findings =
        answers.findings.iter().map(|finding| (Some(finding.remedy), &finding.grounds, Some(finding.text)));

    let mut strictest: Option<(Option<Remedy>, &Grounds)> = None;
    for (remedy, grounds, text) in verdicts.chain(findings) {
        if strictest.is_none_or(|(known, _)| remedy > known) {
            strictest = Some((remedy, grounds));
        }
        if !counts {
            continue;
        }
        judgement.add_labels(&grounds.labels);
        match (remedy, text.and_then(|text| payload.text(text))) {
            (Some(remedy), Some(leaf)) => {
                judgement.weigh_finding(&entry.name, remedy, leaf.path, grounds.clone())
            }
            (Some(remedy), None) => judgement.weigh(Some(&entry.name), remedy, grounds.clone()),
            (None, _) => {}
        }
    }
    if let Some((remedy, grounds)) = strictest {
        trace.answer = remedy.map_or("allow", Remedy::as_str);
        trace.reason = remedy.map(|_| grounds.reason.clone());
        trace.rule.clone_from(&grounds.rule);
    }
    let found = |finding| Found { plugin: entry.name.clone(), finding, shadow, secret: masks };
    judgement.findings.extend(answers.findings.into_iter().map(found));
}

fn fail(judgement: &mut Judgement, entry: &config::Plugin, failure: &Failure, trace: &mut PluginTrace) {
    let message = format!("plugin `{}` failed: {failure}", entry.name);
    tracing::warn!("{}", wardpost_model::printable(&message));
    (trace.answer, trace.error) = ("failed", Some(failure.to_string()));
    if !trace.shadow && !judgement.is_denied() {
        let remedy = if entry.on_error == OnError::Allow { Remedy::Alert } else { Remedy::Deny };
        let grounds = Grounds::of_host(reason::PLUGIN_FAILURE, message);
        judgement.weigh(Some(&entry.name), remedy, grounds);
    }
}
