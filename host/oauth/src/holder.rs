//! Whose connection one is.

use std::fmt;

use serde::{Deserialize, Serialize};
use wardpost_model::sha256_hex;

/// Those who call an upstream with one account.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Holder {
    /// Every caller.
    Everyone,
    /// The configured agent with this id.
    Agent(String),
    /// Someone who signs in to the gateway.
    Person {
        /// Where they sign in. The same `sub` at another issuer is someone else.
        issuer: String,
        /// Who they are there.
        sub: String,
    },
}

impl Holder {
    /// What stands for it in the store's names and in links. It does not show who a person is.
    pub fn key(&self) -> String {
        match self {
            Self::Everyone => "everyone".into(),
            Self::Agent(id) => format!("agent:{id}"),
            Self::Person { issuer, sub } => sha256_hex(format!("{issuer} {sub}")).chars().take(32).collect(),
        }
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Everyone => formatter.write_str("everyone"),
            Self::Agent(id) => write!(formatter, "agent {id}"),
            Self::Person { sub, .. } => write!(formatter, "person {sub}"),
        }
    }
}
