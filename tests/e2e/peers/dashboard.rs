//! An operator at the dashboard, in headless Chromium. The stories are in `tests/peers/dashboard`.

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;

use super::installed;
use crate::support::{Project, with_timeout};

#[tokio::test]
async fn the_delegation_scenarios_are_on_their_pages() {
    play("delegation").await;
}

#[tokio::test]
async fn a_held_call_completes_once_it_is_approved() {
    play("approval").await;
}

#[tokio::test]
async fn a_false_alarm_is_allowed_once_and_then_always() {
    play("exception").await;
}

#[tokio::test]
async fn markup_from_a_tool_stays_text() {
    play("markup").await;
}

#[tokio::test]
async fn an_agent_is_created_and_suspended() {
    play("agents").await;
}

#[tokio::test]
async fn every_page_opens_and_a_credential_is_added() {
    play("tour").await;
}

#[tokio::test]
async fn a_rollback_says_what_it_undoes_and_a_stale_tab_is_refused() {
    play("rollback").await;
}

#[tokio::test]
async fn a_rotation_keeps_the_expiry_and_revives_nothing() {
    play("rotation").await;
}

#[tokio::test]
async fn a_match_is_suppressed_in_the_plugin_that_made_it() {
    play("suppression").await;
}

#[tokio::test]
async fn logging_out_of_a_stopped_gateway_says_that_it_failed() {
    play("logout").await;
}

#[tokio::test]
async fn the_current_crisis_plan_comes_first_with_the_figures_of_its_page() {
    play("crisis").await;
}

#[tokio::test]
async fn people_sign_in_at_the_issuer_through_two_gateways_and_see_what_their_role_allows() {
    play("roles").await;
}

async fn play(story: &str) {
    let Some(chromium) = chromium() else { return };
    let project = Project::new();
    let command = project.command(&[]);
    let wardpost = command.as_std();
    // The script starts the binary, which then has the tests' cache of compiled plugins.
    let environment = wardpost.get_envs().filter_map(|(name, value)| Some((name, value?)));
    let mut script = installed::node("dashboard.cjs");
    script.arg(story).arg(wardpost.get_program()).arg(chromium).envs(environment).kill_on_drop(true);
    let output = with_timeout("the browser", script.output()).await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// The browser, or none, with a notice, if it is not installed.
pub(crate) fn chromium() -> Option<PathBuf> {
    let folders = env::var_os("PATH").unwrap_or_default();
    let found = env::split_paths(&folders).map(|folder| folder.join("chromium")).find(|path| path.is_file());
    if found.is_none() {
        let why = "it needs `chromium` on PATH";
        assert!(env::var_os("WARDPOST_TEST_NO_SKIP").is_none(), "{why}");
        // Unlike `eprintln!`, this is shown for a test that passes.
        writeln!(io::stderr().lock(), "skipped {}: {why}", std::thread::current().name().unwrap()).unwrap();
    }
    found
}
