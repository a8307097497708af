//! Hides what may be a secret in settings and in text, by its place, its name or its look. It errs towards hiding.

use serde_json::Value;

/// What stands in the place of a secret.
pub const MASK: &str = "***";

const SECRET_WORDS: [&str; 10] =
    ["token", "secret", "passw", "passphrase", "key", "auth", "credential", "cookie", "bearer", "dsn"];

/// A run of letters and digits this long is a token, where it has both.
const TOKEN_CHARACTERS: usize = 20;

/// Whether a variable, flag or key of this name probably holds a secret.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_lowercase();
    let mut words = name.split(['-', '_']);
    SECRET_WORDS.iter().any(|word| name.contains(word))
        || matches!(words.next_back(), Some("pass" | "pwd" | "pat"))
}

/// The index of each argument that is the value of a flag such as `--token`, `--header` or `-e`.
pub fn secret_arguments(words: &[&str]) -> Vec<usize> {
    let takes_secret = |flag: &str, value: &str| match flag {
        "-H" | "--header" | "--headers" => true,
        "-e" | "--env" => value.contains('='),
        _ => flag.starts_with('-') && !flag.contains('=') && is_secret_name(flag) && !value.starts_with("--"),
    };
    (1..words.len()).filter(|&index| takes_secret(words[index - 1], words[index])).collect()
}

/// Masks every variable and header, every member with a secret's name, and the secret arguments of commands.
pub(crate) fn mask_settings(settings: &mut Value) {
    match settings {
        Value::Object(members) => {
            for (key, value) in members {
                let key = key.to_lowercase();
                let holds_values = key == "env" || key.ends_with("headers") || key == "set";
                match value {
                    Value::Object(values) if holds_values => values.values_mut().for_each(mask_scalar),
                    Value::String(_) if is_secret_name(&key) => mask_scalar(value),
                    _ => mask_settings(value),
                }
            }
        }
        Value::Array(items) => {
            let words: Vec<&str> = items.iter().map(|item| item.as_str().unwrap_or_default()).collect();
            secret_arguments(&words).into_iter().for_each(|index| mask_scalar(&mut items[index]));
            items.iter_mut().for_each(mask_settings);
        }
        _ => {}
    }
}

fn mask_scalar(value: &mut Value) {
    if value.is_string() || value.is_number() {
        *value = MASK.into();
    }
}

/// Masks the passwords and queries of URLs, what follows `Bearer`, `token=` and the like, and words that look like tokens.
pub fn mask_text(text: &str) -> String {
    let is_separator = |character: char| character.is_whitespace() || "\"'`,\\[]{}".contains(character);
    let (mut masked, mut previous, mut expects_secret) = (String::new(), "", false);
    for piece in text.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        if word == ":" || word == "=" {
            expects_secret = is_secret_name(previous);
            masked += word;
        } else if !word.is_empty() {
            let is_scheme = ["bearer", "basic"].iter().any(|scheme| word.eq_ignore_ascii_case(scheme));
            let is_hidden = expects_secret && !is_scheme && !word.starts_with("--");
            masked += &if is_hidden { MASK.to_owned() } else { mask_word(word) };
            let announces = word.ends_with([':', '=']) || (word.starts_with("--") && !word.contains('='));
            (previous, expects_secret) = (word, is_scheme || (announces && is_secret_name(word)));
        }
        masked += piece.strip_prefix(word).unwrap_or_default();
        // A list or an object is no secret, whatever its name.
        expects_secret &= !piece.ends_with(['[', '{']);
    }
    masked
}

fn mask_word(word: &str) -> String {
    if let Some((name, _)) =
        word.split_once('=').filter(|(name, value)| is_secret_name(name) && !value.is_empty())
    {
        return format!("{}={MASK}", mask_word(name));
    }
    let mut word = word.to_owned();
    if let Some((scheme, rest)) = word.split_once("://") {
        let rest = rest.rsplit_once('@').map_or(rest.to_owned(), |(_, host)| format!("{MASK}@{host}"));
        let rest = rest.split_once('?').map_or(rest.clone(), |(place, _)| format!("{place}?{MASK}"));
        word = format!("{scheme}://{rest}");
    } else if word.starts_with('/') {
        return word;
    }
    let is_boundary = |character: char| !character.is_ascii_alphanumeric() && !"-_".contains(character);
    let pieces = word.split_inclusive(is_boundary).flat_map(|piece| {
        let run = piece.trim_end_matches(is_boundary);
        [if looks_like_token(run) { MASK } else { run }, piece.strip_prefix(run).unwrap_or_default()]
    });
    pieces.collect()
}

/// Names have a digit or two, and tokens have many or have them throughout.
fn looks_like_token(run: &str) -> bool {
    let has_digit = |part: &str| part.contains(|character: char| character.is_ascii_digit());
    run.len() >= TOKEN_CHARACTERS
        && (run.bytes().filter(u8::is_ascii_digit).count() >= 6
            || run.split(['-', '_']).any(|part| part.len() >= TOKEN_CHARACTERS && has_digit(part)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_in_text_are_masked() {
        for (text, masked) in [
            (r#"// "API_TOKEN": "old one","#, r#"// "API_TOKEN": "*** one","#),
            (r#"# api_key = "hunter2""#, r#"# api_key = "***""#),
            ("postgres://app:hunter2@db/shop?sslmode=require", "postgres://***@db/shop?***"),
            ("server --token hunter2 --api-key=hunter2 -v", "server --token *** --api-key=*** -v"),
            ("Authorization: Bearer hunter2", "Authorization: Bearer ***"),
            ("https://h.example/s/0a1b2c3d4e5f6a7b8c9d0e1f/mcp", "https://h.example/s/***/mcp"),
        ] {
            assert_eq!(mask_text(text), masked);
        }
    }

    #[test]
    fn ordinary_settings_stay_readable() {
        for text in [
            r#""args": ["wrap", "--pass-env", "GITHUB_TOKEN", "--", "npx", "@modelcontextprotocol/server-filesystem"],"#,
            r#""keycloak": { "command": "/opt/build-20260101-123456/bin/server" }"#,
            "@@ -1,4 +1,5 @@",
        ] {
            assert_eq!(mask_text(text), text);
        }
    }
}
