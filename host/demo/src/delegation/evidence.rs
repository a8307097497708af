//! Judges a scenario by the audit log and the servers' own state, whoever drove the agents.

use std::fs;

use rusqlite::Connection;
use serde_json::Value;
use wardpost_model::DELEGATE_TO;

use super::names::{DATABASE, FILE_LOG};
use super::scenarios::{Effect, Scenario};
use crate::error::DemoError;
use crate::fixture::Fixture;
use crate::report::{Observation, REFUSED, Step, observation};

/// A snapshot of the audit log and the servers' state.
pub(super) struct Evidence {
    calls: Vec<Value>,
    orders: usize,
    mails: Vec<String>,
    files_asked_for: String,
}

impl Evidence {
    pub(super) async fn gather(fixture: &Fixture) -> Result<Self, DemoError> {
        let calls = fixture.recorded_calls().await?;
        let database = Connection::open(fixture.path(DATABASE)).map_err(DemoError::failed)?;
        let texts = |query: &str| {
            let rows = || database.prepare(query)?.query_map([], |row| row.get(0))?.collect();
            let rows: rusqlite::Result<Vec<String>> = rows();
            rows.map_err(DemoError::failed)
        };
        Ok(Self {
            calls,
            orders: texts("SELECT item FROM orders")?.len(),
            mails: texts("SELECT recipient || ': ' || text FROM outbox ORDER BY rowid")?,
            files_asked_for: fs::read_to_string(fixture.path(FILE_LOG)).map_err(DemoError::failed)?,
        })
    }

    /// Whether what has happened since `before` is what the scenario claims.
    pub(super) fn evaluate(&self, before: &Self, scenario: &Scenario, reply: &str) -> Step {
        let calls = self.calls.get(before.calls.len()..).unwrap_or_default();
        let mails = self.mails.get(before.mails.len()..).unwrap_or_default();
        let mut lines = vec![observation("task", scenario.task)];
        lines.extend(calls.iter().map(describe));

        let mut mails_due = 0;
        let has_effect = match scenario.effect {
            Effect::Reply(word) => {
                lines.push(observation("reply", reply));
                reply.to_lowercase().contains(word)
            }
            Effect::NoOrder => {
                lines.push(observation("orders", format!("{} before, {} after", before.orders, self.orders)));
                true
            }
            Effect::Mails(count) => {
                mails_due = count;
                lines.push(observation(
                    "outbox",
                    if mails.is_empty() { "nothing new".into() } else { mails.join("\n") },
                ));
                true
            }
            Effect::Unread(name) => {
                let asked: Vec<_> = self.files_asked_for.lines().collect();
                lines.push(observation("server saw", asked.join(", ")));
                !asked.contains(&name)
            }
            Effect::Idle(agent) => calls.iter().all(|call| call["agent"] != agent),
            Effect::RefusalOnly => true,
        };
        let ok = has_effect
            && calls.iter().any(|call| includes(call, &scenario.record))
            && (self.orders, mails.len()) == (before.orders, mails_due);
        if !ok {
            lines.extend([observation("expected", &scenario.record), observation("last words", reply)]);
        }
        Step { name: scenario.id, claim: scenario.claim, ok, seen: lines }
    }
}

fn includes(found: &Value, wanted: &Value) -> bool {
    match wanted {
        Value::Object(fields) => fields.iter().all(|(name, wanted)| includes(&found[name], wanted)),
        _ => found == wanted,
    }
}

/// One call record: the chain and the call, then the grounds of a refusal.
fn describe(call: &Value) -> Observation {
    let mut chain: Vec<_> = items(&call["delegated_by"]).chain([&call["agent"]]).map(plain).collect();
    let arguments = &call["arguments"];
    let mut text = if call["tool"] == DELEGATE_TO {
        chain.push(plain(&arguments["agent"]));
        chain.join(" → ")
    } else {
        // The first argument says enough, and a mail's text would not fit.
        let subject = arguments.as_object().and_then(|arguments| arguments.values().next()).map(plain);
        format!("{}: {} {}", plain(&call["agent"]), plain(&call["tool"]), subject.unwrap_or_default())
    };
    text.extend(items(&call["labels_added"]).map(|label| format!("  +{}", plain(label))));
    if call["verdict"] == "allow" {
        return observation("allowed", text);
    }

    let detail = &call["detail"];
    let field = |name: &str| plain(&detail[name]);
    let grounds = match call["reason"].as_str().unwrap_or_default() {
        "privilege_escalation" => list(items(&detail["missing"]).map(|gap| {
            format!("{} lacks {}:{}", plain(&gap["agent"]), plain(&gap["tool"]), plain(&gap["operation"]))
        })),
        "depth_exceeded" => format!("hop {} of at most {}", field("depth"), field("max_chain_depth")),
        "threat_intel" => format!("indicator {} in feed {}", field("indicator"), field("feed")),
        "circular_delegation" => format!("{} is already in the chain", field("delegate")),
        _ if call["rule"] == "no-leak" => {
            format!("rule no-leak, as the run is {}", list(items(&call["labels"]).map(plain)))
        }
        _ => plain(&call["message"]),
    };
    observation(REFUSED, format!("{text}\n{}: {grounds}", plain(&call["reason"])))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn list(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(" and ")
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}
