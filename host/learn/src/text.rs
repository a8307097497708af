//! Writes names and values that came from agents so that they stay text in TOML and in globs.

use serde_json::Value;
use wardpost_model::{printable, visible};

/// Starts each comment that the next `learn` replaces.
pub(crate) const MARK: &str = "#>";

/// A TOML string on one line, with every invisible character spelled out.
pub(crate) fn quoted(text: &str) -> String {
    let spell = |character: char| match character {
        '"' | '\\' => format!("\\{character}"),
        ' '..='~' => character.to_string(),
        _ if visible(&character.to_string()).starts_with(character) => character.to_string(),
        _ => format!("\\U{:08X}", u32::from(character)),
    };
    format!("\"{}\"", text.chars().map(spell).collect::<String>())
}

/// A TOML array of strings on one line.
pub(crate) fn quoted_list(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| quoted(item.as_ref())).collect();
    format!("[{}]", items.join(", "))
}

/// JSON that has no `null`, as TOML on one line.
pub(crate) fn inline_toml(value: &Value) -> String {
    match value {
        Value::String(text) => quoted(text),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(inline_toml)).join(", ")),
        Value::Object(members) => {
            let member = |(name, value): (&String, _)| {
                let key = if is_bare_key(name) { name.clone() } else { quoted(name) };
                format!("{key} = {}", inline_toml(value))
            };
            format!("{{ {} }}", Vec::from_iter(members.iter().map(member)).join(", "))
        }
        scalar => scalar.to_string(),
    }
}

/// Whether `name` needs no quotes in TOML, and no escapes in a string of any language.
pub(crate) fn is_bare_key(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

/// The glob that matches `name` and nothing else.
pub(crate) fn literal_glob(name: &str) -> String {
    let spell = |character: char| match character {
        '*' | '?' | '[' | ']' | '{' | '}' | '\\' => format!("\\{character}"),
        // A glob may not end in white space, nor in what looks like an operation.
        _ if character == ':' || character.is_whitespace() => format!("{{{character}}}"),
        _ => character.to_string(),
    };
    name.chars().map(spell).collect()
}

/// `text` as comment lines that each start with `opening`.
pub(crate) fn comment(opening: &str, text: &str) -> String {
    const COLUMNS: usize = 116;
    let (mut lines, mut line) = (String::new(), opening.to_owned());
    for word in printable(text).split(' ') {
        if line.len() + word.len() >= COLUMNS && line != opening {
            lines += &std::mem::replace(&mut line, opening.to_owned());
            lines.push('\n');
        }
        line.push(' ');
        line += word;
    }
    lines + &line + "\n"
}

/// Such as `1 call` and `2 calls`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `wanted`, or else the first of `wanted-2`, `wanted-3` and so on that is free.
pub(crate) fn free_name(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..u32::MAX).map(|number| format!("{wanted}-{number}"));
    [wanted.to_owned()].into_iter().chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use wardpost_model::config::ToolGlob;

    use super::*;

    #[test]
    fn a_name_stays_text_in_a_glob_a_string_and_a_comment() {
        let names =
            ["a*", "**/a", "{a,b}", "[!a]", "a\\b", " a\u{a0}", "a:read", "a\"\n[b]\u{202e}\x7f'''", "é?"];
        for name in names {
            let glob = ToolGlob::try_from(literal_glob(name)).unwrap();
            let matched = names.iter().chain(&["a", "b", "ab", "éa"]).filter(|other| glob.matches(other));
            assert_eq!(Vec::from_iter(matched), [&name]);

            let text = format!("{}key = {}", comment("#", name), quoted(name));
            let document: toml_edit::DocumentMut = text.parse().unwrap();
            assert_eq!((document.len(), document["key"].as_str()), (1, Some(name)));
        }
    }
}
