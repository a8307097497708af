//! What goes into a statement and what comes out, in a form that both engines have.

use std::borrow::Cow;

use jiff::Timestamp;

use crate::error::{Error, Result};

/// A parameter of a statement, or a cell of its result.
#[derive(Debug)]
pub(crate) enum Value<'a> {
    Null,
    Integer(i64),
    Boolean(bool),
    Text(Cow<'a, str>),
    Bytes(&'a [u8]),
}

/// A type that can be bound to a statement.
pub(crate) trait Parameter {
    fn value(&self) -> Value<'_>;
}

pub(crate) type Parameters<'a> = &'a [&'a dyn Parameter];

macro_rules! params {
    ($($parameter:expr),* $(,)?) => {
        &[$(&$parameter as &dyn $crate::engine::Parameter),*]
    };
}
pub(crate) use params;

macro_rules! parameters {
    ($($type:ty: $this:ident => $value:expr,)*) => {$(
        impl Parameter for $type {
            fn value(&self) -> Value<'_> {
                let $this = self;
                $value
            }
        }
    )*};
}

parameters! {
    i64: number => Value::Integer(*number),
    u32: number => Value::Integer((*number).into()),
    bool: truth => Value::Boolean(*truth),
    Timestamp: time => Value::Integer(time.as_microsecond()),
    str: text => Value::Text(text.into()),
    String: text => Value::Text(text.into()),
    Cow<'_, str>: text => Value::Text(Cow::Borrowed(text)),
    [u8]: bytes => Value::Bytes(bytes),
    Vec<u8>: bytes => Value::Bytes(bytes),
}

impl<T: Parameter + ?Sized> Parameter for &T {
    fn value(&self) -> Value<'_> {
        T::value(self)
    }
}

impl<T: Parameter> Parameter for Option<T> {
    fn value(&self) -> Value<'_> {
        self.as_ref().map_or(Value::Null, T::value)
    }
}

/// A type that can be read from a result.
pub(crate) trait Column: Sized {
    fn from_value(value: Value<'_>) -> Option<Self>;
}

macro_rules! columns {
    ($($type:ty { $($pattern:pat => $column:expr),* })*) => {$(
        impl Column for $type {
            fn from_value(value: Value<'_>) -> Option<Self> {
                match value {
                    $($pattern => Some($column),)*
                    _ => None,
                }
            }
        }
    )*};
}

columns! {
    i64 { Value::Integer(number) => number }
    bool { Value::Boolean(truth) => truth, Value::Integer(number) => number != 0 }
    // A time out of range can only come from tampering, and reads as 1970.
    Timestamp { Value::Integer(time) => Timestamp::from_microsecond(time).unwrap_or_default() }
    String { Value::Text(text) => text.into_owned() }
    Vec<u8> { Value::Bytes(bytes) => bytes.to_vec() }
}

impl<T: Column> Column for Option<T> {
    fn from_value(value: Value<'_>) -> Option<Self> {
        if matches!(value, Value::Null) { Some(None) } else { T::from_value(value).map(Some) }
    }
}

/// An engine's row. None is a value of a type that Wardpost never stores.
pub(super) trait Cells {
    fn cell(&self, index: usize) -> Option<Value<'_>>;
}

/// One row of a result.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a>(pub(super) &'a dyn Cells);

impl<'a> Row<'a> {
    pub(crate) fn get<T: Column>(self, index: usize) -> Result<T> {
        let value = self.0.cell(index).and_then(T::from_value);
        value.ok_or_else(|| Error::unavailable("a column holds what Wardpost never writes there"))
    }

    /// A text cell, without a copy. None if it is null or no text.
    pub(crate) fn text(self, index: usize) -> Option<Cow<'a, str>> {
        match self.0.cell(index) {
            Some(Value::Text(text)) => Some(text),
            _ => None,
        }
    }
}
