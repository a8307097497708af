//! Tokens: how long they last, and that nothing altered passes.

use std::sync::LazyLock;

use jiff::SignedDuration;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::*;

const NOW: Timestamp = Timestamp::UNIX_EPOCH;

/// A file of one incident, and the key that checks it.
static SIGNED: LazyLock<(String, PublicKey)> = LazyLock::new(|| {
    let signer = Signer::open(tempfile::tempdir().unwrap().path()).unwrap();
    let incident = serde_json::from_value(json!({
        "id": "a", "type": "flood", "place": "Tarnwick", "extent": "town", "lat": 0.1, "lon": -135.41,
        "severity": "low", "affected": 600, "head_count": "unverified", "needs": ["food"], "reports": 1,
        "confidence": 0.72, "basis": "official", "official": "confirmed", "evidence": [], "reasoning": ["So."],
    }));
    let findings = Findings { incidents: vec![incident.unwrap()], ..Findings::default() };
    (signer.sign(&findings, NOW), signer.public_key())
});

fn is_admitted(text: &str) -> bool {
    SIGNED.1.admit(text, NOW).is_ok_and(|admitted| !admitted.incidents.is_empty())
}

#[test]
fn a_batch_expires_after_72_hours() {
    let (text, key) = &*SIGNED;
    let after = |hours| key.admit(text, NOW.checked_add(SignedDuration::from_hours(hours)).unwrap());
    assert_eq!(after(71).unwrap().incidents.len(), 1);
    let late = after(72).unwrap();
    assert_eq!((late.incidents.len(), &*late.hard_stops[0].reason), (0, "token_expired"));
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(20), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_token_with_any_byte_altered_is_refused(
        pointer in prop::sample::select(&["/incidents/0/token", "/manifest/token"][..]),
        index: Index,
        change in 1..128_u8,
    ) {
        let mut file: Value = serde_json::from_str(&SIGNED.0).unwrap();
        prop_assert!(is_admitted(&file.to_string()));
        let token = file.pointer_mut(pointer).unwrap();
        let mut bytes = token.as_str().unwrap().as_bytes().to_vec();
        *index.get_mut(&mut bytes) ^= change;
        *token = String::from_utf8(bytes).unwrap().into();
        prop_assert!(!is_admitted(&file.to_string()));
    }

    #[test]
    fn a_file_with_any_signed_byte_altered_is_refused(index: Index, change in 1..128_u8) {
        let signed = |text: &str| {
            let file: Value = serde_json::from_str(text).unwrap();
            json!({"version": file["version"], "manifest": file["manifest"], "incidents": file["incidents"]})
        };
        let mut bytes = signed(&SIGNED.0).to_string().into_bytes();
        *index.get_mut(&mut bytes) ^= change;
        let altered = String::from_utf8(bytes).unwrap();
        // Only another spelling of the same values may pass.
        prop_assert!(!is_admitted(&altered) || signed(&altered) == signed(&SIGNED.0));
    }
}
