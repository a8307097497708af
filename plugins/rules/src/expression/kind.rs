//! The types of values, as a rule's author thinks of them: all numbers are of one kind.

use std::fmt::{self, Display};

use cel::common::value::Val;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Not known until there is a call.
    Any,
    Boolean,
    Bytes,
    Duration,
    List,
    Null,
    Number,
    Object,
    Optional,
    String,
    Timestamp,
    Type,
}

impl Kind {
    pub(super) fn of(value: &dyn Val) -> Self {
        Self::named(value.get_type().name())
    }

    /// The kind of the CEL type `name`.
    pub(super) fn named(name: &str) -> Self {
        match name {
            "bool" => Self::Boolean,
            "bytes" => Self::Bytes,
            "google.protobuf.Duration" => Self::Duration,
            "list" => Self::List,
            "null_type" => Self::Null,
            "int" | "uint" | "double" => Self::Number,
            "map" => Self::Object,
            "optional_type" => Self::Optional,
            "string" => Self::String,
            "google.protobuf.Timestamp" => Self::Timestamp,
            "type" => Self::Type,
            _ => Self::Any,
        }
    }

    pub(super) fn may_be(self, other: Self) -> bool {
        self == other || self == Self::Any || other == Self::Any
    }

    /// The kind of a value that is of one of `kinds`. `None` if there are none.
    pub(super) fn common(kinds: impl IntoIterator<Item = Self>) -> Option<Self> {
        kinds.into_iter().reduce(|one, other| if one == other { one } else { Self::Any })
    }
}

impl Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Any => "a value",
            Self::Boolean => "a boolean",
            Self::Bytes => "bytes",
            Self::Duration => "a duration",
            Self::List => "a list",
            Self::Null => "null",
            Self::Number => "a number",
            Self::Object => "an object",
            Self::Optional => "an optional value",
            Self::String => "a string",
            Self::Timestamp => "a timestamp",
            Self::Type => "a type",
        })
    }
}
