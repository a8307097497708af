//! What a program takes one of its words for.

use crate::script::Access;
use crate::word::Word;

/// The meaning of one word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// A message, a search pattern or the like.
    Text,
    /// A program in another language.
    Code,
    /// Commands for a shell.
    Script,
    /// A setting, which may have paths in it.
    Setting(Access),
    Path(Access),
    /// A path that is moved, copied or deleted with all that is inside it.
    Tree(Access),
    /// A pattern for the names of files, which the program matches itself.
    NamePattern(Access),
    /// A word of a program that is not known. It may be any of the above.
    Unknown,
}

/// Words, each with its role.
pub(crate) type Roles = Vec<(Word, Role)>;
