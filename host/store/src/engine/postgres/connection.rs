//! A connection to PostgreSQL that reconnects by itself, and the listener for notifications.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ops::ControlFlow;
use std::pin::pin;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use futures_util::TryStreamExt;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_postgres::{AsyncMessage, Client, Statement};
use tokio_util::task::AbortOnDropHandle;

use super::server::Server;
use crate::engine::counters::StoreCounters;
use crate::engine::role::{Access, Role};
use crate::engine::value::{Parameters, Row};
use crate::error::{Error, Result};

pub(in crate::engine) const ANNOUNCE: &str = "NOTIFY wardpost";

/// The key of the one advisory lock: `wardpost` in ASCII.
const LOCK: i64 = i64::from_be_bytes(*b"wardpost");

/// The settings of every session. A gateway that hangs in a transaction loses it before the others time out
/// waiting for its lock. A stricter isolation would read from before the wait for that lock.
const SETTINGS: &str = "SET idle_in_transaction_session_timeout = '3s'; SET lock_timeout = '5s';
    SET default_transaction_isolation = 'read committed'; SET client_min_messages = error";

const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);
/// Longer than the wait for the lock, which says better what is wrong.
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(7);

/// After a wait for a silent server, those who queued behind it fail at once for this long.
const RETRY_DELAY: Duration = Duration::from_secs(1);

/// The runtime that drives every connection, apart from the threads that serve calls.
fn driver() -> Result<&'static Runtime> {
    static DRIVER: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
        Builder::new_multi_thread().worker_threads(1).thread_name("store-driver").enable_all().build()
    });
    DRIVER.as_ref().map_err(Error::unavailable)
}

/// A blocking connection. It connects when it is first used, and again whenever it finds itself cut off between transactions.
pub(in crate::engine) struct Connection {
    server: Arc<Server>,
    counters: Arc<StoreCounters>,
    statement_timeout: Duration,
    session: RefCell<Option<Session>>,
    in_transaction: Cell<bool>,
    timed_out: Cell<Option<Instant>>,
}

/// One live session, with its prepared statements.
struct Session {
    client: Client,
    statements: HashMap<String, Statement>,
    _task: AbortOnDropHandle<()>,
}

impl Session {
    /// `notifications` is told of each announcement, and is dropped when the connection ends.
    async fn open(server: &Server, notifications: watch::Sender<()>) -> Result<Self> {
        let (client, mut connection) = server.connect().await?;
        let task = AbortOnDropHandle::new(tokio::spawn(async move {
            while let Some(Ok(message)) =
                std::future::poll_fn(|context| connection.poll_message(context)).await
            {
                notifications.send_if_modified(|()| matches!(message, AsyncMessage::Notification(_)));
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
    pub(in crate::engine) fn new(server: &Arc<Server>, role: Role, counters: &Arc<StoreCounters>) -> Self {
        Self {
            server: Arc::clone(server),
            counters: Arc::clone(counters),
            statement_timeout: if role == Role::Reader { Duration::MAX } else { STATEMENT_TIMEOUT },
            session: RefCell::default(),
            in_transaction: Cell::default(),
            timed_out: Cell::default(),
        }
    }

    /// The session is put back only after an answer, so that one which timed out is closed.
    fn run<T>(&self, work: impl AsyncFnOnce(&mut Session) -> Result<T>) -> Result<T> {
        self.counters.count_statement();
        let silent = || Error::unavailable("PostgreSQL does not answer");
        let gave_up = |_| {
            self.timed_out.set(Some(Instant::now()));
            silent()
        };
        driver()?.handle().block_on(async {
            let mut session = match self.session.take().filter(|session| !session.client.is_closed()) {
                Some(session) => session,
                None if self.in_transaction.get() => {
                    return Err(Error::unavailable("the connection was lost"));
                }
                None if self.timed_out.get().is_some_and(|time| time.elapsed() < RETRY_DELAY) => {
                    return Err(silent());
                }
                None => {
                    let opening = Session::open(&self.server, watch::Sender::default());
                    timeout(CONNECT_TIMEOUT, opening).await.map_err(gave_up)??
                }
            };
            let answer = timeout(self.statement_timeout, work(&mut session)).await.map_err(gave_up)?;
            self.session.replace(Some(session));
            answer
        })
    }

    pub(in crate::engine) fn begin(&self, access: Access) -> Result<()> {
        let began = self.script(&match access {
            Access::Autocommit => return Ok(()),
            Access::Unlocked => "BEGIN".to_owned(),
            Access::Shared => format!("BEGIN; SELECT pg_advisory_xact_lock_shared({LOCK})"),
            Access::Snapshot | Access::Exclusive => format!("BEGIN; SELECT pg_advisory_xact_lock({LOCK})"),
        });
        self.in_transaction.set(true);
        began
    }

    pub(in crate::engine) fn commit(&self) -> Result<()> {
        if self.in_transaction.get() {
            self.script("COMMIT")?;
            self.in_transaction.set(false);
        }
        self.counters.count_commit();
        Ok(())
    }

    pub(in crate::engine) fn abandon(&self) {
        if self.in_transaction.get() && self.script("ROLLBACK").is_err() {
            self.session.take();
        }
        self.in_transaction.set(false);
    }

    pub(in crate::engine) fn script(&self, sql: &str) -> Result<()> {
        self.run(async |session| Ok(session.client.batch_execute(sql).await?))
    }

    pub(in crate::engine) fn execute(&self, sql: &str, parameters: Parameters<'_>) -> Result<usize> {
        let changed = self.run(async |session| {
            let statement = session.prepared(sql).await?;
            Ok(session.client.execute_raw(&statement, parameters.iter().map(|it| it.value())).await?)
        })?;
        Ok(usize::try_from(changed).unwrap_or(usize::MAX))
    }

    pub(in crate::engine) fn each(
        &self,
        sql: &str,
        parameters: Parameters<'_>,
        visit: &mut dyn FnMut(Row<'_>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        // Rows are streamed, so that a page of large records is never in memory whole.
        self.run(async |session| {
            let statement = session.prepared(sql).await?;
            let mut rows =
                pin!(session.client.query_raw(&statement, parameters.iter().map(|it| it.value())).await?);
            while let Some(row) = rows.try_next().await?
                && visit(Row(&row))?.is_continue()
            {}
            Ok(())
        })
    }
}

pub(in crate::engine) fn listen(
    server: &Arc<Server>,
    notifications: watch::Sender<()>,
) -> Result<AbortOnDropHandle<()>> {
    let server = Arc::clone(server);
    Ok(AbortOnDropHandle::new(driver()?.spawn(async move {
        loop {
            let (sender, mut announcements) = watch::channel(());
            // The writer reports a store that is down.
            if let Ok(Ok(session)) = timeout(CONNECT_TIMEOUT, Session::open(&server, sender)).await
                && session.client.batch_execute("LISTEN wardpost").await.is_ok()
            {
                // Anything may have changed while nobody listened.
                announcements.mark_changed();
                while announcements.changed().await.is_ok() {
                    notifications.send_replace(());
                }
            }
            tokio::time::sleep(RETRY_DELAY).await;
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
