//! Fills credentials into an upstream's own settings.

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio::sync::watch;
use wardpost_model::credentials::{Vault, fill};

use crate::error::UpstreamError;

/// A handle on the current credentials, which also tells when they change.
pub type Credentials = watch::Receiver<Arc<Vault>>;

/// These headers or variables with the present values for their placeholders.
pub(crate) fn filled(
    settings: &BTreeMap<String, String>,
    credentials: &Credentials,
) -> Result<BTreeMap<String, String>, UpstreamError> {
    let vault = credentials.borrow();
    let fill_one = |(name, text): (&String, &String)| Ok((name.clone(), fill(text, |id| vault.value(id))?));
    settings.iter().map(fill_one).collect()
}
