//! The rules as the operator writes them.

use std::fmt::Display;

use regex::Regex;
use serde::Deserialize;
use wardpost_sdk::{Action, Rejection};

pub(crate) const OPERATIONS: [&str; 4] = ["read", "write", "delete", "execute"];

/// The plugin's `settings` table.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// Tried in order.
    #[serde(default)]
    pub(crate) rule: Vec<RuleSettings>,
}

/// One `rule` table.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a rule: a table with `name` and `action`")]
pub(crate) struct RuleSettings {
    /// A unique name for decisions and the audit log.
    pub(crate) name: String,
    pub(crate) action: Action,
    /// What the agent is told.
    pub(crate) message: Option<String>,
    #[serde(default)]
    pub(crate) on: Phase,
    /// A condition in CEL, such as `args.amount > 500`.
    pub(crate) when: Option<String>,
    /// Groups, one of which the agent must be in.
    pub(crate) groups: Option<Vec<String>>,
    /// Globs of agents, one of which must match.
    pub(crate) agents: Option<Vec<String>>,
    /// Globs of `<upstream>__<tool>`, one of which must match.
    pub(crate) tools: Option<Vec<String>>,
    /// Any of `read`, `write`, `delete` and `execute`.
    pub(crate) operations: Option<Vec<String>>,
    /// Labels, all of which the run must have.
    pub(crate) labels: Option<Vec<String>>,
    /// The arguments that the keys from `matches` to `writes` test.
    pub(crate) args: Option<Vec<String>>,
    /// A regex that must be found in the value.
    pub(crate) matches: Option<String>,
    /// The folder from which relative paths start.
    pub(crate) base: Option<String>,
    /// Paths, one of which must contain the value.
    pub(crate) path_under: Option<Vec<String>>,
    /// Paths, none of which may contain the value.
    pub(crate) path_outside: Option<Vec<String>>,
    /// Globs for a command's program, each with any subcommands.
    pub(crate) programs: Option<Vec<String>>,
    /// Globs for the words after the program.
    pub(crate) operands: Option<Vec<String>>,
    /// File globs for what follows a `<` or `>`.
    pub(crate) redirections: Option<Vec<String>>,
    /// File globs for what is read.
    pub(crate) reads: Option<Vec<String>>,
    /// File globs for what is changed.
    pub(crate) writes: Option<Vec<String>>,
    pub(crate) limit: Option<LimitSettings>,
}

/// What a rule judges.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Phase {
    #[default]
    Call,
    Result,
}

/// A rule's `limit` table.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table such as { calls = 10, per = \"run\" }")]
pub(crate) struct LimitSettings {
    /// How many calls the rule ignores.
    pub(crate) calls: Option<u64>,
    /// What to add up, in CEL, such as `args.amount`.
    pub(crate) sum: Option<String>,
    /// The most that `sum` may come to.
    pub(crate) max: Option<f64>,
    pub(crate) per: Per,
    /// The period, from the first call.
    pub(crate) seconds: Option<u32>,
}

/// Whose calls share one budget.
#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum Per {
    Run,
    Agent,
    All,
}

/// The index of a rule, for pointing at its keys.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct RuleIndex(pub(crate) usize);

impl RuleIndex {
    pub(crate) fn pointer(self, key: &str) -> String {
        format!("/rule/{}/{key}", self.0)
    }

    pub(crate) fn reject(self, key: &str, fault: impl Display) -> Rejection {
        Rejection::at(self.pointer(key), fault)
    }

    /// Points at the byte at `offset` in the expression under `key`.
    pub(crate) fn reject_inside(self, key: &str, offset: usize, fault: &str) -> Rejection {
        self.reject(key, format!("in `{}`, {fault}", key.replace('/', "."))).with_offset(offset)
    }

    /// Compiles the rule's `matches`.
    pub(crate) fn pattern(self, text: Option<&str>) -> Result<Option<Regex>, Rejection> {
        let fault = |error| format!("`matches` is not a valid regex: {}", regex_cause(&error));
        text.map(Regex::new).transpose().map_err(|error| self.reject("matches", fault(error)))
    }

    /// Converts each item of the list under `key`. An empty list could mean "all" or "none", so it is refused.
    pub(crate) fn list<T>(
        self,
        key: &str,
        items: Option<&[String]>,
        convert: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Option<Vec<T>>, Rejection> {
        let Some(items) = items else { return Ok(None) };
        if items.is_empty() {
            return Err(self.reject(key, format!("`{key}` is empty; list at least one, or remove the key")));
        }
        let convert = |(index, item): (usize, &String)| {
            convert(item).map_err(|fault| self.reject(&format!("{key}/{index}"), fault))
        };
        items.iter().enumerate().map(convert).collect::<Result<_, _>>().map(Some)
    }
}

/// The library draws the pattern over several lines and ends with the cause. The host shows the line itself.
pub(crate) fn regex_cause(error: &regex::Error) -> String {
    let text = error.to_string();
    let cause = text.lines().last().unwrap_or_default().trim_start_matches("error: ");
    format!("{cause}; a `\\` before punctuation makes it literal")
}
