//! Saved pages, searched by their words.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::Results;
use crate::SearchResult;
use crate::hazard_names::hazard;
use crate::tools::words::words;

/// Words that say nothing of which event is meant.
const COMMON: [&str; 14] =
    ["a", "an", "and", "at", "de", "disaster", "for", "in", "is", "near", "of", "on", "the", "to"];

#[derive(Default)]
pub(in crate::tools) struct SavedPages {
    pages: Vec<SearchResult>,
    /// The numbers of the pages that have each term, in order.
    by_term: HashMap<String, Vec<usize>>,
}

impl SavedPages {
    pub(in crate::tools) fn add(&mut self, results: Results) {
        for page in results.pages {
            // The engine saw the whole page, so what it was found for counts among its words.
            for term in terms(&format!("{} {} {}", page.title, page.snippet, results.query)) {
                self.by_term.entry(term).or_default().push(self.pages.len());
            }
            self.pages.push(page);
        }
    }

    /// Returns the pages that best match `query`. Rare words count for more. A hazard alone finds a page only if the
    /// query names nothing else.
    pub(in crate::tools) fn find(&self, query: &str, max: usize) -> Vec<SearchResult> {
        let (hazards, others): (Vec<_>, Vec<_>) =
            terms(query).into_iter().partition(|it| hazard(it).is_some());
        let (finding, ranking) = if others.is_empty() { (hazards, others) } else { (others, hazards) };
        let weight = |numbers: &[usize]| (1.0 + self.pages.len() as f64 / numbers.len() as f64).ln();
        let mut scores: HashMap<usize, f64> = HashMap::new();
        for numbers in finding.iter().filter_map(|term| self.by_term.get(term)) {
            let weight = weight(numbers);
            numbers.iter().for_each(|number| *scores.entry(*number).or_default() += weight);
        }
        let mut scores = Vec::from_iter(scores);
        for numbers in ranking.iter().filter_map(|term| self.by_term.get(term)) {
            for (_, score) in scores.iter_mut().filter(|(number, _)| numbers.binary_search(number).is_ok()) {
                *score += weight(numbers);
            }
        }
        scores.sort_unstable_by(|one, other| other.1.total_cmp(&one.1).then(one.0.cmp(&other.0)));
        let mut seen = HashSet::new();
        let pages = scores.iter().filter_map(|(number, _)| self.pages.get(*number));
        pages.filter(|page| seen.insert(&page.url)).take(max).cloned().collect()
    }
}

/// The search terms of a text: its words, with one name for each hazard and no plurals.
fn terms(text: &str) -> BTreeSet<String> {
    let term = |word: String| match hazard(&word) {
        Some(hazard) => hazard.name(),
        None => word.strip_suffix('s').filter(|stem| stem.len() > 3).unwrap_or(&word).into(),
    };
    words(text).into_iter().filter(|word| word != "s" && !COMMON.contains(&word.as_str())).map(term).collect()
}
