//! Builds the bundled plugins.

fn main() {}
