//! The store's tests, each on a real SQLite file and a real PostgreSQL server. Each `Store` stands for one process: it
//! has its own connections and chain.

#[macro_use]
mod site;

mod agents;
mod approvals;
mod budgets;
mod faults;
mod history;
mod listing;
mod pins;
mod pruning;
mod queueing;
mod records;
mod rollup;
mod runs;
mod shared_state;
mod tampering;
mod writing;

use serde_json::value::RawValue;
use uuid::Uuid;
use wardpost_model::{Decision, Event, Judged, Operation, Origin, Outcome};

use self::site::Site;
use crate::{AuditEntry, AuditLog, Filter, RunUpdate, Store, Verified};

fn intact<E>(records: u64, chains: u64) -> Result<Verified, E> {
    Ok(Verified { records, chains, ..Verified::default() })
}

fn judged(tool: &str, arguments: &str) -> Box<Judged> {
    let id = Uuid::now_v7();
    let decision = Decision {
        id,
        verdict: Outcome::Allow,
        reason: None,
        message: None,
        plugin: None,
        rule: None,
        generation: 1,
        detail: serde_json::Map::new(),
        alerts: Vec::new(),
    };
    Box::new(Judged {
        person: None,
        decision,
        call_id: id,
        agent: "coder".into(),
        tool: tool.into(),
        operation: Operation::Read,
        operation_from: wardpost_model::OperationSource::Default,
        operation_hint: None,
        working_folder: None,
        sent_as: None,
        origin: Origin::Arguments,
        arguments: Some(RawValue::from_string(arguments.into()).unwrap()),
        arguments_altered: None,
        arguments_sha256: None,
        run: "run".into(),
        labels: Vec::new(),
        labels_added: Vec::new(),
        chain_id: None,
        delegated_by: Vec::new(),
        findings: Vec::new(),
        findings_omitted: None,
        allowable: None,
        generation_sha256: "0".repeat(64),
        plugins: Vec::new(),
    })
}

fn call(tool: &str) -> AuditEntry {
    call_with(tool, "{}")
}

fn call_with(tool: &str, arguments: &str) -> AuditEntry {
    AuditEntry { event: Event::Call(judged(tool, arguments)), run: None }
}

fn call_in(run: &str, labels: &[&str]) -> AuditEntry {
    let labels = labels.iter().map(|label| (*label).to_owned()).collect();
    AuditEntry { run: Some(RunUpdate { id: run.into(), labels, markers: Vec::new() }), ..call("fs__read") }
}
