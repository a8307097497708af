//! Cuts byte streams into messages, under one size limit that fails only the message that passes it.

mod events;
mod gather;
mod lines;
mod skim;
#[cfg(test)]
mod tests;

use bytes::Bytes;

pub(crate) use events::Events;
pub use events::to_event;
pub use gather::{read_body, read_bytes};
pub use lines::{Lines, write_lines};
pub(crate) use skim::Skim;

use crate::Message;

/// The message on one line. In valid JSON a line break can only be white space, and left there it would let a
/// reader of lines find a second message inside the one that was judged.
fn one_line(message: &Message) -> Bytes {
    let bytes = message.json().as_str().as_bytes();
    if memchr::memchr2(b'\n', b'\r', bytes).is_none() {
        return message.json().to_bytes();
    }
    bytes.trim_ascii().iter().map(|&byte| if matches!(byte, b'\n' | b'\r') { b' ' } else { byte }).collect()
}
