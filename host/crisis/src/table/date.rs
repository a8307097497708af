//! Parses dates and times as people write them. One without a zone is in UTC.

use std::sync::LazyLock;

use jiff::civil::{Date, date};
use jiff::fmt::rfc2822::DateTimeParser;
use jiff::{SignedDuration, Timestamp};
use regex::Regex;

use super::file::to_half_width;

const MONTHS: &str = "january february march april may june july august september october november december";
const FILLERS: &str = "monday tuesday wednesday thursday friday saturday sunday of at";

#[expect(clippy::expect_used, reason = "the pattern is fixed, and tested")]
static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    let clock = r"(?:t|\b)(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? *(?:([ap])\.?m\.?)?";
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
    let text = text.to_lowercase();
    let mut seconds = 0;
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
        let zone = (zone_hours * 60 + zone_minutes) * if part(5) == "-" { -1 } else { 1 };
        seconds = (hour * 60 + minute - zone) * 60 + second;
    }
    midnight(day(&CLOCK.replace(&text, " "), order)?)?.checked_add(SignedDuration::from_secs(seconds)).ok()
}

fn day(text: &str, order: Order) -> Option<Date> {
    let (mut numbers, mut named) = (Vec::new(), None);
    for word in text.split([' ', ',', '.', '/', '-']).filter(|word| !word.is_empty()) {
        let among = |names: &str| names.split(' ').position(|name| name.starts_with(word));
        let digits = ["st", "nd", "rd", "th"].iter().find_map(|ending| word.strip_suffix(ending));
        match (digits.unwrap_or(word).parse::<i16>(), among(MONTHS)) {
            (Ok(number), _) => numbers.push(number),
            (_, Some(index)) if word.len() >= 3 && named.is_none() => named = Some(index as i16 + 1),
            _ => _ = among(FILLERS)?,
        }
    }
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
