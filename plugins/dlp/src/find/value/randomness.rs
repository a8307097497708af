//! Tells generated strings from words and names.

use crate::find::text::is_alphanumeric;

/// For each letter from `a` on, the letters that commonly follow it in English words and programmers' names.
const FOLLOWERS: [u32; 26] = letter_sets(
    "bcdfgiklmnprstuvwxyz abeijlorsuy acehiklortuy abdegilorsuy abcdefgilmnopqrstvwxy aefilortu aeghilnorsu \
     aeiortuy abcdefgklmnoprstvxz aeosu aeinsy adefilostuy abeimopsuy acdefgiklnostuvy abcdfgiklmnoprstuvwxy \
     aehiloprstuy u acdegiklmnoprstuvy acehiklmnopqstuwy acehiloprstuwy abcdefgilmnprst aeio aehinors aceipt \
     aeimnopst aeio",
);

const fn letter_sets(lists: &str) -> [u32; 26] {
    let (mut sets, mut set, mut at) = ([0; 26], 0, 0);
    while at < lists.len() {
        match lists.as_bytes()[at] {
            b' ' => set += 1,
            letter => sets[set] |= 1 << (letter - b'a'),
        }
        at += 1;
    }
    sets
}

/// Whether a word would seldom have these two bytes in a row. None if a separator is one of them.
fn is_break(first: u8, second: u8) -> Option<bool> {
    let is_separator = |byte: u8| matches!(byte, b'_' | b'-' | b'.' | b'/' | b':' | b' ') || !byte.is_ascii();
    if is_separator(first) || is_separator(second) || first.is_ascii_digit() && second.is_ascii_digit() {
        return None;
    }
    if !first.is_ascii_alphabetic() || !second.is_ascii_alphabetic() {
        return Some(true);
    }
    let index = |letter: u8| (letter | 0x20) - b'a';
    let is_common = FOLLOWERS[usize::from(index(first))] >> index(second) & 1 == 1;
    Some(!is_common || first.is_ascii_lowercase() && second.is_ascii_uppercase())
}

/// Whether it has more unusual pairs of bytes than names do. Random letters and digits have two in three, random small
/// letters one in two, and `camelCase` one in five. The longer a value is, the less its share is a matter of chance.
pub(in crate::find) fn is_random(value: &[u8]) -> bool {
    let breaks = value.windows(2).filter_map(|pair| is_break(pair[0], pair[1]));
    let (pairs, breaks) = breaks.fold((0, 0), |(pairs, breaks), one| (pairs + 1, breaks + usize::from(one)));
    value.len() >= 8 && breaks >= 4 && breaks * 10 >= pairs * 3 + 14
}

/// Several words, as in `signing_key_v2` or `self.pkcs8`.
pub(in crate::find) fn is_phrase(value: &[u8]) -> bool {
    let words = || value.split(|&byte| !is_alphanumeric(byte)).filter(|word| !word.is_empty());
    let is_word = |word: &[u8]| {
        let letters = word.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
        let (letters, digits) = word.split_at(letters);
        let capitals = letters.iter().filter(|byte| byte.is_ascii_uppercase()).count();
        let has_one_case = capitals == letters.len() || capitals <= 1 + letters.len() / 4;
        digits.len() <= 4 && digits.iter().all(u8::is_ascii_digit) && has_one_case && !is_random(letters)
    };
    words().count() > 1 && words().all(is_word)
}

/// Whether someone ran a finger along the alphabet or the digits, as in `abcdef` and `123456`.
pub(in crate::find) fn has_sequence(value: &[u8]) -> bool {
    let rises = |one: &u8, next: &u8| one.to_ascii_lowercase().wrapping_add(1) == next.to_ascii_lowercase();
    value.chunk_by(rises).any(|rising| rising.len() >= 6)
}
