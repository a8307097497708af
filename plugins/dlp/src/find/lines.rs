//! Reads lines as tools show them: bare, numbered, in a diff, after `grep`'s file name, or escaped in a JSON string.

use super::text::{is_digit, run, skip_blanks, tail};

/// The length of the line break at `at`, real or escaped, or 0.
pub(super) fn break_at(text: &[u8], at: usize) -> usize {
    match text.get(at..).unwrap_or_default() {
        [b'\\', b'r', b'\\', b'n', ..] => 4,
        [b'\\', b'\\', b'n', ..] => 3,
        [b'\r', b'\n', ..] | [b'\\', b'n', ..] => 2,
        [b'\n' | b'\r', ..] => 1,
        _ => 0,
    }
}

/// The start of the line that `at` is in, looking back at most `reach` bytes.
pub(super) fn start(text: &[u8], at: usize, reach: usize) -> usize {
    let first = at.saturating_sub(reach);
    let mut end = at;
    while let Some(found) = memchr::memrchr2(b'\n', b'\\', &text[first..end]) {
        end = first + found;
        match text[end..at] {
            [b'\n', ..] => return end + 1,
            [b'\\', b'n', ..] => return end + 2,
            _ => {}
        }
    }
    first
}

/// The end of the line that `at` is in, looking at most `reach` bytes ahead.
pub(super) fn end(text: &[u8], mut at: usize, reach: usize) -> usize {
    let last = text.len().min(at.saturating_add(reach));
    while let Some(found) = memchr::memchr3(b'\n', b'\r', b'\\', &text[at..last]) {
        if break_at(text, at + found) > 0 {
            return at + found;
        }
        at += found + 1;
    }
    last
}

/// Whether only spaces, a comment or the quote that closes a string follow on the line.
pub(super) fn is_end(text: &[u8], at: usize) -> bool {
    let at = at + run(text, at, 32, |byte| byte == b' ' || byte == b'\t').len();
    break_at(text, at) > 0 || matches!(text[at..], [] | [b'#' | b'"', ..])
}

/// Whether only indentation, a bullet, a quote, `export`, or what a tool puts before each line comes before `at`.
pub(super) fn is_start(text: &[u8], at: usize) -> bool {
    fn trim(text: &[u8]) -> &[u8] {
        &text[..text.len() - tail(text, 80, |byte| b" \t\"'#+->*".contains(&byte)).len()]
    }
    let before = trim(&text[..at]);
    match *trim(before.strip_suffix(b"export").unwrap_or(before)) {
        [] | [.., b'\n' | b'\r' | b':' | b'|'] | [.., b'\\', b'n' | b't'] => true,
        ref before @ [.., last] => is_digit(last) || before.ends_with("→".as_bytes()),
    }
}

/// The length of what stands before the content of `line`: `12:`, `    12\t`, `12→`, `dir/file:12:` or `dir/file-12-`,
/// and then a diff's marker.
pub(super) fn prefix_length(line: &[u8]) -> usize {
    let spaces = run(line, 0, 8, |byte| byte == b' ').len();
    let number_start = grep_path(line).map_or(spaces, |path| path.len() + 1);
    let number_end = number_start + run(line, number_start, 8, is_digit).len();
    let length = match line[number_end..] {
        _ if number_end == number_start && number_start == spaces => 0,
        _ if number_end == number_start => number_start,
        [b':' | b'-' | b'\t' | b'|', ..] => number_end + 1,
        [b'\\', b't', ..] => number_end + 2,
        ref rest if rest.starts_with("→".as_bytes()) => number_end + "→".len(),
        _ => 0,
    };
    length + usize::from(matches!(line[length..], [b'+' | b'-', ..]))
}

/// The file name that `grep` has put before the content of `line`.
pub(super) fn grep_path(line: &[u8]) -> Option<&[u8]> {
    let word = run(line, 0, 256, |byte| byte.is_ascii_alphanumeric() || b"/._-@~".contains(&byte));
    let is_numbered = |sign: usize| {
        let digits = run(line, sign + 1, 8, is_digit).len();
        digits > 0 && line.get(sign + 1 + digits) == line.get(sign)
    };
    if line.get(word.len()) == Some(&b':') {
        let is_key = matches!(line[word.len()..], [_] | [_, b' ', ..]) && !word.contains(&b'/');
        if word.iter().any(u8::is_ascii_alphabetic) && (is_numbered(word.len()) || !is_key) {
            return Some(word);
        }
    }
    (1..word.len()).rev().find(|&sign| word[sign] == b'-' && is_numbered(sign)).map(|sign| &word[..sign])
}

/// Skips white space, also across lines and what a tool has put before them.
pub(super) fn skip_space(text: &[u8], at: usize) -> usize {
    let at = skip_blanks(text, at);
    match break_at(text, at) {
        0 => at,
        length => skip_blanks(text, at + length + prefix_length(&text[at + length..])),
    }
}

/// Skips the `|` or `>-` with which YAML puts a value on the next line.
pub(super) fn skip_block_sign(text: &[u8], start: usize) -> usize {
    let end = start + run(text, start, 2, |byte| b"|>-".contains(&byte)).len();
    if end > start && break_at(text, end) > 0 { skip_space(text, end) } else { start }
}
