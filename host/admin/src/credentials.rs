//! `/api/credentials`: sets, grants, lists and revokes credentials. No response holds a value.

use std::borrow::Cow;

use axum::Json;
use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use utoipa::openapi::{Object, RefOr, Schema};
use utoipa::{IntoParams, PartialSchema, ToSchema};
use wardpost_model::credentials;
use wardpost_operations::{CheckedGrant, NewValue};
use wardpost_store::{CredentialMetadata, Expiry, SetMode};

use crate::access::Admin;
use crate::agents::known_agents;
use crate::error::{ApiResult, bad_request};
use crate::extract::{Body, Parameters, Path};
use crate::openapi::List;
use crate::schemas;
use crate::state::State;

/// A credential, without its value.
#[derive(Serialize, ToSchema)]
pub(crate) struct Credential {
    id: String,
    version: i64,
    #[schema(value_type = String, format = DateTime)]
    set_at: Timestamp,
    #[schema(required, value_type = Option<String>, format = DateTime)]
    expires: Option<Timestamp>,
    #[schema(required, value_type = Option<String>, format = DateTime)]
    last_used: Option<Timestamp>,
    grants: Vec<Grant>,
}

/// An agent's right to have a credential filled into one argument.
#[derive(Deserialize, Serialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Grant {
    agent: String,
    /// A tool glob.
    tool: String,
    /// The name of an argument, or a JSON Pointer into the arguments.
    arg: String,
}

impl From<CredentialMetadata> for Credential {
    fn from(
        CredentialMetadata { id, version, set_at, expires, last_used, grants }: CredentialMetadata,
    ) -> Self {
        let grants =
            grants.into_iter().map(|credentials::Grant { agent, tool, arg }| Grant { agent, tool, arg });
        Self { id, version, set_at, expires, last_used, grants: grants.collect() }
    }
}

pub(crate) async fn list(state: State) -> ApiResult<List<Credential>> {
    Ok(Json(state.store().credentials().await?.into_iter().map(Credential::from).collect()))
}

/// A new value for a credential.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct SetCredentialRequest {
    #[schema(write_only)]
    value: String,
    /// Null for never. If it is left out, the expiry stays.
    #[serde(default, deserialize_with = "expiry")]
    #[schema(value_type = Option<String>, format = DateTime)]
    expires: Expiry,
    #[schema(schema_with = set_mode)]
    mode: Option<SetMode>,
}

/// Reads null as never. It is not called for a field that is left out.
fn expiry<'de, D: Deserializer<'de>>(field: D) -> Result<Expiry, D::Error> {
    Ok(Option::<Timestamp>::deserialize(field)?.map_or(Expiry::Never, Expiry::At))
}

fn set_mode() -> Object {
    let mut schema = schemas::string_enum(["add", "rotate"]);
    schema.description = Some(
        "`add` is refused with 409 if the credential exists, and `rotate` with 404 if it does not.".into(),
    );
    schema
}

/// A [`SetCredentialRequest`] whose parse error quotes nothing, since a secret may have been put in the wrong place.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub(crate) struct SecretRequest(SetCredentialRequest);

impl TryFrom<Value> for SecretRequest {
    type Error = &'static str;

    fn try_from(body: Value) -> Result<Self, Self::Error> {
        let expected =
            "it needs a string `value`, and may have a time `expires` and a `mode` of `add` or `rotate`";
        serde_json::from_value(body).map(Self).map_err(|_| expected)
    }
}

impl PartialSchema for SecretRequest {
    fn schema() -> RefOr<Schema> {
        SetCredentialRequest::schema()
    }
}

impl ToSchema for SecretRequest {
    fn name() -> Cow<'static, str> {
        SetCredentialRequest::name()
    }
}

/// The credential that was set.
#[derive(Serialize, ToSchema)]
pub(crate) struct CredentialSet {
    id: String,
    #[schema(required, value_type = Option<String>, format = DateTime)]
    expires: Option<Timestamp>,
}

pub(crate) async fn set(
    _: State,
    admin: Admin,
    Path(id): Path<String>,
    Body(request): Body<SecretRequest>,
) -> ApiResult<CredentialSet> {
    let SetCredentialRequest { value, expires, mode } = request.0;
    if matches!(expires, Expiry::At(end) if end <= Timestamp::now()) {
        return Err(bad_request("`expires` has passed"));
    }
    let expires = admin.operator.set_credential(&id, NewValue { value, expires, mode, grant: None }).await?;
    Ok(Json(CredentialSet { id, expires }))
}

/// The credential that was changed.
#[derive(Serialize, ToSchema)]
pub(crate) struct CredentialChanged {
    id: String,
}

pub(crate) async fn grant(
    state: State,
    admin: Admin,
    Path(id): Path<String>,
    Body(Grant { agent, tool, arg }): Body<Grant>,
) -> ApiResult<CredentialChanged> {
    let agents = known_agents(&state, &agent).await?;
    let grant = CheckedGrant::new(credentials::Grant { agent, tool, arg }, &agents)?;
    admin.operator.grant_credential(&id, grant).await?;
    Ok(Json(CredentialChanged { id }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub(crate) struct RevokeQuery {
    /// Withdraw only this agent's grants.
    agent: Option<String>,
}

pub(crate) async fn revoke(
    _: State,
    admin: Admin,
    Path(id): Path<String>,
    Parameters(RevokeQuery { agent }): Parameters<RevokeQuery>,
) -> ApiResult<CredentialChanged> {
    admin.operator.revoke_credential(&id, agent).await?;
    Ok(Json(CredentialChanged { id }))
}
