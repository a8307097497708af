//! The `args` of a rule: which arguments it looks at. The bundled plugins share this; it is no part of the SDK's
//! interface.

use crate::folder::fold_case;
use crate::leaf::unescape_key;
use crate::packed::LeafRef;

/// A character takes at most this many bytes in a JSON Pointer, and at least one when its case is folded.
const MAX_SHRINKAGE: usize = 4;

/// A set of argument names. It ignores letter case, because some servers read `Path` as `path`.
pub struct ArgumentNames {
    folded: Vec<String>,
    /// No longer key can be one of them. Such a key is not read, since it may stand over any number of strings.
    max_key_bytes: usize,
}

impl ArgumentNames {
    /// The set of `names`.
    pub fn new(names: &[String]) -> Self {
        let folded: Vec<_> = names.iter().map(|name| fold_case(name)).collect();
        Self { max_key_bytes: MAX_SHRINKAGE * folded.iter().map(String::len).max().unwrap_or(0), folded }
    }

    /// Whether `key` is one of them.
    pub fn contains(&self, key: &str) -> bool {
        match key.is_ascii() {
            true => self.folded.iter().any(|name| name.eq_ignore_ascii_case(key)),
            false => self.folded.contains(&fold_case(key)),
        }
    }

    /// Whether `leaf` stands under one of them, at any depth.
    pub fn covers(&self, leaf: LeafRef) -> bool {
        let mut keys = leaf.escaped_keys().filter(|key| key.len() <= self.max_key_bytes);
        keys.any(|key| if key.contains('~') { self.contains(&unescape_key(key)) } else { self.contains(key) })
    }

    /// Whether each of `other` is one of them.
    pub fn is_superset(&self, other: &Self) -> bool {
        other.folded.iter().all(|name| self.folded.contains(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::packed::PackedLeaves;
    use crate::{json, testing};

    #[test]
    fn a_name_is_found_at_any_depth_and_in_any_spelling() {
        let names = ArgumentNames::new(&["ask".into(), "a/b".into()]);
        let value = json!({"ASK": ["1"], "x": {"a\u{17f}\u{212a}": {"y": "2"}}, "A/B": "3", "asks": "4", "a~1b": "5"});
        let leaves = PackedLeaves::from(&testing::leaves(&value)[..]);
        let covered = leaves.filter_map(|leaf| names.covers(leaf).then(|| leaf.text.to_owned()));
        assert_eq!(Vec::from_iter(covered), ["1", "2", "3"]);
    }
}
