//! Tool calls, and the reads of resources and prompts that are judged like them.

pub(crate) mod authorize;
pub(crate) mod delegate;
pub(crate) mod files;
pub(crate) mod handle;
pub(crate) mod request;
pub(crate) mod resolve;
pub(crate) mod task;
pub(crate) mod translate;
pub(crate) mod worker;
