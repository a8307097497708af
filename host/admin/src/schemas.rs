//! Schemas for values that other crates define, so that those crates need no dependency on `utoipa`.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use utoipa::openapi::{KnownFormat, Object, ObjectBuilder, SchemaFormat, Type};
use wardpost_model::config::{Mode, Role};
use wardpost_model::{Operation, Origin};
use wardpost_store::{ApprovalState, ExceptionScope};

/// Defines a function that returns the schema of a unit enum. It does not compile if a variant is left out.
macro_rules! enum_schema {
    ($name:ident, $type:ident: $($variant:ident),+) => {
        pub(crate) fn $name() -> Object {
            let spell = |value: $type| match value { $($type::$variant)|+ => json!(value) };
            string_enum([$(spell($type::$variant)),+])
        }
    };
}

enum_schema!(approval_state, ApprovalState: Pending, Approved, Denied, Spent, Expired);
enum_schema!(exception_scope, ExceptionScope: Call, File);
enum_schema!(mode, Mode: Enforce, Shadow);
enum_schema!(operation, Operation: Read, Write, Delete, Execute);
enum_schema!(origin, Origin: Arguments, Result, Description, Request);
enum_schema!(role, Role: View, Approve, Administer);

pub(crate) fn verdict() -> Object {
    string_enum(["allow", "hold", "deny"])
}

pub(crate) fn string_enum(values: impl IntoIterator<Item = impl Into<Value>>) -> Object {
    ObjectBuilder::new().schema_type(Type::String).enum_values(Some(values)).build()
}

pub(crate) fn date_time() -> Object {
    let format = SchemaFormat::KnownFormat(KnownFormat::DateTime);
    ObjectBuilder::new().schema_type(Type::String).format(Some(format)).build()
}

/// Reads one member of untyped JSON into a typed response. A value of another type, or none, gives the default.
pub(crate) fn member<T: DeserializeOwned + Default>(value: Option<&Value>) -> T {
    value.and_then(|value| T::deserialize(value).ok()).unwrap_or_default()
}
