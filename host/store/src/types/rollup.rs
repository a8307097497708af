//! The questions that the rollup of the audit log answers, and its answers.

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use serde_json::value::RawValue;
use wardpost_model::config::ToolGlob;

/// The lengths of the periods that are counted, in seconds, each with how long its counts are kept.
pub(crate) const SPANS: [(i64, SignedDuration); 2] =
    [(60, SignedDuration::from_hours(3)), (3600, SignedDuration::from_hours(31 * 24))];

/// A quantity that the rollup counts, by name and over time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Metric {
    /// Calls by verdict.
    Verdict,
    /// Holds, denials and alerts by reason.
    Reason,
    /// Calls by agent. The value is 1 for a denial.
    Agent,
    /// Calls by the JSON array of the `sub`, the name and the groups of their person.
    Person,
    /// `judging`, the plugins' microseconds for one call or result; and `call`, those from a call to its result.
    Latency,
    /// Microseconds by plugin.
    Plugin,
    /// Failures by plugin.
    Failure,
    /// Disagreements by plugin in shadow mode.
    Disagreement,
    /// Matches by the JSON array of an indicator, its feed, its severity and its plugin. Older ones lack the last.
    Indicator,
}

impl Metric {
    /// Its name in the store, which must not change.
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Verdict => "verdict",
            Self::Reason => "reason",
            Self::Agent => "agent",
            Self::Person => "person",
            Self::Latency => "latency",
            Self::Plugin => "plugin",
            Self::Failure => "failure",
            Self::Disagreement => "disagreement",
            Self::Indicator => "indicator",
        }
    }
}

/// The count, sum and maximum of the occurrences of one name in a metric.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Aggregate {
    /// The number of occurrences.
    pub count: i64,
    /// The sum of their values.
    pub total: i64,
    /// The largest value.
    pub most: i64,
    /// The time of the latest.
    pub last: Timestamp,
}

impl Aggregate {
    pub(crate) fn add(&mut self, other: Self) {
        *self = Self {
            count: self.count + other.count,
            total: self.total.saturating_add(other.total),
            most: self.most.max(other.most),
            last: self.last.max(other.last),
        };
    }

    /// The mean value. None if there was no occurrence.
    pub fn mean(&self) -> Option<i64> {
        self.total.checked_div(self.count)
    }
}

/// A span of time that ends now, divided into equal steps.
#[derive(Clone, Copy, Debug)]
pub struct Period {
    /// When the first step starts, in seconds since 1970.
    pub start: i64,
    /// Seconds in a step: whole minutes, or whole hours.
    pub step: i64,
    /// How many steps there are.
    pub steps: i64,
}

impl Period {
    /// The period whose last step is under way now.
    pub fn ending_now(step: i64, steps: i64) -> Self {
        Self { start: (Timestamp::now().as_second() / step - steps + 1) * step, step, steps }
    }

    pub(crate) fn span(self) -> i64 {
        SPANS.into_iter().map(|(span, _)| span).rfind(|span| self.step % span == 0).unwrap_or(self.step)
    }
}

/// Which records to find: those that meet every condition given.
#[derive(Clone, Debug, Default)]
pub struct Search {
    /// The record's `kind`.
    pub kind: Option<String>,
    /// Its `agent`.
    pub agent: Option<String>,
    /// Matches its `tool`.
    pub tool: Option<ToolGlob>,
    /// Its `verdict`.
    pub verdict: Option<String>,
    /// Its `reason`, or that of one of its alerts.
    pub reason: Option<String>,
    /// Its `chain_id`.
    pub chain: Option<String>,
    /// Only those in which a plugin in shadow mode disagreed.
    pub disagreed: bool,
    /// Recorded before this.
    pub until: Option<Timestamp>,
    /// Before the record at this position.
    pub before: Option<i64>,
    /// The most to return.
    pub limit: usize,
}

impl Search {
    /// The tags that every match has, the rarest first.
    pub(crate) fn tags(&self) -> Vec<String> {
        let tag = |name, value: Option<&String>| value.map(|value| format!("{name} {value}"));
        let kind = self.kind.as_ref().filter(|kind| !["call", "result"].contains(&kind.as_str()));
        let verdict = self.verdict.as_ref().filter(|verdict| *verdict != "allow");
        let disagreed = self.disagreed.then(|| "disagreed".into());
        let tags = [tag("chain", self.chain.as_ref()), tag("kind", kind), disagreed];
        tags.into_iter()
            .chain([tag("reason", self.reason.as_ref()), tag("verdict", verdict)])
            .flatten()
            .collect()
    }
}

/// One page of the results of a search, newest first.
#[derive(Debug, Default, Serialize)]
pub struct SearchPage {
    /// The matching records, as they are stored.
    pub records: Vec<Box<RawValue>>,
    /// The `before` that goes on from here; none at the start of the log.
    pub next: Option<i64>,
    /// The time of the oldest record that was looked at. A search for something rare stops early, to stay quick.
    pub searched_to: Option<Timestamp>,
}

/// How much of one budget a run has used.
#[derive(Debug, Serialize)]
pub struct BudgetUsage {
    /// The plugin that keeps it.
    pub plugin: String,
    /// The plugin's name for it.
    pub name: String,
    /// How much is used.
    pub taken: i64,
    /// How much may be used.
    pub limit: i64,
}
