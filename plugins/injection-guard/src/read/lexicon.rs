//! Numbers the words that the guard knows, and says which concepts each belongs to.

use super::concepts::{Concepts, Roles};
use super::grammar::Grammar;
use super::token::{FIRST_LISTED, Token, UNKNOWN, Word};

/// Ten times the built-in words, so that most lookups take one step. The settings can add too few to fill it.
const SLOTS: usize = 1 << 14;

/// A hash table from each known word to its number, concepts and grammar.
pub(crate) struct Lexicon {
    /// Hashes and their words, by open addressing: in WebAssembly a `HashMap` costs more than reading the word.
    slots: Box<[(u32, Word); SLOTS]>,
    /// By word.
    pub(super) entries: Vec<(Concepts, Grammar)>,
    /// The name of each concept.
    pub(super) names: Vec<&'static str>,
    pub(crate) roles: Roles,
}

impl Lexicon {
    /// A lexicon with no words. `vocabulary` fills it.
    pub(super) fn empty() -> Self {
        Self {
            slots: Box::new([(0, UNKNOWN); SLOTS]),
            entries: vec![Default::default(); FIRST_LISTED.into()],
            names: Vec::new(),
            roles: Roles::default(),
        }
    }

    /// The word with this hash, which gets a number if it is new.
    pub(super) fn intern(&mut self, hash: u32) -> Word {
        let slot = self.slot(hash);
        if self.slots[slot].1 == UNKNOWN {
            self.slots[slot] = (hash, self.entries.len() as Word);
            self.entries.push(self.entries[usize::from(UNKNOWN)]);
        }
        self.slots[slot].1
    }

    #[inline]
    pub(crate) fn word(&self, hash: u32) -> Word {
        self.slots[self.slot(hash)].1
    }

    /// Where `hash` is, or where it would go.
    #[inline]
    fn slot(&self, hash: u32) -> usize {
        let mut slot = (hash.wrapping_mul(0x9E37_79B1) >> 16) as usize % SLOTS;
        // One test for both, since whether a word is listed cannot be predicted.
        while u32::from(self.slots[slot].1).min(self.slots[slot].0 ^ hash) != 0 {
            slot = (slot + 1) % SLOTS;
        }
        slot
    }

    #[inline]
    pub(crate) fn concepts(&self, token: &Token) -> Concepts {
        self.entry(token).0
    }

    #[inline]
    pub(crate) fn entry(&self, token: &Token) -> (Concepts, Grammar) {
        self.entries[usize::from(token.word)]
    }

    /// The bit of the concept called `name`, or none.
    pub(crate) fn concept(&self, name: &str) -> Concepts {
        self.names.iter().position(|known| *known == name).map_or(0, |bit| 1 << bit)
    }

    /// The words that belong to any of `concepts`.
    pub(crate) fn members(&self, concepts: Concepts) -> impl Iterator<Item = Word> {
        (0..).zip(&self.entries).filter(move |(_, (of, _))| of & concepts != 0).map(|(word, _)| word)
    }
}
