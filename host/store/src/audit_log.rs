//! Reads the audit log a page at a time, and changes nothing.

use std::ops::RangeInclusive;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::engine::{self, Database, Location, Role};
use crate::error::{Error, Result};
use crate::json_line::plain_line;
use crate::log::{ChainHead, Direction, Fault, Row, Snapshot, StoredRow, Verified, Verifier};
use crate::types::{Filter, SavedConfiguration};

/// Read access to an existing store.
#[derive(Clone)]
pub struct AuditLog(Arc<Mutex<Database>>);

impl AuditLog {
    /// Opens the store, or fails with [`Error::Missing`].
    pub async fn open(location: &Location) -> Result<Self> {
        let location = location.clone();
        engine::blocking(move || Ok(Self(Arc::new(Mutex::new(Database::open(&location, Role::Reader)?)))))
            .await
    }

    /// The records so far that pass `filter`, oldest first.
    pub async fn list(&self, filter: Filter) -> Result<Records> {
        self.list_to(self.read(Database::settled_id).await?, filter).await
    }

    /// Goes on with a listing by `filter` that had these ids [unread](Records::unread).
    pub fn resume(&self, filter: &Filter, unread: RangeInclusive<i64>) -> Records {
        self.records(filter, unread, Direction::Forward)
    }

    /// The records so far that pass `filter`, with the head of every chain at that moment.
    pub async fn export(&self, filter: Filter) -> Result<(Vec<ChainHead>, Records)> {
        let Snapshot { chains, last_id, .. } = self.read(Database::snapshot).await?;
        Ok((chains.into_iter().map(|chain| chain.head).collect(), self.list_to(last_id, filter).await?))
    }

    /// Every version of every configuration that the store remembers, by which to tell whose a record is.
    pub async fn configurations(&self) -> Result<Vec<SavedConfiguration>> {
        self.read(|database| database.saved_configurations()).await
    }

    async fn list_to(&self, last_id: i64, filter: Filter) -> Result<Records> {
        let first_id = match filter.last {
            Some(count) => {
                self.records(&filter, i64::MIN..=last_id, Direction::Backward).nth_id(count).await?
            }
            None => None,
        };
        let first_id = first_id.map_or(i64::MIN, |id| id.saturating_add(1));
        Ok(self.records(&filter, first_id..=last_id, Direction::Forward))
    }

    /// Checks every chain, and that each still passes through the `exported` heads. The outer error says that the log
    /// could not be read; the inner is its first fault.
    pub async fn verify(&self, exported: &[ChainHead]) -> Result<Result<Verified, Fault>> {
        loop {
            let snapshot = self.read(Database::snapshot).await?;
            let mut records =
                self.records(&Filter::default(), i64::MIN..=snapshot.last_id, Direction::Forward);
            let (mut verifier, mut checked) = (Verifier::new(snapshot, exported), Ok(()));
            while checked.is_ok()
                && let Some(page) = records.next_stored().await?
            {
                checked = page.iter().try_for_each(|stored| verifier.check(stored));
            }
            let outcome = checked.and_then(|()| verifier.finish());
            if outcome.is_ok() || !verifier.has_been_pruned(&self.read(Database::snapshot).await?) {
                return Ok(outcome);
            }
        }
    }

    fn records(&self, filter: &Filter, ids: RangeInclusive<i64>, direction: Direction) -> Records {
        Records { log: self.clone(), filter: Arc::new(filter.clone()), unread: Some(ids), direction }
    }

    async fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(&mut Database) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let database = Arc::clone(&self.0);
        engine::blocking(move || query(&mut database.lock())).await
    }
}

/// A listing in progress. It holds no lock between pages.
pub struct Records {
    log: AuditLog,
    filter: Arc<Filter>,
    unread: Option<RangeInclusive<i64>>,
    direction: Direction,
}

impl Records {
    /// The next records as they are stored, each one line of JSON; None at the end. A page may be empty.
    pub async fn next_page(&mut self) -> Result<Option<Vec<String>>> {
        let body = |StoredRow { id, row }| {
            row.map(|row| plain_line(row.body)).ok_or_else(|| Error::unavailable(Fault::Unreadable { id }))
        };
        self.next_stored().await?.map(|page| page.into_iter().map(body).collect()).transpose()
    }

    /// The ids that it has yet to look at, unless it has ended.
    pub fn unread(&self) -> Option<RangeInclusive<i64>> {
        self.unread.clone()
    }

    async fn next_stored(&mut self) -> Result<Option<Vec<StoredRow>>> {
        let Some(ids) = self.unread.take() else { return Ok(None) };
        let (start, end) = (*ids.start(), *ids.end());
        let (filter, direction) = (Arc::clone(&self.filter), self.direction);
        let mut page = self.log.read(move |database| database.page(&ids, direction, &filter)).await?;
        let Some(last) = page.last() else { return Ok(None) };
        self.unread = match direction {
            Direction::Forward => last.id.checked_add(1).map(|next| next..=end),
            Direction::Backward => last.id.checked_sub(1).map(|next| start..=next),
        };
        if let Some(glob) = &self.filter.tool {
            let matches = |row: &Row| row.columns.tool.as_deref().is_some_and(|tool| glob.matches(tool));
            page.retain(|stored| stored.row.as_ref().is_none_or(matches));
        }
        if let Some(person) = &self.filter.person {
            page.retain(|stored| stored.row.as_ref().is_none_or(|row| row.has_person(person)));
        }
        if self.filter.disagreed {
            page.retain(|stored| stored.row.as_ref().is_none_or(Row::has_disagreement));
        }
        Ok(Some(page))
    }

    /// The id of the record that follows the next `skip`.
    async fn nth_id(mut self, mut skip: usize) -> Result<Option<i64>> {
        while let Some(page) = self.next_stored().await? {
            if let Some(stored) = page.get(skip) {
                return Ok(Some(stored.id));
            }
            skip -= page.len();
        }
        Ok(None)
    }
}
