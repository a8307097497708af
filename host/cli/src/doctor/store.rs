//! Checks the store and its master key, and hands its credentials to the upstreams.

use std::sync::Arc;

use wardpost_generation::store_location;
use wardpost_model::credentials::Vault;
use wardpost_store::Inspection;

use super::report::Check;
use super::subject::Subject;

pub(super) const NAME: &str = "store";
const KEY_NAME: &str = "master key";

pub(super) async fn check(subject: &Subject) -> Vec<Check> {
    let location = match store_location(&subject.config.gateway) {
        Ok(location) => location,
        Err(error) => return vec![Check::failed(NAME, error)],
    };
    let Inspection { format, latest_format, credentials } = match Inspection::of(&location).await {
        Ok(inspection) => inspection,
        Err(error) => return vec![Check::failed(NAME, error)],
    };
    let store = match format {
        0 => Check::ok(NAME, format!("{location} is not made yet, and the first gateway can make it")),
        _ if format < latest_format => Check::warning(
            NAME,
            format!("{location} has format {format}, which its next use makes {latest_format}"),
        )
        .with_fix("upgrade every gateway that shares it"),
        _ => Check::ok(NAME, format!("{location} is writable, and has format {format}")),
    };
    let vault =
        credentials.map_err(|error| error.to_string()).and_then(|all| Vault::default().succeeded_by(all));
    let key = match vault {
        Ok(vault) => {
            subject.is_store_ready.set(format == latest_format);
            subject.loader.vault.send_replace(Arc::new(vault));
            (format > 0).then(|| Check::ok(KEY_NAME, "opens the store's secrets"))
        }
        Err(cause) => Some(Check::failed(KEY_NAME, cause)),
    };
    [store].into_iter().chain(key).collect()
}
