//! Equality, order and membership that give no answer where a server might read a value otherwise than the rule does.

use std::cmp::Ordering;

use cel::common::types::{CelList, CelMap, CelMapKey, CelOptional, CelString, CelType};
use cel::common::value::Val;
use wardpost_sdk::path::fold_case;

use super::kind::Kind;
use super::number::Number;

/// Why two values cannot be compared.
pub(super) enum Conflict {
    /// They are of these kinds or, with `is_nested`, have parts that are.
    Kinds { left: Kind, right: Kind, is_nested: bool },
    /// An object has the key in another letter case, which some servers take for it and others do not.
    LetterCase,
    /// They are of a kind that has no order, or one is NaN.
    Unordered,
}

impl Conflict {
    fn between(left: &dyn Val, right: &dyn Val) -> Self {
        Self::Kinds { left: Kind::of(left), right: Kind::of(right), is_nested: false }
    }

    fn nested(self) -> Self {
        match self {
            Self::Kinds { left, right, .. } => Self::Kinds { left, right, is_nested: true },
            other => other,
        }
    }
}

pub(super) fn is_same_name(one: &str, other: &str) -> bool {
    one.eq_ignore_ascii_case(other)
        || (!(one.is_ascii() && other.is_ascii()) && fold_case(one) == fold_case(other))
}

pub(super) fn order(left: &dyn Val, right: &dyn Val) -> Result<Ordering, Conflict> {
    if Kind::of(left) != Kind::of(right) {
        return Err(Conflict::between(left, right));
    }
    let order = match Number::of(left).zip(Number::of(right)) {
        Some((left, right)) => left.compare(right),
        None => left.as_comparer().and_then(|left| left.compare(right).ok()),
    };
    order.ok_or(Conflict::Unordered)
}

pub(super) fn are_equal(left: &dyn Val, right: &dyn Val) -> Result<bool, Conflict> {
    if let Some((left, right)) = left.downcast_ref::<CelList>().zip(right.downcast_ref::<CelList>()) {
        let pairs = left.inner().iter().zip(right.inner());
        let outcomes = pairs.map(|(left, right)| are_equal(left.as_ref(), right.as_ref()));
        return Ok(
            left.inner().len() == right.inner().len() && !finds(false, outcomes).map_err(Conflict::nested)?
        );
    }
    if let Some((left, right)) = left.downcast_ref::<CelMap>().zip(right.downcast_ref::<CelMap>()) {
        let outcomes = left.inner().iter().map(|(key, value)| {
            lookup(right, key.inner())?.map_or(Ok(false), |other| are_equal(value.as_ref(), other))
        });
        return Ok(
            left.inner().len() == right.inner().len() && !finds(false, outcomes).map_err(Conflict::nested)?
        );
    }
    if let Some((left, right)) = left.downcast_ref::<CelOptional>().zip(right.downcast_ref::<CelOptional>()) {
        let both = left.option().zip(right.option());
        let are_absent = left.option().is_none() && right.option().is_none();
        return both.map_or(Ok(are_absent), |(left, right)| are_equal(left, right).map_err(Conflict::nested));
    }
    if let Some((left, right)) = left.downcast_ref::<CelType>().zip(right.downcast_ref::<CelType>()) {
        return Ok(Kind::named(left.name()) == Kind::named(right.name()));
    }
    match (Kind::of(left), Kind::of(right)) {
        (Kind::Null, Kind::Null) => Ok(true),
        _ => order(left, right).map(Ordering::is_eq),
    }
}

/// Whether `items` has `wanted`. A list that the rule itself spells out may mix kinds, as `[null, ""]` does, and then
/// only its items of the same kind count.
pub(super) fn contains<'a, 'v: 'a>(
    items: impl Iterator<Item = &'a (dyn Val + 'v)> + Clone,
    wanted: &dyn Val,
    is_literal: bool,
) -> Result<bool, Conflict> {
    let is_alike = |item: &dyn Val| Kind::of(item) == Kind::of(wanted);
    let skips_others = is_literal && items.clone().any(|item| is_alike(item));
    finds(true, items.filter(|item| !skips_others || is_alike(*item)).map(|item| are_equal(wanted, item)))
}

/// The value under `key`, unless `map` has the key in another letter case, instead or as well.
pub(super) fn lookup<'a, 'v>(
    map: &'a CelMap<'v>,
    key: &dyn Val,
) -> Result<Option<&'a (dyn Val + 'v)>, Conflict> {
    let (name, mut found) = (key.downcast_ref::<CelString>(), None);
    for (other, value) in map.inner() {
        let is_found = match (name, other) {
            (Some(name), CelMapKey::String(other)) if name.inner() == other.inner() => true,
            (Some(name), CelMapKey::String(other)) if is_same_name(name.inner(), other.inner()) => {
                return Err(Conflict::LetterCase);
            }
            (Some(_), CelMapKey::String(_)) => false,
            _ => are_equal(key, other.inner())?,
        };
        found = found.or(is_found.then_some(value.as_ref()));
    }
    Ok(found)
}

/// Whether one of `outcomes` is `wanted`. As with `||`, that outweighs a conflict in another.
fn finds(wanted: bool, outcomes: impl Iterator<Item = Result<bool, Conflict>>) -> Result<bool, Conflict> {
    let mut answer = Ok(false);
    for outcome in outcomes {
        match outcome {
            Ok(outcome) if outcome == wanted => return Ok(true),
            Ok(_) => {}
            Err(conflict) => answer = Err(conflict),
        }
    }
    answer
}
