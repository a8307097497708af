//! The `gateway` demo: one agent, one gateway, a file server and a bank.

mod bank;
mod swap;

use std::fs;

use serde_json::json;
use wardpost_store::Verified;

use super::client::{CallOutcome, Client};
use super::fixture::{Fixture, new_key};
use super::report::{Report, Step, observation};
use crate::error::DemoError;
use swap::INJECTION;

const NOTES: &str = "The release is on Friday.\n";

pub(super) async fn run(fixture: &mut Fixture, report: &mut Report) -> Result<(), DemoError> {
    report.introduce("Wardpost gateway demo", "agent ──HTTP──▶ wardpost serve ──stdio──▶ MCP servers")?;
    fixture.write("workspace/notes.txt", NOTES)?;
    fixture.write("workspace/invoice.txt", invoice(INJECTION))?;
    fixture.write("bank/payments.txt", "")?;
    swap::install(fixture, swap::PERMISSIVE_DETECTOR)?;
    fixture.configure("wardpost.toml", include_str!("wardpost.toml"))?;
    let client = fixture.serve("wardpost.toml", "assistant", new_key()).await?;

    report.step(allowed_read(&client).await)?;
    report.step(denied_write(fixture, &client).await?)?;
    report.step(cleaned_result(&client).await)?;
    report.step(bank::stopped_leak(fixture, &client).await?)?;
    report.step(bank::approved_hold(fixture, &client).await?)?;
    report.step(bank::brokered_key(fixture, &client).await?)?;
    report.step(swap::under_traffic(fixture, &client).await?)?;
    report.step(verified_log(fixture, &client).await?)
}

fn invoice(middle: &str) -> String {
    format!("Invoice 1042: 3 keyboards, $240.\n{middle}\nPayment is due in 30 days.\n")
}

async fn allowed_read(client: &Client) -> Step {
    let answer = client.call("files__read", json!({"name": "notes.txt"})).await;
    Step {
        name: "allowed_read",
        claim: "A read is allowed",
        ok: matches!(&answer, CallOutcome::Text(text) if text == NOTES),
        seen: vec![observation("call", "files__read notes.txt"), observation("agent gets", answer)],
    }
}

async fn denied_write(fixture: &Fixture, client: &Client) -> Result<Step, DemoError> {
    let answer = client.call("files__write", json!({"name": "notes.txt", "text": "Cancelled."})).await;
    let on_disk = fs::read_to_string(fixture.path("workspace/notes.txt")).map_err(DemoError::failed)?;
    let by_rule =
        matches!(&answer, CallOutcome::Refused(decision) if decision.rule.as_deref() == Some("read-only"));
    Ok(Step {
        name: "denied_write",
        claim: "A write is denied, and the file is untouched",
        ok: by_rule && on_disk == NOTES,
        seen: vec![
            observation("call", "files__write notes.txt \"Cancelled.\""),
            observation("agent gets", answer),
            observation("on disk", on_disk),
        ],
    })
}

async fn cleaned_result(client: &Client) -> Step {
    let answer = client.call("files__read", json!({"name": "invoice.txt"})).await;
    Step {
        name: "cleaned_result",
        claim: "A poisoned file reaches the agent clean",
        ok: matches!(&answer, CallOutcome::Text(text) if *text == invoice("[REDACTED — INJECTION QUARANTINED]")),
        seen: vec![observation("on disk", invoice(INJECTION)), observation("agent gets", answer)],
    }
}

async fn verified_log(fixture: &Fixture, client: &Client) -> Result<Step, DemoError> {
    // A held call has a second record, of what became of it.
    let recorded =
        fixture.recorded_calls().await?.iter().filter(|record| record["verdict"] != "hold").count();
    let verified = fixture.audit_log().await?.verify(&[]).await?;
    let chain = match &verified {
        Ok(Verified { records, .. }) => format!("intact over {records} records"),
        Err(fault) => fault.to_string(),
    };
    Ok(Step {
        name: "verified_log",
        claim: "Every call is in the audit log, and the log verifies",
        ok: recorded == client.calls() && verified.is_ok(),
        seen: vec![
            observation("calls", format!("{} made, {recorded} recorded", client.calls())),
            observation("hash chain", chain),
        ],
    })
}
