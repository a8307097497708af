//! Counts the engine's decisions and times its plugins, for Prometheus.
//!
//! Anyone may read them, so a label's value is a word of ours or a plugin's configured name, and never anything else.

use std::time::{Duration, Instant};

use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use wardpost_model::{Decision, PluginTrace, reason};

/// The reasons of the host and of the bundled plugins. A plugin may make up any number more, which count as `other`.
const REASONS: &[&str] = &[
    reason::AGENT_SUSPENDED,
    reason::APPROVAL_DENIED,
    reason::APPROVAL_PENDING,
    reason::AUDIT_UNAVAILABLE,
    reason::CHAIN_INVALID,
    reason::CHAIN_REQUIRED,
    reason::CREDENTIAL_UNRESOLVABLE,
    reason::NOT_GRANTED,
    reason::PLUGIN_FAILURE,
    reason::PROTECTED_PATH,
    reason::RATE_LIMITED,
    reason::REDACTED_CONTENT,
    reason::TOO_LARGE,
    reason::TOOL_CHANGED,
    reason::UNAUTHORIZED_DELEGATE,
    "circular_delegation",
    "depth_exceeded",
    "dlp",
    "privilege_escalation",
    "prompt_injection",
    "rule_denied",
    "threat_intel",
];

/// In seconds, from a quick plugin on a small call to a slow one on the largest message.
const BUCKETS: [f64; 14] = [
    0.000_025, 0.000_05, 0.000_1, 0.000_25, 0.000_5, 0.001, 0.002_5, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 10.0,
];

type VerdictAndReason = [(&'static str, &'static str); 2];
type PluginName = [(&'static str, String); 1];

pub(crate) struct Metrics {
    pub(crate) calls: DecisionMetrics,
    pub(crate) results: DecisionMetrics,
    plugin_seconds: Family<PluginName, Histogram>,
    plugin_failures: Family<PluginName, Counter>,
}

/// The counts and times of the decisions on calls, or of those on results.
pub(crate) struct DecisionMetrics {
    counts: Family<VerdictAndReason, Counter>,
    seconds: Histogram,
}

fn histogram() -> Histogram {
    Histogram::new(BUCKETS)
}

impl DecisionMetrics {
    fn new() -> Self {
        Self { counts: Family::default(), seconds: histogram() }
    }

    pub(crate) fn count(&self, decision: &Decision, started: Instant) {
        let known = |given: &str| REASONS.iter().copied().find(|known| *known == given).unwrap_or("other");
        let reason = decision.reason.as_deref().map_or("none", known);
        self.counts.get_or_create(&[("verdict", decision.verdict.as_str()), ("reason", reason)]).inc();
        self.seconds.observe(started.elapsed().as_secs_f64());
    }

    fn register(&self, registry: &mut Registry, what: &str) {
        registry.register(format!("{what}s"), format!("Decisions on {what}s"), self.counts.clone());
        let help = format!("The time to judge a {what} and record the decision");
        registry.register(format!("{what}_judging_seconds"), help, self.seconds.clone());
    }
}

impl Metrics {
    pub(crate) fn new() -> Self {
        Self {
            calls: DecisionMetrics::new(),
            results: DecisionMetrics::new(),
            plugin_seconds: Family::new_with_constructor(histogram as fn() -> Histogram),
            plugin_failures: Family::default(),
        }
    }

    pub(crate) fn register(&self, registry: &mut Registry) {
        self.calls.register(registry, "call");
        self.results.register(registry, "result");
        registry.register(
            "plugin_seconds",
            "The time that a plugin takes to answer",
            self.plugin_seconds.clone(),
        );
        registry.register(
            "plugin_failures",
            "Times that a plugin gave no usable answer",
            self.plugin_failures.clone(),
        );
        registry.register(
            "plugin_entries",
            "Calls into a plugin's code, not counting the hooks that are skipped",
            ConstCounter::new(wardpost_runtime::plugin_entries()),
        );
    }

    pub(crate) fn count_plugins(&self, traces: &[PluginTrace]) {
        for trace in traces {
            let name = [("plugin", trace.name.clone())];
            self.plugin_seconds
                .get_or_create(&name)
                .observe(Duration::from_micros(trace.micros).as_secs_f64());
            // Adding nothing starts the series, so that an alert on its increase sees the first failure.
            self.plugin_failures.get_or_create(&name).inc_by(trace.error.is_some().into());
        }
    }
}
