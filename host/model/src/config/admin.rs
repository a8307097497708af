//! The `[admins.NAME]` tables, and the roles that they and groups have.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Agent, ConfigError, Source, names, pointer, suggestion};

/// What someone may do in the dashboard and the admin API. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Look at everything.
    View,
    /// Also approve and deny held calls.
    Approve,
    /// Also change the gateway.
    Administer,
}

impl Role {
    /// The name used in configurations and records.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::View => "view",
            Self::Approve => "approve",
            Self::Administer => "administer",
        }
    }
}

/// One person's key for the dashboard and the admin API.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "an [admins.NAME] table")]
pub struct NamedKey {
    /// What they may do.
    pub role: Role,
    /// The variable that holds the key.
    pub key_env: Option<String>,
    /// The SHA-256 of the key, in hex.
    pub key_sha256: Option<String>,
    /// The agents whose calls are their own, besides one of the same name.
    #[serde(default)]
    pub agents: Vec<String>,
}

pub(super) fn settle(
    admins: &mut BTreeMap<String, NamedKey>,
    agents: &BTreeMap<String, Agent>,
    source: &Source,
) -> Result<(), ConfigError> {
    for (name, admin) in admins {
        let (table, at) = (pointer(&["admins", name]), |key| pointer(&["admins", name, key]));
        names::check_name(source, &table, "an admin", name)?;
        names::check_variable(source, &at("key_env"), admin.key_env.as_deref())?;
        names::settle_sha256(source, &at("key_sha256"), &mut admin.key_sha256)?;
        if admin.key_env.is_some() == admin.key_sha256.is_some() {
            return Err(
                source.error(&table, format!("admin `{name}` needs either `key_env` or `key_sha256`"))
            );
        }
        if let Some(id) = admin.agents.iter().find(|id| !agents.contains_key(*id)) {
            let hint = suggestion(id, agents.keys().map(String::as_str));
            return Err(source.error(&at("agents"), format!("there is no agent `{id}`{hint}")));
        }
    }
    Ok(())
}
