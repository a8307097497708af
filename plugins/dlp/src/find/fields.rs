//! Finds the strings of a message that are secrets as a whole, by their keys and their neighbours.

use std::cell::OnceCell;

use wardpost_sdk::packed::{LeafRef, PackedLeaves};

use super::hit::KUBERNETES_SECRET;
use super::literal::Literal;
use super::names::{Kind, is_session_cookie, kind_of};
use super::pairs::{NAME_KEYS, VALUE_KEYS};
use super::scan::{Scan, Syntax};
use super::{kubernetes, named};

/// No setting has a longer name, and a key of any length may stand over any number of strings.
const NAME_BYTES: usize = 96;

/// Follows a message's strings, to know the name that a `value` has beside it.
pub(crate) struct Fields<'a> {
    texts: &'a PackedLeaves,
    /// How many strings have been seen.
    seen: usize,
    /// For each string, the kind of secret that a `name` in the same object announces. Most messages never need it.
    paired: OnceCell<Vec<Option<Kind>>>,
    has_kubernetes_secret: OnceCell<bool>,
}

impl<'a> Fields<'a> {
    pub(crate) fn new(texts: &'a PackedLeaves) -> Self {
        Self { texts, seen: 0, paired: OnceCell::new(), has_kubernetes_secret: OnceCell::new() }
    }

    pub(super) fn advance(&mut self) {
        self.seen += 1;
    }

    /// Searches the string that was last advanced to.
    pub(super) fn find(&self, scan: &mut Scan, leaf: LeafRef) {
        let mut keys = leaf.escaped_keys().map(str::as_bytes);
        let Some(key) = keys.next().filter(|key| key.len() <= NAME_BYTES) else { return };
        let (parent, whole) = (keys.next().unwrap_or_default(), Literal::exactly(0..scan.text.len()));
        let is_plain = parent == b"stringData";
        if (is_plain || parent == b"data")
            && self.has_kubernetes_secret()
            && kubernetes::is_secret(scan, key, whole.span.clone(), is_plain)
        {
            scan.report(KUBERNETES_SECRET, whole.span.clone());
        }
        let kind = match key.eq_ignore_ascii_case(b"value") {
            true => self.paired.get_or_init(|| pair(self.texts)).get(self.seen - 1).copied().flatten(),
            false => kind_of(key),
        };
        // A tool that hands out a plain `token` usually wants it back, as a cursor or a confirmation.
        let kind = kind.filter(|_| !key.eq_ignore_ascii_case(b"token") && !scan.text.contains(&b'\n'));
        if let Some(kind) = kind {
            named::offer(scan, kind, Syntax::Quoted, &whole);
        }
    }

    fn has_kubernetes_secret(&self) -> bool {
        let is_kind = |leaf: LeafRef| {
            (leaf.text == "Secret" && leaf.escaped_keys().next() == Some("kind")).then_some(())
        };
        *self.has_kubernetes_secret.get_or_init(|| self.texts.filter_map(is_kind).next().is_some())
    }
}

/// Pairs each `value` with a `name` directly before or after it in the same object.
fn pair(texts: &PackedLeaves) -> Vec<Option<Kind>> {
    let (mut kinds, mut cursor) = (Vec::new(), texts.cursor());
    let (mut previous_parent, mut previous_kind, mut follows_value) = (String::new(), None, false);
    while let Some(leaf) = cursor.advance() {
        let mut keys = leaf.escaped_keys();
        let key = keys.next().unwrap_or_default().as_bytes();
        let parent = keys.next().filter(|parent| parent.len() <= NAME_BYTES).unwrap_or_default();
        let is_sibling = parent == previous_parent;
        let is_name = NAME_KEYS.contains(key) && leaf.text.len() <= NAME_BYTES;
        let name = leaf.text.as_bytes();
        let kind = is_name
            .then(|| kind_of(name).or_else(|| is_session_cookie(name).then_some(Kind::Session)))
            .flatten();
        if let Some(last) = kinds.last_mut().filter(|_| is_sibling && follows_value && kind.is_some()) {
            *last = kind;
        }
        kinds.push(previous_kind.filter(|_| is_sibling));
        (previous_kind, follows_value) = (kind, VALUE_KEYS.contains(key));
        parent.clone_into(&mut previous_parent);
    }
    kinds
}
