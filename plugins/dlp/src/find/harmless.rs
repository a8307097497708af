//! Recognises values that have a secret's name and looks, and guard nothing.

use std::ops::Range;

use super::literal::is_quote;
use super::place::{Format, Purpose};
use super::scan::Scan;
use super::text::{around, is_one_of, mentions, word_before};
use super::words::{WordSet, words};

/// A name of these words alone is of a key that a program makes for itself. Any other word may be a service's.
static OWN_KEY_WORDS: WordSet = WordSet::new(
    "secret key signing jwt hmac session cookie csrf encryption aes fernet django flask base config settings self",
);

/// With one of these nearby, a `SECRET_KEY` or a `token` is likely to be a service's.
const SERVICE_SIGNS: [&str; 9] =
    ["access_key", "accesskey", "api_key", "apikey", "client_id", "clientid", "app_id", "appid", "endpoint"];

/// How far from a value such a sign may stand.
const REACH: usize = 160;

/// In a mail, a password or a pass for one of these is a reference that its reader has to quote or hand on.
static OCCASIONS: WordSet = WordSet::new(
    "booking reservation boarding ticket meeting webinar event gallery collection pickup delivery parcel voucher",
);

/// Such a reference is short enough to read out.
const REFERENCE_BYTES: usize = 12;

/// Whether the value at `value`, which was found by the name at `name`, may pass all the same.
pub(super) fn is_harmless(scan: &Scan, name: Range<usize>, value: Range<usize>) -> bool {
    is_reference(scan, name.clone(), value.clone())
        || is_page_attribute(&scan.text[name.clone()])
        || is_own_key(scan, &scan.text[name], value.start)
}

/// A string in a test or an example with which the program signs or encrypts its own data, or a test's plain `token`.
/// It opens nothing but that test or example.
fn is_own_key(scan: &Scan, name: &[u8], at: usize) -> bool {
    let is_signing = words(name).count() > 1 && words(name).all(|word| OWN_KEY_WORDS.contains(word));
    if !is_signing && name != b"token" || !scan.text[..at].last().is_some_and(|&byte| is_quote(byte)) {
        return false;
    }
    let place = scan.place_by_path(at);
    let is_sample = match (place.purpose, place.format) {
        (Purpose::Test, Format::Source) => true,
        (Purpose::Documentation, Format::Source | Format::Manual) => is_signing,
        _ => false,
    };
    is_sample && !mentions(around(scan.text, at, REACH), &SERVICE_SIGNS)
}

/// A key in an attribute such as `data-api-key`, which every visitor of the page is sent.
fn is_page_attribute(name: &[u8]) -> bool {
    name.starts_with(b"data-") && name.ends_with(b"key") && !mentions(name, &["secret", "priv", "encrypt"])
}

/// As in "Your booking password is …".
fn is_reference(scan: &Scan, name: Range<usize>, value: Range<usize>) -> bool {
    let text = scan.text;
    value.len() <= REFERENCE_BYTES
        && is_one_of(&text[name.clone()], &["password", "pass"])
        && text[..name.start].ends_with(b" ")
        && OCCASIONS.contains(word_before(text, name.start - 1))
        && scan.place(value.start).format == Format::Unknown
}
