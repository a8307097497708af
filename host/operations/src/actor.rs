//! Who an operator is: what the audit log calls them, their role, and which calls are their own.

use std::fmt;

use wardpost_generation::AdminKey;
use wardpost_model::config::{Config, Role};
use wardpost_model::{PERSON_PREFIX, Person};

/// Someone who acts on a gateway. It displays as the `by` of their records, where no kind can pass for another.
#[derive(Clone, Debug)]
pub enum Actor {
    /// Whoever has the shared admin key.
    AdminKey,
    /// The holder of the key of this `[admins.NAME]`.
    NamedKey(String),
    /// Someone who has signed in at the issuer.
    Person(Person),
    /// This account of the operating system, with a command that opens the store itself.
    Local(String),
}

impl Actor {
    /// Their role under `config`. A person has the highest of their groups'.
    pub fn role(&self, config: &Config) -> Option<Role> {
        match self {
            Self::AdminKey | Self::Local(_) => Some(Role::Administer),
            Self::NamedKey(name) => Some(config.admins.get(name)?.role),
            Self::Person(person) => {
                person.groups.iter().filter_map(|name| config.groups.get(name)?.role).max()
            }
        }
    }

    /// The ids of the callers whose calls are theirs.
    pub(crate) fn own_callers(&self, config: &Config) -> Vec<String> {
        match self {
            Self::AdminKey | Self::Local(_) => Vec::new(),
            Self::NamedKey(name) => config
                .admins
                .get(name)
                .into_iter()
                .flat_map(|key| &key.agents)
                .chain([name])
                .cloned()
                .collect(),
            Self::Person(person) => vec![format!("{PERSON_PREFIX}{}", person.sub)],
        }
    }
}

impl From<&AdminKey> for Actor {
    fn from(key: &AdminKey) -> Self {
        key.name().map_or(Self::AdminKey, |name| Self::NamedKey(name.into()))
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AdminKey => formatter.write_str("admin key"),
            Self::NamedKey(name) => formatter.write_str(name),
            Self::Person(Person { sub, name, .. }) => write!(formatter, "{name} ({PERSON_PREFIX}{sub})"),
            Self::Local(account) => write!(formatter, "{account} (local)"),
        }
    }
}
