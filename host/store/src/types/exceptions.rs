//! The exceptions that people make for false alarms.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use uuid::Uuid;
use wardpost_model::{Alarm, CallHashes, Origin};

use crate::json_line::plain_line;

/// A person's permission for what one decision denied, held or redacted. This is a stored format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Exception {
    /// The id of that decision.
    pub id: Uuid,
    /// Whose calls it is for.
    pub agent: String,
    /// What they call.
    pub tool: String,
    /// Which text of the call it is for.
    pub origin: Origin,
    /// Which calls it is for.
    pub scope: ExceptionScope,
    /// Those of the call that it was made for.
    pub hashes: CallHashes,
    /// The call's arguments, masked and shortened, for people to know it by.
    pub arguments: Option<Box<RawValue>>,
    /// What it lets pass.
    pub alarms: Vec<Alarm>,
    /// The request for approval that was approved with it, if its call was held.
    pub approval_id: Option<String>,
    /// Who made it.
    pub by: String,
    /// When they did.
    pub created: Timestamp,
    /// When a single-use one lapses. None for one that lasts until it is withdrawn.
    pub expires: Option<Timestamp>,
    /// Whether a call has used it up.
    #[serde(skip)]
    pub is_spent: bool,
}

/// The calls that an exception is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ExceptionScope {
    /// Those with the same arguments.
    Call,
    /// Those that read, write or edit the same file.
    File,
}

impl Exception {
    /// Whether one call uses it up.
    pub fn is_single_use(&self) -> bool {
        self.expires.is_some()
    }

    /// JSON on one line, with no character that a terminal would act on.
    pub fn to_line(&self) -> String {
        plain_line(serde_json::to_string(self).unwrap_or_default())
    }
}
