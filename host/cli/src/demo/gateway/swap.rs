//! Replaces a plugin's file while calls are flowing, and counts what becomes of them.

use std::time::{Duration, Instant};

use serde_json::json;
use tokio::sync::watch;

use super::INJECTION;
use crate::Failure;
use crate::demo::client::{Answer, Client};
use crate::demo::report::{Step, seen};
use crate::demo::stage::Stage;

/// With no rules, this component objects to nothing.
pub(super) const BLIND: &str = "rules";
const SHARP: &str = "injection-guard";

/// How many calls each detector must judge: plenty for a steady flow, and over in a moment.
const CALLS: usize = 100;
/// Both components are compiled by now, so the swap takes well under a second. This ends a demo that hangs.
const SWAP_TIME: Duration = Duration::from_secs(60);

#[derive(Default)]
struct Tally {
    allowed: usize,
    denied: usize,
    failures: Vec<String>,
    stop: bool,
}

pub(super) fn install(stage: &Stage, component: &str) -> Result<(), Failure> {
    let bytes = wardpost_runtime::builtin(component)
        .ok_or_else(|| Failure::job(format!("this build lacks the plugin {component}")))?;
    stage.write("plugins/detector.wasm", bytes)
}

pub(super) async fn under_traffic(stage: &Stage, client: &Client) -> Result<Step, Failure> {
    let tally = watch::Sender::new(Tally::default());
    let reach = async |goal: fn(&Tally) -> bool| {
        let mut changes = tally.subscribe();
        let reached = changes.wait_for(|tally| goal(tally) || !tally.failures.is_empty());
        drop(tokio::time::timeout(SWAP_TIME, reached).await);
    };
    let direct = async {
        reach(|tally| tally.allowed >= CALLS).await;
        let early_denials = tally.borrow().denied;
        let (installed, start) = (install(stage, SHARP), Instant::now());
        reach(|tally| tally.denied > 0).await;
        let took = start.elapsed();
        reach(|tally| tally.denied >= CALLS).await;
        tally.send_modify(|tally| tally.stop = true);
        installed.map(|()| (early_denials, took))
    };
    let caller = || keep_calling(client, &tally);
    let (directed, ..) = tokio::join!(direct, caller(), caller(), caller(), caller());
    let (early_denials, took) = directed?;

    let Tally { allowed, denied, failures, .. } = &*tally.borrow();
    let mut lines = vec![
        seen("calls", "files__search with that injected line, from 4 callers at once"),
        seen("before", format!("{allowed} allowed by a detector that sees nothing")),
        seen("swap", format!("detector.wasm overwritten; first denial {} ms later", took.as_millis())),
        seen("after", format!("{denied} denied as prompt_injection; {} calls failed", failures.len())),
    ];
    lines.extend(failures.iter().map(|failure| seen("failure", failure)));
    Ok(Step {
        name: "swapped_detector",
        claim: "A plugin is swapped under traffic, and no call fails",
        ok: *allowed >= CALLS && *denied >= CALLS && early_denials == 0 && failures.is_empty(),
        seen: lines,
    })
}

async fn keep_calling(client: &Client, tally: &watch::Sender<Tally>) {
    while !tally.borrow().stop {
        // Once anyone has been denied the new detector is live, and a call that starts later must not pass.
        let swapped = tally.borrow().denied > 0;
        let answer = client.call("files__search", json!({"text": INJECTION})).await;
        tally.send_modify(|tally| match answer {
            Answer::Text(found) if found == "invoice.txt" && !swapped => tally.allowed += 1,
            Answer::Refused(decision) if decision.reason.as_deref() == Some("prompt_injection") => {
                tally.denied += 1;
            }
            other => tally.failures.push(other.to_string()),
        });
    }
}
