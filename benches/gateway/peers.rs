//! Starts nginx, FastMCP and OPA, which `scripts/bench` installs.

use std::net::{SocketAddr, TcpListener};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use tokio::net::TcpStream;
use tokio::process::{Child, Command};

use super::rounds::Contender;
use crate::process::Process;
use crate::project::Project;
use crate::wire::client::Endpoint;

/// A running peer, which is killed when dropped.
pub(super) struct Peer {
    name: &'static str,
    pub(super) endpoint: Endpoint,
    child: Child,
    _files: Project,
}

impl Peer {
    pub(super) fn contender(&self) -> Contender<'static> {
        Contender {
            name: self.name,
            endpoint: self.endpoint,
            process: Some(Process::of(&self.child)),
            gateway: None,
        }
    }
}

/// None of the peers can tell which port it took.
fn free_address() -> SocketAddr {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap()
}

async fn start(name: &'static str, command: &mut Command, endpoint: Endpoint, files: Project) -> Peer {
    let spawned = command.current_dir(files.path("")).stdout(Stdio::null()).kill_on_drop(true).spawn();
    let mut child = spawned.expect("run this by scripts/bench, which installs the peers");
    while TcpStream::connect(endpoint.address).await.is_err() {
        assert!(child.try_wait().unwrap().is_none(), "{command:?} has ended");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    Peer { name, endpoint, child, _files: files }
}

/// Starts nginx as one process, with no policy and no log.
pub(super) async fn nginx(upstream: SocketAddr) -> Peer {
    let (files, address) = (Project::new(), free_address());
    let settings = include_str!("nginx.conf").replace("UPSTREAM", &upstream.to_string());
    files.save("nginx.conf", settings.replace("LISTEN", &address.to_string()));
    let mut command = Command::new("nginx");
    start(
        "nginx",
        command.args(["-e", "stderr", "-p", ".", "-c", "nginx.conf"]),
        Endpoint::new(address, "/mcp"),
        files,
    )
    .await
}

/// Starts OPA, which makes one decision on the same call and proxies nothing.
pub(super) async fn opa() -> Peer {
    let (files, address) = (Project::new(), free_address());
    files.save("policy.rego", include_str!("policy.rego"));
    let mut command = Command::new("opa");
    command.args(["run", "--server", "--skip-version-check", "--log-level=error", "policy.rego"]);
    let endpoint = Endpoint {
        is_right: |_, reply| reply.trim() == "true",
        ..Endpoint::new(address, "/v0/data/bench/allow")
    };
    start("OPA", command.arg(format!("--addr={address}")), endpoint, files).await
}

/// The command that runs FastMCP's proxy, without the arguments of `proxy.py`.
pub(super) fn fastmcp_command(files: &Project) -> Command {
    let mut command = Command::new(std::env::var_os("FASTMCP_PYTHON").expect("run this by scripts/bench"));
    command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../benches/gateway/proxy.py"));
    command.envs([("FASTMCP_CHECK_FOR_UPDATES", "off"), ("FASTMCP_LOG_LEVEL", "ERROR")]);
    command.current_dir(files.path(""));
    command
}

pub(super) async fn fastmcp(upstream: SocketAddr) -> Peer {
    let (files, address) = (Project::new(), free_address());
    let mut command = fastmcp_command(&files);
    command.args(["http", &address.port().to_string(), &format!("http://{upstream}/mcp")]);
    start("FastMCP", &mut command, Endpoint::new(address, "/mcp"), files).await
}
