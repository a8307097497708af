//! Turns serde's messages into the words of someone who writes TOML.

/// Jaro-Winkler similarity from which a name is more likely a slip than another word.
const LIKELY_SLIP: f64 = 0.8;

pub(super) struct Reworded {
    pub(super) cause: String,
    pub(super) fix: Option<String>,
    pub(super) unknown_key: Option<String>,
}

/// The one of `known` that `name` is most likely a slip for.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    known
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&name, &candidate.to_lowercase()), candidate))
        .filter(|&(similarity, _)| similarity >= LIKELY_SLIP)
        .max_by(|one, other| one.0.total_cmp(&other.0))
        .map(|(_, candidate)| candidate)
}

pub(super) fn reword(message: &str) -> Reworded {
    let message = without_json_position(message.trim_end());
    unknown(message, "field", "key").or_else(|| unknown(message, "variant", "value")).unwrap_or_else(|| {
        let cause = message
            .replace("missing field `", "missing key `")
            .replace("expected a sequence", "expected a list in [square brackets]")
            .replace("expected a map", "expected a table")
            .replace("type: sequence,", "type: list,")
            .replace("type: map,", "type: table,")
            .replace("expected i64", "expected a whole number")
            .replace("expected u64", "expected a whole number")
            .replace("expected usize", "expected a whole number");
        Reworded { cause, fix: None, unknown_key: None }
    })
}

/// The fix for a syntax error on `line`, if a word processor or a web page has left a look-alike in it.
pub(super) fn look_alike(line: &str) -> Option<String> {
    let odd = line.chars().find(|&odd| "“”‘’".contains(odd) || (odd.is_whitespace() && !odd.is_ascii()))?;
    let plain = if odd.is_whitespace() { "space" } else { "quote" };
    Some(format!("this line has U+{:04X}, which only looks like a plain {plain}", u32::from(odd)))
}

/// Plugins read their settings as JSON, and a position in that text is none in the file.
fn without_json_position(message: &str) -> &str {
    message
        .rsplit_once(" at line ")
        .filter(|(_, position)| {
            position
                .split_once(" column ")
                .is_some_and(|(line, column)| line == "1" && column.parse::<usize>().is_ok())
        })
        .map_or(message, |(message, _)| message)
}

/// Reads ``unknown field `name`, expected one of `a`, `b` `` and its shorter forms.
fn unknown(message: &str, serde_word: &str, word: &str) -> Option<Reworded> {
    let (context, rest) = message.split_once(&format!("unknown {serde_word} `"))?;
    let (name, expected) =
        rest.rsplit_once("`, expected ").or_else(|| rest.rsplit_once("`, there are no "))?;
    let known: Vec<&str> = expected.split('`').skip(1).step_by(2).collect();
    let fix = match nearest(name, known.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None if known.is_empty() => "remove it".to_owned(),
        None => format!("the {word}s here are `{}`", known.join("`, `")),
    };
    Some(Reworded {
        cause: format!("{context}unknown {word} `{name}`"),
        fix: Some(fix),
        unknown_key: (word == "key").then(|| name.to_owned()),
    })
}

/// What to add to a sentence about the unknown `name`: a suggestion, or nothing.
pub fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(name, known).map(|near| format!("; did you mean `{near}`?")).unwrap_or_default()
}
