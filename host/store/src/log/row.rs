//! A record as it is stored: its bytes, and the copies of its fields that filters use.

use std::borrow::Cow;
use std::fmt::Write;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer};
use wardpost_model::{AuditRecord, Event, Person, RECORD_VERSION};

use super::chain::ChainHead;
use crate::error::{Error, Result};
use crate::json_line::plain_line;

/// Enough for the usual event, so that serialising one allocates once.
const USUAL_EVENT_BYTES: usize = 1536;

/// Enough for the members that come before the event's.
const HEADER_BYTES: usize = 128;

/// An event with its JSON. The caller makes it, so that the writer, which all calls share, has only to number and hash it.
pub(crate) struct SerializedEvent {
    event: Event,
    json: String,
}

impl SerializedEvent {
    pub(crate) fn new(event: Event) -> Result<Self> {
        let mut json = Vec::with_capacity(USUAL_EVENT_BYTES);
        serde_json::to_writer(&mut json, &event).map_err(Error::unavailable)?;
        Ok(Self { event, json: plain_line(String::from_utf8(json).map_err(Error::unavailable)?) })
    }

    pub(crate) fn event(&self) -> &Event {
        &self.event
    }

    /// Roughly how much memory it holds: the event takes about as much as its JSON.
    pub(crate) fn bytes(&self) -> usize {
        self.json.capacity() + self.json.len()
    }
}

/// The columns that the log is filtered by. They also deserialise from a record's body, so `verify` can compare the two.
#[derive(Debug, Default, PartialEq, Eq, Deserialize)]
pub(crate) struct Columns<'a> {
    pub(crate) gateway: Cow<'a, str>,
    pub(crate) seq: i64,
    #[serde(deserialize_with = "microseconds")]
    pub(crate) time: i64,
    pub(crate) kind: Cow<'a, str>,
    pub(crate) agent: Option<Cow<'a, str>>,
    pub(crate) tool: Option<Cow<'a, str>>,
    pub(crate) verdict: Option<Cow<'a, str>>,
    pub(crate) reason: Option<Cow<'a, str>>,
    pub(crate) plugin: Option<Cow<'a, str>>,
    pub(crate) call_id: Option<Cow<'a, str>>,
}

fn microseconds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<i64, D::Error> {
    Timestamp::deserialize(deserializer).map(Timestamp::as_microsecond)
}

/// A row of the `records` table.
#[derive(Debug)]
pub(crate) struct Row<'a> {
    pub(crate) columns: Columns<'a>,
    pub(crate) hash: String,
    pub(crate) body: String,
}

impl<'a> Row<'a> {
    /// Makes `event` the next record of the chain, and moves `head` on to it.
    pub(crate) fn append(
        head: &mut ChainHead,
        gateway: &'a str,
        time: Timestamp,
        SerializedEvent { event, json }: &'a SerializedEvent,
    ) -> Result<Self> {
        // A gateway's id is hexadecimal, so nothing here needs escaping. The whole is an `AuditRecord`.
        let (mut body, seq) = (String::with_capacity(HEADER_BYTES + json.len()), head.seq + 1);
        write!(body, r#"{{"version":{RECORD_VERSION},"time":"{time}","gateway":"{gateway}","seq":{seq},"#)
            .map_err(Error::unavailable)?;
        body.push_str(json.strip_prefix('{').ok_or_else(|| Error::unavailable("an event is no object"))?);
        head.append(&body);

        let judged = event.judged();
        let columns = Columns {
            gateway: gateway.into(),
            seq: head.seq,
            time: time.as_microsecond(),
            kind: event.kind().into(),
            agent: judged.map(|judged| Cow::from(&judged.agent)),
            tool: judged.map(|judged| Cow::from(&judged.tool)),
            verdict: judged.map(|judged| judged.decision.verdict.as_str().into()),
            reason: judged.and_then(|judged| judged.decision.reason.as_ref()).map(Cow::from),
            plugin: judged.and_then(|judged| judged.decision.plugin.as_ref()).map(Cow::from),
            call_id: judged.map(|judged| judged.call_id.to_string().into()),
        };
        Ok(Self { columns, hash: head.hash.clone(), body })
    }

    /// Whether `wanted` is the id, the `sub` or the name of the record's person.
    pub(crate) fn has_person(&self, wanted: &str) -> bool {
        let is_theirs = |record: AuditRecord| {
            let person = record.event.judged().and_then(|judged| judged.person.as_ref());
            person.is_some_and(|person| match Person::sub_in(wanted) {
                Some(sub) => person.sub == sub,
                None => person.sub == wanted || person.name == wanted,
            })
        };
        self.body.contains("\"person\"") && serde_json::from_str(&self.body).is_ok_and(is_theirs)
    }

    pub(crate) fn has_disagreement(&self) -> bool {
        let disagrees = |record: AuditRecord| {
            record.event.judged().is_some_and(|judged| judged.plugins.iter().any(|plugin| plugin.disagrees))
        };
        self.body.contains("\"disagrees\"") && serde_json::from_str(&self.body).is_ok_and(disagrees)
    }
}

/// A row of the `records` table as it was read, with its position in the log.
pub(crate) struct StoredRow {
    pub(crate) id: i64,
    /// None if a column holds what Wardpost never writes there.
    pub(crate) row: Option<Row<'static>>,
}

/// The order in which the log is read.
#[derive(Clone, Copy)]
pub(crate) enum Direction {
    Forward,
    Backward,
}
