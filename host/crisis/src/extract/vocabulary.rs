//! What words and phrases signal, as listed in `vocabulary.txt`.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::IntoDeserializer;

use crate::{Hazard, Need};

/// What a word or phrase signals. The headings in `vocabulary.txt` use these names, in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Cue {
    /// The word has everyday uses too.
    Loose,
    Death,
    Injury,
    /// Being displaced, stranded or affected.
    Distress,
    /// Any other harm to people.
    Harm,
    Damage,
    /// A word for harm that is hardly used except of disasters.
    Plain,
    /// Its number may follow at a distance, as with "death toll".
    Tally,
    Want,
    Plenty,
    /// Says that goods have reached people.
    Delivery,
    /// Says that people have been helped, or have gone home.
    Relieved,
    /// Gives help rather than asks for it.
    Offer,
    /// Relief goods that are not among the needs.
    Supply,
    /// Relief that travels, and those who bring it.
    Aid,
    /// Where donations are gathered.
    Collection,
    /// A quake that is noticed, which says nothing of harm.
    Felt,
    /// The first person.
    Speaker,
    Negation,
    /// Usual in news of a real event.
    Event,
    Grave,
    Slight,
    Sympathy,
    /// Asks the public for money.
    Appeal,
    /// Announces a hazard. If it is loose, it does so only next to one.
    Forecast,
    /// Makes a prediction even of harm, as a verb in the future tense does.
    Future,
    /// A joke, an entertainment, an exercise or a commemoration.
    Fiction,
    /// Puts its clause in the distant past.
    Memory,
    Simile,
    /// Those who may be killed, hurt or in need.
    People,
    /// Those who may be killed or hurt, but whose mere number is no head count.
    Person,
    Animal,
    /// A family, which is counted as several people.
    Household,
    /// Comes before the number of all who live in a place.
    Population,
    /// Anything else that is counted.
    Unit,
    /// May stand between a number and what it counts.
    Filler,
    /// Leads from a tally to its number.
    Link,
    /// Says that a figure has risen or fallen.
    Change,
    /// Comes before a place.
    Locative,
    /// Comes after a place.
    Locality,
    Conjunction,
    /// Comes before a name that is no place's.
    Title,
    /// Comes after a name that is no place's.
    Namesake,
    /// A month or a day of the week, which is no place.
    Date,
    /// Comes before a number that counts nobody.
    Label,
    #[serde(untagged)]
    Hazard(Hazard),
    #[serde(untagged)]
    Need(Need),
}

/// A phrase, or the first words of a longer one.
#[derive(Default)]
pub(super) struct Phrase {
    /// The phrase's cues, or None if it is only the start of a longer phrase.
    pub cues: Option<Vec<Cue>>,
    pub has_longer: bool,
}

static PHRASES: LazyLock<HashMap<String, Phrase>> = LazyLock::new(|| {
    let mut phrases: HashMap<String, Phrase> = HashMap::new();
    let mut cues = Vec::new();
    for line in include_str!("vocabulary.txt").lines().filter(|line| !line.starts_with('#')) {
        if let Some(heading) = line.strip_prefix('[') {
            cues = heading.trim_end_matches(']').split_whitespace().map(cue).collect();
            continue;
        }
        for spelling in line.split(',').map(str::trim).filter(|spelling| !spelling.is_empty()) {
            let (stem, endings) = spelling.split_once('/').unwrap_or((spelling, ""));
            for ending in endings.split('/').chain([""]) {
                phrases
                    .entry(format!("{stem}{ending}"))
                    .or_default()
                    .cues
                    .get_or_insert_default()
                    .extend(&cues);
            }
            for beginning in stem.match_indices(' ').filter_map(|(space, _)| stem.get(..space)) {
                phrases.entry(beginning.into()).or_default().has_longer = true;
            }
        }
    }
    phrases
});

#[expect(
    clippy::expect_used,
    reason = "the vocabulary is compiled in, and every test of extraction reads it"
)]
fn cue(name: &str) -> Cue {
    let cue: Result<_, serde::de::value::Error> = Cue::deserialize(name.into_deserializer());
    cue.expect("a heading of the vocabulary names cues")
}

/// Looks up folded words with single spaces between them.
pub(super) fn phrase(words: &str) -> Option<&'static Phrase> {
    PHRASES.get(words)
}
