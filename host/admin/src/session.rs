//! The dashboard's sessions. Each is a sealed secret in the store, named by a hash of its cookie, so any gateway knows it.

use http::uri::Authority;
use http::{HeaderMap, StatusCode};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use wardpost_control::Gateway;
use wardpost_generation::Generation;
use wardpost_http_server::HttpError;
use wardpost_identity::SignedIn;
use wardpost_model::Person;
use wardpost_operations::{Actor, OperationError, new_secret};

use crate::cookies::{self, Cookie, SameSite, SetCookie};

/// Also the longest that a person keeps a group which the issuer has taken from them.
const LIFETIME: SignedDuration = SignedDuration::from_hours(12);

/// How somebody logged in. It has no role, since that follows the configuration. This is a stored format.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Session {
    /// With the key of this fingerprint.
    Key(String),
    /// At the issuer.
    Issuer(SignedIn),
}

/// Browsers do not keep cookies apart by port, and gateways on one machine must not log each other out.
fn cookie_name(headers: &HeaderMap) -> String {
    let host = cookies::host(headers).parse::<Authority>().ok();
    format!("wardpost_{}", host.and_then(|host| host.port_u16()).unwrap_or_default())
}

fn stored_name(gateway: &Gateway, secret: &str) -> String {
    format!("session/{}", gateway.store().keyed_hash(&["session", secret]))
}

impl Session {
    /// Whose it is under `generation`. Nobody's, if its key or its issuer is gone.
    pub(crate) fn actor(&self, generation: &Generation) -> Option<Actor> {
        let config = generation.config();
        match self {
            Self::Key(fingerprint) => generation.authenticator().admin_with(fingerprint).map(Actor::from),
            Self::Issuer(signed_in) => {
                signed_in.person(config.auth.as_ref()?, &config.groups).map(Actor::Person)
            }
        }
    }

    /// Stores it, and returns its cookie.
    pub(crate) async fn start(
        &self,
        gateway: &Gateway,
        headers: &HeaderMap,
    ) -> Result<SetCookie, OperationError> {
        let (secret, ends) = (new_secret()?, Timestamp::now().checked_add(LIFETIME).unwrap_or_default());
        let value = serde_json::to_vec(self).unwrap_or_default();
        gateway.store().put_secret(&stored_name(gateway, &secret), &value, Some(ends)).await?;
        // A strict cookie would be missing at the end of the issuer's redirects. No link can make a change with a lax
        // one, because that takes a header.
        let same_site = if matches!(self, Self::Issuer(_)) { SameSite::Lax } else { SameSite::Strict };
        let name = &cookie_name(headers);
        Ok(Cookie { name, value: &secret, path: "/", lifetime: LIFETIME, same_site }.set(gateway, headers))
    }

    /// Whose session the request's cookie is.
    pub(crate) async fn find(gateway: &Gateway, headers: &HeaderMap) -> Result<Option<Actor>, HttpError> {
        let Some(secret) = cookies::get(headers, &cookie_name(headers)) else { return Ok(None) };
        let stored = gateway.store().secret(&stored_name(gateway, secret)).await?;
        let session = stored.and_then(|stored| serde_json::from_slice::<Self>(&stored.value).ok());
        Ok(session.and_then(|session| session.actor(&gateway.generation())))
    }

    /// Ends the session of the request's cookie, and returns the header that removes the cookie.
    pub(crate) async fn end(gateway: &Gateway, headers: &HeaderMap) -> Result<SetCookie, HttpError> {
        let name = &cookie_name(headers);
        // Reading first keeps made-up cookies from writing to the store.
        if let Some(stored) = cookies::get(headers, name).map(|secret| stored_name(gateway, secret))
            && gateway.store().secret(&stored).await?.is_some()
        {
            gateway.store().remove_secret(&stored).await?;
        }
        let (lifetime, same_site) = (SignedDuration::ZERO, SameSite::Strict);
        Ok(Cookie { name, value: "", path: "/", lifetime, same_site }.set(gateway, headers))
    }
}

/// The person who has signed in at the issuer in this request's browser, with or without a role. None if nobody has,
/// and status 403 if they are suspended.
pub async fn signed_in_person(gateway: &Gateway, headers: &HeaderMap) -> Result<Option<Person>, HttpError> {
    let Some(Actor::Person(person)) = Session::find(gateway, headers).await? else { return Ok(None) };
    refuse_suspended(gateway, &person).await?;
    Ok(Some(person))
}

pub(crate) async fn refuse_suspended(gateway: &Gateway, person: &Person) -> Result<(), HttpError> {
    let id = wardpost_model::Principal::from(person.clone());
    if gateway.store().suspensions().await?.contains_key(id.id()) {
        return Err(HttpError(StatusCode::FORBIDDEN, format!("{} ({id}) is suspended", person.name)));
    }
    Ok(())
}
