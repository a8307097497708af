//! What a batch of records adds to the rollup.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;
use uuid::Uuid;
use wardpost_model::Event;

use crate::types::{SPANS, Tally, Topic};

/// A longer name is not counted, because PostgreSQL could not index it.
const NAME_BYTES: usize = 2400;

/// Roughly what a count, a tag or a chain takes in memory besides its name.
const ITEM_BYTES: usize = 64;

/// The counts, tags and delegation chains of some records.
#[derive(Default)]
pub(crate) struct Summary {
    bytes: usize,
    /// By topic and start, and then by name.
    minutes: BTreeMap<(Topic, i64), BTreeMap<String, Tally>>,
    pub(crate) tags: Vec<(String, i64)>,
    /// Each chain's latest record, and whether anything in it was stopped.
    pub(crate) chains: HashMap<String, (i64, bool)>,
}

/// The fields of a record, of any kind, that are digested.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields<'a> {
    time: Timestamp,
    kind: &'a str,
    verdict: &'a str,
    origin: &'a str,
    agent: Cow<'a, str>,
    call_id: Option<Uuid>,
    chain_id: Option<String>,
    plugin: Option<String>,
    reason: Option<String>,
    detail: serde_json::Value,
    alerts: Vec<Alert>,
    plugins: Vec<Trace<'a>>,
}

#[derive(Deserialize)]
struct Alert {
    plugin: Option<String>,
    reason: String,
    detail: serde_json::Value,
}

#[derive(Deserialize)]
struct Trace<'a> {
    name: &'a str,
    answer: &'a str,
    #[serde(default)]
    disagrees: bool,
    micros: i64,
}

/// When the call with this id was made, to the millisecond.
pub(crate) fn call_time(id: Uuid) -> Option<Timestamp> {
    let (seconds, nanoseconds) = id.get_timestamp()?.to_unix();
    Timestamp::new(seconds.try_into().ok()?, nanoseconds.try_into().ok()?).ok()
}

impl Summary {
    /// A body that is no record adds nothing; finding those is `verify`'s job.
    pub(crate) fn add_stored(&mut self, id: i64, body: &str) {
        if let Ok(record) = serde_json::from_str(body) {
            self.add_fields(id, record);
        }
    }

    /// Adds the record at position `id`.
    pub(crate) fn add(&mut self, id: i64, time: Timestamp, event: &Event) {
        let kind = event.kind();
        let Some(judged) = event.judged() else {
            return self.add_fields(id, Fields { kind, ..Fields::default() });
        };
        let decision = &judged.decision;
        let alerts = decision.alerts.iter().cloned();
        let plugins = judged.plugins.iter();
        let fields = Fields {
            time,
            kind,
            verdict: decision.verdict.as_str(),
            origin: judged.origin.as_str(),
            agent: Cow::Borrowed(&judged.agent),
            call_id: Some(judged.call_id),
            chain_id: judged.chain_id.clone(),
            plugin: decision.plugin.clone(),
            reason: decision.reason.clone(),
            detail: decision.detail.clone().into(),
            alerts: alerts
                .map(|it| Alert { plugin: Some(it.plugin), reason: it.reason, detail: it.detail.into() })
                .collect(),
            plugins: plugins
                .map(|it| Trace {
                    name: &it.name,
                    answer: it.answer,
                    disagrees: it.disagrees,
                    micros: it.micros.try_into().unwrap_or(i64::MAX),
                })
                .collect(),
        };
        self.add_fields(id, fields);
    }

    /// Roughly how much memory it holds.
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    fn add_tag(&mut self, tag: String, id: i64) {
        self.bytes += tag.len() + ITEM_BYTES;
        self.tags.push((tag, id));
    }

    fn add_fields(&mut self, id: i64, record: Fields<'_>) {
        let Fields { time, kind, verdict, .. } = record;
        let mut tags = Vec::new();
        match kind {
            "call" => {
                self.count(Topic::Verdict, verdict, time, 0);
                self.count(Topic::Agent, &record.agent, time, (verdict == "deny").into());
            }
            "result" => {
                if let Some(called) = record.call_id.and_then(call_time).filter(|_| record.origin == "result")
                {
                    self.count(Topic::Latency, "call", time, time.as_microsecond() - called.as_microsecond());
                }
            }
            _ => return self.add_tag(format!("kind {kind}"), id),
        }
        self.count(
            Topic::Latency,
            "judging",
            time,
            record.plugins.iter().map(|plugin| plugin.micros).fold(0, i64::saturating_add),
        );
        for plugin in &record.plugins {
            self.count(Topic::Plugin, plugin.name, time, plugin.micros);
            if plugin.answer == "failed" {
                self.count(Topic::Failure, plugin.name, time, 0);
            }
            if plugin.disagrees {
                self.count(Topic::Disagreement, plugin.name, time, 0);
                tags.push("disagreed".into());
            }
        }
        let alerts = record.alerts.iter().map(|alert| (&alert.reason, &alert.detail, &alert.plugin));
        let objection = record.reason.iter().map(|reason| (reason, &record.detail, &record.plugin));
        for (reason, detail, plugin) in objection.chain(alerts) {
            let tag = format!("reason {reason}");
            if !tags.contains(&tag) {
                self.count(Topic::Reason, reason, time, 0);
                tags.push(tag);
            }
            if detail["indicator"].is_string() {
                let indicator = json!([detail["indicator"], detail["feed"], detail["severity"], plugin]);
                self.count(Topic::Indicator, &indicator.to_string(), time, 0);
            }
        }
        tags.extend((verdict != "allow").then(|| format!("verdict {verdict}")));
        tags.extend(
            record
                .call_id
                .filter(|_| kind == "result" && !tags.is_empty())
                .map(|call| format!("call {call}")),
        );
        if let Some(chain) = record.chain_id {
            tags.push(format!("chain {chain}"));
            let (latest, is_stopped) = self.chains.entry(chain).or_default();
            (*latest, *is_stopped) = (id.max(*latest), *is_stopped || verdict != "allow");
        }
        tags.into_iter().for_each(|tag| self.add_tag(tag, id));
    }

    fn count(&mut self, topic: Topic, name: &str, time: Timestamp, value: i64) {
        let (one, (minute, _)) = (Tally { count: 1, total: value, most: value, last: time }, SPANS[0]);
        let names = self.minutes.entry((topic, time.as_second() / minute * minute)).or_default();
        match names.get_mut(name) {
            Some(tally) => tally.add(one),
            None if name.len() <= NAME_BYTES => {
                self.bytes += name.len() + ITEM_BYTES;
                names.insert(name.to_owned(), one);
            }
            None => {}
        }
    }

    /// By topic, span, start and name.
    pub(crate) fn tallies(&self) -> BTreeMap<(Topic, i64, i64, &str), Tally> {
        let mut tallies = BTreeMap::<_, Tally>::new();
        for (((topic, start), names), (span, _)) in
            self.minutes.iter().flat_map(|it| SPANS.map(|span| (it, span)))
        {
            for (name, tally) in names {
                tallies.entry((*topic, span, start / span * span, name.as_str())).or_default().add(*tally);
            }
        }
        tallies
    }
}
