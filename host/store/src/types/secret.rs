//! A value that the store keeps sealed, under a name.

/// An opened secret. It has no `Debug`, so that no log can show it.
#[derive(Clone)]
pub struct Secret {
    /// What it is found by. Names are not sealed.
    pub name: String,
    /// What was stored.
    pub value: Vec<u8>,
    /// Differs for each value that the name has had.
    pub version: i64,
}
