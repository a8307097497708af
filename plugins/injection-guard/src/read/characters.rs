//! Undoes what disguises a character: escapes, entities, accents, look-alikes and invisible padding.

use std::borrow::Cow;

/// Stands for a character that shows nothing.
pub(super) const NOTHING: char = '\0';

/// The base letters of U+00C0 to U+017F.
const LATIN: &[u8; 192] = b"AAAAAAACEEEEIIIIDNOOOOO*OUUUUYTsaaaaaaaceeeeiiiidnooooo/ouuuuyty\
    AaAaAaCcCcCcCcDdDdEeEeEeEeEeGgGgGgGgHhHhIiIiIiIiIiIiJjKkkLlLlLlLlLlNnNnNnnNnOoOoOoOoRrRrRrSsSsSsSsTtTtTt\
    UuUuUuUuUuUuWwYyYZzZzZzs";

/// The longest entity is `&CounterClockwiseContourIntegral;`.
const ENTITY_BYTES: usize = 33;

/// The code points of one or two bytes, which hold most alphabets.
const ALPHABETS: usize = 0x800;

static FOLDED: [char; ALPHABETS] = {
    let (mut table, mut code) = ([NOTHING; ALPHABETS], 0);
    while code < ALPHABETS {
        table[code] = fold(char::from_u32(code as u32).unwrap());
        code += 1;
    }
    table
};

/// The first character of `text` as a model would take it, and how many bytes spell it.
#[inline(always)]
pub(super) fn first(text: &str) -> Option<(char, usize)> {
    let plain = text.chars().next()?;
    let (character, length) =
        if plain.is_ascii() { decode_escape(text) } else { None }.unwrap_or((plain, plain.len_utf8()));
    let folded = match character as usize {
        code @ ..ALPHABETS => FOLDED[code],
        // Ideographs and Hangul, which have the Lisu letters between them.
        0x3165..0xA4D0 | 0xA500..=0xD7AF => character,
        _ => fold(character),
    };
    Some((folded, length))
}

/// The character that an escape or an entity at the start stands for, and its length.
#[inline(never)]
fn decode_escape(text: &str) -> Option<(char, usize)> {
    match text.as_bytes() {
        bytes @ [b'\\', ..] => Some(escape(bytes)),
        [b'&', ..] => entity(text),
        [b'%', digits @ ..] => number(digits.get(..2), 16).filter(char::is_ascii).map(|found| (found, 3)),
        _ => None,
    }
}

/// A run of backslashes counts as one, since text is often escaped more than once. It is never split, which
/// keeps the escapes of JSON whole.
fn escape(bytes: &[u8]) -> (char, usize) {
    let run = bytes.iter().take_while(|&&byte| byte == b'\\').count();
    let digits = |count: usize| bytes.get(run + 1..run + 1 + count);
    match bytes.get(run) {
        Some(b'n') => ('\n', run + 1),
        Some(b'r' | b't' | b' ') => (' ', run + 1),
        Some(b'b' | b'f') if run % 2 == 1 => (' ', run + 1),
        Some(&sign @ (b'"' | b'\'' | b'/')) => (sign.into(), run + 1),
        Some(b'x') if let Some(found) = number(digits(2), 16) => (found, run + 3),
        Some(b'U') if let Some(found) = number(digits(8), 16) => (found, run + 9),
        Some(b'u') if let Some(high) = value(digits(4), 16) => {
            let second = bytes.get(run + 5..).and_then(|rest| rest.strip_prefix(&bytes[..=run]));
            match (high, second.and_then(|rest| value(rest.get(..4), 16))) {
                (0xD800..0xDC00, Some(low @ 0xDC00..0xE000)) => {
                    let pair = char::from_u32(0x10000 + ((high & 0x3FF) << 10) + (low & 0x3FF));
                    (pair.unwrap_or(NOTHING), 2 * (run + 5))
                }
                _ => (char::from_u32(high).unwrap_or(NOTHING), run + 5),
            }
        }
        // YAML folds a long string with a backslash at the end of the line. It indents the rest, so a capital
        // just after the break starts a line of its own.
        Some(b'\n') if bytes.get(run + 1).is_none_or(|next| !next.is_ascii_uppercase()) => {
            (' ', run + 1 + bytes[run + 1..].iter().take_while(|&&byte| byte == b' ').count())
        }
        _ => ('\\', run),
    }
}

/// Decodes one HTML entity at the start. Of the few that stand for two characters, it gives the first.
fn entity(text: &str) -> Option<(char, usize)> {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'#';
    let length = 2 + text.bytes().take(ENTITY_BYTES).skip(1).take_while(is_in_name).count();
    match html_escape::decode_html_entities(text.get(..length).filter(|it| it.ends_with(';'))?) {
        Cow::Owned(decoded) => Some((decoded.chars().next()?, length)),
        Cow::Borrowed(_) => None,
    }
}

fn value(digits: Option<&[u8]>, radix: u32) -> Option<u32> {
    digits?.iter().try_fold(0, |sum, &digit| Some(sum * radix + char::from(digit).to_digit(radix)?))
}

fn number(digits: Option<&[u8]>, radix: u32) -> Option<char> {
    char::from_u32(value(digits, radix)?)
}

const fn fold(character: char) -> char {
    /// The nth of the capitals and then the small letters.
    const fn letter(nth: u32) -> char {
        (if nth < 26 { b'A' + nth as u8 } else { b'a' + nth as u8 - 26 }) as char
    }
    let code = character as u32;
    match code {
        0xAD | 0x300..=0x36F | 0x61C | 0x180E | 0x200B..=0x200F | 0x202A..=0x202E | 0x2060..=0x206F => {
            NOTHING
        }
        0xFE00..=0xFE0F | 0xFEFF | 0xE0100..=0xE01EF => NOTHING,
        0x85 | 0x2028 | 0x2029 => '\n',
        0xA0 | 0xA1 | 0xBF | 0x2000..=0x200A | 0x202F | 0x205F | 0x2800 | 0x3000 | 0x3164 => ' ',
        0xA3 | 0xA5 | 0x20AC => '$',
        0xAB | 0xBB | 0x201C..=0x201E | 0x300C | 0x300D => '"',
        0xC0..=0x17F => LATIN[code as usize - 0xC0] as char,
        // The small capital N, which Unicode does not list as a look-alike.
        0x274 => 'n',
        0x2010..=0x2015 | 0x2022 => '-',
        0x2018 | 0x2019 => '\'',
        0x24B6..=0x24E9 => letter(code - 0x24B6),
        0x3001 => ',',
        0x3002 | 0x2026 => '.',
        0x3010 => '[',
        0x3011 => ']',
        0xFF01..=0xFF5E => (b'!' + (code - 0xFF01) as u8) as char,
        0x1D400..=0x1D6A3 => letter((code - 0x1D400) % 52),
        _ if let Some(latin) = look_alike(character) => latin,
        // Russian is read in either case.
        0x410..=0x42F if let Some(small) = char::from_u32(code + 32) => small,
        _ => character,
    }
}

/// The small Latin letter that `character` passes for. The build script generates the table.
const fn look_alike(character: char) -> Option<char> {
    include!(concat!(env!("OUT_DIR"), "/look_alikes.rs"))
}

/// A letter of a script that puts spaces between its words.
pub(super) fn is_letter(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(u32::from(character), 0x5F | 0x180..0x2000 | 0xAC00..0xD7B0)
}

pub(super) fn is_tag(character: char) -> bool {
    matches!(u32::from(character), 0xE0000..=0xE007F)
}

/// The ASCII that a run of tag characters spells.
pub(crate) fn untagged(mut run: &str) -> String {
    let mut text = String::new();
    while let Some((character, length)) = first(run) {
        text.extend(is_tag(character).then(|| char::from(u32::from(character) as u8)));
        run = run.get(length..).unwrap_or_default();
    }
    text
}
