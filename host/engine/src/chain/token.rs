//! Chain tokens: JSON Web Tokens signed with EdDSA, and the keys that verify them.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::{SignedDuration, Timestamp};
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wardpost_model::config::Config;
use wardpost_model::{Call, Person, Principal, sha256_hex};
use wardpost_store::{Error, SigningKey, Store};

use crate::chain::ed25519;
use crate::chain::task::Task;

const ISSUER: &str = "wardpost";
const VERSION: u32 = 1;

/// Room for a chain of two hundred agents with the longest ids.
const TOKEN_BYTES: usize = 20 << 10;

/// What a token says.
#[derive(Serialize, Deserialize)]
pub(crate) struct Claims {
    version: u32,
    iss: String,
    /// The one agent that may present it: the last of `agents`.
    sub: String,
    /// The id of the decision that allowed this hop.
    jti: String,
    iat: i64,
    exp: i64,
    pub(crate) run: String,
    pub(crate) chain_id: String,
    agents: Vec<String>,
    task_sha256: String,
    /// Set if the first of `agents` is a person.
    #[serde(skip_serializing_if = "Option::is_none")]
    person: Option<PersonClaim>,
}

/// A person as their access token had them when they delegated.
#[derive(Serialize, Deserialize)]
struct PersonClaim {
    /// The issuer whose `sub` and groups these are.
    iss: String,
    #[serde(flatten)]
    person: Person,
}

impl Claims {
    /// Those who handed the work down, first to last, as `config` knows them now.
    pub(crate) fn delegators(&self, config: &Config) -> Vec<Principal> {
        let claim = self.person.as_ref().filter(|claim| Some(claim.iss.as_str()) == issuer_of(config));
        let person = claim.map(|claim| claim.person.under(config));
        let ids = self.agents.split_last().map_or(&[][..], |(_, delegators)| delegators);
        ids.iter().map(|id| Principal::in_chain(id, person.as_ref())).collect()
    }
}

fn issuer_of(config: &Config) -> Option<&str> {
    Some(config.auth.as_ref()?.issuer.trim_end_matches('/'))
}

fn ticket(hop: &str) -> String {
    format!("hop/{hop}")
}

fn new_key() -> Result<SigningKey, Error> {
    ed25519::generate()
        .ok_or_else(|| Error::Unavailable("the system gave no random bytes for a signing key".into()))
}

/// Sees that there is a key, which a worker may fetch before any token is signed, and that our master key opens it.
pub async fn prepare_signing_key(store: &Store) -> Result<(), Error> {
    store.check_master_key(None).await?;
    store.signing_key(new_key).await.map(drop)
}

/// Makes a new key the one that signs, and returns its id. With `revoke`, every token so far becomes invalid.
pub async fn rotate_signing_key(store: &Store, revoke: bool) -> Result<String, Error> {
    let key = new_key()?;
    store.rotate_signing_key(key.clone(), revoke).await.map(|()| key.id)
}

/// A signed token, and the ticket that keeps it valid.
pub(crate) struct IssuedToken {
    pub(crate) token: String,
    /// The token is valid only while the store has this.
    pub(crate) ticket: String,
}

/// Issues the token with which the worker of `task` acts under `call`.
pub(crate) async fn issue(
    store: &Store,
    call: &Call,
    task: &Task,
    config: &Config,
) -> Result<IssuedToken, Error> {
    let lifetime = SignedDuration::from_secs(config.delegation.token_seconds.into());
    let person = call.originator.person().cloned().zip(issuer_of(config));
    let now = Timestamp::now();
    let ends = now.checked_add(lifetime).unwrap_or(now);
    let claims = Claims {
        version: VERSION,
        iss: ISSUER.into(),
        sub: task.agent.clone(),
        jti: call.id.to_string(),
        iat: now.as_second(),
        exp: ends.as_second(),
        run: call.run.id.clone(),
        chain_id: call.chain_id.clone().unwrap_or_default(),
        agents: call.chain.iter().map(|hop| &hop.agent).chain([&task.agent]).cloned().collect(),
        task_sha256: sha256_hex(&task.task),
        person: person.map(|(person, issuer)| PersonClaim { iss: issuer.into(), person }),
    };

    wardpost_jose::install();
    let key = store.signing_key(new_key).await?;
    let mut header = Header::new(Algorithm::EdDSA);
    header.kid = Some(key.id);
    let token = jsonwebtoken::encode(&header, &claims, &EncodingKey::from_ed_der(&key.private))
        .map_err(|error| Error::Unavailable(format!("its signing key is unusable: {error}")))?;
    store.issue_ticket(ticket(&claims.jti), ends).await?;
    Ok(IssuedToken { token, ticket: ticket(&claims.jti) })
}

/// What `token` says if `agent` may present it now, or else what is wrong with it.
pub(crate) async fn verify(
    store: &Store,
    token: &str,
    agent: &str,
) -> Result<Result<Claims, &'static str>, Error> {
    let header = Some(token).filter(|token| token.len() <= TOKEN_BYTES).map(jsonwebtoken::decode_header);
    let Some(Ok(header)) = header else { return Ok(Err("is not a signed token")) };
    let keys = store.verifying_keys().await?;
    let Some((_, public)) = keys.iter().find(|(id, _)| Some(id) == header.kid.as_ref()) else {
        return Ok(Err("was not signed with any of the gateway's keys"));
    };

    wardpost_jose::install();
    let mut validation = Validation::new(Algorithm::EdDSA);
    validation.leeway = 0;
    validation.set_issuer(&[ISSUER]);
    Ok(match jsonwebtoken::decode::<Claims>(token, &DecodingKey::from_ed_der(public), &validation) {
        Err(error) if *error.kind() == ErrorKind::ExpiredSignature => Err("has expired"),
        Err(_) => Err("has been altered"),
        Ok(read) if read.claims.version != VERSION => Err("is from a newer Wardpost"),
        Ok(read) if read.claims.sub != agent => Err("was issued to another agent"),
        Ok(read) if !store.has_ticket(&ticket(&read.claims.jti)).await? => Err("is for a task that is over"),
        Ok(read) => Ok(read.claims),
    })
}

/// The keys that verify tokens, as a JSON Web Key Set.
pub async fn published_keys(store: &Store) -> Result<Value, Error> {
    let keys = store.verifying_keys().await?.into_iter().map(|(id, public)| {
        let x = BASE64_URL_SAFE_NO_PAD.encode(public);
        json!({ "kty": "OKP", "crv": "Ed25519", "alg": "EdDSA", "use": "sig", "kid": id, "x": x })
    });
    Ok(json!({ "keys": keys.collect::<Vec<_>>() }))
}
