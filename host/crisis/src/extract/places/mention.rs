//! A place where a report names it.

use crate::gazetteer::Entry;

/// A place, named from word `start` up to word `end`.
#[derive(Clone, Copy, Debug)]
pub(in super::super) struct Mention<'g> {
    pub start: usize,
    pub end: usize,
    pub entry: &'g Entry,
    /// Whether no place of that name in another province scores nearly as high.
    pub is_certain: bool,
    /// Whether it is the address of the place before it, as in "Moore, Oklahoma" or "Moore in Oklahoma".
    pub is_address: bool,
    /// Whether its sentence tells of harm or need there, and not only of a hazard.
    pub is_harmed: bool,
}
