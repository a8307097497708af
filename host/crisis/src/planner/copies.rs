//! Detects retweets and copies, so that they do not count as independent sources.

use std::collections::HashSet;

use super::context::Statement;

/// How much of a text's start is compared. A retweet is truncated, and a syndicated copy gets a new ending.
const COMPARED_LETTERS: usize = 70;

fn is_retweet_marker(word: &str) -> bool {
    let word = word.trim_matches(|letter: char| !letter.is_alphanumeric());
    ["rt", "mt", "via"].iter().any(|mark| word.eq_ignore_ascii_case(mark))
}

/// The index of the last handle that is credited, as in `RT @a`, `RT@a`, `via @a` or `"@a:`.
fn credited_handle(words: &[&str]) -> Option<usize> {
    (0..words.len()).rfind(|&index| {
        words[index].split_once('@').is_some_and(|(lead, handle)| match lead {
            "" if handle.ends_with(':') => true,
            "" => words[..index].last().is_some_and(|previous| is_retweet_marker(previous)),
            lead => is_retweet_marker(lead) || ["\"", "“", "«"].contains(&lead),
        })
    })
}

/// Whether it credits someone else with what it says.
pub(super) fn is_relayed(text: &str) -> bool {
    credited_handle(&Vec::from_iter(text.split_whitespace())).is_some()
}

/// What is left of a text without what copying adds: a remark before `RT`, handles, links and punctuation.
pub(super) fn normalized_text(text: &str) -> String {
    let letters = |words: &[&str]| -> String {
        let is_added = |word: &str| word.starts_with('[') || word.contains('@') || word.contains("://");
        let kept = words.iter().filter(|word| !is_added(word) && !is_retweet_marker(word));
        let letters = kept.flat_map(|word| word.chars()).filter(|letter| letter.is_alphanumeric());
        letters.flat_map(char::to_lowercase).take(COMPARED_LETTERS).collect()
    };
    let words = Vec::from_iter(text.split_whitespace());
    // `via` follows the words that it credits.
    let leads = |index: &usize| !words[..*index].last().is_some_and(|it| it.to_lowercase().ends_with("via"));
    let quoted = credited_handle(&words).filter(leads).map(|index| letters(&words[index..]));
    quoted.filter(|quoted| !quoted.is_empty()).unwrap_or_else(|| letters(&words))
}

/// Keeps one of each group of identical statements: the first that is not relayed, or else the first.
pub(super) fn deduplicate<'a>(statements: &mut Vec<Statement<'a>>) {
    let key = |&Statement { report, claim }: &Statement<'a>| {
        (
            normalized_text(&report.text),
            claim.deaths,
            claim.injured,
            claim.affected,
            claim.trapped,
            &claim.needs,
        )
    };
    let originals: HashSet<_> =
        statements.iter().filter(|it| !is_relayed(&it.report.text)).map(key).collect();
    let mut seen = HashSet::new();
    statements.retain(|statement| {
        let key = key(statement);
        !(is_relayed(&statement.report.text) && originals.contains(&key)) && seen.insert(key)
    });
}
