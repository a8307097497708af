//! Signs a person in through their browser: OpenID Connect's authorization code flow, with PKCE.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::pin::Pin;

use http::header::AUTHORIZATION;
use http::{Request, StatusCode};
use oauth2::basic::{
    BasicErrorResponse, BasicRevocationErrorResponse, BasicTokenIntrospectionResponse, BasicTokenType,
};
use oauth2::{
    AsyncHttpClient, AuthType, AuthUrl, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointNotSet,
    EndpointSet, ExtraTokenFields, HttpRequest, HttpResponse, PkceCodeChallenge, PkceCodeVerifier,
    RedirectUrl, RequestTokenError, Scope, StandardRevocableToken, StandardTokenResponse, TokenResponse,
    TokenUrl,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use url::Url;
use wardpost_http_client::{FetchError, fetch};
use wardpost_model::config::{Auth, Group, is_secure_url};
use wardpost_model::{Person, abridged};

use crate::claims::Claims;
use crate::discovery::Metadata;
use crate::error::{IssuerError, TokenError};
use crate::issuer::Issuer;

/// Enough for an issuer's description of an error.
const CAUSE_CHARACTERS: usize = 300;

#[derive(Debug, Serialize, Deserialize)]
struct OpenIdFields {
    id_token: Option<String>,
}

impl ExtraTokenFields for OpenIdFields {}

type Client = oauth2::Client<
    BasicErrorResponse,
    StandardTokenResponse<OpenIdFields, BasicTokenType>,
    BasicTokenIntrospectionResponse,
    StandardRevocableToken,
    BasicRevocationErrorResponse,
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointSet,
>;

/// Wardpost's HTTP client, for the `oauth2` crate.
struct Http {
    ca_pem: Option<Vec<u8>>,
}

impl<'c> AsyncHttpClient<'c> for Http {
    type Error = FetchError;
    type Future = Pin<Box<dyn Future<Output = Result<HttpResponse, FetchError>> + Send + 'c>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(fetch(request, self.ca_pem.as_deref()))
    }
}

/// Why a sign-in failed. No message quotes a code or a token.
#[derive(Debug, thiserror::Error)]
pub enum SignInError {
    /// The configuration does not allow for one.
    #[error("{0}")]
    Unconfigured(String),
    /// The issuer refused it, or its answer does not belong to this sign-in.
    #[error("{0}")]
    Refused(String),
    /// The issuer could not be asked.
    #[error(transparent)]
    Issuer(#[from] IssuerError),
}

/// The unguessable values of one sign-in, which are the same at its start and at its end.
pub struct SignInSecrets {
    /// Ties the issuer's redirect to the browser that began.
    pub state: String,
    /// Ties the ID token to this sign-in.
    pub nonce: String,
    /// PKCE's code verifier, of 43 to 128 characters.
    pub verifier: String,
}

/// The query with which the issuer sends the browser back.
#[derive(Deserialize)]
pub struct AuthorizationResponse {
    /// The [`SignInSecrets::state`] that it was given.
    #[serde(default)]
    pub state: String,
    code: Option<String>,
    iss: Option<String>,
    error: Option<String>,
    error_description: Option<String>,
}

/// What a session keeps of a sign-in. It has the issuer's own names of groups, so that a change of `issuer_groups`
/// applies to it. This is a stored format.
#[derive(Serialize, Deserialize)]
pub struct SignedIn {
    issuer: String,
    client_id: Option<String>,
    /// The `sub`, the `name` and the claim that has the groups.
    claims: Map<String, Value>,
}

impl SignedIn {
    /// Who it is under this configuration. Nobody, if that has another issuer or client.
    pub fn person(&self, auth: &Auth, groups: &BTreeMap<String, Group>) -> Option<Person> {
        let is_current = self.issuer == auth.issuer && self.client_id == auth.client_id;
        Some(Claims::new(self.claims.clone()).ok().filter(|_| is_current)?.person(auth, groups))
    }
}

/// The gateway as a client of its issuer.
pub struct SignIn<'a> {
    issuer: &'a Issuer,
    auth: &'a Auth,
    metadata: Metadata,
    client: Client,
}

impl<'a> SignIn<'a> {
    /// Finds the issuer's endpoints. `redirect_uri` is where it sends browsers back to.
    pub async fn new(issuer: &'a Issuer, auth: &'a Auth, redirect_uri: String) -> Result<Self, SignInError> {
        let unconfigured = |cause: &str| SignInError::Unconfigured(cause.into());
        let id = auth.client_id.clone().ok_or_else(|| unconfigured("[auth] has no `client_id`"))?;
        let redirect_uri = RedirectUrl::new(redirect_uri)
            .map_err(|_| unconfigured("the gateway's address is no URL; set gateway.public_url"))?;
        let metadata = issuer.metadata().await?;
        let authorization = endpoint("authorization_endpoint", &metadata.authorization_endpoint)?;
        let mut client = oauth2::Client::new(ClientId::new(id))
            .set_auth_uri(AuthUrl::from_url(authorization))
            .set_token_uri(TokenUrl::from_url(endpoint("token_endpoint", &metadata.token_endpoint)?))
            .set_redirect_uri(redirect_uri);
        if let Some(variable) = &auth.client_secret_env {
            let secret = std::env::var(variable)
                .map_err(|_| unconfigured("the variable that `client_secret_env` names is not set"))?;
            let takes = |method| metadata.token_endpoint_auth_methods_supported.iter().any(|it| it == method);
            let is_in_body = takes("client_secret_post") && !takes("client_secret_basic");
            client = client
                .set_client_secret(ClientSecret::new(secret.trim().into()))
                .set_auth_type(if is_in_body { AuthType::RequestBody } else { AuthType::BasicAuth });
        }
        Ok(Self { issuer, auth, metadata, client })
    }

    /// Where to send the browser.
    pub fn authorization_url(&self, secrets: SignInSecrets) -> Url {
        let challenge =
            PkceCodeChallenge::from_code_verifier_sha256(&PkceCodeVerifier::new(secrets.verifier));
        let request = self.client.authorize_url(|| CsrfToken::new(secrets.state));
        let request = request.add_scopes(self.scopes()).add_extra_param("nonce", secrets.nonce);
        request.set_pkce_challenge(challenge).url().0
    }

    /// Some issuers give groups only for a scope, and others refuse a scope that they do not know.
    fn scopes(&self) -> Vec<Scope> {
        let supported = &self.metadata.scopes_supported;
        let is_listed = |scope: &&str| supported.iter().any(|it| it == scope);
        let standard = ["profile", "email"].into_iter().filter(|it| supported.is_empty() || is_listed(it));
        let for_groups = ["groups", self.auth.groups_claim.as_str()].into_iter().filter(is_listed);
        let configured = self.auth.scopes.iter().map(String::as_str);
        let mut seen = BTreeSet::new();
        let all = ["openid"].into_iter().chain(standard).chain(for_groups).chain(configured);
        all.filter(|scope| seen.insert(*scope)).map(|scope| Scope::new(scope.into())).collect()
    }

    /// Exchanges the code in `response`, and says who signed in.
    pub async fn finish(
        &self,
        response: AuthorizationResponse,
        secrets: SignInSecrets,
    ) -> Result<SignedIn, SignInError> {
        let AuthorizationResponse { state, code, iss, error, error_description } = response;
        if state != secrets.state || iss.is_some_and(|iss| iss != self.metadata.issuer) {
            return Err(refused("the answer is from another issuer, or for another sign-in"));
        }
        if let Some(error) = error {
            let description = error_description.map(|it| format!(": {it}")).unwrap_or_default();
            return Err(refused(format!("the issuer answered {error}{description}")));
        }
        let code = AuthorizationCode::new(code.ok_or_else(|| refused("the issuer sent no code"))?);
        let request =
            self.client.exchange_code(code).set_pkce_verifier(PkceCodeVerifier::new(secrets.verifier));
        let http = Http { ca_pem: self.issuer.ca_pem().map(Vec::from) };
        let tokens = request.request_async(&http).await.map_err(|error| match error {
            RequestTokenError::ServerResponse(error) => refused(format!("the issuer answered {error}")),
            RequestTokenError::Request(error) => IssuerError(error.to_string()).into(),
            RequestTokenError::Parse(..) | RequestTokenError::Other(_) => {
                IssuerError("answered the code with something other than tokens".into()).into()
            }
        })?;
        let id_token = tokens.extra_fields().id_token.as_deref();
        let id_token = id_token.ok_or_else(|| refused("the issuer sent no ID token"))?;
        let claims = self.verify_id_token(id_token, &secrets.nonce).await?;
        Ok(self.complete(claims, tokens.access_token().secret()).await)
    }

    async fn verify_id_token(&self, token: &str, nonce: &str) -> Result<Claims, SignInError> {
        let client_id = self.client.client_id().as_str();
        let claims = self.issuer.verify(token, &[client_id]).await.map_err(|error| match error {
            TokenError::Invalid(fault) => refused(format!("the ID token {fault}")),
            TokenError::Issuer(error) => error.into(),
        })?;
        if claims.text("nonce") != Some(nonce) || claims.text("azp").is_some_and(|party| party != client_id) {
            return Err(refused("the ID token is for another sign-in"));
        }
        Ok(claims)
    }

    /// Takes the name and the groups from the ID token's `claims`, or else from userinfo. Some issuers have groups only
    /// in an access token.
    async fn complete(&self, mut claims: Claims, access_token: &str) -> SignedIn {
        let name = |claims: &Claims| claims.person(self.auth, &BTreeMap::new()).name;
        let groups = |claims: &Claims| claims.get(&self.auth.groups_claim).cloned();
        if (groups(&claims).is_none() || name(&claims) == claims.sub())
            && self.metadata.userinfo_endpoint.is_some()
        {
            match self.userinfo(access_token).await {
                Ok(userinfo) => claims.complete(userinfo),
                Err(cause) => tracing::warn!("a sign-in goes without userinfo: {cause}"),
            }
        }
        let mut found = groups(&claims);
        if found.is_none()
            && let Ok(access) = self.issuer.verify(access_token, &[&self.auth.audience]).await
            && access.sub() == claims.sub()
        {
            found = groups(&access);
        }
        let kept = [
            (self.auth.groups_claim.clone(), found.unwrap_or_default()),
            ("sub".into(), claims.sub().into()),
            ("name".into(), name(&claims).into()),
        ];
        let (issuer, client_id) = (self.auth.issuer.clone(), self.auth.client_id.clone());
        SignedIn { issuer, client_id, claims: kept.into_iter().collect() }
    }

    async fn userinfo(&self, access_token: &str) -> Result<Map<String, Value>, IssuerError> {
        let failed = |cause: &dyn Display| IssuerError(cause.to_string());
        let request = Request::get(endpoint("userinfo_endpoint", &self.metadata.userinfo_endpoint)?.as_str())
            .header(AUTHORIZATION, format!("Bearer {access_token}"))
            .body(Vec::new())
            .map_err(|_| failed(&"sent an access token that fits no header"))?;
        let response = fetch(request, self.issuer.ca_pem()).await.map_err(|error| failed(&error))?;
        match response.status() {
            StatusCode::OK => {
                serde_json::from_slice(response.body()).map_err(|_| failed(&"answered with no JSON object"))
            }
            status => Err(failed(&format_args!("answered with HTTP status {status}"))),
        }
    }
}

fn endpoint(name: &str, url: &Option<String>) -> Result<Url, IssuerError> {
    let url = url.as_deref().filter(|url| is_secure_url(url)).and_then(|url| url.parse().ok());
    url.ok_or_else(|| IssuerError(format!("has no https `{name}` in its discovery document")))
}

fn refused(cause: impl Display) -> SignInError {
    SignInError::Refused(abridged(&cause.to_string(), CAUSE_CHARACTERS))
}
