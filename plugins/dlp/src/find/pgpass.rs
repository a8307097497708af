//! Finds the password in a line of PostgreSQL's `.pgpass`: `host:port:database:user:password`.

use std::ops::Range;

use super::hit::CONNECTION_PASSWORD;
use super::lines;
use super::literal::Literal;
use super::names::Kind;
use super::place::Format;
use super::scan::{Scan, Syntax};
use super::text::{is_dotted, run};

/// `port` has a colon before it. Returns the end of the password.
pub(super) fn find(scan: &mut Scan, port: Range<usize>) -> Option<usize> {
    let text = scan.text;
    let after_name = |colon: usize| {
        let name = run(text, colon + 1, 64, |byte| is_dotted(byte) || b"*@".contains(&byte));
        let is_name =
            text.get(colon) == Some(&b':') && (name == b"*" || name.iter().any(u8::is_ascii_alphabetic));
        is_name.then_some(colon + 1 + name.len())
    };
    let start = after_name(after_name(port.end)?).filter(|&colon| text.get(colon) == Some(&b':'))? + 1;
    let word = run(text, start, 256, |byte| byte > b' ' && byte != b'"' && byte != b'\'');
    let password = Literal::exactly(start..lines::end(text, start, word.len()));
    // A colon in the password has a backslash before it. Others make this an address or some other table.
    let has_more_columns = password.bytes(text).windows(2).any(|pair| pair[1] == b':' && pair[0] != b'\\');
    if has_more_columns || !lines::is_end(text, password.span.end) && text[password.span.end] != b'\'' {
        return None;
    }
    let is_postgres = matches!(text[port], [b'*'] | [b'5' | b'6', b'4', b'3', _])
        || scan.place(start).format == Format::Secrets;
    scan.offer(
        CONNECTION_PASSWORD,
        Kind::Password,
        if is_postgres { Syntax::Declared } else { Syntax::Mention },
        &password,
    )
}
