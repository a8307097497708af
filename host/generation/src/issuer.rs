//! Loads the issuer that `[auth]` names, keeping its cached keys across reloads.

use std::sync::Arc;

use wardpost_identity::Issuer;
use wardpost_model::config::{Config, ConfigError};

use crate::inputs::Inputs;

pub(crate) async fn load(
    config: &Config,
    inputs: &mut Inputs,
    previous: Option<&Arc<Issuer>>,
) -> Result<Option<Arc<Issuer>>, ConfigError> {
    let Some(auth) = &config.auth else { return Ok(None) };
    let mut ca_pem = None;
    if let Some(file) = &auth.ca_file {
        let unreadable =
            |cause| config.source.error("/auth/ca_file", format!("cannot read {}: {cause}", file.display()));
        let read = inputs.read(file).await.map(|read| read.contents.to_vec());
        // A rollback keeps today's `[auth]`, whose file the earlier generation may not have had.
        let on_disk = inputs.keyring.as_ref().and_then(|_| std::fs::read(file).ok());
        ca_pem = Some(on_disk.map_or(read, Ok).map_err(unreadable)?);
    }
    let unchanged =
        previous.filter(|known| known.url() == auth.issuer && known.ca_pem() == ca_pem.as_deref());
    Ok(Some(unchanged.cloned().unwrap_or_else(|| Arc::new(Issuer::new(auth.issuer.clone(), ca_pem)))))
}
