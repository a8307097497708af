//! Cuts byte streams into messages, under one size limit that fails only the message that passes it.

mod body;
mod buffer;
mod events;
mod lines;
#[cfg(test)]
mod tests;

pub use body::{collect_body, read_body, read_bytes};
pub(crate) use events::Events;
pub use events::to_event;
pub use lines::{Lines, write_lines};
