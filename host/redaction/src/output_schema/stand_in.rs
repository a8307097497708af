//! Strings that can stand where a marker cannot. None is made from the hidden text.

use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::Value;
use wardpost_model::cut;

use crate::markers::{MarkerKind, STAND_IN_HOST, markers_in};

/// Longer than any key that a schema spells out.
const LONGEST: usize = 4096;

/// A real schema offers a string two or three forms.
const BRANCHES: usize = 16;

const URL_FORMATS: [&str; 6] = ["uri", "url", "iri", "uri-reference", "iri-reference", "uri-template"];

/// The other formats that clients check, each with a valid value that is plainly not a real one.
const FORMATS: [(&str, &str); 17] = [
    ("email", "redacted@redacted.invalid"),
    ("idn-email", "redacted@redacted.invalid"),
    ("hostname", STAND_IN_HOST),
    ("idn-hostname", STAND_IN_HOST),
    ("ipv4", "0.0.0.0"),
    ("ipv6", "::"),
    ("uuid", "00000000-0000-0000-0000-000000000000"),
    ("date", "0001-01-01"),
    ("time", "00:00:00Z"),
    ("iso-time", "00:00:00Z"),
    ("date-time", "0001-01-01T00:00:00Z"),
    ("iso-date-time", "0001-01-01T00:00:00Z"),
    ("duration", "P0D"),
    ("byte", "W1JFREFDVEVEXQ=="),
    ("regex", "REDACTED"),
    ("json-pointer", "/REDACTED"),
    ("relative-json-pointer", "0/REDACTED"),
];

/// A string to try, and the format that it is known to have.
pub(super) struct Candidate {
    pub(super) text: String,
    pub(super) format: Option<String>,
}

pub(super) fn is_checked_format(format: &str) -> bool {
    URL_FORMATS.contains(&format) || FORMATS.iter().any(|(known, _)| *known == format)
}

/// What to try in place of the masked `text` under these `schemas`, the most telling first.
pub(super) fn candidates(text: &str, schemas: &[&Value]) -> Vec<Candidate> {
    let mut found = vec![Candidate { text: text.to_owned(), format: None }];
    for schema in schemas.iter().take(BRANCHES) {
        let format = schema["format"].as_str();
        let mut add = |text| found.push(Candidate { text, format: format.map(Into::into) });
        if format.is_some_and(|format| URL_FORMATS.contains(&format)) {
            as_url(text).into_iter().chain([format!("https://{STAND_IN_HOST}/")]).for_each(&mut add);
        }
        FORMATS
            .iter()
            .filter(|(known, _)| Some(*known) == format)
            .for_each(|(_, text)| add((*text).to_owned()));

        let length = |key| schema[key].as_u64().and_then(|length| usize::try_from(length).ok());
        let (least, most) =
            (length("minLength").unwrap_or(0).min(LONGEST), length("maxLength").unwrap_or(LONGEST));
        let sized = [text, "[REDACTED]", "*"].into_iter().filter(|text| text.chars().count() <= most);
        let padded = sized.map(|text| format!("{text:*<least$}"));
        let pattern = schema["pattern"].as_str().filter(|pattern| pattern.len() <= LONGEST);
        let pattern = pattern.and_then(|pattern| regex_syntax::parse(pattern).ok());
        let matching =
            pattern.iter().flat_map(|pattern| [0, least].map(|repeats| matching(pattern, repeats)));
        found.extend(padded.chain(matching).map(|text| Candidate { text, format: None }));
    }
    found
}

/// `text` with its markers replaced, if that leaves a URL, as it does where only a password was hidden.
fn as_url(text: &str) -> Option<String> {
    let mut markers: Vec<_> = markers_in(text, &MarkerKind::ALL).collect();
    markers.sort_unstable();
    markers.dedup();
    let url = markers
        .into_iter()
        .take(BRANCHES)
        .fold(text.to_owned(), |text, marker| text.replace(marker, STAND_IN_HOST));
    let is_plain = url.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"<>[\\]^`{|}".contains(&byte));
    (is_plain && url::Url::parse(&url).is_ok()).then_some(url)
}

/// A string of `x` and `0` that `pattern` should match, with each repetition made `repeats` times if it allows.
fn matching(pattern: &Hir, repeats: usize) -> String {
    let text = match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => String::new(),
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).into_owned(),
        HirKind::Class(Class::Unicode(class)) => {
            let has =
                |wanted: &char| class.iter().any(|range| (range.start()..=range.end()).contains(wanted));
            ['x', 'X', '0']
                .into_iter()
                .find(has)
                .or(class.iter().next().map(|range| range.start()))
                .into_iter()
                .collect()
        }
        HirKind::Repetition(repetition) => {
            let most = repetition.max.map_or(usize::MAX, |most| most as usize);
            let once = matching(&repetition.sub, 0);
            once.repeat(repeats.max(repetition.min as usize).min(most).min(LONGEST / once.len().max(1)))
        }
        HirKind::Capture(capture) => matching(&capture.sub, repeats),
        HirKind::Concat(parts) => parts.iter().map(|part| matching(part, repeats)).collect(),
        HirKind::Alternation(choices) => {
            choices.first().map(|first| matching(first, repeats)).unwrap_or_default()
        }
    };
    cut(&text, LONGEST).to_owned()
}
