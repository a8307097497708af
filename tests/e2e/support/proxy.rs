//! A real HTTP proxy, Tinyproxy, of one test's own.

use std::io::{self, Write};
use std::net::TcpListener;

use tempfile::TempDir;
use tokio::process::Command;

use super::Process;

/// It cannot pick a port for itself. A test keeps one that it was given on 127.0.0.1, and has it take that here.
const HOST: &str = "127.0.0.2";

/// It wants the user `ana` and [`Self::PASSWORD`].
pub(crate) struct Proxy {
    process: Process,
    /// The host and port.
    pub(crate) address: String,
    _kept: (TempDir, TcpListener),
}

impl Proxy {
    pub(crate) const PASSWORD: &str = "test-proxy-password-41c7";

    /// None if Tinyproxy is not installed, and the test is to be skipped. `settings` are more lines of its configuration.
    pub(crate) async fn start(settings: &str) -> Option<Self> {
        if !std::env::split_paths(&std::env::var_os("PATH").unwrap()).any(|it| it.join("tinyproxy").exists())
        {
            let why = "it needs tinyproxy on PATH";
            assert!(std::env::var_os("WARDPOST_TEST_NO_SKIP").is_none(), "{why}");
            // Unlike `eprintln!`, this is shown for a test that passes.
            writeln!(io::stderr().lock(), "skipped {}: {why}", std::thread::current().name().unwrap())
                .unwrap();
            return None;
        }
        let (folder, kept) = (TempDir::new().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
        let port = kept.local_addr().unwrap().port();
        let text = format!(
            "Listen {HOST}\nPort {port}\nTimeout 600\nLogLevel Info\nBasicAuth ana {}\n{settings}\n",
            Self::PASSWORD
        );
        std::fs::write(folder.path().join("proxy.conf"), text).unwrap();
        let mut command = Command::new("sh");
        command.args(["-c", "exec tinyproxy -d -c proxy.conf >&2"]).current_dir(folder.path());
        let process = Process::spawn(&mut command);
        process.says("Accepting connections").await;
        Some(Self { process, address: format!("{HOST}:{port}"), _kept: (folder, kept) })
    }

    /// The value for `HTTP_PROXY` and the like.
    pub(crate) fn url(&self) -> String {
        format!("http://ana:{}@{}", Self::PASSWORD, self.address)
    }

    /// Waits for a request whose first line starts with `start`, such as `POST http://…` or `CONNECT 127.0.0.1:`.
    pub(crate) async fn receives(&self, start: &str) {
        self.process.says(&format!("): {start}")).await;
    }

    /// All of its log so far.
    pub(crate) fn log(&self) -> String {
        self.process.stderr()
    }
}
