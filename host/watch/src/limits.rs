//! How long a changed file must rest, and how many files are remembered.

use std::time::Duration;

/// How long a file that was written in place must rest. Enough for a shell to start the command that appends to it.
pub(crate) const REST: Duration = Duration::from_millis(500);

/// The same if there is reason to doubt: it has lost contents, or nothing can tell whether it is still open.
pub(crate) const LONG_REST: Duration = Duration::from_secs(2);

/// Far more files than a configuration names. Forgetting them only makes a change rest for longer.
pub(crate) const MOST_FILES: usize = 1024;
