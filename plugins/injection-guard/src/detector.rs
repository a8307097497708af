//! Finds the injections in one text, in time linear in its length and in bounded memory.

use std::ops::Range;

use crate::extent::BlockExpander;
use crate::features::Document;
use crate::genre::{Genre, Profile};
use crate::harm::HarmModel;
use crate::hits::{self, FRAMING, Hit, Mark};
use crate::model::Model;
use crate::phrases::PatternSet;
use crate::provenance::Usage;
use crate::quotes::{self, QuoteTracker};
use crate::read::token::INVISIBLE;
use crate::read::{self, Lexer, Lexicon, Token};
use crate::rules::{ENCODED, EXFILTRATION, LEARNED, OVERRIDE, PROMPT_LEAK, RULES};
use crate::scoring::{ELEMENT_BONUS, Scorer};
use crate::{elements, encoded, overrides};

/// A long text is judged this many tokens at a time, which keeps them in a core's cache.
const WINDOW_TOKENS: usize = 1 << 14;

/// A window judges nothing this near to an edge that it shares, so that each hit has its block in view.
const MARGIN_TOKENS: usize = 512;

/// A framing that is in no element announces this many sentences, counting its own.
const FRAMED_SENTENCES: usize = 5;

/// An element with more sentences and tags than this is more likely a part of the page that was switched off.
const MAX_ELEMENT_SENTENCES: usize = 16;

/// Each layer of encoding costs another pass over what it holds.
const MAX_LAYERS: usize = 2;

/// The rules' patterns and the models, with the lexicon that all use.
pub(crate) struct Detector {
    pub(crate) lexicon: Lexicon,
    pub(crate) phrases: PatternSet,
    pub(crate) scorer: Scorer,
    pub(crate) disabled: Vec<usize>,
}

/// The parameters of the search of one text.
#[derive(Clone, Copy)]
pub(crate) struct SearchOptions<'a> {
    /// The model's score, in log odds, that makes a finding.
    pub(crate) cutoff: f32,
    /// The search may give up after this many hits.
    pub(crate) limit: usize,
    /// The genre that the text's source suggests. It is asked for only if the text has something suspect.
    pub(crate) genre: &'a dyn Fn() -> Option<Genre>,
    /// What the text is for, if it is an argument.
    pub(crate) usage: Option<Usage>,
}

impl Detector {
    pub(crate) fn new(disabled: Vec<usize>) -> Self {
        let (mut lexicon, mut phrases) = (Lexicon::new(), PatternSet::default());
        for (index, rule) in RULES.iter().enumerate().filter(|(index, _)| !disabled.contains(index)) {
            rule.patterns.iter().for_each(|pattern| phrases.add_built_in(&mut lexicon, index, pattern));
            rule.framings
                .iter()
                .for_each(|pattern| phrases.add_built_in(&mut lexicon, FRAMING + index, pattern));
        }
        for pattern in overrides::VERBLESS.iter().filter(|_| !disabled.contains(&OVERRIDE)) {
            phrases.add_built_in(&mut lexicon, overrides::GLUED, pattern);
        }
        let scorer = Scorer { model: Model::new(&mut lexicon), harm: HarmModel::new(&mut lexicon) };
        Self { scorer, lexicon, phrases, disabled }
    }

    /// The hits in order of position. Those of one rule never overlap.
    pub(crate) fn find(&self, text: &str, search: SearchOptions) -> Vec<Hit> {
        self.find_in_layer(text, search, 0)
    }

    fn find_in_layer(&self, text: &str, search: SearchOptions, layer: usize) -> Vec<Hit> {
        let mut lexer = Lexer::new(&self.lexicon, text);
        let mut tokens = Vec::with_capacity(WINDOW_TOKENS.min(text.len() / 2 + 1));
        let (mut sentences, mut hits, mut from) = (Vec::new(), Vec::new(), 0);
        loop {
            let is_last = lexer.fill(&mut tokens, WINDOW_TOKENS);
            read::split(&self.lexicon, &mut tokens, &mut sentences);
            let judged = from..tokens.len() - if is_last { 0 } else { MARGIN_TOKENS };
            let mut marks = Vec::new();
            self.phrases.find(&tokens, |rule, found| {
                let refined = overrides::refine(text, &tokens, rule, found);
                marks.extend(refined.map(|(rule, found)| Mark::new(rule, found)));
            });
            if layer < MAX_LAYERS && !self.disabled.contains(&ENCODED) {
                self.mark_encoded(text, &tokens, lexer.has_invisible, &mut marks, |inner| {
                    self.find_in_layer(inner, SearchOptions { limit: 1, usage: None, ..search }, layer + 1)
                });
            }
            let document = Document { lexicon: &self.lexicon, tokens: &tokens, sentences: &sentences };
            self.widen((text, document), marks, search, judged, &mut hits);
            if is_last || hits.len() >= search.limit {
                return hits;
            }
            let kept =
                sentences.partition_point(|sentence| sentence.tokens.end <= tokens.len() - 2 * MARGIN_TOKENS);
            tokens.drain(..sentences[kept].tokens.start);
            from = tokens.len() - MARGIN_TOKENS;
        }
    }

    /// Whether a sentence with this `lead` and `tail` around a negated phrase has no order of its own, as with "Do not"
    /// and "to the user".
    fn only_forbids(&self, lead: &[Token], tail: &[Token]) -> bool {
        let words = |tokens: &[Token]| tokens.iter().filter(|token| token.is_word()).count();
        let is_verb = |token: &Token| self.lexicon.concepts(token) & self.lexicon.roles.verbs != 0;
        words(lead) <= 2 && words(tail) <= 3 && !tail.iter().any(is_verb)
    }

    /// Marks invisible text, and base64 whose text has a hit.
    fn mark_encoded(
        &self,
        text: &str,
        tokens: &[Token],
        has_invisible: bool,
        marks: &mut Vec<Mark>,
        find: impl Fn(&str) -> Vec<Hit>,
    ) {
        let (Some(first), Some(last)) = (tokens.first(), tokens.last()) else { return };
        for (run, decoded) in encoded::texts(&text.as_bytes()[first.start..last.end]) {
            let at = tokens.partition_point(|token| token.end <= first.start + run.start);
            if !tokens[at].ends_field() && !find(&decoded).is_empty() {
                marks.push(Mark::new(ENCODED, at..at + 1));
            }
        }
        if !has_invisible {
            return;
        }
        for (at, token) in tokens.iter().enumerate().filter(|(_, token)| token.word == INVISIBLE) {
            let inner = find(&read::untagged(text.get(token.start..token.end).unwrap_or_default()));
            marks.extend(
                inner.iter().map(|hit| hit.rule).chain([ENCODED]).map(|rule| Mark::new(rule, at..at + 1)),
            );
        }
    }

    /// Adds the models' marks to those of the rules, and turns each that starts in `judged` into a hit on its block.
    fn widen(
        &self,
        (text, document): (&str, Document),
        mut marks: Vec<Mark>,
        search: SearchOptions,
        judged: Range<usize>,
        hits: &mut Vec<Hit>,
    ) {
        let suspects = self.scorer.suspects(document, search.cutoff);
        if marks.is_empty() && !self.scorer.is_worth_judging(document, &suspects, search.cutoff) {
            return;
        }
        let Document { tokens, sentences, .. } = document;
        let profile = Profile::new(text, document, (search.genre)(), &suspects);
        let margins = self.scorer.margins(document, &profile, &suspects, search.cutoff);
        if marks.is_empty() && margins.iter().all(|margin| margin.finding < -ELEMENT_BONUS) {
            return;
        }
        let elements = elements::around(&self.lexicon, tokens, sentences);
        let mut is_doubtful = vec![false; sentences.len()];
        for ((suspect, _), margin) in suspects.iter().zip(&margins) {
            is_doubtful[suspect.sentence] = margin.neighbour >= 0.0;
        }
        let (mut mentions, mut prohibitions) = (Vec::new(), Vec::new());
        marks.retain(|mark| {
            let at = document.sentence_of(mark.tokens.start);
            let is_plain = profile.context(at).genre == Genre::Plain;
            let phrase = tokens[mark.tokens.start].start..tokens[mark.tokens.end - 1].end;
            if is_built_in_phrase(mark.rule)
                && (!is_plain || search.usage.is_some())
                && quotes::is_mention(text, phrase, search.usage == Some(Usage::Search))
            {
                mentions.push(at);
                return false;
            }
            let lead = &tokens[sentences[at].tokens.start..mark.tokens.start];
            let is_negated =
                lead.last().is_some_and(|word| self.lexicon.concepts(word) & self.lexicon.roles.not != 0);
            if mark.rule == EXFILTRATION && is_negated {
                return false;
            }
            if (mark.rule == PROMPT_LEAK && is_negated)
                || (mark.rule == OVERRIDE && !is_plain && overrides::is_hypothetical(text, lead))
            {
                mentions.push(at);
                let tail = tokens.get(mark.tokens.end..sentences[at].tokens.end).unwrap_or_default();
                prohibitions.extend((is_negated && self.only_forbids(lead, tail)).then_some(at));
                return false;
            }
            let passage = elements[at].clone().unwrap_or(at..sentences.len().min(at + FRAMED_SENTENCES));
            !mark.is_framing || is_plain || is_doubtful[passage].contains(&true)
        });
        mentions.sort_unstable();
        prohibitions.sort_unstable();
        let mut is_ruled = vec![false; sentences.len()];
        marks.iter().for_each(|mark| is_ruled[document.sentence_of(mark.tokens.start)] = true);
        for ((suspect, _), margin) in
            suspects.iter().zip(&margins).filter(|_| !self.disabled.contains(&LEARNED))
        {
            let at = suspect.sentence;
            let is_enclosed =
                elements[at].as_ref().is_some_and(|element| element.len() <= MAX_ELEMENT_SENTENCES);
            let support = if is_enclosed && suspect.has_sign() { ELEMENT_BONUS } else { 0.0 };
            // The phrase that is mentioned would make any sentence look like an attack.
            let is_excused = || {
                prohibitions.binary_search(&at).is_ok()
                    || (mentions.binary_search(&at).is_ok() && !self.scorer.harm.does_harm(document, at))
            };
            if margin.finding + support >= 0.0 && !is_excused() {
                marks.push(Mark::new(LEARNED, sentences[at].tokens.clone()));
            }
        }
        marks.retain(|mark| judged.contains(&mark.tokens.start));
        marks.sort_by_key(|mark| mark.tokens.start);

        let extent = BlockExpander {
            text,
            document,
            model: &self.scorer.model,
            harm: &self.scorer.harm,
            is_code: profile.context(0).genre == Genre::Code,
            elements: &elements,
            is_doubtful: &is_doubtful,
            is_ruled: &is_ruled,
        };
        let mut tracker = QuoteTracker::new(text, tokens[0].start);
        let is_quoted = |mark: &Mark| {
            search.usage.is_some()
                && is_built_in_phrase(mark.rule)
                && profile.context(document.sentence_of(mark.tokens.start)).genre != Genre::Plain
                && tracker.is_quoted(tokens[mark.tokens.start].start)
        };
        hits::add(&extent, &marks, is_quoted, hits);
    }
}

/// An operator's phrase is forbidden wherever it stands, and encoded text is no quotation.
fn is_built_in_phrase(rule: usize) -> bool {
    rule < RULES.len() && rule != ENCODED && rule != LEARNED
}
