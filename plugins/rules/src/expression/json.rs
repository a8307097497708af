//! Converts the parts of a JSON text that an expression reads into CEL values, and skips the rest.

use std::cell::Cell;
use std::collections::HashMap;
use std::fmt;

use cel::common::types::{CelBool, CelList, CelMap, CelMapKey, CelNull, CelString};
use cel::common::value::Val;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::comparison::is_same_name;
use super::number::Number;

/// Some tens of megabytes as CEL values, which leaves a plugin room to copy them.
const MAX_VALUES: usize = 200_000;

pub(super) type Fields = HashMap<CelMapKey<'static>, Box<dyn Val>>;

/// The parts of a value that an expression reads. Of any other part it needs at most the kind.
#[derive(Default)]
pub(super) struct Selection {
    is_whole: bool,
    fields: Vec<(String, Selection)>,
}

impl Selection {
    /// Adds the value at `path`: the whole of it, or only whether it is there.
    pub(super) fn add(&mut self, path: &[String], is_whole: bool) {
        let Some((name, rest)) = path.split_first() else {
            self.is_whole |= is_whole;
            return;
        };
        let index =
            self.fields.iter().position(|(known, _)| is_same_name(known, name)).unwrap_or_else(|| {
                self.fields.push((name.clone(), Self::default()));
                self.fields.len() - 1
            });
        self.fields[index].1.add(rest, is_whole);
    }

    /// What is read of the field `name`, in any letter case.
    pub(super) fn field(&self, name: &str) -> Option<&Self> {
        match self.is_whole {
            true => Some(self),
            false => self.fields.iter().find(|(known, _)| is_same_name(known, name)).map(|(_, inner)| inner),
        }
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|(name, _)| name.as_str())
    }

    /// Whether it reads any field but the `known` ones.
    pub(super) fn goes_beyond(&self, known: impl Fn(&str) -> bool) -> bool {
        self.is_whole || !self.names().all(known)
    }
}

/// Converts the JSON of one variable.
pub(super) struct Converter {
    variable: &'static str,
    values: Cell<usize>,
}

impl Converter {
    pub(super) fn new(variable: &'static str) -> Self {
        Self { variable, values: Cell::new(0) }
    }

    pub(super) fn value(&self, json: &RawValue, selection: &Selection) -> Result<Box<dyn Val>, String> {
        let seed = Seed { converter: self, selection };
        seed.deserialize(json).map_err(|_| match self.values.get() > MAX_VALUES {
            true => format!("it would have to read more than {MAX_VALUES} values of `{}`", self.variable),
            false => {
                format!("`{}` has a repeated key, a number out of range or too much nesting", self.variable)
            }
        })
    }

    /// Those of an object's `members` that are in `selection`.
    pub(super) fn fields<'a>(
        &self,
        members: impl Iterator<Item = (&'a str, &'a RawValue)>,
        selection: &Selection,
    ) -> Result<Fields, String> {
        let mut fields = Fields::new();
        for (name, json) in members {
            if let Some(inner) = selection.field(name)
                && fields.insert(name.to_owned().into(), self.value(json, inner)?).is_some()
            {
                return Err(format!("`{}` has a repeated key", self.variable));
            }
        }
        Ok(fields)
    }
}

#[derive(Clone, Copy)]
struct Seed<'a> {
    converter: &'a Converter,
    selection: &'a Selection,
}

impl<'de> DeserializeSeed<'de> for Seed<'_> {
    type Value = Box<dyn Val>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        self.converter.values.update(|count| count + 1);
        if self.converter.values.get() > MAX_VALUES {
            return Err(de::Error::custom("too many values"));
        }
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Seed<'_> {
    type Value = Box<dyn Val>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("any JSON value")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Box::new(CelNull))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Self::Value, E> {
        Ok(Box::new(CelBool::from(value)))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Self::Value, E> {
        Ok(Number::Whole(value.into()).into_value())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Self::Value, E> {
        Ok(Number::Whole(value.into()).into_value())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Self::Value, E> {
        Ok(Number::from(value).into_value())
    }

    fn visit_str<E>(self, value: &str) -> Result<Self::Value, E> {
        Ok(string(if self.selection.is_whole { value } else { "" }))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut list = Vec::new();
        if self.selection.is_whole {
            while let Some(item) = items.next_element_seed(self)? {
                list.push(item);
            }
        } else {
            IgnoredAny.visit_seq(items)?;
        }
        Ok(Box::new(CelList::from(list)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self::Value, A::Error> {
        let mut fields = Fields::new();
        while let Some(name) = members.next_key::<String>()? {
            let Some(selection) = self.selection.field(&name) else {
                members.next_value::<IgnoredAny>()?;
                continue;
            };
            if fields.insert(name.into(), members.next_value_seed(Self { selection, ..self })?).is_some() {
                return Err(de::Error::custom("a repeated key"));
            }
        }
        Ok(Box::new(CelMap::from(fields)))
    }
}

pub(super) fn string(text: impl Into<String>) -> Box<dyn Val> {
    Box::new(CelString::from(text.into()))
}
