//! How long a changed file must stay unchanged, and how many files are remembered.

use std::time::Duration;

/// How long a file that was written in place must stay unchanged. Enough for a shell to start the command that appends to it.
pub(crate) const QUIET_PERIOD: Duration = Duration::from_millis(500);

/// The quiet period of a file that has lost contents, or nothing can tell whether it is still open.
pub(crate) const LONG_QUIET_PERIOD: Duration = Duration::from_secs(2);

/// How many files are remembered: far more than a configuration names. Forgetting one only lengthens its quiet period.
pub(crate) const MAX_FILES: usize = 1024;
