//! Takes note of the roots that a client gives a server, which may start relative paths from them.

use std::collections::BTreeSet;
use std::path::{self, PathBuf};

use wardpost_mcp::protocol::code;
use wardpost_model::json::Node;
use wardpost_policy::{FOLDER_BYTES, Policy, folder_named};

use crate::client::{Client, Route};
use crate::error::ProxyError;

/// Far more folders than an editor has open, and few enough to look a call's paths up in each.
const MAX_ROOTS: usize = 256;

/// Notes the roots in `answer`, if it has any. After an error the server must not get them, since rules would not
/// know where its paths lead. Earlier roots still count: a server keeps them if it cannot use the new ones.
pub(crate) fn note_roots(client: &Client, policy: &Policy, answer: Node<'_>) -> Result<(), ProxyError> {
    let Some(listed) = answer.get("roots") else { return Ok(()) };
    let uris = listed.items().filter_map(|root| root.get("uri")?.as_str());
    let given = uris.filter_map(|uri| path::absolute(folder_named(&uri)?).ok());

    let upstream = match &client.route {
        Route::Transparent(upstream) => Some(upstream.clone()),
        Route::Combined => None,
    };
    let roots =
        client.roots.get_or_init(|| policy.server_folders().roots.register(&client.principal(), upstream));
    let mut known = roots.folders.lock();
    let mut all: BTreeSet<PathBuf> = known.clone();
    for folder in given.filter(|folder| folder.as_os_str().len() <= FOLDER_BYTES) {
        all.insert(folder);
        if all.len() > MAX_ROOTS {
            let fault = format!("a client may give at most {MAX_ROOTS} roots in a session");
            tracing::warn!("withholding the roots of agent {}: {fault}", client.principal());
            return Err(ProxyError::invalid(code::INVALID_PARAMS, fault));
        }
    }
    *known = all;
    Ok(())
}
