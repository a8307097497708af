//! What the training program needs of the guard, so that the two cannot see a text differently.

use std::ops::Range;

use crate::detector::{Detector, SearchOptions, penalty};
use crate::features::{self, Document};
use crate::model;
use crate::read::{Lexer, split};
use crate::rules::RULES;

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

/// The guard with its default settings.
pub struct TrainingDetector(Detector);

impl TrainingDetector {
    /// With these weights, or else with the committed ones.
    pub fn new(weights: Option<Vec<u8>>) -> Self {
        let mut detector = Detector::new(Vec::new());
        if let Some(weights) = weights {
            detector.model.weights = weights.into();
        }
        Self(detector)
    }

    /// The sentences of a text, and how far its kind raises the cutoff.
    pub fn sentences(&self, text: &str) -> (Vec<SentenceFeatures>, f32) {
        fn adder(features: &mut Features) -> impl FnMut(usize, f32) {
            |index, value| features.push((index as u32, value))
        }
        let (lexicon, mut tokens, mut sentences) = (&self.0.lexicon, Vec::new(), Vec::new());
        Lexer::new(lexicon, text).fill(&mut tokens, usize::MAX);
        split(lexicon, &mut tokens, &mut sentences);
        let document = Document { lexicon, tokens: &tokens, sentences: &sentences };
        let mut seen = Vec::from_iter((0..sentences.len()).map(|at| {
            let mut belonging = Vec::new();
            document.belonging(at, adder(&mut belonging));
            SentenceFeatures { span: document.span(at..at + 1), belonging, scored: None }
        }));
        for candidate in self.0.model.candidates(document, |_| true) {
            let [screen, order] = seen[candidate.sentence].scored.insert(Default::default());
            features::screen(&sentences[candidate.sentence], adder(screen));
            document.order(&candidate, adder(order));
            document.wording(candidate.sentence, adder(order));
        }
        (seen, penalty(document))
    }

    /// The rule and span of each finding in a result.
    pub fn find(&self, text: &str) -> Vec<(&'static str, Range<usize>)> {
        let hits = self.0.find(text, SearchOptions { cutoff: 0.0, limit: usize::MAX });
        hits.into_iter().map(|hit| (RULES[hit.rule].name, hit.span)).collect()
    }
}
