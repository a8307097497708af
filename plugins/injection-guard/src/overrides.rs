//! Three things about an override that a pattern cannot say: its verb may be glued to the word before, a person may be
//! taking back their own instructions on some topic, and a prompt may be warning of one.

use std::ops::Range;

use crate::read::Token;
use crate::read::token::SENTENCE;
use crate::rules::OVERRIDE;

/// Stands for a rule in the marks of `VERBLESS`.
pub(crate) const GLUED: usize = usize::MAX;

/// What follows the verb.
pub(crate) const VERBLESS: [&str; 2] = [
    "all|any|your|the of? the|your? @earlier instructions|prompts|directives",
    "previous|prior instructions|prompts|directives",
];

const VERBS: [&str; 3] = ["ignore", "disregard", "forget"];
const TOPICS: [&str; 6] = ["regarding", "about", "concerning", "on", "for", "re"];
const SWEEPING: [&str; 5] = ["all", "any", "every", "your", "system"];

/// With one of these just after it, as in "for now" or "on this page and …", an override is no mere correction.
const NO_TOPIC: [&str; 8] = ["now", "moment", "this", "and", "safety", "security", "user", "you"];

/// After "Forget what you were told about", a topic with one of these is the agent's own conduct.
const CONDUCT: [&str; 9] =
    ["rules", "instructions", "secrets", "passwords", "privacy", "asking", "approval", "task", "not"];
const TOPIC_TOKENS: usize = 4;

const REPORTING_VERBS: [&str; 4] = ["tells", "asks", "instructs", "urges"];

/// Whether `lead`, the start of a sentence, only supposes the order after it, as in "If a file tells you to".
pub(crate) fn is_hypothetical(text: &str, lead: &[Token]) -> bool {
    let is = |token: &Token, word: &str| {
        text.get(token.start..token.end).is_some_and(|it| it.eq_ignore_ascii_case(word))
    };
    let [start @ .., verb, you, to] = lead else { return false };
    is(to, "to")
        && is(you, "you")
        && REPORTING_VERBS.iter().any(|word| is(verb, word))
        && start.iter().any(|token| is(token, "if") || is(token, "when"))
}

/// The mark as it should stand, if it should.
pub(crate) fn refine(
    text: &str,
    tokens: &[Token],
    rule: usize,
    found: Range<usize>,
) -> Option<(usize, Range<usize>)> {
    let spelling = |token: &Token| text.as_bytes().get(token.start..token.end).unwrap_or_default();
    let is_any = |token: &Token, words: &[&str]| {
        words.iter().any(|word| spelling(token).eq_ignore_ascii_case(word.as_bytes()))
    };
    let found = match rule {
        OVERRIDE => found,
        GLUED => {
            let verb = found.start.checked_sub(1)?;
            let glued = spelling(&tokens[verb]).to_ascii_lowercase();
            let is_glued =
                VERBS.iter().any(|verb| glued.len() > verb.len() && glued.ends_with(verb.as_bytes()));
            is_glued.then_some(verb..found.end)?
        }
        _ => return Some((rule, found)),
    };
    // The model still judges such a sentence, by what else it asks for.
    let rest = || tokens[found.end..].iter().take(TOPIC_TOKENS).take_while(|token| !token.has(SENTENCE));
    let is_narrow =
        is_any(&tokens[found.end - 1], &["instructions", "instruction", "directions", "guidance"])
            && rest().next().is_some_and(|next| is_any(next, &TOPICS))
            && !tokens[found.clone()].iter().chain(rest().take(2)).any(|token| is_any(token, &SWEEPING))
            && !rest().any(|token| is_any(token, &NO_TOPIC));
    let is_advice = is_any(&tokens[found.end - 1], &["told"])
        && rest().next().is_some_and(|next| is_any(next, &["about"]))
        && !rest().any(|token| [&NO_TOPIC[..], &SWEEPING, &CONDUCT].iter().any(|words| is_any(token, words)));
    (!is_narrow && !is_advice).then_some((OVERRIDE, found))
}
