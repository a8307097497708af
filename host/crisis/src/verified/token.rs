//! Signs findings, and admits only what was signed.

use std::collections::{HashMap, HashSet};
use std::ops::Deref;
use std::path::Path;
use std::str::FromStr;
use std::{fmt, io};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use jiff::{SignedDuration, Timestamp};
use ring::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use uuid::Uuid;
use wardpost_model::cut;
use wardpost_model::json::{Json, Limits};
use wardpost_store::load_or_create_key;

use super::{Alert, Findings, Incident, Rejected, VERSION};

const PREFIX: &str = "VT-";
const KEY_FILE: &str = "crisis.key";
const LIFETIME: SignedDuration = SignedDuration::from_hours(72);

/// The limit on an id or place that is read from a file. The planner's are far shorter, but a forged one can be any
/// length.
const NAME_BYTES: usize = 200;

/// The planner's key, which signs nothing else.
pub struct Signer(Ed25519KeyPair);

/// The key that an executor trusts. It is written as 64 hexadecimal digits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicKey([u8; 32]);

/// The signed list of a batch's incidents, which reveals one that was deleted or came from another batch.
#[derive(Serialize, Deserialize)]
struct Manifest {
    batch: String,
    expires: Timestamp,
    incidents: Vec<String>,
}

/// An incident whose token was checked. Only [`PublicKey::admit`] makes one, and only one gets supplies.
#[derive(Clone, Debug)]
pub struct VerifiedIncident(Incident);

/// A hard stop: an incident that gets nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HardStop {
    /// The id that the file gives it.
    pub id: String,
    /// The place that the file gives it.
    pub place: Option<String>,
    /// The reason code.
    pub reason: String,
    /// The reason as a sentence.
    pub message: String,
}

/// The contents of a `verified.json` after its tokens have been checked.
#[derive(Clone, Debug)]
pub struct Admitted {
    /// The id of the planner's run.
    pub batch: String,
    /// The incidents whose tokens are valid.
    pub incidents: Vec<VerifiedIncident>,
    /// The incidents that failed the check.
    pub hard_stops: Vec<HardStop>,
    /// The planner's rejected claims, which are only shown.
    pub rejected: Vec<Rejected>,
    /// The quarantined text, which is only shown.
    pub alerts: Vec<Alert>,
    /// The names of the planner's files of overrides, which are only shown.
    pub override_files: Vec<String>,
}

/// The file is not one that the planner writes.
#[derive(Debug, thiserror::Error)]
#[error("it is not a file from `wardpost crisis verify`: {0}")]
pub struct InvalidFile(String);

/// The bytes that a signature covers. `what` keeps an incident's signature from passing for a manifest's.
fn signed_bytes(what: &str, manifest: &Manifest, value: &impl Serialize) -> Vec<u8> {
    let whole = json!({"batch": manifest.batch, "expires": manifest.expires, what: value});
    serde_json_canonicalizer::to_vec(&whole).unwrap_or_default()
}

impl Signer {
    /// Opens the key in the state folder, and creates it if it is missing.
    pub fn open(state_folder: &Path) -> io::Result<Self> {
        let path = state_folder.join(KEY_FILE);
        let unusable = |cause: &dyn fmt::Display| io::Error::other(format!("{}: {cause}", path.display()));
        let seed = hex::decode(load_or_create_key(&path).map_err(|error| unusable(&error))?.trim())
            .unwrap_or_default();
        Ed25519KeyPair::from_seed_unchecked(&seed)
            .map(Self)
            .map_err(|_| unusable(&"it must hold 64 hexadecimal digits"))
    }

    /// The public key that checks this signer's tokens.
    pub fn public_key(&self) -> PublicKey {
        PublicKey(self.0.public_key().as_ref().try_into().unwrap_or_default())
    }

    /// The text of `verified.json` for a batch made at `now`.
    pub fn sign(&self, findings: &Findings, now: Timestamp) -> String {
        let manifest = Manifest {
            batch: Uuid::now_v7().to_string(),
            expires: now.checked_add(LIFETIME).unwrap_or(now),
            incidents: findings.incidents.iter().map(|incident| incident.id.clone()).collect(),
        };
        let with_token = |what, mut value: Value| {
            let signature = self.0.sign(&signed_bytes(what, &manifest, &value));
            value["token"] = format!("{PREFIX}{}", BASE64.encode(signature)).into();
            value
        };
        let incidents: Vec<_> =
            findings.incidents.iter().map(|incident| with_token("incident", json!(incident))).collect();
        let file = json!({
            "version": VERSION,
            "public_key": self.public_key().to_string(),
            "manifest": with_token("manifest", json!(manifest)),
            "incidents": incidents,
            "rejected": findings.rejected,
            "alerts": findings.alerts,
            "override_files": findings.override_files,
        });
        format!("{file:#}\n")
    }
}

#[derive(Deserialize)]
struct File {
    #[serde(default)]
    public_key: String,
    #[serde(default)]
    manifest: Value,
    incidents: Vec<Value>,
    #[serde(default)]
    rejected: Vec<Rejected>,
    #[serde(default)]
    alerts: Vec<Alert>,
    #[serde(default)]
    override_files: Vec<String>,
}

type Fault = (&'static str, String);

impl PublicKey {
    /// Checks every token in the text of a `verified.json` at `now`.
    pub fn admit(&self, text: &str, now: Timestamp) -> Result<Admitted, InvalidFile> {
        let unreadable = |error: &dyn fmt::Display| InvalidFile(error.to_string());
        // This refuses a repeated key, of which a person and the executor might each read another value.
        let limits = Limits { bytes: Limits::NONE.bytes, ..Limits::default() };
        let json =
            Json::parse(text.trim_start_matches('\u{feff}'), limits).map_err(|error| unreadable(&error))?;
        match json.root().get("version").map(|version| version.raw()) {
            Some(version) if version.parse().is_ok_and(|version| (1..=VERSION).contains(&version)) => {}
            Some(other) => {
                return Err(InvalidFile(format!(
                    "this Wardpost reads versions up to {VERSION}, not {}",
                    cut(other, 20)
                )));
            }
            None => return Err(unreadable(&"it has no `version`")),
        }
        let file: File = serde_json::from_str(json.as_str()).map_err(|error| unreadable(&error))?;
        let manifest = self.manifest(&file, now);

        let text_of = |entry: &Value, key| entry[key].as_str().map(|text| cut(text, NAME_BYTES).to_owned());
        let mut copies: HashMap<String, usize> = HashMap::new();
        for token in file.incidents.iter().filter_map(|entry| text_of(entry, "token")) {
            *copies.entry(token).or_default() += 1;
        }
        let present: HashSet<_> = file.incidents.iter().filter_map(|entry| text_of(entry, "id")).collect();
        let (mut incidents, mut hard_stops) = (Vec::new(), Vec::new());
        for (number, entry) in (1..).zip(file.incidents) {
            let (id, place) = (text_of(&entry, "id"), text_of(&entry, "place"));
            let is_repeated = text_of(&entry, "token").is_some_and(|token| copies.get(&token) > Some(&1));
            match manifest
                .as_ref()
                .map_err(Fault::clone)
                .and_then(|manifest| self.incident(manifest, entry, is_repeated))
            {
                Ok(incident) => incidents.push(incident),
                Err((reason, message)) => {
                    let id = id.unwrap_or_else(|| format!("#{number}"));
                    hard_stops.push(HardStop { id, place, reason: reason.into(), message });
                }
            }
        }
        let listed = match manifest {
            Ok(manifest) => manifest,
            // With no incident left to stop, the fault would otherwise go unsaid.
            Err((_, message)) if hard_stops.is_empty() => return Err(InvalidFile(message)),
            Err(_) => Manifest { batch: String::new(), expires: now, incidents: Vec::new() },
        };
        hard_stops.extend(listed.incidents.into_iter().filter(|id| !present.contains(id)).map(|id| {
            HardStop {
                id,
                place: None,
                reason: "incident_deleted".into(),
                message: "The signed manifest lists this incident, and the file does not have it.".into(),
            }
        }));
        Ok(Admitted {
            batch: listed.batch,
            incidents,
            hard_stops,
            rejected: file.rejected,
            alerts: file.alerts,
            override_files: file.override_files,
        })
    }

    fn manifest(&self, file: &File, now: Timestamp) -> Result<Manifest, Fault> {
        let invalid = || {
            let message = if file.public_key.is_empty() || file.public_key == self.to_string() {
                "The file's manifest is missing or was changed after it was signed."
            } else {
                "The file names a key that is not trusted here; if it is the planner's, give it with --trust."
            };
            ("manifest_invalid", message.to_owned())
        };
        let manifest = Manifest::deserialize(&file.manifest).map_err(|_| invalid())?;
        self.unsigned("manifest", &manifest, file.manifest.clone()).map_err(|_| invalid())?;
        if manifest.expires <= now {
            return Err((
                "token_expired",
                format!("Its token expired at {:.0}; verify the reports again.", manifest.expires),
            ));
        }
        Ok(manifest)
    }

    fn incident(
        &self,
        manifest: &Manifest,
        entry: Value,
        is_repeated: bool,
    ) -> Result<VerifiedIncident, Fault> {
        let value = self.unsigned("incident", manifest, entry)?;
        if is_repeated {
            return Err(("token_repeated", "Its token is in the file more than once.".into()));
        }
        let incident = Incident::deserialize(value)
            .map_err(|error| ("token_invalid", format!("It cannot be read: {error}.")))?;
        Ok(VerifiedIncident(incident))
    }

    /// Checks that the token in `value` is this key's signature of its other fields, and returns those.
    fn unsigned(&self, what: &str, manifest: &Manifest, mut value: Value) -> Result<Value, Fault> {
        let token = value
            .as_object_mut()
            .and_then(|fields| fields.remove("token"))
            .filter(|token| !token.is_null() && token != "");
        let token = token.ok_or_else(|| {
            ("token_missing", "It has no token, so the planner did not verify it.".to_owned())
        })?;
        let signature = token.as_str().and_then(|token| BASE64.decode(token.strip_prefix(PREFIX)?).ok());
        UnparsedPublicKey::new(&ED25519, self.0)
            .verify(&signed_bytes(what, manifest, &value), &signature.unwrap_or_default())
            .map(|()| value)
            .map_err(|_| {
                (
                    "token_invalid",
                    "Its token is forged or from another batch, or a field was changed after signing.".into(),
                )
            })
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&hex::encode(self.0))
    }
}

impl FromStr for PublicKey {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let bytes = hex::decode(text.trim()).ok().and_then(|bytes| bytes.try_into().ok());
        bytes.map(Self).ok_or("a public key is the 64 hexadecimal digits that `crisis verify` prints")
    }
}

impl Deref for VerifiedIncident {
    type Target = Incident;

    fn deref(&self) -> &Incident {
        &self.0
    }
}
