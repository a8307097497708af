//! What a valid configuration means.

use std::path::Path;

use serde_json::json;
use wardpost_model::Operation::{Delete, Execute, Read, Write};
use wardpost_model::config::{Config, Isolation, Mode, OnError, PluginSource};
use wardpost_model::json::Limits;

const FULL: &str = r#"version = 1
[gateway]
listen = "[::1]:9"
state_dir = "./state"
allow_redacted = ["notes__*"]
[limits]
nesting = 1000
[agents.worker]
key_sha256 = "ABABABABABABABABABABABABABABABABABABABABABABABABABABABABABABABAB"
may_call = ["fs__*:read", "git__{log,diff}"]
[upstreams.fs]
operations = { "*" = "execute", "read_*" = "read", "*_file" = "write", read_and_burn = "delete" }
labels = { "read_*" = ["untrusted", "private"], "*_secret" = ["private"] }
[[plugins]]
name = "rules"
source = "builtin:rules"
[[plugins.settings.rule]]
name = "first"
until = 2030-01-02
[[plugins.settings.rule]]
acton = "deny"
[[plugins]]
name = "own"
source = "plugins/own.wasm"
files = ["feeds/a.txt", "/srv/b.txt"]
mode = "shadow"
on_error = "allow"
isolation = "fresh"
tools = ["fs__*"]
except_tools = ["fs__stat"]
"#;

fn parse(text: &str) -> Config {
    Config::parse(Path::new("/etc/wardpost/w.toml"), text).unwrap()
}

#[test]
fn defaults_are_the_safe_ones() {
    let config = parse("[agents.a]\n[upstreams.u]\n[[plugins]]\nname = 'p'\nsource = 'builtin:rules'");
    assert_eq!(config.gateway.listen.to_string(), "127.0.0.1:8420");
    assert_eq!(config.limits, Limits::default());
    assert!(!config.agents["a"].may_call.iter().any(|grant| grant.covers("u__anything", Read)));
    let upstream = &config.upstreams["u"];
    assert_eq!(
        (upstream.operation("x"), upstream.trust_annotations, upstream.timeout_seconds),
        (None, false, 300)
    );
    let plugin = &config.plugins[0];
    assert_eq!((plugin.mode, plugin.on_error), (Mode::Enforce, OnError::Deny));
    assert_eq!(plugin.settings, json!({}));
    assert!(plugin.applies_to("u__resources/read"));
}

#[test]
fn paths_are_relative_to_the_file() {
    let config = parse(FULL);
    assert_eq!(config.gateway.state_dir.unwrap().to_str(), Some("/etc/wardpost/state"));
    assert_eq!(config.plugins[0].source, PluginSource::Builtin("rules".into()));
    let own = &config.plugins[1];
    assert_eq!(own.source, PluginSource::File("/etc/wardpost/plugins/own.wasm".into()));
    let files: Vec<_> =
        own.files.iter().map(|file| (&*file.spelled, file.resolved.to_str().unwrap())).collect();
    assert_eq!(files, [("feeds/a.txt", "/etc/wardpost/feeds/a.txt"), ("/srv/b.txt", "/srv/b.txt")]);
}

#[test]
fn a_grant_covers_whole_names_and_only_its_operation() {
    let config = parse(FULL);
    let agent = &config.agents["worker"];
    assert_eq!(agent.key_sha256, Some("ab".repeat(32)));
    assert_eq!(
        agent.may_call.iter().map(ToString::to_string).collect::<Vec<_>>(),
        ["fs__*:read", "git__{log,diff}"]
    );
    for (tool, operation, covered) in [
        ("fs__read_file", Read, true),
        ("fs__resources/read", Read, true),
        ("fs__read_file", Write, false),
        ("nfs__read_file", Read, false),
        ("FS__read_file", Read, false),
        ("git__log", Execute, true),
        ("git__logout", Read, false),
        ("git__log\n", Read, false),
        ("x/git__log", Read, false),
    ] {
        assert_eq!(
            agent.may_call.iter().any(|grant| grant.covers(tool, operation)),
            covered,
            "{tool:?} {operation:?}"
        );
    }
}

#[test]
fn the_longer_glob_decides_the_operation_and_a_tie_is_reported() {
    let config = parse(FULL);
    let upstream = &config.upstreams["fs"];
    for (tool, operation) in [("run", Execute), ("read_text", Read), ("read_and_burn", Delete)] {
        assert_eq!((upstream.operation(tool), upstream.tie(tool)), (Some(operation), None), "{tool}");
    }
    assert_eq!(upstream.operation("read_file"), Some(Write));
    assert_eq!(
        upstream.tie("read_file").unwrap().to_string(),
        "the `operations` globs `read_*` and `*_file` are equally long and disagree about the tool `read_file`"
    );
}

#[test]
fn every_matching_glob_adds_its_labels() {
    let config = parse(FULL);
    assert_eq!(config.upstreams["fs"].labels_for("read_secret"), ["private", "untrusted"]);
    assert!(config.upstreams["fs"].labels_for("stat").is_empty());
}

#[test]
fn a_plugin_judges_its_tools_less_the_exceptions() {
    let config = parse(FULL);
    let own = &config.plugins[1];
    assert_eq!((own.mode, own.on_error, own.isolation), (Mode::Shadow, OnError::Allow, Isolation::Fresh));
    assert_eq!(["fs__read", "fs__stat", "git__log"].map(|tool| own.applies_to(tool)), [true, false, false]);
    assert!(own.applies_to("fs__a\nb"));
}

#[test]
fn settings_reach_the_plugin_as_json_with_dates_as_text() {
    let settings = json!({"rule": [{"name": "first", "until": "2030-01-02"}, {"acton": "deny"}]});
    assert_eq!(parse(FULL).plugins[0].settings, settings);
}

#[test]
fn a_pointer_finds_its_line_or_the_nearest_however_the_file_was_saved() {
    for text in [FULL.to_owned(), format!("\u{feff}{}", FULL.replace('\n', "\r\n"))] {
        let source = parse(&text).source;
        for (pointer, line) in [
            ("/plugins/0/settings/rule/0/until", 19),
            ("/plugins/0/settings/rule/1/action", 20),
            ("/plugins/1/settings/anything", 22),
            ("/plugins/1/files/1", 25),
            ("/nowhere", 1),
        ] {
            assert_eq!(source.location(pointer), format!("/etc/wardpost/w.toml:{line}"), "{pointer}");
        }
    }
}

#[test]
fn a_plugins_serde_error_becomes_a_suggestion_at_the_key() {
    let message = "unknown field `acton`, expected one of `name`, `action` at line 1 column 57";
    let source = parse(FULL).source;
    for pointer in ["/plugins/0/settings/rule/1", "/plugins/0/settings/rule/1/acton"] {
        assert_eq!(
            source.error(pointer, message).to_string(),
            "/etc/wardpost/w.toml:21: unknown key `acton`; did you mean `action`?"
        );
    }
}
