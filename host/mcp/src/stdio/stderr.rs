//! Logs what a child writes to its standard error, less any credential or variable's value.

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::ChildStderr;

use crate::credentials::Credentials;
use crate::spec::UpstreamSpec;

/// A line is searched whole, because a cut could fall inside a value. This is room for any stack trace.
const LINE_BYTES: u64 = 1 << 20;

pub(super) async fn relay(errors: ChildStderr, spec: UpstreamSpec, credentials: Credentials) {
    let (mut errors, mut line, mut is_skipping) = (BufReader::new(errors), Vec::new(), false);
    while let Ok(length @ 1..) = (&mut errors).take(LINE_BYTES).read_until(b'\n', &mut line).await {
        let goes_on = length as u64 == LINE_BYTES && !line.ends_with(b"\n");
        let shown = match (std::mem::replace(&mut is_skipping, goes_on), goes_on) {
            (true, _) => String::new(),
            (false, true) => format!("(a line of over {} MiB is left out)", LINE_BYTES >> 20),
            (false, false) => credentials.borrow().scrub_line(&String::from_utf8_lossy(&line)),
        };
        line.clear();
        if !shown.trim().is_empty() {
            let shown =
                format!("[{}] {}", spec.name, spec.expansion.hide(shown.trim_end()).replace('\t', "    "));
            // A reader of our own stderr that stalls must hold up only this child.
            let _ = tokio::task::spawn_blocking(move || tracing::info!("{shown}")).await;
        }
    }
}
