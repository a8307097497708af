//! Small checks on text that comes from outside.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

/// The start of `text`: at most `bytes` of it, ending between characters.
pub fn cut(text: &str, bytes: usize) -> &str {
    text.get(..text.floor_char_boundary(bytes)).unwrap_or_default()
}

/// Whether `text` may be a run's label: 1 to 64 ASCII letters, digits or `_-.:`.
pub fn is_label(text: &str) -> bool {
    (1..=64).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.:".contains(&byte))
}

/// The text of which `encoded` is the base64, if it is that of any. Servers send a file of a type that they do not
/// know, such as `.env`, in this way.
pub fn text_in_base64(encoded: &str) -> Option<String> {
    // A picture shows in its first bytes that it is no text, and need not be decoded.
    let start = BASE64_STANDARD.decode(cut(encoded, 16)).ok()?;
    if str::from_utf8(&start).is_err_and(|error| error.error_len().is_some()) {
        return None;
    }
    String::from_utf8(BASE64_STANDARD.decode(encoded.replace(['\n', '\r'], "")).ok()?).ok()
}
