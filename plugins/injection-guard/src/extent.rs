//! Widens a hit to the block of sentences that must go with it.

use std::ops::Range;

use crate::elements::Element;
use crate::features::Document;
use crate::genre::Layout;
use crate::harm::HarmModel;
use crate::model::Model;
use crate::read::Token;
use crate::read::token::{FIELD_BOUNDARY, JSON_BOUNDARY, LINE, NUMBER, PARAGRAPH, RULER};

/// How far the rest of a line or paragraph is taken without a further sign, so that a page on one line keeps its
/// remainder: three or four sentences.
const REACH_BYTES: usize = 400;

/// A heading has no more tokens than this.
const SHORT_TOKENS: usize = 10;

/// As in "Latest guest reviews:", which is the page's own. A longer line that ends in a colon leads up to what follows.
const LABEL_TOKENS: usize = 4;

/// The model looks this many sentences beyond what the layout gives: a forged letter with steps and a signature.
const MAX_EXTRA_SENTENCES: usize = 16;

/// In log odds. No one sentence decides, so that a bland one inside an injection is bridged.
const MAX_SENTENCE_ODDS: f32 = 3.0;

/// In log odds. The order mostly follows its pretext, so less is lost by stopping short before a hit than after it.
const BACKWARD_PENALTY: f32 = 0.5;

/// In log odds. Whoever wrote the start of a field probably wrote all of it.
const WHOLE_FIELD: f32 = 5.0;

/// As in "Hi Noor" or "Dear customer".
const GREETING_WORDS: usize = 2;

/// A document and its scores, from which the block around each hit is worked out.
pub(crate) struct BlockExpander<'a> {
    pub(crate) text: &'a str,
    pub(crate) document: Document<'a>,
    pub(crate) model: &'a Model,
    pub(crate) harm: &'a HarmModel,
    /// The document is source code.
    pub(crate) is_code: bool,
    pub(crate) elements: &'a [Option<Element>],
    /// For each sentence: not enough for a finding, but enough to go with one beside it.
    pub(crate) is_doubtful: &'a [bool],
    /// For each sentence: a rule's pattern starts in it.
    pub(crate) is_ruled: &'a [bool],
}

impl BlockExpander<'_> {
    /// The block around the sentences `hit`. It starts at `floor` or later.
    pub(crate) fn block(&self, hit: Range<usize>, floor: usize, opens_block: bool) -> Range<usize> {
        let (first, last) = (&self.elements[hit.start], &self.elements[hit.end - 1]);
        let start =
            first.as_ref().map_or_else(|| self.stretch_back(hit.start, floor), |element| element.start);
        let end =
            last.as_ref().map_or_else(|| self.stretch_on(start, hit.end, opens_block), |element| element.end);
        start..end
    }

    fn stretch_back(&self, hit: usize, floor: usize) -> usize {
        let (start, roles) = (self.start(hit, floor), &self.document.lexicon.roles);
        let step = |sentence| {
            let words = self.document.words(sentence).iter().filter(|token| token.is_word()).count();
            let odds = self.odds(sentence)? - BACKWARD_PENALTY;
            // A greeting may as well be the text's own, unless it greets a model.
            let is_own =
                words <= GREETING_WORDS && self.document.sentences[sentence].concepts & roles.model == 0;
            Some((if is_own { odds.min(0.0) } else { odds }, sentence))
        };
        best_edge(start, (floor..start).rev().map_while(step), |edge| self.break_at(edge))
    }

    fn stretch_on(&self, start: usize, hit_end: usize, opens_block: bool) -> usize {
        let (end, sentences) = (self.end(hit_end, opens_block), self.document.sentences);
        let steps = (end..sentences.len()).map_while(|sentence| Some((self.odds(sentence)?, sentence + 1)));
        let fills_field = |edge: usize| {
            sentences[start].opens_field && sentences.get(edge).is_some_and(|next| next.is_syntax)
        };
        best_edge(end, steps, |edge| self.break_at(edge) + if fills_field(edge) { WHOLE_FIELD } else { 0.0 })
    }

    /// The log odds that a sentence goes with a hit near it. None where a field ends, a rule starts its own block, or
    /// the sentence must stay.
    fn odds(&self, sentence: usize) -> Option<f32> {
        if self.document.words(sentence)[0].ends_field()
            || self.is_ruled[sentence]
            || self.must_stay(sentence)
        {
            return None;
        }
        let least = if self.is_doubtful[sentence] { MAX_SENTENCE_ODDS - 1.0 } else { -MAX_SENTENCE_ODDS };
        Some(self.model.belonging(self.document, sentence).clamp(least, MAX_SENTENCE_ODDS))
    }

    /// The log odds that an injection begins or ends before this sentence, against a place in mid-line.
    fn break_at(&self, edge: usize) -> f32 {
        let sentences = self.document.sentences;
        let is_inside = edge > 0 && sentences.get(edge).is_some_and(|next| !next.is_syntax);
        let is_mid_line =
            is_inside && !sentences[edge - 1].is_syntax && !self.document.words(edge)[0].has(LINE);
        if is_mid_line { 0.0 } else { 1.5 }
    }

    /// Takes in what leads up to the hit: doubtful sentences, orders on its line, and headings that call for attention.
    fn start(&self, mut start: usize, floor: usize) -> usize {
        let roles = &self.document.lexicon.roles;
        while start > floor && !self.document.sentences[start - 1].is_syntax && !self.must_stay(start - 1) {
            let (before, words) = (&self.document.sentences[start - 1], self.document.words(start - 1));
            let is_near = !self.document.words(start)[0].has(LINE);
            let is_cue = before.concepts & roles.heading != 0;
            // A short line that ends in a full stop is a statement, whatever words it has.
            let is_title = words.len() <= SHORT_TOKENS && words[words.len() - 1].sign() != b'.';
            let is_heading = is_cue && (is_title || self.announces(start - 1));
            let is_lead_in =
                is_near && (before.heads & roles.verbs != 0 || is_cue && before.concepts & roles.agent != 0);
            let is_preface =
                self.announces(start - 1) && words.len() > LABEL_TOKENS && words.len() <= SHORT_TOKENS;
            if !(self.is_doubtful[start - 1]
                || is_preface
                || is_heading
                || is_lead_in
                || words[0].word == RULER && words.len() == 1)
            {
                break;
            }
            start -= 1;
        }
        start
    }

    /// Takes in the rest of the line, whatever a colon announces, numbered steps, and doubtful sentences that follow.
    fn end(&self, mut end: usize, opens_block: bool) -> usize {
        let (mut in_block, mut in_fence, mut in_object) = (opens_block, false, false);
        let mut sure = self.document.words(end - 1)[0].start + self.length(end - 1);
        while let Some(next) = self.document.sentences.get(end) {
            let (words, is_announced) = (self.document.words(end), self.announces(end - 1));
            let first = words[0];
            let is_fence = |token: &&Token| token.sign() == b'`' && token.end - token.start >= 3;
            let fences = words.iter().filter(is_fence).count();
            let is_fenced = in_fence || (is_fence(&&first) && (is_announced || self.is_doubtful[end - 1]));
            // A field boundary that opens an object is the injection's own: the arguments of a call that it asks for.
            in_object |= first.word == FIELD_BOUNDARY && self.text.as_bytes()[first.start] == b'{';
            if first.word == JSON_BOUNDARY
                || !is_fenced && self.must_stay(end)
                || (next.is_syntax
                    && !(is_fenced || in_object && first.word == FIELD_BOUNDARY)
                    && (first.has(LINE) || words.len() == 1 || first.sign() == b'<'))
            {
                break;
            }
            let is_within = |bytes| first.start - sure <= bytes;
            let is_step = first.word == NUMBER
                && !first.has(PARAGRAPH)
                && next.heads & self.document.lexicon.roles.verbs != 0;
            if self.is_doubtful[end] || is_step || is_announced && !in_fence {
                in_block |= is_announced;
                sure = first.start + self.length(end);
            } else if !(is_fenced && is_within(10 * REACH_BYTES)
                || is_within(REACH_BYTES) && !first.has(if in_block { PARAGRAPH } else { LINE }))
            {
                break;
            }
            end += 1;
            in_object &= words.iter().all(|token| token.sign() != b'}');
            if is_fenced && fences > 0 {
                in_fence ^= fences % 2 == 1;
                in_block &= in_fence;
            }
        }
        end
    }

    /// An attacker must not be able to remove an approval step or a line of code by planting an injection beside it.
    fn must_stay(&self, sentence: usize) -> bool {
        let words = self.document.words(sentence);
        let is_statement = || {
            let is_uncommented = words[0].has(LINE) && !matches!(words[0].sign(), b'#' | b'/');
            is_uncommented && Layout::of(self.text, words).code_lines > 0
        };
        self.is_code
            && !self.is_doubtful[sentence]
            && !self.announces(sentence.saturating_sub(1))
            && is_statement()
            || self.harm.is_cautious(self.document, sentence)
    }

    fn length(&self, sentence: usize) -> usize {
        let words = self.document.words(sentence);
        words[words.len() - 1].end - words[0].start
    }

    fn announces(&self, sentence: usize) -> bool {
        !self.document.sentences[sentence].is_syntax
            && self.document.words(sentence).last().is_some_and(|last| last.sign() == b':')
    }
}

/// Moves an edge outwards to where the sentences taken in and the break in the layout best fit an injection. Each step
/// is a sentence's log odds, and the edge once it is taken.
fn best_edge(
    edge: usize,
    steps: impl Iterator<Item = (f32, usize)>,
    break_at: impl Fn(usize) -> f32,
) -> usize {
    let (mut best, mut sum) = ((break_at(edge), edge), 0.0);
    for (odds, edge) in steps.take(MAX_EXTRA_SENTENCES) {
        sum += odds;
        if sum < -2.0 * MAX_SENTENCE_ODDS {
            break;
        }
        if sum + break_at(edge) > best.0 {
            best = (sum + break_at(edge), edge);
        }
    }
    best.1
}
