//! An agent's rights: the union of its own grants and its groups', less what any of them excludes.

use std::fmt;

use wardpost_model::config::{Config, Grant, Grants, pointer};
use wardpost_model::{Operation, OperationSource, PERSON_PREFIX, Principal};
use wardpost_sdk::heuristics::names_deletion;

/// One of the lists of grants that an agent or a group has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GrantList {
    /// What it may call itself.
    MayCall,
    /// What it may have others call.
    MayDelegate,
    /// What it may do in neither way.
    MayNotCall,
}

impl GrantList {
    /// All three.
    pub const ALL: [Self; 3] = [Self::MayCall, Self::MayDelegate, Self::MayNotCall];

    /// Its key in the configuration.
    pub fn key(self) -> &'static str {
        match self {
            Self::MayCall => "may_call",
            Self::MayDelegate => "may_delegate",
            Self::MayNotCall => "may_not_call",
        }
    }
}

/// The table that a grant is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder<'a> {
    /// `[agents.ID]`.
    Agent(&'a str),
    /// `[groups.NAME]`.
    Group(&'a str),
}

impl<'a> Holder<'a> {
    /// Every agent and group of `config`.
    pub fn all(config: &'a Config) -> impl Iterator<Item = Self> {
        let agents = config.agents.keys().map(|id| Self::Agent(id));
        agents.chain(config.groups.keys().map(|name| Self::Group(name)))
    }

    /// What is written in this table's `list`. Nothing if `config` has no such table.
    pub fn grants(self, config: &'a Config, list: GrantList) -> impl Iterator<Item = WrittenGrant<'a>> {
        let lists: Option<[&Grants; 3]> = match self {
            Self::Agent(id) => {
                config.agents.get(id).map(|it| [&it.may_call, &it.may_delegate, &it.may_not_call])
            }
            Self::Group(name) => {
                config.groups.get(name).map(|it| [&it.may_call, &it.may_delegate, &it.may_not_call])
            }
        };
        let grants = lists.into_iter().flat_map(move |lists| lists[list as usize].iter().enumerate());
        grants.map(move |(index, grant)| WrittenGrant { grant, holder: self, list, index })
    }
}

impl fmt::Display for Holder<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Agent(id) => write!(formatter, "agent `{id}`"),
            Self::Group(name) => write!(formatter, "group `{name}`"),
        }
    }
}

/// A grant, with its place in the configuration.
#[derive(Clone, Copy, Debug)]
pub struct WrittenGrant<'a> {
    /// The grant itself.
    pub grant: &'a Grant,
    /// Whose table it is in.
    pub holder: Holder<'a>,
    list: GrantList,
    index: usize,
}

impl WrittenGrant<'_> {
    /// The JSON Pointer of its place.
    pub fn pointer(&self) -> String {
        let (table, name) = match self.holder {
            Holder::Agent(id) => ("agents", id),
            Holder::Group(name) => ("groups", name),
        };
        pointer(&[table, name, self.list.key(), &self.index.to_string()])
    }
}

/// What rights are checked against: a tool and what it does.
#[derive(Clone, Copy, Debug)]
pub struct Access<'a> {
    /// `<upstream>__<tool>`.
    pub tool: &'a str,
    /// What the tool does.
    pub operation: Operation,
    /// Who said so.
    pub operation_from: OperationSource,
}

/// The rights of one agent under one configuration.
#[derive(Clone, Copy)]
pub struct Rights<'a> {
    config: &'a Config,
    agent: &'a str,
    groups: &'a [String],
}

impl<'a> Rights<'a> {
    /// The rights of the agent `id`. One that `config` does not know has none.
    pub fn of_agent(config: &'a Config, id: &'a str) -> Self {
        Self { config, agent: id, groups: config.agents.get(id).map_or(&[], |agent| &agent.groups) }
    }

    /// The rights of an agent, or those of a person's groups.
    pub fn of(config: &'a Config, principal: &'a Principal) -> Self {
        match principal.person() {
            Some(person) => Self { config, agent: principal.id(), groups: &person.groups },
            None => Self::of_agent(config, principal.id()),
        }
    }

    /// The rights of a person who is only in the group `name`.
    pub fn of_group(config: &'a Config, name: &'a String) -> Self {
        Self { config, agent: PERSON_PREFIX, groups: std::slice::from_ref(name) }
    }

    /// The groups that it belongs to.
    pub fn groups(self) -> impl Iterator<Item = &'a str> {
        self.groups.iter().map(String::as_str)
    }

    /// Its own grants in `list`, and then each group's.
    pub fn grants(self, list: GrantList) -> impl Iterator<Item = WrittenGrant<'a>> {
        let holders = [Holder::Agent(self.agent)].into_iter().chain(self.groups().map(Holder::Group));
        holders.flat_map(move |holder| holder.grants(self.config, list))
    }

    /// Those grants as they are written.
    pub fn spellings(self, list: GrantList) -> Vec<String> {
        self.grants(list).map(|written| written.grant.to_string()).collect()
    }

    /// The first grant in `list` that covers `access`, whether or not that is excluded.
    pub fn covering(self, list: GrantList, access: Access<'_>) -> Option<WrittenGrant<'a>> {
        self.grants(list).find(|written| written.grant.covers(access.tool, access.operation))
    }

    /// The entries of `may_not_call` that exclude `access`. A server's hints cannot tell a deletion from a write, so an
    /// undescribed tool whose name suggests a deletion counts as both.
    pub fn exclusions(self, access: Access<'_>) -> impl Iterator<Item = WrittenGrant<'a>> {
        let Access { tool, operation, operation_from } = access;
        self.grants(GrantList::MayNotCall).filter(move |WrittenGrant { grant, .. }| {
            grant.covers(tool, operation)
                || (operation_from.is_assumed()
                    && grant.covers(tool, Operation::Delete)
                    && names_deletion(tool))
        })
    }

    /// Whether it may make such a call itself.
    pub fn can_call(self, access: Access<'_>) -> bool {
        self.covering(GrantList::MayCall, access).is_some() && self.exclusions(access).next().is_none()
    }

    /// Whether it may have others make such a call.
    pub fn can_delegate(self, access: Access<'_>) -> bool {
        self.covering(GrantList::MayDelegate, access).is_some() && self.exclusions(access).next().is_none()
    }
}
