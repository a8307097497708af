//! Runs a policy's test cases.

use serde_json::{Value, json};
use wardpost_model::config::{Case, Cases, ConfigError, Expectation, suggestion};
use wardpost_model::json::{Json, Limits};
use wardpost_model::{Outcome, Payload, Person, Principal, Run, cut, reason};

use crate::dry_run::{DryRun, DryRunOutcome};
use crate::policy::Policy;
use crate::request::{CallContext, CallRequest};

/// Enough of a result to see how it differs.
const SHOWN_BYTES: usize = 400;

/// The id of the person in a case or a question that gives only their groups.
pub const ANY_PERSON: &str = "person:anyone";

impl Policy {
    /// The cases that fail, each pointing at its line.
    pub async fn failing_cases(&self, cases: &Cases) -> Vec<ConfigError> {
        let mut failures = Vec::new();
        for (index, case) in cases.cases.iter().enumerate() {
            if let Err(fault) = self.try_case(case).await {
                failures.push(
                    cases
                        .source
                        .error(&format!("/case/{index}"), format!("case `{}` fails: {fault}", case.name)),
                );
            }
        }
        failures
    }

    /// Judges `case` on budgets of its own, and says how the outcome differs from the expected one.
    pub async fn try_case(&self, case: &Case) -> Result<(), String> {
        let dry_run = DryRun::new(self);
        for turn in 1..=case.after {
            let earlier = self.run_case(&dry_run, case).await?;
            if earlier.decision.verdict != Outcome::Allow {
                return Err(format!("call {turn} of the {} before it got {}", case.after, outcome(&earlier)));
            }
        }
        compare(&case.expect, &self.run_case(&dry_run, case).await?)
    }

    /// Judges `case` once.
    pub async fn run_case(&self, dry_run: &DryRun<'_>, case: &Case) -> Result<DryRunOutcome, String> {
        let (principal, delegators) = self.chain_of(case)?;
        let payload = |value: &Value| {
            Payload::new(Json::from_value(value).root(), Limits::NONE).map_err(|error| error.to_string())
        };
        let request = CallRequest {
            target: self.named_target(case.tool.as_str().into(), case.operation),
            arguments: payload(case.arguments.as_ref().unwrap_or(&json!({})))?,
        };
        let run = Run { id: "case".into(), labels: sorted(&case.labels) };
        let context = CallContext { delegators, ..CallContext::new(principal, run) };
        Ok(match &case.result {
            Some(result) => dry_run.result(request, context, payload(result)?).await,
            None => dry_run.call(request, context).await,
        })
    }

    /// The caller of `case`, and those who handed the work down.
    fn chain_of(&self, case: &Case) -> Result<(Principal, Vec<Principal>), String> {
        let config = self.config();
        let agents = || config.agents.keys().map(String::as_str);
        let caller = match &case.agent {
            Some(agent) => agent.as_str(),
            None if case.groups.is_some() && case.delegated_by.is_empty() => ANY_PERSON,
            None => agents()
                .next()
                .filter(|_| agents().len() == 1)
                .ok_or("it must name its `agent`, or a person's `groups`")?,
        };
        let sub = Person::sub_in(case.delegated_by.first().map_or(caller, String::as_str));
        let person = match (sub, &case.groups) {
            (Some(sub), groups) => Some(self.suppose_person(sub, groups.clone().unwrap_or_default())?),
            (None, Some(_)) => {
                return Err("`groups` is for a person; leave `agent` out, or start `delegated_by` with \"person:SUB\"".into());
            }
            (None, None) => None,
        };
        let member = |(place, id): (usize, &str)| match person.as_ref().filter(|_| place == 0) {
            Some(person) => Ok(Principal::from(person.clone())),
            None if config.agents.contains_key(id) => Ok(Principal::agent(id)),
            None => Err(format!("there is no agent `{id}`{}", suggestion(id, agents()))),
        };
        let delegators = case.delegated_by.iter().map(String::as_str).enumerate().map(member);
        let delegators = delegators.collect::<Result<Vec<_>, _>>()?;
        Ok((member((delegators.len(), caller))?, delegators))
    }

    /// A person in `groups`, or why there can be none.
    pub fn suppose_person(&self, sub: &str, groups: Vec<String>) -> Result<Person, String> {
        let config = self.config();
        if config.auth.is_none() {
            return Err("no person can sign in, because there is no [auth] table".into());
        }
        match groups.iter().find(|name| !config.groups.contains_key(*name)) {
            Some(name) => Err(format!(
                "there is no group `{name}`{}",
                suggestion(name, config.groups.keys().map(String::as_str))
            )),
            None => Ok(Person::supposed(sub, groups)),
        }
    }
}

fn sorted(labels: &[String]) -> Vec<String> {
    labels.iter().cloned().collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

fn compare(expect: &Expectation, got: &DryRunOutcome) -> Result<(), String> {
    let decision = &got.decision;
    let failed = got
        .plugins
        .iter()
        .find_map(|trace| trace.error.as_ref().filter(|_| !trace.shadow).map(|error| (trace, error)));
    if let Some((trace, error)) = failed.filter(|_| expect.reason.as_deref() != Some(reason::PLUGIN_FAILURE))
    {
        return Err(format!("plugin `{}` failed: {error}", trace.name));
    }

    let agrees = |reason: Option<&String>, plugin: Option<&String>, rule: Option<&String>| {
        [(&expect.reason, reason), (&expect.plugin, plugin), (&expect.rule, rule)]
            .into_iter()
            .all(|(expected, got)| expected.is_none() || expected.as_ref() == got)
    };
    let named_rules = || got.plugins.iter().filter(|trace| trace.rule.is_some() && !trace.shadow);
    let as_expected = agrees(decision.reason.as_ref(), decision.plugin.as_ref(), decision.rule.as_ref())
        || (decision.verdict == Outcome::Allow
            && (decision
                .alerts
                .iter()
                .any(|alert| agrees(Some(&alert.reason), Some(&alert.plugin), alert.rule.as_ref()))
                || named_rules().any(|trace| agrees(None, Some(&trace.name), trace.rule.as_ref()))));
    if decision.verdict != expect.verdict || !as_expected {
        let expected = describe(
            expect.verdict,
            expect.reason.as_deref(),
            expect.plugin.as_deref(),
            expect.rule.as_deref(),
        );
        return Err(format!("expected {expected}, got {}", outcome(got)));
    }

    let passed = got.passed.as_ref().map_or("null", Json::as_str);
    if expect.result.is_some() && serde_json::from_str::<Value>(passed).ok() != expect.result {
        return Err(format!("the agent would get {}", cut(passed, SHOWN_BYTES)));
    }
    match &expect.labels {
        Some(labels) if sorted(labels) != sorted(&got.labels_added) => {
            Err(format!("expected the labels {labels:?}, got {:?}", got.labels_added))
        }
        _ => Ok(()),
    }
}

fn outcome(got: &DryRunOutcome) -> String {
    let decision = &got.decision;
    match decision.alerts.first().filter(|_| decision.verdict == Outcome::Allow) {
        Some(alert) => {
            describe(Outcome::Allow, Some(&alert.reason), Some(&alert.plugin), alert.rule.as_deref())
        }
        None => describe(
            decision.verdict,
            decision.reason.as_deref(),
            decision.plugin.as_deref(),
            decision.rule.as_deref(),
        ),
    }
}

/// For example `deny (rule_denied, plugin rules, rule no-secrets)`.
pub fn describe(verdict: Outcome, reason: Option<&str>, plugin: Option<&str>, rule: Option<&str>) -> String {
    let parts = [("", reason), ("plugin ", plugin), ("rule ", rule)];
    let grounds: Vec<String> =
        parts.into_iter().filter_map(|(what, name)| Some(format!("{what}{}", name?))).collect();
    if grounds.is_empty() {
        verdict.as_str().into()
    } else {
        format!("{} ({})", verdict.as_str(), grounds.join(", "))
    }
}
