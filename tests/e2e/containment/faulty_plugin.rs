//! Builds `tests/plugins/faulty-plugin` once for each target, and puts it in projects.

use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use serde_json::{Value, json};

use crate::support::{Gateway, Project};

const WASI: &str = "wasm32-wasip2";

/// Time enough that only a plugin which never ends meets the limit.
pub(super) const PATIENT: &str = "timeout_ms = 60000\n";

/// The component with no imports but Wardpost's.
pub(super) static PLAIN: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let module = build("wasm32-unknown-unknown");
    wit_component::ComponentEncoder::default().validate(true).module(&module).unwrap().encode().unwrap()
});

/// The component that imports WASI too, or none, with a notice, if the target is not installed.
pub(super) fn with_wasi() -> Option<&'static [u8]> {
    static BUILT: LazyLock<Option<Vec<u8>>> = LazyLock::new(|| {
        let folder = Command::new("rustc").args(["--print", "target-libdir", "--target", WASI]).output();
        Path::new(str::from_utf8(&folder.unwrap().stdout).unwrap().trim_end()).is_dir().then(|| build(WASI))
    });
    if BUILT.is_none() {
        let why = format!("it needs `rustup target add {WASI}`");
        assert!(env::var_os("WARDPOST_TEST_NO_SKIP").is_none(), "{why}");
        // Unlike `eprintln!`, this is shown for a test that passes.
        writeln!(io::stderr().lock(), "skipped {}: {why}", std::thread::current().name().unwrap()).unwrap();
    }
    BUILT.as_deref()
}

/// With the folder, profile and flags of `host/runtime/build.rs`, so that the SDK is compiled already.
fn build(target: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("bundled-plugins");
    let output = Command::new(env!("CARGO"))
        .args([
            "build",
            "--locked",
            "--package",
            "wardpost-faulty-plugin",
            "--profile",
            "plugin",
            "--target",
            target,
        ])
        .arg("--target-dir")
        .arg(&folder)
        .env("CARGO_BUILD_BUILD_DIR", &folder)
        .env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+simd128")
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    fs::read(folder.join(target).join("plugin/wardpost_faulty_plugin.wasm")).unwrap()
}

/// The plugin's table, ending with `options`.
pub(crate) fn table(options: &str) -> String {
    format!("[[plugins]]\nname = \"faulty-plugin\"\nsource = \"faulty-plugin.wasm\"\n{options}\n")
}

/// A project with `tables`, and the plain component where [`table`] looks for it.
pub(crate) fn project(tables: &str) -> Project {
    let project = Project::with(tables);
    project.write("faulty-plugin.wasm", &*PLAIN);
    project
}

/// A call of the tool that asks for `behaviour`. Its one text starts with a character of two bytes.
pub(crate) fn question(behaviour: &str) -> Value {
    json!({"tool": format!("up__{behaviour}"), "arguments": {"text": "élan"}})
}

#[track_caller]
pub(super) fn assert_failure(decision: &Value, cause: &str) {
    assert_eq!(
        [&decision["verdict"], &decision["reason"], &decision["plugin"]],
        ["deny", "plugin_failure", "faulty-plugin"],
        "{decision}"
    );
    assert!(decision["message"].as_str().unwrap().contains(cause), "expected {cause:?}: {decision}");
}

pub(super) async fn still_judges(gateway: &Gateway) {
    let decision = gateway.evaluate(question("echo")).await;
    assert!(decision["verdict"] == "allow" && decision["alerts"] == json!([]), "{decision}");
}

/// What the plugin reports in its alert.
pub(super) async fn report(gateway: &Gateway, question: Value) -> String {
    let decision = gateway.evaluate(question).await;
    decision["alerts"][0]["message"].as_str().unwrap_or_else(|| panic!("no alert in {decision}")).to_owned()
}
