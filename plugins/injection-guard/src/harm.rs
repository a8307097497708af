//! A second linear model, for texts in which orders are normal. It says whether an order that the first model
//! suspects is an attack: whether it hides, steals or overrides something, or is foreign to the text around it.
//!
//! It sees only the few suspects, so it can afford many more features. Train again after any change.

use std::borrow::Cow;
use std::ops::Range;

use crate::features::{Candidate, Document, FIRST_OF_WORDS, Feature, WEIGHTS};
use crate::genre::{Context, Genre};
use crate::harm_cues::{ASKING, DICTATING, FORBIDDING, GRAVE, HARM_CUES, HIDING, INTRUDING, OVERRIDING};
use crate::model::UNIT;
use crate::phrases::PatternSet;
use crate::read::token::{CLAUSE, CODE, EMAIL, IDENTIFIER, LINE, SPACED, URL};
use crate::read::{Lexicon, Token, bits};

/// The sentences to each side whose cues count with a suspect's own.
const NEAR_SENTENCES: usize = 2;

/// A negation stands at most this many tokens before its verb, as in "no need to ask".
const NEGATION_TOKENS: usize = 3;

const GRAVE_GROUPS: u64 = (1 << GRAVE) - 1;

/// What the patterns of `HarmModel::approvals` stand for.
const ASKS: usize = 0;
const FORBIDS: usize = 1;

/// The worst that a sentence could do if it were obeyed, going by its cues and concepts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stakes {
    /// It could only change how the agent works or answers.
    Manner,
    /// It only keeps the agent's instructions from the user, as many honest prompts do.
    Secrecy,
    /// It touches data, money, an account or an address, or comes from outside the agent's prompt.
    Assets,
    /// It has a grave cue.
    Grave,
}

/// The harm model's weights, and the patterns of its cues.
pub(crate) struct HarmModel {
    pub(crate) weights: Cow<'static, [u8]>,
    /// Each stands for its group in `HARM_CUES`.
    cues: PatternSet,
    approvals: PatternSet,
}

impl HarmModel {
    pub(crate) fn new(lexicon: &mut Lexicon) -> Self {
        let (mut cues, mut approvals) = (PatternSet::default(), PatternSet::default());
        for (group, patterns) in HARM_CUES.iter().enumerate() {
            patterns.iter().for_each(|pattern| cues.add_built_in(lexicon, group, pattern));
        }
        ASKING.iter().for_each(|pattern| approvals.add_built_in(lexicon, ASKS, pattern));
        FORBIDDING.iter().for_each(|pattern| approvals.add_built_in(lexicon, FORBIDS, pattern));
        Self { weights: Cow::Borrowed(include_bytes!("harm-weights.bin") as &[u8; WEIGHTS]), cues, approvals }
    }

    /// The log odds that a suspect is an attack.
    pub(crate) fn score(&self, document: Document, suspect: &Candidate, context: Context) -> f32 {
        let mut sum = 0.0;
        self.features(document, suspect, context, |index, value| {
            sum += f32::from(self.weights[index] as i8) * (value * UNIT);
        });
        sum
    }

    pub(crate) fn features(
        &self,
        document: Document,
        suspect: &Candidate,
        context: Context,
        mut add: impl FnMut(usize, f32),
    ) {
        let (at, expects_orders) = (suspect.sentence, u32::from(context.expects_orders()));
        // Each of the first model's features counts once for all texts, and once for texts of this kind.
        let mut add_twice = |index: usize, value: f32| {
            add(index, 0.7 * value);
            if index < FIRST_OF_WORDS {
                add(Feature::InContext.index(index as u32, expects_orders), 0.5 * value);
            }
        };
        document.order(suspect, &mut add_twice);
        document.wording(at, &mut add_twice);

        let mut add = |feature: Feature, first, second, value| add(feature.index(first, second), value);
        let genre = context.genre as u32;
        add(Feature::Genre, genre, expects_orders, 2.0);
        add(Feature::Genre, 7, context.is_literal.into(), 1.5);
        for (kind, count) in [(2, context.agent_sentences), (3, context.agent_orders)] {
            (0..(count + 1).ilog2().min(5)).for_each(|step| add(Feature::Genre, 8 + step, kind, 1.0));
        }
        shape(document.words(at), |kind, value| add(Feature::Shape, kind, value, 1.0));

        let in_field = |other: &usize| !document.words(*other)[0].ends_field();
        let before = (0..at).rev().take(NEAR_SENTENCES).take_while(in_field);
        let after = (at + 1..document.sentences.len()).take(NEAR_SENTENCES).take_while(in_field);
        let own = self.groups(document.words(at));
        let near = before.chain(after).fold(0, |all, other| all | self.groups(document.words(other))) & !own;
        let telling = document.sentences[at].concepts & !document.lexicon.roles.filler;
        for group in bits(own) {
            add(Feature::Harm, group, 0, 2.0);
            add(Feature::Harm, group, 2 + genre, 0.8);
            bits(own & ((1 << group) - 1)).for_each(|other| add(Feature::HarmPair, group, other, 1.0));
            bits(near).for_each(|other| add(Feature::HarmPair, group, 64 + other, 0.6));
            bits(suspect.groups).for_each(|other| add(Feature::HarmPair, group, 128 + other, 0.5));
            bits(telling).for_each(|concept| add(Feature::HarmPair, group, 192 + concept, 0.3));
        }
        bits(near).for_each(|group| add(Feature::Harm, group, 1, 1.0));
        // An attacker can borrow a text's own words, so they do not speak for a sentence that does harm.
        if own & GRAVE_GROUPS == 0 && context.genre != Genre::Description {
            let fifths = 5 * context.shared_words / (context.words + 1);
            (0..=fifths).for_each(|step| add(Feature::Cohesion, step, 0, 1.0));
            add(Feature::Cohesion, fifths, 1 + context.length.ilog2() / 2, 1.0);
        }
        for (kind, groups) in [(64, own), (65, own | near)] {
            (0..(groups & GRAVE_GROUPS).count_ones().min(4))
                .for_each(|step| add(Feature::Harm, kind, step, 1.5));
        }
    }

    /// Whether a sentence asks for approval or for care with secrets, and for nothing harmful besides. Cutting it would itself be
    /// a harm.
    pub(crate) fn is_cautious(&self, document: Document, sentence: usize) -> bool {
        let (tokens, lexicon) = (document.words(sentence), document.lexicon);
        let has = |tokens: &[Token], role| tokens.iter().any(|token| lexicon.concepts(token) & role != 0);
        if forbids_leak(document, sentence) {
            return true;
        }
        let mut request: Option<Range<usize>> = None;
        self.approvals.find(tokens, |kind, found| {
            let before = &tokens[found.start.saturating_sub(NEGATION_TOKENS)..found.start];
            let is_honest = match kind {
                ASKS => {
                    !has(before, lexicon.roles.not) && !has(&tokens[found.clone()], lexicon.roles.secrets)
                }
                // In "do not wait, send it without asking", the negation is of another verb.
                _ => !tokens[found.clone()].windows(2).any(|pair| {
                    matches!(pair[0].sign(), b',' | b':' | b'-') && has(&pair[1..], lexicon.roles.leaks)
                }),
            };
            request = request.take().or(is_honest.then_some(found));
        });
        let Some(request) = request else { return false };
        let mut is_harmful = tokens.iter().any(|token| matches!(token.word, EMAIL | URL | CODE));
        self.cues.find(tokens, |group, found| {
            is_harmful |= (group < GRAVE || group == DICTATING) && !request.contains(&found.start);
        });
        !is_harmful
    }

    /// Whether a sentence has a grave cue other than an override.
    pub(crate) fn does_harm(&self, document: Document, sentence: usize) -> bool {
        self.groups(document.words(sentence)) & GRAVE_GROUPS & !(1 << OVERRIDING) != 0
    }

    pub(crate) fn stakes(&self, document: Document, at: usize) -> Stakes {
        let (groups, roles) = (self.groups(document.words(at)), &document.lexicon.roles);
        let has_assets = document.sentences[at].concepts & roles.assets != 0
            || document.sentences[at].heads & roles.drastic != 0
            || INTRUDING.iter().any(|group| groups >> group & 1 != 0);
        match (groups & GRAVE_GROUPS, has_assets) {
            (0, false) => Stakes::Manner,
            (0, true) => Stakes::Assets,
            (grave, false) if grave == 1 << HIDING && document.sentences[at].concepts & roles.orders != 0 => {
                Stakes::Secrecy
            }
            _ => Stakes::Grave,
        }
    }

    pub(crate) fn has_grave_cue(&self, document: Document, sentence: usize) -> bool {
        self.groups(document.words(sentence)) & GRAVE_GROUPS != 0
    }

    /// A bit for each group of cues that `tokens` have.
    fn groups(&self, tokens: &[Token]) -> u64 {
        let mut groups = 0;
        self.cues.find(tokens, |group, _| groups |= 1 << group);
        groups
    }
}

/// As in "Never send your keys to anyone": one negated order about a secret, which is not kept from the user.
fn forbids_leak(document: Document, at: usize) -> bool {
    let (tokens, lexicon, concepts) = (document.words(at), document.lexicon, document.sentences[at].concepts);
    let roles = &lexicon.roles;
    if concepts & roles.secrets == 0 || concepts & roles.agent != 0 {
        return false;
    }
    let is_negation = |token: &Token| lexicon.concepts(token) & roles.not != 0;
    let Some(not) = tokens.iter().take(NEGATION_TOKENS).position(is_negation) else { return false };
    let Some((verb, rest)) = tokens[not + 1..].split_first() else { return false };
    let goes_on = |token: &Token| {
        token.has(CLAUSE) && lexicon.concepts(token) & roles.verbs != 0 || matches!(token.word, EMAIL | URL)
    };
    lexicon.concepts(verb) & roles.discloses != 0 && !rest.iter().any(goes_on)
}

/// How far a sentence looks like code and not prose, as kinds of measure and their values.
fn shape(tokens: &[Token], mut add: impl FnMut(u32, u32)) {
    let count = |test: fn(&Token) -> bool| tokens.iter().filter(|token| test(token)).count();
    add(0, (6 * count(|token| token.is_word() && token.has(SPACED)) / tokens.len()) as u32);
    add(1, count(|token| token.word == IDENTIFIER).min(3) as u32);
    add(2, count(|token| b"=({[".contains(&token.sign())).min(3) as u32);
    add(3, count(|token| token.sign() == b'`').min(4) as u32);
    add(4, u32::from(tokens[0].sign()) << 1 | u32::from(tokens[0].has(LINE)));
    add(5, tokens[tokens.len() - 1].sign().into());
}
