//! The rules as the operator writes them.

use std::fmt::Display;

use regex::Regex;
use serde::Deserialize;
use wardpost_sdk::{Action, Rejection};

pub(crate) const OPERATIONS: [&str; 4] = ["read", "write", "delete", "execute"];

/// The plugin's `settings` table.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    #[serde(default)]
    pub(crate) rule: Vec<RuleSettings>,
}

/// One `rule` table.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a rule: a table with `name` and `action`")]
pub(crate) struct RuleSettings {
    pub(crate) name: String,
    pub(crate) action: Action,
    pub(crate) message: Option<String>,
    #[serde(default)]
    pub(crate) on: Phase,
    pub(crate) when: Option<String>,
    pub(crate) groups: Option<Vec<String>>,
    pub(crate) agents: Option<Vec<String>>,
    pub(crate) tools: Option<Vec<String>>,
    pub(crate) operations: Option<Vec<String>>,
    pub(crate) labels: Option<Vec<String>>,
    pub(crate) args: Option<Vec<String>>,
    pub(crate) matches: Option<String>,
    pub(crate) base: Option<String>,
    pub(crate) path_under: Option<Vec<String>>,
    pub(crate) path_outside: Option<Vec<String>>,
    pub(crate) programs: Option<Vec<String>>,
    pub(crate) operands: Option<Vec<String>>,
    pub(crate) redirections: Option<Vec<String>>,
    pub(crate) reads: Option<Vec<String>>,
    pub(crate) writes: Option<Vec<String>>,
    pub(crate) limit: Option<LimitSettings>,
}

/// What a rule judges.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Phase {
    #[default]
    Call,
    Result,
}

/// A rule's `limit` table.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { calls = 10, per = \"run\" }")]
pub(crate) struct LimitSettings {
    pub(crate) calls: Option<u64>,
    pub(crate) sum: Option<String>,
    pub(crate) max: Option<f64>,
    pub(crate) per: Per,
    pub(crate) seconds: Option<u32>,
}

/// Whose calls share one budget.
#[derive(Clone, Copy, Deserialize)]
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
