//! One proposed rule, and its TOML.

use serde_json::Value;
use wardpost_model::Outcome;

use crate::allowlist::Allowlist;
use crate::caller::Caller;
use crate::evidence::FLAG;
use crate::field::Field;
use crate::text::{comment, literal_glob, quoted, quoted_list};

/// A rule that stops one agent's arguments from leaving what they stayed within.
pub(crate) struct Rule {
    pub(crate) tools: Vec<String>,
    /// What it rests on, for its comment.
    pub(crate) grounds: String,
    /// Its keys on arguments, each with its value as TOML.
    pub(crate) conditions: Vec<(&'static str, String)>,
    pub(crate) action: Outcome,
    pub(crate) message: String,
    /// Each thing that only untrusted runs did, to follow "agent `ID`".
    pub(crate) flags: Vec<String>,
    /// The fields that it tests, and a value that it stops in any of them, for a case.
    pub(crate) breach: (Vec<Field>, Value),
}

/// A rule on something, or why none fits.
pub(crate) struct Candidate {
    /// Such as `files folders`. The rule's name is made of it.
    pub(crate) subject: String,
    pub(crate) rule: Result<Rule, String>,
}

/// A rule with its agent and its name.
pub(crate) struct NamedRule {
    pub(crate) name: String,
    pub(crate) agent: Caller,
    pub(crate) subject: String,
    pub(crate) rule: Rule,
}

impl Rule {
    /// Flags what only untrusted runs added to `list`. `what` is such as "the host".
    pub(crate) fn with_flags_of(mut self, list: &Allowlist, what: &str) -> Self {
        let flagged = list.entries.iter().filter(|(_, evidence)| !evidence.is_trusted);
        self.flags.extend(flagged.map(|(place, _)| format!("used {what} {place}")));
        if list.omits_untrusted {
            self.flags.push("gave values that no rule can allow".into());
            self.grounds +=
                &format!(" {FLAG}, it also gave values that no rule can allow, and this one stops them.");
        }
        self
    }
}

impl NamedRule {
    /// Its comment, and each `key = value`.
    pub(crate) fn toml(&self) -> (String, Vec<String>) {
        let Rule { tools, grounds, conditions, action, message, .. } = &self.rule;
        let mut scope = vec![("name", quoted(&self.name))];
        scope.extend(self.agent.rule_scope());
        scope.push(("tools", quoted_list(tools.iter().map(|tool| literal_glob(tool)))));
        let verdict = [("action", quoted(action.as_str())), ("message", quoted(message))];
        let keys = scope.iter().chain(conditions).chain(&verdict);
        (comment("#", grounds), keys.map(|(key, value)| format!("{key} = {value}")).collect())
    }
}
