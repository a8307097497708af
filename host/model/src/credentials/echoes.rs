//! Finds a credential's value in text, in the encodings that tools apply without meaning to hide it.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::fmt::Write;
use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use regex_automata::meta::Regex;

use super::placeholder::placeholder;

/// Base64 shorter than this occurs by chance in any large image.
const SHORTEST_BASE64: usize = 8;

/// A line of a longer value counts as an echo by itself from this length, which ordinary words do not reach.
const SHORTEST_LINE: usize = 32;

/// JSON inside JSON inside JSON puts this many before a quote.
const BACKSLASHES: &str = r"\\{0,7}";

/// Where base64 may be wrapped: between two groups of four.
const WRAP: &str = r"(?:(?:\r|\\{1,8}r)?(?:\n|\\{1,8}n))?";

pub(super) struct Echoes {
    regex: Regex,
    /// One for each of its patterns.
    forms: Vec<Form>,
}

struct Form {
    placeholder: String,
    /// Whether the character before a match is base64 with some of the value's bits.
    starts_early: bool,
    /// Whether a match inside a longer word is mere chance.
    is_word: bool,
}

/// Whether ordinary text may hold `value` by chance: it is very short, a short number, or could be a word.
pub(super) fn is_common(value: &str) -> bool {
    let (first, rest) = value.as_bytes().split_first().unwrap_or((&b'a', &[]));
    value.len() < 6
        || (value.len() < 8 && value.bytes().all(|byte| byte.is_ascii_digit()))
        || (value.len() < 13 && first.is_ascii_alphabetic() && rest.iter().all(u8::is_ascii_lowercase))
}

/// Whether the word at `span` of `text` goes on before or after it. An escape such as `\n` or `%20` ends a word.
fn is_inside_word(text: &str, span: &Range<usize>) -> bool {
    let (before, after) = (&text.as_bytes()[..span.start], &text.as_bytes()[span.end..]);
    let follows_escape = matches!(before, [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _]);
    after.first().is_some_and(u8::is_ascii_alphanumeric)
        || (before.last().is_some_and(u8::is_ascii_alphanumeric) && !follows_escape)
}

impl Echoes {
    /// For these ids and values. None if there are none.
    pub(super) fn of<'a>(values: impl Iterator<Item = (&'a str, &'a str)>) -> Result<Option<Self>, String> {
        let mut values: Vec<_> = values.filter(|(_, value)| !value.is_empty()).collect();
        // Of two values that start alike, the longer must be tried first.
        values.sort_by_key(|(_, value)| Reverse(value.len()));
        let (mut patterns, mut forms) = (Vec::new(), Vec::new());
        for (id, value) in values {
            let lines = value.lines().map(str::trim);
            let lines =
                lines.filter(|line| line.len() >= SHORTEST_LINE && *line != value && !line.starts_with("--"));
            // Servers drop the white space around a header's value.
            let trimmed = Some(value.trim()).filter(|trimmed| !trimmed.is_empty() && *trimmed != value);
            let plain = [value]
                .into_iter()
                .chain(trimmed)
                .chain(lines)
                .map(|text| (as_text(text), false, is_common(text)));
            let encoded = (0..3).filter_map(|offset| Some((in_base64(value, offset)?, offset > 0, false)));
            for (pattern, starts_early, is_word) in plain.chain(encoded) {
                patterns.push(pattern);
                forms.push(Form { placeholder: placeholder(id), starts_early, is_word });
            }
        }
        if patterns.is_empty() {
            return Ok(None);
        }
        let regex =
            Regex::builder().configure(Regex::config().nfa_size_limit(None)).build_many::<String>(&patterns);
        // The error would quote the pattern, and so the value.
        Ok(Some(Self { regex: regex.map_err(|_| "the credentials are too large to search for")?, forms }))
    }

    pub(super) fn occur_in(&self, text: &str) -> bool {
        self.regex.is_match(text)
    }

    /// Each echo in `text`, in order, with its placeholder.
    pub(super) fn find<'a>(&'a self, text: &str) -> Vec<(Range<usize>, &'a str)> {
        let mut echoes: Vec<(Range<usize>, &str)> = Vec::new();
        for found in self.regex.find_iter(text) {
            let (form, mut span) = (&self.forms[found.pattern()], found.range());
            if form.is_word && is_inside_word(text, &span) {
                continue;
            }
            let before = &text.as_bytes()[echoes.last().map_or(0, |(last, _)| last.end)..span.start];
            let is_base64 = |last: &u8| last.is_ascii_alphanumeric() || b"+/-_".contains(last);
            span.start -= usize::from(form.starts_early && before.last().is_some_and(is_base64));
            echoes.push((span, &form.placeholder));
        }
        echoes
    }

    pub(super) fn replace<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let (mut scrubbed, mut copied) = (String::new(), 0);
        for (span, placeholder) in self.find(text) {
            scrubbed.extend([text.get(copied..span.start).unwrap_or_default(), placeholder]);
            copied = span.end;
        }
        if copied == 0 { text.into() } else { (scrubbed + text.get(copied..).unwrap_or_default()).into() }
    }
}

/// A pattern for `value` with either line ending.
fn as_text(value: &str) -> String {
    let line_ending = format!("{}?{}", spellings('\r'), spellings('\n'));
    let lines = value.replace("\r\n", "\n");
    lines
        .split('\n')
        .map(|line| line.chars().map(spellings).collect())
        .collect::<Vec<String>>()
        .join(&line_ending)
}

/// A pattern for `character` as it stands, or escaped for JSON, a URL or HTML. Encoders differ in which
/// characters they escape, so each may be spelled in its own way.
fn spellings(character: char) -> String {
    if character.is_ascii_alphanumeric() {
        return character.into();
    }
    let code = u32::from(character);
    let mut pattern = format!(r"(?:&#0*{code};|(?i-u:&#x0*{code:x};|");
    for byte in character.to_string().bytes() {
        let _ = write!(pattern, "%(?:25)?{byte:02x}");
    }
    pattern.push('|');
    for unit in character.encode_utf16(&mut [0; 2]) {
        let _ = write!(pattern, r"{BACKSLASHES}\\u{unit:04x}");
    }
    let named = match character {
        ' ' => r"\+|",
        '\n' => r"\\{1,8}n|",
        '\r' => r"\\{1,8}r|",
        '\t' => r"\\{1,8}t|",
        '\u{8}' => r"\\{1,8}b|",
        '\u{c}' => r"\\{1,8}f|",
        '&' => "&amp;|",
        '<' => "&lt;|",
        '>' => "&gt;|",
        '"' => "&quot;|",
        _ => "",
    };
    let escapes = if "\"'\\/".contains(character) { BACKSLASHES } else { "" };
    pattern + &format!(r")|{named}{escapes}\x{{{code:x}}})")
}

/// A pattern for `value` inside base64 of either alphabet, when it starts `offset` bytes into a group of three.
/// It begins at the first character that depends on the value alone, so that the search can skip ahead to it.
fn in_base64(value: &str, offset: usize) -> Option<String> {
    let encoded = BASE64_STANDARD_NO_PAD.encode([&[0; 2][..offset], value.as_bytes()].concat());
    let (first, end) = ((offset * 8).div_ceil(6), (offset + value.len()) * 8 / 6);
    if end.saturating_sub(first) < SHORTEST_BASE64 {
        return None;
    }
    let mut pattern = String::new();
    for (index, character) in encoded.char_indices().skip(first) {
        if index > first && index % 4 == 0 {
            pattern += WRAP;
        }
        pattern += &match character {
            _ if index == end => "[A-Za-z0-9+/_-]?".into(),
            '+' => format!("(?:-|{})", spellings('+')),
            '/' => format!("(?:_|{})", spellings('/')),
            plain => plain.into(),
        };
    }
    Some(pattern + "(?:=|%3[dD]){0,2}")
}
