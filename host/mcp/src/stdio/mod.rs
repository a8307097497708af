//! The stdio transport: a server that runs as a child process.

mod child;
mod process;
mod stderr;
mod supervisor;

pub(crate) use process::{Process, StdioRequest};
