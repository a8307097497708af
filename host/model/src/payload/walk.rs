//! Collects the strings of a JSON value, with their paths.

use std::fmt::Write;
use std::ops::Range;

use crate::json::{JsonError, Kind, Limits, Node};

/// A plain word shorter than this can carry neither an instruction nor a secret.
const UNUSUAL_KEY_BYTES: usize = 20;

/// These are in every call of MCP 2026-07-28, and are not worth scanning each time.
const PROTOCOL_KEYS: [&str; 3] = [
    "io.modelcontextprotocol/protocolVersion",
    "io.modelcontextprotocol/clientCapabilities",
    "io.modelcontextprotocol/clientInfo",
];

/// How one string of a message is judged.
pub enum Reading {
    /// As the text that it is.
    Text,
    /// As this text, of which it is the base64.
    Base64(String),
    /// By guards alone and without its path, as something that a program made up. Under a name such as
    /// `progressToken`, any random value would pass for a secret.
    Identifier,
    /// Not at all.
    Skipped,
}

/// What a collected string is in its message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Value,
    Base64,
    Identifier,
    Key,
}

pub(super) struct Found<'a> {
    pub(super) node: Node<'a>,
    /// A part of [`Walk::paths`].
    pub(super) path: Range<usize>,
    pub(super) role: Role,
    /// The text of a string in base64.
    pub(super) decoded: Option<String>,
}

/// A walk over JSON values. It recurses no deeper than the nesting limit that the message passed.
///
/// A long key over many strings would make their paths grow with the square of the message, so the paths
/// together, skipped ones too, may be at most four times the size limit.
pub(super) struct Walk<'a> {
    limits: Limits,
    path: String,
    pub(super) paths: String,
    /// The length of the paths that were made and not kept.
    skipped_bytes: usize,
    pub(super) found: Vec<Found<'a>>,
}

impl<'a> Walk<'a> {
    pub(super) fn new(limits: Limits) -> Self {
        Self { limits, path: String::new(), paths: String::new(), skipped_bytes: 0, found: Vec::new() }
    }

    pub(super) fn visit(
        &mut self,
        parent: Node<'a>,
        node: Node<'a>,
        read: &impl Fn(&str, Node<'_>, Node<'_>) -> Reading,
    ) -> Result<(), JsonError> {
        let length = self.path.len();
        if node.kind() == Kind::String {
            return self.take_string(node, read(&self.path, parent, node));
        }
        for (index, item) in node.items().enumerate() {
            let _ = write!(self.path, "/{index}");
            self.visit(node, item, read)?;
            self.path.truncate(length);
        }
        for (key, value) in node.members() {
            self.enter(key)?;
            self.visit(node, value, read)?;
            self.path.truncate(length);
        }
        Ok(())
    }

    /// Visits one member of `object`, as if the walk's root had it.
    pub(super) fn visit_member(
        &mut self,
        object: Node<'a>,
        key: Node<'a>,
        value: Node<'a>,
        read: &impl Fn(&str, Node<'_>, Node<'_>) -> Reading,
    ) -> Result<(), JsonError> {
        self.enter(key)?;
        self.visit(object, value, read)?;
        self.path.clear();
        Ok(())
    }

    fn take_string(&mut self, node: Node<'a>, reading: Reading) -> Result<(), JsonError> {
        self.check_room()?;
        match reading {
            Reading::Text => self.keep(node, Role::Value, None),
            Reading::Base64(text) => self.keep(node, Role::Base64, Some(text)),
            Reading::Identifier => {
                self.skipped_bytes += self.path.len();
                self.found.push(Found { node, path: 0..0, role: Role::Identifier, decoded: None });
            }
            Reading::Skipped => self.skipped_bytes += self.path.len(),
        }
        Ok(())
    }

    /// Adds `key` to the path.
    fn enter(&mut self, key: Node<'a>) -> Result<(), JsonError> {
        let name = key.as_str().unwrap_or_default();
        if name.len() < UNUSUAL_KEY_BYTES
            && name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
        {
            self.path.extend(["/", &name]);
            return Ok(());
        }
        // The key is itself suspect, so its path is that of its object.
        if !PROTOCOL_KEYS.contains(&&*name) {
            self.check_room()?;
            self.keep(key, Role::Key, None);
        }
        self.path.extend(["/", &name.replace('~', "~0").replace('/', "~1")]);
        Ok(())
    }

    fn check_room(&self) -> Result<(), JsonError> {
        if self.paths.len() + self.skipped_bytes + self.path.len() > self.limits.bytes.saturating_mul(4) {
            return Err(JsonError::TooLarge(self.limits.bytes));
        }
        Ok(())
    }

    fn keep(&mut self, node: Node<'a>, role: Role, decoded: Option<String>) {
        let start = self.paths.len();
        self.paths.push_str(&self.path);
        self.found.push(Found { node, path: start..self.paths.len(), role, decoded });
    }
}
