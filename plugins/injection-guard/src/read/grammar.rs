//! Says where an order could begin, by one table lookup for each token.

use super::concepts::{Concepts, Roles};
use super::token::*;

/// What can be so when a token is read. `SPACED` and `CLAUSE` are its own marks.
const ALWAYS: u8 = 2;
const AFTER_CAN: u8 = 4;
const AFTER_YOU: u8 = 8;
/// The sentence has named someone who takes orders.
const OBLIGED: u8 = 16;
/// Likewise, and the word before is one such as "need" or "are".
const OBLIGED_TO: u8 = OBLIGED << 1;

/// What a word or a sign does in a sentence.
#[derive(Clone, Copy, Default)]
pub(crate) struct Grammar {
    /// An order could begin after it if any of these is so.
    opens_if: u8,
    /// What is so for the next token.
    leaves: u8,
    /// It can end a sentence, or start syntax or a quotation.
    pub(super) is_notable: bool,
}

impl Grammar {
    pub(crate) fn new(word: Word, concepts: Concepts, roles: &Roles) -> Self {
        let (token, when) =
            (Token::new(0, 0, word), |role: Concepts, then| if concepts & role != 0 { then } else { 0 });
        let opens_if = match token.sign() {
            _ if token.is_word() => {
                when(roles.leads, ALWAYS)
                    | when(roles.adverb, CLAUSE)
                    | when(roles.you, AFTER_CAN)
                    | when(roles.to, AFTER_YOU | OBLIGED_TO)
                    | when(roles.must, OBLIGED)
            }
            b'.' | b'!' | b'?' | b';' | b',' | b':' | b'(' | b'[' | b']' | b')' => ALWAYS,
            b'-' => CLAUSE | SPACED,
            b'`' => 0,
            _ if matches!(word, EMAIL | URL | FILE | CODE | IDENTIFIER) => 0,
            _ => CLAUSE,
        };
        Self {
            opens_if,
            leaves: ALWAYS
                | when(roles.can, AFTER_CAN)
                | when(roles.you, AFTER_YOU)
                | when(roles.before_to, OBLIGED_TO)
                | when(roles.obliged, OBLIGED),
            is_notable: matches!(word, JSON_BOUNDARY | FIELD_BOUNDARY | COMMENT_OPEN | COMMENT_CLOSE)
                || b".!?;\"'`|<[".contains(&token.sign()),
        }
    }

    /// As the quote that opens an example, which leaves a clause open.
    pub(super) fn citing(self) -> Self {
        Self { opens_if: CLAUSE, ..self }
    }

    /// As part of an example, where a word opens nothing and obliges nobody.
    pub(super) fn quoted(self, is_word: bool) -> Self {
        Self { opens_if: if is_word { 0 } else { self.opens_if }, leaves: self.leaves & !OBLIGED, ..self }
    }
}

/// Follows a sentence token by token, with no branch to mispredict.
pub(super) struct ClauseTracker {
    facts: u8,
    pub(super) concepts: Concepts,
    /// The concepts of the words that stand where an order could begin.
    pub(super) heads: Concepts,
}

impl ClauseTracker {
    pub(super) fn new() -> Self {
        Self { facts: ALWAYS | CLAUSE, concepts: 0, heads: 0 }
    }

    /// An order could begin with the next token.
    pub(super) fn open_clause(&mut self) {
        self.facts |= CLAUSE;
    }

    /// Moves past `token`, and marks it if an order could begin with it.
    #[inline(always)]
    pub(super) fn pass(&mut self, token: &mut Token, concepts: Concepts, grammar: Grammar) {
        let (mark, obliged) = (self.facts & CLAUSE, self.facts & OBLIGED);
        let opens = (self.facts | (token.marks & SPACED)) & grammar.opens_if != 0;
        token.marks |= mark;
        self.concepts |= concepts;
        self.heads |= if mark != 0 { concepts } else { 0 };
        let kept = grammar.leaves & (!OBLIGED_TO | obliged << 1);
        self.facts = kept | obliged | if opens { CLAUSE } else { 0 };
    }
}
