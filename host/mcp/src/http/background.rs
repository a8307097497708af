//! Runs best-effort requests that nobody waits for.

use std::time::Duration;

use tokio::runtime::Handle;
use tokio::time::timeout;

/// The timeout of a best-effort request, such as a cancellation or the end of a session.
pub(super) const BEST_EFFORT_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) fn in_background(work: impl Future<Output = ()> + Send + 'static) {
    if let Ok(runtime) = Handle::try_current() {
        runtime.spawn(async move { timeout(BEST_EFFORT_TIMEOUT, work).await });
    }
}
