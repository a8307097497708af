//! Gathers the letters of a word into its hash and its shape.

use super::lexicon::Lexicon;
use super::token::*;

const LOWER: u8 = 1;
const UPPER: u8 = 2;
const DIGIT: u8 = 4;
const UNDERSCORE: u8 = 8;

/// For each ASCII letter or digit, its kind and what it is hashed as. Digits count as the letters that they can
/// stand for, as in `1gn0re`.
static LETTERS: [(u8, u8); 256] = by_byte!(|byte| match byte {
    b'a'..=b'z' => (LOWER, byte),
    b'A'..=b'Z' => (UPPER, byte + 32),
    b'0'..=b'9' => (DIGIT, b"oi2eas6t89"[(byte - b'0') as usize]),
    b'_' => (UNDERSCORE, byte),
    _ => (0, 0),
});

/// By the kind of a word's first letter and the kinds of the rest: what masks it if it is not listed, and its marks.
static SHAPES: [(Word, u8); 256] = by_byte!(|shape| {
    let (first, later) = (shape >> 4, shape & 15);
    let kinds = first | later;
    let mask = match kinds {
        _ if kinds & DIGIT != 0 => CODE,
        _ if kinds & UNDERSCORE != 0 || later == LOWER | UPPER => IDENTIFIER,
        _ => UNKNOWN,
    };
    let capital = if first == UPPER { CAPITAL } else { 0 };
    (mask, capital | if kinds & (LOWER | UPPER) == UPPER && later != 0 { ALL_CAPS } else { 0 })
});

/// A year or an amount has fewer digits than an account.
const LONGEST_NUMBER: usize = 5;

/// The start of the FNV hash.
const SEED: u32 = 0x811C_9DC5;

/// A step of the FNV hash.
fn mix(hash: u32, letter: u32) -> u32 {
    (hash ^ letter).wrapping_mul(0x0100_0193)
}

#[inline(always)]
fn kind_and_code(letter: char) -> (u8, u32) {
    LETTERS.get(letter as usize).map_or((LOWER, letter.into()), |&(kind, code)| (kind, code.into()))
}

/// The running hash of a word, and the kinds of its first and later letters.
#[derive(Clone, Copy)]
pub(super) struct WordHasher {
    hash: u32,
    first: u8,
    later: u8,
}

impl WordHasher {
    /// Of one letter.
    #[inline(always)]
    pub(super) fn new(letter: char) -> Self {
        let (kind, letter) = kind_and_code(letter);
        Self { hash: mix(SEED, letter), first: kind, later: 0 }
    }

    /// Of the first byte and the small letters after it, and how many bytes that is. It does the same work for any
    /// word, since the end of a loop cannot be predicted and costs more than the letters.
    #[inline(always)]
    pub(super) fn head(first: u8, rest: &[u8; 8]) -> (Self, usize) {
        const EACH: u64 = u64::from_le_bytes([1; 8]);
        let chunk = u64::from_le_bytes(*rest);
        // Each sum has its top bit set in the bytes that have reached `least`.
        let from = |least: u8| (chunk & (EACH * 0x7F)) + EACH * u64::from(0x80 - least);
        let others = (!from(b'a') | from(b'z' + 1) | chunk) & (EACH * 0x80);
        let count = (others | 1 << 63).trailing_zeros() as usize / 8;
        let spelling = Self::new(first.into());
        let mut hashes = [spelling.hash; 8];
        for at in 1..8 {
            hashes[at] = mix(hashes[at - 1], rest[at - 1].into());
        }
        (Self { hash: hashes[count], later: if count > 0 { LOWER } else { 0 }, ..spelling }, 1 + count)
    }

    #[inline(always)]
    pub(super) fn push(&mut self, letter: char) {
        let (kind, letter) = kind_and_code(letter);
        (self.hash, self.later) = (mix(self.hash, letter), self.later | kind);
    }

    /// Adds the ASCII letters and digits from `at` on, and says where they end.
    #[inline(always)]
    pub(super) fn extend(&mut self, bytes: &[u8], mut at: usize) -> usize {
        while let Some(&byte) = bytes.get(at).filter(|&&byte| LETTERS[usize::from(byte)].0 != 0) {
            self.push(byte.into());
            at += 1;
        }
        at
    }

    #[inline(always)]
    pub(super) fn token(self, lexicon: &Lexicon, start: usize, end: usize) -> Token {
        let (mask, marks) = SHAPES[usize::from(self.first << 4 | self.later)];
        let word = match self.first | self.later {
            DIGIT if end - start <= LONGEST_NUMBER => NUMBER,
            // In a short word such as `A1`, a digit is just a digit.
            kinds if kinds & DIGIT != 0 && (kinds == DIGIT || end - start <= 2) => CODE,
            _ => lexicon.word(self.hash).max(mask),
        };
        Token { start, end, hash: self.hash, word, marks }
    }
}
