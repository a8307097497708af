//! Finds the credentials of HTTP's `Authorization` header.

use super::hit::AUTHORIZATION;
use super::literal::{Literal, is_quote};
use super::names::Kind;
use super::scan::{Scan, Syntax};
use super::text::{is_base64, is_one_of, is_url_safe, run, starts_word, tail};
use super::value::EXAMINED_BYTES;

const SCHEMES: [&str; 8] = ["bearer", "basic", "token", "bot", "apikey", "api-key", "ssws", "key"];

/// `start` is that of the header's value, which some services take without a scheme.
pub(super) fn after_header(scan: &mut Scan, start: usize) -> Option<usize> {
    let start = start + run(scan.text, start, 4, |byte| is_quote(byte) || byte == b'\\').len();
    after_scheme(scan, start).or_else(|| token(scan, Kind::Vague, start))
}

/// What follows the scheme in `Bearer …`, `Basic …` or `Token …`.
pub(super) fn after_scheme(scan: &mut Scan, start: usize) -> Option<usize> {
    let scheme = run(scan.text, start, 8, is_url_safe);
    let end = start + scheme.len();
    let is_scheme =
        scan.text.get(end) == Some(&b' ') && is_one_of(scheme, &SCHEMES) && starts_word(scan.text, start);
    is_scheme.then(|| token(scan, Kind::Authorization, end + 1))?
}

fn token(scan: &mut Scan, kind: Kind, start: usize) -> Option<usize> {
    let is_inside = |byte: u8| is_base64(byte) || is_url_safe(byte) || b".~%|".contains(&byte);
    let text = scan.text;
    let span = |max_length| {
        let token = run(text, start, max_length, is_inside);
        start..start + token.len() - tail(token, 1, |byte| byte == b'.').len()
    };
    let examined = Literal::exactly(span(EXAMINED_BYTES));
    let is_cut_short = text[examined.span.end..].starts_with(b"...");
    (!is_cut_short && scan.is_secret(kind, Syntax::Quoted, examined.bytes(text), start))
        .then(|| scan.report(AUTHORIZATION, span(usize::MAX)))
}
