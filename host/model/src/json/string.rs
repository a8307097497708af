//! Encodes and decodes JSON strings.

use std::borrow::Cow;

use serde::Deserializer;

/// `text` as a JSON string, quotes included.
pub fn quote(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}

/// What stands between the quotes of a JSON string.
pub(super) fn unquoted(quoted: &str) -> &str {
    quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or_default()
}

/// The text of a valid JSON string, borrowed unless it has escapes.
pub(super) fn decode(quoted: &str) -> Cow<'_, str> {
    let mut text = String::new();
    if decode_into(quoted, &mut text) { Cow::Owned(text) } else { Cow::Borrowed(unquoted(quoted)) }
}

/// Appends the text of a valid JSON string to `text` if it has escapes, and returns whether it has.
pub(crate) fn decode_into(quoted: &str, text: &mut String) -> bool {
    let (start, mut rest) = (text.len(), unquoted(quoted));
    while let Some(backslash) = memchr::memchr(b'\\', rest.as_bytes()) {
        text.reserve(rest.len());
        let character = match rest.as_bytes().get(backslash + 1) {
            Some(b'n') => '\n',
            Some(b't') => '\t',
            Some(b'r') => '\r',
            Some(&byte @ (b'"' | b'\\' | b'/')) => byte.into(),
            _ => {
                text.truncate(start);
                let decoded = serde_json::Deserializer::from_str(quoted).deserialize_bytes(Lossy(text));
                return decoded.is_ok();
            }
        };
        text.push_str(rest.get(..backslash).unwrap_or_default());
        text.push(character);
        rest = rest.get(backslash + 2..).unwrap_or_default();
    }
    let has_escapes = text.len() > start;
    if has_escapes {
        text.push_str(rest);
    }
    has_escapes
}

/// A visitor that appends a string. Half a surrogate pair, which JavaScript leaves when it cuts a string, becomes
/// U+FFFD and so does not cost the whole message.
struct Lossy<'a>(&'a mut String);

impl serde::de::Visitor<'_> for Lossy<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<(), E> {
        self.0
            .push_str(&str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed));
        Ok(())
    }
}
