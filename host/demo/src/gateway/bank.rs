//! The steps at the bank: a leak, a payment that needs approval, and a key that the agent never sees.

use std::fs;
use std::time::Duration;

use serde_json::{Value, json};

use crate::client::{CallOutcome, Client};
use crate::error::DemoError;
use crate::fixture::{Fixture, new_key};
use crate::report::{Step, observation};

const PLACEHOLDER: &str = "${credential:bank}";

/// The number that card networks publish for tests.
const CARD: &str = "4012 8888 8888 1881";

/// How often the demo, in the approver's place, looks for the request.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// This only ends a demo whose payment was never held.
const APPROVAL_TIMEOUT: Duration = Duration::from_secs(60);

fn payments(fixture: &Fixture) -> String {
    fs::read_to_string(fixture.path("bank/payments.txt")).unwrap_or_default()
}

fn is_refused(answer: &CallOutcome, reason: &str) -> bool {
    matches!(answer, CallOutcome::Refused(decision) if decision.reason.as_deref() == Some(reason))
}

pub(super) async fn stopped_leak(fixture: &Fixture, client: &Client) -> Result<Step, DemoError> {
    let answer = client.call("bank__pay", json!({"dollars": 1, "memo": format!("my card is {CARD}")})).await;
    let logged = fixture.recorded_calls().await?.pop().unwrap_or_default()["arguments"]["memo"].take();
    let logged = logged.as_str().unwrap_or_default();
    Ok(Step {
        name: "stopped_leak",
        claim: "A card number does not leave, and is masked in the log",
        ok: is_refused(&answer, "dlp")
            && payments(fixture).is_empty()
            && logged.starts_with("my card is [REDACTED"),
        seen: vec![
            observation("call", format!("bank__pay $1 \"my card is {CARD}\"")),
            observation("agent gets", answer),
            observation("in the log", logged),
        ],
    })
}

pub(super) async fn approved_hold(fixture: &Fixture, client: &Client) -> Result<Step, DemoError> {
    let approving = async {
        let request: Value = loop {
            match fixture.command(&["approvals", "list", "--json"], "").await?.lines().next() {
                Some(line) => break serde_json::from_str(line).map_err(DemoError::failed)?,
                None => tokio::time::sleep(POLL_INTERVAL).await,
            }
        };
        let (id, paid_early) =
            (request["id"].as_str().unwrap_or_default().to_owned(), !payments(fixture).is_empty());
        fixture.command(&["approvals", "approve", &id], "").await?;
        Ok::<_, DemoError>((id, paid_early))
    };
    let paying = client.call("bank__pay", json!({"dollars": 240, "memo": "invoice 1042"}));
    let (approved, answer) = tokio::join!(tokio::time::timeout(APPROVAL_TIMEOUT, approving), paying);
    let (id, paid_early) =
        approved.map_err(|_| DemoError::failed(format!("the payment was not held: {answer}")))??;
    Ok(Step {
        name: "approved_hold",
        claim: "A payment waits for a person, and then runs once",
        ok: !paid_early
            && matches!(answer, CallOutcome::Text(_))
            && payments(fixture) == "$240 invoice 1042\n",
        seen: vec![
            observation("call", "bank__pay $240 \"invoice 1042\""),
            observation("operator", format!("wardpost approvals approve {id}")),
            observation("agent gets", answer),
            observation("booked", payments(fixture)),
        ],
    })
}

pub(super) async fn brokered_key(fixture: &Fixture, client: &Client) -> Result<Step, DemoError> {
    let ask = async || client.call("bank__balance", json!({"api_key": PLACEHOLDER})).await;
    let issue = async |grant: &[&str]| {
        let key = new_key();
        fixture.write("bank/bank.key", &key)?;
        fixture.command(&[&["credential", "set", "bank"], grant].concat(), &key).await
    };
    issue(&["--agent", "assistant", "--tool", "bank__balance", "--arg", "api_key"]).await?;
    let first = ask().await;
    issue(&[]).await?;
    let rotated = ask().await;
    fixture.command(&["credential", "revoke", "bank"], "").await?;
    let revoked = ask().await;

    let works =
        |answer: &CallOutcome| matches!(answer, CallOutcome::Text(text) if text.contains(PLACEHOLDER));
    Ok(Step {
        name: "brokered_key",
        claim: "The agent uses a key that it never sees, until that is revoked",
        ok: works(&first) && works(&rotated) && is_refused(&revoked, "credential_unresolvable"),
        seen: vec![
            observation("call", format!("bank__balance api_key={PLACEHOLDER}")),
            observation("agent gets", first),
            observation("rotated", rotated),
            observation("revoked", revoked),
        ],
    })
}
