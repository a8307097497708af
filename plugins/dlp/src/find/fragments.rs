//! Finds parts of a private key that have no boundary line, as `sed -n` or `grep` shows them.
//!
//! The middle of a key looks like the middle of a certificate, so this goes by the decoded bytes, the width of the
//! lines and the name of the file.

use std::ops::Range;

use memchr::memmem;

use super::hit::PRIVATE_KEY;
use super::lines;
use super::pem::{DASHES, GAP_BYTES, end_of_short_line, is_key_line, next_word, previous_word};
use super::place::Format;
use super::scan::Scan;
use super::text::{decode_base64, is_base64, mentions, run, tail};

/// The widths at which OpenSSL and `ssh-keygen` wrap a key.
const PEM_WIDTH: usize = 64;
const OPENSSH_WIDTH: usize = 70;

/// `word` is a long word, and the text before `searched` has been dealt with. Returns the end of the lines of base64
/// that the word is one of.
pub(super) fn find(scan: &mut Scan, word: Range<usize>, searched: usize) -> Option<usize> {
    let text = scan.text;
    if word.len() < PEM_WIDTH - 4 && text.len() > GAP_BYTES {
        return None;
    }
    let start = word.end - tail(&text[word.clone()], usize::MAX, is_base64).len();
    let start = start + usize::from(start < word.end && text[..start].ends_with(b"\\"));
    let line = start..word.end + run(text, word.end, 2, |byte| byte == b'=').len();
    let is_line = width(text, &line).is_some();
    // A key's last line is shorter.
    let is_last_line =
        || line.len() < OPENSSH_WIDTH && text.len() <= line.end + 4 && lines::is_start(text, line.start);
    if !(is_line || starts_a_key(&text[line.clone()]) || is_last_line()) || !is_key_line(&text[line.clone()])
    {
        return None;
    }
    let (mut first, mut last, mut count) = (line.clone(), line, 1);
    while let Some(previous) = line_before(text, first.start).filter(|line| is_line && line.start >= searched)
    {
        (first, count) = (previous, count + 1);
    }
    while let Some(next) = line_after(text, last.end).filter(|_| is_line) {
        (last, count) = (next, count + 1);
    }
    let span = first.start..end_of_short_line(text, last.end);
    count += usize::from(is_line && span.end > last.end);
    if !has_boundary(text, &span) && is_private(scan, &span, &first, count) {
        scan.report(PRIVATE_KEY, span.clone());
    }
    Some(span.end)
}

/// The width of `line` less a diff's `+`, if it is a full line of a key.
fn width(text: &[u8], line: &Range<usize>) -> Option<usize> {
    let has_marker = text.get(line.start) == Some(&b'+');
    let fits = |width: &usize| line.len() == *width || has_marker && line.len() == width + 1;
    [PEM_WIDTH, OPENSSH_WIDTH].into_iter().find(fits).filter(|_| lines::is_end(text, line.end))
}

fn line_after(text: &[u8], end: usize) -> Option<Range<usize>> {
    let start = end + Some(lines::break_at(text, end)).filter(|&length| length > 0)?;
    let limit = lines::end(text, start, GAP_BYTES);
    let words = std::iter::successors(next_word(text, start, limit), |word| next_word(text, word.end, limit));
    words.last().filter(|word| width(text, word).is_some() && is_key_line(&text[word.clone()]))
}

fn line_before(text: &[u8], start: usize) -> Option<Range<usize>> {
    let line_start = lines::start(text, start, GAP_BYTES);
    let word = previous_word(text, line_start, line_start.saturating_sub(5))?;
    (width(text, &word).is_some() && is_key_line(&text[word.clone()])).then_some(word)
}

/// Whether a boundary line says what these lines are. That of a private key is found by `pem`.
fn has_boundary(text: &[u8], span: &Range<usize>) -> bool {
    let line_start = lines::start(text, span.start, GAP_BYTES);
    let above = &text[line_start.saturating_sub(100)..span.start];
    let below = &text[span.end..lines::end(text, lines::skip_space(text, span.end), GAP_BYTES)];
    let opens =
        memmem::rfind(above, b"BEGIN ").is_some_and(|at| memmem::find(&above[at..], b"END ").is_none());
    // PGP puts headers after its first boundary, and a checksum such as `=j+4q` before its last.
    let ends_public_key = || {
        let next = lines::skip_space(text, span.end + below.len());
        below.trim_ascii().starts_with(b"=")
            && mentions(&text[next..lines::end(text, next, 40)], &["--END PGP PUBLIC KEY"])
    };
    opens && memmem::find(above, DASHES).is_some()
        || memmem::find(below, b"--END ").is_some()
        || ends_public_key()
}

/// Whether `encoded` starts as OpenSSH's format does, or as the DER of PKCS #1, PKCS #8 or SEC 1.
fn starts_a_key(encoded: &[u8]) -> bool {
    let Some(start) = encoded.get(..20).filter(|start| matches!(start[0], b'M' | b'b')) else { return false };
    let decoded = decode_base64(start);
    let content = match decoded[..] {
        [0x30, 0x82, _, _, ref content @ ..]
        | [0x30, 0x81, _, ref content @ ..]
        | [0x30, _, ref content @ ..] => content,
        _ => return decoded.starts_with(b"openssh-key-v1"),
    };
    matches!(
        content,
        [2, 1, 0, 2, 0x81 | 0x82, ..] | [2, 1, 0, 0x30, _, 6, ..] | [2, 1, 1, 4, 0x20 | 0x30 | 0x42, ..]
    )
}

/// `span` has `count` lines, of which `first` is the first.
fn is_private(scan: &Scan, span: &Range<usize>, first: &Range<usize>, count: usize) -> bool {
    let (text, format) = (scan.text, scan.place(span.start).format);
    let above = &text[span.start.saturating_sub(64)..span.start];
    if starts_a_key(&text[first.clone()]) || mentions(above, &["Private-Lines:"]) {
        return true;
    }
    if format == Format::Public || mentions(above, &["Public-Lines:"]) || is_readable(text, span) {
        return false;
    }
    // With nothing else to go by, lines that are all that a tool printed are more likely a key than not.
    let is_whole_text =
        lines::start(text, span.start, GAP_BYTES) <= GAP_BYTES && text.len() - span.end <= GAP_BYTES;
    let has_own_line =
        lines::is_start(text, span.start) && !above.ends_with(b": ") && !above.ends_with(b"\"") || count > 1;
    has_own_line
        && (format == Format::PrivateKey
            || count > 1 && (is_whole_text || width(text, first) == Some(OPENSSH_WIDTH)))
}

/// Whether the lines decode to a certificate's names and extensions, or to a text or a picture.
fn is_readable(text: &[u8], span: &Range<usize>) -> bool {
    let words = std::iter::successors(next_word(text, span.start, span.end), |word| {
        next_word(text, word.end, span.end)
    });
    let lines = words.filter_map(|word| text.get(word.end - width(text, &word)?..word.end));
    let decoded: Vec<u8> = lines.take(64).flat_map(|line| decode_base64(&line[..PEM_WIDTH])).collect();
    // X.509's attributes and extensions have their identifiers under 2.5.4 and 2.5.29.
    let is_certificate = decoded.windows(4).any(|bytes| matches!(bytes, [6, 3, 0x55, 4 | 0x1d]));
    // The end of the identifier of RSA, and the bit string of a public key or a signature.
    let is_public = decoded.windows(7).any(|bytes| matches!(bytes, [1, 1, _, 5, 0, 3, 0x81 | 0x82]));
    let printable =
        decoded.iter().filter(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace()).count();
    is_certificate
        || is_public
        || printable * 10 >= decoded.len() * 9
        || decoded.starts_with(b"\x89PNG")
        || decoded.starts_with(b"\xff\xd8\xff")
}
