//! Removes the access tokens that an upstream echoes, in the encodings in which credentials are found.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use wardpost_model::credentials::{Credential, Vault};
use wardpost_model::json::{Json, JsonError, Node};

/// The id in the placeholder that takes a token's place.
const ID: &str = "oauth-token";

/// A slow request may answer after its token has been replaced, and a server may show its log.
const REMEMBERED_TOKENS: usize = 4;

/// The search for a whole JWT takes megabytes, too much to keep for each person. So only the last characters of a
/// token, which are its signature, are searched for until they are found.
const TAIL_BYTES: usize = 32;

/// The latest tokens of one account.
#[derive(Default)]
pub(crate) struct Echoes {
    /// Oldest first.
    tokens: Vec<String>,
    tails: Vault,
    whole: OnceLock<Vault>,
}

impl Echoes {
    pub(crate) fn knows(&self, token: &str) -> bool {
        self.tokens.iter().any(|known| known == token)
    }

    /// These and `token`. None if that could not be searched for.
    pub(crate) fn with(&self, token: &str) -> Option<Self> {
        let mut tokens = self.tokens.clone();
        tokens.push(token.into());
        let tokens = tokens.split_off(tokens.len().saturating_sub(REMEMBERED_TOKENS));
        let tails =
            tokens.iter().map(|token| token.get(token.len().saturating_sub(TAIL_BYTES)..).unwrap_or(token));
        Some(Self { tails: vault_of(tails)?, tokens, whole: OnceLock::new() })
    }

    /// The document of `body` with a placeholder for each echo. None if it has none.
    pub(crate) fn scrub(&self, body: Node<'_>) -> Result<Option<Json>, JsonError> {
        if !self.tails.has_values() || self.tails.scrub_json(body)?.is_same(body.document()) {
            return Ok(None);
        }
        let whole =
            self.whole.get_or_init(|| vault_of(self.tokens.iter().map(String::as_str)).unwrap_or_default());
        let scrubbed = whole.scrub_json(body)?;
        self.tails.scrub_json(scrubbed.root()).map(Some)
    }
}

fn vault_of<'a>(values: impl Iterator<Item = &'a str>) -> Option<Vault> {
    let entry = |(age, value): (usize, &str)| {
        (format!("{ID}-{age}"), Credential { value: Some(value.into()), expires: None, grants: Vec::new() })
    };
    Vault::default().succeeded_by(BTreeMap::from_iter(values.enumerate().map(entry))).ok()
}
