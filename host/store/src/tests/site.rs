//! An empty store on either engine, and ways to look behind its back.

use std::path::Path;
use std::sync::{Arc, mpsc};

use serde_json::Value;
use tempfile::TempDir;
use uuid::Uuid;

use crate::engine::{Access, Database, Role, blocking};
use crate::master_key::MasterKey;
use crate::{AuditLog, Fault, Filter, Location, Server, Store, Verified};

/// The URL of a throwaway server, without a database's name. `scripts/test` sets it.
const SERVER: &str = "WARDPOST_TEST_POSTGRES";

/// Makes two tests out of each `async fn story(site: Site)`.
macro_rules! on_both_engines {
    ($($story:ident),* $(,)?) => {$(
        mod $story {
            #[tokio::test]
            async fn sqlite() {
                super::$story(super::Site::sqlite()).await;
            }

            #[tokio::test]
            async fn postgres() {
                if let Some(site) = super::Site::postgres().await {
                    super::$story(site).await;
                }
            }
        }
    )*};
}

pub(super) struct Site {
    pub(super) location: Location,
    folder: TempDir,
}

async fn run(location: &Location, sql: &str) {
    let (location, sql) = (location.clone(), sql.to_owned());
    blocking(move || Database::open(&location, Role::Auxiliary)?.script(&sql)).await.unwrap();
}

impl Site {
    pub(super) fn sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        Self { location: Location::Folder(folder.path().to_owned()), folder }
    }

    /// A database of its own, because the gateways' lock covers a whole one.
    pub(super) async fn postgres() -> Option<Self> {
        let Ok(server) = std::env::var(SERVER) else {
            assert!(
                std::env::var_os("WARDPOST_TEST_NO_SKIP").is_none(),
                "{SERVER} is not set; run scripts/test"
            );
            eprintln!("skipped, because {SERVER} is not set");
            return None;
        };
        let at =
            |name: &str| Location::Postgres(Arc::new(Server::parse(&format!("{server}/{name}")).unwrap()));
        let name = format!("test_{}", Uuid::new_v4().simple());
        let (home, location) = (at("postgres"), at(&name));
        run(&home, &format!("CREATE DATABASE {name}")).await;
        Some(Self { location, folder: TempDir::new().unwrap() })
    }

    /// A new one on the same engine.
    pub(super) async fn another(&self) -> Self {
        if self.location.is_remote() { Self::postgres().await.unwrap() } else { Self::sqlite() }
    }

    pub(super) fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub(super) fn store(&self) -> impl Future<Output = Store> + use<> {
        let opening =
            Store::open_with(self.location.clone(), false, |_| MasterKey::new("the test", &"5a".repeat(32)));
        async { opening.await.unwrap() }
    }

    pub(super) async fn run(&self, sql: &str) {
        run(&self.location, sql).await;
    }

    /// Keeps every writer out until the sender is dropped.
    pub(super) async fn lock(&self) -> mpsc::Sender<()> {
        self.lock_with(Access::Exclusive).await
    }

    pub(super) async fn lock_with(&self, access: Access) -> mpsc::Sender<()> {
        let ((release, released), (held, is_held)) = (mpsc::channel(), tokio::sync::oneshot::channel());
        let location = self.location.clone();
        std::thread::spawn(move || {
            let mut database = Database::open(&location, Role::Auxiliary).unwrap();
            if database.is_remote() {
                database.script("SET idle_in_transaction_session_timeout = 0").unwrap();
            }
            let _lock = database.begin_with(access).unwrap();
            held.send(()).unwrap();
            let _ = released.recv();
        });
        is_held.await.unwrap();
        release
    }

    pub(super) async fn lines(&self, filter: Filter) -> Vec<String> {
        let mut records = AuditLog::open(&self.location).await.unwrap().list(filter).await.unwrap();
        let mut lines = Vec::new();
        while let Some(page) = records.next_page().await.unwrap() {
            lines.extend(page);
        }
        lines
    }

    pub(super) async fn records(&self, filter: Filter) -> Vec<Value> {
        self.lines(filter).await.iter().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub(super) async fn tools(&self, filter: Filter) -> Vec<String> {
        self.records(filter)
            .await
            .iter()
            .filter_map(|record| record["tool"].as_str().map(String::from))
            .collect()
    }

    pub(super) async fn verify(&self) -> Result<Verified, Fault> {
        AuditLog::open(&self.location).await.unwrap().verify(&[]).await.unwrap()
    }
}
