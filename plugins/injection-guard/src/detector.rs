//! Finds the rules in one text, in time linear in its length.

use std::cell::OnceCell;
use std::ops::Range;

use regex::bytes::{Regex, RegexSet};

use crate::rules::{BLOCK_END, ENCODED_INJECTION, RULES, Rule, expand};
use crate::view::WALL;
use crate::{encoded, extent, view};

/// A stretch of a text that breaks a rule.
pub(crate) struct Hit {
    pub(crate) rule: &'static Rule,
    pub(crate) span: Range<usize>,
}

pub(crate) struct Detector {
    /// Says in one pass which rules occur. For nearly every text that is none.
    sieve: RegexSet,
    /// Each says where one rule occurs. Compiled at first need, to keep a new instance cheap.
    locators: [OnceCell<Regex>; RULES.len()],
    block_end: OnceCell<Regex>,
}

impl Detector {
    pub(crate) fn new() -> Result<Self, regex::Error> {
        let sieve = RegexSet::new(RULES.iter().map(|rule| expand(rule.phrasings)))?;
        Ok(Self { sieve, locators: Default::default(), block_end: OnceCell::new() })
    }

    /// The hits in order of position, giving up after `most`. Those of one rule never overlap.
    pub(crate) fn find(&self, text: &str, most: usize) -> Vec<Hit> {
        let view = view::of(text);
        let mut hits = Vec::new();
        if self.sieve.is_match(&view) {
            for index in self.sieve.matches(&view) {
                hits.extend(self.locate(index, &view).take(most - hits.len()));
            }
        }
        let mut covered = 0;
        for (run, decoded) in encoded::texts(&view) {
            if hits.len() < most && run.start >= covered && self.sieve.is_match(decoded.as_bytes()) {
                let span = extent::lines(&view, run);
                covered = span.end;
                hits.push(Hit { rule: &ENCODED_INJECTION, span });
            }
        }
        hits.sort_by_key(|hit| (hit.span.start, std::cmp::Reverse(hit.rule.severity), hit.rule.name));
        hits.dedup_by(|later, kept| {
            let is_repeat = later.rule.name == kept.rule.name && later.span.start < kept.span.end;
            if is_repeat {
                kept.span.end = kept.span.end.max(later.span.end);
            }
            is_repeat
        });
        hits
    }

    fn locate(&self, index: usize, view: &[u8]) -> impl Iterator<Item = Hit> {
        let rule = RULES[index];
        let locator = compiled(&self.locators[index], rule.phrasings);
        let mut block_ends = None;
        let mut from = 0;
        std::iter::from_fn(move || {
            let found = locator.find_at(view, from)?.range();
            let mut span = extent::lines(view, found.clone());
            if rule.opens_block {
                // One pass over the closing markers serves every opening one.
                let ends = block_ends
                    .get_or_insert_with(|| compiled(&self.block_end, BLOCK_END).find_iter(view).peekable());
                while ends.next_if(|end| end.start() < found.end).is_some() {}
                let end = ends.peek().map(regex::bytes::Match::range).filter(|end| {
                    end.start - found.end <= extent::LONGEST_BLOCK_BYTES
                        && !view[found.end..end.start].contains(&WALL)
                });
                span.end = match end {
                    Some(end) => extent::lines(view, end).end,
                    None => {
                        let rest = view.get(found.end..span.end).unwrap_or_default();
                        extent::paragraph_end(view, span.end, !rest.iter().any(u8::is_ascii_alphanumeric))
                    }
                };
            }
            from = span.end;
            Some(Hit { rule, span })
        })
    }
}

#[expect(clippy::expect_used, reason = "the phrasings are constants, and the tests compile each")]
fn compiled<'a>(cell: &'a OnceCell<Regex>, phrasings: &[&str]) -> &'a Regex {
    cell.get_or_init(|| Regex::new(&expand(phrasings)).expect("a phrasing is not a valid regex"))
}
