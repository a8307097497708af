//! Three gateways behind nginx that share nothing but PostgreSQL.

mod certificates;
mod compose;
mod doctor;
mod faults;
mod listing;
mod rollback;
pub(crate) mod servers;
mod sharing;
mod tls;

use std::net::TcpListener;

use futures_util::future::join_all;
use tempfile::TempDir;

use self::servers::Postgres;
use crate::support::{Gateway, Project};

pub(crate) const SHARED: &str = "[gateway]\nstore_url_env = \"STORE\"\n";
pub(crate) const MASTER_KEY: &str = "4be0643f1d98573b97cdca98a65347dd4be0643f1d98573b97cdca98a65347dd";

struct Fleet {
    balancer: Gateway,
    gateways: Vec<Gateway>,
    project: Project,
    postgres: Postgres,
    _nginx: (TempDir, TcpListener),
}

impl Fleet {
    /// The gateways start together on an empty database. None if the servers are not installed.
    async fn start(tables: &str) -> Option<Self> {
        let postgres = servers::are_installed().then(Postgres::new)?.await;
        let project = Project::with(&format!("{SHARED}{tables}"))
            .with_variable("STORE", &postgres.url())
            .with_variable("WARDPOST_MASTER_KEY", MASTER_KEY);
        let serve = async |home| {
            let mut command = project.command(&["serve", "--listen", "127.0.0.1:0"]);
            Gateway::start(command.env("XDG_DATA_HOME", project.path(home))).await
        };
        let gateways = join_all(["first", "second", "third"].map(serve)).await;
        let (balancer, _nginx) = servers::balance(&gateways).await;
        Some(Self { balancer, gateways, project, postgres, _nginx })
    }

    /// How many gateways have judged a call, in a log that verifies.
    async fn judges(&self) -> usize {
        self.project.run(&["audit", "verify"]).await.exits(0);
        let calls = self.project.audit("call").await;
        calls.iter().map(|call| &call["gateway"]).collect::<std::collections::HashSet<_>>().len()
    }
}
