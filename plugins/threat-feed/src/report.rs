//! Accounts for what each feed loaded and left out, in warnings and in the plugin's detail.

use wardpost_sdk::{Setup, Value, json};

use crate::formats::{FileInfo, Location, SkipReason};

/// Enough places to see what is wrong with a file, few enough for one line.
const PLACES_SHOWN: usize = 5;

/// The host takes 16 KiB of detail, and a MISP feed may be thousands of files.
const FEEDS_DETAILED: usize = 32;

/// The last are kept, because subscriptions come after files, and the host asks only about a subscription.
const UNUSABLE_DETAILED: usize = 8;

/// The counts of one feed's loaded and skipped entries.
#[derive(Default)]
pub(crate) struct FeedStats {
    format: &'static str,
    may_be_empty: bool,
    has_more: bool,
    is_error_code: bool,
    loaded: usize,
    withdrawn: usize,
    invalid: usize,
    unsupported: usize,
    first_skipped: Vec<String>,
}

impl FeedStats {
    pub(crate) fn count(&mut self, place: Location, outcome: Result<(), SkipReason>) {
        let (counter, cause) = match outcome {
            Ok(()) => (&mut self.loaded, None),
            Err(SkipReason::Withdrawn) => (&mut self.withdrawn, None),
            Err(SkipReason::Invalid(cause)) => (&mut self.invalid, Some(cause)),
            Err(SkipReason::Unsupported(cause)) => (&mut self.unsupported, Some(cause)),
        };
        *counter += 1;
        if let Some(cause) = cause.filter(|_| self.first_skipped.len() < PLACES_SHOWN) {
            self.first_skipped.push(format!("line {}: {cause}", place.line()));
        }
    }

    pub(crate) fn end_file(&mut self, info: &FileInfo) {
        if self.format.is_empty() || self.format == "misp manifest" {
            self.format = info.format;
        }
        self.may_be_empty |= info.may_be_empty;
        self.has_more |= info.has_more;
        self.is_error_code |= info.is_error_code;
    }

    /// Why a download like this is more likely a server's error than a feed.
    fn unusable(&self) -> Option<&'static str> {
        match self.loaded + self.withdrawn {
            0 if self.unsupported > 0 => Some("none of its entries is of a supported kind"),
            0 if !self.may_be_empty => Some("it lists nothing, and may be an error message"),
            1 if self.is_error_code => {
                Some("it is one word that is unlike a domain, and may be an error code")
            }
            // Such as an apology, with a link on a line of its own.
            sound @ 1..=2 if self.format == "list" && self.invalid >= sound => {
                Some("it is more prose than list, and may be an error message")
            }
            _ => None,
        }
    }
}

/// The warnings and counts of all feeds.
#[derive(Default)]
pub(crate) struct Report {
    warnings: Vec<String>,
    details: Vec<Value>,
    unusable: Vec<(String, Value)>,
    /// The feeds of which nothing loaded. The host lets a download empty a feed only in that feed's format.
    empty: Vec<String>,
    /// A MISP feed is a file for each event, and many list nothing. Only all of them together must list something.
    empty_misp_files: Vec<String>,
    has_misp_entry: bool,
}

impl Report {
    /// Fails with why the feed is refused.
    pub(crate) fn add(&mut self, name: &str, stats: &FeedStats) -> Result<(), String> {
        let FeedStats { format, loaded, withdrawn, invalid, unsupported, .. } = *stats;
        let (skipped, first) = (invalid + unsupported, stats.first_skipped.join("; "));
        if invalid > 0 && loaded + withdrawn == 0 {
            return Err(format!("read as {format}, it has no usable entry ({first})"));
        }
        if format.starts_with("misp") {
            self.has_misp_entry |= loaded > 0;
            self.empty_misp_files.extend((loaded == 0).then(|| name.into()));
        } else if loaded == 0 && withdrawn + skipped == 0 {
            self.warn(format!("feed `{name}` lists nothing"));
        } else if loaded == 0 {
            self.warn(format!(
                "feed `{name}` lists nothing usable: {withdrawn} withdrawn, {skipped} skipped"
            ));
        }
        if skipped > 0 {
            let all = loaded + withdrawn + skipped;
            self.warn(format!("feed `{name}`: skipped {skipped} of {all} entries ({first})"));
        }
        if stats.has_more {
            self.warn(format!(
                "feed `{name}` is incomplete: its TAXII server has more pages, which a subscription in `feeds` follows"
            ));
        }
        self.unusable.extend(stats.unusable().map(|cause| (name.into(), cause.into())));
        self.empty.extend((loaded == 0).then(|| name.into()));
        self.details.push(
            json!({"name": name, "format": format, "indicators": loaded, "skipped": skipped, "withdrawn": withdrawn}),
        );
        Ok(())
    }

    pub(crate) fn warn(&mut self, warning: String) {
        self.warnings.push(warning);
    }

    pub(crate) fn finish(mut self, setup: &mut Setup) {
        if let Some(name) = self.empty_misp_files.first().filter(|_| !self.has_misp_entry) {
            self.warnings.push(format!(
                "feed `{name}` lists nothing usable, nor does another MISP file: only an event's attributes with `to_ids` count"
            ));
        }
        setup.warnings = self.warnings;
        let total = |key: &str| self.details.iter().filter_map(|feed| feed[key].as_u64()).sum::<u64>();
        setup.detail.extend(["indicators", "skipped"].map(|key| (key.to_owned(), total(key).into())));
        self.details.truncate(FEEDS_DETAILED);
        setup.detail.insert("feeds".into(), self.details.into());
        let unusable = self.unusable.into_iter().rev().take(UNUSABLE_DETAILED);
        setup.detail.insert("unusable".into(), Value::Object(unusable.collect()));
        setup.detail.insert("empty".into(), self.empty.into_iter().rev().take(UNUSABLE_DETAILED).collect());
    }
}
