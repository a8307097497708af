//! One checked rule: its conditions, and the verdict that it gives when they are all met.

use globset::{Glob, GlobMatcher};
use wardpost_sdk::heuristics::names_deletion;
use wardpost_sdk::{Action, Rejection, RuleScope, Setup, Verdict};

use crate::arguments::ArgumentCondition;
use crate::facts::CallFacts;
use crate::limit::Limit;
use crate::settings::{RuleIndex, RuleSettings};

pub(crate) const OPERATIONS: [&str; 4] = ["read", "write", "delete", "execute"];

/// A compiled rule. A condition that is `None` matches every call.
pub(crate) struct Rule {
    pub(crate) agents: Option<Vec<GlobMatcher>>,
    pub(crate) tools: Option<Vec<GlobMatcher>>,
    pub(crate) operations: Option<Vec<String>>,
    pub(crate) labels: Option<Vec<String>>,
    pub(crate) arguments: Option<ArgumentCondition>,
    pub(crate) limit: Option<Limit>,
    pub(crate) verdict: Verdict,
}

impl Rule {
    pub(crate) fn new(
        rule: RuleSettings,
        rule_index: RuleIndex,
        setup: &mut Setup,
    ) -> Result<Self, Rejection> {
        if rule.name.trim().is_empty() {
            return Err(rule_index.reject("name", "the name is empty; give the rule one for the audit log"));
        }
        for (index, tool) in rule.tools.iter().flatten().enumerate() {
            setup.declare_tool_pattern(rule_index.pointer(&format!("tools/{index}")), tool);
        }
        setup.rules.push(scope(&rule, rule_index));
        let limit = rule.limit.as_ref().map(|limit| Limit::new(limit, rule_index)).transpose()?;
        Ok(Self {
            agents: rule_index.list("agents", rule.agents.as_deref(), glob)?,
            tools: rule_index.list("tools", rule.tools.as_deref(), tool_glob)?,
            operations: rule_index.list("operations", rule.operations.as_deref(), operation)?,
            labels: rule_index.list("labels", rule.labels.as_deref(), |label| Ok(label.to_owned()))?,
            arguments: ArgumentCondition::new(&rule, rule_index)?,
            verdict: verdict(rule, limit.as_ref()),
            limit,
        })
    }

    /// The rule's verdict, if it applies. The limit is checked last, so that only matching calls are counted.
    pub(crate) fn judge(&self, facts: &CallFacts) -> Option<Verdict> {
        let any_matches = |globs: &[GlobMatcher], name: &str| globs.iter().any(|glob| glob.is_match(name));
        let applies = self.tools.as_ref().is_none_or(|tools| any_matches(tools, facts.tool()))
            && self.agents.as_ref().is_none_or(|agents| any_matches(agents, facts.agent()))
            && self.operations.iter().all(|all| all.iter().any(|one| self.is_operation(one, facts)))
            && self.labels.iter().flatten().all(|label| facts.labels().contains(label))
            && self.arguments.as_ref().is_none_or(|arguments| arguments.is_met_by(facts))
            && self.limit.as_ref().is_none_or(|limit| !limit.admits(&self.verdict.grounds.rule, facts));
        applies.then(|| self.verdict.clone())
    }

    /// Whether the call is an `operation`. A server's hints cannot tell a deletion from a write, so unless the rule
    /// allows, an undescribed tool whose name suggests a deletion counts as one.
    fn is_operation(&self, operation: &str, facts: &CallFacts) -> bool {
        operation == facts.operation()
            || (operation == "delete"
                && self.verdict.action != Action::Allow
                && names_deletion(facts.tool())
                && facts.call.operation_is_assumed())
    }
}

fn scope(rule: &RuleSettings, rule_index: RuleIndex) -> RuleScope {
    let mut scope = RuleScope::new(format!("/rule/{}", rule_index.0), format!("rule `{}`", rule.name));
    [scope.agents, scope.tools, scope.operations, scope.labels, scope.arguments] =
        [&rule.agents, &rule.tools, &rule.operations, &rule.labels, &rule.args]
            .map(|list| list.clone().unwrap_or_default());
    scope
}

fn verdict(RuleSettings { name, action, message, .. }: RuleSettings, limit: Option<&Limit>) -> Verdict {
    let (reason, usual_message) = match (action, limit) {
        (Action::Allow, _) => ("", String::new()),
        (Action::Alert, _) => ("", format!("This call matches the rule `{name}`.")),
        (Action::Hold, _) => ("", format!("The rule `{name}` needs a person to approve this call.")),
        (_, Some(limit)) => ("rate_limited", format!("The rule `{name}` allows only {}.", limit.describe())),
        (_, None) => ("rule_denied", format!("The rule `{name}` does not allow this call.")),
    };
    Verdict::new(action).with_reason(reason).with_rule(name).with_message(message.unwrap_or(usual_message))
}

fn glob(text: &str) -> Result<GlobMatcher, String> {
    match Glob::new(text) {
        Ok(glob) => Ok(glob.compile_matcher()),
        Err(error) => Err(format!("`{text}` is not a valid glob: {}", error.kind())),
    }
}

/// A grant's `:operation` would be taken as part of the name here, and the rule would never apply.
fn tool_glob(text: &str) -> Result<GlobMatcher, String> {
    match text.rsplit_once(':') {
        Some((tool, suffix)) if operation(suffix).is_ok() => {
            Err(format!("only grants take `:{suffix}`; write `{tool}` and add `operations = [\"{suffix}\"]`"))
        }
        _ => glob(text),
    }
}

fn operation(text: &str) -> Result<String, String> {
    if !OPERATIONS.contains(&text) {
        return Err(format!("unknown variant `{text}`, expected one of `{}`", OPERATIONS.join("`, `")));
    }
    Ok(text.to_owned())
}
