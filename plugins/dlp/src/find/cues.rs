//! Finds the few bytes that announce a secret, such as `pass` or `://`, all in one pass.
//!
//! This is the Teddy algorithm, which `aho-corasick` has for x86 and ARM but not for WebAssembly. Cues are put in
//! eight groups. For each of a cue's four positions, two tables give the groups that allow a byte's low and high half.
//! A position that some group allows in all eight tables is a candidate, which `Cue::at` then checks.

use wide::u8x16;

use super::blocks::{BLOCK, window};

/// `_` stands for any byte, `?` for any letter, and a small letter for its capital too. Cues share a group only where
/// mixing their bytes spells nothing common.
const GROUPS: [&[&[u8; 4]]; 8] = [
    &[b"pass", b"secr", b"sess", b"sid\"", b"sid'", b"sid\\", b"sqlp", b"sqll", b"pdp "],
    &[b"toke", b"auth"],
    &[b"cook", b"cred", b"bear", b"fied"],
    &[b"key_", b"psk_"],
    &[b"pw__"],
    &[b" -?_", b"\"-?_", b"'-?_", b"\t-?_"],
    &[b"://_", b":*:_", b":thi", b"@tcp", b"@uni"],
    &[
        b"---B", b"---E", b"UE\t/", b"SE\t/", b"E\\t/", b"SALT", b" --u", b" --p", b" --b", b" --v",
        b"\t--u", b"\"--u", b"'--u", b"t--u",
    ],
];

/// What may be at a position of a text.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cue {
    /// Part of a name such as `DB_PASSWORD` or `Cookie`.
    Name,
    Bearer,
    /// The end of SQL's `IDENTIFIED`.
    Identified,
    /// The byte before a command's option.
    Option,
    /// The `://` of a URL.
    Url,
    /// The `:*:` of a `.pgpass` line for any port.
    AnyPort,
    /// The last three dashes before a PEM block's `BEGIN` or `END`.
    Boundary,
    /// The end of the second column of a cookie jar.
    CookieJar,
    /// Part of a name such as `sessionid` or `connect.sid`.
    Session,
    /// Part of `sqlplus`, `sqlldr`, `expdp` or `impdp`.
    OracleProgram,
    /// The `:thin` of a JDBC URL.
    OracleUrl,
    /// The `@tcp` or `@unix` of a Go data source name.
    GoAddress,
}

impl Cue {
    fn at(text: &[u8], at: usize) -> Option<Self> {
        let bytes: [u8; 4] = window(text, at);
        Some(match &bytes.map(|byte| byte.to_ascii_lowercase()) {
            b"pass" | b"secr" | b"toke" | b"auth" | b"cook" | b"cred" | b"salt" => Self::Name,
            [b'k', b'e', b'y', _] | [b'p', b's', b'k', _] | [b'p', b'w', ..] => Self::Name,
            b"bear" => Self::Bearer,
            b"fied" => Self::Identified,
            [b' ' | b'"' | b'\'' | b'\t', b'-', b'a'..=b'z', _]
            | [b' ' | b'"' | b'\'' | b'\t', b'-', b'-', b'a'..=b'z'] => Self::Option,
            // After a tab that JSON has escaped.
            b"t--u" => Self::Option,
            [b':', b'/', b'/', _] => Self::Url,
            [b':', b'*', b':', _] => Self::AnyPort,
            b"---b" | b"---e" => Self::Boundary,
            b"ue\t/" | b"se\t/" | b"e\\t/" => Self::CookieJar,
            b"sess" | b"sid\"" | b"sid'" | b"sid\\" => Self::Session,
            b"sqlp" | b"sqll" | b"pdp " => Self::OracleProgram,
            b":thi" => Self::OracleUrl,
            b"@tcp" | b"@uni" => Self::GoAddress,
            _ => return None,
        })
    }
}

/// For each position of a cue, the groups that allow each low half and each high half of a byte.
pub(super) struct CueFinder([[u8x16; 2]; 4]);

impl CueFinder {
    pub(super) fn new() -> Self {
        let mut tables = [[[0; BLOCK]; 2]; 4];
        for (group, cues) in GROUPS.iter().enumerate() {
            for ([low, high], position) in tables.iter_mut().zip(0..) {
                let allows = |byte: &u8| {
                    cues.iter().any(|cue| match cue[position] {
                        b'_' => true,
                        b'?' => byte.is_ascii_alphabetic(),
                        wanted => wanted == *byte || wanted == byte.to_ascii_lowercase(),
                    })
                };
                for byte in (0..=u8::MAX).filter(allows) {
                    low[usize::from(byte & 0xf)] |= 1 << group;
                    high[usize::from(byte >> 4)] |= 1 << group;
                }
            }
        }
        Self(tables.map(|halves| halves.map(u8x16::from_array)))
    }

    /// The first cue from `from` on, and where it is.
    pub(super) fn next(&self, text: &[u8], from: usize) -> Option<(Cue, usize)> {
        for start in (from..text.len()).step_by(BLOCK) {
            let mut candidates = match text[start..].first_chunk() {
                Some(bytes) => self.candidates(bytes),
                None => self.candidates(&window(text, start)),
            };
            while candidates != 0 {
                let at = start + candidates.trailing_zeros() as usize;
                if let Some(cue) = Cue::at(text, at) {
                    return Some((cue, at));
                }
                candidates &= candidates - 1;
            }
        }
        None
    }

    /// A bit for each position of a block at which a cue may start.
    #[inline(always)]
    fn candidates(&self, bytes: &[u8; BLOCK + 3]) -> u32 {
        let allowed = |position: usize| {
            let (block, [low, high]) = (u8x16::from_array(window(bytes, position)), self.0[position]);
            low.shuffle_zeroing(block & u8x16::splat(0xf)) & high.shuffle_zeroing(block >> 4_u32)
        };
        (allowed(0) & allowed(1) & allowed(2) & allowed(3)).simd_eq(u8x16::splat(0)).to_bitmask() ^ 0xffff
    }
}
