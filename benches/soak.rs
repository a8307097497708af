//! Ten times the usual load, while plugins are swapped, an upstream is killed and some clients stop reading.

use std::cell::Cell;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use tokio::time::{sleep, timeout};

use crate::project::{GUARDS, Gateway, Project};
use crate::report::{Report, median};
use crate::swap::variant;
use crate::wire::client::{Call, Endpoint};
use crate::wire::upstream;

const TIME: Duration = Duration::from_secs(120);
const STEP: Duration = Duration::from_secs(1);
const STEPS_PER_CRASH: usize = 10;

/// Over HTTP, and to the child that is killed.
const CONNECTIONS: [usize; 2] = [288, 32];

/// More than a socket's buffers hold.
const UNREAD_KILOBYTES: usize = 10_000;
const SLOW_READERS: usize = 2;
const SLOW_READERS_PAUSE: Duration = Duration::from_secs(5);

/// A call with no answer by then is lost.
const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Default)]
struct Counts {
    right: Cell<u32>,
    /// Refused, because the upstream had exited.
    upstream_exited: Cell<u32>,
    wrong: Cell<u32>,
    lost: Cell<u32>,
}

impl Counts {
    async fn keep_calling(
        &self,
        endpoint: Endpoint,
        kilobytes: usize,
        pause: Option<Duration>,
        end: Instant,
    ) {
        let mut client = endpoint.connect().await;
        while Instant::now() < end {
            let call = Call::new(kilobytes);
            client.send(&call).await;
            if let Some(pause) = pause {
                sleep(pause).await;
            }
            let count = match timeout(TIMEOUT, client.reply()).await {
                Ok(reply) if call.is_answered_by(reply) => &self.right,
                Ok(reply) if call.is_refused_by(reply, "Upstream `child` exited") => {
                    sleep(STEP / 10).await;
                    &self.upstream_exited
                }
                Ok(reply) => {
                    eprintln!("wrong: {reply:.500}");
                    &self.wrong
                }
                Err(_) => return self.lost.update(|count| count + 1),
            };
            count.update(|count| count + 1);
        }
    }
}

/// Swaps a plugin and kills the child until `end`. Returns each step's resident memory and descriptors, and how many swaps went live.
async fn inject_faults(project: &Project, gateway: &mut Gateway, end: Instant) -> (Vec<[f64; 2]>, u32) {
    let (mut samples, mut swaps) = (Vec::new(), 0);
    while Instant::now() + STEP < end {
        samples.push([gateway.resident_mebibytes(), gateway.process().descriptors() as f64]);
        project.save("swapped.wasm", variant("injection-guard", (samples.len() % 2) as u8));
        if samples.len() % STEPS_PER_CRASH == 0 {
            gateway.process().children().into_iter().for_each(|child| child.kill());
        }
        sleep(STEP).await;
        swaps += std::iter::from_fn(|| gateway.next_log_line())
            .filter(|line| line.contains("is live"))
            .count() as u32;
    }
    (samples, swaps)
}

pub(crate) async fn run() -> Report {
    let project = Project::new();
    let upstreams = format!(
        "{}[upstreams.child]\ncommand = {:?}\n",
        upstream::table(upstream::serve_http()),
        upstream::command()
    );
    project.configure(
        "wardpost.toml",
        &(upstreams + &GUARDS.replace("builtin:injection-guard", "swapped.wasm")),
    );
    for mark in [1, 0] {
        project.save("swapped.wasm", variant("injection-guard", mark));
        project.run(&["check"]).await;
    }
    let mut gateway = project.serve().await;
    let [over_http, to_child] = ["/mcp/up", "/mcp/child"].map(|path| Endpoint::new(gateway.address(), path));

    let (counts, end) = (Counts::default(), Instant::now() + TIME);
    let clients = [
        (CONNECTIONS[0], over_http, 1, None),
        (CONNECTIONS[1], to_child, 1, None),
        (SLOW_READERS, over_http, UNREAD_KILOBYTES, Some(SLOW_READERS_PAUSE)),
    ];
    let clients = clients.into_iter().flat_map(|client| std::iter::repeat_n(client, client.0));
    let calling =
        join_all(clients.map(|(_, endpoint, size, pause)| counts.keep_calling(endpoint, size, pause, end)));
    let (_, (samples, swaps)) = tokio::join!(calling, inject_faults(&project, &mut gateway, end));

    let mut report = Report::default();
    report.figure("right answers", counts.right.get().into(), "");
    report.figure("swaps", swaps.into(), "");
    report.at_least("calls told that their upstream had ended", counts.upstream_exited.get().into(), "", 1.0);
    report.at_most("wrong answers", counts.wrong.get().into(), "", 0.0);
    report.at_most("lost answers", counts.lost.get().into(), "", 0.0);
    let quarters: Vec<_> = samples.chunks(samples.len().div_ceil(4)).collect();
    for (index, (what, unit)) in [("resident memory", "MiB"), ("descriptors", "")].into_iter().enumerate() {
        let [early, late] =
            [1, 3].map(|quarter| median(quarters[quarter].iter().map(|sample| sample[index])));
        report.figure(&format!("{what}, median of the second quarter"), early, unit);
        report.at_most(&format!("{what}, the last quarter over the second"), late / early, "×", 1.15);
    }
    let verdict = project.run(&["audit", "verify"]).await;
    let records: f64 = verdict.split(' ').find_map(|word| word.parse().ok()).unwrap();
    report.at_least(
        "records for each right answer, in a log that verifies",
        records / f64::from(counts.right.get()),
        "",
        2.0,
    );
    report
}
