//! Reads the times that people type, and formats those that commands print.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime};

/// Parses a timestamp, a local date and time, or a span before now.
pub(crate) fn parse_time(text: &str) -> Result<Timestamp, &'static str> {
    let local = || text.parse::<DateTime>()?.to_zoned_datetime(TimeZone::system());
    let ago = || ZonedDateTime::now().checked_sub(text.parse::<Span>()?.abs());
    text.parse()
        .or_else(|_| local().or_else(|_| ago()).map(|time| time.timestamp()))
        .map_err(|_| "write a time such as 2h, 2026-03-01, '2026-03-01 14:30' or 2026-03-01T14:30:00Z")
}

/// `time` as commands print it, in the system's time zone.
pub(crate) fn local(time: Timestamp) -> String {
    TimeZone::system().to_datetime(time).strftime("%F %T").to_string()
}
