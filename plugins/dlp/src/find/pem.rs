//! Finds whole private key blocks: PEM, OpenSSH and PGP, also when quoted, escaped or cut short.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::hit::{Hit, PRIVATE_KEY};
use super::text::{is_base64, mentions, run};
use super::value::has_filler;

const BEGIN: &[u8] = b"-----BEGIN ";
const DASHES: &[u8] = b"-----";

/// Built once, since building it takes longer than searching a short text.
static BEGIN_FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(BEGIN));

/// Room for the headers of an encrypted key, or for a short last line and whatever quotes and indents it.
const GAP_BYTES: usize = 256;

/// A shorter run of base64 could be a word.
const LINE_BYTES: usize = 16;

pub(super) fn find(text: &[u8], hits: &mut Vec<Hit>) {
    for start in BEGIN_FINDER.find_iter(text) {
        let end = private_boundary(text, start + BEGIN.len()).and_then(|body| end_of_block(text, body));
        hits.extend(end.map(|end| Hit { rule: PRIVATE_KEY, span: start..end }));
    }
}

/// The end of the boundary line whose label starts at `start`, if that names a private key.
fn private_boundary(text: &[u8], start: usize) -> Option<usize> {
    let label =
        run(text, start, 40, |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' ');
    let end = start + label.len();
    (mentions(label, &["PRIVATE KEY"]) && text[end..].starts_with(DASHES)).then_some(end + DASHES.len())
}

/// None if no key follows, as in code that only names the boundary.
fn end_of_block(text: &[u8], body: usize) -> Option<usize> {
    let has_headers = mentions(run(text, body, 32, |_| true), &["Proc-Type:", "Version:", "Comment:"]);
    let (mut at, mut last_line) = (body, None);
    while at < text.len() && at - last_line.unwrap_or(body) < GAP_BYTES {
        if let Some(boundary) = text[at..].strip_prefix(DASHES) {
            let footer = boundary.starts_with(b"END ").then(|| private_boundary(text, at + DASHES.len() + 4));
            return last_line.map(|line| footer.flatten().unwrap_or(line));
        }
        let word = run(text, at, usize::MAX, is_base64);
        if word.len() >= LINE_BYTES && !has_filler(word) {
            last_line = Some(at + word.len());
        } else if last_line.is_none() && !has_headers && word.iter().any(u8::is_ascii_alphabetic) {
            return None;
        }
        at += match text[at..] {
            [b'\\', b'n' | b'r' | b't', ..] => 2,
            _ => word.len().max(1),
        };
    }
    last_line
}
