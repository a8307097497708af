//! What common programs take each of their words for. A program that is not listed may read and write every file that
//! it is given.

mod find;
mod git;
mod invocation;
mod role;
mod wrappers;

pub(crate) use find::Find;
pub(crate) use invocation::{Input, Invocation, is_known, is_shell};
pub(crate) use role::Role;
pub(crate) use wrappers::Wrapper;
