//! Asks each plugin in turn.

use std::cell::LazyCell;
use std::sync::Arc;
use std::time::Instant;

use serde_json::json;
use wardpost_model::config::{self, Mode, OnError};
use wardpost_model::json::Node;
use wardpost_model::{
    Action, Call, Finding, Grounds, Origin, Payload, PluginAnswer, PluginTrace, Remedy, Verdict, reason,
};
use wardpost_runtime::{Failure, Interface, LinkCache, Plugin, Subject};

use crate::budgets::sources::Budgets;
use crate::cohort::next_stage;
use crate::evaluation::{Evaluation, GuardFinding};
use crate::exceptions::{self, Exceptions};
use crate::policy::Policy;
use crate::shadow;

/// All that one plugin said about one call or text.
#[derive(Default)]
struct PluginAnswers {
    verdicts: Vec<Verdict>,
    findings: Vec<Finding>,
}

impl PluginAnswers {
    /// A blob is a file to save and no text to obey, so it loses only its secrets. Its run is still labelled.
    fn spare_blobs(&mut self, payload: &Payload, masks: bool) {
        for finding in self.findings.iter_mut().filter(|finding| !masks && payload.is_encoded(finding.text)) {
            finding.remedy = Remedy::Alert;
        }
    }

    fn has_objection(&self) -> bool {
        self.verdicts.iter().any(|verdict| verdict.action >= Action::Hold)
            || self.findings.iter().any(|finding| finding.remedy >= Remedy::Redact)
    }
}

/// Asks each plugin that applies, in configured order, about `text` or else the call's arguments.
pub(crate) async fn ask_plugins(
    policy: &Policy,
    evaluation: &mut Evaluation,
    call: &Arc<Call>,
    text: Option<&Arc<Payload>>,
    budgets: &Budgets,
    links: &LinkCache,
    mut exceptions: Option<&mut dyn Exceptions>,
) {
    let server_folders = LazyCell::new(|| policy.server_folders().of(call));
    for (entry, plugin) in policy.plugins().filter(|(entry, _)| entry.applies_to(&call.tool)) {
        // After a denial, plugins that mask still run so that the record holds no secret. After a plugin's
        // denial, so do those in shadow mode: one of them may be meant to replace it.
        let masks = plugin.ready().masks;
        let denied =
            evaluation.is_denied() && !(entry.mode == Mode::Shadow && evaluation.is_plugins_objection());
        let interfaces = plugin.component().interfaces().iter().copied();
        let mut asked = interfaces
            .filter(|&interface| applies(interface, evaluation.origin, call))
            .filter(|&interface| !denied || (masks && interface == Interface::InjectionGuard))
            .peekable();
        if asked.peek().is_none() {
            continue;
        }
        next_stage().await;
        let subject = Subject {
            call: Arc::clone(call),
            result: text.cloned(),
            counters: if entry.mode == Mode::Shadow {
                budgets.shadow.clone()
            } else {
                budgets.enforcing.clone()
            },
            server_folders: server_folders.clone(),
            links: links.clone(),
        };
        let started = Instant::now();
        let answers = ask(plugin, asked.collect(), &subject, evaluation.origin).await;
        let mut trace = PluginTrace {
            name: entry.name.clone(),
            answer: PluginAnswer::Allow,
            reason: None,
            rule: None,
            error: None,
            shadow: entry.mode == Mode::Shadow,
            disagrees: false,
            budgets: budgets.enforcing.take(),
            micros: started.elapsed().as_micros().try_into().unwrap_or(u64::MAX),
        };
        match answers {
            Ok(mut answers) => {
                let payload = subject.payload();
                answers.spare_blobs(payload, masks);
                if let Some(exceptions) = exceptions.as_deref_mut()
                    && answers.has_objection()
                    && may_be_overruled(evaluation, entry, plugin)
                {
                    let PluginAnswers { verdicts, findings } = &mut answers;
                    Box::pin(exceptions::apply(exceptions, &entry.name, payload, verdicts, findings)).await;
                }
                apply_answers(evaluation, entry, masks, answers, payload, &mut trace);
            }
            Err(failure) => {
                evaluation.secrets_unknown |= masks;
                apply_failure(evaluation, entry, &failure, &mut trace);
            }
        }
        evaluation.traces.push(trace);
    }
    if !evaluation.traces.is_empty() {
        next_stage().await;
    }
    shadow::mark_disagreements(policy, &mut evaluation.traces);
}

/// Whether an exception could make a difference. The rules of delegation are rights, like grants, and take none.
fn may_be_overruled(evaluation: &Evaluation, entry: &config::Plugin, plugin: &Plugin) -> bool {
    entry.mode != Mode::Shadow
        && (!evaluation.is_denied() || evaluation.is_plugins_objection())
        && !plugin.component().interfaces().contains(&Interface::DelegationRules)
}

/// Descriptions and a server's own requests are not the result of a call, so only guards see them.
fn applies(interface: Interface, origin: Origin, call: &Call) -> bool {
    match interface {
        Interface::Policy | Interface::ThreatFeed => matches!(origin, Origin::Arguments | Origin::Result),
        Interface::DelegationRules => {
            origin == Origin::Arguments && (call.chain.len() > 1 || call.tool.is_delegation())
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
) -> Result<PluginAnswers, Failure> {
    let mut answers = PluginAnswers::default();
    for interface in interfaces {
        match interface {
            Interface::Policy => answers.verdicts.extend(plugin.judge(subject).await?),
            Interface::DelegationRules if subject.call.tool.is_delegation() => {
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
fn apply_answers(
    evaluation: &mut Evaluation,
    entry: &config::Plugin,
    masks: bool,
    answers: PluginAnswers,
    payload: &Payload,
    trace: &mut PluginTrace,
) {
    let (shadow, counts) = (trace.shadow, !trace.shadow && !evaluation.is_denied());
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
        evaluation.add_labels(&grounds.labels);
        match (remedy, text.and_then(|text| payload.text(text))) {
            (Some(remedy), Some(leaf)) => {
                evaluation.add_finding(&entry.name, remedy, &leaf.path.to_string(), grounds.clone())
            }
            (Some(remedy), None) => evaluation.add_answer(Some(&entry.name), remedy, grounds.clone()),
            (None, _) => {}
        }
    }
    if let Some((remedy, grounds)) = strictest {
        trace.answer = remedy.map_or(PluginAnswer::Allow, Into::into);
        trace.reason = remedy.map(|_| grounds.reason.clone());
        trace.rule.clone_from(&grounds.rule);
    }
    let found = |finding| GuardFinding { plugin: entry.name.clone(), finding, shadow, secret: masks };
    evaluation.findings.extend(answers.findings.into_iter().map(found));
}

fn apply_failure(
    evaluation: &mut Evaluation,
    entry: &config::Plugin,
    failure: &Failure,
    trace: &mut PluginTrace,
) {
    let message = format!("plugin `{}` failed: {failure}", entry.name);
    tracing::warn!("{}", wardpost_model::printable(&message));
    (trace.answer, trace.error) = (PluginAnswer::Failed, Some(failure.to_string()));
    if !trace.shadow && !evaluation.is_denied() {
        let remedy = if entry.on_error == OnError::Allow { Remedy::Alert } else { Remedy::Deny };
        let grounds = Grounds::of_host(reason::PLUGIN_FAILURE, message);
        evaluation.add_answer(Some(&entry.name), remedy, grounds);
    }
}
