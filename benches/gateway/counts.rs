//! What a gateway does for each call: plugin entries, statements, commits, system calls and context switches.

use crate::project::Gateway;

/// The names of the values of a [`Counts`]. Linux does not count `recv` and `send` as reads and writes.
const NAMES: [&str; 6] = [
    "plugin entries",
    "store statements",
    "store commits",
    "read system calls, other than recv",
    "write system calls, other than send",
    "context switches",
];

const METRICS: [&str; 3] = ["wardpost_plugin_entries", "wardpost_store_statements", "wardpost_store_commits"];

/// A reading of a gateway's counters, or the difference of two for each call. A counter that it lacks is NaN.
#[derive(Clone, Copy)]
pub(super) struct Counts(pub(super) [f64; NAMES.len()]);

impl Counts {
    pub(super) async fn read(gateway: &Gateway) -> Self {
        let text = reqwest::get(format!("{}/metrics", gateway.url)).await.unwrap().text().await.unwrap();
        let [entries, statements, commits] = METRICS.map(|name| {
            let samples = text.lines().filter(|line| line.starts_with(&format!("{name}_total")));
            let values = samples.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap());
            values.reduce(|sum, value| sum + value).unwrap_or(f64::NAN)
        });
        let process = gateway.process();
        let [reads, writes] = process.reads_and_writes();
        Self([entries, statements, commits, reads, writes, process.context_switches()])
    }

    pub(super) fn per_call_since(self, before: Self, calls: usize) -> Self {
        Self(std::array::from_fn(|index| (self.0[index] - before.0[index]) / calls as f64))
    }
}

/// Prints one contender's counts for each call, at each of these numbers of connections.
pub(super) fn print(contender: &str, columns: [(usize, Counts); 2]) {
    let heads = columns.map(|(connections, _)| format!("{:>16}", format!("{connections} at once")));
    println!("{:<40}{}", format!("{contender}, for each call"), heads.concat());
    for (index, name) in NAMES.into_iter().enumerate() {
        println!("  {name:<38}{}", columns.map(|(_, counts)| format!("{:>16.2}", counts.0[index])).concat());
    }
}
