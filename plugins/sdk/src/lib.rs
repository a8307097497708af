//! Write Wardpost plugins in Rust.
