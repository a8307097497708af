//! Keeps named values sealed under the master key, and lets one gateway at a time replace each.

use jiff::Timestamp;

use super::handle::Store;
use crate::error::{Error, Result};
use crate::types::Secret;

fn sealed_name(name: &str) -> String {
    format!("secret {name}")
}

impl Store {
    /// The secret of this name, unless it has ended.
    pub async fn secret(&self, name: &str) -> Result<Option<Secret>> {
        let name = name.to_owned();
        self.read(move |database| database.secret(&name))
            .await?
            .map(|sealed| self.open_secret(sealed))
            .transpose()
    }

    /// Every secret whose name starts with `prefix`, by name.
    pub async fn secrets(&self, prefix: &str) -> Result<Vec<Secret>> {
        let prefix = prefix.to_owned();
        let sealed = self.in_background(move |database| database.secrets(&prefix)).await?;
        sealed.into_iter().map(|sealed| self.open_secret(sealed)).collect()
    }

    /// Keeps `value` under `name` in place of any other, until `ends` if that is given.
    pub async fn put_secret(&self, name: &str, value: &[u8], ends: Option<Timestamp>) -> Result<()> {
        let (name, sealed) = (name.to_owned(), self.master_key().seal(&sealed_name(name), value)?);
        let ends = ends.map_or(i64::MAX, Timestamp::as_microsecond);
        self.in_background(move |database| database.put_secret(&name, &sealed, ends)).await
    }

    /// Takes the right to replace `secret`, until `until`. False if another has it, or has replaced the secret.
    pub async fn lease_secret(&self, secret: &Secret, until: Timestamp) -> Result<bool> {
        let (name, version) = (secret.name.clone(), secret.version);
        self.in_background(move |database| database.lease_secret(&name, version, until)).await
    }

    /// Gives `secret` a new value and ends its lease. False if it has changed since it was read.
    pub async fn replace_secret(&self, secret: &Secret, value: &[u8]) -> Result<bool> {
        let (name, version) = (secret.name.clone(), secret.version);
        let sealed = self.master_key().seal(&sealed_name(&name), value)?;
        self.in_background(move |database| database.replace_secret(&name, version, &sealed)).await
    }

    /// Removes the secret of this name. Only one caller gets true, and only if it had not ended.
    pub async fn remove_secret(&self, name: &str) -> Result<bool> {
        let name = name.to_owned();
        self.in_background(move |database| database.remove_secret(&name)).await
    }

    /// Removes the secrets that were sealed under another master key.
    pub async fn remove_foreign_secrets(&self) -> Result<()> {
        for sealed in self.in_background(|database| database.secrets("")).await? {
            let name = sealed.name.clone();
            if self.open_secret(sealed).is_err() {
                self.remove_secret(&name).await?;
            }
        }
        Ok(())
    }

    fn open_secret(&self, sealed: Secret) -> Result<Secret> {
        let value = self.master_key().open(&sealed_name(&sealed.name), &sealed.value).ok_or_else(|| {
            Error::Setting("a stored token was sealed under another master key, or has been altered".into())
        })?;
        Ok(Secret { value, ..sealed })
    }
}
