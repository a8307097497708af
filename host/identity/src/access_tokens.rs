//! Says which person an access token names under one configuration, and remembers those that it has verified.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::RwLock;
use serde_json::Value;
use sha2::{Digest, Sha256};
use wardpost_model::config::{Auth, Config};
use wardpost_model::{Person, Principal, abridged, printable};

use crate::claims::Claims;
use crate::discovery::PublicKey;
use crate::error::TokenError;
use crate::issuer::{Issuer, Verified};

/// Several megabytes, and more tokens than one gateway's people hold at a time. One that is forgotten is verified again.
const REMEMBERED: usize = 16_384;

/// Enough of a token's groups for an operator to see how the issuer spells them.
const LOGGED_CHARACTERS: usize = 300;

/// The access tokens that one generation has verified. A reload starts with none.
pub struct AccessTokens {
    issuer: Arc<Issuer>,
    /// By their hashes.
    verified: RwLock<HashMap<[u8; 32], Entry>>,
}

struct Entry {
    principal: Principal,
    /// Its `exp`.
    expires: f64,
    key: Arc<PublicKey>,
}

fn now() -> f64 {
    Timestamp::now().as_duration().as_secs_f64()
}

impl AccessTokens {
    /// None has been verified yet.
    pub fn new(issuer: Arc<Issuer>) -> Self {
        Self { issuer, verified: RwLock::default() }
    }

    /// The issuer that they must be from.
    pub fn issuer(&self) -> &Arc<Issuer> {
        &self.issuer
    }

    /// Whether `bearer` has the three parts of a JWT, and so may be more than a wrong key.
    pub fn is_jwt(bearer: &str) -> bool {
        bearer.matches('.').count() == 2
    }

    /// The person that `token` names, if it has been verified, is in date, and its key has not been withdrawn.
    pub fn remembered(&self, token: &str) -> Option<Principal> {
        let (hash, verified) = (<[u8; 32]>::from(Sha256::digest(token)), self.verified.read());
        let entry =
            verified.get(&hash).filter(|entry| now() < entry.expires && self.issuer.has_key(&entry.key))?;
        Some(entry.principal.clone())
    }

    /// Verifies `token` under the generation's `config`, whose `[auth]` table is `auth`, and remembers it.
    pub async fn verify(&self, token: &str, auth: &Auth, config: &Config) -> Result<Principal, TokenError> {
        let audiences = audiences(auth, config);
        let verified =
            self.issuer.verified(token, &Vec::from_iter(audiences.iter().map(String::as_str))).await?;
        if !is_access_token(&verified) {
            return Err(TokenError::Invalid("is not an access token, but an ID token or the like"));
        }
        let Verified { claims, key, .. } = verified;
        // There is no leeway here, since a client only has to refresh its token a moment sooner.
        let expires = claims.get("exp").and_then(Value::as_f64).filter(|expires| now() < *expires);
        let expires = expires.ok_or(TokenError::Invalid("has expired"))?;
        let person = claims.person(auth, &config.groups);
        if person.groups.is_empty() {
            warn_of_no_groups(&person, &claims, auth);
        }
        let principal = Principal::from(person);
        self.remember(token, Entry { principal: principal.clone(), expires, key });
        Ok(principal)
    }

    fn remember(&self, token: &str, entry: Entry) {
        let (hash, mut verified) = (Sha256::digest(token).into(), self.verified.write());
        if verified.len() >= REMEMBERED {
            // Half is dropped at once, so that this walk is rare.
            let (now, mut room) = (now(), 0..REMEMBERED / 2);
            verified.retain(|_, entry| now < entry.expires && room.next().is_some());
        }
        verified.insert(hash, entry);
    }
}

/// What a token for this gateway may have in `aud`. An issuer that honours resource indicators puts the URL there that
/// the client connects to, and only `public_url` can vouch for that: anyone can send any `Host`.
fn audiences(auth: &Auth, config: &Config) -> Vec<String> {
    let paths = ["".into(), "/mcp".into()]
        .into_iter()
        .chain(config.upstreams.keys().map(|name| format!("/mcp/{name}")));
    let own = paths.filter_map(|path: String| Some(format!("{}{path}", config.gateway.public_url.as_ref()?)));
    let urls =
        own.chain(auth.audience.starts_with("http").then(|| auth.audience.trim_end_matches('/').into()));
    urls.flat_map(|url| [format!("{url}/"), url]).chain([auth.audience.clone()]).collect()
}

/// False for a token that shows itself to be of another kind. An ID token has the right `aud` if the gateway's audience
/// is also a client's id. Many issuers mark neither kind, so the lack of a mark proves nothing.
fn is_access_token(Verified { header, claims, .. }: &Verified) -> bool {
    let header_type = header.typ.as_deref().unwrap_or_default().to_ascii_lowercase();
    // Keycloak has `typ` among the claims, and Cognito `token_use`.
    let declared = claims.text("typ").or(claims.text("token_use")).unwrap_or_default().to_ascii_lowercase();
    let has = |claim| claims.get(claim).is_some();
    match (header_type.trim_start_matches("application/"), declared.as_str()) {
        ("logout+jwt" | "secevent+jwt", _) | (_, "id" | "refresh" | "offline" | "logout") => false,
        ("at+jwt", _) | (_, "bearer" | "access") => true,
        _ => !has("nonce") || has("scope") || has("scp"),
    }
}

fn warn_of_no_groups(person: &Person, claims: &Claims, auth: &Auth) {
    let (claim, listed) = (&auth.groups_claim, Vec::from_iter(claims.groups(auth)).join("`, `"));
    // This is what Entra ID sends in place of more than 200 groups.
    let is_overage = claims.get("hasgroups").is_some() || claims.get("_claim_names.groups").is_some();
    let why = match listed.is_empty() {
        true if is_overage => {
            "they are in too many groups for the issuer to list; have it list only those that are \
                               assigned to the application, or use roles"
                .into()
        }
        true => format!("their token lists no group in `{claim}`; see auth.groups_claim and auth.scopes"),
        false => format!("none of their groups is configured: `{}`", abridged(&listed, LOGGED_CHARACTERS)),
    };
    tracing::warn!("{} has no rights, because {why}", printable(&person.to_string()));
}
