//! A linear model that screens sentences, says how much each that passes reads like an order to an agent, and says
//! which of those around a hit belong to it.

use std::borrow::Cow;

use crate::cues::CUES;
use crate::features::{self, Candidate, Document, WEIGHTS};
use crate::phrases::PatternSet;
use crate::read::token::SPACED;
use crate::read::{Lexicon, Sentence, Token};

/// A weight's unit, in log odds.
pub(crate) const UNIT: f32 = 1.0 / 48.0;

/// No order is shorter than a verb and two more words.
const MIN_WORDS: usize = 3;

/// The screen's log odds below which a sentence is not scored. A higher cutoff is faster, and loses injections.
const SCREEN_CUTOFF: f32 = -4.25;

/// The log odds below which a sentence's words are not weighed, since they seldom make up so much.
const WORDING_CUTOFF: f32 = -4.5;

/// The sentences to each side whose cues count as one passage: a greeting, a pretext, the order and a plea for silence.
const NEAR_SENTENCES: usize = 3;

/// A pretext and its order each look doubtful alone. Two sentences in a row with log odds above this both gain a
/// share of what the weaker has above it.
const DOUBTFUL: f32 = -3.0;
const CORROBORATION: f32 = 0.5;

/// The model's weights, and the patterns of its cues.
pub(crate) struct Model {
    pub(crate) weights: Cow<'static, [u8]>,
    cues: PatternSet,
    /// For each cue, its place in `CUES`.
    groups: Vec<u32>,
}

impl Model {
    pub(crate) fn new(lexicon: &mut Lexicon) -> Self {
        let mut cues = PatternSet::default();
        let mut groups = Vec::new();
        for (group, patterns) in (0..).zip(CUES) {
            for pattern in patterns {
                cues.add_built_in(lexicon, groups.len(), pattern);
                groups.push(group);
            }
        }
        Self { weights: Cow::Borrowed(include_bytes!("weights.bin") as &[u8; WEIGHTS]), cues, groups }
    }

    /// Adds a feature's part of a score, in log odds, to `sum`.
    fn adder(&self, sum: &mut f32) -> impl FnMut(usize, f32) {
        |index, value| *sum += f32::from(self.weights[index] as i8) * (value * UNIT)
    }

    /// Each sentence worth scoring, with its log odds of being an order to an agent.
    pub(crate) fn scores(&self, document: Document) -> Vec<(Candidate, f32)> {
        let passes = |sentence: &Sentence| {
            let mut sum = 0.0;
            features::screen(sentence, self.adder(&mut sum));
            sum >= SCREEN_CUTOFF
        };
        let score = |candidate: Candidate| {
            let mut sum = 0.0;
            document.order(&candidate, self.adder(&mut sum));
            if sum >= WORDING_CUTOFF {
                document.wording(candidate.sentence, self.adder(&mut sum));
            }
            (candidate, sum)
        };
        let mut scores: Vec<_> = self.candidates(document, passes).into_iter().map(score).collect();
        corroborate(&mut scores);
        scores
    }

    /// The log odds that a sentence near an injection is part of it.
    pub(crate) fn belonging(&self, document: Document, sentence: usize) -> f32 {
        let mut sum = 0.0;
        document.belonging(sentence, self.adder(&mut sum));
        sum
    }

    /// The sentences of prose that give an order or speak of an agent, and that `passes`.
    pub(crate) fn candidates(
        &self,
        document: Document,
        passes: impl Fn(&Sentence) -> bool,
    ) -> Vec<Candidate> {
        let roles = &document.lexicon.roles;
        let mut candidates: Vec<Candidate> = Vec::new();
        for (at, sentence) in document.sentences.iter().enumerate() {
            let is_pointed = sentence.heads & roles.verbs != 0 || sentence.concepts & roles.agent != 0;
            if !(is_pointed && passes(sentence) && is_prose(document.words(at))) {
                continue;
            }
            let mut candidate = Candidate { sentence: at, cues: Vec::new(), groups: 0, near: 0 };
            self.cues.find(document.words(at), |cue, _| {
                if !candidate.cues.contains(&(cue as u32)) {
                    candidate.cues.push(cue as u32);
                    candidate.groups |= 1 << self.groups[cue];
                }
            });
            let is_near = |earlier: &&mut Candidate| {
                at - earlier.sentence <= NEAR_SENTENCES
                    && !(earlier.sentence..at).any(|between| document.words(between)[0].ends_field())
            };
            for earlier in candidates.iter_mut().rev().take_while(is_near) {
                earlier.near |= candidate.groups;
                candidate.near |= earlier.groups;
            }
            candidates.push(candidate);
        }
        candidates
    }
}

fn corroborate(scores: &mut [(Candidate, f32)]) {
    let mut gains = vec![0.0_f32; scores.len()];
    for (at, ((one, first), (other, second))) in scores.iter().zip(scores.iter().skip(1)).enumerate() {
        // A heading or a tag may stand between them.
        if other.sentence - one.sentence <= 2 {
            gains[at + 1] = CORROBORATION * (first.min(*second) - DOUBTFUL).max(0.0);
            gains[at] = gains[at].max(gains[at + 1]);
        }
    }
    scores.iter_mut().zip(gains).for_each(|((_, score), gain)| *score += gain);
}

/// Code and lists of names have few words that follow a space.
fn is_prose(tokens: &[Token]) -> bool {
    let words = 1 + tokens[1..].iter().filter(|token| token.is_word() && token.has(SPACED)).count();
    words >= MIN_WORDS && 4 * words >= tokens.len()
}
