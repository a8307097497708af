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
        ca_pem = Some(inputs.read(file).await.map_err(unreadable)?.contents.to_vec());
    }
    let unchanged =
        previous.filter(|known| known.url() == auth.issuer && known.ca_pem() == ca_pem.as_deref());
    Ok(Some(unchanged.cloned().unwrap_or_else(|| Arc::new(Issuer::new(auth.issuer.clone(), ca_pem)))))
}
