//! However a `verified.json` is edited, only incidents that were signed for its batch are admitted, each once, and
//! none goes missing unsaid. The input is a list of edits, because no fuzzer can guess a signature.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use crisis::verified::{Findings, Incident, PublicKey, Signer};
use jiff::Timestamp;
use wardpost_model::json::{Json, Limits, Node};

const NOW: Timestamp = Timestamp::UNIX_EPOCH;

struct Batch {
    key: PublicKey,
    incidents: Vec<Incident>,
    file: Json,
}

/// The one to edit, another by the same planner, and a stranger's. They have the same ids and other tolls.
static BATCHES: LazyLock<[Batch; 3]> =
    LazyLock::new(|| [batch("planner", 12), batch("planner", 40), batch("stranger", 900)]);

fn batch(signer: &str, deaths: u64) -> Batch {
    let incident = |id| {
        serde_json::from_value(serde_json::json!({
            "id": id, "type": "flood", "place": "Tarnwick", "extent": "town", "lat": 0.1, "lon": -135.41,
            "severity": "low", "deaths": deaths, "head_count": "unknown", "needs": ["water"], "reports": 1,
            "confidence": 0.72, "basis": "official", "official": "confirmed", "evidence": [], "reasoning": ["é"],
        }))
    };
    let findings =
        Findings { incidents: ["a", "b"].map(|id| incident(id).unwrap()).into(), ..Findings::default() };
    let signer = Signer::open(Path::new(signer)).unwrap();
    let file = Json::parse(signer.sign(&findings, NOW), Limits::default()).unwrap();
    Batch { key: signer.public_key(), incidents: findings.incidents, file }
}

/// Every value and key.
fn nodes(node: Node<'_>) -> Vec<Node<'_>> {
    let children = node.items().chain(node.members().flat_map(|(key, value)| [key, value]));
    std::iter::once(node).chain(children.flat_map(nodes)).collect()
}

/// `how` and two numbers say what to do where, and the rest is text to put there.
fn edited(file: &Json, edit: &[u8]) -> Option<Json> {
    let ([how, at, from], text) =
        edit.split_first_chunk().map(|(head, text)| (head.map(usize::from), text))?;
    let text = str::from_utf8(text).ok()?;
    let (node, donors) = (*nodes(file.root()).get(at)?, nodes(BATCHES[how / 6 % 3].file.root()));
    let donor = donors[from % donors.len()].raw();
    let mut edit = file.edit();
    match how % 6 {
        0 => edit.replace(node, text),
        1 => edit.replace(node, donor),
        2 => edit.replace(node, format!("{},{donor}", node.raw())),
        3 => edit.set(node, text, donor),
        4 => edit.retain(node, |key| key != text),
        _ => {
            let (before, after) = node.raw().split_at_checked(from)?;
            edit.replace(node, [before, text, after.get(1..)?].concat())
        }
    };
    Json::parse(edit.finish_text(), Limits { bytes: 20_000, depth: 16 }).ok()
}

libfuzzer_sys::fuzz_target!(|edits: &[u8]| {
    let [original, ..] = &*BATCHES;
    let edits = edits.split(|byte| *byte == 0xff).take(8);
    let file = edits.fold(original.file.clone(), |file, edit| edited(&file, edit).unwrap_or(file));
    let admitted = original.key.admit(file.as_str(), NOW);
    if file.root().canonical() == original.file.root().canonical() {
        assert_eq!(admitted.as_ref().unwrap().incidents.len(), original.incidents.len());
    }
    let Ok(admitted) = admitted else { return };

    let is_named = |batch: &&Batch| {
        let name = batch.file.root().at(&["manifest", "batch"]).and_then(Node::as_str);
        batch.key == original.key && name.is_some_and(|name| name == admitted.batch)
    };
    let mut signed = BATCHES.iter().find(is_named).map_or(Vec::new(), |batch| batch.incidents.clone());
    for incident in &admitted.incidents {
        let index = signed.iter().position(|signed| *signed == **incident);
        signed.remove(index.unwrap_or_else(|| panic!("{incident:?} was admitted from {file:?}")));
    }
    assert!(signed.iter().all(|left| admitted.hard_stops.iter().any(|stop| stop.id == left.id)), "{file:?}");
});
