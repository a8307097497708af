//! The format of this crate's values in the store's secrets: JSON, with a version.

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use wardpost_store::{Secret, Store};

use crate::error::Error;

const VERSION: u32 = 1;

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    json!({"version": VERSION, "value": value}).to_string().into_bytes()
}

/// The error does not say what is wrong with the JSON, which could quote a token.
pub(crate) fn decode<T: DeserializeOwned>(secret: &Secret) -> Result<T, Error> {
    let stored =
        serde_json::from_slice(&secret.value).ok().filter(|stored: &Value| stored["version"] == VERSION);
    stored.and_then(|stored| T::deserialize(stored.get("value")?).ok()).ok_or_else(|| {
        Error::Setting("a later release of Wardpost stored its login; upgrade this one".into())
    })
}

pub(crate) async fn read<T: DeserializeOwned>(store: &Store, name: &str) -> Result<Option<T>, Error> {
    store.secret(name).await?.as_ref().map(decode).transpose()
}

/// Keeps `value` for `lifetime`, or else for good.
pub(crate) async fn write(
    store: &Store,
    name: &str,
    value: &impl Serialize,
    lifetime: Option<SignedDuration>,
) -> Result<(), Error> {
    Ok(store.put_secret(name, &encode(value), lifetime.map(from_now)).await?)
}

pub(crate) fn from_now(time: SignedDuration) -> Timestamp {
    Timestamp::now().checked_add(time).unwrap_or(Timestamp::MAX)
}
