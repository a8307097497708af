//! Benchmarks of the real binary. Each prints its figures beside its targets, and exits 1 if it misses one.

#![expect(
    clippy::expect_used,
    clippy::unwrap_used,
    reason = "a benchmark that cannot run stops by panicking"
)]

mod crisis;
mod dashboard;
mod detect;
mod feed;
mod gateway;
mod load;
mod memory;
mod ordinary;
mod plans;
mod process;
mod project;
mod random;
mod report;
mod rules;
mod soak;
mod swap;
mod wire;

use std::process::ExitCode;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let names: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    let are_among = |parts: &[&str], known: &[&str]| parts.iter().all(|part| known.contains(part));
    let report = match names.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["crisis"] => crisis::run().await,
        ["dashboard"] => dashboard::run().await,
        ["detect"] => detect::run().await,
        ["feed"] => feed::run().await,
        ["gateway"] => gateway::run(&gateway::PARTS).await,
        ["gateway", ref parts @ ..] if are_among(parts, &gateway::PARTS) => gateway::run(parts).await,
        ["memory"] => memory::run(&memory::PARTS).await,
        ["memory", ref parts @ ..] if are_among(parts, &memory::PARTS) => memory::run(parts).await,
        ["ordinary"] => ordinary::run(&ordinary::PARTS).await,
        ["ordinary", ref parts @ ..] if are_among(parts, &ordinary::PARTS) => ordinary::run(parts).await,
        ["plans"] => plans::run(&plans::parts()),
        ["plans", ref parts @ ..] if are_among(parts, &plans::parts()) => plans::run(parts),
        ["rules"] => rules::run().await,
        ["soak"] => soak::run().await,
        ["swap"] => swap::run().await,
        [wire::upstream::ON_STDIO] => return wire::upstream::serve_stdio(),
        [ordinary::replay::ON_STDIO, steps] => return ordinary::replay::serve_stdio(steps),
        _ => {
            let [gateway, memory, ordinary, plans] =
                [&gateway::PARTS[..], &memory::PARTS, &ordinary::PARTS, &plans::parts()]
                    .map(|parts| parts.join("|"));
            eprintln!(
                "benchmarks: crisis, dashboard, detect, feed, gateway [{gateway}]..., memory [{memory}]..., ordinary [{ordinary}]..., plans [{plans}]..., rules, soak, swap"
            );
            return if names.is_empty() { ExitCode::SUCCESS } else { ExitCode::from(2) };
        }
    };
    report.finish()
}
