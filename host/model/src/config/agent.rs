//! The `[agents.ID]` tables.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;

use super::upstream::is_http_url;
use super::{ConfigError, Grants, Source, names, pointer};

/// Someone who may call tools.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, expecting = "an [agents.ID] table")]
pub struct Agent {
    /// What it is for, in the operator's words.
    pub mission: Option<String>,
    /// The variable that holds its key.
    pub key_env: Option<String>,
    /// The SHA-256 of its key, in lower-case hex.
    pub key_sha256: Option<String>,
    /// The groups whose rights it has besides its own.
    pub groups: Vec<String>,
    /// What it may call itself.
    pub may_call: Grants,
    /// What it may have others call.
    pub may_delegate: Grants,
    /// What it may neither call nor have others call, whatever it or its groups are granted.
    pub may_not_call: Grants,
    /// Where `delegate_to` posts its tasks.
    pub task_url: Option<String>,
    /// Whether it may call tools only for a delegated task. By default, it is so if it has a `task_url`.
    delegated_only: Option<bool>,
    /// Whether it may keep several runs apart by naming them.
    pub names_runs: bool,
}

impl Agent {
    /// Whether it may call only under a chain. A worker could otherwise drop its token, and with it the limits and
    /// labels of those who sent it.
    pub fn is_delegated_only(&self) -> bool {
        self.delegated_only.unwrap_or(self.task_url.is_some())
    }
}

pub(super) fn settle(
    agents: &mut BTreeMap<String, Agent>,
    admin_key_env: Option<&str>,
    source: &Source,
) -> Result<(), ConfigError> {
    let mut holders: HashMap<&str, String> = HashMap::new();
    holders.extend(admin_key_env.map(|variable| (variable, "the admin".to_owned())));
    for (id, agent) in agents {
        let at = |key| pointer(&["agents", id, key]);
        names::check_name(source, &pointer(&["agents", id]), "an agent", id)?;
        names::check_variable(source, &at("key_env"), agent.key_env.as_deref())?;
        names::settle_sha256(source, &at("key_sha256"), &mut agent.key_sha256)?;
        if agent.task_url.as_deref().is_some_and(|url| !is_http_url(url)) {
            return Err(source
                .error(&at("task_url"), "this is not an http:// or https:// URL")
                .with_help("write it as in \"http://127.0.0.1:8501/task\", with no user name or password"));
        }
        let (setting, key) = match (&agent.key_env, &agent.key_sha256) {
            (None, None) => continue,
            (Some(variable), None) => ("key_env", variable),
            (None, Some(hash)) => ("key_sha256", hash),
            (Some(_), Some(_)) => {
                return Err(source
                    .error(&at("key_sha256"), format!("agent `{id}` has both `key_env` and `key_sha256`"))
                    .with_help("keep one of them"));
            }
        };
        if let Some(holder) = holders.insert(key, format!("agent `{id}`")) {
            return Err(source
                .error(&at(setting), format!("agent `{id}` has the same key as {holder}"))
                .with_help("give each its own, because the key is what tells them apart"));
        }
    }
    Ok(())
}
