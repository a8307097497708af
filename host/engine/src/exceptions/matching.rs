//! Tells whether an exception is for an alarm.

use wardpost_model::{Alarm, Call, CallHashes, Origin};
use wardpost_policy::ExceptionQuery;
use wardpost_store::{Exception, ExceptionScope, Store};

/// Each line is searched for in all of the arguments.
const ECHO_LINES: usize = 64;

/// The alarm that `query` is about.
pub(crate) fn alarm_of(store: &Store, query: &ExceptionQuery<'_>) -> Alarm {
    let digest = store.keyed_hash(&[if query.is_text { "text" } else { "verdict" }, &query.subject]);
    Alarm { plugin: query.plugin.into(), rule: query.rule.map(String::from), digest }
}

/// Whether `exception` is for the text from `origin` of a call with `hashes`.
pub(crate) fn applies(exception: &Exception, hashes: &CallHashes, origin: Origin) -> bool {
    match exception.scope {
        ExceptionScope::Call => exception.hashes.call == hashes.call && exception.origin == origin,
        ExceptionScope::File => {
            exception.hashes.file == hashes.file && matches!(origin, Origin::Arguments | Origin::Result)
        }
    }
}

/// Whether the agent has had what `exception` lets pass, or can have it whenever it likes.
pub(super) fn has_taken_effect(exception: &Exception) -> bool {
    exception.is_spent || !exception.is_single_use()
}

/// Whether each line of `flagged`, less a diff's mark, is in the arguments of `call`. It then tells the agent nothing new.
pub(super) fn is_echo(flagged: &str, call: &Call) -> bool {
    let is_sent = |line: &str| call.arguments.leaves().any(|leaf| leaf.text.contains(line));
    let mut lines = flagged.lines().map(|line| line.strip_prefix(['+', '-']).unwrap_or(line).trim());
    lines.by_ref().take(ECHO_LINES).all(is_sent) && lines.next().is_none()
}
