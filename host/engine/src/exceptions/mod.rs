//! Applies the exceptions that people have made with `wardpost allow`.

pub(crate) mod known_text;
pub(crate) mod lookup;
pub(crate) mod matching;
