//! The input of one judgement: the call, its result, and the budgets and folders that go with it.

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use wardpost_model::{Call, Payload};

use crate::links::LinkCache;

/// The period for which a budget's counter lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Window {
    /// As long as the call's run.
    Run,
    /// This many seconds from its first reservation.
    Seconds(u32),
}

impl Window {
    /// Its length in seconds, or `None` if it lasts as long as the run.
    pub fn seconds(self) -> Option<u32> {
        match self {
            Self::Run => None,
            Self::Seconds(seconds) => Some(seconds),
        }
    }
}

/// What a plugin asks of one budget.
#[derive(Clone, Copy, Debug)]
pub struct Charge {
    /// How much to take.
    pub amount: u64,
    /// The most that may be taken in all.
    pub limit: u64,
    /// How long the total lasts.
    pub window: Window,
}

impl Charge {
    /// The total after this charge, unless that is past the limit.
    pub fn added_to(self, taken: u64) -> Option<u64> {
        taken.checked_add(self.amount).filter(|total| *total <= self.limit)
    }
}

/// The store of budgets that plugins draw on while they judge one call.
pub trait Counters: Send + Sync {
    /// Takes the whole `charge` from `plugin`'s budget `key`, or nothing, and says which.
    fn reserve(&self, plugin: &str, key: &str, charge: Charge) -> BoxFuture<'_, Result<bool, String>>;
}

/// The call or result that a plugin is asked to judge.
#[derive(Clone)]
pub struct Subject {
    /// The call.
    pub call: Arc<Call>,
    /// Its result, once there is one.
    pub result: Option<Arc<Payload>>,
    /// Where reservations go.
    pub counters: Arc<dyn Counters>,
    /// The folders that the tool's server may start a relative path from. None if it is on another machine.
    pub server_folders: Option<Arc<[PathBuf]>>,
    /// What has been looked up in the file system for this evaluation.
    pub links: LinkCache,
}

impl Subject {
    /// The text under judgement: the result if there is one, else the arguments.
    pub fn payload(&self) -> &Arc<Payload> {
        self.result.as_ref().unwrap_or(&self.call.arguments)
    }
}
