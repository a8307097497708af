//! Times as feeds give them, and as spreadsheets save them again.

use std::ops::Range;

use jiff::Timestamp;
use jiff::civil::{DateTime, Time};
use jiff::fmt::strtime;
use jiff::tz::Offset;

use super::entry::{ALWAYS, SkipReason};

const DATES: [&str; 8] =
    ["%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"];
const TIMES: [&str; 3] = ["", " %H:%M", " %H:%M:%S"];

/// The period between two optional times.
pub(super) fn period(from: Option<&str>, until: Option<&str>) -> Result<Range<u64>, SkipReason> {
    Ok(from.map_or(Ok(ALWAYS.start), milliseconds)?..until.map_or(Ok(ALWAYS.end), milliseconds)?)
}

/// Milliseconds since 1970. A time with no offset is in UTC.
fn milliseconds(text: &str) -> Result<u64, SkipReason> {
    let time = match text.parse::<Timestamp>() {
        Ok(time) => time,
        Err(_) => Offset::UTC.to_timestamp(civil(text)?).map_err(|_| SkipReason::invalid(text, "time"))?,
    };
    Ok(u64::try_from(time.as_millisecond()).unwrap_or(0))
}

fn civil(text: &str) -> Result<DateTime, SkipReason> {
    if let Ok(time) = text.parse() {
        return Ok(time);
    }
    let read = |format: String| {
        let parts = strtime::parse(format, text).ok()?;
        // `%Y` would take the 31 of 25/03/31 for a year long past, and the entry would never apply.
        let date = parts.to_date().ok().filter(|date| date.year() >= 1970)?;
        Some(date.to_datetime(parts.to_time().unwrap_or(Time::midnight())))
    };
    let mut readings =
        DATES.iter().flat_map(|date| TIMES.map(|time| format!("{date}{time}"))).filter_map(read);
    let first =
        readings.next().ok_or_else(|| SkipReason::invalid(text, "time; write it as 2030-01-31T12:00:00Z"))?;
    if readings.any(|other| other != first) {
        return Err(SkipReason::invalid(
            text,
            "date, because the day or the month may come first; write it as 2030-01-31",
        ));
    }
    Ok(first)
}

#[cfg(test)]
mod tests {
    use super::{SkipReason, milliseconds};

    #[test]
    fn a_date_counts_in_any_spelling_that_has_one_meaning() {
        let spellings = [
            "2031-03-25",
            "2031/03/25",
            "25/03/2031",
            "3/25/2031 0:00",
            "25.03.2031",
            "25 Mar 2031",
            "March 25, 2031",
        ];
        for spelling in spellings {
            assert_eq!(milliseconds(spelling).ok(), Some(1_932_163_200_000), "{spelling}");
        }
        assert!(
            matches!(milliseconds("01/02/2031"), Err(SkipReason::Invalid(why)) if why.contains("day or the month"))
        );
        assert!(milliseconds("25/03/31").is_err());
    }
}
