//! Swaps components under load, and times a change from the save to the moment that it is live.

use std::time::{Duration, Instant};

use serde_json::json;
use tokio::time::sleep;
use wardpost_model::sha256_hex;

use crate::load::{self, Load, Samples};
use crate::project::{Gateway, Project};
use crate::report::{Report, quantile};

const SWAPS: usize = 500;
const CONNECTIONS: u64 = 32;

/// Swaps come in rounds of this many, each followed by calm, so that both are measured under the same conditions.
const ROUND: usize = 50;
const CALM: Duration = Duration::from_secs(1);

/// A bundled component with a custom section added, which gives it a hash of its own.
pub(crate) fn variant(name: &str, mark: u8) -> Vec<u8> {
    [wardpost_runtime::builtin(name).unwrap(), &[0, 3, 1, b'v', mark]].concat()
}

fn tables(upstream: &str, rule: usize) -> String {
    format!(
        "{upstream}[[plugins]]\nname = \"swapped\"\nsource = \"swapped.wasm\"\n\
         [[plugins]]\nname = \"rules\"\nsource = \"builtin:rules\"\n\
         settings.rule = [{{ name = \"rule-{rule}\", tools = [\"up__erase\"], action = \"deny\" }}]\n"
    )
}

async fn until_live(gateway: &mut Gateway, save: impl FnOnce()) -> Duration {
    save();
    let saved = Instant::now();
    gateway.wait_for_log("is live").await;
    saved.elapsed()
}

async fn swap(project: &Project, gateway: &mut Gateway, component: &[u8]) -> Duration {
    let time = until_live(gateway, || project.save("swapped.wasm", component)).await;
    assert_eq!(gateway.admin("/status").await["plugins"][0]["sha256"], sha256_hex(component));
    time
}

/// What `check` takes with a component that it has never seen, less what it takes with the same one again.
async fn compile_time(project: &Project, component: &[u8]) -> Duration {
    project.save("new.wasm", component);
    project.configure("new.toml", "[[plugins]]\nname = \"new\"\nsource = \"new.wasm\"\n");
    let mut times = [Duration::ZERO; 2];
    for time in &mut times {
        let started = Instant::now();
        project.run(&["check", "--config", "new.toml"]).await;
        *time = started.elapsed();
    }
    times[0].saturating_sub(times[1])
}

pub(crate) async fn run() -> Report {
    let components = [("injection-guard", 0), ("rules", 0), ("injection-guard", 1), ("rules", 1)];
    let components = components.map(|(name, mark)| variant(name, mark));
    let (project, upstream) = (Project::new(), load::upstream().await);
    project.configure("wardpost.toml", &tables(&upstream, 0));
    for component in &components {
        project.save("swapped.wasm", component);
        project.run(&["check"]).await;
    }
    let mut gateway = project.serve().await;
    let load = Load::start(&gateway.url, CONNECTIONS, &json!({"path": "/workspace/notes.md"}));
    sleep(CALM).await;

    let (mut swapping, mut calm, mut rest) = (Samples::default(), Samples::default(), load.take());
    let (mut cached, mut memory) = (Vec::new(), Vec::new());
    for round in 0..SWAPS / ROUND {
        for turn in 0..ROUND {
            cached.push(swap(&project, &mut gateway, &components[(round * ROUND + turn) % 4]).await);
        }
        memory.push(gateway.resident_mebibytes());
        swapping.add(load.take());
        // Each kind of component has the same share of the calm as of the swaps.
        for turn in 0..2 {
            swap(&project, &mut gateway, &components[((round + 1) * ROUND + 2 + turn) % 4]).await;
            rest.add(load.take());
            sleep(CALM).await;
            calm.add(load.take());
        }
    }

    let mut settings = Vec::new();
    for rule in 1..=20 {
        settings.push(
            until_live(&mut gateway, || project.configure("wardpost.toml", &tables(&upstream, rule))).await,
        );
    }
    let (mut compiles, mut news) = (Vec::new(), Vec::new());
    for mark in (2..12).step_by(2) {
        compiles.push(compile_time(&project, &variant("injection-guard", mark)).await);
        news.push(swap(&project, &mut gateway, &variant("injection-guard", mark + 1)).await);
    }
    rest.add(load.take());

    let mut report = Report::default();
    let tallies = [&swapping, &calm, &rest];
    report.figure("calls", tallies.iter().map(|samples| samples.times.len()).sum::<usize>() as f64, "");
    report.at_most("failed calls", tallies.iter().map(|samples| samples.failed).sum::<u32>().into(), "", 0.0);
    let (early, last) = (memory[0], memory[memory.len() - 1]);
    report.figure("memory after swap 50", early, "MiB");
    report.at_most("memory after swap 500, over that", last / early, "x", 1.15);
    let calm_p99 = quantile(&mut calm.times, 0.99);
    report.figure("p99 without swapping", calm_p99, "ms");
    report.at_most("p99 while swapping, over that", quantile(&mut swapping.times, 0.99) / calm_p99, "x", 3.0);
    for (what, times) in [("a cached component", &mut cached), ("a setting", &mut settings)] {
        report.figure(&format!("save to live, {what}, median"), quantile(times, 0.5), "ms");
        report.at_most(&format!("save to live, {what}, slowest"), quantile(times, 1.0), "ms", 300.0);
    }
    let compile = quantile(&mut compiles, 0.5);
    report.figure("compiling the injection guard, median", compile, "ms");
    report.at_most("save to live, a new component, median", quantile(&mut news, 0.5), "ms", compile + 300.0);
    report
}
