//! The smallest edits that turn one value into another.

use serde_json::{Map, Value};

/// How a value changes.
pub(super) enum Delta<'a> {
    Replace(&'a Value),
    Object(Vec<MemberEdit<'a>>),
    /// The items in `changed` are edited. Then `removed` items go from the index `at`, and `inserted` come there.
    Array {
        changed: Vec<(usize, Delta<'a>)>,
        at: usize,
        removed: usize,
        inserted: &'a [Value],
    },
}

/// How one member of an object changes.
pub(super) enum MemberEdit<'a> {
    Change(&'a str, Delta<'a>),
    /// One string takes the place, and so the comments, of another under a different key.
    Rename {
        from: &'a str,
        to: &'a str,
        value: &'a Value,
    },
    Remove(&'a str),
    Add {
        index: usize,
        key: &'a str,
        value: &'a Value,
    },
}

impl<'a> Delta<'a> {
    /// None if they are equal.
    pub(super) fn between(old: &'a Value, new: &'a Value) -> Option<Self> {
        match (old, new) {
            _ if old == new => None,
            (Value::Object(old), Value::Object(new)) => Some(Self::of_objects(old, new)),
            (Value::Array(old), Value::Array(new)) => Some(Self::of_arrays(old, new)),
            _ => Some(Self::Replace(new)),
        }
    }

    fn of_objects(old: &'a Map<String, Value>, new: &'a Map<String, Value>) -> Self {
        let mut gone: Vec<_> = old.iter().filter(|(key, _)| !new.contains_key(*key)).collect();
        let mut edits = Vec::new();
        for (index, (key, value)) in new.iter().enumerate() {
            match (old.get(key), gone.iter().position(|(_, before)| before.is_string() && value.is_string()))
            {
                (Some(before), _) => {
                    edits.extend(Self::between(before, value).map(|delta| MemberEdit::Change(key, delta)));
                }
                (None, Some(found)) => {
                    edits.push(MemberEdit::Rename { from: gone.remove(found).0, to: key, value })
                }
                (None, None) => edits.push(MemberEdit::Add { index, key, value }),
            }
        }
        Self::Object(gone.into_iter().map(|(key, _)| MemberEdit::Remove(key)).chain(edits).collect())
    }

    fn of_arrays(old: &'a [Value], new: &'a [Value]) -> Self {
        let tail = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
        let (old, new) = (&old[..old.len() - tail], &new[..new.len() - tail]);
        let pairs = old.iter().zip(new).enumerate();
        let changed =
            pairs.filter_map(|(index, (old, new))| Some((index, Self::between(old, new)?))).collect();
        let at = old.len().min(new.len());
        Self::Array { changed, at, removed: old.len() - at, inserted: &new[at..] }
    }
}
