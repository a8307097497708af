//! How `wrap` chooses its configuration, agent and name.

use super::assert_says;
use crate::support::Project;

#[tokio::test]
async fn with_no_named_configuration_it_reads_none_and_says_what_is_on() {
    let project = Project::new();
    project.write("wardpost.toml", "not even TOML");
    let finished = project.run(&["wrap", "--", "cat"]).await.exits(0);
    assert_says(&finished, &["no --config", "agent `local`", "every tool", "injection-guard"]);
    assert_eq!(finished.stdout, "");
}

#[tokio::test]
async fn the_agent_must_be_a_configured_one() {
    let project = Project::with("");
    let unnamed = project.run(&["wrap", "--config", "wardpost.toml", "--", "cat"]).await.exits(2);
    assert_says(&unnamed, &["--agent", "assistant, neighbour"]);
    let unknown =
        project.run(&["wrap", "--config", "wardpost.toml", "--agent", "x", "--", "cat"]).await.exits(2);
    assert_says(&unknown, &["no agent `x`", "assistant, neighbour"]);
}

#[tokio::test]
async fn a_forgotten_name_is_warned_of() {
    let project = Project::with("[upstreams.fs]\n");
    let wrap = ["wrap", "--config", "wardpost.toml", "--agent", "assistant"];
    let unnamed = project.run(&[&wrap[..], &["--", "cat"]].concat()).await.exits(0);
    assert_says(&unnamed, &["no [upstreams.server]", "--name one of: fs"]);
    let named = project.run(&[&wrap[..], &["--name", "fs", "--", "cat"]].concat()).await.exits(0);
    assert!(!named.stderr.contains("--name"), "{named:?}");
}

#[tokio::test]
async fn an_ambiguous_name_and_a_missing_program_are_named() {
    let project = Project::new();
    assert_says(
        &project.run(&["wrap", "--name", "a__b", "--", "cat"]).await.exits(2),
        &["cannot name an upstream"],
    );
    assert_says(&project.run(&["wrap", "--", "./no-such-server"]).await.exits(2), &["no-such-server"]);
}
