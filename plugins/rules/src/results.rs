//! What is particular to a rule with `on = "result"`: the keys that it cannot have, and its `matches`.

use regex::Regex;
use wardpost_sdk::{Action, Rejection};

use crate::settings::{RuleIndex, RuleSettings};

/// Checks a rule on results, and takes out its `matches`, which tests the result and not the arguments.
pub(crate) fn take_pattern(
    rule: &mut RuleSettings,
    rule_index: RuleIndex,
) -> Result<Option<Regex>, Rejection> {
    let (key, fault) = match rule {
        RuleSettings { action: Action::Hold, .. } => {
            ("action", "a result cannot be held, because the tool has already run; write `deny` or `alert`")
        }
        RuleSettings { limit: Some(_), .. } => {
            ("limit", "a limit counts calls before they run; move it to a rule without `on = \"result\"`")
        }
        RuleSettings { matches: Some(_), args: Some(_), .. } => (
            "args",
            "here `matches` searches the whole result; remove `args`, and test a field or an argument in `when`",
        ),
        RuleSettings { matches: Some(_), action: Action::Allow, .. } => {
            ("matches", "one match says nothing of the rest of a result; test what to allow in `when`")
        }
        _ => return rule_index.pattern(rule.matches.take().as_deref()),
    };
    Err(rule_index.reject(key, fault))
}
