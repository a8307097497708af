//! Names the argument that a decision is about, without showing a secret or hostile key.

use wardpost_model::{Grounds, cut};

/// Longer than any field name that a schema has, shorter than a sentence or a key.
const FIELD_SEGMENT_BYTES: usize = 32;
pub(crate) const FIELD_BYTES: usize = 256;

/// Past these a key looks like a card, a personal number or a cloud key's id, and not like `sha256` or `PATH`.
const INDEX_DIGITS: usize = 8;
const NAME_DIGITS: usize = 3;
const CAPITALS_BYTES: usize = 16;

/// A JSON Pointer that is safe to show: the keys in it are as hostile or as secret as any other text.
pub(crate) fn shown_field(path: &str) -> String {
    let is_plain = |key: &str| {
        let digits = key.bytes().filter(u8::is_ascii_digit).count();
        let is_index = digits == key.len() && digits <= INDEX_DIGITS;
        let is_name =
            digits <= NAME_DIGITS && (key.len() <= CAPITALS_BYTES || key.contains(char::is_lowercase));
        let letters = key.strip_prefix('@').unwrap_or(key);
        (is_index || is_name)
            && key.len() <= FIELD_SEGMENT_BYTES
            && letters.chars().all(|letter| letter.is_alphanumeric() || "_-.$".contains(letter))
    };
    let keys: Vec<&str> =
        cut(path, FIELD_BYTES).split('/').map(|key| if is_plain(key) { key } else { "…" }).collect();
    keys.join("/")
}

/// `grounds`, saying that they are about the string at the JSON Pointer `field`.
pub fn at_field(mut grounds: Grounds, field: &str) -> Grounds {
    grounds.detail.insert("field".into(), shown_field(field).into());
    grounds
}
