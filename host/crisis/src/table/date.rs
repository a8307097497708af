//! Parses dates and times as people write them. One without a zone is in UTC.

use std::sync::LazyLock;

use jiff::civil::{Date, date};
use jiff::fmt::rfc2822::DateTimeParser;
use jiff::{SignedDuration, Timestamp};
use regex::Regex;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::file::to_half_width;
use super::zone;

/// The months in English, Spanish, French, Portuguese and Tagalog. Three letters or more stand for one.
const MONTHS: [&str; 12] = [
    "january enero janvier janeiro",
    "february febrero fevrier fevereiro pebrero",
    "march marzo mars marco marso",
    "april abril avril",
    "may mayo mai maio",
    "june junio juin junho hunyo",
    "july julio juillet julho hulyo",
    "august agosto aout",
    "september septiembre setiembre septembre setembro setyembre",
    "october octubre octobre outubro oktubre",
    "november noviembre novembre novembro nobyembre",
    "december diciembre decembre dezembro disyembre",
];
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday lunes martes miercoles jueves viernes \
    sabado domingo lundi mardi mercredi jeudi vendredi samedi dimanche";
const FILLERS: &str = "of at del el las le ng horas hrs";
const ORDINAL_ENDINGS: [&str; 8] = ["st", "nd", "rd", "th", "er", "ro", "o", "°"];

/// The longest text that is tried as a date. A weekday, a date and a time in full words are shorter.
const MAX_BYTES: usize = 100;

/// Matches a time of day, such as `14:30:00+02:00`, `2:30 p. m.` or `14h30`.
#[expect(clippy::expect_used, reason = "the pattern is fixed, and tested")]
static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    let clock = r"(?:t|\b)(\d\d?)(?::| ?h ?)(\d\d)(?::(\d\d)(?:[.,]\d+)?)? *(?:([ap])\.? ?m\.?)?";
    Regex::new(&format!(r"(?-u){clock} *(?:z|utc|gmt)? *(?:([+-])(\d\d?):?(\d\d)?)?"))
        .expect("a valid pattern")
});

/// Which of the two comes first in a date such as `01/02/2024`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    DayFirst,
    MonthFirst,
}

/// The order of day and month that a cell proves, if only one order gives a valid date.
pub(super) fn order(text: &str) -> Option<Order> {
    match (read(text, Order::DayFirst), read(text, Order::MonthFirst)) {
        (Some(_), None) => Some(Order::DayFirst),
        (None, Some(_)) => Some(Order::MonthFirst),
        _ => None,
    }
}

/// Lower-case text without accents.
fn plain(text: &str) -> String {
    text.nfkd().filter(|letter| !is_combining_mark(*letter)).flat_map(char::to_lowercase).collect()
}

/// Whether the text is only a time of day.
pub(super) fn is_clock(text: &str) -> bool {
    text.len() <= MAX_BYTES && {
        let text = plain(text);
        let is_rest_empty = || !CLOCK.replace(&text, "").contains(|letter: char| letter.is_ascii_digit());
        CLOCK.is_match(&text) && is_rest_empty()
    }
}

/// Whether a date has a time of day. A workbook gives midnight to one that has none.
pub(super) fn has_time_of_day(text: &str) -> bool {
    let is_unix = text.len() >= 10 && text.bytes().all(|byte| byte.is_ascii_digit());
    is_unix || CLOCK.is_match(&plain(text.trim_end_matches(" 00:00:00")))
}

/// Whether the text is what a column called `day` may hold in place of a date.
pub(super) fn is_weekday_or_day(text: &str) -> bool {
    text.parse::<u8>().is_ok() || WEEKDAYS.split(' ').any(|name| name.starts_with(&plain(text)))
}

/// Whether text that reads as a date can be nothing else, unlike the version `1.2.3` or the codes `1 2 3`.
pub(super) fn is_evident(text: &str) -> bool {
    text.len() <= MAX_BYTES && {
        let text = plain(text);
        let is_year =
            |digits: &str| digits.len() == 4 && (digits.starts_with("19") || digits.starts_with("20"));
        let mut numbers = text.split(|letter: char| !letter.is_ascii_digit());
        let mut words = text.split(|letter: char| !letter.is_alphabetic());
        let is_short = numbers.clone().all(|digits| digits.len() <= 2);
        numbers.any(is_year)
            || CLOCK.is_match(&text)
            || is_short && (text.matches('/').count() == 2 || words.any(|word| month(word).is_some()))
    }
}

pub(super) fn read(text: &str, order: Order) -> Option<Timestamp> {
    let text = &to_half_width(text);
    let standard = || DateTimeParser::new().relaxed_weekday(true).parse_timestamp(text).ok();
    text.parse().ok().or_else(|| from_number(text)).or_else(standard).or_else(|| from_text(text, order))
}

fn midnight(day: Date) -> Option<Timestamp> {
    format!("{day}T00:00Z").parse().ok()
}

/// Parses a spreadsheet's day number, `YYYYMMDD`, or Unix seconds or milliseconds. They are told apart by size, and
/// each range is about the years 1970 to 2100.
fn from_number(text: &str) -> Option<Timestamp> {
    let count: f64 = text.replace(',', ".").parse().ok()?;
    match count {
        25e3..73e3 => {
            let since = SignedDuration::from_secs((count * 86_400.0).round() as i64);
            midnight(date(1899, 12, 30))?.checked_add(since).ok()
        }
        197e5..210e5 => midnight(text.parse().ok()?),
        1e8..41e8 => Timestamp::from_second(count as i64).ok(),
        1e11..41e11 => Timestamp::from_millisecond(count as i64).ok(),
        _ => None,
    }
}

fn from_text(text: &str, order: Order) -> Option<Timestamp> {
    let text = plain(text);
    let (mut seconds, mut rest) = (0, text.clone());
    if let Some(clock) = CLOCK.captures(&text) {
        let part = |index| clock.get(index).map_or("", |part| part.as_str());
        let [hour, minute, second, zone_hours, zone_minutes] =
            [1, 2, 3, 6, 7].map(|index| part(index).parse::<i64>().unwrap_or(0));
        if hour > 23 || minute > 59 || second > 60 {
            return None;
        }
        let hour = match part(4) {
            "" => hour,
            half => hour % 12 + 12 * i64::from(half == "p"),
        };
        let (before, after) = text.split_once(part(0))?;
        let (word, after_word) = first_word(after);
        let named = zone::offset_minutes(word);
        let zone = match part(5) {
            "" => named.unwrap_or(0),
            sign => (zone_hours * 60 + zone_minutes) * if sign == "-" { -1 } else { 1 },
        };
        seconds = (hour * 60 + minute - zone) * 60 + second;
        rest = format!("{before} {}", if named.is_some() { after_word } else { after });
    }
    midnight(day(&rest, order)?)?.checked_add(SignedDuration::from_secs(seconds)).ok()
}

/// The letters that a text starts with, in brackets or not, and what follows them.
fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim_start_matches([' ', '(']);
    let (word, rest) = text.split_at(text.find(|it: char| !it.is_alphabetic()).unwrap_or(text.len()));
    (word, rest.trim_start_matches(')'))
}

/// The last word of a text that would be a date and a time without it.
pub(super) fn unknown_zone(text: &str) -> Option<&str> {
    let (time, word) = text.rsplit_once(' ')?;
    let is_time =
        || has_time_of_day(time) && read(time, Order::DayFirst).or(read(time, Order::MonthFirst)).is_some();
    (text.len() <= MAX_BYTES && word.contains(char::is_alphabetic) && is_time()).then_some(word)
}

/// The number of the one month whose name starts with `word`.
fn month(word: &str) -> Option<i16> {
    let is_named = |names: &&str| word.len() >= 3 && names.split(' ').any(|name| name.starts_with(word));
    let mut numbers = (1..).zip(MONTHS).filter(|(_, names)| is_named(names)).map(|(number, _)| number);
    numbers.next().filter(|_| numbers.next().is_none())
}

fn day(text: &str, order: Order) -> Option<Date> {
    let (mut numbers, mut named, mut long_numbers) = (Vec::new(), None, 0);
    // In Spanish and French, "mar" before another month is Tuesday.
    let mut may_be_tuesday = false;
    for word in text.split([' ', ',', '.', '/', '-', '年', '月', '日']).filter(|word| !word.is_empty()) {
        let digits = ORDINAL_ENDINGS.iter().find_map(|ending| word.strip_suffix(ending)).unwrap_or(word);
        match (digits.parse::<i16>(), month(word)) {
            (Ok(number), _) => {
                long_numbers += usize::from(digits.len() > 2);
                numbers.push(number);
            }
            (_, Some(month)) if named.is_none() || may_be_tuesday => {
                (named, may_be_tuesday) = (Some(month), word == "mar" && numbers.is_empty());
            }
            _ => _ = WEEKDAYS.split(' ').chain(FILLERS.split(' ')).find(|name| name.starts_with(word))?,
        }
    }
    // Only the year is long. `2024-03-0005` is a serial number.
    if long_numbers > 1 {
        return None;
    }
    let named = named.filter(|_| !may_be_tuesday || numbers.len() < 3);
    let (year, month, day) = match (&numbers[..], named) {
        (&[year @ 100..=9999, day] | &[day, year], Some(month))
        | (&[year @ 100..=9999, month, day], None) => (year, month, day),
        // Nobody who writes dots puts the month first.
        (&[day, month, year], None) if order == Order::DayFirst || text.contains('.') => (year, month, day),
        (&[month, day, year], None) => (year, month, day),
        _ => return None,
    };
    // As POSIX reads a year of two digits.
    let year = match year {
        0..69 => year + 2000,
        69..100 => year + 1900,
        _ => year,
    };
    Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()
}
