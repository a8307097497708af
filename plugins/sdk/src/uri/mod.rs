//! The paths that tools take a URI for. The gateway and the bundled plugins share this; it is no part of the SDK's
//! interface.
//!
//! Tools disagree on a URI, so this models several parsers, of which the `url` crate is one.
//!
//! Readings come one at a time, since a long URI can have several. The first is the plainest: what follows
//! the host, decoded.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

/// One way to follow `..` in a URL. To all of them it undoes an empty segment, which a file system would skip.
#[derive(Clone, Copy)]
struct UrlDialect {
    splits_at_backslash: bool,
    decodes_dots: bool,
    /// `..` does not undo a drive letter among this many first segments.
    drives: usize,
}

/// RFC 3986, as in curl.
const GENERIC: UrlDialect = UrlDialect { splits_at_backslash: false, decodes_dots: false, drives: 0 };
/// RFC 3986 with its optional step of decoding what needs no encoding.
const NORMALISING: UrlDialect = UrlDialect { decodes_dots: true, ..GENERIC };
/// The WHATWG standard, as in browsers and Node.js.
const WEB: UrlDialect = UrlDialect { splits_at_backslash: true, ..NORMALISING };
const WEB_FILE: UrlDialect = UrlDialect { drives: 1, ..WEB };
/// Rust's `url` crate keeps a drive letter wherever it stands.
const RUST_FILE: UrlDialect = UrlDialect { drives: usize::MAX, ..WEB };

impl UrlDialect {
    fn is_slash(self, character: char) -> bool {
        character == '/' || (self.splits_at_backslash && character == '\\')
    }

    fn is_dots(self, segment: &str, dots: &str) -> bool {
        segment == dots || (self.decodes_dots && percent_decode_str(segment).eq(dots.bytes()))
    }

    /// `rest` is what follows `file:`.
    fn without_host(self, rest: &str) -> &str {
        let is_slash = |character| self.is_slash(character);
        let Some(rest) = rest.strip_prefix(is_slash).and_then(|rest| rest.strip_prefix(is_slash)) else {
            return rest;
        };
        let (host, path) = rest.split_at(rest.find(is_slash).unwrap_or(rest.len()));
        if self.drives > 0 && is_drive(host) { rest } else { path }
    }

    fn resolve(self, encoded: &str) -> String {
        let is_slash = |character| self.is_slash(character);
        let mut path = String::new();
        let mut depth = 0;
        for segment in encoded.strip_prefix(is_slash).unwrap_or(encoded).split(is_slash) {
            if self.is_dots(segment, "..") {
                if let Some((parent, last)) = path.rsplit_once('/')
                    && !(depth <= self.drives && is_drive(last))
                {
                    path.truncate(parent.len());
                    depth -= 1;
                }
            } else if depth == 0 && self.drives > 0 && is_drive(segment) {
                (path, depth) = (format!("/{}", segment.replace('|', ":")), 1);
            } else if !self.is_dots(segment, ".") {
                path.extend(["/", segment]);
                depth += 1;
            }
        }
        if path.is_empty() { "/".into() } else { decode(&path).into_owned() }
    }
}

pub(crate) fn is_drive(segment: &str) -> bool {
    matches!(segment.as_bytes(), [letter, b':' | b'|'] if letter.is_ascii_alphabetic())
}

fn decode(text: &str) -> Cow<'_, str> {
    percent_decode_str(text).decode_utf8_lossy()
}

pub(crate) fn after_file_scheme(text: &str) -> Option<&str> {
    let (scheme, rest) = text.split_at_checked("file:".len())?;
    scheme.eq_ignore_ascii_case("file:").then_some(rest)
}

pub(crate) fn without_query(uri: &str) -> &str {
    uri.split(['?', '#']).next().unwrap_or(uri)
}

/// `text` less the tabs, line breaks and surrounding spaces that URL parsers drop, if it then starts with `scheme`.
pub fn with_scheme(scheme: &str, text: &str) -> Option<String> {
    const DROPPED: [char; 3] = ['\t', '\r', '\n'];
    let text = text.trim_matches(|character| character <= ' ');
    let start = text.chars().filter(|character| !DROPPED.contains(character)).take(scheme.len());
    start
        .map(|character| character.to_ascii_lowercase())
        .eq(scheme.chars())
        .then(|| text.replace(DROPPED, ""))
}

fn without_repeats(readings: impl Iterator<Item = String>) -> impl Iterator<Item = String> {
    let mut last = None;
    readings.filter(move |reading| last.replace(reading.clone()).as_ref() != Some(reading))
}

/// The decoded paths that a server may see, for the path of a web address.
pub fn web_paths(encoded: &str) -> impl Iterator<Item = String> {
    let may_have_dots = encoded.contains("..") || encoded.contains('%');
    let parsed = [GENERIC, NORMALISING, WEB].into_iter().filter(move |_| may_have_dots);
    without_repeats(
        [decode(encoded).into_owned()].into_iter().chain(parsed.map(|parser| parser.resolve(encoded))),
    )
}

/// What is left of `rest`, which follows `file:`, to a tool that only cuts off the front. It may take the host for a
/// folder, and may not decode.
fn naive_paths(rest: String) -> impl Iterator<Item = String> {
    let mut paths = vec![GENERIC.without_host(&rest).to_owned()];
    if let Some(with_host) = rest.strip_prefix("//").filter(|path| !path.starts_with('/')) {
        paths.extend([with_host.to_owned(), rest]);
    }
    paths.into_iter().flat_map(|path| [decode(&path).into_owned(), path])
}

/// Whether `path` is under a first name with a space in it, and does not climb out.
fn stays_in_words(path: &str) -> bool {
    let mut names = path.split(['/', '\\']).filter(|name| !name.is_empty());
    names.next().is_some_and(|name| name.contains(char::is_whitespace)) && names.all(|name| name != "..")
}

/// The paths that a tool may open for `text`, if that is a `file:` URI.
pub fn file_paths(text: &str) -> Option<impl Iterator<Item = String>> {
    let cleaned = without_query(after_file_scheme(&with_scheme("file:", text)?)?).to_owned();
    let written = after_file_scheme(text.trim()).unwrap_or(&cleaned);
    // Prose and YAML start with `file: ` too. That leads nowhere unless it climbs out of its first words.
    let may_be_prose = written.starts_with(char::is_whitespace) && !cleaned.starts_with(['/', '\\']);
    let mut spellings = vec![without_query(written), written, &cleaned];
    spellings.retain(|rest| !rest.starts_with(char::is_whitespace));
    spellings.dedup();
    let by_hand = Vec::from_iter(spellings.into_iter().map(str::to_owned)).into_iter().flat_map(naive_paths);
    let parsers = [GENERIC, NORMALISING, RUST_FILE, WEB_FILE].into_iter();
    let readings = by_hand.chain(parsers.map(move |parser| parser.resolve(parser.without_host(&cleaned))));
    Some(without_repeats(readings.filter(move |path| !(may_be_prose && stays_in_words(path)))))
}

#[cfg(test)]
mod tests;
