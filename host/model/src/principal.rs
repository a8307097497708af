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
    /// What their token called those groups. Empty if it used the configured names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub issuer_groups: Vec<String>,
}

impl Person {
    /// Someone in the configured `groups` whose name is not known, as a case or a question supposes them.
    pub fn supposed(sub: &str, groups: Vec<String>) -> Self {
        Self { sub: sub.into(), name: sub.into(), groups, issuer_groups: Vec::new() }
    }

    /// The id that plugins and the audit log know them by.
    pub fn id(&self) -> String {
        format!("{PERSON_PREFIX}{}", self.sub)
    }

    /// The `sub` in `id`, if that is a person's.
    pub fn sub_in(id: &str) -> Option<&str> {
        id.strip_prefix(PERSON_PREFIX).filter(|sub| Self::is_sub(sub))
    }

    /// Whether `text` can be a `sub`, which OpenID Connect limits to 255 bytes.
    pub fn is_sub(text: &str) -> bool {
        (1..=255).contains(&text.len()) && !text.contains(char::is_control)
    }
}

/// The id comes first, because a name can be chosen to look like anything.
impl fmt::Display for Person {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{PERSON_PREFIX}{}", self.sub)?;
        if self.name == self.sub { Ok(()) } else { write!(formatter, " ({})", self.name) }
    }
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

    /// The member of a chain with this `id`: the chain's `person` if it is theirs, and else an agent.
    pub fn in_chain(id: &str, person: Option<&Person>) -> Self {
        match person.filter(|person| Person::sub_in(id) == Some(&person.sub)) {
            Some(person) => person.clone().into(),
            None => Self::agent(id),
        }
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
        Self { id: person.id().into(), person: Some(person.into()) }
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
