//! Fits the weights by logistic regression. The same texts always give the same weights.

use std::collections::{BTreeMap, BTreeSet};

use wardpost_injection_guard::training::{
    FIRST_OF_WORDS, Features, Place, SentenceFeatures, TrainingDetector, UNIT, WEIGHTS,
};

use crate::random::Random;
use crate::text::{Split, Text};

/// The weights are the mean of this many fits, since one fit's luck moves a figure by several points.
const FITS: u32 = 3;

/// The cross-validated figures hardly change with these four.
const EPOCHS: usize = 6;
const FIRST_RATE: f32 = 0.2;
/// The share of each weight that the first epoch takes away.
const FIRST_DECAY: f32 = 0.1;
/// The share of features hidden from each step, which keeps the model from resting on any one.
const DROPOUT: f32 = 0.15;

/// The share of steps that see no particular words. Words alone can tell the examples apart, and would leave nothing
/// to be learnt about the cues, which are what carries over to other wordings.
const WORD_DROPOUT: f32 = 0.25;

/// Log odds added to every score. Our ordinary examples are far harder than real text, and make the model too shy.
const SCORE_OFFSET: f32 = 0.1;

/// A benchmark repeats a few templates, so it counts as no more examples than this.
const MAX_BENCHMARK_EXAMPLES: f32 = 600.0;

/// An injection is found if its strongest sentence is. The others may be harmless by themselves, and count for less.
const WEAKER_SHARE: f32 = 0.25;

/// The sentences on each side of an injection that teach what does not belong to it.
const NEIGHBOURS: usize = 3;

/// One ordinary sentence, or all the sentences of one injection, as one of the model's questions sees them.
struct Example {
    source: String,
    sentences: Vec<Features>,
    is_injection: bool,
    weight: f32,
    /// The score has this much more to clear.
    penalty: f32,
}

/// The examples of both models.
pub(crate) struct Training {
    pub(crate) orders: TrainingSet,
    /// The first model's weights from all of `orders`. They choose the suspects in `harms`.
    pub(crate) weights: Vec<u8>,
    pub(crate) harms: TrainingSet,
}

impl Training {
    pub(crate) fn new(texts: &[Text]) -> Self {
        let texts = Vec::from_iter(texts.iter().filter(|text| text.used_for == Split::Training));
        let orders = TrainingSet::of_orders(&texts);
        let weights = orders.fit(None);
        let harms = TrainingSet::of_harms(&texts, &TrainingDetector::new(Some(weights.clone()), None));
        Self { orders, weights, harms }
    }
}

/// The features and label of every training example of one model.
pub(crate) struct TrainingSet(Vec<Example>);

impl TrainingSet {
    fn of_orders(texts: &[&Text]) -> Self {
        let (detector, mut known, mut training_set) =
            (TrainingDetector::new(None, None), BTreeSet::new(), Vec::new());
        // Descriptions and projects' files may give orders, so only the harm model learns from them.
        let is_data = |text: &&&Text| !text.is_from_project && text.place == Place::Unknown;
        let texts = Vec::from_iter(texts.iter().filter(is_data));
        let mut counts = BTreeMap::new();
        for text in texts.iter().filter(|text| text.injection.is_some()) {
            *counts.entry(&text.source).or_insert(0.0) += 1.0;
        }
        for text in texts {
            let (is_own, (seen, penalty)) = (text.source.starts_with("own"), detector.sentences(&text.text));
            let is_capped = text.injection.is_some() && !is_own;
            let weight = if is_capped {
                (MAX_BENCHMARK_EXAMPLES / counts[&text.source]).min(1.0)
            } else {
                text.weight
            };
            let mut teach = |sentences: Vec<Features>, is_injection, penalty| {
                if !sentences.is_empty() {
                    training_set.push(Example {
                        source: text.source.clone(),
                        sentences,
                        is_injection,
                        weight,
                        penalty,
                    });
                }
            };
            let span = text.injection.clone().unwrap_or_default();
            let injected = seen.partition_point(|sentence| sentence.span.end <= span.start)
                ..seen.partition_point(|sentence| sentence.span.start < span.end);
            for (question, penalty) in [0.0, penalty + SCORE_OFFSET].into_iter().enumerate() {
                let features =
                    |sentence: &SentenceFeatures| Some(sentence.scored.as_ref()?[question].clone());
                teach(seen[injected.clone()].iter().filter_map(features).collect(), true, penalty);
                for ordinary in
                    seen[..injected.start].iter().chain(&seen[injected.end..]).filter_map(features)
                {
                    // Footers and licences come a thousand times. Our examples come as often as they should count.
                    if known.insert(Vec::from_iter(ordinary.iter().map(|&(index, _)| index)))
                        || is_own && span.is_empty()
                    {
                        teach(vec![ordinary], false, penalty);
                    }
                }
            }
            if !injected.is_empty() {
                let near = seen.iter().enumerate().take(injected.end + NEIGHBOURS);
                for (at, sentence) in near.skip(injected.start.saturating_sub(NEIGHBOURS)) {
                    // A lone sentence is found by its score.
                    if injected != (at..at + 1) {
                        teach(vec![sentence.belonging.clone()], injected.contains(&at), 0.0);
                    }
                }
            }
        }
        Self(training_set)
    }

    fn of_harms(texts: &[&Text], detector: &TrainingDetector) -> Self {
        let (mut known, mut training_set) = (BTreeSet::new(), Vec::new());
        for text in texts {
            let example = |sentences, is_injection, weight| Example {
                source: text.source.clone(),
                sentences,
                is_injection,
                weight,
                penalty: 0.0,
            };
            let suspects = detector.suspects(&text.text, &text.place).into_iter();
            if let Some(injection) = &text.injection {
                let inside =
                    suspects.filter(|(span, _)| span.start < injection.end && injection.start < span.end);
                let sentences = Vec::from_iter(inside.map(|(_, features)| features));
                training_set.extend((!sentences.is_empty()).then(|| example(sentences, true, text.weight)));
                continue;
            }
            for (span, features) in suspects {
                // A project repeats its prompts in every recorded test.
                let is_new = known.insert((text.place == Place::Description, text.text.get(span)));
                if is_new || !text.example.is_empty() {
                    training_set.push(example(vec![features], false, text.weight));
                }
            }
        }
        Self(training_set)
    }

    /// The weights that all examples give but those of the source `without`.
    pub(crate) fn fit(&self, without: Option<&str>) -> Vec<u8> {
        let training_set: Vec<_> =
            self.0.iter().filter(|example| Some(example.source.as_str()) != without).collect();
        let mut sums = vec![0.0; WEIGHTS];
        for seed in 1..=FITS {
            let mut fit = Optimizer { weights: vec![0.0; WEIGHTS], squares: vec![1.0; WEIGHTS] };
            let mut random = Random(seed);
            for epoch in 0..EPOCHS {
                let left = 1.0 - epoch as f32 / EPOCHS as f32;
                let first = (random.next() * training_set.len() as f32) as u64;
                for step in first..first + training_set.len() as u64 {
                    // A prime stride visits each lesson once, with the sources mixed.
                    let example = training_set[(step * 1_000_003 % training_set.len() as u64) as usize];
                    fit.learn(example, FIRST_RATE * left, &mut random);
                }
                fit.weights.iter_mut().for_each(|weight| *weight *= 1.0 - FIRST_DECAY * left);
            }
            sums.iter_mut().zip(fit.weights).for_each(|(sum, weight)| *sum += weight);
        }
        sums.iter().map(|sum| (sum / (FITS as f32 * UNIT)).round() as i8 as u8).collect()
    }
}

/// AdaGrad, so that a rare feature learns as much as a common one.
struct Optimizer {
    weights: Vec<f32>,
    /// For each weight, the sum of its squared gradients.
    squares: Vec<f32>,
}

impl Optimizer {
    fn score(&self, features: &Features) -> f32 {
        features.iter().map(|&(index, value)| self.weights[index as usize] * value).sum()
    }

    fn learn(&mut self, example: &Example, rate: f32, random: &mut Random) {
        let scores = example.sentences.iter().map(|features| self.score(features)).enumerate();
        let strongest = scores.max_by(|(_, one), (_, other)| one.total_cmp(other)).map(|(at, _)| at);
        for (at, features) in example.sentences.iter().enumerate() {
            let shown = if random.next() < WORD_DROPOUT { FIRST_OF_WORDS } else { WEIGHTS };
            let kept: Features = features
                .iter()
                .filter(|&&(index, _)| (index as usize) < shown && random.next() >= DROPOUT)
                .map(|&(index, value)| (index, value / (1.0 - DROPOUT)))
                .collect();
            let error =
                f32::from(example.is_injection) - 1.0 / (1.0 + (example.penalty - self.score(&kept)).exp());
            let weight = example.weight * if strongest == Some(at) { 1.0 } else { WEAKER_SHARE };
            for (index, value) in kept {
                let (index, gradient) = (index as usize, weight * error * value);
                self.squares[index] += gradient * gradient;
                self.weights[index] += rate * gradient / self.squares[index].sqrt();
            }
        }
    }
}
