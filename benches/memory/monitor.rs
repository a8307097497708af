//! Watches a gateway's memory and a second agent's latency while a load runs.

use std::cell::Cell;
use std::time::{Duration, Instant};

use tokio::time::sleep;

use crate::project::{GUARDS, Gateway, OTHER_KEY, Project};
use crate::report::Report;
use crate::wire::client::{Call, Endpoint};
use crate::wire::upstream;

/// The pause between the second agent's calls, and between readings of memory.
const INTERVAL: Duration = Duration::from_millis(20);

/// A load is stopped once it has taken this much memory, or this long.
const MAX_MEBIBYTES: f64 = 2048.0;
const MAX_TIME: Duration = Duration::from_secs(180);

/// A load that nobody reads is over once the gateway's peak has grown by less than a mebibyte in this long.
const SETTLED_AFTER: Duration = Duration::from_secs(4);

/// The longest that one agent's load may delay another's call.
const MAX_DELAY_SECONDS: f64 = 1.5;

/// A project with five guards, two agents, an HTTP upstream `up` and a stdio upstream `child`.
pub(super) async fn project() -> Project {
    let (project, http) = (Project::new(), upstream::table(upstream::serve_http_unbuffered()));
    let child = format!("[upstreams.child]\ncommand = {:?}\n", upstream::command());
    let other = "[agents.other]\nkey_env = \"OTHER_KEY\"\nmay_call = [\"*\"]\n";
    project.configure("wardpost.toml", &format!("{http}{child}{other}{GUARDS}"));
    // Compiling would set a peak of its own.
    project.run(&["check"]).await;
    project
}

/// A new gateway, and its memory at rest.
pub(super) struct Monitor {
    pub(super) gateway: Gateway,
    resting: f64,
}

/// The memory that a load took, in MiB above that at rest.
pub(super) struct Usage {
    pub(super) peak: f64,
    pub(super) kept: f64,
}

impl Monitor {
    pub(super) async fn start(project: &Project) -> Self {
        let gateway = project.serve().await;
        // A gateway that has been busy has grown its pools, whatever the size of its messages.
        Endpoint::new(gateway.address(), "/mcp/up").load(32, 1, Duration::from_millis(500)).await;
        Self { resting: gateway.resident_mebibytes(), gateway }
    }

    /// Runs `load` beside the second agent's calls, and reports the slowest of those.
    pub(super) async fn watch(&self, report: &mut Report, load: impl Future<Output = ()>) -> Usage {
        let (is_over, started) = (Cell::new(false), Instant::now());
        let loading = async {
            let is_whole = tokio::select! {
                () = load => true,
                () = async { while self.peak() < MAX_MEBIBYTES { sleep(INTERVAL).await } } => false,
                () = sleep(MAX_TIME) => false,
            };
            is_over.set(true);
            (is_whole, Usage { peak: self.peak(), kept: self.gateway.resident_mebibytes() - self.resting })
        };
        let calling = async {
            let endpoint = Endpoint { key: OTHER_KEY, ..Endpoint::new(self.gateway.address(), "/mcp/up") };
            let (mut client, mut slowest) = (endpoint.connect().await, Duration::ZERO);
            while !is_over.get() {
                slowest = slowest.max(client.call(&Call::new(1)).await);
                sleep(INTERVAL).await;
            }
            slowest
        };
        let ((is_whole, usage), slowest) = tokio::join!(loading, calling);
        if !is_whole {
            report.fail("  the load was stopped, because it took too much memory or time");
        }
        report.figure("  time", started.elapsed().as_secs_f64(), "s");
        report.at_most("  another agent's slowest call", slowest.as_secs_f64(), "s", MAX_DELAY_SECONDS);
        usage
    }

    /// Waits until the gateway's memory has stopped growing.
    pub(super) async fn settled(&self) {
        let mut peak = self.peak();
        loop {
            sleep(SETTLED_AFTER).await;
            if std::mem::replace(&mut peak, self.peak()) + 1.0 > peak {
                return;
            }
        }
    }

    fn peak(&self) -> f64 {
        self.gateway.process().peak_mebibytes().unwrap() - self.resting
    }
}
