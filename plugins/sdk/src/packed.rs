//! Reads a message's strings in the packed form that `wit/types.wit` describes. The bundled plugins share this; it is
//! no part of the SDK's interface.
//!
//! A `Vec<Leaf>` costs two allocations and a whole path for each string. These cost the same few allocations however
//! many strings there are, and memory in proportion to the message.

use std::fmt::Write;

use crate::leaf::Leaf;

/// A list of leaves in one string.
pub struct PackedLeaves(pub(crate) String);

/// A borrowed [`Leaf`].
#[derive(Clone, Copy)]
pub struct LeafRef<'a> {
    /// Where it is, as a JSON Pointer.
    pub path: &'a str,
    /// The string.
    pub text: &'a str,
    /// The position of each `/` in `path`.
    slashes: &'a [usize],
}

/// Steps through [`PackedLeaves`]. It is no iterator, because each leaf borrows the one path that it keeps.
pub struct Cursor<'a> {
    rest: &'a str,
    path: String,
    slashes: Vec<usize>,
}

/// One leaf as it is packed.
struct Record<'a> {
    /// How many bytes of the previous path this one starts with.
    kept: usize,
    added: &'a str,
    text: &'a str,
}

impl<'a> Record<'a> {
    /// Takes the first record off `rest`, unless that is empty.
    #[expect(clippy::expect_used, reason = "to stop quietly would leave the other strings unjudged")]
    fn take(rest: &mut &'a str) -> Option<Self> {
        (!rest.is_empty()).then(|| Self::parse(rest).expect("the packed leaves are malformed"))
    }

    fn parse(rest: &mut &'a str) -> Option<Self> {
        let mut bytes = rest.bytes();
        let mut number = || {
            let digits = bytes.by_ref().take_while(|byte| *byte != b':');
            digits.fold(0, |number, digit| number * 10 + usize::from(digit & 0xf))
        };
        let (kept, added, length) = (number(), number(), number());
        let (added, after) = rest.get(rest.len() - bytes.len()..)?.split_at_checked(added)?;
        let text;
        (text, *rest) = after.split_at_checked(length)?;
        Some(Self { kept, added, text })
    }
}

impl PackedLeaves {
    /// A cursor before the first leaf.
    pub fn cursor(&self) -> Cursor<'_> {
        Cursor { rest: &self.0, path: String::with_capacity(64), slashes: Vec::new() }
    }

    /// The text of each leaf, without the work of putting its path together.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let mut rest = self.0.as_str();
        std::iter::from_fn(move || Record::take(&mut rest).map(|record| record.text))
    }

    /// An iterator over what `map` returns for each leaf, leaving out `None`.
    pub fn filter_map<T>(&self, mut map: impl FnMut(LeafRef) -> Option<T>) -> impl Iterator<Item = T> {
        let mut cursor = self.cursor();
        std::iter::from_fn(move || {
            loop {
                if let Some(mapped) = map(cursor.advance()?) {
                    return Some(mapped);
                }
            }
        })
    }
}

impl From<&[Leaf]> for PackedLeaves {
    fn from(leaves: &[Leaf]) -> Self {
        let (mut packed, mut previous) = (String::new(), "");
        for Leaf { path, text } in leaves {
            let common = path.bytes().zip(previous.bytes()).take_while(|(one, other)| one == other).count();
            let (kept, added) = path.split_at(path.floor_char_boundary(common));
            // Writing to a string cannot fail.
            let _ = write!(packed, "{}:{}:{}:{added}{text}", kept.len(), added.len(), text.len());
            previous = path;
        }
        Self(packed)
    }
}

impl Cursor<'_> {
    /// Moves to the next leaf and returns it.
    pub fn advance(&mut self) -> Option<LeafRef<'_>> {
        let Record { kept, added, text } = Record::take(&mut self.rest)?;
        self.path.truncate(kept);
        self.path.push_str(added);
        while self.slashes.pop_if(|slash| *slash >= kept).is_some() {}
        self.slashes.extend((kept..).zip(added.bytes()).filter(|(_, byte)| *byte == b'/').map(|(at, _)| at));
        Some(LeafRef { path: &self.path, text, slashes: &self.slashes })
    }
}

impl<'a> LeafRef<'a> {
    /// A string that is the whole value, and so has an empty path.
    pub fn at_root(text: &'a str) -> Self {
        Self { path: "", text, slashes: &[] }
    }

    /// The keys and indices of the path, innermost first, with `~` and `/` still escaped. None of them is read, so a
    /// long one costs nothing.
    pub fn escaped_keys(self) -> impl Iterator<Item = &'a str> {
        let mut end = self.path.len();
        let key = move |&slash: &usize| self.path.get(slash + 1..std::mem::replace(&mut end, slash));
        self.slashes.iter().rev().filter_map(key)
    }

    /// An owned copy.
    pub fn to_leaf(self) -> Leaf {
        Leaf::new(self.path, self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{json, testing};

    fn unpack(packed: &PackedLeaves) -> Vec<Leaf> {
        packed.filter_map(|leaf| Some(leaf.to_leaf())).collect()
    }

    #[test]
    fn the_contracts_example_is_read() {
        let packed = PackedLeaves("0:5:1:/to/0a4:1:2:1bc".into());
        assert_eq!(unpack(&packed), [Leaf::new("/to/0", "a"), Leaf::new("/to/1", "bc")]);
    }

    #[test]
    fn leaves_and_their_keys_survive_packing() {
        let value = json!({"a": {"b/c": ["", "1:2:"], "": "x"}, "ab": "é", "é": {"k": "y"}, "è": "z"});
        let leaves = testing::leaves(&value);
        let packed = PackedLeaves::from(&leaves[..]);
        assert_eq!(unpack(&packed), leaves);
        assert!(packed.texts().eq(leaves.iter().map(|leaf| &leaf.text)));
        let keys = packed.filter_map(|leaf| Some(Vec::from_iter(leaf.escaped_keys()).join(" ")));
        assert_eq!(Vec::from_iter(keys), ["0 b~1c a", "1 b~1c a", " a", "ab", "k é", "è"]);
    }
}
