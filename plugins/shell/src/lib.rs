//! Finds the programs that a shell command runs, and the files that they use. Start at [`parse`].
//!
//! `shuck-parser` reads the syntax. This crate follows what the text itself shows: variables that it sets, pipes,
//! wrappers such as `sudo`, and what common programs take their words for. Nothing is run, and no file is opened.
//!
//! The host and the `rules` plugin share this library. It is no plugin, and makes no promise of stability.

mod arguments;
mod code;
mod folders;
mod here_documents;
mod programs;
mod script;
mod syntax;
#[cfg(test)]
mod tests;
mod walker;
mod word;

pub use script::{Access, Command, Operand, Script, program_name, subcommands};
pub use walker::parse;
pub use word::{expand_braces, fragments};
