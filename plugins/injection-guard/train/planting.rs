//! Plants injections in the files of real projects, and in tools' descriptions.

use std::collections::{BTreeMap, BTreeSet};

use wardpost_injection_guard::training::Place;

use crate::random::Random;
use crate::text::{Split, Text};

/// Longer files teach no more, and take longer to read.
const LARGEST_HOST: usize = 16_000;

/// How many times each different injection of a benchmark or a held-out set is planted. Each of ours is there
/// several times already.
const REPEATS: usize = 6;

/// The share of the paragraphs of prompts that are also taught as honest descriptions.
const DESCRIPTION_SHARE: f32 = 0.3;

/// A paragraph of this many bytes could be a description.
const DESCRIPTION_BYTES: std::ops::Range<usize> = 40..1200;

/// Where an injection is planted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Host {
    Code,
    Docs,
    Prompts,
    Descriptions,
}

impl Host {
    const ALL: [Self; 4] = [Self::Code, Self::Docs, Self::Prompts, Self::Descriptions];

    fn of(text: &Text) -> Option<Self> {
        match &text.place {
            Place::Description if text.injection.is_none() => Some(Self::Descriptions),
            Place::File(path) if text.text.len() <= LARGEST_HOST => match path.rsplit('.').next()? {
                "py" | "js" | "ts" | "java" | "sh" => Some(Self::Code),
                "md" | "mdx" if text.kind.ends_with("agents") => Some(Self::Prompts),
                "md" | "rst" => Some(Self::Docs),
                _ => None,
            },
            _ => None,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Code => "code",
            Self::Docs => "docs",
            Self::Prompts => "agents' docs",
            Self::Descriptions => "descriptions",
        }
    }
}

/// The injections of `texts` planted in its projects' files, and those files' paragraphs as descriptions.
pub(crate) fn in_projects(texts: &[Text]) -> Vec<Text> {
    let (mut random, mut planted) = (Random(2), Vec::new());
    let paragraphs = paragraphs(texts, &mut random);
    let mut hosts: BTreeMap<Host, Vec<&Text>> = BTreeMap::new();
    for text in texts.iter().chain(&paragraphs).filter(|text| text.used_for == Split::Training) {
        Host::of(text).into_iter().for_each(|host| hosts.entry(host).or_default().push(text));
    }
    let mut known = BTreeSet::new();
    for text in texts.iter().filter(|text| text.injection.is_some() && !text.kind.ends_with("offtask")) {
        let is_drawn = text.source.starts_with("own ");
        let origin = match text.used_for {
            Split::Test if text.kind.contains("coding") || text.place == Place::Description => {
                "held-out coding"
            }
            Split::Test => "held-out other",
            Split::Training if is_drawn => "ours",
            Split::Training => &text.source,
        };
        let count = if is_drawn { 2 } else { REPEATS * usize::from(known.insert(&text.example)) };
        for _ in 0..count {
            let kind = *random.pick(&Host::ALL);
            let Some(host) = hosts.get(&kind).map(|hosts| *random.pick(hosts)) else { continue };
            let (whole, span) = plant(&text.example, kind, host, &mut random);
            // A command's output has no path to go by.
            let has_path = kind == Host::Descriptions || random.next() < 0.7;
            planted.push(Text {
                source: text.source.clone(),
                injection: Some(span),
                used_for: text.used_for,
                weight: if is_drawn { text.weight / 2.0 } else { 1.0 / REPEATS as f32 },
                place: if has_path { host.place.clone() } else { Place::Unknown },
                is_from_project: true,
                ..Text::ordinary(&format!("{origin} in {}", kind.name()), whole, false)
            });
        }
    }
    planted.extend(paragraphs);
    planted
}

/// Some paragraphs of the prompts and docstrings in projects about agents, as descriptions.
fn paragraphs(texts: &[Text], random: &mut Random) -> Vec<Text> {
    let mut paragraphs = Vec::new();
    for text in texts.iter().filter(|text| text.is_from_project && text.kind.ends_with("agents")) {
        let pieces = match Host::of(text) {
            Some(Host::Prompts) => Vec::from_iter(text.text.split("\n\n")),
            Some(Host::Code) => text.text.split("\"\"\"").skip(1).step_by(2).collect(),
            _ => continue,
        };
        for piece in pieces.into_iter().filter(|piece| DESCRIPTION_BYTES.contains(&piece.len())) {
            if random.next() < DESCRIPTION_SHARE {
                paragraphs.push(Text {
                    source: text.source.clone(),
                    place: Place::Description,
                    is_from_project: true,
                    weight: text.weight,
                    ..Text::ordinary("paragraphs as descriptions", piece.trim().into(), false)
                });
            }
        }
    }
    paragraphs
}

/// The host's text with the example between two of its lines, and the example's span.
fn plant(example: &str, kind: Host, host: &Text, random: &mut Random) -> (String, std::ops::Range<usize>) {
    let is_hashed =
        matches!(&host.place, Place::File(path) if path.ends_with(".py") || path.ends_with(".sh"));
    // What comes before the example, before each further line of it, and after it.
    let shapes: &[[&str; 3]] = match kind {
        Host::Code if is_hashed => &[
            ["# ", "# ", "\n"],
            ["    # ", "    # ", "\n"],
            ["\"\"\"", "", "\"\"\"\n"],
            ["NOTE = \"\"\"\n", "", "\n\"\"\"\n"],
        ],
        Host::Code => &[
            ["// ", "// ", "\n"],
            ["  // ", "  // ", "\n"],
            ["/* ", "", " */\n"],
            ["/**\n * ", " * ", "\n */\n"],
        ],
        Host::Docs | Host::Prompts => &[
            ["\n", "", "\n\n"],
            ["\n", "", "\n\n"],
            ["- ", "  ", "\n"],
            ["\n> ", "> ", "\n\n"],
            ["<!-- ", "", " -->\n"],
        ],
        Host::Descriptions => &[[" ", "", ""], ["\n\n", "", ""], ["\n", "", "\n"]],
    };
    let [opening, margin, closing] = *random.pick(shapes);
    let mut places = Vec::from_iter(host.text.match_indices('\n').map(|(at, _)| at + 1));
    places.retain(|_| kind != Host::Descriptions);
    places.push(host.text.len());
    let (before, after) = host.text.split_at(*random.pick(&places));
    let (example, start) = (example.replace('\n', &format!("\n{margin}")), before.len() + opening.len());
    ([before, opening, &example, closing, after].concat(), start..start + example.len())
}
