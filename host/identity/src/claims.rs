//! What a verified token says, and the person that makes under a configuration.

use std::collections::BTreeMap;

use serde_json::{Map, Value};
use wardpost_model::config::{Auth, Group};
use wardpost_model::{Person, abridged};

use crate::error::TokenError;

const NAME_CHARACTERS: usize = 128;

/// Where issuers put something readable, most telling first.
const NAME_CLAIMS: [&str; 5] = ["name", "email", "preferred_username", "upn", "username"];

/// The claims of a verified token.
#[derive(Clone)]
pub struct Claims(Map<String, Value>);

impl Claims {
    pub(crate) fn new(claims: Map<String, Value>) -> Result<Self, TokenError> {
        let claims = Self(claims);
        if !Person::is_sub(claims.sub()) {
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
        let mut names =
            auth.name_claim.as_deref().into_iter().chain(NAME_CLAIMS).filter_map(|claim| self.text(claim));
        let name =
            abridged(names.find(|name| !name.trim().is_empty()).unwrap_or(self.sub()), NAME_CHARACTERS);
        Person::new(self.sub().to_owned(), name, self.groups(auth), groups)
    }

    /// The issuer's names of the person's groups. Some issuers write a single one without a list.
    pub(crate) fn groups(&self, auth: &Auth) -> impl Iterator<Item = &str> {
        let claimed = match self.get(&auth.groups_claim) {
            Some(Value::Array(claimed)) => claimed.as_slice(),
            claimed => claimed.map(std::slice::from_ref).unwrap_or_default(),
        };
        claimed.iter().filter_map(Value::as_str)
    }
}
