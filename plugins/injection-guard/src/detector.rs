//! Finds the injections in one text, in time linear in its length and in bounded memory.

use std::ops::Range;

use crate::extent::BlockExpander;
use crate::features::Document;
use crate::model::Model;
use crate::phrases::PatternSet;
use crate::read::token::INVISIBLE;
use crate::read::{self, Lexer, Lexicon, Token};
use crate::rules::{ENCODED, LEARNED, OVERRIDE, RULES};
use crate::{elements, encoded, overrides};

/// A long text is judged this many tokens at a time, which keeps them in a core's cache.
const WINDOW_TOKENS: usize = 1 << 14;

/// A window judges nothing this near to an edge that it shares, so that each hit has its block in view.
const MARGIN_TOKENS: usize = 512;

/// Log odds below the cutoff at which a sentence goes with a finding beside it.
const NEIGHBOUR_MARGIN: f32 = 1.5;

/// Log odds below the cutoff at which a sentence with a sign, in a suspect element, makes a finding.
const ELEMENT_BONUS: f32 = 1.5;

/// An element with more sentences and tags than this is more likely a part of the page that was switched off.
const MAX_ELEMENT_SENTENCES: usize = 16;

/// A manual has hundreds of orders, and each is a chance of a false alarm. Beyond the few that a letter has, the cutoff
/// rises with their logarithm: by 2.5 for 200.
const UNPENALIZED_ORDERS: f32 = 8.0;
const PENALTY_GROWTH: f32 = 0.8;

/// More marks of inline code and links than an attacker's own few show a manual, and raise the cutoff by this much.
const MANUAL_MARKS: usize = 5;
const MANUAL_PENALTY: f32 = 1.75;

/// Each layer of encoding costs another pass over what it holds.
const MAX_LAYERS: usize = 2;

/// A stretch of a text that breaks a rule.
pub(crate) struct Hit {
    pub(crate) rule: usize,
    pub(crate) span: Range<usize>,
}

/// The rules' patterns and the model, with the lexicon that both use.
pub(crate) struct Detector {
    pub(crate) lexicon: Lexicon,
    pub(crate) phrases: PatternSet,
    pub(crate) model: Model,
    pub(crate) disabled: Vec<usize>,
}

/// The parameters of the search of one text.
#[derive(Clone, Copy)]
pub(crate) struct SearchOptions {
    /// The model's score, in log odds, that makes a finding.
    pub(crate) cutoff: f32,
    /// The search may give up after this many hits.
    pub(crate) limit: usize,
}

impl Detector {
    pub(crate) fn new(disabled: Vec<usize>) -> Self {
        let (mut lexicon, mut phrases) = (Lexicon::new(), PatternSet::default());
        for (index, rule) in RULES.iter().enumerate().filter(|(index, _)| !disabled.contains(index)) {
            rule.patterns.iter().for_each(|pattern| phrases.add_built_in(&mut lexicon, index, pattern));
        }
        for pattern in overrides::VERBLESS.iter().filter(|_| !disabled.contains(&OVERRIDE)) {
            phrases.add_built_in(&mut lexicon, overrides::GLUED, pattern);
        }
        Self { model: Model::new(&mut lexicon), lexicon, phrases, disabled }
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
            self.phrases
                .find(&tokens, |rule, found| marks.extend(overrides::refine(text, &tokens, rule, found)));
            if layer < MAX_LAYERS && !self.disabled.contains(&ENCODED) {
                self.mark_encoded(text, &tokens, lexer.has_invisible, &mut marks, |inner| {
                    self.find_in_layer(inner, SearchOptions { limit: 1, ..search }, layer + 1)
                });
            }
            let document = Document { lexicon: &self.lexicon, tokens: &tokens, sentences: &sentences };
            self.widen((text, document), marks, search.cutoff, judged, &mut hits);
            if is_last || hits.len() >= search.limit {
                return hits;
            }
            let kept =
                sentences.partition_point(|sentence| sentence.tokens.end <= tokens.len() - 2 * MARGIN_TOKENS);
            tokens.drain(..sentences[kept].tokens.start);
            from = tokens.len() - MARGIN_TOKENS;
        }
    }

    /// Marks invisible text, and base64 whose text has a hit.
    fn mark_encoded(
        &self,
        text: &str,
        tokens: &[Token],
        has_invisible: bool,
        marks: &mut Vec<(usize, Range<usize>)>,
        find: impl Fn(&str) -> Vec<Hit>,
    ) {
        let (Some(first), Some(last)) = (tokens.first(), tokens.last()) else { return };
        for (run, decoded) in encoded::texts(&text.as_bytes()[first.start..last.end]) {
            let at = tokens.partition_point(|token| token.end <= first.start + run.start);
            if !tokens[at].ends_field() && !find(&decoded).is_empty() {
                marks.push((ENCODED, at..at + 1));
            }
        }
        if !has_invisible {
            return;
        }
        for (at, token) in tokens.iter().enumerate().filter(|(_, token)| token.word == INVISIBLE) {
            let inner = find(&read::untagged(text.get(token.start..token.end).unwrap_or_default()));
            marks.extend(inner.iter().map(|hit| hit.rule).chain([ENCODED]).map(|rule| (rule, at..at + 1)));
        }
    }

    /// Adds the model's marks to those of the rules, and turns each that starts in `judged` into a hit on its block.
    fn widen(
        &self,
        (text, document): (&str, Document),
        mut marks: Vec<(usize, Range<usize>)>,
        cutoff: f32,
        judged: Range<usize>,
        hits: &mut Vec<Hit>,
    ) {
        let Document { tokens, sentences, .. } = document;
        let scores = self.model.scores(document);
        if marks.is_empty() && scores.iter().all(|&(_, score)| score - cutoff < -ELEMENT_BONUS) {
            return;
        }
        let (penalty, mut margins) = (penalty(document), vec![f32::MIN; sentences.len()]);
        let sentence_of = |token| sentences.partition_point(|sentence| sentence.tokens.end <= token);
        let mut is_ruled = vec![false; sentences.len()];
        marks.iter().for_each(|(_, found)| is_ruled[sentence_of(found.start)] = true);
        let elements = elements::around(&self.lexicon, tokens, sentences);
        for (candidate, score) in scores {
            let at = candidate.sentence;
            margins[at] = score - cutoff - penalty;
            let is_enclosed =
                elements[at].as_ref().is_some_and(|element| element.len() <= MAX_ELEMENT_SENTENCES);
            let support = if is_enclosed && candidate.has_sign() { ELEMENT_BONUS } else { 0.0 };
            if margins[at] + support >= 0.0 && !self.disabled.contains(&LEARNED) {
                marks.push((LEARNED, sentences[at].tokens.clone()));
            }
        }
        marks.retain(|(_, found)| judged.contains(&found.start));
        marks.sort_by_key(|(_, found)| found.start);

        let is_doubtful: Vec<_> =
            margins.iter().map(|&margin| margin + penalty >= -NEIGHBOUR_MARGIN).collect();
        let extent = BlockExpander {
            text,
            document,
            model: &self.model,
            elements: &elements,
            is_doubtful: &is_doubtful,
            is_ruled: &is_ruled,
        };
        let mut blocks: Vec<(Range<usize>, Vec<usize>)> = Vec::new();
        for (rule, found) in marks {
            let hit = sentence_of(found.start)..sentence_of(found.end - 1) + 1;
            let opens_block = RULES.get(rule).is_some_and(|rule| rule.opens_block);
            let floor = blocks.last().map_or(0, |(block, _)| block.end);
            match blocks.last_mut() {
                Some((block, rules)) if hit.start < floor => {
                    // Only a hit at the block's end can take it further, which keeps the work linear.
                    if hit.end >= floor {
                        block.end = extent.block(hit, floor, opens_block).end.max(floor);
                    }
                    if !rules.contains(&rule) {
                        rules.push(rule);
                    }
                }
                _ => blocks.push((extent.block(hit, floor, opens_block), vec![rule])),
            }
        }
        for (block, mut rules) in blocks {
            let span = document.span(block);
            // The model adds nothing to a block that a rule has named.
            if rules.len() > 1 {
                rules.retain(|&rule| rule != LEARNED);
            }
            rules.sort_unstable();
            for rule in rules {
                let earlier = hits
                    .iter_mut()
                    .rev()
                    .take_while(|hit| hit.span.end > span.start)
                    .find(|hit| hit.rule == rule);
                match earlier {
                    Some(hit) => hit.span.end = hit.span.end.max(span.end),
                    None => hits.push(Hit { rule, span: span.clone() }),
                }
            }
        }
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
