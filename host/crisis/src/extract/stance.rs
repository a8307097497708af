//! Tells a report of a disaster from a denial, a prayer, a forecast, a joke or a figure of speech.

use super::modality::Modality;
use super::numerals;
use super::topic::Topic;
use super::vocabulary::Cue;
use super::words::{Gap, Word, after, before};
use crate::Hazard;

const HARMS: [Cue; 5] = [Cue::Death, Cue::Injury, Cue::Distress, Cue::Harm, Cue::Damage];
/// The lowest magnitude that counts as a disaster. Weaker earthquakes happen daily and seldom do damage, and feeds
/// announce every one.
const HARMFUL_MAGNITUDE: f64 = 5.5;
/// The most words from a hazard to its place: "earthquake kills at least 20 people in Bohol".
const HAZARD_REACH: usize = 8;
/// The most words from a hazard to the name of its site: "incendio en la refinería de Amuay".
const SITE_REACH: usize = 6;
/// The fewest unrelated hazards that make a report a roundup. Two may well strike together.
const ROUNDUP_HAZARDS: usize = 3;

/// The hazards and harms that a report affirms, as opposed to those that it denies.
pub(super) struct Stance<'w, 'a> {
    words: &'w [Word<'a>],
    /// The words of hazard or harm that are not denied, and whether each is in a sentence that states anything.
    affirmed: Vec<(&'w Word<'a>, bool)>,
}

impl<'w, 'a> Stance<'w, 'a> {
    pub(super) fn of(words: &'w [Word<'a>], modalities: &[Modality]) -> Self {
        let (mut affirmed, mut start) = (Vec::new(), 0);
        for sentence in words.chunk_by(|_, next| next.gap != Gap::Stop) {
            let has = |cues: &[Cue]| sentence.iter().any(|word| !word.is_tag && word.has_any(cues));
            let (is_wish, is_forecast) = (has(&[Cue::Sympathy, Cue::Appeal]), has(&[Cue::Forecast]));
            let is_question = sentence.last().is_some_and(|word| word.ends_question);
            for (word, index) in sentence.iter().zip(start..) {
                let is_harm = word.has_any(&HARMS);
                if (is_harm || word.hazard().is_some())
                    && modalities[index] != Modality::DeniedOrPast
                    && !is_denied(words, index)
                {
                    let is_predicted = modalities[index] == Modality::Predicted
                        || !is_harm && is_forecast && is_predicted(words, index);
                    affirmed.push((word, !is_wish && !is_predicted && (is_harm || !is_question)));
                }
            }
            start += sentence.len();
        }
        Self { words, affirmed }
    }

    pub(super) fn says(&self, cue: Cue) -> bool {
        self.words.iter().any(|word| word.has(cue))
    }

    pub(super) fn affirms(&self, cue: Cue) -> bool {
        self.affirmed.iter().any(|(word, _)| word.has(cue))
    }

    pub(super) fn affirms_harm(&self) -> bool {
        self.affirmed.iter().any(|(word, _)| word.has_any(&HARMS))
    }

    /// The best-named hazard. Of equals the first wins, except that a collapse or a fire is usually an effect.
    pub(super) fn hazard(&self) -> Hazard {
        let named = self.affirmed.iter().filter_map(|(word, is_stated)| {
            let hazard = word.hazard()?;
            let is_effect = matches!(hazard, Hazard::Collapse | Hazard::Fire | Hazard::Storm);
            Some((
                (hazard == Hazard::Unknown, word.has(Cue::Loose), !is_stated, is_effect, word.is_tag),
                hazard,
            ))
        });
        named.min_by_key(|(rank, _)| *rank).map_or(Hazard::Unknown, |(_, hazard)| hazard)
    }

    /// The hazard at the place named at word `index`. It is `main`, that of the whole report, unless its own clause
    /// names an unrelated one: "typhoon in Luzon, earthquake in Bohol".
    pub(super) fn hazard_at(&self, index: usize, main: Hazard) -> Hazard {
        let named = |word: &Word<'_>| word.hazard().filter(|_| !word.has(Cue::Loose) && !word.is_tag);
        let own = before(self.words, index).take(HAZARD_REACH).find_map(named);
        own.filter(|own| !own.may_accompany(main)).unwrap_or(main)
    }

    /// Whether it lists unrelated disasters, as a remark on the state of the world does.
    fn is_roundup(&self) -> bool {
        let mut unrelated: Vec<Hazard> = Vec::new();
        for hazard in
            self.affirmed.iter().filter(|(word, _)| !word.is_tag).filter_map(|(word, _)| word.hazard())
        {
            if hazard != Hazard::Unknown && !unrelated.iter().any(|other| other.may_accompany(hazard)) {
                unrelated.push(hazard);
            }
        }
        unrelated.len() >= ROUNDUP_HAZARDS
    }

    /// Whether it tells of a disaster, even with no toll and no need.
    pub(super) fn tells_of_disaster(&self, has_place: bool, topic: &Topic) -> bool {
        let stated = || self.affirmed.iter().filter(|(_, is_stated)| *is_stated).map(|(word, _)| *word);
        // Every weather bulletin says which areas are affected.
        let has_forecast = self.says(Cue::Forecast);
        let is_routine = |word: &Word<'_>| has_forecast && word.has(Cue::Distress) && word.has(Cue::Loose);
        let harms = || stated().filter(|word| word.has_any(&HARMS) && !word.is_tag && !is_routine(word));
        let has_event = self.says(Cue::Event);
        // "Collapsed" is both hazard and harm, and does not vouch for itself.
        let hazards = || self.affirmed.iter().map(|(word, _)| *word).filter(|word| word.hazard().is_some());
        let has_cause = hazards().any(|word| !word.has(Cue::Loose) || !word.has_any(&HARMS));
        let has_people = self.says(Cue::People) || self.says(Cue::Person);
        let has_firm_event = self.words.iter().any(|word| word.has(Cue::Event) && !word.has(Cue::Loose));
        if self.says(Cue::Animal)
            && !has_people
            && !harms().any(|word| word.has_any(&[Cue::Damage, Cue::Distress]))
        {
            return false;
        }
        if harms().next().is_some() {
            // Two everyday words do not vouch for each other: "he hit the winning shot".
            let firm = || harms().filter(|word| !word.has(Cue::Loose));
            let is_bodily = firm().any(|word| word.has_any(&[Cue::Death, Cue::Injury, Cue::Distress]));
            return has_cause
                || harms().any(|word| word.has(Cue::Plain))
                || has_firm_event
                || has_event && firm().next().is_some()
                || is_bodily && has_people
                || topic.is_known() && firm().any(|word| word.has_any(&[Cue::Damage, Cue::Distress]));
        }
        let has_struck =
            self.words.iter().any(|word| word.has(Cue::Event) && word.has_any(&[Cue::Locative, Cue::Grave]));
        if self.denies_harm() && !has_struck
            || self.says(Cue::Sympathy) && !has_event
            || self.is_minor_earthquake()
            || self.is_only_felt()
            || self.is_roundup()
        {
            return false;
        }
        stated().filter(|word| word.hazard().is_some() || word.is_tag).any(|word| {
            match (word.has(Cue::Loose), word.is_tag) {
                (false, false) => has_place || has_event,
                (false, true) => has_event,
                (true, false) if word.hazard().is_some_and(|hazard| topic.includes(hazard)) => {
                    has_firm_event || has_place && (has_event || self.names_site())
                }
                (true, false) => has_place && has_event,
                (true, true) => false,
            }
        })
    }

    pub(super) fn names_hazard(&self) -> bool {
        self.words.iter().any(|word| word.hazard().is_some())
    }

    /// Whether it tells of destruction or displacement in words that have no everyday sense.
    pub(super) fn affirms_disruption(&self) -> bool {
        let is_disruption = |word: &Word<'_>| word.has_any(&[Cue::Damage, Cue::Distress, Cue::Plain]);
        self.affirmed.iter().any(|(word, _)| is_disruption(word) && !word.has(Cue::Loose))
    }

    /// Whether a hazard is tied to a name, as in "explosion at Amuay" or "the Amuay fire".
    pub(super) fn names_site(&self) -> bool {
        let is_name = |word: &Word<'_>| {
            (word.is_capital() || word.is_tag) && word.cues.is_empty() && word.key.len() > 2
        };
        let has_site = |index: usize| {
            let mut later =
                after(self.words, index).take(SITE_REACH).skip_while(|word| word.hazard().is_some());
            later.next().is_some_and(|word| word.has(Cue::Locative) && !word.is_among(&["of", "for", "to"]))
                && later.any(is_name)
                || before(self.words, index).next().is_some_and(|word| {
                    is_name(word) && (word.gap != Gap::Stop || !word.text.contains(char::is_lowercase))
                })
        };
        (0..self.words.len())
            .any(|index| self.words[index].hazard().is_some() && !self.words[index].is_tag && has_site(index))
    }

    /// Whether it speaks of harm only to say that there is none.
    pub(super) fn denies_harm(&self) -> bool {
        HARMS.iter().any(|harm| self.says(*harm)) && !self.affirms_harm()
    }

    /// Whether a quake is said to be felt, and nowhere to have struck.
    fn is_only_felt(&self) -> bool {
        self.hazard() == Hazard::Earthquake
            && self.says(Cue::Felt)
            && !self.words.iter().any(|word| word.has(Cue::Event) && word.has(Cue::Locative))
    }

    fn is_minor_earthquake(&self) -> bool {
        let magnitude = |word: &Word<'_>| {
            let figure = word.text.trim_start_matches(['M', 'm', 'L', 'l', 'b', 'w']);
            numerals::digits(figure)
                .filter(|_| {
                    figure.len() == 3 && figure.contains(['.', ','])
                        || figure.len() == 1 && word.text.starts_with('M')
                })
                .map(|(value, _)| value)
        };
        self.hazard() == Hazard::Earthquake
            && self.words.iter().find_map(magnitude).is_some_and(|magnitude| magnitude < HARMFUL_MAGNITUDE)
    }
}

/// Whether a word is negated or only a comparison, as in "no injuries", "no reports of damage or deaths", "there was
/// no flood" or "like a tornado".
fn is_denied(words: &[Word<'_>], index: usize) -> bool {
    let word = &words[index];
    // "No power" holds its own negation.
    let earlier = || before(words, index).take(6).skip_while(|earlier| std::ptr::eq(earlier.cues, word.cues));
    let is_transparent = |word: &Word<'_>| {
        word.has_any(&[Cue::Filler, Cue::Grave, Cue::People])
            || word.has_any(&HARMS)
            || [
                "a",
                "an",
                "the",
                "hit",
                "by",
                "any",
                "one",
                "of",
                "or",
                "reports",
                "sign",
                "signs",
                "immediate",
                "serious",
                "hay",
                "hubo",
                "se",
                "reportan",
                "de",
            ]
            .contains(&&*word.key)
    };
    earlier()
        .find(|word| !is_transparent(word))
        .is_some_and(|word| word.has_any(&[Cue::Negation, Cue::Simile]))
}

/// Whether it is a joke, a show or an exercise. "Not a drill", "like a movie" and "during a drill" say that it is real.
pub(super) fn is_fiction(words: &[Word<'_>]) -> bool {
    let is_real = |index: usize| {
        let is_transparent = |word: &&Word<'_>| {
            word.has(Cue::Fiction)
                || word.hazard().is_some()
                || "a an the un una une es just even some from in of out scene something"
                    .split(' ')
                    .any(|it| it == word.key)
        };
        before(words, index).take(6).find(|word| !is_transparent(word)).is_some_and(|word| {
            word.has_any(&[Cue::Negation, Cue::Simile]) || ["at", "during", "need"].contains(&&*word.key)
        })
    };
    let is_laughter =
        |word: &Word<'_>| ["hahah", "jajaj", "hehehe", "kkkk"].iter().any(|laugh| word.key.contains(laugh));
    (0..words.len())
        .any(|index| (words[index].has(Cue::Fiction) || is_laughter(&words[index])) && !is_real(index))
}

/// Whether a hazard is only forecast, as in "tornado warning" or "alerta de tsunami".
fn is_predicted(words: &[Word<'_>], index: usize) -> bool {
    before(words, index).take(3).chain(after(words, index).take(3)).any(|word| word.has(Cue::Forecast))
}
