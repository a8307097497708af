//! One checked rule: its conditions, and the verdict that it gives when they are all met.

use regex::Regex;
use wardpost_sdk::heuristics::names_deletion;
use wardpost_sdk::{Action, Rejection, RuleScope, Setup, Verdict};

use crate::arguments::ArgumentCondition;
use crate::expression::{Expression, Kind};
use crate::facts::CallFacts;
use crate::limit::Limit;
use crate::name_glob::NameGlob;
use crate::results;
use crate::settings::{OPERATIONS, Phase, RuleIndex, RuleSettings};

/// The host takes a longer message for a malformed answer.
const MAX_MESSAGE_BYTES: usize = 2048;

/// A compiled rule. A condition that is `None` matches every call.
pub(crate) struct Rule {
    pub(crate) index: RuleIndex,
    pub(crate) agents: Option<Vec<NameGlob>>,
    pub(crate) groups: Option<Vec<String>>,
    pub(crate) tools: Option<Vec<NameGlob>>,
    pub(crate) operations: Option<Vec<String>>,
    pub(crate) labels: Option<Vec<String>>,
    pub(crate) arguments: Option<ArgumentCondition>,
    /// The `matches` of a rule on results.
    pub(crate) result_pattern: Option<Regex>,
    pub(crate) when: Option<Expression>,
    pub(crate) limit: Option<Limit>,
    pub(crate) verdict: Verdict,
    phase: Phase,
    has_own_message: bool,
}

impl Rule {
    pub(crate) fn new(
        mut rule: RuleSettings,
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
        for (index, group) in rule.groups.iter().flatten().enumerate() {
            setup.groups.push((rule_index.pointer(&format!("groups/{index}")), group.clone()));
        }
        let result_pattern = match rule.on {
            Phase::Call => None,
            Phase::Result => results::take_pattern(&mut rule, rule_index)?,
        };
        let when =
            rule.when.as_ref().map(|source| Expression::new(source, Kind::Boolean, rule.on)).transpose();
        let when = when.map_err(|it| rule_index.reject_inside("when", it.offset, &it.message))?;
        let limit =
            rule.limit.as_ref().map(|limit| Limit::new(limit, rule.action, rule_index)).transpose()?;
        for (key, expression) in
            [("when", when.as_ref()), ("limit/sum", limit.as_ref().and_then(Limit::amount))]
        {
            if let Some(expression) = expression {
                declare_names(expression, &rule, &rule_index.pointer(key), setup);
            }
        }
        Ok(Self {
            index: rule_index,
            agents: rule_index.list("agents", rule.agents.as_deref(), NameGlob::new)?,
            groups: rule_index.list("groups", rule.groups.as_deref(), |group| Ok(group.to_owned()))?,
            tools: rule_index.list("tools", rule.tools.as_deref(), tool_glob)?,
            operations: rule_index.list("operations", rule.operations.as_deref(), operation)?,
            labels: rule_index.list("labels", rule.labels.as_deref(), |label| Ok(label.to_owned()))?,
            arguments: ArgumentCondition::new(&rule, rule_index)?,
            result_pattern,
            when,
            phase: rule.on,
            has_own_message: rule.message.is_some(),
            verdict: verdict(rule, limit.as_ref()),
            limit,
        })
    }

    /// The rule's verdict, if it applies.
    pub(crate) fn judge(&self, facts: &CallFacts) -> Option<Verdict> {
        match self.applies(facts) {
            Ok(applies) => applies.then(|| self.verdict.clone()),
            Err(_) if self.verdict.action == Action::Allow => None,
            Err(cause) => Some(self.undecided(&cause)),
        }
    }

    /// A person may have chosen their `sub`, so `*-admin` must not let one through as if they were such an agent. Only
    /// people's ids have a colon.
    fn is_for(&self, glob: &NameGlob, caller: &str) -> bool {
        let restricts = matches!(self.verdict.action, Action::Deny | Action::Hold);
        let is_for_people = || glob.as_str().contains(':') || glob.as_str() == "*";
        glob.is_match(caller) && (restricts || !caller.contains(':') || is_for_people())
    }

    /// Fails with the reason if that cannot be decided. The limit is checked last, so that only matching calls count.
    fn applies(&self, facts: &CallFacts) -> Result<bool, String> {
        let any_matches = |globs: &[NameGlob], name: &str| globs.iter().any(|glob| glob.is_match(name));
        let is_in_result = |pattern: &Regex| {
            facts
                .result_strings()
                .filter_map(|leaf| pattern.is_match(leaf.text).then_some(()))
                .next()
                .is_some()
        };
        Ok(self.tools.as_ref().is_none_or(|tools| any_matches(tools, facts.tool()))
            && self
                .agents
                .as_ref()
                .is_none_or(|agents| agents.iter().any(|glob| self.is_for(glob, facts.agent())))
            && self.groups.iter().all(|all| all.iter().any(|one| facts.groups().contains(one)))
            && self.operations.iter().all(|all| all.iter().any(|one| self.is_operation(one, facts)))
            && self.labels.iter().flatten().all(|label| facts.labels().contains(label))
            && self.arguments.as_ref().is_none_or(|arguments| arguments.is_met_by(facts))
            && self.result_pattern.as_ref().is_none_or(is_in_result)
            && self.when.as_ref().map_or(Ok(true), |when| when.is_true(facts))?
            && !self
                .limit
                .as_ref()
                .map_or(Ok(false), |limit| limit.admits(&self.verdict.grounds.rule, facts))?)
    }

    /// The verdict of a rule that applies only because it cannot be decided.
    fn undecided(&self, cause: &str) -> Verdict {
        let (name, subject) = (&self.verdict.grounds.rule, subject(self.phase));
        let mut message = format!("The rule `{name}` cannot be decided for this {subject}: {cause}.");
        if self.has_own_message {
            message = format!("{message} {}", self.verdict.grounds.message);
        }
        message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
        let reason = if self.verdict.action == Action::Deny { "rule_denied" } else { "" };
        self.verdict.clone().with_reason(reason).with_message(message).with_detail("undecided", cause)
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

/// Has the host check the groups and arguments that the `expression` at `setting` names. Each argument gets a scope of
/// its own, since the host is content if a tool has any one of a scope's arguments.
fn declare_names(expression: &Expression, rule: &RuleSettings, setting: &str, setup: &mut Setup) {
    setup.groups.extend(expression.groups.iter().map(|group| (setting.to_owned(), group.clone())));
    for argument in expression.arguments() {
        let mut scope = RuleScope::new(setting, format!("the test of `args.{argument}` in `{}`", rule.name));
        (scope.tools, scope.arguments) = (rule.tools.clone().unwrap_or_default(), vec![argument.to_owned()]);
        setup.rules.push(scope);
    }
}

fn subject(phase: Phase) -> &'static str {
    match phase {
        Phase::Call => "call",
        Phase::Result => "result",
    }
}

fn verdict(RuleSettings { name, action, message, on, .. }: RuleSettings, limit: Option<&Limit>) -> Verdict {
    let subject = subject(on);
    let (reason, usual_message) = match (action, limit) {
        (Action::Allow, _) => ("", String::new()),
        (Action::Alert, _) => ("", format!("This {subject} matches the rule `{name}`.")),
        (Action::Hold, _) => ("", format!("The rule `{name}` needs a person to approve this call.")),
        (_, Some(limit)) => ("rate_limited", format!("The rule `{name}` allows only {}.", limit.describe())),
        (_, None) => ("rule_denied", format!("The rule `{name}` does not allow this {subject}.")),
    };
    Verdict::new(action).with_reason(reason).with_rule(name).with_message(message.unwrap_or(usual_message))
}

/// A grant's `:operation` would be taken as part of the name here, and the rule would never apply.
fn tool_glob(text: &str) -> Result<NameGlob, String> {
    match text.rsplit_once(':') {
        Some((tool, suffix)) if operation(suffix).is_ok() => {
            Err(format!("only grants take `:{suffix}`; write `{tool}` and add `operations = [\"{suffix}\"]`"))
        }
        _ => NameGlob::new(text),
    }
}

fn operation(text: &str) -> Result<String, String> {
    if !OPERATIONS.contains(&text) {
        return Err(format!("unknown variant `{text}`, expected one of `{}`", OPERATIONS.join("`, `")));
    }
    Ok(text.to_owned())
}
