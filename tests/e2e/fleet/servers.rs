//! A PostgreSQL and an nginx of one test's own.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, chown};
use std::path::PathBuf;

use rustix::process::{Signal, geteuid};
use tempfile::TempDir;
use tokio::process::Command;

use crate::support::{Gateway, Process, with_timeout};

/// Neither can pick a port for itself. A test keeps one that it was given on 127.0.0.1, and has them take it here.
pub(super) const HOST: &str = "127.0.0.2";

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

fn free_port() -> (TcpListener, u16) {
    let kept = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = kept.local_addr().unwrap().port();
    (kept, port)
}

/// Whether both are on PATH, as `scripts/test` arranges where they are installed.
pub(crate) fn are_installed() -> bool {
    let path = std::env::var_os("PATH").unwrap();
    let has = |program| std::env::split_paths(&path).any(|folder| folder.join(program).exists());
    let (found, why) = (has("initdb") && has("nginx"), "it needs PostgreSQL's initdb and nginx on PATH");
    if !found {
        assert!(std::env::var_os("WARDPOST_TEST_NO_SKIP").is_none(), "{why}");
        // Unlike `eprintln!`, this is shown for a test that passes.
        writeln!(io::stderr().lock(), "skipped {}: {why}", std::thread::current().name().unwrap()).unwrap();
    }
    found
}

/// It takes only TLS connections with a password.
pub(crate) struct Postgres {
    process: Option<Process>,
    folder: TempDir,
    port: (TcpListener, u16),
}

pub(super) const PASSWORD: &str = "test-store-password-7be1";

impl Postgres {
    pub(crate) async fn new() -> Self {
        let mut server = Self { process: None, folder: TempDir::new().unwrap(), port: free_port() };
        let identity = rcgen::generate_simple_self_signed([HOST.to_owned()]).unwrap();
        for (name, text) in [
            ("cert.pem", identity.cert.pem()),
            ("key.pem", identity.signing_key.serialize_pem()),
            ("password", PASSWORD.to_owned()),
            ("hba.conf", "hostssl all all all password\n".to_owned()),
        ] {
            fs::write(server.path(name), text).unwrap();
            fs::set_permissions(server.path(name), Permissions::from_mode(0o600)).unwrap();
        }
        for name in
            ["", "cert.pem", "key.pem", "password", "hba.conf"].into_iter().filter(|_| geteuid().is_root())
        {
            chown(server.path(name), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let mut initdb =
            server.command("initdb --no-sync --no-locale -E UTF8 -U wardpost --pwfile password data");
        let made = with_timeout("initdb", initdb.output()).await.unwrap();
        assert!(made.status.success(), "{made:?}");
        server.start().await;
        server
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn command(&self, line: &str) -> Command {
        let (program, arguments) = line.split_once(' ').unwrap();
        let mut command = Command::new(program);
        command.args(arguments.split(' ')).current_dir(&self.folder);
        if geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    pub(super) async fn start(&mut self) {
        let (port, rules) = (self.port.1, self.path("hba.conf"));
        let process = Process::spawn(&mut self.command(&format!(
            "postgres -D data -F -l -h {HOST} -p {port} --unix_socket_directories= --ssl_cert_file=../cert.pem \
             --ssl_key_file=../key.pem --hba_file={}",
            rules.display()
        )));
        process.says("ready to accept connections").await;
        self.process = Some(process);
    }

    /// Starts it again with these files in place of its own.
    pub(super) async fn restart_with(&mut self, files: &[(&str, &str)]) {
        self.stop().await;
        for (name, text) in files {
            fs::write(self.path(name), text).unwrap();
        }
        self.start().await;
    }

    /// With no checkpoint and no farewell, as in a crash.
    pub(super) async fn stop(&mut self) {
        let mut process = self.process.take().unwrap();
        process.signal(Signal::QUIT);
        process.exit().await;
    }

    pub(super) fn url_with(&self, settings: &str) -> String {
        format!("postgres://wardpost:{PASSWORD}@{HOST}:{}/postgres?{settings}", self.port.1)
    }

    pub(crate) fn url(&self) -> String {
        self.url_with(&format!("sslmode=verify-full&sslrootcert={}", self.path("cert.pem").display()))
    }
}

impl Drop for Postgres {
    /// Killing it would leave its shared memory behind.
    fn drop(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.signal(Signal::QUIT);
            while matches!(process.child.try_wait(), Ok(None)) {
                std::thread::yield_now();
            }
        }
    }
}

/// Runs `deploy/nginx.conf` in front of `gateways`. It answers as they do.
pub(super) async fn balance(gateways: &[Gateway]) -> (Gateway, (TempDir, TcpListener)) {
    let (folder, (kept, port)) = (TempDir::new().unwrap(), free_port());
    let mut addresses = gateways.iter().map(|gateway| gateway.url.trim_start_matches("http://"));
    let line = |line: &str| match line.trim_start() {
        line if line.starts_with("server 10.") => format!("server {};", addresses.next().unwrap()),
        line if line.starts_with("listen ") => format!("listen {HOST}:{port};"),
        line if line.starts_with("ssl_") => String::new(),
        line => line.to_owned(),
    };
    let site = include_str!("../../../deploy/nginx.conf").lines().map(line).collect::<Vec<_>>().join("\n");
    let temporary =
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path {kind};"));
    let whole = format!(
        "daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {} \n{site}\n}}",
        temporary.concat()
    );
    fs::write(folder.path().join("nginx.conf"), whole).unwrap();
    let mut command = Command::new("nginx");
    command
        .args(["-e", "stderr", "-c", "nginx.conf", "-g", "error_log stderr notice;", "-p"])
        .arg(folder.path());
    let process = Process::spawn(&mut command);
    process.says("getrlimit").await;
    (Gateway::at(process, format!("http://{HOST}:{port}")), (folder, kept))
}
