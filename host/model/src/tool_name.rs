//! The full names of tools, as grants, rules and records spell them.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

/// The gateway's own tool, by which one agent hands a task to another.
pub const DELEGATE_TO: &str = "delegate_to";

/// The upstream that a coding agent's own tools belong to, when `wardpost hook` judges them.
pub const HOOK_UPSTREAM: &str = "builtin";

/// Stands between the two parts of a name. An upstream's name never contains it.
const SEPARATOR: &str = "__";

/// A tool's full name: `<upstream>__<tool>`, or any other text that a caller of `/v1/evaluate` chose. Clones share it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ToolName(Arc<str>);

impl ToolName {
    /// The name of the tool that `upstream` itself calls `tool`.
    pub fn new(upstream: &str, tool: &str) -> Self {
        Self([upstream, SEPARATOR, tool].concat().into())
    }

    /// The name of [`DELEGATE_TO`].
    pub fn delegation() -> Self {
        DELEGATE_TO.into()
    }

    /// Whether this is [`DELEGATE_TO`].
    pub fn is_delegation(&self) -> bool {
        *self.0 == *DELEGATE_TO
    }

    /// The upstream and its own name for the tool, if the name has both.
    pub fn parts(&self) -> Option<(&str, &str)> {
        Self::parts_of(&self.0)
    }

    /// The same for a name or a glob that is still text.
    pub fn parts_of(name: &str) -> Option<(&str, &str)> {
        name.split_once(SEPARATOR)
    }

    /// The upstream, if the name has one.
    pub fn upstream(&self) -> Option<&str> {
        self.parts().map(|(upstream, _)| upstream)
    }

    /// The whole name.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether `glob` could match the name of some tool of `upstream`, judging by the text before its first wildcard.
    pub fn glob_may_match_upstream(glob: &str, upstream: &str) -> bool {
        let literal = glob.split(['*', '?', '[', '{', '\\']).next().unwrap_or_default();
        let prefix = Self::new(upstream, "");
        literal.starts_with(prefix.as_str()) || (literal != glob && prefix.starts_with(literal))
    }
}

impl From<&str> for ToolName {
    fn from(name: &str) -> Self {
        Self(name.into())
    }
}

impl Deref for ToolName {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for ToolName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
