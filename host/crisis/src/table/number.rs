//! Parses numbers as people write them.

use super::file::to_half_width;

/// What a cell can be read as.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ParsedNumber {
    /// One number, and the decimal mark that its spelling shows.
    Exact(f64, Option<char>),
    /// Such as `1.234`: this fraction if `mark` is the decimal mark, else this many thousands.
    Ambiguous { mark: char, fraction: f64, thousands: f64 },
}

fn other(mark: char) -> char {
    if mark == '.' { ',' } else { '.' }
}

pub(super) fn read(text: &str) -> Option<ParsedNumber> {
    let text = &to_half_width(text);
    Some(match (with_mark(text, '.'), with_mark(text, ',')) {
        (Some(point), Some(comma)) if point == comma => ParsedNumber::Exact(point, None),
        (Some(fraction), Some(thousands)) if text.contains('.') => {
            ParsedNumber::Ambiguous { mark: '.', fraction, thousands }
        }
        (Some(thousands), Some(fraction)) => ParsedNumber::Ambiguous { mark: ',', fraction, thousands },
        (Some(point), None) => ParsedNumber::Exact(point, Some('.')),
        (None, comma) => ParsedNumber::Exact(comma?, Some(',')),
    })
}

fn with_mark(text: &str, mark: char) -> Option<f64> {
    let (sign, text) = match text.strip_prefix(['-', '−']) {
        Some(rest) => ("-", rest),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    };
    // Nobody groups thousands before an exponent.
    if text.contains(['e', 'E']) && text.contains(other(mark)) {
        return None;
    }
    let (text, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = text.split_once(mark).unwrap_or((text, ""));
    let groups: Vec<_> = whole.split([other(mark), ' ', '\'', '’']).collect();
    let is_grouped = match groups[..] {
        // South Asia groups by twos, up to the last three.
        [first, ref middle @ .., last] => {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && [2, 3].iter().any(|size| middle.iter().all(|group| group.len() == *size))
                && last.len() == 3
        }
        _ => true,
    };
    let whole = groups.concat();
    let is_digits = whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit());
    if !is_grouped || !is_digits {
        return None;
    }
    format!("{sign}{whole}.{fraction}e{exponent}").parse().ok().filter(|value: &f64| value.is_finite())
}

/// Formats a number that a file stores as a number, so that parsing it again is not ambiguous.
pub(crate) fn format_unambiguous(value: f64) -> String {
    let text = value.to_string();
    if matches!(read(&text), Some(ParsedNumber::Ambiguous { .. })) { text + "0" } else { text }
}

/// The decimal mark that a cell shows. Degrees never reach a thousand, so any mark in them is one.
pub(super) fn mark(text: &str, is_degrees: bool) -> Option<char> {
    match read(text)? {
        ParsedNumber::Exact(_, mark) => mark,
        ParsedNumber::Ambiguous { mark, .. } => is_degrees.then_some(mark),
    }
}

/// Parses degrees such as `-17.8`, `17,8` or `17.8° S`. `sides` are the letters of the positive side and of the
/// negative.
pub(super) fn degrees(text: &str, sides: [char; 2]) -> Option<f64> {
    let digits = text.trim_matches(|letter| sides.contains(&letter) || matches!(letter, '°' | ' '));
    let (ParsedNumber::Exact(value, _) | ParsedNumber::Ambiguous { fraction: value, .. }) = read(digits)?;
    Some(if text.contains(sides[1]) { -value.abs() } else { value })
}
