//! `sha256`, `isolation`, `on_error` and `files`, and test cases against a plugin that fails.

use wardpost_model::sha256_hex;

use super::faulty_plugin::{PLAIN, project, question, report, still_judges, table};
use crate::compatibility::FROZEN;
use crate::support::{AGENT, rule};

#[tokio::test]
async fn a_pin_admits_only_its_component() {
    let pinned = |bytes: &[u8]| table(&format!("sha256 = {:?}", sha256_hex(bytes)));
    let project = project(&pinned(&PLAIN));
    let gateway = project.serve().await;

    project.replace("faulty-plugin.wasm", FROZEN);
    gateway.refuses_reload().await;
    let error = gateway.status().await["reload_error"].to_string();
    assert!(error.contains(&format!("{}, not the pinned one", sha256_hex(FROZEN))), "{error}");
    still_judges(&gateway).await;
    assert!(project.run(&["check"]).await.exits(2).stderr.contains("pinned"));

    project.configure(&pinned(FROZEN));
    gateway.reaches_generation(2).await;
    assert_eq!(gateway.status().await["plugins"][0]["sha256"], sha256_hex(FROZEN));
}

#[tokio::test]
async fn only_a_pooled_instance_remembers() {
    for (options, counts) in [("", ["1", "2", "3"]), ("isolation = \"fresh\"", ["1", "1", "1"])] {
        let project = project(&table(options));
        let gateway = project.serve().await;
        for count in counts {
            assert_eq!(report(&gateway, question("count")).await, count, "{options}");
        }
    }
}

#[tokio::test]
async fn an_instance_that_failed_is_not_used_again() {
    let project = project(&table(""));
    let gateway = project.serve().await;
    for failure in ["panic", "bad_reason", "span_empty"] {
        assert_eq!(report(&gateway, question("count")).await, "1", "before {failure}");
        assert_eq!(gateway.evaluate(question(failure)).await["reason"], "plugin_failure");
    }
    assert_eq!(report(&gateway, question("count")).await, "1");
}

#[tokio::test]
async fn on_error_allow_alerts_and_leaves_the_call_to_later_plugins() {
    let project = project(&(table("on_error = \"allow\"") + &rule("later", "up__bad_reason", "deny")));
    let gateway = project.serve().await;

    let decision = gateway.evaluate(question("panic")).await;
    let alert = &decision["alerts"][0];
    assert_eq!(
        [&decision["verdict"], &alert["reason"], &alert["plugin"]],
        ["allow", "plugin_failure", "faulty-plugin"]
    );

    let decision = gateway.evaluate(question("bad_reason")).await;
    assert_eq!([&decision["verdict"], &decision["rule"]], ["deny", "later"]);
}

#[tokio::test]
async fn a_changed_data_file_is_reloaded_and_a_rejected_one_is_not() {
    let project = project(&table("files = [\"denied.txt\"]"));
    project.write("denied.txt", "up__first\n");
    let gateway = project.serve().await;
    let verdict = async |tool| gateway.evaluate(question(tool)).await["verdict"].clone();
    assert_eq!([verdict("first").await, verdict("second").await], ["deny", "allow"]);

    project.replace("denied.txt", "up__second\n");
    gateway.reaches_generation(2).await;
    assert_eq!([verdict("first").await, verdict("second").await], ["allow", "deny"]);

    project.replace("denied.txt", b"\xff");
    gateway.refuses_reload().await;
    assert!(gateway.status().await["reload_error"].to_string().contains("denied.txt is not text"));
    assert_eq!([verdict("first").await, verdict("second").await], ["allow", "deny"]);
}

#[tokio::test]
async fn a_failure_passes_only_a_case_that_expects_it() {
    for (options, expect, status) in [
        ("", r#"verdict = "deny", plugin = "faulty-plugin""#, 1),
        ("on_error = \"allow\"", r#"verdict = "allow""#, 1),
        ("", r#"verdict = "deny", reason = "plugin_failure""#, 0),
    ] {
        let project = project(&table(options));
        let case =
            format!("name = \"crash\"\nagent = {AGENT:?}\ntool = \"up__panic\"\nexpect = {{ {expect} }}");
        project.write("wardpost.cases.toml", format!("version = 1\n[[case]]\n{case}\n"));

        let stderr = project.run(&["check"]).await.exits(status).stderr;

        assert_eq!(stderr.contains("cases passed: 1"), status == 0, "{stderr}");
    }
}
