//! Values as PostgreSQL takes and gives them.
//!
//! Its text cannot hold U+0000, which an agent can put in a tool's name. That is stored as U+FFFF and `0`, and U+FFFF
//! itself is doubled.

use std::error::Error;

use tokio_postgres::types::private::BytesMut;
use tokio_postgres::types::{FromSql, IsNull, ToSql, Type, to_sql_checked};

use crate::engine::value::{Cells, Value};

type Converted<T> = Result<T, Box<dyn Error + Sync + Send>>;

const ESCAPE: char = '\u{ffff}';
const ESCAPED_ESCAPE: &str = "\u{ffff}\u{ffff}";
const ESCAPED_ZERO: &str = "\u{ffff}0";

impl ToSql for Value<'_> {
    fn to_sql(&self, kind: &Type, out: &mut BytesMut) -> Converted<IsNull> {
        match self {
            Self::Null => Ok(IsNull::Yes),
            Self::Integer(number) => number.to_sql_checked(kind, out),
            Self::Boolean(truth) => truth.to_sql_checked(kind, out),
            Self::Text(text) if text.contains('\0') || text.contains(ESCAPE) => {
                text.replace(ESCAPE, ESCAPED_ESCAPE).replace('\0', ESCAPED_ZERO).to_sql_checked(kind, out)
            }
            Self::Text(text) => text.to_sql_checked(kind, out),
            Self::Bytes(bytes) => bytes.to_sql_checked(kind, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl<'a> FromSql<'a> for Value<'a> {
    fn from_sql(kind: &Type, raw: &'a [u8]) -> Converted<Self> {
        Ok(match *kind {
            Type::INT8 => Self::Integer(i64::from_sql(kind, raw)?),
            Type::BOOL => Self::Boolean(bool::from_sql(kind, raw)?),
            Type::BYTEA => Self::Bytes(raw),
            _ => match <&str>::from_sql(kind, raw)? {
                text if text.contains(ESCAPE) => {
                    let parts = text.split(ESCAPED_ESCAPE).map(|part| part.replace(ESCAPED_ZERO, "\0"));
                    Self::Text(parts.collect::<Vec<_>>().join(&ESCAPE.to_string()).into())
                }
                text => Self::Text(text.into()),
            },
        })
    }

    fn from_sql_null(_: &Type) -> Converted<Self> {
        Ok(Self::Null)
    }

    fn accepts(kind: &Type) -> bool {
        [Type::INT8, Type::BOOL, Type::BYTEA, Type::TEXT].contains(kind)
    }
}

impl Cells for tokio_postgres::Row {
    fn cell(&self, index: usize) -> Option<Value<'_>> {
        self.try_get(index).ok()
    }
}
