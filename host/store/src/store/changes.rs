//! Lets a task sleep until another process may have changed what it follows.

use std::time::Duration;

use tokio::sync::watch;

/// The shortest interval of polling on PostgreSQL, where it only covers for a lost notification.
const BACKSTOP: Duration = Duration::from_secs(1);

/// A subscription to changed credentials, decided approvals and rollbacks.
pub struct ChangeListener {
    pub(crate) notifications: watch::Receiver<()>,
    pub(crate) are_announced: bool,
}

impl ChangeListener {
    /// Returns when it is worth looking again. SQLite sends no notifications, so there it returns after `poll`.
    pub async fn wait(&mut self, poll: Duration) {
        let poll = if self.are_announced { poll.max(BACKSTOP) } else { poll };
        tokio::select! {
            Ok(()) = self.notifications.changed() => {}
            () = tokio::time::sleep(poll) => {}
        }
    }
}
