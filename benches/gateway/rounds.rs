//! Measures contenders in turn with 1 KB calls over HTTP: calls a second, latency and cost.

use std::time::{Duration, Instant};

use super::counts::{self, Counts};
use crate::process::Process;
use crate::project::Gateway;
use crate::report::{median, quantile};
use crate::wire::client::Endpoint;

/// Contenders take turns, so that a slow spell of the machine falls on all of them. Figures are medians over rounds.
pub(super) const ROUNDS: usize = 7;
pub(super) const TURN: Duration = Duration::from_secs(1);

const CONNECTIONS: usize = 32;

/// A server that is measured.
pub(super) struct Contender<'a> {
    pub(super) name: &'static str,
    pub(super) endpoint: Endpoint,
    /// None for the upstream, which is a thread of the benchmark.
    pub(super) process: Option<Process>,
    /// Set for Wardpost, whose counts are read too.
    pub(super) gateway: Option<&'a Gateway>,
}

/// One contender's figures in one round.
pub(super) struct Turn {
    pub(super) rate: f64,
    cpu_micros: f64,
    pub(super) median_micros: f64,
    p99_micros: f64,
    /// For each call, at [`CONNECTIONS`] and at one.
    counts: Option<[Counts; 2]>,
}

/// Each round's turns, in the order of the contenders.
pub(super) struct Rounds(Vec<Vec<Turn>>);

impl<'a> Contender<'a> {
    pub(super) fn wardpost(name: &'static str, gateway: &'a Gateway, path: &'static str) -> Self {
        let endpoint = Endpoint::new(gateway.address(), path);
        Self { name, endpoint, process: Some(gateway.process()), gateway: Some(gateway) }
    }

    fn cpu_time(&self) -> Duration {
        self.process.map(Process::cpu_time).unwrap_or_default()
    }

    async fn counts(&self) -> Option<Counts> {
        Some(Counts::read(self.gateway?).await)
    }

    /// Work that a contender puts off is its own cost, and must not fall in the next turn.
    async fn until_idle(&self) {
        let mut used = self.cpu_time();
        loop {
            tokio::time::sleep(TURN / 8).await;
            if std::mem::replace(&mut used, self.cpu_time()) == used {
                return;
            }
        }
    }

    async fn turn(&self) -> Turn {
        let (first, cpu_before, started) = (self.counts().await, self.cpu_time(), Instant::now());
        let calls = self.endpoint.load(CONNECTIONS, 1, TURN).await.len();
        let rate = calls as f64 / started.elapsed().as_secs_f64();
        self.until_idle().await;
        let (cpu, second) = (self.cpu_time() - cpu_before, self.counts().await);
        let mut alone = self.endpoint.load(1, 1, TURN).await;
        self.until_idle().await;
        let counts = first.zip(second).zip(self.counts().await).map(|((first, second), third)| {
            [second.per_call_since(first, calls), third.per_call_since(second, alone.len())]
        });
        Turn {
            rate,
            cpu_micros: cpu.as_secs_f64() * 1e6 / calls as f64,
            median_micros: quantile(&mut alone, 0.5) * 1000.0,
            p99_micros: quantile(&mut alone, 0.99) * 1000.0,
            counts,
        }
    }
}

impl Rounds {
    /// Warms the contenders up, measures them, and prints their figures under `title`.
    pub(super) async fn run(title: &str, contenders: &[Contender<'_>]) -> Self {
        for contender in contenders {
            contender.endpoint.load(CONNECTIONS, 1, TURN).await;
        }
        let mut rounds = Self(Vec::new());
        for _ in 0..ROUNDS {
            let turns = rounds.0.push_mut(Vec::new());
            for contender in contenders {
                turns.push(contender.turn().await);
            }
        }
        rounds.print(title, contenders);
        rounds
    }

    /// The median ratio of the `figure` of one contender to that of another, each given by its place.
    pub(super) fn ratio(&self, one: usize, other: usize, figure: fn(&Turn) -> f64) -> f64 {
        median(self.0.iter().map(|turns| figure(&turns[one]) / figure(&turns[other])))
    }

    fn median(&self, contender: usize, figure: impl Fn(&Turn) -> f64) -> f64 {
        median(self.0.iter().map(|turns| figure(&turns[contender])))
    }

    fn print(&self, title: &str, contenders: &[Contender<'_>]) {
        println!("{title:<24}{:>12}{:>16}{:>12}{:>12}", "calls/s", "CPU µs a call", "median µs", "p99 µs");
        for (index, Contender { name, .. }) in contenders.iter().enumerate() {
            let of = |figure: fn(&Turn) -> f64| self.median(index, figure);
            let (rate, cpu) = (of(|it| it.rate), of(|it| it.cpu_micros));
            let (usual, slow) = (of(|it| it.median_micros), of(|it| it.p99_micros));
            println!("{name:<24}{rate:>12.0}{cpu:>16.0}{usual:>12.0}{slow:>12.0}");
        }
        for (index, contender) in contenders.iter().enumerate().filter(|(_, it)| it.gateway.is_some()) {
            let column = |load: usize| {
                Counts(std::array::from_fn(|count| {
                    self.median(index, |it| it.counts.unwrap()[load].0[count])
                }))
            };
            counts::print(contender.name, [(CONNECTIONS, column(0)), (1, column(1))]);
        }
    }
}
