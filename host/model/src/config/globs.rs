//! Patterns of tool names, and the grants made of them.

use std::fmt;
use std::marker::PhantomData;

use globset::{Glob, GlobSet};
use serde::de::Visitor;
use serde::de::value::StrDeserializer;
use serde::{Deserialize, Deserializer};

use crate::Operation;

/// A pattern of tool names. `*` matches any run of characters, `/` included.
#[derive(Clone)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(with = "String"))]
pub struct ToolGlob {
    spelling: String,
    /// A set of one, because a set matches literals without a regex and reports a pattern that is too large.
    matcher: GlobSet,
}

impl ToolGlob {
    /// The pattern as it was written.
    pub fn as_str(&self) -> &str {
        &self.spelling
    }

    /// Whether the whole of `tool` matches.
    pub fn matches(&self, tool: &str) -> bool {
        self.matcher.is_match(tool)
    }
}

impl TryFrom<String> for ToolGlob {
    type Error = String;

    fn try_from(spelling: String) -> Result<Self, String> {
        if spelling.is_empty() || spelling.trim() != spelling {
            return Err(format!("the tool glob `{spelling}` is empty or has a space at one end"));
        }
        match Glob::new(&spelling).and_then(|glob| GlobSet::new([glob])) {
            Ok(matcher) => Ok(Self { spelling, matcher }),
            Err(error) => Err(format!("`{spelling}` is not a tool glob: {}", error.kind())),
        }
    }
}

impl PartialEq for ToolGlob {
    fn eq(&self, other: &Self) -> bool {
        self.spelling == other.spelling
    }
}

impl fmt::Debug for ToolGlob {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.spelling.fmt(formatter)
    }
}

/// A list of patterns. An empty one matches nothing.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct ToolGlobs(Vec<ToolGlob>);

impl ToolGlobs {
    /// Whether any pattern matches `tool`.
    pub fn matches(&self, tool: &str) -> bool {
        self.iter().any(|glob| glob.matches(tool))
    }

    /// The patterns in the order in which they were written.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &ToolGlob> {
        self.0.iter()
    }
}

/// A right to call some tools: a glob, with an optional `:operation`.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(with = "String"))]
pub struct Grant {
    /// The tools.
    pub glob: ToolGlob,
    /// The one operation granted; none stands for all of them.
    pub operation: Option<Operation>,
}

impl Grant {
    /// Whether it is for both `tool`, named `<upstream>__<tool>`, and `operation`.
    pub fn covers(&self, tool: &str, operation: Operation) -> bool {
        self.operation.is_none_or(|only| only == operation) && self.glob.matches(tool)
    }
}

impl TryFrom<String> for Grant {
    type Error = String;

    fn try_from(spelling: String) -> Result<Self, String> {
        let Some((glob, operation)) = spelling.rsplit_once(':') else {
            return Ok(Self { glob: spelling.try_into()?, operation: None });
        };
        let operation = Operation::deserialize(StrDeserializer::<serde::de::value::Error>::new(operation))
            .map_err(|error| format!("the grant `{spelling}` ends in the {error}"))?;
        Ok(Self { glob: glob.to_owned().try_into()?, operation: Some(operation) })
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.glob.as_str())?;
        self.operation.iter().try_for_each(|operation| write!(formatter, ":{}", operation.as_str()))
    }
}

/// A list of grants. An empty one grants nothing.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct Grants(Vec<Grant>);

impl Grants {
    /// The grants in the order in which they were written.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Grant> {
        self.0.iter()
    }
}

impl<'de> Deserialize<'de> for ToolGlob {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(Spelled(PhantomData))
    }
}

impl<'de> Deserialize<'de> for Grant {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(Spelled(PhantomData))
    }
}

/// Unlike `#[serde(try_from)]`, this fails while the string is read, so the error has its line and not its list's.
struct Spelled<T>(PhantomData<T>);

impl<T: TryFrom<String, Error = String>> Visitor<'_> for Spelled<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a tool glob in quotes")
    }

    fn visit_str<E: serde::de::Error>(self, spelling: &str) -> Result<T, E> {
        spelling.to_owned().try_into().map_err(E::custom)
    }
}
