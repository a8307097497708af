//! `/api/credentials`. No answer holds a value.

use axum::Json;
use http::StatusCode;
use jiff::Timestamp;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};
use wardpost_http_server::HttpError;
use wardpost_model::config::ToolGlob;
use wardpost_model::credentials::{Grant, check_id, check_value};
use wardpost_store::{CredentialChange, Expiry, SetMode};

use crate::agents;
use crate::console::{Answer, Console, State, bad_request, missing};
use crate::extract::{Body, Parameters, Path};

pub(crate) async fn list(console: State) -> Answer {
    Ok(Json(json!(console.store().credentials().await?)))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NewValue {
    value: String,
    #[serde(default, deserialize_with = "expiry")]
    expires: Expiry,
    mode: Option<SetMode>,
}

/// Null is never. A field that is left out does not come here.
fn expiry<'de, D: Deserializer<'de>>(field: D) -> Result<Expiry, D::Error> {
    Ok(Option::<Timestamp>::deserialize(field)?.map_or(Expiry::Never, Expiry::At))
}

pub(crate) async fn set(console: State, Path(id): Path<String>, Body(body): Body<Value>) -> Answer {
    // The parser's own complaint would quote a secret that was put in the wrong place.
    let NewValue { value, expires, mode } = serde_json::from_value(body).map_err(|_| {
        bad_request(
            "the body has a string `value`, and perhaps a time `expires` and a `mode` of `add` or `rotate`",
        )
    })?;
    check_id(&id).map_err(bad_request)?;
    check_value(&value).map_err(bad_request)?;
    if matches!(expires, Expiry::At(end) if end <= Timestamp::now()) {
        return Err(bad_request("`expires` has passed"));
    }
    let end = expires.after(console.store().credential(&id).await?.and_then(|old| old.expires));
    let (detail, new) =
        (json!({"id": id, "expires": end}), CredentialChange::Set { value, expires, mode, grant: None });
    let Json(mut answer) = change(&console, &id, "credential set", detail, new).await?;
    answer["expires"] = json!(end);
    Ok(Json(answer))
}

pub(crate) async fn grant(console: State, Path(id): Path<String>, Body(grant): Body<Grant>) -> Answer {
    ToolGlob::try_from(grant.tool.clone()).map_err(bad_request)?;
    if grant.agent.is_empty() || grant.arg.is_empty() {
        return Err(bad_request("a grant names an `agent`, a `tool` and an `arg`"));
    }
    agents::require(&console, &grant.agent).await?;
    change(
        &console,
        &id,
        "credential grant",
        json!({"id": id, "grant": grant}),
        CredentialChange::Grant(grant),
    )
    .await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Whose {
    agent: Option<String>,
}

pub(crate) async fn revoke(
    console: State,
    Path(id): Path<String>,
    Parameters(Whose { agent }): Parameters<Whose>,
) -> Answer {
    let detail = json!({"id": id, "agent": agent});
    change(
        &console,
        &id,
        "credential revoke",
        detail,
        agent.map_or(CredentialChange::Revoke, CredentialChange::Withdraw),
    )
    .await
}

async fn change(
    console: &Console,
    id: &str,
    action: &'static str,
    detail: Value,
    change: CredentialChange,
) -> Answer {
    let refusal = match change {
        CredentialChange::Set { mode: Some(SetMode::Add), .. } => HttpError(
            StatusCode::CONFLICT,
            format!("there is a credential `{id}` already; to replace its value, rotate it"),
        ),
        CredentialChange::Set { .. } => missing(format!("credential `{id}` to rotate. It has been revoked.")),
        _ => missing(format!("credential `{id}`, or no such grant of it")),
    };
    // What cannot be done is not recorded as done.
    if !console.store().can_change_credential(id, &change).await? {
        return Err(refusal);
    }
    console.record(action, detail).await?;
    if console.store().change_credential(id, change).await? {
        Ok(Json(json!({"id": id})))
    } else {
        Err(refusal)
    }
}
