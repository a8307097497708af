//! Lists of tools, prompts, resources and templates.

pub(crate) mod access;
pub(crate) mod compare;
pub(crate) mod fetch;
pub(crate) mod items;
pub(crate) mod merged;
pub(crate) mod retry;
pub(crate) mod tools;
