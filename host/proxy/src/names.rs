//! The names under which `/mcp` offers tools.

use wardpost_model::sha256_hex;

/// The longest tool name that every model provider accepts.
const NAME_BYTES: usize = 64;

/// Enough that an upstream cannot search out a name which collides with another tool's.
const HASH_DIGITS: usize = 16;

const STEM_BYTES: usize = NAME_BYTES - HASH_DIGITS - 1;

fn is_allowed(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_' || letter == '-'
}

/// `<upstream>__<tool>`; or, where providers would refuse that, what they accept of it and a hash of the whole.
pub(crate) fn offered(upstream: &str, tool: &str) -> String {
    let full = format!("{upstream}__{tool}");
    if full.len() <= NAME_BYTES && full.chars().all(is_allowed) {
        return full;
    }
    let stem = full.chars().map(|letter| if is_allowed(letter) { letter } else { '_' }).take(STEM_BYTES);
    stem.chain(['_']).chain(sha256_hex(full.as_bytes()).chars().take(HASH_DIGITS)).collect()
}

/// Whether `offered` could have made `name` for one of this upstream's tools.
pub(crate) fn is_from(name: &str, upstream: &str) -> bool {
    let prefix = upstream.bytes().chain(*b"__");
    let length = if is_shortened(name) { STEM_BYTES } else { usize::MAX }.min(upstream.len() + 2);
    name.bytes().take(length).eq(prefix.take(length))
}

/// Whether `name` ends in what may be a hash.
pub(crate) fn is_shortened(name: &str) -> bool {
    name.rsplit_once('_')
        .is_some_and(|(_, end)| end.len() == HASH_DIGITS && end.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn awkward_names_stay_acceptable_and_apart() {
        let long = "x".repeat(70);
        let tools = ["a_b", "a.b", "a/b", "é", &long, &format!("{long}y")];
        for upstream in ["fs", &"u".repeat(64)] {
            let names: std::collections::HashSet<_> =
                tools.iter().map(|tool| offered(upstream, tool)).collect();
            assert_eq!(names.len(), tools.len());
            for name in names {
                assert!(name.len() <= 64 && name.chars().all(is_allowed), "{name}");
                assert!(is_from(&name, upstream) && !is_from(&name, "f"), "{name}");
            }
        }
        assert_eq!(offered("fs", "a_b"), "fs__a_b");
    }
}
