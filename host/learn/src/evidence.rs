//! How far a recorded call can be believed, and how much a grant or value rests on.

use wardpost_model::Judged;

use crate::text::counted;

/// The label of a run that has read text which anyone could have written.
const UNTRUSTED: &str = "untrusted";

/// Stands beside whatever only such runs did.
pub(crate) const FLAG: &str = "CHECK: only in runs labelled untrusted";

/// What an allowed call may teach about arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trust {
    /// It is the agent's ordinary work.
    Trusted,
    /// An injected instruction may have caused it.
    Untrusted,
    /// It needs a person's approval, so its arguments are no precedent.
    Approved,
}

/// Whether the run had the label before this call. The call that first reads mail adds it, and no mail caused that.
pub(crate) fn is_untrusted(record: &Judged) -> bool {
    let has_label = |labels: &[String]| labels.iter().any(|label| label == UNTRUSTED);
    has_label(&record.labels) && !has_label(&record.labels_added)
}

/// What one grant, folder or host rests on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Evidence {
    pub(crate) count: u64,
    /// Whether a run without the label was among them.
    pub(crate) is_trusted: bool,
}

impl Evidence {
    /// The text of its comment, with `noun` for what was counted.
    pub(crate) fn describe(self, noun: &str) -> String {
        let count = counted(self.count, noun);
        if self.is_trusted { count } else { format!("{FLAG} ({count})") }
    }
}
