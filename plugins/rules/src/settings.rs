//! The rules as the operator writes them.

use std::fmt::Display;

use serde::Deserialize;
use wardpost_sdk::{Action, Rejection};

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

/// A rule's `limit` table.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { calls = 10, per = \"run\" }")]
pub(crate) struct LimitSettings {
    pub(crate) calls: u64,
    pub(crate) per: Per,
    pub(crate) seconds: Option<u32>,
}

/// What a limit counts calls for.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Per {
    Run,
    Agent,
}

/// The index of a rule, for pointing at its keys.
#[derive(Clone, Copy)]
pub(crate) struct RuleIndex(pub(crate) usize);

impl RuleIndex {
    pub(crate) fn pointer(self, key: &str) -> String {
        format!("/rule/{}/{key}", self.0)
    }

    pub(crate) fn reject(self, key: &str, fault: impl Display) -> Rejection {
        Rejection::at(self.pointer(key), fault)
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
