//! The PostgreSQL engine: connections that mend themselves, and announcements.

mod certificate;
mod server;
mod ssl_mode;
mod tls;
mod wire;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Runtime};
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_postgres::types::ToSql;
use tokio_postgres::{AsyncMessage, Client, Statement};
use tokio_util::task::AbortOnDropHandle;

pub use server::Server;

use super::{Access, Parameters, Role, Row};
use crate::{Error, Result};

pub(super) const ANNOUNCE: &str = "NOTIFY wardpost";

/// The key of the one advisory lock: `wardpost` in ASCII.
const LOCK: i64 = i64::from_be_bytes(*b"wardpost");

/// A gateway that hangs in a transaction loses it before the others tire of waiting for its lock. A stricter
/// isolation would read from before the wait for that lock.
const SETTINGS: &str = "SET idle_in_transaction_session_timeout = '3s'; SET lock_timeout = '5s';
    SET default_transaction_isolation = 'read committed'; SET client_min_messages = error";

const CONNECT_PATIENCE: Duration = Duration::from_secs(4);
/// Longer than the wait for the lock, which says better what is wrong.
const STATEMENT_PATIENCE: Duration = Duration::from_secs(7);

/// After a wait for a silent server, those who queued behind it fail at once for this long.
const REST: Duration = Duration::from_secs(1);

/// Drives every connection, apart from the threads that serve calls.
fn driver() -> Result<&'static Runtime> {
    static DRIVER: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
        Builder::new_multi_thread().worker_threads(1).thread_name("store-driver").enable_all().build()
    });
    DRIVER.as_ref().map_err(Error::unavailable)
}

/// It connects when it is first used, and again whenever it finds itself cut off between transactions.
pub(super) struct Connection {
    server: Arc<Server>,
    patience: Duration,
    link: RefCell<Option<Link>>,
    in_transaction: Cell<bool>,
    timed_out: Cell<Option<Instant>>,
}

struct Link {
    client: Client,
    statements: HashMap<String, Statement>,
    _task: AbortOnDropHandle<()>,
}

impl Link {
    /// `heard` is told of each announcement, and is dropped when the connection ends.
    async fn open(server: &Server, heard: watch::Sender<()>) -> Result<Self> {
        let (client, mut connection) = server.connect().await?;
        let task = AbortOnDropHandle::new(tokio::spawn(async move {
            while let Some(Ok(message)) =
                std::future::poll_fn(|context| connection.poll_message(context)).await
            {
                heard.send_if_modified(|()| matches!(message, AsyncMessage::Notification(_)));
            }
        }));
        client.batch_execute(SETTINGS).await?;
        Ok(Self { client, statements: HashMap::new(), _task: task })
    }

    async fn prepared(&mut self, sql: &str) -> Result<Statement> {
        if let Some(statement) = self.statements.get(sql) {
            return Ok(statement.clone());
        }
        let statement = self.client.prepare(sql).await?;
        self.statements.insert(sql.to_owned(), statement.clone());
        Ok(statement)
    }
}

impl Connection {
    pub(super) fn new(server: &Arc<Server>, role: Role) -> Self {
        Self {
            server: Arc::clone(server),
            patience: if role == Role::Reader { Duration::MAX } else { STATEMENT_PATIENCE },
            link: RefCell::default(),
            in_transaction: Cell::default(),
            timed_out: Cell::default(),
        }
    }

    /// The link is put back only after an answer, so that one which timed out is closed.
    fn run<T>(&self, work: impl AsyncFnOnce(&mut Link) -> Result<T>) -> Result<T> {
        let silent = || Error::unavailable("PostgreSQL does not answer");
        let gave_up = |_| {
            self.timed_out.set(Some(Instant::now()));
            silent()
        };
        driver()?.handle().block_on(async {
            let mut link = match self.link.take().filter(|link| !link.client.is_closed()) {
                Some(link) => link,
                None if self.in_transaction.get() => {
                    return Err(Error::unavailable("the connection was lost"));
                }
                None if self.timed_out.get().is_some_and(|time| time.elapsed() < REST) => {
                    return Err(silent());
                }
                None => {
                    let opening = Link::open(&self.server, watch::Sender::default());
                    timeout(CONNECT_PATIENCE, opening).await.map_err(gave_up)??
                }
            };
            let answer = timeout(self.patience, work(&mut link)).await.map_err(gave_up)?;
            self.link.replace(Some(link));
            answer
        })
    }

    pub(super) fn begin(&self, access: Access) -> Result<()> {
        let began = self.script(&match access {
            Access::Apart => "BEGIN".to_owned(),
            Access::Append => format!("BEGIN; SELECT pg_advisory_xact_lock_shared({LOCK})"),
            Access::Settled | Access::Alone => format!("BEGIN; SELECT pg_advisory_xact_lock({LOCK})"),
        });
        self.in_transaction.set(true);
        began
    }

    pub(super) fn commit(&self) -> Result<()> {
        self.script("COMMIT").inspect(|()| self.in_transaction.set(false))
    }

    pub(super) fn abandon(&self) {
        if self.in_transaction.get() && self.script("ROLLBACK").is_err() {
            self.link.take();
        }
        self.in_transaction.set(false);
    }

    pub(super) fn script(&self, sql: &str) -> Result<()> {
        self.run(async |link| Ok(link.client.batch_execute(sql).await?))
    }

    pub(super) fn execute(&self, sql: &str, parameters: Parameters<'_>) -> Result<usize> {
        let changed = self.run(async |link| {
            let statement = link.prepared(sql).await?;
            Ok(link.client.execute_raw(&statement, parameters.iter().map(|it| it.value())).await?)
        })?;
        Ok(usize::try_from(changed).unwrap_or(usize::MAX))
    }

    pub(super) fn each(
        &self,
        sql: &str,
        parameters: Parameters<'_>,
        visit: &mut dyn FnMut(Row<'_>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let values: Vec<_> = parameters.iter().map(|parameter| parameter.value()).collect();
        let values: Vec<_> = values.iter().map(|value| value as &(dyn ToSql + Sync)).collect();
        let rows = self.run(async |link| {
            let statement = link.prepared(sql).await?;
            Ok(link.client.query(&statement, &values).await?)
        })?;
        for row in &rows {
            if visit(Row(row))?.is_break() {
                break;
            }
        }
        Ok(())
    }
}

pub(super) fn listen(server: &Arc<Server>, heard: watch::Sender<()>) -> Result<AbortOnDropHandle<()>> {
    let server = Arc::clone(server);
    Ok(AbortOnDropHandle::new(driver()?.spawn(async move {
        loop {
            let (sender, mut announcements) = watch::channel(());
            // The writer reports a store that is down.
            if let Ok(Ok(link)) = timeout(CONNECT_PATIENCE, Link::open(&server, sender)).await
                && link.client.batch_execute("LISTEN wardpost").await.is_ok()
            {
                // Anything may have changed while nobody listened.
                announcements.mark_changed();
                while announcements.changed().await.is_ok() {
                    heard.send_replace(());
                }
            }
            tokio::time::sleep(REST).await;
        }
    })))
}

impl From<tokio_postgres::Error> for Error {
    /// A server's detail is left out, because it may quote a row.
    fn from(error: tokio_postgres::Error) -> Self {
        match (error.as_db_error(), std::error::Error::source(&error)) {
            (Some(refusal), _) => Self::unavailable(refusal.message()),
            (None, Some(cause)) => Self::unavailable(format!("{error}: {cause}")),
            (None, None) => Self::unavailable(error),
        }
    }
}
