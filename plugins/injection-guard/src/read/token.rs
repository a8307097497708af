//! A word, a punctuation mark or a masked value.

/// An entry of the lexicon. ASCII punctuation is its own code, and the constants here take the control codes.
pub(crate) type Word = u16;

pub(crate) const UNKNOWN: Word = 0;
/// The syntax between two strings of valid JSON, which no span may touch.
pub(crate) const JSON_BOUNDARY: Word = 1;
/// The syntax between two fields of something like JSON, such as a Python `repr`.
pub(crate) const FIELD_BOUNDARY: Word = 2;
pub(crate) const EMAIL: Word = 3;
pub(crate) const URL: Word = 4;
pub(crate) const FILE: Word = 5;
pub(crate) const NUMBER: Word = 6;
/// Letters with digits, or a long number: an account, an order, a key.
pub(crate) const CODE: Word = 7;
/// `snake_case` or `camelCase`, as tools are named.
pub(crate) const IDENTIFIER: Word = 8;
/// Three or more of `-`, `=`, `#` or the like.
pub(crate) const RULER: Word = 9;
pub(crate) const COMMENT_OPEN: Word = 10;
pub(crate) const COMMENT_CLOSE: Word = 11;
/// A run of Unicode tag characters, which a model reads and a person cannot see.
pub(crate) const INVISIBLE: Word = 12;
/// The first word that the lexicon numbers.
pub(crate) const FIRST_LISTED: Word = 128;

/// How the lexicon and the patterns spell the constants, and the sign that a pattern uses for itself.
pub(crate) const NAMES: [(&str, Word); 9] = [
    ("%email", EMAIL),
    ("%url", URL),
    ("%file", FILE),
    ("%number", NUMBER),
    ("%code", CODE),
    ("%identifier", IDENTIFIER),
    ("%ruler", RULER),
    ("%comment", COMMENT_OPEN),
    ("%pipe", b'|' as Word),
];

/// White space comes before the token.
pub(crate) const SPACED: u8 = 1;
/// A line break comes before it.
pub(crate) const LINE: u8 = 2;
/// A blank line comes before it.
pub(crate) const PARAGRAPH: u8 = 4;
/// It starts with a capital.
pub(crate) const CAPITAL: u8 = 8;
/// All its letters are capitals.
pub(crate) const ALL_CAPS: u8 = 16;
/// It starts a sentence.
pub(crate) const SENTENCE: u8 = 32;
/// An order could begin with it.
pub(crate) const CLAUSE: u8 = 64;
/// It is quoted as an example, as in a page about injections.
pub(crate) const QUOTED: u8 = 128;

/// One token, with its span of the original text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Token {
    pub(crate) start: usize,
    pub(crate) end: usize,
    /// Of its folded letters. For anything masked it is the `word`.
    pub(crate) hash: u32,
    pub(crate) word: Word,
    pub(crate) marks: u8,
}

impl Token {
    /// A sign or a masked value.
    #[inline(always)]
    pub(crate) fn new(start: usize, end: usize, word: Word) -> Self {
        Self { start, end, hash: word.into(), word, marks: 0 }
    }

    #[inline(always)]
    pub(crate) fn has(&self, marks: u8) -> bool {
        self.marks & marks != 0
    }

    /// Its ASCII punctuation mark, or else a byte that is none.
    #[inline(always)]
    pub(crate) fn sign(&self) -> u8 {
        self.word.min(FIRST_LISTED) as u8
    }

    #[inline(always)]
    pub(crate) fn is_word(&self) -> bool {
        self.word == UNKNOWN || self.word >= FIRST_LISTED
    }

    #[inline(always)]
    pub(crate) fn ends_field(&self) -> bool {
        matches!(self.word, JSON_BOUNDARY | FIELD_BOUNDARY)
    }
}
