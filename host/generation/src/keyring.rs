//! The part of a configuration that a rollback leaves as it is: which agents exist, everybody's keys, the issuer, and who
//! has which role. Going back must not let in anyone who has since been shut out.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use toml::{Table, Value};
use wardpost_model::DELEGATE_TO;
use wardpost_model::config::Case;

const AGENT_KEYS: [&str; 2] = ["key_env", "key_sha256"];
const ADMIN_KEY: &str = "admin_key_env";
/// The keys of a group that say who has which role.
const ROLE_KEYS: [&str; 2] = ["role", "issuer_groups"];

/// One configuration's agents, keys and roles. Like the file, it has only hashes and the names of variables.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Keyring {
    /// Whole tables, since an earlier generation has no grants for an agent that was added later.
    agents: Table,
    /// For their roles, and for an agent that was added later in a group that an earlier generation lacks.
    #[serde(default, skip_serializing_if = "Table::is_empty")]
    groups: Table,
    admin_key_env: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    admins: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    auth: Option<Value>,
}

impl Keyring {
    /// The agents and keys that `config` has.
    pub fn of(config: &Table) -> Self {
        let table = |key| config.get(key).and_then(Value::as_table).cloned().unwrap_or_default();
        Self {
            agents: table("agents"),
            groups: table("groups"),
            admin_key_env: config.get("gateway").and_then(|gateway| gateway.get(ADMIN_KEY)).cloned(),
            admins: config.get("admins").cloned(),
            auth: config.get("auth").cloned(),
        }
    }

    /// `config` with exactly these agents and keys. An agent that it has already keeps its other settings there.
    pub fn apply(&self, config: &Table) -> Table {
        let (mut config, old) = (config.clone(), Self::of(config));
        let mut agents = self.agents.clone();
        for (id, agent) in &mut agents {
            if let Some(mut merged) = old.agents.get(id).and_then(Value::as_table).cloned() {
                AGENT_KEYS.into_iter().for_each(|key| set(&mut merged, key, agent.get(key)));
                *agent = merged.into();
            }
        }
        let joined = agents.values().filter_map(|agent| agent.get("groups")?.as_array()).flatten();
        for (name, group) in joined.filter_map(|name| self.groups.get_key_value(name.as_str()?)) {
            if let Value::Table(groups) = config.entry("groups").or_insert(Value::Table(Table::new())) {
                groups.entry(name).or_insert_with(|| group.clone());
            }
        }
        if agents != old.agents {
            config.insert("agents".into(), agents.into());
        }
        if self.admin_key_env != old.admin_key_env
            && let Value::Table(gateway) = config.entry("gateway").or_insert(Value::Table(Table::new()))
        {
            set(gateway, ADMIN_KEY, self.admin_key_env.as_ref());
        }
        set(&mut config, "admins", self.admins.as_ref());
        set(&mut config, "auth", self.auth.as_ref());
        self.apply_roles(&mut config);
        config
    }

    /// Gives exactly these groups a role, each for the people who are in it now. A group that `config` lacks gets no rights.
    fn apply_roles(&self, config: &mut Table) {
        let groups = config.get_mut("groups").and_then(Value::as_table_mut).into_iter().flatten();
        groups.filter_map(|(_, group)| group.as_table_mut()).for_each(|group| set(group, "role", None));
        for (name, group) in self.groups.iter().filter(|(_, group)| group.get("role").is_some()) {
            if let Value::Table(groups) = config.entry("groups").or_insert(Value::Table(Table::new()))
                && let Value::Table(old) = groups.entry(name).or_insert(Value::Table(Table::new()))
            {
                ROLE_KEYS.into_iter().for_each(|key| set(old, key, group.get(key)));
            }
        }
    }

    /// Whether `newer` adds or removes an agent or changes a key, a role or the issuer, and changes nothing else.
    pub fn differs_only_in_keys(&self, newer: &Self) -> bool {
        let ours = Table::from_iter(
            [("agents", &self.agents), ("groups", &self.groups)]
                .map(|(key, table)| (key.to_owned(), table.clone().into())),
        );
        let applied = Self::of(&newer.apply(&ours));
        self != newer
            && applied.agents == newer.agents
            && applied.groups_with_rights().eq(newer.groups_with_rights())
    }

    /// The groups that do more than give a role, by name.
    fn groups_with_rights(&self) -> impl Iterator<Item = (&String, &Value)> {
        let has_rights = |group: &Table| group.keys().any(|key| !ROLE_KEYS.contains(&key.as_str()));
        let groups = self.groups.iter().filter(|(_, group)| group.as_table().is_some_and(has_rights));
        groups.collect::<BTreeMap<_, _>>().into_iter()
    }

    /// `config` without its agents, keys and roles.
    pub fn strip(mut config: Table) -> Table {
        for key in ["agents", "admins", "auth"] {
            config.remove(key);
        }
        if let Some(Value::Table(groups)) = config.get_mut("groups").filter(|it| **it != Table::new().into())
        {
            groups.retain(|_, group| {
                let Value::Table(group) = group else { return true };
                let had_role = ROLE_KEYS.into_iter().filter_map(|key| group.remove(key)).count() > 0;
                !(had_role && group.is_empty())
            });
            if groups.is_empty() {
                config.remove("groups");
            }
        }
        if let Some(Value::Table(gateway)) = config.get_mut("gateway") {
            gateway.remove(ADMIN_KEY);
        }
        config
    }

    /// Fits the cases of `config` to these agents: drops those of a removed agent, and names one that was the only one.
    pub(crate) fn adapt(&self, cases: &mut Vec<Case>, config: &Table) {
        let old = Self::of(config).agents;
        let is_removed = |id: &str| old.contains_key(id) && !self.agents.contains_key(id);
        cases.retain_mut(|case| {
            if case.groups.is_none() || !case.delegated_by.is_empty() {
                case.agent = case.agent.take().or_else(|| old.keys().next().cloned());
            }
            let hop = case.arguments.as_ref().filter(|_| case.tool == DELEGATE_TO);
            let delegate = hop.and_then(|arguments| arguments.get("agent")?.as_str());
            !case.agent.iter().chain(&case.delegated_by).map(String::as_str).chain(delegate).any(is_removed)
        });
    }
}

fn set(table: &mut Table, key: &str, value: Option<&Value>) {
    match value {
        Some(value) => table.insert(key.into(), value.clone()),
        None => table.remove(key),
    };
}
