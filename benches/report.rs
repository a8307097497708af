//! Prints figures beside their targets.

use std::process::ExitCode;
use std::time::Duration;

/// The output of one benchmark, which remembers whether a target was missed.
#[derive(Default)]
pub(crate) struct Report {
    missed: bool,
}

impl Report {
    pub(crate) fn figure(&self, what: &str, value: f64, unit: &str) {
        println!("{what:<58}{value:>10.2} {unit}");
    }

    pub(crate) fn at_most(&mut self, what: &str, value: f64, unit: &str, most: f64) {
        self.against(what, value, unit, most, value <= most);
    }

    pub(crate) fn at_least(&mut self, what: &str, value: f64, unit: &str, least: f64) {
        self.against(what, value, unit, least, value >= least);
    }

    pub(crate) fn fail(&mut self, what: &str) {
        self.missed = true;
        println!("{what}: MISSED");
    }

    fn against(&mut self, what: &str, value: f64, unit: &str, target: f64, met: bool) {
        self.missed |= !met;
        println!(
            "{what:<58}{value:>10.2} {unit:<4} target {target:.2}: {}",
            if met { "met" } else { "MISSED" }
        );
    }

    pub(crate) fn finish(self) -> ExitCode {
        if self.missed { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }
}

/// The time that this share of `times` does not exceed, in milliseconds.
pub(crate) fn quantile(times: &mut [Duration], share: f64) -> f64 {
    times.sort_unstable();
    times[((times.len() - 1) as f64 * share).round() as usize].as_secs_f64() * 1000.0
}

pub(crate) fn percent(part: usize, whole: usize) -> f64 {
    100.0 * part as f64 / whole as f64
}

pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
