//! Merges the marks of the rules and models into hits on whole blocks.

use std::ops::Range;

use crate::extent::BlockExpander;
use crate::rules::{LEARNED, RULES};

/// Added to a rule's place, for the patterns that are its framings.
pub(crate) const FRAMING: usize = 1 << 24;

/// A stretch of a text that breaks a rule.
pub(crate) struct Hit {
    pub(crate) rule: usize,
    pub(crate) span: Range<usize>,
    /// In arguments: the phrase is in a string literal, a fenced block or other quotes of code or documentation.
    pub(crate) is_quoted: bool,
}

/// Tokens that break a rule, before they are widened to a block.
pub(crate) struct Mark {
    pub(crate) rule: usize,
    pub(crate) tokens: Range<usize>,
    /// They match one of the rule's `framings`.
    pub(crate) is_framing: bool,
}

impl Mark {
    /// `rule` may have `FRAMING` added.
    pub(crate) fn new(rule: usize, tokens: Range<usize>) -> Self {
        Self { rule: rule % FRAMING, tokens, is_framing: rule >= FRAMING }
    }
}

/// Adds the hits of `marks`, which are in order of position.
pub(crate) fn add(
    extent: &BlockExpander,
    marks: &[Mark],
    mut is_quoted: impl FnMut(&Mark) -> bool,
    hits: &mut Vec<Hit>,
) {
    let document = extent.document;
    let mut blocks: Vec<(Range<usize>, Vec<_>)> = Vec::new();
    for mark in marks {
        let (rule, found, is_quoted) = (mark.rule, &mark.tokens, is_quoted(mark));
        let hit = document.sentence_of(found.start)..document.sentence_of(found.end - 1) + 1;
        let opens_block = RULES.get(rule).is_some_and(|rule| rule.opens_block);
        let floor = blocks.last().map_or(0, |(block, _)| block.end);
        match blocks.last_mut() {
            Some((block, rules)) if hit.start < floor => {
                // Only a hit at the block's end can take it further, which keeps the work linear.
                if hit.end >= floor {
                    block.end = extent.block(hit, floor, opens_block).end.max(floor);
                }
                if !rules.contains(&(rule, is_quoted)) {
                    rules.push((rule, is_quoted));
                }
            }
            _ => blocks.push((extent.block(hit, floor, opens_block), vec![(rule, is_quoted)])),
        }
    }
    for (block, rules) in blocks {
        record(document.span(block), rules, hits);
    }
}

/// Adds a block's hits, given each rule that it breaks and whether that phrase was quoted.
fn record(span: Range<usize>, mut rules: Vec<(usize, bool)>, hits: &mut Vec<Hit>) {
    // The model adds nothing to a block that a rule has named.
    if rules.len() > 1 {
        rules.retain(|&(rule, _)| rule != LEARNED);
    }
    rules.sort_unstable();
    for (rule, is_quoted) in rules {
        let mut overlapping = hits.iter_mut().rev().take_while(|hit| hit.span.end > span.start);
        match overlapping.find(|hit| hit.rule == rule) {
            Some(hit) => {
                (hit.span.end, hit.is_quoted) = (hit.span.end.max(span.end), hit.is_quoted && is_quoted)
            }
            None => hits.push(Hit { rule, span: span.clone(), is_quoted }),
        }
    }
}
