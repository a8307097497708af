//! Reads the tokens that need no second look: undisguised ASCII words and signs, which are nearly all.
//!
//! It stops wherever the lexer might decide otherwise. It calls nothing and seldom branches, since both are dear
//! in WebAssembly.

use super::lexer::{Lexer, break_line};
use super::spelling::WordHasher;
use super::token::*;

/// A machine word of text, and the byte after it.
type Ahead = [u8; 9];

/// A set of byte classes, which say how a byte can change the token before it.
type ByteClasses = u16;
const LETTER: ByteClasses = 1;
const WHITE: ByteClasses = 1 << 1;
/// It may stand for a letter, or pad a word.
const DISGUISE: ByteClasses = 1 << 2;
/// It may join the parts of an address.
const ADDRESS: ByteClasses = 1 << 3;
/// It may go on with a field boundary: between two fields, or as the quote before a key.
const GAP: ByteClasses = 1 << 4;
const QUOTE: ByteClasses = 1 << 5;
/// It may make an escape of `&` or of `%`.
const ENTITY: ByteClasses = 1 << 6;
const HEX: ByteClasses = 1 << 7;
/// It may make `<!--` or `<|`, or else `-->` or `|>`.
const OPENING: ByteClasses = 1 << 8;
const CLOSING: ByteClasses = 1 << 9;

static BYTE_CLASSES: [ByteClasses; 256] = by_byte!(|byte| match byte {
    b'a'..=b'f' | b'A'..=b'F' => LETTER | HEX | ENTITY,
    b'g'..=b'z' | b'G'..=b'Z' => LETTER | ENTITY,
    b'0'..=b'9' => LETTER | HEX,
    b'_' => LETTER,
    b'\\' | b'\'' => DISGUISE | QUOTE,
    b'"' => QUOTE,
    b'&' | b'%' | 128.. => DISGUISE,
    b'.' | b'@' | b':' | b'-' | b'+' => ADDRESS,
    b',' | b'{' | b'}' | b'[' | b']' => GAP,
    b' ' | b'\n' => WHITE | GAP,
    b'\t' | b'\r' => WHITE,
    b'#' => ENTITY,
    b'!' | b'|' => OPENING,
    b'>' => CLOSING,
    _ => 0,
});

/// Each of a row is a token by itself.
const ALONE: u8 = 1;
/// A row that leaves a space and one more byte in view.
const SHORT_ROW: u8 = 7;

/// For each sign, how many in a row make a plain token, and the classes that the next byte must not have.
static SIGNS: [(u8, ByteClasses); 256] = by_byte!(|byte| match byte {
    b'\\' | b'*' => (0, 0),
    b'\'' => (ALONE, GAP),
    b'<' => (ALONE, OPENING),
    b'>' => (ALONE, 0),
    b',' | b'{' => (SHORT_ROW, GAP | QUOTE),
    b'"' => (SHORT_ROW, GAP),
    b'&' => (2, ENTITY),
    b'%' => (2, HEX),
    b'-' | b'|' => (2, CLOSING),
    // Three make a ruler.
    b'=' | b'#' | b'~' | b'+' => (2, 0),
    _ if byte.is_ascii_punctuation() => (SHORT_ROW, 0),
    _ => (0, 0),
});

impl Lexer<'_> {
    /// False if trying is sure to be wasted, as in another script or in a tiny string.
    #[inline(always)]
    pub(super) fn may_be_plain(&self) -> bool {
        self.at + size_of::<Ahead>() <= self.whole.len()
            && self.text.as_bytes().get(self.at).is_some_and(|&byte| byte.is_ascii() && byte != b'\\')
    }

    /// Reads into `tokens`, and says how many there are.
    #[inline(never)]
    pub(super) fn read_plain(&mut self, tokens: &mut [Token]) -> usize {
        let (bytes, mut at, mut marks) = (self.whole.as_bytes(), self.at, self.marks);
        let mut slots = tokens.iter_mut();
        while at < self.text.len()
            && slots.len() > 0
            && let Some(ahead) = bytes.get(at..).and_then(<[u8]>::first_chunk)
        {
            let found = if is_in_class(ahead[0], LETTER) {
                self.plain_word(at, ahead)
            } else if is_in_class(ahead[0], WHITE) {
                // A line break and the indentation after it are one step.
                marks = if ahead[0] == b'\n' { break_line(marks) } else { marks | SPACED };
                let [_, rest @ ..] = ahead;
                at += 1 + run_length(rest, b' ');
                continue;
            } else {
                self.plain_sign(at, ahead)
            };
            let Some((token, next)) = found else { break };
            if let Some(slot) = slots.next() {
                *slot = Token { marks: token.marks | marks, ..token };
            }
            let is_spaced = next == b' ';
            (at, marks) = (token.end + usize::from(is_spaced), u8::from(is_spaced) * SPACED);
        }
        (self.at, self.marks) = (at, marks);
        let unused = slots.len();
        tokens.len() - unused
    }

    /// The word at `start`, and the byte after it.
    #[inline(always)]
    fn plain_word(&self, start: usize, ahead: &Ahead) -> Option<(Token, u8)> {
        let [first, rest @ ..] = ahead;
        let (mut spelling, length) = WordHasher::head(*first, rest);
        let (mut end, mut next) = (start + length, ahead[length]);
        if is_in_class(next, LETTER | DISGUISE | ADDRESS) {
            let bytes = self.whole.as_bytes();
            if is_in_class(next, LETTER) {
                end = spelling.extend(bytes, end);
            }
            let &[first, second] = bytes.get(end..)?.first_chunk()?;
            let is_joined =
                is_in_class(first, ADDRESS) && if first == b':' { second == b'/' } else { second > b' ' };
            if is_in_class(first, DISGUISE) || (is_joined && start >= self.no_address_before) {
                return None;
            }
            next = first;
        }
        Some((spelling.token(self.lexicon, start, end), next))
    }

    /// The sign at `start`, and the byte after it.
    #[inline(always)]
    fn plain_sign(&self, start: usize, ahead: &Ahead) -> Option<(Token, u8)> {
        let [chunk @ .., _] = ahead;
        let (limit, unwanted) = SIGNS[usize::from(ahead[0])];
        let length = if limit == ALONE { 1 } else { run_length(chunk, ahead[0]) };
        if length > limit.into() {
            return None;
        }
        let next = ahead[length];
        let is_doubtful = is_in_class(ahead[length + usize::from(next == b' ')], unwanted)
            && (unwanted & GAP == 0 || start >= self.no_boundary_before);
        (!is_doubtful).then(|| (Token::new(start, start + length, ahead[0].into()), next))
    }
}

#[inline(always)]
fn is_in_class(byte: u8, effects: ByteClasses) -> bool {
    BYTE_CLASSES[usize::from(byte)] & effects != 0
}

/// How many of `byte` start `chunk`.
#[inline(always)]
fn run_length(chunk: &[u8; 8], byte: u8) -> usize {
    (u64::from_le_bytes(*chunk) ^ u64::from_le_bytes([byte; 8])).trailing_zeros() as usize / 8
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use wardpost_sdk::json;

    use super::*;
    use crate::read::Lexicon;

    thread_local! {
        static LEXICON: Lexicon = Lexicon::new();
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn the_short_cut_changes_no_token(
            text in r#"([ -~]|[a-z]{1,12}|[A-Z0-9_]|[ \n\t]|[-=:,{']{1,9}|You|\.com|://|', 'k': |<!--|-->|&lt;|&eacute;|&Tab;|%41|é){0,60}"#,
            step in 1..40_usize,
        ) {
            for text in [json!([text, text]).to_string(), text] {
                let (quick, slow) = LEXICON.with(|lexicon| {
                    let (mut lexer, mut quick, mut limit) = (Lexer::new(lexicon, &text), Vec::new(), step);
                    while !lexer.fill(&mut quick, limit) {
                        limit += step;
                    }
                    let (mut lexer, mut slow) = (Lexer::new(lexicon, &text), Vec::new());
                    while lexer.at < text.len() {
                        slow.extend(lexer.next_token());
                    }
                    (quick, slow)
                });
                prop_assert_eq!(quick, slow);
            }
        }
    }
}
