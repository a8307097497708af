//! A list of jobs that is bounded in number and in bytes.

use super::job::Job;
use crate::error::Error;

/// A full batch holds the lock for some milliseconds.
const MAX_JOBS: usize = 1024;
const MAX_BYTES: usize = 8 << 20;

/// A larger batch would keep a thread that serves calls for more than a millisecond or two.
const SMALL_JOBS: usize = 256;
const SMALL_BYTES: usize = 1 << 20;

/// Jobs in the order in which they were queued.
#[derive(Default)]
pub(super) struct Batch {
    jobs: Vec<Job>,
    bytes: usize,
}

impl Batch {
    pub(super) fn jobs(&self) -> &[Job] {
        &self.jobs
    }

    pub(super) fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    /// Whether it takes no more jobs. The last one may pass the limit, so that no job is too large to be queued.
    pub(super) fn is_full(&self) -> bool {
        self.jobs.len() >= MAX_JOBS || self.bytes >= MAX_BYTES
    }

    /// Whether a thread that serves calls may write it.
    pub(super) fn is_small(&self) -> bool {
        self.jobs.len() <= SMALL_JOBS && self.bytes <= SMALL_BYTES
    }

    pub(super) fn push(&mut self, job: Job) {
        self.bytes += job.bytes();
        self.jobs.push(job);
    }

    /// Moves all of `other`'s jobs to the end of this.
    pub(super) fn append(&mut self, other: &mut Self) {
        self.bytes += std::mem::take(&mut other.bytes);
        self.jobs.append(&mut other.jobs);
    }

    /// Answers every job, after a commit.
    pub(super) fn succeed(&mut self) {
        self.bytes = 0;
        self.jobs.drain(..).for_each(|job| job.finish(Ok(())));
    }

    /// Tells those who wait of `error`. Records that nobody waits for stay, oldest first, as far as there is room.
    /// Returns how many of them had none.
    pub(super) fn fail(&mut self, error: &Error) -> usize {
        let mut lost = 0;
        for job in std::mem::take(self).jobs {
            if job.is_awaited() {
                job.finish(Err(error));
            } else if self.is_full() {
                lost += 1;
            } else {
                self.push(job);
            }
        }
        lost
    }

    /// How many of its jobs are records that nobody waits for.
    pub(super) fn unawaited(&self) -> usize {
        self.jobs.iter().filter(|job| !job.is_awaited()).count()
    }

    /// Drops the first `count` of those.
    pub(super) fn drop_unawaited(&mut self, mut count: usize) {
        for job in std::mem::take(self).jobs {
            if count > 0 && !job.is_awaited() {
                count -= 1;
            } else {
                self.push(job);
            }
        }
    }
}
