//! Collects the strings of a JSON value.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::pointer::{Step, write_key};
use super::strings::{Repeat, Role, Storage, Strings};
use crate::json::{JsonError, Kind, Limits, Node, decode_into};

/// A plain word shorter than this can carry neither an instruction nor a secret.
const UNUSUAL_KEY_BYTES: usize = 20;

/// Shorter texts are cheap to scan again, and the field that each stands in may matter to a guard.
const SHARED_FROM_BYTES: usize = 128;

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

/// A walk over JSON values. It recurses no deeper than the nesting limit that the message passed.
///
/// Plugins are given each string with its whole pointer, so a long key over many strings takes time that grows with
/// the square of the message. The pointers together, skipped ones too, may therefore be at most four times the size limit.
pub(super) struct Walk<'a> {
    limits: Limits,
    /// The pointer of the value being visited.
    path: String,
    /// The length of all pointers so far.
    path_bytes: usize,
    /// The first entry of each text that is shared. With the length first, texts are seldom compared.
    originals: BTreeMap<(usize, Role, &'a str), u32>,
    pub(super) strings: Strings,
}

impl<'a> Walk<'a> {
    pub(super) fn new(limits: Limits) -> Self {
        Self {
            limits,
            path: String::new(),
            path_bytes: 0,
            originals: BTreeMap::new(),
            strings: Strings::default(),
        }
    }

    /// Visits the value whose pointer is empty.
    pub(super) fn visit_root(
        &mut self,
        root: Node<'a>,
        read: &impl Fn(&str, Node<'_>, Node<'_>) -> Reading,
    ) -> Result<(), JsonError> {
        // Sized once, since a table that doubles leaves as much again behind as garbage.
        self.strings.entries.reserve(root.string_count() + 1);
        self.path.reserve(64);
        self.visit(root, root, Step::root(root.position()), read)
    }

    /// Visits one member of `object`, as if the root had it.
    pub(super) fn visit_extra(
        &mut self,
        object: Node<'a>,
        member: (Node<'a>, Node<'a>),
        read: &impl Fn(&str, Node<'_>, Node<'_>) -> Reading,
    ) -> Result<(), JsonError> {
        self.visit_member(object, Step::NO_PARENT, member, read)
    }

    fn visit(
        &mut self,
        parent: Node<'a>,
        node: Node<'a>,
        step: Step,
        read: &impl Fn(&str, Node<'_>, Node<'_>) -> Reading,
    ) -> Result<(), JsonError> {
        match node.kind() {
            Kind::String => return self.visit_string(node, step, read(&self.path, parent, node)),
            Kind::Array | Kind::Object => {}
            Kind::Null | Kind::Bool | Kind::Number => return Ok(()),
        }
        let (container, entries) = (self.strings.containers.len() as u32, self.strings.entries.len());
        let length = self.path.len();
        self.strings.containers.push(step);
        for (item, index) in node.items().zip(0..).filter(|(item, _)| may_hold_strings(*item)) {
            let _ = write!(self.path, "/{index}");
            self.visit(node, item, Step { position: item.position(), parent: container, index }, read)?;
            self.path.truncate(length);
        }
        for member in node.members() {
            self.visit_member(node, container, member, read)?;
        }
        if self.strings.entries.len() == entries {
            self.strings.containers.pop();
        }
        Ok(())
    }

    fn visit_member(
        &mut self,
        object: Node<'a>,
        container: u32,
        (key, value): (Node<'a>, Node<'a>),
        read: &impl Fn(&str, Node<'_>, Node<'_>) -> Reading,
    ) -> Result<(), JsonError> {
        let (name, length) = (key.as_str().unwrap_or_default(), self.path.len());
        let is_plain = name.len() < UNUSUAL_KEY_BYTES
            && name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
        if !is_plain && !PROTOCOL_KEYS.contains(&&*name) {
            // The key is itself suspect, so its path is that of its object.
            self.count_path()?;
            self.add(
                key,
                Step { position: key.position(), parent: container, index: Step::EMPTY },
                Role::Key,
                None,
            );
        }
        if may_hold_strings(value) {
            let _ = write_key(&mut self.path, &name);
            let step = Step { position: value.position(), parent: container, index: Step::MEMBER };
            self.visit(object, value, step, read)?;
            self.path.truncate(length);
        }
        Ok(())
    }

    fn visit_string(&mut self, node: Node<'a>, step: Step, reading: Reading) -> Result<(), JsonError> {
        self.count_path()?;
        match reading {
            Reading::Text => self.add(node, step, Role::Value, None),
            Reading::Base64(text) => self.add(node, step, Role::Base64, Some(&text)),
            Reading::Identifier => self.add(node, Step::root(step.position), Role::Identifier, None),
            Reading::Skipped => {}
        }
        Ok(())
    }

    fn count_path(&mut self) -> Result<(), JsonError> {
        self.path_bytes += self.path.len();
        if self.path_bytes > self.limits.bytes.saturating_mul(4) {
            return Err(JsonError::TooLarge(self.limits.bytes));
        }
        Ok(())
    }

    /// Adds an entry for the string `node`, whose text is `decoded` if that is given.
    fn add(&mut self, node: Node<'a>, step: Step, role: Role, decoded: Option<&str>) {
        let (strings, quoted) = (&mut self.strings, node.raw());
        let (entry, start) = (strings.entries.len() as u32, strings.decoded.len());
        let original = match role == Role::Key || quoted.len() >= SHARED_FROM_BYTES {
            true => *self.originals.entry((quoted.len(), role, quoted)).or_insert(entry),
            false => entry,
        };
        let storage = if original != entry {
            strings.repeats.push(Repeat { entry, original, texts_before: strings.text_count() as u32 });
            Storage::Repeated
        } else if decoded.is_some() || decode_into(quoted, &mut strings.decoded) {
            strings.decoded.push_str(decoded.unwrap_or_default());
            strings.decoded_ranges.push((entry, start..strings.decoded.len()));
            Storage::Decoded
        } else {
            Storage::InPlace
        };
        strings.push(step, role, storage);
    }
}

fn may_hold_strings(node: Node<'_>) -> bool {
    matches!(node.kind(), Kind::String | Kind::Array | Kind::Object)
}
