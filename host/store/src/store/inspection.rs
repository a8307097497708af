//! Finds out whether a gateway could use a store, without creating, migrating or writing to it.

use std::collections::BTreeMap;
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::Path;

use wardpost_model::credentials::Credential;

use super::credentials::sealed_name;
use super::signing_keys::foreign;
use crate::engine::{self, Database, LATEST_FORMAT, Location, Role, params};
use crate::error::{Error, Result};
use crate::master_key::MasterKey;

/// The state of a store that can be reached and written to.
pub struct Inspection {
    /// Its format, or 0 if nothing has created it yet.
    pub format: i64,
    /// The format that a gateway of this release brings it to.
    pub latest_format: i64,
    /// Its credentials, if this process has the master key that its secrets are sealed under.
    pub credentials: Result<BTreeMap<String, Credential>>,
}

impl Inspection {
    /// Fails if the store cannot be reached, read or written to.
    pub async fn of(location: &Location) -> Result<Self> {
        let location = location.clone();
        engine::blocking(move || {
            inspect(&location).map_err(|error| match error {
                Error::Unavailable(cause) => Error::Open { location: location.to_string(), cause },
                other => other,
            })
        })
        .await
    }
}

fn inspect(location: &Location) -> Result<Inspection> {
    let database = match location {
        Location::Folder(folder) => {
            // Before SQLite opens the file, because closing any descriptor of it would release this process's locks.
            check_writable(folder, Path::new(&location.to_string()))?;
            match Database::open(location, Role::Reader) {
                Err(Error::Missing(_)) => None,
                opened => Some(opened?),
            }
        }
        Location::Postgres(_) => Some(Database::open(location, Role::Auxiliary)?),
    };
    let format = database.as_ref().map_or(Ok(0), Database::format)?;
    if let Some(database) = database.as_ref().filter(|database| database.is_remote()) {
        check_privileges(database, format)?;
    }
    let credentials = open_credentials(location, database.as_ref().filter(|_| format > 0));
    Ok(Inspection { format, latest_format: LATEST_FORMAT, credentials })
}

/// Writes a byte to a file that has no name, in the nearest folder that exists.
fn check_writable(folder: &Path, file: &Path) -> Result<()> {
    let unwritable =
        |path: &Path, cause| Error::unavailable(format!("cannot write to {}: {cause}", path.display()));
    let existing = folder.ancestors().find(|folder| folder.exists()).unwrap_or(folder);
    tempfile::tempfile_in(existing)
        .and_then(|mut it| it.write_all(b"\n"))
        .map_err(|it| unwritable(existing, it))?;
    match OpenOptions::new().write(true).open(file) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(unwritable(file, cause)),
        _ => Ok(()),
    }
}

fn check_privileges(database: &Database, format: i64) -> Result<()> {
    let holds =
        |condition: &str| database.one::<bool>(&format!("SELECT COALESCE({condition}, false)"), params![]);
    let fault = if holds("current_setting('transaction_read_only') = 'on'")? {
        "the database is read-only, or a replica"
    } else if format < LATEST_FORMAT && !holds("has_schema_privilege(current_schema(), 'CREATE')")? {
        "its role may not create tables; grant it CREATE on the schema"
    } else if format > 0 && !holds("has_table_privilege('records', 'INSERT')")? {
        "its role may not write to Wardpost's tables; use the role that made them"
    } else {
        return Ok(());
    };
    Err(Error::unavailable(fault))
}

/// As for a gateway, the signing key decides whose the master key is, and while there is none the credentials do.
fn open_credentials(
    location: &Location,
    database: Option<&Database>,
) -> Result<BTreeMap<String, Credential>> {
    let master_key = MasterKey::load_existing(location)?;
    let Some(database) = database else { return Ok(BTreeMap::new()) };
    let open = |name: &str, sealed: &[u8]| master_key.as_ref()?.open(name, sealed);
    let mismatch = |secret: &str| match master_key {
        Some(_) => foreign(secret),
        None => Error::MasterKey(format!(
            "master.key is gone, and {secret} needs it; restore it, or set WARDPOST_MASTER_KEY"
        )),
    };
    let signing_key = database.current_signing_key()?;
    if signing_key.as_ref().is_some_and(|key| open(&key.sealed_name(), &key.private).is_none()) {
        return Err(mismatch("the signing key"));
    }
    let mut credentials = BTreeMap::new();
    for (stored, sealed) in database.credentials()? {
        let value = open(&sealed_name(&stored.id), &sealed).and_then(|value| value.try_into().ok());
        if value.is_none() && signing_key.is_none() {
            return Err(mismatch(&format!("the credential `{}`", stored.id)));
        }
        credentials.insert(stored.id, Credential { value, expires: stored.expires, grants: stored.grants });
    }
    Ok(credentials)
}
