//! A text as the rules see it. Every byte keeps its offset, so a span of the view is a span of the text.

use std::borrow::Cow;

use wardpost_sdk::serde::de::IgnoredAny;
use wardpost_sdk::serde_json::Deserializer;

/// Stands for what no span may touch. UTF-8 never has this byte, so a text cannot forge one.
pub(crate) const WALL: u8 = 0xFF;

/// In JSON, the contents of each string become lines of their own between walls. A span therefore holds
/// whole escapes of one string, and replacing it leaves valid JSON.
pub(crate) fn of(text: &str) -> Cow<'_, [u8]> {
    // A no-break space takes two bytes.
    let mut view = match text.contains('\u{a0}') {
        true => Cow::Owned(text.replace('\u{a0}', "  ").into_bytes()),
        false => Cow::Borrowed(text.as_bytes()),
    };
    if !is_json(text) {
        return view;
    }
    let mut bytes = view.to_mut().iter_mut();
    let mut in_string = false;
    while let Some(byte) = bytes.next() {
        match (*byte, in_string) {
            (b'"', _) => {
                *byte = if in_string { WALL } else { b'\n' };
                in_string = !in_string;
            }
            (b'\\', true) => {
                let Some(letter) = bytes.next() else { break };
                [*byte, *letter] = match *letter {
                    b'n' => *b"\r\n",
                    b'r' | b't' | b'f' | b'b' => *b"  ",
                    b'u' => *b"\\u",
                    other => [b' ', other],
                };
            }
            (_, true) => {}
            (_, false) => *byte = WALL,
        }
    }
    view
}

/// One JSON value, or several as in JSON Lines.
fn is_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '[', '"'])
        && Deserializer::from_str(text).into_iter::<IgnoredAny>().all(|value| value.is_ok())
}
