//! When a feed's server may be asked again. Publishers ban an address that asks too often, so every request that may
//! have reached the server counts, whatever came of it.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use url::Url;
use wardpost_model::config::Feed;

use crate::error::{DownloadError, MAX_TIME};

/// Soon enough for a network that comes up after the gateway. It doubles, up to [`LONGEST_RECONNECT`].
const FIRST_RECONNECT: Duration = Duration::from_secs(5);

/// How long a machine that was offline may go on without its feeds.
const LONGEST_RECONNECT: Duration = Duration::from_mins(5);

/// The waits after the first attempts while there is no copy, and so nothing is blocked. The last goes on. That makes
/// four downloads in the first hour.
const WAITS_WITHOUT_COPY: [Duration; 4] =
    [Duration::from_mins(1), Duration::from_mins(5), Duration::from_mins(15), Duration::from_hours(1)];

/// That of the stored format.
const VERSION: u32 = 1;

/// A mistaken `Retry-After` must not end a subscription for good.
const LONGEST_RETRY_AFTER: Duration = Duration::from_hours(7 * 24);

/// The least time between downloads that these publishers' terms allow.
const PUBLISHERS_LIMITS: [(&str, Duration); 2] =
    [("spamhaus.org", Duration::from_hours(1)), ("abuse.ch", Duration::from_mins(5))];

/// How often a feed is downloaded.
#[derive(Clone, Copy)]
pub(crate) struct RefreshRate {
    /// The time between two downloads.
    pub(crate) interval: Duration,
    /// The least that its publisher allows.
    least: Duration,
}

impl RefreshRate {
    pub(crate) fn of(feed: &Feed) -> Self {
        let url = Url::parse(&feed.url).ok();
        let host = format!(".{}", url.as_ref().and_then(Url::host_str).unwrap_or_default());
        let limits = PUBLISHERS_LIMITS.iter().filter(|(domain, _)| host.ends_with(&format!(".{domain}")));
        let least = limits.map(|(_, least)| *least).max().unwrap_or_default();
        Self { interval: least.max(Duration::from_secs(feed.refresh_seconds)), least }
    }
}

/// A schedule's format. One that is stored without it has the first.
#[derive(Clone, Serialize, Deserialize)]
struct Version(u32);

impl Default for Version {
    fn default() -> Self {
        Self(VERSION)
    }
}

/// What is known of the requests for one feed. It is stored, for every process to obey.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Schedule {
    version: Version,
    /// All attempts that may have reached the server.
    requests: usize,
    /// When the last attempt ended, or began if it has not.
    pub(crate) attempted: Timestamp,
    /// The last attempt is under way, or its process was ended.
    unfinished: bool,
    /// Attempts in a row that reached the server and brought nothing.
    failures: u32,
    /// Attempts in a row that made no connection.
    unconnected: u32,
    /// Seconds after which the next attempt may come, if the interval is longer.
    early_retry: Option<u64>,
    /// Seconds before which it may not, if the interval is shorter.
    retry_after: u64,
    /// The time of the last download that succeeded.
    pub(crate) downloaded: Option<Timestamp>,
    /// Why the last attempt that ended failed.
    pub(crate) error: Option<String>,
}

impl Schedule {
    pub(crate) fn has_known_version(&self) -> bool {
        self.version.0 == VERSION
    }

    /// The time between downloads for a process. It is shorter if that `lacks_copy`, whether the server's last
    /// answer was an error or one that the plugin refused.
    pub(crate) fn interval(&self, rate: RefreshRate, lacks_copy: bool) -> Duration {
        let wait = WAITS_WITHOUT_COPY[self.requests.clamp(1, WAITS_WITHOUT_COPY.len()) - 1];
        if lacks_copy { wait.max(rate.least).min(rate.interval) } else { rate.interval }
    }

    /// Zero if the server may be asked now. So it may if the clock has been set back past the last attempt.
    pub(crate) fn time_left(&self, interval: Duration, now: Timestamp) -> Duration {
        let wait = interval.min(self.early_retry.map_or(interval, Duration::from_secs));
        let wait = wait.max(Duration::from_secs(self.retry_after));
        self.age(now).map_or(Duration::ZERO, |age| wait.saturating_sub(age))
    }

    /// Whether some process may be downloading the feed now.
    pub(crate) fn is_downloading(&self, now: Timestamp) -> bool {
        self.unfinished && self.age(now).is_some_and(|age| age < MAX_TIME)
    }

    fn age(&self, now: Timestamp) -> Option<Duration> {
        now.duration_since(self.attempted).try_into().ok()
    }

    /// Counts an attempt as failed until it ends. One that never does is made again, once, when its time would be up.
    pub(crate) fn begin(&mut self, now: Timestamp) {
        self.early_retry = (self.failures == 0).then_some(MAX_TIME.as_secs());
        (self.attempted, self.unfinished, self.retry_after) = (now, true, 0);
        (self.failures, self.requests) = (self.failures.saturating_add(1), self.requests.saturating_add(1));
    }

    /// Ends an attempt, with the time of its download or why there is none.
    pub(crate) fn end(&mut self, outcome: Result<Timestamp, &DownloadError>, now: Timestamp) {
        let unconnected = std::mem::take(&mut self.unconnected);
        (self.attempted, self.unfinished, self.early_retry) = (now, false, None);
        self.error = outcome.err().map(ToString::to_string);
        match outcome {
            Ok(time) => (self.downloaded, self.failures) = (Some(time), 0),
            Err(DownloadError::Unconnected(_)) => {
                let wait = FIRST_RECONNECT.saturating_mul(2_u32.saturating_pow(unconnected));
                self.early_retry = Some(wait.min(LONGEST_RECONNECT).as_secs());
                self.requests = self.requests.saturating_sub(1);
                (self.failures, self.unconnected) =
                    (self.failures.saturating_sub(1), unconnected.saturating_add(1));
            }
            Err(DownloadError::Deferred { wait, .. }) => {
                self.retry_after = (*wait).min(LONGEST_RETRY_AFTER).as_secs();
                // A server that keeps saying "in a second" is not asked every second.
                self.early_retry = (self.failures == 1).then_some(FIRST_RECONNECT.as_secs());
            }
            Err(_) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use http::StatusCode;
    use wardpost_http_client::RequestError;

    use super::*;

    const HOUR: Duration = Duration::from_hours(1);

    /// The seconds to wait after each of these attempts in turn. None is one whose process was ended.
    fn waits(interval: Duration, attempts: &[Option<Result<(), DownloadError>>]) -> Vec<u64> {
        let (mut schedule, now) = (Schedule::default(), Timestamp::now());
        assert!(schedule.time_left(interval, now).is_zero());
        let wait = |outcome: &Option<Result<(), DownloadError>>| {
            schedule.begin(now);
            outcome.iter().for_each(|outcome| schedule.end(outcome.as_ref().map(|()| now), now));
            schedule.time_left(interval, now).as_secs()
        };
        attempts.iter().map(wait).collect()
    }

    fn deferred(seconds: u64) -> Option<Result<(), DownloadError>> {
        Some(Err(DownloadError::Deferred {
            status: StatusCode::TOO_MANY_REQUESTS,
            wait: Duration::from_secs(seconds),
        }))
    }

    #[test]
    fn a_failure_that_the_server_saw_waits_a_whole_interval() {
        let refused = RequestError::Status(StatusCode::TOO_MANY_REQUESTS).into();
        let attempts = [
            Some(Err(refused)),
            Some(Ok(())),
            Some(Err(DownloadError::Cut)),
            Some(Err(DownloadError::Empty)),
        ];
        assert_eq!(waits(HOUR, &attempts), [3600; 4]);
    }

    #[test]
    fn retry_after_always_lengthens_the_wait_and_shortens_it_once() {
        assert_eq!(
            waits(HOUR, &[deferred(60), deferred(60), deferred(7200), Some(Ok(()))]),
            [60, 3600, 7200, 3600]
        );
        assert_eq!(waits(Duration::from_secs(1), &[deferred(30), deferred(u64::MAX)]), [30, 7 * 24 * 3600]);
    }

    #[test]
    fn only_an_attempt_that_made_no_connection_is_soon_made_again() {
        let offline = |_| Some(Err(DownloadError::Unconnected(RequestError::Unreachable("refused".into()))));
        assert_eq!(waits(HOUR, &(0..8).map(offline).collect::<Vec<_>>()), [5, 10, 20, 40, 80, 160, 300, 300]);
        assert_eq!(waits(HOUR, &[None, None, None]), [300, 3600, 3600]);
    }

    fn rate(url: &str, refresh_seconds: u64) -> RefreshRate {
        RefreshRate::of(&Feed { name: "a".into(), url: url.into(), refresh_seconds, headers: [].into() })
    }

    #[test]
    fn with_no_copy_the_server_is_asked_sooner_within_its_limits() {
        let waits = |url, refresh_seconds, outcome: Option<Result<(), DownloadError>>| {
            let (mut schedule, now) = (Schedule::default(), Timestamp::now());
            [(); 5].map(|()| {
                schedule.begin(now);
                outcome.iter().for_each(|outcome| schedule.end(outcome.as_ref().map(|()| now), now));
                schedule.time_left(schedule.interval(rate(url, refresh_seconds), true), now).as_secs()
            })
        };
        let busy = || Some(Err(RequestError::Status(StatusCode::SERVICE_UNAVAILABLE).into()));
        assert_eq!(waits("https://a.example", 86400, busy()), [60, 300, 900, 3600, 3600]);
        assert_eq!(waits("https://a.example", 86400, Some(Ok(()))), [60, 300, 900, 3600, 3600]);
        assert_eq!(waits("https://a.example", 600, busy()), [60, 300, 600, 600, 600]);
        assert_eq!(waits("https://a.example", 86400, deferred(1000)), [1000, 1000, 1000, 3600, 3600]);
        assert_eq!(waits("https://www.spamhaus.org", 86400, busy()), [3600; 5]);
        assert_eq!(waits("https://urlhaus.abuse.ch", 86400, busy()), [300, 300, 900, 3600, 3600]);
    }

    #[test]
    fn a_schedule_with_no_version_has_the_first() {
        let is_known = |text| serde_json::from_str::<Schedule>(text).unwrap().has_known_version();
        assert_eq!(["{}", r#"{"version": 1}"#, r#"{"version": 2}"#].map(is_known), [true, true, false]);
    }

    #[test]
    fn a_publishers_limit_outranks_a_shorter_interval() {
        let seconds = |url: &str, refresh_seconds| rate(url, refresh_seconds).interval.as_secs();
        assert_eq!(seconds("https://www.SPAMHAUS.org/drop/drop_v4.json", 60), 3600);
        assert_eq!(
            [60, 900].map(|wanted| seconds("https://urlhaus.abuse.ch/downloads/csv/", wanted)),
            [300, 900]
        );
        assert_eq!(seconds("https://not-abuse.ch.example/abuse.ch", 60), 60);
    }
}
