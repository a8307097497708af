//! The `[groups.NAME]` tables.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Agent, ConfigError, Grants, Role, Source, names, nearest, pointer};

/// Rights that several agents or people share.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, expecting = "a [groups.NAME] table")]
pub struct Group {
    /// What its members may call themselves.
    pub may_call: Grants,
    /// What they may have others call.
    pub may_delegate: Grants,
    /// What they may neither call nor have others call, whatever else they are granted.
    pub may_not_call: Grants,
    /// What the people in it may do in the dashboard.
    pub role: Option<Role>,
    /// What the issuer's tokens call it, if not by its name here.
    pub issuer_groups: Option<Vec<String>>,
}

/// Refuses `name`, which is written at `at`, unless it is one of `groups`. A misspelt group would lose its
/// `may_not_call` or its rules.
pub fn check_group(
    groups: &BTreeMap<String, Group>,
    name: &str,
    at: &str,
    source: &Source,
) -> Result<(), ConfigError> {
    if groups.contains_key(name) {
        return Ok(());
    }
    let fix = match nearest(name, groups.keys().map(String::as_str)) {
        Some(known) => format!("did you mean `{known}`?"),
        None => format!("add a [groups.{name}] table"),
    };
    Err(source.error(at, format!("there is no group `{name}`")).with_help(fix))
}

pub(super) fn check(
    groups: &BTreeMap<String, Group>,
    agents: &BTreeMap<String, Agent>,
    source: &Source,
) -> Result<(), ConfigError> {
    for name in groups.keys() {
        names::check_name(source, &pointer(&["groups", name]), "a group", name)?;
    }
    for (id, agent) in agents {
        for (index, name) in agent.groups.iter().enumerate() {
            check_group(groups, name, &pointer(&["agents", id, "groups", &index.to_string()]), source)?;
        }
    }
    Ok(())
}
