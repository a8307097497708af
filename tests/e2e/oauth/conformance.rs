//! The official conformance suite's authorization scenarios, with `wardpost wrap URL` as the client.

use std::collections::BTreeMap;
use std::path::Path;

use tempfile::TempDir;

use crate::peers::installed::node;
use crate::support::Era;

/// The scenarios that failed, each with its failed checks and the client's log.
async fn failures(era: Era, scenarios: usize) -> BTreeMap<String, String> {
    let (folder, mut suite) = (TempDir::new().unwrap(), node("auth_conformance.cjs"));
    suite.args([era.version(), env!("CARGO_BIN_EXE_wardpost")]).arg(folder.path()).kill_on_drop(true);
    // The suite has a timeout for each scenario.
    let output = suite
        .env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"))
        .output()
        .await
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let report: BTreeMap<String, Option<String>> = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report.len(), scenarios);
    let failures = BTreeMap::from_iter(report.into_iter().filter_map(|(name, fault)| Some((name, fault?))));
    println!(
        "{}: {} of {scenarios} authorization scenarios passed",
        era.version(),
        scenarios - failures.len()
    );
    failures
}

/// In two scenarios the server's metadata names another issuer than the one that was asked, which RFC 8414 has a client
/// refuse. The newer suite has mended them, and checks for that refusal.
#[tokio::test]
async fn the_older_suite_passes_but_for_its_mismatched_issuers() {
    let failures = failures(Era::Older, 19).await;
    assert_eq!(
        Vec::from_iter(failures.keys()),
        ["auth/metadata-var2", "auth/metadata-var3"],
        "{failures:#?}"
    );
    assert!(failures.values().all(|fault| fault.contains("issuer mismatch")), "{failures:#?}");
}

#[tokio::test]
async fn the_newer_suite_passes() {
    assert_eq!(failures(Era::Newer, 29).await, BTreeMap::new());
}
