//! The words for an override's action, type, severity and needs, in English, Spanish and French.

use std::collections::BTreeSet;

use wardpost_model::logistics::Urgency;

use super::answers::needs_in;
use crate::table::{Words, folded};
use crate::{Hazard, Need, OverrideAction, hazard_names};

const DENIALS: &str = "reject rejected deny denied remove removed strike dismiss rechazar rechazado descartar \
    descartado eliminar rejeter rejete refuser supprimer";

/// The value of the list that has `text` as one of its words.
fn listed<T: Copy>(text: &str, lists: &[(T, &str)]) -> Option<T> {
    let word = folded(text);
    lists.iter().find(|(_, list)| list.split(' ').any(|known| known == word)).map(|(value, _)| *value)
}

pub(super) fn is_denial(text: &str) -> bool {
    // No such word is longer, and a note may be.
    text.len() <= 12 && listed(text, &[((), DENIALS)]).is_some()
}

pub(super) fn action(text: &str) -> Option<OverrideAction> {
    let actions = [
        (OverrideAction::Confirm, "confirm confirmed add added accept accepted verified yes y true 1"),
        (OverrideAction::Confirm, "confirmar confirmado agregar anadir aceptar verificado si"),
        (OverrideAction::Confirm, "confirmer confirme ajouter accepter verifie oui"),
        (OverrideAction::Correct, "correct corrected update corregir corregido actualizar corriger corrige"),
        (OverrideAction::Reject, DENIALS),
        (OverrideAction::Reject, "no n non false 0"),
    ];
    listed(text, &actions)
}

pub(super) fn hazard(text: &str) -> Result<Hazard, String> {
    hazard_names::labelled(text).ok_or_else(|| {
        "is not one known type, such as earthquake, flood, cyclone or storm; leave it empty for any".into()
    })
}

pub(super) fn severity(text: &str) -> Result<Urgency, String> {
    let levels = [
        (Urgency::Critical, "critical critica critico critique"),
        (Urgency::High, "high alta alto haute haut elevee eleve"),
        (Urgency::Moderate, "moderate medium moderada moderado media medio moderee modere moyenne moyen"),
        (Urgency::Low, "low baja bajo faible basse bas"),
    ];
    listed(text, &levels).ok_or_else(|| "is not critical, high, moderate or low".into())
}

pub(super) fn needs(text: &str) -> Result<BTreeSet<Need>, String> {
    let words = Words::of(text);
    let is_known = |word| {
        let word = Words::of(word);
        !needs_in(&word).is_empty() || word.has("and y e et drinking potable atencion")
    };
    if words.iter().all(is_known) {
        Ok(needs_in(&words))
    } else {
        Err("is not a list of water, food, shelter, medical and rescue".into())
    }
}
