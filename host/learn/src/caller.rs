//! Whom grants and rules are learnt for.

use std::fmt;

use wardpost_model::config::Config;
use wardpost_model::{PERSON_PREFIX, Principal};
use wardpost_policy::{Holder, Rights};

use crate::text::quoted_list;

/// An agent, or all the people of one group together.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Caller {
    Agent(String),
    People(String),
}

impl Caller {
    /// All that can call under `config`.
    pub(crate) fn all(config: &Config) -> impl Iterator<Item = Self> {
        let groups = config.groups.keys().filter(|_| config.auth.is_some()).cloned().map(Self::People);
        config.agents.keys().cloned().map(Self::Agent).chain(groups)
    }

    /// Those that a use by `principal` counts for: the agent, or each of the person's groups that `permits` it.
    pub(crate) fn credited(
        config: &Config,
        principal: &Principal,
        permits: impl Fn(Rights<'_>) -> bool,
    ) -> Vec<Self> {
        let Some(person) = principal.person() else { return vec![Self::Agent(principal.id().into())] };
        let groups = person.groups.iter().filter(|name| permits(Rights::of_group(config, name)));
        groups.cloned().map(Self::People).collect()
    }

    pub(crate) fn rights<'a>(&'a self, config: &'a Config) -> Rights<'a> {
        match self {
            Self::Agent(id) => Rights::of_agent(config, id),
            Self::People(name) => Rights::of_group(config, name),
        }
    }

    /// What stands for it in the names of rules and cases.
    pub(crate) fn label(&self) -> String {
        match self {
            Self::Agent(id) => id.clone(),
            Self::People(name) => format!("group-{name}"),
        }
    }

    /// The keys that limit a rule to it, each with its value as TOML.
    pub(crate) fn rule_scope(&self) -> Vec<(&'static str, String)> {
        match self {
            Self::Agent(id) => vec![("agents", quoted_list([id]))],
            Self::People(name) => {
                vec![("agents", quoted_list([format!("{PERSON_PREFIX}*")])), ("groups", quoted_list([name]))]
            }
        }
    }
}

impl fmt::Display for Caller {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Agent(id) => Holder::Agent(id).fmt(formatter),
            Self::People(name) => Holder::Group(name).fmt(formatter),
        }
    }
}
