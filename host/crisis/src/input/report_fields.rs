//! The names that a report's columns or members may have, in any format.

use super::time::TIME;
use crate::table::{Field, LAT, LON};

pub(super) const TEXT: Field = Field(
    "text full_text tweet_text message_text report_text text_content message tweet body content report description \
     sms msg post summary details texte texto mensaje #description comment messages tweets reports notes headline title",
);
/// Labelled collections have a `source` that holds a category, so it comes after every name for an author.
pub(super) const SOURCE: Field = Field(
    "author author_name user_screen_name screen_name username user_name handle user sender from reporter reported_by \
     publisher outlet author_id user_id source source_name #meta+source #org",
);
pub(super) const URL: Field = Field("url link permalink source_url tweet_url href #meta+url");

/// The cells of a report in a format that has no header.
pub(super) const FIELDS: [Field; 6] = [TEXT, TIME, SOURCE, URL, LAT, LON];

/// Whether the text is a serial number such as `17` or `R-0017`, which a column called `Report #` holds.
pub(super) fn is_serial(text: &str) -> bool {
    let is_plain = |letter: char| letter.is_ascii_graphic();
    text.chars().all(is_plain) && text.contains(|letter: char| letter.is_ascii_digit())
}
