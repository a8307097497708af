//! The `[approvals]` table.

use serde::Deserialize;

use super::upstream::is_http_url;
use super::{ConfigError, Source, names};

/// A day: no client keeps a call open longer, and an approval should not outlive the giver's memory of it.
const MAX_SECONDS: u32 = 24 * 60 * 60;

/// How held calls wait for a person.
#[derive(Clone, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, expecting = "an [approvals] table")]
pub struct Approvals {
    /// How long a held call stays open.
    pub wait_seconds: u32,
    /// How long a request can be decided, and how long the decision then lasts.
    pub expire_seconds: u32,
    /// Where new requests are announced.
    pub webhook_url: Option<String>,
    /// The variable that holds that URL instead.
    pub webhook_url_env: Option<String>,
    /// Whether a person may approve their own call.
    pub self_approval: bool,
}

impl Default for Approvals {
    /// Clients commonly give up on a call after 60 seconds, and an approval's run ends after 30 idle minutes.
    fn default() -> Self {
        Self {
            wait_seconds: 50,
            expire_seconds: 30 * 60,
            webhook_url: None,
            webhook_url_env: None,
            self_approval: false,
        }
    }
}

/// The webhook's URL is a secret.
impl std::fmt::Debug for Approvals {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Approvals").finish_non_exhaustive()
    }
}

impl Approvals {
    pub(super) fn check(&self, source: &Source) -> Result<(), ConfigError> {
        if self.wait_seconds > MAX_SECONDS {
            return Err(source
                .error("/approvals/wait_seconds", format!("`wait_seconds` cannot be {}", self.wait_seconds))
                .with_help(format!("write a number from 0 to {MAX_SECONDS}")));
        }
        let expiry = self.expire_seconds.into();
        names::check_count(source, "/approvals", "expire_seconds", expiry, MAX_SECONDS.into())?;
        names::check_variable(source, "/approvals/webhook_url_env", self.webhook_url_env.as_deref())?;
        match &self.webhook_url {
            Some(_) if self.webhook_url_env.is_some() => Err(source
                .error("/approvals/webhook_url", "there is both a `webhook_url` and a `webhook_url_env`")
                .with_help("keep one")),
            Some(url) if !is_http_url(url) => Err(source
                .error("/approvals/webhook_url", "`webhook_url` is not a plain http or https URL")
                .with_help("write one such as \"https://chat.example.com/hooks/…\"")),
            _ => Ok(()),
        }
    }
}
