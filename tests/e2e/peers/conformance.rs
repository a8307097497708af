//! The official conformance suite must judge our fixture server the same through the gateway as directly.

use std::collections::BTreeSet;

use serde::Deserialize;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};

use super::installed;
use crate::support::{AGENT_KEY, Era, GUARD, Process, Project, rule, with_timeout};

#[derive(Deserialize)]
struct Report {
    /// The scenarios that the protocol revision requires. The suite runs others too.
    scored: Vec<String>,
    checks: Vec<Check>,
}

#[derive(Debug, Deserialize)]
struct Check {
    scenario: String,
    id: String,
    status: String,
    error: Option<String>,
}

impl Report {
    /// `through` is the key for a gateway, and on `/mcp` then the prefix of names.
    async fn of(era: Era, url: &str, through: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        let mut suite = installed::node("conformance.cjs");
        suite.args([era.version(), url]).arg(folder.path()).args(through).kill_on_drop(true);
        let output = with_timeout("the conformance suite", suite.output()).await.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let report: Self = serde_json::from_slice(&output.stdout).unwrap();
        let passed = report.scored_checks().filter(|check| check.status == "SUCCESS").count();
        println!(
            "{} at {url}: {passed} checks passed in {} scored scenarios",
            era.version(),
            report.scored.len()
        );
        report
    }

    fn scored_checks(&self) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(|check| self.scored.contains(&check.scenario))
    }

    /// Why each scored check that did not pass did not. `INFO` marks a remark, which is not scored.
    fn failures(&self) -> Vec<String> {
        self.scored_checks()
            .filter(|check| !matches!(check.status.as_str(), "SUCCESS" | "INFO"))
            .map(|Check { scenario, id, status, error }| format!("{scenario} {id} {status}: {error:?}"))
            .collect()
    }

    /// Scored or not, as (scenario, check, status), sorted.
    fn outcomes(&self) -> Vec<(&str, &str, &str)> {
        let mut outcomes: Vec<_> =
            self.checks.iter().map(|check| (&*check.scenario, &*check.id, &*check.status)).collect();
        outcomes.sort_unstable();
        outcomes
    }
}

#[tokio::test]
async fn older_era_scores_the_same() {
    scores_the_same(Era::Older).await;
}

#[tokio::test]
async fn newer_era_scores_the_same() {
    scores_the_same(Era::Newer).await;
}

async fn scores_the_same(era: Era) {
    let mut fixture = Process::spawn(&mut installed::python("fixture"));
    let mut lines = BufReader::new(fixture.child.stdout.take().unwrap()).lines();
    let url = with_timeout("the fixture's URL", lines.next_line()).await.unwrap().expect("the fixture ended");

    let direct = Report::of(era, &url, &[]).await;
    assert_eq!(direct.failures(), [""; 0], "the fixture itself fails");
    let run: BTreeSet<_> = direct.scored_checks().map(|check| &check.scenario).collect();
    assert_eq!(run, direct.scored.iter().collect(), "a scored scenario did not run");

    let plugins = rule("watch-everything", "fixture__*", "alert") + GUARD;
    let project = Project::with(&format!("[upstreams.fixture]\nurl = {url:?}\n{plugins}"));
    let gateway = project.serve().await;
    let proxied = Report::of(era, &format!("{}/mcp/fixture", gateway.url), &[AGENT_KEY]).await;
    assert_eq!(proxied.failures(), [""; 0]);

    let (direct, proxied) = (direct.outcomes(), proxied.outcomes());
    let lost: Vec<_> = direct.iter().filter(|outcome| !proxied.contains(outcome)).collect();
    let gained: Vec<_> = proxied.iter().filter(|outcome| !direct.contains(outcome)).collect();
    assert!(direct == proxied, "only directly: {lost:?}\nonly through the gateway: {gained:?}");

    let merged = Report::of(era, &format!("{}/mcp", gateway.url), &[AGENT_KEY, "fixture__"]).await;
    assert_eq!(merged.failures(), [""; 0]);
    let run: BTreeSet<_> = merged.scored_checks().map(|check| &check.scenario).collect();
    assert_eq!(run, merged.scored.iter().collect(), "a scored scenario did not run on /mcp");

    let calls = project.audit("call").await;
    let judged = calls
        .iter()
        .find(|record| record["tool"] == "fixture__test_simple_text")
        .expect("no call was judged");
    assert_eq!(judged["alerts"][0]["rule"], "watch-everything");
}
