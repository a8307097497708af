//! One message from the field, the press or the public.

use jiff::Timestamp;

use crate::Point;

/// A report as it was read. Nothing in it is trusted.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// Its number among the file's reports, from 1.
    pub row: usize,
    /// What it says.
    pub text: String,
    /// When it was made.
    pub time: Option<Timestamp>,
    /// Its author or publisher.
    pub source: Option<String>,
    /// Where it can be read.
    pub url: Option<String>,
    /// The place that the file gives for it, in a column of its own.
    pub location: Option<String>,
    /// The coordinates that the file gives for it.
    pub point: Option<Point>,
}
