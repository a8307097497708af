//! Credentials as a gateway knows them at one moment: who may use which, and how to recognise an echo of one.

mod echoes;
mod error;
mod placeholder;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::config::ToolGlob;
use crate::json::{Edit, Json, JsonError, Kind, Node, quote};
use crate::text_in_base64;
use echoes::Echoes;
pub use error::Unresolvable;
pub use placeholder::{OPENING, check_id, fill, fill_known, named_in};

/// Room for a private key or a service account's file; the pattern of its echoes grows with a value's length.
pub const VALUE_BYTES: usize = 16 << 10;

/// Shorter lines of a value, such as a brace, are in every log.
const SHORTEST_LOGGED_LINE: usize = 4;

/// A tool may still echo a value that was rotated or revoked. This many are remembered, the latest ones.
const RETIRED_VALUES: usize = 64;

/// Refuses a value that could not be filled in or searched for, saying why.
pub fn check_value(value: &str) -> Result<(), String> {
    match value {
        "" => Err("the value is empty".into()),
        _ if value.len() > VALUE_BYTES => Err(format!("the value is longer than {} KiB", VALUE_BYTES >> 10)),
        _ if value.contains('\0') => {
            Err("the value has a NUL character; a file in UTF-16 must be saved as UTF-8".into())
        }
        _ => Ok(()),
    }
}

/// Lets one agent have a credential filled into one argument of some tools.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grant {
    /// The agent that calls.
    pub agent: String,
    /// A tool glob.
    pub tool: String,
    /// The name of an argument, or a JSON Pointer into the arguments. It covers every string at or below it.
    pub arg: String,
}

/// One credential with its value. It has no `Debug`, so that it cannot reach a log.
pub struct Credential {
    /// None if it cannot be decrypted.
    pub value: Option<String>,
    /// When it stops being filled in.
    pub expires: Option<Timestamp>,
    /// Where agents may use it.
    pub grants: Vec<Grant>,
}

/// All credentials at one moment.
#[derive(Default)]
pub struct Vault {
    entries: BTreeMap<String, Entry>,
    /// Ids with values that they no longer have, oldest first.
    retired: Vec<(String, String)>,
    echoes: Option<Echoes>,
}

struct Entry {
    credential: Credential,
    /// One for each grant.
    globs: Vec<Option<ToolGlob>>,
}

impl Vault {
    /// The vault that follows this one. It fails if echoes could not be recognised.
    pub fn succeeded_by(&self, credentials: BTreeMap<String, Credential>) -> Result<Self, String> {
        let entry = |(id, credential): (String, Credential)| {
            let globs = credential.grants.iter().map(|grant| grant.tool.clone().try_into().ok()).collect();
            (id, Entry { credential, globs })
        };
        let mut next = Self { entries: credentials.into_iter().map(entry).collect(), ..Self::default() };
        // A common word that is no credential any more is just that word again.
        let is_retired = |(_, old): &(&str, &str)| {
            !echoes::is_common(old) && next.values().all(|(_, value)| value != *old)
        };
        let known = self.retired.iter().map(|(id, value)| (&**id, &**value)).chain(self.values());
        let mut retired: Vec<_> =
            known.filter(is_retired).map(|(id, value)| (id.into(), value.into())).collect();
        next.retired = retired.split_off(retired.len().saturating_sub(RETIRED_VALUES));
        next.echoes = Echoes::of(next.known())?;
        Ok(next)
    }

    fn values(&self) -> impl Iterator<Item = (&str, &str)> {
        self.entries.iter().filter_map(|(id, entry)| Some((&**id, entry.credential.value.as_deref()?)))
    }

    /// Present and retired values.
    fn known(&self) -> impl Iterator<Item = (&str, &str)> {
        self.values().chain(self.retired.iter().map(|(id, value)| (&**id, &**value)))
    }

    /// The value for an upstream's own settings, which need no grant.
    pub fn value(&self, id: &str) -> Result<&str, Unresolvable> {
        let credential = &self.entries.get(id).ok_or_else(|| Unresolvable::Unknown(id.into()))?.credential;
        if credential.expires.is_some_and(|end| end <= Timestamp::now()) {
            return Err(Unresolvable::Expired(id.into()));
        }
        credential.value.as_deref().ok_or_else(|| Unresolvable::Unreadable(id.into()))
    }

    /// The value for the string at the JSON Pointer `field` in `agent`'s call of `tool`.
    pub fn granted(&self, id: &str, agent: &str, tool: &str, field: &str) -> Result<&str, Unresolvable> {
        let covers = |(grant, glob): (&Grant, &Option<ToolGlob>)| {
            grant.agent == agent
                && glob.as_ref().is_some_and(|glob| glob.matches(tool))
                && grant.covers(field)
        };
        match self.entries.get(id) {
            Some(Entry { credential, globs }) if credential.grants.iter().zip(globs).any(covers) => {
                self.value(id)
            }
            _ => Err(Unresolvable::Ungranted(id.into())),
        }
    }

    /// Whether a credential has expired after `time`.
    pub fn has_expired_since(&self, time: Timestamp) -> bool {
        let now = Timestamp::now();
        self.entries.values().filter_map(|entry| entry.credential.expires).any(|end| time < end && end <= now)
    }

    /// Whether there is any value, present or retired, that an upstream could echo.
    pub fn has_values(&self) -> bool {
        self.echoes.is_some()
    }

    /// Whether a value of this id would be replaced by its placeholder.
    pub fn hides(&self, id: &str) -> bool {
        self.known().any(|(known, _)| known == id)
    }

    /// Each echo of a value in `text`, in order, with its placeholder.
    pub fn echoes_in(&self, text: &str) -> Vec<(Range<usize>, &str)> {
        self.echoes.as_ref().map_or_else(Vec::new, |echoes| echoes.find(text))
    }

    /// `text` with a placeholder for each echo of a value.
    pub fn scrub<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.echoes.as_ref().map_or(Cow::Borrowed(text), |echoes| echoes.replace(text))
    }

    /// The same for one line of a log, which may be any one line of a value.
    pub fn scrub_line(&self, line: &str) -> String {
        let mut parts: Vec<_> = self
            .known()
            .filter(|(_, value)| value.contains('\n'))
            .flat_map(|(id, value)| {
                value
                    .lines()
                    .map(str::trim)
                    .filter(|part| part.len() >= SHORTEST_LOGGED_LINE)
                    .map(move |part| (id, part))
            })
            .collect();
        parts.sort_by_key(|(_, part)| std::cmp::Reverse(part.len()));
        parts.into_iter().fold(self.scrub(line).into(), |line, (id, part)| {
            line.replace(part, &placeholder::placeholder(id))
        })
    }

    /// The document of `root`, with every string, key and number under `root` [scrubbed](Self::scrub).
    pub fn scrub_json(&self, root: Node<'_>) -> Result<Json, JsonError> {
        // Only a `\u` escape can hide a letter from a search of the text as it was sent.
        let may_hold = |echoes: &Echoes| echoes.occur_in(root.raw()) || root.raw().contains("\\u");
        let mut edit = root.document().edit();
        if self.echoes.as_ref().is_some_and(may_hold) {
            self.scrub_node(root, &mut edit);
        }
        edit.finish()
    }

    fn scrub_node<'a>(&self, root: Node<'a>, edit: &mut Edit<'a>) {
        let mut waiting = vec![root];
        while let Some(node) = waiting.pop() {
            let text = node.as_str().or_else(|| (node.kind() == Kind::Number).then(|| node.raw().into()));
            if let Some(Cow::Owned(scrubbed)) = text.as_deref().map(|text| self.scrub(text)) {
                edit.replace(node, quote(&scrubbed));
            }
            waiting.extend(node.items());
            for (key, value) in node.members() {
                waiting.push(key);
                match [r#""blob""#, r#""data""#]
                    .contains(&key.raw())
                    .then(|| self.scrub_file(value))
                    .flatten()
                {
                    Some(file) => drop(edit.replace(value, quote(&file))),
                    None => waiting.push(value),
                }
            }
        }
    }

    /// A text file in base64, scrubbed and still valid base64, which clients check. None if it has no echo.
    fn scrub_file(&self, encoded: Node<'_>) -> Option<String> {
        let text = text_in_base64(&encoded.as_str()?)?;
        let scrubbed = self.scrub(&text);
        (scrubbed != text).then(|| BASE64_STANDARD.encode(&*scrubbed))
    }
}

impl Grant {
    fn covers(&self, field: &str) -> bool {
        let pointer =
            if self.arg.starts_with('/') { self.arg.clone() } else { crate::config::pointer(&[&self.arg]) };
        field.strip_prefix(&pointer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}
