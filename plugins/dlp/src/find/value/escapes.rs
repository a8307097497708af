//! Takes out the escapes that make plain words look random.

use std::borrow::Cow;

use percent_encoding::percent_decode;

/// With less than this left, the escapes were the value.
const SHORTEST: usize = 8;

/// `value` without the escapes of URLs, INI files, man pages and string literals. None if it has none.
pub(super) fn unescaped(value: &[u8]) -> Option<Vec<u8>> {
    memchr::memchr2(b'%', b'\\', value)?;
    let (mut plain, mut rest) = (Vec::with_capacity(value.len()), value);
    while let [first, after @ ..] = rest {
        rest = match rest {
            [b'%', b'%', ..] | [b'\\', b'-' | b'&', ..] => after,
            [b'\\', b'(', b'a' | b'd', b'q', after @ ..] | [b'\\', b'x', b'0', b'0', after @ ..] => after,
            // An accent, or a letter with one.
            [b'\\', b'u', b'0', b'0', b'c'..=b'f', _, after @ ..]
            | [b'\\', b'u', b'0', b'1'..=b'3', _, _, after @ ..] => after,
            _ => {
                plain.push(*first);
                after
            }
        };
    }
    let decoded = Cow::from(percent_decode(if plain.len() < SHORTEST { value } else { &plain }));
    (decoded.len() < value.len()).then(|| decoded.into_owned())
}
