//! Notes the markers that agents are given, and keeps them from tools that would store one in place of its text.

use std::collections::{BTreeSet, HashSet};

use wardpost_model::credentials::{Vault, named_in};
use wardpost_model::{Grounds, Leaf, Payload, reason};
use wardpost_policy::{Evaluation, at_field};
use wardpost_redaction::{MarkerKind, STAND_IN_HOST, has_marker, markers_in};
use wardpost_store::Store;

/// Each different marker is a row to write or to look up. The bundled guards have about sixty.
const MAX_MARKERS: usize = 256;

/// The markers that an agent gets with `text`, once `evaluation` has been applied to it.
pub(crate) fn issued_with(text: &Payload, evaluation: &Evaluation, vault: &Vault) -> Vec<String> {
    let redactions =
        evaluation.replacements().flat_map(|replacement| markers_in(replacement, &[MarkerKind::Redaction]));
    let texts = text.texts().take_while(|_| vault.has_values());
    let placeholders = texts.flat_map(|leaf| markers_in(leaf.text, &[MarkerKind::Placeholder]));
    let echoes =
        placeholders.filter(|marker| named_in(marker).is_ok_and(|ids| ids.iter().any(|id| vault.hides(id))));
    redactions
        .chain(echoes)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .take(MAX_MARKERS)
        .map(String::from)
        .collect()
}

pub(crate) async fn is_issued(store: &Store, marker: &str) -> Result<bool, Grounds> {
    store.is_issued_marker(marker).await.map_err(|error| {
        tracing::error!("denying a call, because the store is unavailable: {error}");
        Grounds::of_host(reason::AUDIT_UNAVAILABLE, "the store is unavailable; try again later")
    })
}

/// Whether any of `arguments` could be or hold a marker of these `kinds`. It asks no store.
pub(crate) fn may_have(arguments: &Payload, kinds: &[MarkerKind]) -> bool {
    arguments.leaves().any(|leaf| leaf.text.contains(STAND_IN_HOST) || has_marker(leaf.text, kinds))
}

/// Refuses `leaves` that have a marker of these `kinds` which an agent was given for hidden text.
pub(crate) async fn refuse_issued(
    store: &Store,
    leaves: Vec<Leaf<'_>>,
    kinds: &[MarkerKind],
) -> Result<(), Grounds> {
    let mut seen = HashSet::new();
    for leaf in leaves {
        let stand_in = leaf.text.contains(STAND_IN_HOST).then_some(STAND_IN_HOST);
        let mut markers: Vec<&str> = stand_in.into_iter().chain(markers_in(leaf.text, kinds)).collect();
        markers.retain(|marker| seen.insert(*marker));
        for marker in markers {
            if marker == STAND_IN_HOST || seen.len() > MAX_MARKERS || is_issued(store, marker).await? {
                let message = "it has a marker that stands for text which Wardpost hid, and this tool could store the \
                               marker in that text's place. Leave the marker out; to change a file, use a tool that \
                               writes or edits files. The operator can list this tool in gateway.allow_redacted";
                return Err(at_field(
                    Grounds::of_host(reason::REDACTED_CONTENT, message),
                    &leaf.path.to_string(),
                ));
            }
        }
    }
    Ok(())
}
