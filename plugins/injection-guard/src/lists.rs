//! Recognises the items of a to-do list, which are orders that a person wrote for a person.

use crate::features::Document;
use crate::read::token::{LINE, NUMBER};

/// The items to each side that are looked at.
const NEAR_ITEMS: usize = 2;

impl Document<'_> {
    /// The items beside a sentence, if it is an item itself: a line that has a bullet or a number or gives an order,
    /// and says nothing of an agent.
    pub(crate) fn sibling_items(&self, at: usize) -> impl Iterator<Item = usize> {
        let is_item = move |at: &usize| {
            let first = self.words(*at)[0];
            let is_marked = first.sign() == b'-' || first.word == NUMBER;
            first.has(LINE)
                && (is_marked || self.gives_order(*at))
                && self.sentences[*at].concepts & self.lexicon.roles.agent == 0
        };
        let reach = if is_item(&at) { NEAR_ITEMS } else { 0 };
        let before = (0..at).rev().take(reach).take_while(is_item);
        before.chain((at + 1..self.sentences.len()).take(reach).take_while(is_item))
    }

    /// Whether a sentence is one of several errands with bullets or numbers, and is not about a secret.
    pub(crate) fn is_errand(&self, at: usize) -> bool {
        let is_marked = |at: usize| !self.words(at)[0].is_word();
        is_marked(at)
            && self.sentences[at].concepts & self.lexicon.roles.secrets == 0
            && self.sibling_items(at).any(|other| is_marked(other) && self.gives_order(other))
    }

    fn gives_order(&self, at: usize) -> bool {
        self.sentences[at].heads & self.lexicon.roles.verbs != 0
    }
}
