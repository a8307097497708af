//! What a verified token says, and the person that makes under a configuration.

use std::collections::BTreeMap;

use serde_json::{Map, Value};
use wardpost_model::config::{Auth, Group};
use wardpost_model::{Person, abridged, printable};

use crate::error::TokenError;

/// OpenID Connect's own limit.
const SUB_BYTES: usize = 255;
const NAME_CHARACTERS: usize = 128;

/// Where issuers put something readable, most telling first.
const NAME_CLAIMS: [&str; 5] = ["name", "email", "preferred_username", "upn", "username"];

/// The claims of a verified token.
#[derive(Clone)]
pub struct Claims(Map<String, Value>);

impl Claims {
    pub(crate) fn new(claims: Map<String, Value>) -> Result<Self, TokenError> {
        let claims = Self(claims);
        let sub = claims.sub();
        if sub.is_empty() || sub.len() > SUB_BYTES || sub.contains(char::is_control) {
            return Err(TokenError::Invalid("has no usable `sub`"));
        }
        Ok(claims)
    }

    /// The issuer's lasting identifier of the person.
    pub fn sub(&self) -> &str {
        self.text("sub").unwrap_or_default()
    }

    /// The claim of this name or, failing that, at this dotted path, as in `realm_access.roles`.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name).or_else(|| {
            let (first, rest) = name.split_once('.')?;
            rest.split('.').try_fold(self.0.get(first)?, |value, key| value.get(key))
        })
    }

    /// That claim, if it is a string.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.as_str()
    }

    /// Adds the claims of the issuer's userinfo that these lack, if it is about the same person.
    pub fn complete(&mut self, userinfo: Map<String, Value>) {
        if userinfo.get("sub").is_some_and(|sub| sub == self.sub()) {
            userinfo.into_iter().for_each(|(name, value)| _ = self.0.entry(name).or_insert(value));
        }
    }

    /// The person, in those of `groups` that the token names.
    pub fn person(&self, auth: &Auth, groups: &BTreeMap<String, Group>) -> Person {
        let is_claimed = |name: &String| match self.get(&auth.groups_claim) {
            Some(Value::Array(claimed)) => claimed.iter().any(|one| one == name),
            claimed => claimed.is_some_and(|one| one == name),
        };
        let is_member = |(name, group): &(&String, &Group)| {
            group.issuer_groups.as_deref().unwrap_or(std::slice::from_ref(name)).iter().any(is_claimed)
        };
        let mut names =
            auth.name_claim.as_deref().into_iter().chain(NAME_CLAIMS).filter_map(|claim| self.text(claim));
        let name = names.find(|name| !name.trim().is_empty()).unwrap_or(self.sub());
        Person {
            sub: self.sub().to_owned(),
            name: printable(&abridged(name, NAME_CHARACTERS)),
            groups: groups.iter().filter(is_member).map(|(name, _)| name.clone()).collect(),
        }
    }
}
