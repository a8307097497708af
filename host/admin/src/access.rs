//! Says who makes a request to the dashboard or the admin API, and which role they have now.

use axum::Json;
use axum::extract::{FromRequestParts, Request};
use axum::middleware::Next;
use axum::response::Response;
use http::request::Parts;
use http::{HeaderMap, StatusCode};
use serde::Serialize;
use utoipa::ToSchema;
use wardpost_control::Gateway;
use wardpost_generation::Generation;
use wardpost_http_server::{HttpError, bearer, mark_authenticated, unauthorized};
use wardpost_identity::TokenError;
use wardpost_model::config::Role;
use wardpost_operations::{Actor, Operator};

use crate::error::{ApiError, ApiResult};
use crate::schemas;
use crate::session::{Session, refuse_suspended};
use crate::state::State;

/// A page of another origin cannot send this header unless CORS allows it, which it never does here.
const CSRF_HEADER: &str = "wardpost-dashboard";

/// Someone who is authenticated and has a role. As an extractor, it is whoever [`authenticate`] let in.
#[derive(Clone)]
pub(crate) struct Admin {
    /// Carries out operations in their name.
    pub(crate) operator: Operator,
    role: Role,
    /// Whether they showed an access token of the issuer.
    has_token: bool,
}

impl Admin {
    /// Who makes a request: status 401 if that is nobody, and 403 if they have no role. One that has a bearer key or
    /// token is judged by that alone.
    pub(crate) async fn of(gateway: &Gateway, headers: &HeaderMap) -> Result<Self, HttpError> {
        let generation = gateway.generation();
        let actor = match bearer(headers) {
            Some(credential) => bearer_actor(&generation, credential).await?,
            None => Session::find(gateway, headers).await?,
        };
        let actor = actor.ok_or_else(|| unauthorized("admin"))?;
        let mut has_token = false;
        if let Actor::Person(person) = &actor {
            refuse_suspended(gateway, person).await?;
            has_token = bearer(headers).is_some();
        }
        let role = actor.role(generation.config()).ok_or_else(|| {
            let cause =
                format!("{actor} is in no group that has a `role`, and this needs at least the role `view`");
            HttpError(StatusCode::FORBIDDEN, cause)
        })?;
        // A person's MCP client holds this same token, so an agent may have it too.
        let role = if has_token { Role::View } else { role };
        let operator = Operator::under(generation.config(), gateway.store().clone(), &actor);
        Ok(Self { operator, role, has_token })
    }

    /// Fails with status 403 unless their role includes `needed`.
    pub(crate) fn require(&self, needed: Role) -> Result<(), HttpError> {
        if self.role >= needed {
            return Ok(());
        }
        let has = match self.has_token {
            true => "an access token gives only `view`, because agents hold such tokens too; sign in to the \
                     dashboard, or use a named key"
                .into(),
            false => format!("{} has `{}`", self.operator.name(), self.role.as_str()),
        };
        Err(HttpError(StatusCode::FORBIDDEN, format!("this needs the role `{}`, and {has}", needed.as_str())))
    }
}

async fn bearer_actor(generation: &Generation, credential: &str) -> Result<Option<Actor>, HttpError> {
    if let Some(key) = generation.authenticator().admin(credential) {
        return Ok(Some(key.into()));
    }
    let config = generation.config();
    let Some((issuer, auth)) = generation.issuer().zip(config.auth.as_ref()) else { return Ok(None) };
    match issuer.verify(credential.trim(), &[&auth.audience]).await {
        Ok(claims) => Ok(Some(Actor::Person(claims.person(auth, &config.groups)))),
        Err(TokenError::Invalid(_)) => Ok(None),
        Err(TokenError::Issuer(error)) => Err(HttpError(StatusCode::SERVICE_UNAVAILABLE, error.to_string())),
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Admin {
    type Rejection = HttpError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, HttpError> {
        parts.extensions.get().cloned().ok_or_else(|| unauthorized("admin"))
    }
}

pub(crate) fn check_csrf_header(headers: &HeaderMap) -> Result<(), HttpError> {
    let cause = "a change made with the login cookie needs the header `Wardpost-Dashboard`";
    headers.get(CSRF_HEADER).map(drop).ok_or_else(|| HttpError(StatusCode::FORBIDDEN, cause.into()))
}

/// Middleware that lets through only those who have a role. Each route then checks for its own.
pub(crate) async fn authenticate(
    state: State,
    mut request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    let admin = Admin::of(&state.gateway, request.headers()).await?;
    mark_authenticated(&request);
    if !request.method().is_safe() && bearer(request.headers()).is_none() {
        check_csrf_header(request.headers())?;
    }
    request.extensions_mut().insert(admin);
    // On its own task, so that a change is carried through even if the client leaves.
    tokio::spawn(next.run(request))
        .await
        .map_err(|error| HttpError(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into())
}

/// Who asks, and what they may do.
#[derive(Serialize, ToSchema)]
pub(crate) struct Me {
    /// What the audit log calls them.
    name: String,
    #[schema(schema_with = schemas::role)]
    role: Role,
    /// The agents and people whose calls they may not approve or allow, since those are their own.
    own: Vec<String>,
}

pub(crate) async fn me(_: State, Admin { operator, role, .. }: Admin) -> ApiResult<Me> {
    Ok(Json(Me { name: operator.name().into(), role, own: operator.own_callers().to_vec() }))
}
