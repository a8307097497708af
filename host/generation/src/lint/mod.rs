//! Warnings about what a configuration probably does not mean.

pub(crate) mod idle_rules;
pub(crate) mod known_tools;
pub(crate) mod linter;
pub(crate) mod warnings;
