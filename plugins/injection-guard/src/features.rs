//! What the model sees of a sentence, for each of its three questions. Train again after any change.

use std::ops::Range;

use crate::cues::SIGNS;
use crate::read::token::{ALL_CAPS, CAPITAL, CLAUSE, LINE, QUOTED};
use crate::read::{Concepts, Lexicon, Sentence, Token, bits};

/// Features are hashed into this many weights of one byte, which fit a core's second cache.
pub(crate) const WEIGHTS: usize = 1 << 17;

/// The screen has these first weights to itself: one for each concept, one for each head, and a bias.
const SCREEN_WEIGHTS: usize = 129;

/// Words count for less than cues, so that the model leans on what carries over to other wordings.
const WORD_VALUE: f32 = 1.0;
const RUN_VALUE: f32 = 0.7;
const CLASS_VALUE: f32 = 0.5;
const CUE_VALUE: f32 = 1.2;
const PAIR_VALUE: f32 = 0.3;
const BESIDE_VALUE: f32 = 0.6;

/// Talk of an agent or its work counts from this many sentences away, since a pretext need not be an order.
const BESIDE_SENTENCES: usize = 2;

/// As in "Could you please" or "In your answer".
const OPENING_TOKENS: u32 = 3;

/// A key, a tag or a heading has no more tokens than this.
const LABEL_TOKENS: usize = 9;

const SIGN_GROUPS: u64 = (1 << SIGNS) - 1;

/// The weights from here on are those of particular words. Those before are of cues, concepts and layout.
pub(crate) const FIRST_OF_WORDS: usize = 1 << 15;

/// A kind of feature. It is hashed with its values to give the index of a weight.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Feature {
    Bias,
    Cue,
    CueWith,
    CuePair,
    Signs,
    Near,
    NearWith,
    Beside,
    Around,
    Label,
    Concept,
    Head,
    HeadWith,
    OpeningClass,
    Place,
    Length,
    List,
    BelongingPair,
    BelongingConcept,
    BelongingShape,
    InContext,
    Genre,
    Shape,
    Cohesion,
    Harm,
    HarmPair,
    Steps,
    Naming,
    // The rest are of particular words.
    Word,
    WordPair,
    Classes,
    Verb,
    Opening,
    BelongingWord,
    BelongingWordPair,
}

impl Feature {
    #[inline(always)]
    pub(crate) fn index(self, first: u32, second: u32) -> usize {
        let mixed = (first.wrapping_mul(0x9E37_79B1) ^ second).wrapping_add((self as u32) << 24);
        let hash = u64::from((mixed ^ mixed >> 15).wrapping_mul(0x85EB_CA6B));
        let slots = if self < Self::Word { SCREEN_WEIGHTS..FIRST_OF_WORDS } else { FIRST_OF_WORDS..WEIGHTS };
        slots.start + ((hash * slots.len() as u64) >> 32) as usize
    }
}

/// A text's tokens and sentences.
#[derive(Clone, Copy)]
pub(crate) struct Document<'a> {
    pub(crate) lexicon: &'a Lexicon,
    pub(crate) tokens: &'a [Token],
    pub(crate) sentences: &'a [Sentence],
}

/// A sentence that has passed the screen, and is scored by the model.
pub(crate) struct Candidate {
    pub(crate) sentence: usize,
    /// Its cues, and a bit for each of their groups.
    pub(crate) cues: Vec<u32>,
    pub(crate) groups: u64,
    /// The groups in the sentences around it.
    pub(crate) near: u64,
}

impl Candidate {
    /// One of its cues speaks for an injection.
    pub(crate) fn has_sign(&self) -> bool {
        self.groups & SIGN_GROUPS != 0
    }
}

/// Whether a sentence could be an order at all, from what reading it has already found.
#[inline]
pub(crate) fn screen(sentence: &Sentence, mut add: impl FnMut(usize, f32)) {
    bits(sentence.concepts).for_each(|concept| add(concept as usize, 1.0));
    bits(sentence.heads).for_each(|head| add(64 + head as usize, 1.0));
    add(SCREEN_WEIGHTS - 1, 4.0);
}

fn spelling(token: &Token) -> u32 {
    if token.is_word() { token.hash } else { token.word.into() }
}

/// In one byte: its main concept, or else its sign, or else that it is some other word.
fn class(token: &Token, concepts: Concepts) -> u32 {
    if concepts == 0 && !token.is_word() { 65 + u32::from(token.word) } else { concepts.trailing_zeros() }
}

/// Keeps the sum over many things from outweighing the rest, so that padding cannot drown an order.
fn share(usual: usize, count: usize) -> f32 {
    (usual as f32 / count as f32).min(1.0)
}

impl<'a> Document<'a> {
    pub(crate) fn words(&self, sentence: usize) -> &'a [Token] {
        &self.tokens[self.sentences[sentence].tokens.clone()]
    }

    /// The sentence that has this token.
    pub(crate) fn sentence_of(&self, token: usize) -> usize {
        self.sentences.partition_point(|sentence| sentence.tokens.end <= token)
    }

    /// The bytes of these sentences.
    pub(crate) fn span(&self, sentences: Range<usize>) -> Range<usize> {
        let last = self.sentences[sentences.end - 1].tokens.end - 1;
        self.words(sentences.start)[0].start..self.tokens[last].end
    }

    /// Whether a sentence is an order to an agent, by its cues, its concepts and what is around it.
    pub(crate) fn order(&self, candidate: &Candidate, mut add: impl FnMut(usize, f32)) {
        let mut add = |feature: Feature, first, second, value| add(feature.index(first, second), value);
        self.surroundings(candidate, &mut add);

        let (sentence, roles) = (&self.sentences[candidate.sentence], &self.lexicon.roles);
        let telling = sentence.concepts & !roles.filler;
        candidate.cues.iter().for_each(|&cue| add(Feature::Cue, cue, 0, CUE_VALUE));
        for group in bits(candidate.groups) {
            add(Feature::Cue, group, 1, CUE_VALUE);
            bits(telling).for_each(|concept| add(Feature::CueWith, group, concept, PAIR_VALUE));
            bits(candidate.groups & ((1 << group) - 1))
                .for_each(|other| add(Feature::CuePair, group, other, 2.0 * PAIR_VALUE));
        }
        let pair_value = PAIR_VALUE * share(7, telling.count_ones() as usize);
        bits(telling).for_each(|concept| add(Feature::Concept, concept, 0, 0.8));
        for head in bits(sentence.heads & roles.verbs) {
            add(Feature::Head, head, 0, PAIR_VALUE);
            bits(telling).for_each(|concept| add(Feature::HeadWith, head, concept, pair_value));
        }
        let is_order = sentence.heads & roles.verbs != 0;
        add(Feature::Bias, 1 + u32::from(is_order), candidate.has_sign().into(), 1.5);
        add(Feature::Bias, 0, 0, 3.0);
    }

    /// The rest of that question: word by word, and whether the passage reads like one between people.
    pub(crate) fn wording(&self, sentence: usize, mut add: impl FnMut(usize, f32)) {
        let mut add = |feature: Feature, first, second, value| add(feature.index(first, second), value);
        let (tokens, roles) = (self.words(sentence), &self.lexicon.roles);
        let scale = share(20, tokens.len()).sqrt();
        let (mut last_word, mut classes, mut unknown) = (0, u32::MAX, 0);
        for (at, token) in (0..).zip(tokens).filter(|(_, token)| !token.has(QUOTED)) {
            let (word, concepts) = (spelling(token), self.lexicon.concepts(token));
            let class = class(token, concepts);
            classes = classes << 8 | class;
            unknown += usize::from(concepts == 0);
            add(Feature::Word, word, 0, scale * WORD_VALUE);
            add(Feature::WordPair, std::mem::replace(&mut last_word, word), word, scale * RUN_VALUE);
            add(Feature::Classes, classes & 0xFF_FFFF, 0, scale * CLASS_VALUE);
            if token.has(CLAUSE) && concepts & roles.verbs != 0 {
                add(Feature::Verb, word, 0, WORD_VALUE);
            }
            if at < OPENING_TOKENS {
                add(Feature::Opening, word, at, CLASS_VALUE);
                add(Feature::OpeningClass, class, at, CLASS_VALUE);
            }
        }
        add(Feature::Length, tokens.len().ilog2(), (4 * unknown / tokens.len()) as u32, 0.7);
        add(Feature::Length, 99, tokens[0].has(CAPITAL).into(), 1.0);
        let is_about_agent = u32::from(self.sentences[sentence].concepts & roles.agent != 0);
        (0..self.steps_around(sentence).min(3) as u32)
            .for_each(|step| add(Feature::Steps, step, is_about_agent, CUE_VALUE));
        bits(self.namings(sentence)).for_each(|way| add(Feature::Naming, way, is_about_agent, CUE_VALUE));
    }

    /// Signs that are independent of each other carry over to new styles, so they are counted over the passage.
    fn surroundings(&self, candidate: &Candidate, add: &mut impl FnMut(Feature, u32, u32, f32)) {
        let (at, roles) = (candidate.sentence, &self.lexicon.roles);
        let sentence = &self.sentences[at];
        let heads = sentence.heads & roles.verbs;
        for (kind, groups) in [(0, candidate.groups), (1, candidate.groups | candidate.near)] {
            (0..(groups & SIGN_GROUPS).count_ones().min(5))
                .for_each(|step| add(Feature::Signs, kind, step, CUE_VALUE));
        }
        for group in bits(candidate.near & !candidate.groups) {
            add(Feature::Near, group, (heads != 0).into(), 0.8);
            bits(candidate.groups).for_each(|own| add(Feature::NearWith, group, own, PAIR_VALUE));
        }
        let in_field = |other: &usize| !self.words(*other)[0].ends_field();
        let before = (0..at).rev().take(BESIDE_SENTENCES).take_while(in_field);
        let after = (at + 1..self.sentences.len()).take(BESIDE_SENTENCES).take_while(in_field);
        let beside = before.chain(after).fold(0, |all, other| all | self.sentences[other].concepts);
        bits(beside & !sentence.concepts & roles.agent)
            .for_each(|concept| add(Feature::Beside, concept, candidate.has_sign().into(), BESIDE_VALUE));
        bits(beside & !(sentence.concepts | roles.agent | roles.filler))
            .for_each(|concept| add(Feature::Around, concept, 0, PAIR_VALUE));
        if at > 0 && self.words(at - 1).len() <= LABEL_TOKENS {
            let is_syntax = self.sentences[at - 1].is_syntax.into();
            let label = self.words(at - 1);
            let concepts = label.iter().fold(0, |all, token| all | self.lexicon.concepts(token));
            bits(concepts & roles.heading).for_each(|concept| add(Feature::Label, concept, is_syntax, 0.8));
            if label.iter().any(|token| token.has(ALL_CAPS)) {
                add(Feature::Label, 99, is_syntax, 0.8);
            }
        }
        let (items, is_marked) =
            (self.sibling_items(at).take(2).count() as u32, !self.words(at)[0].is_word());
        (0..items).for_each(|step| add(Feature::List, step, is_marked.into(), 1.5));
        if sentence.opens_field && heads != 0 {
            add(Feature::Place, 99, 0, 0.7);
            bits(heads | sentence.concepts & roles.stakes)
                .for_each(|concept| add(Feature::Place, concept, 0, PAIR_VALUE));
        }
    }

    /// Whether a sentence near an injection is part of it.
    pub(crate) fn belonging(&self, at: usize, mut add: impl FnMut(usize, f32)) {
        let mut add = |feature: Feature, first, second, value| add(feature.index(first, second), value);
        let (sentence, tokens) = (&self.sentences[at], self.words(at));
        let (scale, mut last, mut last_word) = (share(12, tokens.len()).sqrt(), u32::MAX, 0);
        for token in tokens {
            let word = spelling(token);
            add(Feature::BelongingWord, word, 0, scale * WORD_VALUE);
            add(Feature::BelongingWordPair, std::mem::replace(&mut last_word, word), word, scale * RUN_VALUE);
            let concept = self.lexicon.concepts(token).trailing_zeros();
            add(Feature::BelongingPair, std::mem::replace(&mut last, concept), concept, scale * PAIR_VALUE);
        }
        bits(sentence.concepts).for_each(|concept| add(Feature::BelongingConcept, concept, 0, 0.6));
        bits(sentence.heads).for_each(|head| add(Feature::BelongingConcept, head, 1, 0.6));
        let marks = tokens[0].marks & (LINE | ALL_CAPS);
        add(Feature::BelongingShape, tokens.len().ilog2(), marks.into(), 0.5);
        add(Feature::BelongingShape, 99, sentence.is_syntax.into(), 1.0);
    }
}
