//! Lets a task sleep until another process may have changed what it follows.

use std::time::Duration;

use tokio::sync::watch;

/// Where changes are announced, a look of one's own only covers for a lost connection.
const BACKSTOP: Duration = Duration::from_secs(1);

/// Hears of changed credentials, decided approvals and rollbacks.
pub struct Changes {
    pub(crate) notifications: watch::Receiver<()>,
    pub(crate) are_announced: bool,
}

impl Changes {
    /// Returns when it is worth looking again. A store that announces nothing is looked at every `poll`.
    pub async fn wait(&mut self, poll: Duration) {
        let poll = if self.are_announced { poll.max(BACKSTOP) } else { poll };
        tokio::select! {
            Ok(()) = self.notifications.changed() => {}
            () = tokio::time::sleep(poll) => {}
        }
    }
}
