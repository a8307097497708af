//! Half of a save never serves, answers a hook or enters the history, although it is valid.

use std::fs::{self, File};
use std::io::Write;
use std::time::{Duration, SystemTime};

use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

use crate::rollback::serving;
use crate::support::{ADMIN_KEY, AGENT, Gateway, Process, Project, rule, with_timeout};

const IS_OPEN: &str = "it is open for writing";
const HOOK: [&str; 5] = ["hook", "--config", "wardpost.toml", "--agent", AGENT];
const EVENT: &str =
    r#"{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}"#;

/// A configuration that denies everything, as a first half that allows everything and the rest.
fn halves(name: &str) -> (String, String) {
    let mut first = Project::configuration(&rule(name, "*", "deny"));
    let rest = first.split_off(first.find("[[plugins.settings.rule]]").unwrap());
    (first, rest)
}

/// Writes `part` in place, and keeps the file open.
fn begin(project: &Project, name: &str, part: impl AsRef<[u8]>) -> File {
    let mut file = File::create(project.path(name)).unwrap();
    file.write_all(part.as_ref()).unwrap();
    file
}

fn finish(mut file: File, rest: impl AsRef<[u8]>) {
    file.write_all(rest.as_ref()).unwrap();
}

/// `>` and then `>>`. The pause is the input here, and waits for nothing.
async fn write_twice(project: &Project, (first, rest): (String, String)) {
    let path = project.write("wardpost.toml", first);
    tokio::time::sleep(Duration::from_millis(250)).await;
    finish(File::options().append(true).open(path).unwrap(), rest);
}

/// Saves the first half of `new` over `old` with `begin`, and appends the rest after a pause. Neither a gateway nor a
/// hook that starts in the pause may use the half.
async fn half_is_never_used(is_served: bool, pause: u64, begin: impl FnOnce(&Project, String)) {
    let project = Project::with(&rule("old", "*", "deny"));
    // The store now knows the old file.
    let gateway = Some(project.serve().await).filter(|_| is_served);
    let (first, rest) = halves("new");
    begin(&project, first);
    let path = project.path("wardpost.toml");
    let writer = std::thread::spawn(move || {
        std::thread::sleep(Duration::from_millis(pause));
        finish(File::options().append(true).open(path).unwrap(), rest);
    });

    if let Some(gateway) = gateway {
        gateway.reaches_generation(2).await;
        assert_eq!(serving(&gateway).await, "new");
        project.run(&["rollback"]).await.exits(0);
        gateway.reaches_generation(3).await;
        assert_eq!(serving(&gateway).await, "old");
    } else {
        let hook = project.run_with_input(&HOOK, EVENT).await;
        assert!(hook.stdout.contains(r#""deny""#), "{hook:?}");
        assert_eq!(project.audit("call").await[0]["rule"], "new");
    }
    writer.join().unwrap();
}

/// What `cp -p` does with an old file.
fn copy_with_old_time(project: &Project, part: String) {
    begin(project, "wardpost.toml", part).set_modified(SystemTime::UNIX_EPOCH).unwrap();
}

#[tokio::test]
async fn a_half_with_an_old_modification_time_rests_too() {
    for is_served in [true, false] {
        half_is_never_used(is_served, 250, copy_with_old_time).await;
    }
}

#[tokio::test]
async fn a_half_in_place_of_a_deleted_file_has_the_long_rest() {
    for is_served in [true, false] {
        half_is_never_used(is_served, 1200, |project, part| {
            fs::remove_file(project.path("wardpost.toml")).unwrap();
            project.write("wardpost.toml", part);
        })
        .await;
    }
    half_is_never_used(false, 250, |project, part| {
        fs::remove_file(project.path("wardpost.toml")).unwrap();
        copy_with_old_time(project, part);
    })
    .await;
}

#[tokio::test]
async fn a_half_that_is_longer_than_the_old_file_and_has_fewer_tables_has_the_long_rest() {
    half_is_never_used(true, 1200, |project, part| {
        project.write("wardpost.toml", "# A long preface.\n".repeat(50) + &part);
    })
    .await;
}

/// As `sed -i` does between `>` and `>>`.
#[tokio::test]
async fn a_rename_over_a_half_rests_as_the_half_would() {
    half_is_never_used(true, 250, |project, part| {
        project.write("wardpost.toml", &part);
        project.replace("wardpost.toml", part + "\n");
    })
    .await;
}

async fn waits_for_the_whole_configuration(project: &Project, gateway: &Gateway) {
    let (first, rest) = halves("new");
    let file = begin(project, "wardpost.toml", first);
    gateway.process.says(IS_OPEN).await;
    assert_eq!(serving(gateway).await, "old");

    finish(file, rest);
    gateway.reaches_generation(2).await;
    assert_eq!(serving(gateway).await, "new");
}

#[tokio::test]
async fn a_configuration_that_is_open_for_writing_neither_serves_nor_is_returned_to() {
    let project = Project::with(&rule("old", "*", "deny"));
    let gateway = project.serve().await;
    waits_for_the_whole_configuration(&project, &gateway).await;

    project.run(&["rollback"]).await.exits(0);
    gateway.reaches_generation(3).await;
    assert_eq!(serving(&gateway).await, "old");
}

/// The gateway can neither take a lease nor inspect the writer, as when root saves the file of a service.
#[tokio::test]
async fn the_same_holds_for_a_file_of_another_owner() {
    if !rustix::process::geteuid().is_root() {
        return eprintln!("skipped, because only root can give a file away");
    }
    let project = Project::with(&rule("old", "*", "deny"));
    std::os::unix::fs::chown(project.path("wardpost.toml"), Some(65534), None).unwrap();
    let serve = project.command(&["serve", "--listen", "127.0.0.1:0"]);
    let (serve, mut command) = (serve.as_std(), Command::new("setpriv"));
    command.arg("--bounding-set=-lease,-sys_ptrace").arg(serve.get_program()).args(serve.get_args());
    command.envs(serve.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let gateway = Gateway::start(command.current_dir(project.folder())).await;

    waits_for_the_whole_configuration(&project, &gateway).await;
}

#[tokio::test]
async fn a_writer_that_closes_and_appends_makes_one_generation() {
    let project = Project::with(&rule("old", "*", "deny"));
    let gateway = project.serve().await;

    write_twice(&project, halves("new")).await;

    gateway.reaches_generation(2).await;
    assert_eq!(serving(&gateway).await, "new");
    assert_eq!(project.audit("reload").await.len(), 1);
}

#[tokio::test]
async fn cases_plugins_and_feeds_are_waited_for_too() {
    let project = Project::with(
        "[[plugins]]\nname = \"threats\"\nsource = \"threats.wasm\"\nfiles = [\"blocked.txt\"]\n",
    );
    project.write("blocked.txt", "evil.example\n");
    project.run(&["plugin", "export", "builtin:threat-feed", "-o", "threats.wasm"]).await.exits(0);
    let gateway = project.serve().await;
    let (component, section) = (fs::read(project.path("threats.wasm")).unwrap(), [0, 2, 1, b'v']);
    let visit = json!({"tool": "web__get", "arguments": {"url": "http://evil.example/"}});
    let saves: [(&str, &[u8], &[u8]); 3] = [
        ("blocked.txt", b"other.example\n", b"evil.example\n"),
        ("wardpost.cases.toml", b"version = 1\n", b"# None yet.\n"),
        ("threats.wasm", &component, &section),
    ];

    for (generation, (name, first, rest)) in (1..).zip(saves) {
        let file = begin(&project, name, first);
        gateway.process.says(&format!("{name}: {IS_OPEN}")).await;
        let decision = gateway.evaluate(visit.clone()).await;
        assert_eq!((&decision["verdict"], &decision["generation"]), (&json!("deny"), &json!(generation)));
        finish(file, rest);
        gateway.reaches_generation(generation + 1).await;
    }
    assert_eq!(project.audit("reload").await.len(), 3);
}

#[tokio::test]
async fn a_writer_that_never_closes_is_reported_and_does_not_hold_up_a_rollback() {
    let project = Project::with(&rule("first", "*", "deny"));
    let gateway = project.serve().await;
    project.configure(&rule("second", "*", "deny"));
    gateway.reaches_generation(2).await;
    let _file = begin(&project, "wardpost.toml", halves("third").0);

    let request = gateway.post("/api/rollback", "").bearer_auth(ADMIN_KEY);
    let (answer, hook) = tokio::join!(gateway.answer(request), project.run_with_input(&HOOK, EVENT));

    assert_eq!(answer.status, Some(200), "{answer:?}");
    assert!(hook.stdout.contains("deny") || hook.code == Some(2), "{hook:?}");
    assert!(format!("{hook:?}").contains("rename it into place"), "{hook:?}");
    gateway.reaches_generation(3).await;
    gateway.refuses_reload().await;
    assert_eq!(serving(&gateway).await, "first");
    assert!(gateway.status().await["reload_error"].to_string().contains(IS_OPEN));
}

#[tokio::test]
async fn a_hook_answers_by_the_whole_file() {
    let project = Project::with(&rule("old", "*", "deny"));
    let (first, rest) = halves("new");
    let file = begin(&project, "wardpost.toml", first);
    let mut hook = Process::spawn(&mut project.command(&HOOK));
    hook.child.stdin.take().unwrap().write_all(EVENT.as_bytes()).await.unwrap();
    hook.says(IS_OPEN).await;
    finish(file, rest);
    let mut answer = String::new();
    with_timeout("the answer", hook.child.stdout.take().unwrap().read_to_string(&mut answer)).await.unwrap();
    assert!(answer.contains(r#""deny""#), "{answer}");

    let ((), hook) =
        tokio::join!(write_twice(&project, halves("newer")), project.run_with_input(&HOOK, EVENT));
    assert!(hook.stdout.contains(r#""deny""#), "{hook:?}");
    let rules: Vec<_> = project.audit("call").await.iter().map(|call| call["rule"].clone()).collect();
    assert_eq!(rules, ["new", "newer"]);
}

#[tokio::test]
async fn serve_and_wrap_start_only_on_the_whole_file() {
    let project = Project::new();
    let (first, rest) = halves("whole");
    let file = begin(&project, "wardpost.toml", first);
    let serve = Process::spawn(&mut project.command(&["serve", "--listen", "127.0.0.1:0"]));
    let wrap = ["wrap", "--config", "wardpost.toml", "--agent", AGENT, "--", "touch", "started"];
    let wrap = Process::spawn(&mut project.command(&wrap));
    tokio::join!(serve.says(IS_OPEN), wrap.says(IS_OPEN));
    assert!(!project.path("started").exists() && !project.state().exists());

    finish(file, rest);

    let line = serve.says("listening on http://").await;
    let url = line.split_whitespace().find(|word| word.starts_with("http://")).unwrap();
    let gateway = Gateway::at(serve, url.trim_end_matches(|last: char| !last.is_ascii_digit()).to_owned());
    assert_eq!(serving(&gateway).await, "whole");
    assert_eq!(gateway.status().await["generation"], 1);
}
