//! What a batch of records adds to the rollup.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use serde_json::json;
use uuid::Uuid;
use wardpost_model::{AuditRecord, Event, Judged, Origin, Outcome, PluginAnswer, RecordHeader};

use crate::types::{Aggregate, Metric, SPANS};

/// A longer name is not counted, because PostgreSQL could not index it.
const NAME_BYTES: usize = 2400;

/// Roughly what a count, a tag or a chain takes in memory besides its name.
const ITEM_BYTES: usize = 64;

/// The counts, tags and delegation chains of some records.
#[derive(Default)]
pub(crate) struct Summary {
    bytes: usize,
    /// By metric and start, and then by name.
    minutes: BTreeMap<(Metric, i64), BTreeMap<String, Aggregate>>,
    pub(crate) tags: Vec<(String, i64)>,
    /// Each chain's latest record, and whether anything in it was stopped.
    pub(crate) chains: HashMap<String, (i64, bool)>,
}

/// When the call with this id was made, to the millisecond.
pub(crate) fn call_time(id: Uuid) -> Option<Timestamp> {
    let (seconds, nanoseconds) = id.get_timestamp()?.to_unix();
    Timestamp::new(seconds.try_into().ok()?, nanoseconds.try_into().ok()?).ok()
}

impl Summary {
    /// Adds the stored record at position `id`. A body that is no record adds nothing; finding those is `verify`'s job.
    pub(crate) fn add_stored(&mut self, id: i64, body: &str) {
        if let Ok(AuditRecord { time, event, .. }) = serde_json::from_str(body) {
            self.add(id, time, &event);
        } else if let Ok(RecordHeader { kind, .. }) = serde_json::from_str(body) {
            self.add_tag(format!("kind {kind}"), id);
        }
    }

    /// Adds the event that was recorded at `time` and position `id`.
    pub(crate) fn add(&mut self, id: i64, time: Timestamp, event: &Event) {
        let Some(judged) = event.judged() else { return self.add_tag(format!("kind {}", event.kind()), id) };
        let (verdict, is_call) = (judged.decision.verdict, matches!(event, Event::Call(_)));
        if is_call {
            self.count(Metric::Verdict, verdict.as_str(), time, 0);
            self.count(Metric::Agent, &judged.agent, time, (verdict == Outcome::Deny).into());
            if let Some(person) = &judged.person {
                self.count(
                    Metric::Person,
                    &json!([person.sub, person.name, person.groups]).to_string(),
                    time,
                    0,
                );
            }
        } else if let Some(called) = call_time(judged.call_id).filter(|_| judged.origin == Origin::Result) {
            self.count(Metric::Latency, "call", time, time.as_microsecond() - called.as_microsecond());
        }
        self.count_plugins(judged, time);
        let mut tags = self.count_reasons(judged, time);
        tags.extend(judged.plugins.iter().any(|plugin| plugin.disagrees).then(|| "disagreed".into()));
        tags.extend((verdict != Outcome::Allow).then(|| format!("verdict {}", verdict.as_str())));
        if !is_call && !tags.is_empty() {
            tags.push(format!("call {}", judged.call_id));
        }
        if let Some(chain) = &judged.chain_id {
            tags.push(format!("chain {chain}"));
            let (latest, is_stopped) = self.chains.entry(chain.clone()).or_default();
            (*latest, *is_stopped) = (id.max(*latest), *is_stopped || verdict != Outcome::Allow);
        }
        tags.into_iter().for_each(|tag| self.add_tag(tag, id));
    }

    /// Roughly how much memory it holds.
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    fn count_plugins(&mut self, judged: &Judged, time: Timestamp) {
        let mut total = 0_i64;
        for plugin in &judged.plugins {
            let micros = plugin.micros.try_into().unwrap_or(i64::MAX);
            total = total.saturating_add(micros);
            self.count(Metric::Plugin, &plugin.name, time, micros);
            if plugin.answer == PluginAnswer::Failed {
                self.count(Metric::Failure, &plugin.name, time, 0);
            }
            if plugin.disagrees {
                self.count(Metric::Disagreement, &plugin.name, time, 0);
            }
        }
        self.count(Metric::Latency, "judging", time, total);
    }

    /// Counts the reasons and threat indicators of a decision and its alerts, and returns a tag for each reason.
    fn count_reasons(&mut self, Judged { decision, .. }: &Judged, time: Timestamp) -> Vec<String> {
        let objection =
            decision.reason.iter().map(|reason| (reason, &decision.detail, decision.plugin.as_ref()));
        let alerts = decision.alerts.iter().map(|alert| (&alert.reason, &alert.detail, Some(&alert.plugin)));
        let mut tags = Vec::new();
        for (reason, detail, plugin) in objection.chain(alerts) {
            let tag = format!("reason {reason}");
            if !tags.contains(&tag) {
                self.count(Metric::Reason, reason, time, 0);
                tags.push(tag);
            }
            if let Some(indicator) = detail.get("indicator").filter(|indicator| indicator.is_string()) {
                let name = json!([indicator, detail.get("feed"), detail.get("severity"), plugin]);
                self.count(Metric::Indicator, &name.to_string(), time, 0);
            }
        }
        tags
    }

    fn add_tag(&mut self, tag: String, id: i64) {
        self.bytes += tag.len() + ITEM_BYTES;
        self.tags.push((tag, id));
    }

    fn count(&mut self, metric: Metric, name: &str, time: Timestamp, value: i64) {
        let (one, (minute, _)) = (Aggregate { count: 1, total: value, most: value, last: time }, SPANS[0]);
        let names = self.minutes.entry((metric, time.as_second() / minute * minute)).or_default();
        match names.get_mut(name) {
            Some(aggregate) => aggregate.add(one),
            None if name.len() <= NAME_BYTES => {
                self.bytes += name.len() + ITEM_BYTES;
                names.insert(name.to_owned(), one);
            }
            None => {}
        }
    }

    /// By metric, span, start and name.
    pub(crate) fn aggregates(&self) -> BTreeMap<(Metric, i64, i64, &str), Aggregate> {
        let mut aggregates = BTreeMap::<_, Aggregate>::new();
        for (((metric, start), names), (span, _)) in
            self.minutes.iter().flat_map(|it| SPANS.map(|span| (it, span)))
        {
            for (name, aggregate) in names {
                aggregates
                    .entry((*metric, span, start / span * span, name.as_str()))
                    .or_default()
                    .add(*aggregate);
            }
        }
        aggregates
    }
}
