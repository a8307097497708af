//! Removes the oldest records and the chains that have none left, and leaves the rest verifiable.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde_json::json;
use uuid::Uuid;
use wardpost_model::{Admin, Event};

use crate::engine::{self, Database, Location, Reserve, Role};
use crate::error::{Error, Result};
use crate::log::{Direction, Fault, Row, SerializedEvent, StoredRow, Verifier};
use crate::types::Filter;

/// Rows removed in one transaction, which holds the lock for some milliseconds.
const BATCH_ROWS: usize = 256;
/// The same on a full disk, where a transaction must fit in the [`Reserve`].
const SMALL_BATCH_ROWS: usize = 16;

/// A request to prune the log.
#[derive(Debug)]
pub struct PruneRequest {
    /// Records from before this are removed.
    pub before: Timestamp,
    /// Who asks, for the record of it.
    pub by: Option<String>,
    /// Whether records that do not verify are removed too.
    pub force: bool,
    /// Stops once it has removed this many records, for a caller that cannot wait.
    pub limit: Option<usize>,
}

/// The report on a run of pruning.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct PruneReport {
    /// How many records it removed.
    pub records: usize,
    /// The fault that it stopped at, because removing that would destroy the evidence.
    pub fault: Option<Fault>,
}

impl PruneRequest {
    /// Records that it is pruning, and then removes a few records at a time. The store must exist.
    pub async fn run(self, location: &Location) -> Result<PruneReport> {
        // The record of this is then never among those removed, so SQLite does not start its ids again.
        let request = Self { before: self.before.min(Timestamp::now()), ..self };
        let mut pruner =
            Pruner { request, pruned: PruneReport::default(), is_recorded: false, batch: BATCH_ROWS };
        let location = location.clone();
        engine::blocking(move || {
            let reserve = match &location {
                Location::Folder(folder) => Some(Reserve::new(folder)),
                Location::Postgres(_) => None,
            };
            let outcome = Database::open(&location, Role::Pruner).and_then(|mut database| {
                // What room there is must go to the checkpoint, before deleting uses it up.
                if reserve.as_ref().is_some_and(Reserve::is_missing) {
                    database.truncate_wal()?;
                }
                pruner.prune(&mut database)
            });
            match (outcome, &reserve) {
                // A full disk fails in too many ways to be told from other causes, for which one more try does no harm.
                (Err(Error::Open { .. } | Error::Unavailable(_)), Some(reserve)) => pruner
                    .prune_with_reserve(&location, reserve)
                    .map_err(|error| reserve.shortage().unwrap_or(error))?,
                (outcome, _) => outcome?,
            }
            Ok(pruner.pruned)
        })
        .await
    }
}

/// A [`PruneRequest`] in progress.
struct Pruner {
    request: PruneRequest,
    pruned: PruneReport,
    is_recorded: bool,
    batch: usize,
}

impl Pruner {
    fn prune(&mut self, database: &mut Database) -> Result<()> {
        self.remove_records(database)?;
        while with_room(database, |database| database.remove_empty_chains(self.batch))? {}
        database.truncate_wal().map(drop)
    }

    fn prune_with_reserve(&mut self, location: &Location, reserve: &Reserve) -> Result<()> {
        let released = reserve.release()?;
        let mut database = Database::open(location, Role::Pruner)?;
        // First of all, since any write would use room that the database file needs for what is in that log.
        if !database.truncate_wal()? {
            return Err(Error::unavailable("another program keeps it locked"));
        }
        self.batch = SMALL_BATCH_ROWS;
        self.prune(&mut database)?;
        database.shrink()?;
        drop(released);
        if let Err(error) = database.restore_reserve() {
            tracing::warn!("pruning may not have made enough room, as {error}");
        }
        Ok(())
    }

    fn remove_records(&mut self, database: &mut Database) -> Result<()> {
        let before = self.request.before;
        if database.oldest_time()?.is_none_or(|oldest| oldest >= before) {
            return Ok(());
        }
        let is_old = |stored: &StoredRow| {
            stored.row.as_ref().is_none_or(|row| row.columns.time < before.as_microsecond())
        };
        let snapshot = database.snapshot()?;
        let (newest, mut verifier, mut from) = (snapshot.last_id, Verifier::new(snapshot, &[]), i64::MIN);
        while self.request.limit.is_none_or(|limit| self.pruned.records < limit) {
            let mut page = database.page(&(from..=newest), Direction::Forward, &Filter::default())?;
            page.truncate(page.iter().take_while(|stored| is_old(stored)).count());
            let Some(last) = page.last() else { break };
            from = last.id.saturating_add(1);
            for batch in page.chunks(self.batch) {
                if !self.remove_batch(database, &mut verifier, batch)? {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Removes as much of `batch` as verifies, and says whether to go on.
    fn remove_batch(
        &mut self,
        database: &mut Database,
        verifier: &mut Verifier,
        batch: &[StoredRow],
    ) -> Result<bool> {
        let (mut taken, mut fault) = (0, None);
        for stored in batch {
            match verifier.check(stored) {
                Ok(()) => {}
                Err(_) if self.request.force => verifier.pass_over(stored),
                // What is missing may have been pruned by another process meanwhile.
                Err(_) if verifier.has_been_pruned(&database.snapshot()?) => return Ok(false),
                Err(found) => {
                    fault = Some(found);
                    break;
                }
            }
            taken += 1;
        }
        let batch = &batch[..taken];
        if !batch.is_empty() {
            let gateways: BTreeSet<_> =
                batch.iter().filter_map(|stored| Some(&*stored.row.as_ref()?.columns.gateway)).collect();
            let starts: Vec<_> =
                gateways.into_iter().filter_map(|gateway| verifier.reached(gateway)).collect();
            with_room(database, |database| self.record_once(database))?;
            if !with_room(database, |database| database.remove(batch, &starts))? {
                return Ok(false);
            }
            verifier.note_pruned(&starts);
        }
        self.pruned = PruneReport { records: self.pruned.records + taken, fault };
        Ok(self.pruned.fault.is_none())
    }

    /// The record has a chain of its own, because a gateway's writer commits nothing on a full disk.
    fn record_once(&mut self, database: &mut Database) -> Result<()> {
        if self.is_recorded {
            return Ok(());
        }
        let PruneRequest { before, by, force, .. } = &self.request;
        let detail = json!({"before": before, "forced": force});
        let event = SerializedEvent::new(Event::Admin(Admin {
            action: "audit prune".into(),
            by: by.clone(),
            detail,
        }))?;
        let (transaction, gateway) = (database.begin()?, Uuid::new_v4().simple().to_string());
        let mut head = transaction.start_chain(&gateway)?;
        transaction.insert(&[Row::append(&mut head, &gateway, Timestamp::now(), &event)?])?;
        transaction.save_head(&head, None)?;
        transaction.commit()?;
        self.is_recorded = true;
        Ok(())
    }
}

/// Runs a transaction, and once more with an empty write-ahead log if it fails.
fn with_room<T>(database: &mut Database, mut write: impl FnMut(&mut Database) -> Result<T>) -> Result<T> {
    write(database).or_else(|error| if database.truncate_wal()? { write(database) } else { Err(error) })
}
