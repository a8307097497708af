//! A file that is not a usable plugin is refused with its cause, at start and at reload.

use super::faulty_plugin::{project, still_judges, table};
use crate::compatibility::FROZEN;

/// The frozen component with a name changed throughout. The lengths are equal, so it stays valid.
fn renamed<const LENGTH: usize>(old: &[u8; LENGTH], new: &[u8; LENGTH]) -> Vec<u8> {
    let mut bytes = FROZEN.to_vec();
    for (start, _) in FROZEN.windows(LENGTH).enumerate().filter(|(_, window)| window == old) {
        bytes[start..start + LENGTH].copy_from_slice(new);
    }
    bytes
}

fn unusable_files() -> [(Vec<u8>, &'static str); 7] {
    [
        (FROZEN[..FROZEN.len() / 2].to_vec(), "truncated or damaged"),
        (b"fn main() {}\n".to_vec(), "not a WebAssembly file"),
        (b"\0asm\x01\0\0\0".to_vec(), "a core WebAssembly module, not a component"),
        (Vec::new(), "not a WebAssembly file"),
        (renamed(b"wardpost:", b"stranger:"), "a component of another world"),
        (renamed(b"@0.1.0", b"@0.9.0"), "@0.9.0, which this version of Wardpost does not know"),
        (renamed(b"plugin/counters", b"plugin/teleport"), "plugin/teleport"),
    ]
}

#[tokio::test]
async fn at_start() {
    let project = project(&table(""));
    for (bytes, cause) in unusable_files() {
        project.write("faulty-plugin.wasm", bytes);
        let stderr = project.run(&["serve", "--listen", "127.0.0.1:0"]).await.exits(2).stderr;
        // The report may be wrapped anywhere, with a bar before each line.
        let squeezed = |text: &str| text.replace([' ', '\n', '│', '|'], "");
        assert!(
            squeezed(&stderr).contains(&squeezed(cause)) && stderr.contains("faulty-plugin.wasm"),
            "{cause}: {stderr}"
        );
    }
}

#[tokio::test]
async fn at_reload() {
    let project = project(&table(""));
    let gateway = project.serve().await;
    for (bytes, cause) in unusable_files() {
        project.replace("faulty-plugin.wasm", bytes);

        gateway.refuses_reload().await;

        let status = gateway.status().await;
        assert!(status["generation"] == 1 && status["reload_error"].to_string().contains(cause), "{status}");
        still_judges(&gateway).await;
    }
}
