//! The identity that a call is made under.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// How a person's id starts. No agent's id has a colon, so no `sub` can pass for an agent.
pub const PERSON_PREFIX: &str = "person:";

/// Someone who has signed in at the issuer. Audit records and chain tokens store this.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Person {
    /// The issuer's lasting identifier.
    pub sub: String,
    /// What people know them by. Only for display: it need not be unique, and they may have chosen it themselves.
    pub name: String,
    /// The configured groups that their token put them in.
    pub groups: Vec<String>,
}

/// An authenticated caller: a configured agent, or a person. Two with the same id are equal. Clones share the text.
#[derive(Clone, Debug)]
pub struct Principal {
    id: Arc<str>,
    person: Option<Arc<Person>>,
}

impl Principal {
    /// The agent with this id.
    pub fn agent(id: &str) -> Self {
        Self { id: id.into(), person: None }
    }

    /// The id that the configuration, plugins and the audit log know it by.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Who it is, if it is a person.
    pub fn person(&self) -> Option<&Person> {
        self.person.as_deref()
    }
}

impl From<Person> for Principal {
    fn from(person: Person) -> Self {
        Self { id: format!("{PERSON_PREFIX}{}", person.sub).into(), person: Some(person.into()) }
    }
}

impl PartialEq for Principal {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Principal {}

impl Hash for Principal {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl PartialOrd for Principal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Principal {
    fn cmp(&self, other: &Self) -> Ordering {
        self.id.cmp(&other.id)
    }
}

impl fmt::Display for Principal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.id)
    }
}
