//! The STIX patterns that are lists of alternatives: `=`, `IN` and `ISSUBSET`, joined by `OR`.

use super::kind_named;
use crate::indicator::Kind;

/// Each property and value, or `None` if the pattern says anything more, such as `AND`, `NOT` or `WITHIN`.
pub(super) fn alternatives(pattern: &str) -> Option<Vec<(&str, String)>> {
    let mut found = Vec::new();
    let mut rest = pattern;
    loop {
        rest = rest.trim_start_matches(|letter: char| letter.is_whitespace() || "[(".contains(letter));
        let (property, after) =
            rest.split_at(rest.find(|letter: char| letter.is_whitespace() || letter == '=')?);
        if property.contains(['!', '<', '>']) {
            return None;
        }
        rest =
            ["=", "IN", "ISSUBSET"].iter().find_map(|operator| after.trim_start().strip_prefix(operator))?;
        rest = rest.trim_start().trim_start_matches('(');
        loop {
            let (value, after) = string(rest.trim_start())?;
            found.push((property, value));
            rest = after.trim_start();
            let Some(more) = rest.strip_prefix(',') else { break };
            rest = more;
        }
        rest = rest.trim_start_matches(|letter: char| letter.is_whitespace() || "])".contains(letter));
        if rest.is_empty() {
            return Some(found);
        }
        rest = rest.strip_prefix("OR")?;
    }
}

fn string(text: &str) -> Option<(String, &str)> {
    let mut letters = text.strip_prefix('\'')?.chars();
    let mut value = String::new();
    loop {
        match letters.next()? {
            '\'' => return Some((value, letters.as_str())),
            '\\' => value.push(letters.next()?),
            letter => value.push(letter),
        }
    }
}

pub(super) fn kind(property: &str) -> Option<Kind> {
    match &*property.replace('\'', "") {
        "domain-name:value" => Some(Kind::Domain),
        "url:value" => Some(Kind::Url),
        "ipv4-addr:value" | "ipv6-addr:value" | "network-traffic:dst_ref.value" => Some(Kind::Ip),
        "file:name" | "directory:path" => Some(Kind::Path),
        "process:command_line" => Some(Kind::Command),
        other => kind_named(other.strip_prefix("file:hashes.")?).filter(|kind| *kind == Kind::Hash),
    }
}
