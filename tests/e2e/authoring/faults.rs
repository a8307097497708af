//! The authoring commands on odd and wrong input, and on components that need no build.

use std::fs;

use super::assert_has;
use crate::support::Project;

const CASES: &str = "\
[[settings.rule]]
name = 'no-mail'
tools = ['mail__*']
action = 'deny'
[[case]]
name = 'mail is denied'
tool = 'mail__send'
expect = { verdict = 'deny', plugin = 'rules', rule = 'no-mail' }
";

#[tokio::test]
async fn any_folder_gives_a_valid_name() {
    let project = Project::new();
    for (folder, name) in [
        ("a/My Plugin!", "my-plugin"),
        ("2fa", "plugin-2fa"),
        ("守", "plugin"),
        ("test", "plugin-test"),
        (".", "project"),
    ] {
        let told = project.run(&["plugin", "new", folder]).await.exits(0).stderr;
        let manifest = fs::read_to_string(project.path(folder).join("Cargo.toml")).unwrap();
        assert_has(&manifest, &format!("name = \"{name}\"\n"));
        let table: toml::Table = told.split_once("[[plugins]]").unwrap().1.parse().unwrap();
        assert_eq!(table["name"].as_str(), Some(name));
        assert!(table["source"].as_str().unwrap().ends_with(&format!("/{name}.wasm")));
    }
}

#[tokio::test]
async fn a_new_project_overwrites_nothing() {
    let project = Project::new();
    let kept = project.write("mine/src/lib.rs", "precious");
    for folder in ["mine", "mine/src/lib.rs"] {
        assert_has(&project.run(&["plugin", "new", folder]).await.exits(2).stderr, "lib.rs exists already");
    }
    assert_eq!(fs::read(kept).unwrap(), b"precious");
    assert_eq!(fs::read_dir(project.path("mine")).unwrap().count(), 1);
    assert_has(
        &project.run(&["plugin", "new", "x", "--kind", "guard"]).await.exits(2).stderr,
        "injection-guard",
    );
}

#[tokio::test]
async fn a_build_that_cannot_start_says_what_to_run() {
    let project = Project::new();
    assert_has(&project.run(&["plugin", "build"]).await.exits(2).stderr, "wardpost plugin new");
    project.run(&["plugin", "new", "."]).await.exits(0);
    let output = project.command(&["plugin", "build"]).env("PATH", project.folder()).output().await.unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_has(&String::from_utf8_lossy(&output.stderr), "rustup target add wasm32-unknown-unknown");
}

#[tokio::test]
async fn inspect_names_what_is_wrong_with_a_file() {
    let project = Project::new();
    assert_has(
        &project.run(&["plugin", "inspect", "builtin:rules"]).await.exits(0).stdout,
        "interfaces  policy\n",
    );
    project.write("text.wasm", "hello");
    project.write("core.wasm", b"\0asm\x01\0\0\0");
    for (source, cause) in [
        ("text.wasm", "not a WebAssembly file"),
        ("core.wasm", "core WebAssembly module"),
        ("absent.wasm", "cannot read absent.wasm"),
        ("builtin:absent", "builtin:rules"),
    ] {
        assert_has(&project.run(&["plugin", "inspect", source]).await.exits(2).stderr, cause);
    }
}

#[tokio::test]
async fn cases_pass_fail_or_are_refused_at_their_line() {
    let project = Project::new();
    for (cases, status, said) in [
        (CASES.to_owned(), 0, "ok    mail is denied"),
        (CASES.replace("mail__send", "fs__read"), 1, "got allow"),
        (CASES.replace("action", "acton"), 2, "cases.toml:4"),
        (format!("files = ['absent.txt']\n{CASES}"), 2, "cases.toml:1: cannot read"),
        (format!("{CASES}[agents.a]\nmay_cal = []"), 2, "cases.toml:10"),
        (String::new(), 2, "there are no cases"),
    ] {
        project.write("cases.toml", cases);
        let finished =
            project.run(&["plugin", "test", "builtin:rules", "--cases", "cases.toml"]).await.exits(status);
        assert_has(&(finished.stdout + &finished.stderr), said);
    }
    assert_has(&project.run(&["plugin", "test", "builtin:rules"]).await.exits(2).stderr, "--cases");
}

#[tokio::test]
async fn bench_times_only_cases_that_pass() {
    let project = Project::new();
    let bench = ["plugin", "bench", "builtin:rules", "--cases", "cases.toml"];
    project.write("cases.toml", CASES);
    let table = project.run(&bench).await.exits(0).stdout;
    for name in ["(configure)", "mail is denied"] {
        let row = table.lines().find_map(|line| line.strip_suffix(name)).unwrap();
        let figures: Vec<f64> = row.split_whitespace().map(|figure| figure.parse().unwrap()).collect();
        assert!(matches!(figures[..], [median, p99, runs] if 0.0 < median && median <= p99 && runs >= 1.0));
    }
    project.write("cases.toml", CASES.replace("mail__send", "fs__read"));
    assert_eq!(project.run(&bench).await.exits(1).stdout, "");
}
