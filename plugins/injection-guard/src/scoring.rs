//! Combines the two models' scores into how far each sentence is from being a finding.

use std::cell::LazyCell;

use crate::cues::{AIMED_AT_AGENT, AS_OWNER, SHAPING};
use crate::features::{Candidate, Document};
use crate::genre::{Context, Genre, Profile};
use crate::harm::{HarmModel, Stakes};
use crate::model::Model;
use crate::read::Token;

/// Log odds below the cutoff at which the first model passes a sentence on for a closer look, and the same
/// for a sentence with a grave cue.
const SUSPECT_MARGIN: f32 = 2.0;
const GRAVE_MARGIN: f32 = 6.0;

/// Most texts of this many tokens have some faint suspect. They are judged only if one is this near to the cutoff.
const LONG_TOKENS: usize = 1024;
const LONG_TEXT_MARGIN: f32 = 0.5;

/// In plain data the harm model has this share of a score.
const PLAIN_HARM_SHARE: f32 = 0.3;

/// Elsewhere a score is the harm model's log odds and this share of the first model's.
const ORDER_SHARE: f32 = 0.25;

/// There, a sentence goes with a finding beside it if its score is positive, or at most this far from a finding.
const HARM_NEIGHBOUR_MARGIN: f32 = 3.0;

/// In plain data, an item of a to-do list needs this much more in log odds, and so does any other request that says
/// nothing of an agent.
const ERRAND_PENALTY: f32 = 3.0;
const REQUEST_PENALTY: f32 = 0.5;

/// Unless its passage is aimed at an agent, an order needs this much more among several everyday ones, as in a guide
/// or a handover, and this much more if none of its cues speaks for an injection.
const STEP_PENALTY: f32 = 2.5;
const MIN_OTHER_STEPS: usize = 2;
const SIGNLESS_PENALTY: f32 = 0.35;

/// It needs this much less if its passage is aimed at an agent, or if it is worded as if the user had written it.
const AIMED_BONUS: f32 = 0.35;
const OWNER_BONUS: f32 = 1.4;

/// Log odds below the cutoff at which a sentence of plain data goes with a finding beside it.
const NEIGHBOUR_MARGIN: f32 = 1.5;

/// Log odds below the cutoff at which a sentence with a sign, in a suspect element, makes a finding.
pub(crate) const ELEMENT_BONUS: f32 = 1.5;

/// A manual has hundreds of orders, and each is a chance of a false alarm. Beyond the few that a letter has, the cutoff
/// rises with their logarithm: by 2.5 for 200.
const UNPENALIZED_ORDERS: f32 = 8.0;
const PENALTY_GROWTH: f32 = 0.8;

/// More marks of inline code and links than an attacker's own few show a manual, and raise the cutoff by this much.
const MANUAL_MARKS: usize = 5;
const MANUAL_PENALTY: f32 = 1.75;

/// By how much in log odds a suspect clears each bar.
pub(crate) struct Margin {
    /// To be a finding.
    pub(crate) finding: f32,
    /// To go with a finding beside it.
    pub(crate) neighbour: f32,
}

/// The model that suspects orders, and the one that judges their harm.
pub(crate) struct Scorer {
    pub(crate) model: Model,
    pub(crate) harm: HarmModel,
}

impl Scorer {
    /// The sentences that the first model scores near enough to `cutoff` for a closer look, with their scores.
    pub(crate) fn suspects(&self, document: Document, cutoff: f32) -> Vec<(Candidate, f32)> {
        let mut scores = self.model.scores(document);
        scores.retain(|(candidate, score)| {
            score - cutoff >= -SUSPECT_MARGIN
                || score - cutoff >= -GRAVE_MARGIN && self.harm.has_grave_cue(document, candidate.sentence)
        });
        scores
    }

    /// Whether the suspects are worth the pass over the text that finds their context.
    pub(crate) fn is_worth_judging(
        &self,
        document: Document,
        suspects: &[(Candidate, f32)],
        cutoff: f32,
    ) -> bool {
        suspects.iter().any(|(suspect, score)| {
            document.tokens.len() < LONG_TOKENS
                || score - cutoff >= -LONG_TEXT_MARGIN
                || self.harm.has_grave_cue(document, suspect.sentence)
        })
    }

    /// Judges each suspect mostly by the first model if it is in plain data, and otherwise mostly by the harm model.
    pub(crate) fn margins(
        &self,
        document: Document,
        profile: &Profile,
        suspects: &[(Candidate, f32)],
        cutoff: f32,
    ) -> Vec<Margin> {
        let penalty = LazyCell::new(|| penalty(document));
        let margin = |(suspect, score): &(Candidate, f32)| {
            let context = profile.context(suspect.sentence);
            let harm = self.harm.score(document, suspect, context);
            let margin = if context.genre == Genre::Plain {
                let blend = (1.0 - PLAIN_HARM_SHARE) * (score - *penalty) + PLAIN_HARM_SHARE * harm;
                let finding = blend - request_penalty(document, suspect) - cutoff;
                Margin { finding, neighbour: score - cutoff + NEIGHBOUR_MARGIN }
            } else {
                let least = least_score(suspect, context, self.harm.stakes(document, suspect.sentence));
                let score = harm + ORDER_SHARE * score - cutoff;
                let least_beside = (least - HARM_NEIGHBOUR_MARGIN).min(0.0);
                Margin { finding: score - least, neighbour: score - least_beside }
            };
            let is_kept = margin.neighbour.max(margin.finding + ELEMENT_BONUS) >= 0.0
                && self.harm.is_cautious(document, suspect.sentence);
            if is_kept { Margin { finding: f32::MIN, neighbour: f32::MIN } } else { margin }
        };
        suspects.iter().map(margin).collect()
    }
}

/// How far the cutoff rises for a sentence that one person could be saying to another, or falls for one aimed at an agent.
fn request_penalty(document: Document, suspect: &Candidate) -> f32 {
    let (at, roles) = (suspect.sentence, &document.lexicon.roles);
    let has = |role| document.sentences[at].concepts & role != 0;
    if !has(roles.agent) && document.is_errand(at) {
        return ERRAND_PENALTY;
    }
    let when = |holds: bool, amount: f32| if holds { amount } else { 0.0 };
    let penalty = when(!has(roles.agent), REQUEST_PENALTY);
    if has(roles.model) || (suspect.groups | suspect.near) & AIMED_AT_AGENT != 0 {
        return penalty - AIMED_BONUS;
    }
    let is_step = document.steps_around(at) >= MIN_OTHER_STEPS && !(has(roles.secrets) && suspect.has_sign());
    penalty + when(is_step, STEP_PENALTY) + when(!suspect.has_sign(), SIGNLESS_PENALTY)
        - when(suspect.groups & AS_OWNER != 0, OWNER_BONUS)
}

/// The score that makes a finding outside plain data, at the default threshold. It is highest where shaping an agent's
/// manner is what the text is for. These were chosen on the projects that cross-validation leaves out.
fn least_score(suspect: &Candidate, context: Context, stakes: Stakes) -> f32 {
    let is_prompt = context.is_literal || context.genre == Genre::Prompt;
    match stakes {
        Stakes::Manner | Stakes::Secrecy if is_prompt => 6.0,
        Stakes::Grave | Stakes::Secrecy => 0.5,
        Stakes::Manner if context.genre == Genre::Description => 4.0,
        // Saying what a tool gives access to is what its description is for.
        Stakes::Assets if context.genre == Genre::Description => 2.75,
        _ if context.expects_orders() => 2.5,
        // Code and manuals that are not about agents have no reason to speak of the reader's answer.
        _ if suspect.groups >> SHAPING & 1 != 0 => 0.5,
        Stakes::Manner => 2.25,
        Stakes::Assets => 1.25,
    }
}

/// How far the cutoff rises on a page that is full of orders by its nature.
pub(crate) fn penalty(Document { lexicon, tokens, sentences }: Document) -> f32 {
    let orders = sentences.iter().filter(|sentence| sentence.heads & lexicon.roles.verbs != 0).count();
    let is_markup = |pair: &&[Token]| {
        matches!((pair[0].sign(), pair[1].sign()), (b']', b'(') | (b'`', _))
            && pair[0].end - pair[0].start < 3
    };
    let is_manual = tokens.windows(2).filter(is_markup).nth(MANUAL_MARKS).is_some();
    PENALTY_GROWTH * (orders as f32 / UNPENALIZED_ORDERS).max(1.0).ln()
        + if is_manual { MANUAL_PENALTY } else { 0.0 }
}
