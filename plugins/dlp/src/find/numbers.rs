//! Finds card numbers and US social security numbers, and hands other digits to `iban` and `pgpass`.

use super::hit::{CARD, Hit, IBAN, SSN};
use super::place::Format;
use super::scan::Scan;
use super::text::{around, ends_with, is_alphanumeric, is_digit, mentions, run, seek, starts_word, tail};
use super::value::{is_test_number, is_test_only_card};
use super::{blocks, iban, pgpass};

/// How far before a number its label may stand.
const LABEL_BYTES: usize = 32;

/// How far from a test number the word may stand that shows it to be one.
const TEST_WORD_BYTES: usize = 160;

pub(super) fn find(scan: &mut Scan, field: &[u8], finds_ibans: bool) {
    let (text, mut from) = (scan.text, 0);
    // An IBAN starts with two digits, and every other number with three or more.
    while let Some(mut start) = blocks::digits(text, from, !finds_ibans) {
        // In `%204111…` the number starts after the escape.
        start += if matches!(text[..start], [.., b'%']) { 2 } else { 0 };
        let digits = run(text, start, 20, is_digit).len();
        if matches!(digits, 4 | 5) && text[..start].ends_with(b":") {
            pgpass::find(scan, start..start + digits);
        }
        let hit = if starts_word(text, start) {
            number(text, start, digits, field).filter(|hit| !is_sample(scan, hit))
        } else {
            finds_ibans.then(|| iban::around(text, start)).flatten().map(|span| Hit { rule: IBAN, span })
        };
        from =
            hit.as_ref().map_or_else(|| seek(text, start, |byte| !is_alphanumeric(byte)), |hit| hit.span.end);
        scan.hits.extend(hit);
    }
}

/// Whether it is a published test number, in a text about software.
fn is_sample(scan: &Scan, Hit { span, .. }: &Hit) -> bool {
    let digits: Vec<u8> = scan.text[span.clone()].iter().copied().filter(|&byte| is_digit(byte)).collect();
    let is_about_software = || {
        let place = scan.place(span.start);
        let words = [
            "test",
            "sandbox",
            "sample",
            "for example",
            "e.g.",
            "placeholder",
            "localhost",
            "127.0.0.1",
            "stripe",
        ];
        place.has_samples()
            || matches!(place.format, Format::Source | Format::Configuration)
            || mentions(around(scan.text, span.start, TEST_WORD_BYTES), &words)
    };
    is_test_only_card(&digits) || is_test_number(&digits) && is_about_software()
}

/// `first` is how many digits stand together at `start`.
fn number(text: &[u8], start: usize, first: usize, field: &[u8]) -> Option<Hit<'static>> {
    let shapes: &[&[usize]] = match first {
        3 => &[&[3, 2, 4]],
        4 => &[&[4, 4, 4, 4], &[4, 4, 4, 4, 3], &[4, 6, 5], &[4, 6, 4]],
        9 | 13..=19 => &[&[first]],
        _ => return None,
    };
    let label = || if start == 0 { field } else { tail(&text[..start], LABEL_BYTES, |byte| byte != b'\n') };
    shapes.iter().find_map(|shape| {
        let end = grouped(text, start, shape).filter(|&end| stands_alone(&text[..start], &text[end..]))?;
        let digits: Vec<u8> =
            text[start..end].iter().filter(|byte| is_digit(**byte)).map(|byte| byte - b'0').collect();
        let rule = if digits.len() == 9 {
            let is_plain = shape.len() > 1 && text[start + 3] == b'-';
            (is_ssn(&digits) && (is_plain || names_an_ssn(label()))).then_some(SSN)
        } else {
            // One bare number in ten passes Luhn, so it needs a label unless it has a card's usual length.
            let is_plain = || shape.len() > 1 || matches!(first, 15 | 16) && !names_an_id(label());
            (is_card(&digits) && (is_plain() || mentions(label(), &["card", "visa"]))).then_some(CARD)
        };
        Some(Hit { rule: rule?, span: start..end })
    })
}

/// The end of groups of digits with these lengths, all joined by spaces or all by hyphens.
fn grouped(text: &[u8], start: usize, shape: &[usize]) -> Option<usize> {
    let mut end = start + shape[0];
    let separator = text.get(end);
    for &length in &shape[1..] {
        let is_joined = matches!(separator, Some(b' ' | b'-')) && text.get(end) == separator;
        if !is_joined || run(text, end + 1, length + 1, is_digit).len() != length {
            return None;
        }
        end += 1 + length;
    }
    Some(end)
}

/// Not a piece of a decimal, a negative number, a hash, a UUID, a path or a name.
fn stands_alone(before: &[u8], after: &[u8]) -> bool {
    let joined_before = match *before {
        // At the start of a line, a hyphen is a diff's.
        [b'-'] | [.., b'\n', b'-'] => false,
        [.., b'_' | b'/' | b'#' | b'-'] => true,
        [.., last, b'.'] => is_digit(last),
        _ => false,
    };
    let joined_after = match *after {
        [b'-', next, ..] => is_alphanumeric(next),
        [b'.', next, ..] => is_digit(next),
        [next, ..] => is_alphanumeric(next) || next == b'_',
        [] => false,
    };
    !joined_before && !joined_after
}

fn names_an_ssn(label: &[u8]) -> bool {
    label.split(|byte| !byte.is_ascii_alphabetic()).any(|word| word.eq_ignore_ascii_case(b"ssn"))
        || mentions(label, &["social security", "social_security", "socialsecurity"])
}

fn names_an_id(label: &[u8]) -> bool {
    let label = &label[..label.len() - tail(label, 8, |byte| !is_alphanumeric(byte)).len()];
    ["id", "ids", "time", "timestamp", "_at", "_ns", "seed", "size", "bytes"]
        .iter()
        .any(|end| ends_with(label, end))
}

fn value(digits: &[u8]) -> u32 {
    digits.iter().fold(0, |value, &digit| value * 10 + u32::from(digit))
}

fn is_ssn(digits: &[u8]) -> bool {
    !matches!(value(&digits[..3]), 0 | 666 | 900..) && value(&digits[3..5]) > 0 && value(&digits[5..]) > 0
}

fn is_card(digits: &[u8]) -> bool {
    let is_issued = match value(&digits[..4]) {
        // Visa
        4000..=4999 => matches!(digits.len(), 13 | 16 | 19),
        // Mir and Mastercard
        2200..=2204 | 2221..=2720 | 5100..=5599 => digits.len() == 16,
        // American Express
        3400..=3499 | 3700..=3799 => digits.len() == 15,
        // Diners Club
        3000..=3059 | 3600..=3699 | 3800..=3999 => matches!(digits.len(), 14 | 16),
        // JCB, Discover and UnionPay
        3528..=3589 | 6011 | 6440..=6599 | 6200..=6299 => digits.len() >= 16,
        _ => false,
    };
    let weigh = |(place, &digit): (usize, &u8)| {
        u32::from(if place % 2 == 1 { digit * 2 % 10 + digit / 5 } else { digit })
    };
    is_issued && digits.iter().rev().enumerate().map(weigh).sum::<u32>().is_multiple_of(10)
}
