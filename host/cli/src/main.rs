//! The `wardpost` command.

fn main() {}
