//! A login in a browser: the authorization code grant, with PKCE.

use std::time::Duration;

use jiff::SignedDuration;
use oauth2::basic::BasicClient;
use oauth2::{AuthUrl, ClientId, CsrfToken, PkceCodeChallenge, Scope};
use serde::{Deserialize, Serialize};
use url::form_urlencoded;
use wardpost_model::{abridged, sha256_hex};
use wardpost_store::Store;

use crate::challenge::{Challenge, add_scopes};
use crate::client::Client;
use crate::connection::{self, Connection};
use crate::discovery::{Discovered, discover};
use crate::error::Error;
use crate::holder::Holder;
use crate::server::ProtectedServer;
use crate::token_endpoint::TokenEndpoint;
use crate::{issuer_pin, sealed};

/// Asks an OpenID Connect provider for a refresh token.
const OFFLINE_ACCESS: &str = "offline_access";

/// A login that waits for its browser to come back. It has no `Debug`, so that no log can show it.
#[derive(Serialize, Deserialize)]
pub struct PendingLogin {
    /// Where the browser is to go.
    pub url: String,
    /// The upstream's name. None for a URL that `wrap` was given.
    pub upstream: Option<String>,
    /// Who will use the connection.
    pub holder: Holder,
    /// The `state` that the browser must come back with.
    pub state: String,
    key: String,
    verifier: String,
    redirect_uri: String,
    /// Whether the authorization server has promised to name itself (RFC 9207).
    expects_issuer: bool,
    endpoint: TokenEndpoint,
    scopes: Vec<String>,
}

/// What a browser brings back from the authorization server.
pub struct Redirection(Vec<(String, String)>);

impl Redirection {
    /// Reads the query of the URL that it was sent to.
    pub fn parse(query: &str) -> Self {
        Self(form_urlencoded::parse(query.as_bytes()).into_owned().collect())
    }

    /// Which login it belongs to.
    pub fn state(&self) -> &str {
        self.get("state").unwrap_or_default()
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}

impl PendingLogin {
    /// How long a person has for it.
    pub const LIFETIME: Duration = Duration::from_secs(10 * 60);

    /// Finds the authorization server and a client at it. The browser will be sent back to `redirect_uri`.
    pub async fn begin(
        store: &Store,
        server: &ProtectedServer,
        holder: Holder,
        redirect_uri: &str,
    ) -> Result<Self, Error> {
        let Challenge { header, lacking } = Challenge::read(store, server, &holder).await?;
        let found = discover(server, header).await?;
        check_pkce(server, &found)?;
        issuer_pin::check(store, server, found.issuer()).await?;
        server.check_address(&found.metadata.token_endpoint).await?;
        let url = server.check_address(&found.metadata.authorization_endpoint).await?;

        let last: Option<Connection> = sealed::read(store, &connection::name(server, &holder)).await?;
        let scopes = choose_scopes(&found, &lacking, last.as_ref());
        let client = Client::for_login(server, &found, redirect_uri, &scopes).await?;
        // A missing secret should be noticed before anyone signs in.
        client.secret(server)?;

        let oauth = BasicClient::new(ClientId::new(client.id.clone())).set_auth_uri(AuthUrl::from_url(url));
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let mut request = oauth
            .authorize_url(CsrfToken::new_random)
            .set_pkce_challenge(challenge)
            .add_scopes(scopes.iter().cloned().map(Scope::new))
            .add_extra_param("redirect_uri", redirect_uri)
            .add_extra_param("resource", &found.resource);
        // OpenID Connect ignores that scope otherwise.
        if scopes.iter().any(|scope| scope == OFFLINE_ACCESS) {
            request = request.add_extra_param("prompt", "consent");
        }
        let (url, state) = request.url();
        Ok(Self {
            url: url.into(),
            upstream: server.name.clone(),
            key: server.key(&holder),
            holder,
            state: state.into_secret(),
            verifier: verifier.into_secret(),
            redirect_uri: redirect_uri.into(),
            expects_issuer: found.field("authorization_response_iss_parameter_supported") == true,
            endpoint: TokenEndpoint::new(&found, client),
            scopes,
        })
    }

    /// Trades the code in `answer` for tokens. The connection has not been saved.
    pub async fn finish(self, server: &ProtectedServer, answer: &Redirection) -> Result<Connection, Error> {
        let code = self.code_in(answer)?;
        if self.key != server.key(&self.holder) || !self.endpoint.fits(server) {
            return Err(Error::Setting("its settings changed during the login; start again".into()));
        }
        let tokens = self.endpoint.exchange_code(server, code, &self.verifier, &self.redirect_uri).await?;
        Ok(Connection::new(server, self.holder, self.endpoint, self.scopes, tokens))
    }

    fn code_in<'a>(&self, answer: &'a Redirection) -> Result<&'a str, Error> {
        if answer.state() != self.state {
            return Err(Error::Unusable("the answer has the `state` of another login".into()));
        }
        if answer.get("iss").map_or(self.expects_issuer, |issuer| issuer != self.endpoint.issuer) {
            let expected = abridged(&self.endpoint.issuer, 200);
            return Err(Error::Unusable(format!(
                "the answer does not name {expected} as its issuer (`iss`)"
            )));
        }
        if let Some(code) = answer.get("error") {
            let description =
                answer.get("error_description").map(|text| format!(" ({})", abridged(text, 300)));
            let advice = "; no scope was asked for, so it may need `scopes` in the upstream's `oauth` table";
            let detail = description.unwrap_or_default() + if self.scopes.is_empty() { advice } else { "" };
            return Err(Error::Refused { code: abridged(code, 40), detail });
        }
        answer.get("code").ok_or_else(|| Error::Unusable("the answer has no `code`".into()))
    }

    /// Keeps it for any gateway to [resume](Self::resume), but only for the browser that has the secret `browser`.
    /// `by` says who began it.
    pub async fn suspend(&self, store: &Store, browser: &str, by: &str) -> Result<(), Error> {
        let lifetime = SignedDuration::try_from(Self::LIFETIME).unwrap_or_default();
        sealed::write(store, &stored_name(&self.state, browser), &(self, by), Some(lifetime)).await
    }

    /// Takes the login that `answer` belongs to out of the store, with who began it. None if it is over, or another
    /// browser's.
    pub async fn resume(
        store: &Store,
        answer: &Redirection,
        browser: &str,
    ) -> Result<Option<(Self, String)>, Error> {
        let name = stored_name(answer.state(), browser);
        let Some(login) = sealed::read(store, &name).await? else { return Ok(None) };
        Ok(store.remove_secret(&name).await?.then_some(login))
    }
}

fn stored_name(state: &str, browser: &str) -> String {
    format!("oauth/pending/{}", sha256_hex(format!("{} {browser}", sha256_hex(state))))
}

/// The specification forbids a login at a server that does not say that it has PKCE. Some have it and do not say
/// so, which the operator vouches for by naming the issuer.
fn check_pkce(server: &ProtectedServer, found: &Discovered) -> Result<(), Error> {
    let cause = match &found.metadata.code_challenge_methods_supported {
        Some(methods) if methods.iter().any(|method| method == "S256") => return Ok(()),
        None if found.is_assumed || server.settings.issuer.is_some() => return Ok(()),
        Some(_) => "has no PKCE with S256",
        None => {
            "does not say that it has PKCE; if it has, give it as `issuer` in the upstream's `oauth` table"
        }
    };
    Err(Error::Unusable(format!("its authorization server {cause}")))
}

/// A login for scopes that were `lacking` also keeps those of the `last` one.
fn choose_scopes(found: &Discovered, lacking: &[String], last: Option<&Connection>) -> Vec<String> {
    let last = last.filter(|last| !lacking.is_empty() && last.endpoint.issuer == found.issuer());
    let mut scopes = Vec::new();
    let wanted = found.scopes.iter().chain(last.iter().flat_map(|last| &last.scopes)).chain(lacking);
    add_scopes(&mut scopes, wanted.map(String::as_str));
    if !scopes.is_empty() && found.metadata.scopes_supported.iter().flatten().any(|it| it == OFFLINE_ACCESS) {
        add_scopes(&mut scopes, [OFFLINE_ACCESS]);
    }
    scopes
}
