//! Results of 100 KB and 10 MB over HTTP: time for each kilobyte, and memory.

use std::net::SocketAddr;
use std::time::Duration;

use super::peers;
use super::projects::guarded;
use super::rounds::{ROUNDS, TURN};
use crate::report::{Report, median, quantile};
use crate::wire::client::Endpoint;
use crate::wire::results::SIZES;

pub(super) async fn measure(report: &mut Report, upstream: SocketAddr) {
    let [_, middle, largest] = SIZES;
    let project = guarded(upstream);
    // Compiling would set a peak of its own.
    project.run(&["check"]).await;
    let gateway = project.serve().await;
    let ours = Endpoint::new(gateway.address(), "/mcp/up");
    ours.load(1, 1, Duration::ZERO).await;
    let resting = gateway.resident_mebibytes();
    ours.load(1, largest, Duration::ZERO).await;
    let gained = (gateway.process().peak_mebibytes().unwrap() - resting) * f64::from(1 << 20);

    let nginx = peers::nginx(upstream).await;
    let endpoints = [Endpoint::new(upstream, "/mcp"), nginx.endpoint, ours];
    println!("{:<24}{:>12}{:>12}{:>12}", "HTTP, median ms", "direct", "nginx", "Wardpost");
    let mut times = Vec::new();
    for kilobytes in [middle, largest] {
        let mut rounds = [[0.0; 3]; ROUNDS];
        for turns in &mut rounds {
            for (endpoint, time) in endpoints.iter().zip(turns) {
                *time = quantile(&mut endpoint.load(1, kilobytes, TURN / 2).await, 0.5);
            }
        }
        let row = [0, 1, 2].map(|index| median(rounds.map(|turns| turns[index])));
        println!("{:<24}{}", format!("{kilobytes} KB"), row.map(|time| format!("{time:>12.2}")).concat());
        times.push((kilobytes as f64, row[2]));
    }
    for (kilobytes, time) in &times {
        report.at_most(
            &format!("{kilobytes} KB: time in all, for each KB"),
            time * 1000.0 / kilobytes,
            "µs",
            35.0,
        );
    }
    let tenfolds = (times[1].0 / times[0].0).log10();
    report.at_most("time, for ten times the size", (times[1].1 / times[0].1).powf(1.0 / tenfolds), "×", 12.0);
    report.at_most("peak memory above rest, over a 10 MB result", gained / (largest * 1000) as f64, "×", 6.0);
}
