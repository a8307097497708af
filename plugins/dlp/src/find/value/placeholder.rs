//! Recognises values that stand for a secret, say where one is kept, or are its hash.

use super::randomness::{is_phrase, is_random};
use crate::find::text::{is_alphanumeric, is_dotted, mentions, run};

/// A run that documentation puts where a key's own characters would be.
pub(in crate::find) fn has_filler(value: &[u8]) -> bool {
    mentions(value, &["xxxxxx", "0000000000"])
}

/// A variable, a template, a mask, a regular expression, or the code between two strings.
pub(super) fn is_placeholder(value: &[u8]) -> bool {
    let is_name = |name: &[u8]| {
        let is_plain = name.iter().all(|&byte| is_alphanumeric(byte) || b"_.:-/>".contains(&byte));
        is_plain && (!is_random(name) || is_phrase(name))
    };
    let is_whole = match value {
        [b'$', b'{', b'A'..=b'Z', b'A'..=b'Z' | b'_', b'A'..=b'Z' | b'_', ..] => true,
        // A JWT without its signature.
        [b'e', b'y', b'J', .., b'.'] => true,
        [b'%', name @ .., b'%'] | [b'*', name @ .., b'*'] | [b'$', name @ .., b'$'] => is_name(name),
        [b'$' | b'@' | b':' | b'*' | b'&' | b'!', name @ ..] if is_name(name) => {
            !name.last().is_some_and(u8::is_ascii_digit) || value[0] == b'$'
        }
        [b'{', .., b'}'] | [b'<', .., b'>'] | [b'[', .., b']'] | [b'(', .., b')'] | [b'+', .., b'+'] => {
            value.contains(&b' ') || !is_random(value) || is_phrase(value)
        }
        [b'_', b'_', .., b'_', b'_'] | [b' ', ..] | [b'%', b's' | b'v', ..] => !is_random(value),
        _ => false,
    };
    // A random password may have an opening by chance, and seldom has a name and the closing after it.
    let opens_template = |at: usize| match value[at..] {
        [b'$' | b'#' | b'%' | b'{', b'{' | b'(', ..] | [b'<', b'%' | b'?', ..] | [b'{', b'%', ..] => {
            let rest = &value[at + 2..];
            rest.iter().any(|byte| b"})>".contains(byte)) && !is_random(run(rest, 0, 16, |byte| byte != b'}'))
                || rest.len() > 2 && is_name(rest)
                || rest.starts_with(b"credential:")
                || value.ends_with(b"}")
        }
        [b'{', ..] => {
            let name = run(value, at + 1, 48, |byte| byte.is_ascii_lowercase() || b"_.0()".contains(&byte));
            value.get(at + 1 + name.len()) == Some(&b'}') && (name.len() > 2 || !is_random(value))
        }
        // A shell's variable that ends a name, as in `seed-$name`.
        [b'-' | b'_', b'$', ref name @ ..] => {
            name.len() > 2 && value.iter().all(|byte| byte.is_ascii_lowercase() || b"-_$".contains(byte))
        }
        [b'$', ..] => run(value, at + 1, 8, |byte| byte.is_ascii_uppercase() || byte == b'_').len() == 8,
        [b'*', b'*', b'*', ..] | [b'.', b'.', b'.', ..] | [b'x', b'x', b'x', b'x', ..] => true,
        [b'X', b'X', b'X', b'X', ..] => true,
        [b'(', b'?', b':' | b'i', ..] | [b'(', b'\\', ..] => true,
        // A terminal's colour.
        [b'\\', ref code @ ..] => {
            ["x1b", "033[", "u001b[", "e[0", "e[1"].iter().any(|start| code.starts_with(start.as_bytes()))
        }
        [b'[', ..] => ["[REDACTED", "[0-9", "[a-z", "[A-Z"]
            .iter()
            .any(|start| value[at..].starts_with(start.as_bytes())),
        [0xe2, ..] => ["…", "•"].iter().any(|sign| value[at..].starts_with(sign.as_bytes())),
        _ => false,
    };
    is_whole || (0..value.len()).any(opens_template) || value.iter().all(|&byte| byte == value[0])
}

/// A path, a URL, or the name of an entry in a secret store.
pub(super) fn is_reference(value: &[u8]) -> bool {
    let is_path = value.contains(&b'/')
        && value.iter().all(|&byte| is_dotted(byte) || b"/,:$*".contains(&byte))
        && is_phrase(value)
        || matches!(value, [_, b':', b'\\', ..]);
    let stores = [
        "arn:", "urn:", "env:", "file:", "vault:", "ssm:", "id=", "ENC[", "ENC(", "{cipher}", "~/", "./",
        "../",
    ];
    is_path
        || stores.iter().any(|store| value.starts_with(store.as_bytes()))
        || value.windows(3).any(|three| three == b"://")
}

/// A password's hash as `crypt`, Django, LDAP, MySQL or PostgreSQL stores it, or a digest that names its algorithm.
pub(super) fn is_hash(value: &[u8]) -> bool {
    const SCHEMES: &str = "$1$ $2a$ $2b$ $2y$ $5$ $6$ $y$ $$2 $apr1$ $argon2 $pbkdf2 $scrypt $P$ pbkdf2 scrypt: argon2$ \
         bcrypt {SHA {SSHA {bcrypt} SCRAM-SHA- sha1- sha256: sha256- sha384- sha512- sha512: SHA256:";
    let is_hex = |digits: &[u8], length| digits.len() == length && digits.iter().all(u8::is_ascii_hexdigit);
    match value {
        [b'*', digits @ ..] => is_hex(digits, 40),
        [b'm', b'd', b'5', digits @ ..] => is_hex(digits, 32),
        [b'$' | b'{' | b'p' | b's' | b'a' | b'b' | b'S', ..] if value.len() >= 20 => {
            SCHEMES.split(' ').any(|scheme| value.starts_with(scheme.as_bytes()))
        }
        _ => false,
    }
}
