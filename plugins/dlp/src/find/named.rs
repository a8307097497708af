//! Hands a value to the search that suits the kind of its name.

use super::hit::{ASSIGNED_SECRET, COOKIE};
use super::literal::Literal;
use super::names::Kind;
use super::scan::{Scan, Syntax};
use super::{authorization, cookies};

/// Records `value`, or the part of it that is a secret of this kind.
pub(super) fn offer(scan: &mut Scan, kind: Kind, syntax: Syntax, value: &Literal) -> Option<usize> {
    match kind {
        Kind::Authorization => authorization::after_header(scan, value.span.start),
        Kind::Cookie => cookies::in_header(scan, value.span.start),
        Kind::Session => scan.offer(COOKIE, Kind::Cookie, Syntax::Declared, value),
        Kind::Login => match value.after(scan.text, b':') {
            Some(password) if password.bytes(scan.text).starts_with(b"//") => None,
            Some(password) => scan.offer(ASSIGNED_SECRET, Kind::Password, syntax, &password),
            None => scan.offer(ASSIGNED_SECRET, kind, syntax, value),
        },
        _ => scan.offer(ASSIGNED_SECRET, kind, syntax, value),
    }
}
