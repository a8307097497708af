//! The grades that a value can get.

/// How much a value looks like a real secret, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(in crate::find) enum Strength {
    /// A placeholder, a name, a hash, a published sample or a default such as `postgres`.
    None,
    /// What people type when any password will do, such as `s3cr3t` or `admin123`.
    Weak,
    /// Plain words, such as `bluegiraffesunset`.
    Words,
    /// Words with digits or signs, such as `Summer2024!`.
    Chosen,
    Random,
}
