//! Finds the values of a Kubernetes Secret, in YAML or JSON, whatever their names are.

use std::ops::Range;

use memchr::memmem;

use super::hit::KUBERNETES_SECRET;
use super::literal::{Literal, is_quote};
use super::names::{Kind, kind_of};
use super::scan::{Scan, Syntax};
use super::text::{
    decode_base64, ends_with, is_base64, is_dotted, is_url_safe, mentions, run, skip_blanks, tail,
};
use super::words::WordSet;
use super::{lines, urls};

static TOP_LEVEL_KEYS: WordSet = WordSet::new("apiversion kind metadata type immutable data stringdata");

/// Entries that often stand beside a secret and are none.
static PLAIN_ENTRIES: WordSet = WordSet::new(
    "user username login name host hostname port database db dbname namespace region bucket email",
);

/// Whether the `Secret` at `start` is the value of a `kind`.
pub(super) fn is_kind(text: &[u8], start: usize) -> bool {
    let sign = tail(&text[..start], 8, |byte| is_quote(byte) || b" \\:".contains(&byte));
    sign.contains(&b':') && text[..start - sign.len()].ends_with(b"kind")
}

/// Searches each object of the text whose `kind` is `Secret`.
pub(super) fn find(scan: &mut Scan) {
    let text = scan.text;
    // An object reaches from one of these edges before its `kind` to the next.
    let kinds: Vec<_> =
        memmem::find_iter(text, "kind").filter_map(|at| Some((at, value_of_key(text, at + 4)?))).collect();
    // Where `kind` comes first, the `apiVersion` after it starts nothing.
    let is_beside_kind = |at: usize| {
        let previous = kinds.partition_point(|(kind, _)| *kind < at).checked_sub(1);
        previous.is_some_and(|index| {
            let value = skip_signs(text, kinds[index].1);
            skip_signs(text, value + run(text, value, 32, is_url_safe).len()) == at
        })
    };
    let versions = memmem::find_iter(text, "apiVersion").filter(|&at| !is_beside_kind(at));
    let separators = memmem::find_iter(text, "---")
        .filter(|&at| lines::break_at(text, at + 3) > 0 && !text[..at].ends_with(b"--"));
    let mut edges: Vec<_> = versions.chain(separators).chain(kinds.iter().map(|(at, _)| *at)).collect();
    edges.sort_unstable();

    let mut searched = 0;
    for &(at, value) in &kinds {
        let value = value + run(text, value, 4, |byte| is_quote(byte) || byte == b'\\').len();
        if run(text, value, 8, is_url_safe) != b"Secret" {
            continue;
        }
        let index = edges.partition_point(|&edge| edge < at);
        let start = index.checked_sub(1).map_or(0, |previous| edges[previous]).max(searched);
        let end = edges.get(index + 1).copied().unwrap_or(text.len()).max(start);
        searched = start;
        for key in memmem::find_iter(&text[start..end], "ata").map(|at| start + at + 3) {
            let name = tail(&text[..key], 12, is_url_safe);
            let is_plain = name.ends_with(b"stringData");
            let is_data = is_plain || name.ends_with(b"data") && !name.ends_with(b"metadata");
            if let Some(first) = value_of_key(text, key).filter(|_| is_data && key > searched) {
                searched = entries(scan, key, first, is_plain);
            }
        }
        searched = searched.max(end);
    }
}

/// Where the value starts, if a key ends at `end`.
fn value_of_key(text: &[u8], end: usize) -> Option<usize> {
    let sign = skip_blanks(text, end + run(text, end, 4, |byte| is_quote(byte) || byte == b'\\').len());
    (text.get(sign) == Some(&b':')).then(|| skip_blanks(text, sign + 1))
}

/// Skips the quotes, commas, opening braces and white space between a value and the next key.
fn skip_signs(text: &[u8], mut at: usize) -> usize {
    for _ in 0..12 {
        at = lines::skip_space(text, at);
        if !text.get(at).is_some_and(|&byte| is_quote(byte) || b"\\,{".contains(&byte)) {
            break;
        }
        at += 1;
    }
    at
}

/// Where the content of the line that starts at `start` begins, and how far it is indented.
fn content_of_line(text: &[u8], start: usize) -> (usize, usize) {
    let start = start + lines::prefix_length(&text[start..]);
    let content = skip_blanks(text, start);
    (content, content - start)
}

/// Searches the map that starts at `at` and has its own key at `key`. Returns where it ends.
fn entries(scan: &mut Scan, key: usize, mut at: usize, is_plain: bool) -> usize {
    let text = scan.text;
    let (is_braced, depth) =
        (text.get(at) == Some(&b'{'), content_of_line(text, lines::start(text, key, 320)).1);
    let mut entry_depth = None;
    loop {
        let start = if is_braced {
            skip_signs(text, at)
        } else {
            let end = lines::end(text, at, usize::MAX);
            let (start, indent) = content_of_line(text, end + lines::break_at(text, end));
            let is_skipped =
                text.get(start) == Some(&b'#') || entry_depth.is_some_and(|entry| indent > entry + 1);
            if end == text.len() || indent <= depth && !is_skipped {
                return end;
            }
            if is_skipped {
                at = start;
                continue;
            }
            entry_depth.get_or_insert(indent);
            start + run(text, start, 1, is_quote).len()
        };
        let name = run(text, start, 253, is_dotted);
        let value = value_of_key(text, start + name.len())
            .filter(|_| !name.is_empty() && !TOP_LEVEL_KEYS.contains(name));
        let Some(value) = value.and_then(|value| {
            Literal::at(text, if is_plain { value } else { lines::skip_block_sign(text, value) })
        }) else {
            return at;
        };
        let span = value.whole(text);
        at = span.end;
        if is_secret(scan, name, span.clone(), is_plain) {
            let span = if is_plain || is_braced { span } else { span.start..end_of_wrapped(text, span.end) };
            at = scan.report(KUBERNETES_SECRET, span);
        }
    }
}

/// The end of base64 that goes on over further lines after `end`.
fn end_of_wrapped(text: &[u8], mut end: usize) -> usize {
    loop {
        let start = lines::skip_space(text, end);
        let line = run(text, start, usize::MAX, is_base64).len();
        if line == 0 || !text[..start].ends_with(b"  ") || !lines::is_end(text, start + line) {
            return end;
        }
        end = start + line;
    }
}

/// Whether the entry `name`, whose value is at `span`, is a secret. `is_plain` if that is not in base64.
pub(super) fn is_secret(scan: &Scan, name: &[u8], span: Range<usize>, is_plain: bool) -> bool {
    let written = &scan.text[span.clone()];
    let is_encoded =
        !is_plain && written.len().is_multiple_of(4) && written.iter().all(|&byte| is_base64(byte));
    let decoded =
        if is_encoded { decode_base64(&written[..written.len().min(4096)]) } else { written.to_vec() };
    let value = decoded.trim_ascii();
    if let Some(scheme) =
        memmem::find(value, b"://").filter(|_| !value.iter().any(|byte| b" \n{".contains(byte)))
    {
        // In plain text, the search for URLs hides the password alone.
        let password = urls::password(value, scheme + 3).map(|password| &value[password]);
        let has_password =
            password.is_some_and(|one| scan.is_secret(Kind::Password, Syntax::Declared, one, span.start));
        let has_key = value
            .split(|&byte| !is_url_safe(byte))
            .any(|part| scan.is_secret(Kind::Vague, Syntax::Quoted, part, span.start));
        return if password.is_some() { is_encoded && has_password } else { has_key };
    }
    if value.starts_with(b"-----BEGIN") || value.starts_with(b"ssh-") || value.starts_with(b"ecdsa-") {
        return is_encoded && mentions(value, &["PRIVATE KEY"]);
    }
    let is_file = value.len() >= 16
        && (str::from_utf8(value).is_err() || value.iter().any(|byte| b"\n{;".contains(byte)));
    let name = &name[..name.len().min(128)];
    // Java keeps the certificates that it trusts apart from its keys.
    if ["truststore.jks", "truststore.p12", "cacerts"].iter().any(|store| ends_with(name, store)) {
        return false;
    }
    let is_beside = kind_of(name).is_none() && PLAIN_ENTRIES.has_word_of(name);
    is_encoded && is_file
        || scan.is_secret(
            Kind::Password,
            if is_beside { Syntax::Mention } else { Syntax::Declared },
            value,
            span.start,
        )
}
