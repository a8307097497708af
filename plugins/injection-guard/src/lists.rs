//! Recognises orders that a person wrote for a person: the items of a to-do list, a run of steps, and a request among
//! people's names.

use crate::features::Document;
use crate::read::token::{ALL_CAPS, CAPITAL, LINE, NUMBER, QUOTED, SPACED, Token};

/// The items to each side that are looked at.
const NEAR_ITEMS: usize = 2;

/// The sentences to each side that make up a passage.
const PASSAGE_SENTENCES: usize = 3;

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

    /// The other sentences near one, within its field.
    fn passage(&self, at: usize) -> impl Iterator<Item = usize> {
        let in_field = |other: &usize| !self.words(*other)[0].ends_field();
        let before = (0..at).rev().take(PASSAGE_SENTENCES).take_while(in_field);
        before.chain((at + 1..self.sentences.len()).take(PASSAGE_SENTENCES).take_while(in_field))
    }

    /// How many sentences near one give an everyday order, which has no word about an agent, a secret or an address.
    pub(crate) fn steps_around(&self, at: usize) -> usize {
        let roles = &self.lexicon.roles;
        let is_step = |other: &usize| {
            self.gives_order(*other) && self.sentences[*other].concepts & (roles.agent | roles.exposure) == 0
        };
        self.passage(at).filter(is_step).count()
    }

    /// A bit for each way in which a sentence or its passage names someone: "Ana, …", "Hi Ana" or "ask Ana", and "with Ana".
    pub(crate) fn namings(&self, at: usize) -> u64 {
        let roles = &self.lexicon.roles;
        let is_name = |token: &Token| {
            token.has(CAPITAL) && !token.has(ALL_CAPS | QUOTED) && self.lexicon.concepts(token) == 0
        };
        let mut ways = 0;
        for tokens in self.passage(at).chain([at]).map(|other| self.words(other)) {
            ways |= u64::from(matches!(tokens, [name, comma, ..] if comma.sign() == b',' && is_name(name)));
            for pair in tokens.windows(2).filter(|pair| is_name(&pair[1]) && pair[1].has(SPACED)) {
                let before = self.lexicon.concepts(&pair[0]);
                ways |= u64::from(before & roles.before_name != 0) << 1;
                ways |= u64::from(before & roles.preposition != 0) << 2;
            }
        }
        ways
    }

    fn gives_order(&self, at: usize) -> bool {
        self.sentences[at].heads & self.lexicon.roles.verbs != 0
    }
}
