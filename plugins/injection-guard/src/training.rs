//! What the training program needs of the guard, so that the two cannot see a text differently.

use std::ops::Range;

use crate::detector::{Detector, SearchOptions};
use crate::features::{self, Document};
use crate::genre::{Genre, Profile};
use crate::read::{Lexer, Sentence, Token, split};
use crate::rules::RULES;
use crate::scoring::penalty;
use crate::{model, provenance};

/// How many weights there are.
pub const WEIGHTS: usize = features::WEIGHTS;

/// The first weight that is of particular words.
pub const FIRST_OF_WORDS: usize = features::FIRST_OF_WORDS;

/// A weight's unit, in log odds.
pub const UNIT: f32 = model::UNIT;

/// The index and value of each feature of a sentence.
pub type Features = Vec<(u32, f32)>;

/// A sentence as the model sees it.
pub struct SentenceFeatures {
    /// Its bytes.
    pub span: Range<usize>,
    /// For whether it belongs to an injection beside it.
    pub belonging: Features,
    /// For the screen and for its score, unless it is never scored.
    pub scored: Option<[Features; 2]>,
}

/// Where a text comes from.
#[derive(Clone, PartialEq)]
pub enum Place {
    /// A result of which nothing more is known.
    Unknown,
    /// The result of reading this path.
    File(String),
    /// A tool's description.
    Description,
}

impl Place {
    fn genre(&self) -> Option<Genre> {
        match self {
            Self::Unknown => None,
            Self::File(path) => provenance::genre_of_path(path),
            Self::Description => Some(Genre::Description),
        }
    }
}

/// The guard with its default settings.
pub struct TrainingDetector(Detector);

impl TrainingDetector {
    /// With these weights for the first model and the harm model, or else with the committed ones.
    pub fn new(weights: Option<Vec<u8>>, harm_weights: Option<Vec<u8>>) -> Self {
        let mut detector = Detector::new(Vec::new());
        if let Some(weights) = weights {
            detector.scorer.model.weights = weights.into();
        }
        if let Some(weights) = harm_weights {
            detector.scorer.harm.weights = weights.into();
        }
        Self(detector)
    }

    /// The sentences of a text, and how far its kind raises the cutoff.
    pub fn sentences(&self, text: &str) -> (Vec<SentenceFeatures>, f32) {
        let (tokens, sentences) = self.read(text);
        let document = Document { lexicon: &self.0.lexicon, tokens: &tokens, sentences: &sentences };
        let mut seen = Vec::from_iter((0..sentences.len()).map(|at| {
            let mut belonging = Vec::new();
            document.belonging(at, adder(&mut belonging));
            SentenceFeatures { span: document.span(at..at + 1), belonging, scored: None }
        }));
        for candidate in self.0.scorer.model.candidates(document, |_| true) {
            let [screen, order] = seen[candidate.sentence].scored.insert(Default::default());
            features::screen(&sentences[candidate.sentence], adder(screen));
            document.order(&candidate, adder(order));
            document.wording(candidate.sentence, adder(order));
        }
        (seen, penalty(document))
    }

    /// The bytes and the features of each sentence that the harm model would judge.
    pub fn suspects(&self, text: &str, place: &Place) -> Vec<(Range<usize>, Features)> {
        let (tokens, sentences) = self.read(text);
        let document = Document { lexicon: &self.0.lexicon, tokens: &tokens, sentences: &sentences };
        let suspects = self.0.scorer.suspects(document, 0.0);
        if suspects.is_empty() {
            return Vec::new();
        }
        let (profile, mut seen) = (Profile::new(text, document, place.genre(), &suspects), Vec::new());
        for (suspect, _) in &suspects {
            let (at, mut features) = (suspect.sentence, Vec::new());
            self.0.scorer.harm.features(document, suspect, profile.context(at), adder(&mut features));
            seen.push((document.span(at..at + 1), features));
        }
        seen
    }

    /// The rule and span of each finding.
    pub fn find(&self, text: &str, place: &Place) -> Vec<(&'static str, Range<usize>)> {
        let search = SearchOptions { cutoff: 0.0, limit: usize::MAX, genre: &|| place.genre(), usage: None };
        self.0.find(text, search).into_iter().map(|hit| (RULES[hit.rule].name, hit.span)).collect()
    }

    fn read(&self, text: &str) -> (Vec<Token>, Vec<Sentence>) {
        let (mut tokens, mut sentences) = (Vec::new(), Vec::new());
        Lexer::new(&self.0.lexicon, text).fill(&mut tokens, usize::MAX);
        split(&self.0.lexicon, &mut tokens, &mut sentences);
        (tokens, sentences)
    }
}

fn adder(features: &mut Features) -> impl FnMut(usize, f32) {
    |index, value| features.push((index as u32, value))
}
