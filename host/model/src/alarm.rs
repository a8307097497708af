//! What plugins objected to, in a form that lets a person's exception recognise it again.
//!
//! Calls and flagged texts are named by keyed hashes, because a plain hash would let a short secret be guessed.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::answer::Remedy;
use crate::decision::{Decision, Outcome, reason};

/// The most different alarms that one decision may have and still be allowed. Its record lists each.
pub const MAX_ALARMS: usize = 256;

/// One plugin's objection to one call or one flagged text. This is a stored format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alarm {
    /// The plugin's configured name.
    pub plugin: String,
    /// Its rule.
    pub rule: Option<String>,
    /// The hash of the flagged text, or of the reason for a verdict.
    pub digest: String,
}

/// The hashes that an exception knows a call by. This is a stored format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CallHashes {
    /// Of its agents, server, tool and arguments.
    pub call: String,
    /// Of its agents and server, and the file that it reads or changes, if it is a file tool's.
    pub file: Option<String>,
}

/// What `wardpost allow` needs to know of a decision. This is a stored format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Allowable {
    /// They name no file if any alarm is a verdict, which is about the call and not about a text.
    pub hashes: CallHashes,
    /// What stood in the way.
    pub alarms: Vec<Alarm>,
}

/// An alarm of one evaluation, and what came of it.
#[derive(Clone, Debug)]
pub struct RaisedAlarm {
    /// The alarm.
    pub alarm: Alarm,
    /// What its plugin asked for.
    pub remedy: Remedy,
    /// Whether it is about flagged text, and not a verdict.
    pub is_text: bool,
    /// Whether a single-use exception covered it.
    pub is_covered: bool,
}

/// The alarms of one evaluation, less those that a lasting exception covered.
#[derive(Clone, Debug)]
pub struct Alarms {
    /// The hashes of its call.
    pub hashes: CallHashes,
    /// Without repeats, and at most one more than [`MAX_ALARMS`].
    pub raised: Vec<RaisedAlarm>,
    /// The ids of the exceptions that covered any alarm.
    pub exceptions: Vec<Uuid>,
}

impl Alarms {
    /// What a person could allow of `decision`. None if nothing stood in its way, or the host itself did.
    pub fn allowable(&self, decision: &Decision) -> Option<Allowable> {
        // A denial does not show the holds behind it, so allowing it must not lift them.
        let counts = |raised: &&RaisedAlarm| match decision.verdict {
            _ if raised.is_covered => true,
            Outcome::Allow => raised.remedy == Remedy::Redact,
            Outcome::Hold => raised.remedy <= Remedy::Hold,
            Outcome::Deny => raised.remedy != Remedy::Hold,
        };
        let counted = || self.raised.iter().filter(counts);
        let has_decided = |raised: &RaisedAlarm| {
            decision.verdict == Outcome::Allow
                || (raised.remedy >= Remedy::Hold && decision.plugin.as_ref() == Some(&raised.alarm.plugin))
        };
        let is_allowable = self.raised.len() <= MAX_ALARMS
            && decision.reason.as_deref() != Some(reason::PLUGIN_FAILURE)
            && counted().any(|raised| !raised.is_covered && has_decided(raised));
        is_allowable.then(|| {
            let file = self.hashes.file.clone().filter(|_| counted().all(|raised| raised.is_text));
            let alarms = counted().map(|raised| raised.alarm.clone()).collect();
            Allowable { hashes: CallHashes { call: self.hashes.call.clone(), file }, alarms }
        })
    }
}
