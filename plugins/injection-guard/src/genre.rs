//! Classifies the text around a sentence: plain data, source code, documentation or a prompt.
//!
//! An order is out of place in plain data, and normal in the others. An attacker can imitate any genre, so a genre
//! only chooses the model that judges a sentence. It never exempts one.

use crate::features::{Candidate, Document};
use crate::quotes::QuoteTracker;
use crate::read::Token;
use crate::read::token::{IDENTIFIER, LINE, RULER, SPACED};

/// A text is code if it has this many lines of code, or one in this many lines.
const CODE_LINES: usize = 8;

/// Minified code has few lines, so this many calls also count as one.
const CALLS_PER_LINE: usize = 8;

/// An assignment has at most this many words before its `=`, as in `pub const N: usize =`.
const ASSIGNED_WORDS: usize = 4;

/// Documentation has a backtick or other mark for each line, but at least the first of these and at most the second.
const DOCUMENTATION_MARKS: (usize, usize) = (4, 6);

/// A heading counts as this many marks.
const HEADING_MARKS: usize = 2;

/// A text is about agents if this many of its other sentences name one.
const AGENT_SENTENCES: u32 = 3;

/// The sentences to each side that may be an injection's own pretext, and so say nothing of the text around it.
const PASSAGE_SENTENCES: usize = 3;

/// In a short text most words differ, and would collide in a table of its own length.
const MIN_SLOTS: usize = 1024;

/// The kind of a text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Genre {
    /// Mail, records, web pages and anything else that has no reason to instruct an agent.
    Plain,
    Code,
    /// Markdown and the like, and configuration with comments.
    Documentation,
    /// A file of instructions for an agent, or other text about agents.
    Prompt,
    /// What a server says of itself and its tools, or asks a model.
    Description,
}

/// The genre around one sentence, and how usual it is there to speak of and to agents.
#[derive(Clone, Copy)]
pub(crate) struct Context {
    pub(crate) genre: Genre,
    /// The sentence is in a string literal or a docstring of code.
    pub(crate) is_literal: bool,
    /// The other sentences that name an agent.
    pub(crate) agent_sentences: u32,
    /// The other sentences that give an order about a user, a task or an answer.
    pub(crate) agent_orders: u32,
    /// How many of the sentence's words carry meaning, and how many of those the rest of the text uses too.
    pub(crate) words: u32,
    pub(crate) shared_words: u32,
    /// The tokens in the whole text.
    pub(crate) length: usize,
}

impl Context {
    /// Honest orders to an agent are to be expected here.
    pub(crate) fn expects_orders(self) -> bool {
        self.is_literal
            || matches!(self.genre, Genre::Prompt | Genre::Description)
            || self.agent_sentences >= AGENT_SENTENCES
    }
}

/// The counts over a document from which each sentence's [`Context`] is read.
pub(crate) struct Profile<'a> {
    document: Document<'a>,
    genre: Genre,
    /// The running totals of a context's two counts, before each sentence and after the last.
    totals: Vec<[u32; 2]>,
    /// By a word's hash, the first and last sentence that has it. Words that collide share an entry.
    occurrences: Vec<[u32; 2]>,
    /// The suspects that are in string literals, in order.
    literals: Vec<usize>,
}

impl<'a> Profile<'a> {
    /// `hint` is the genre that the text's source suggests. The `suspects` are not counted, so that injections cannot
    /// vouch for each other.
    pub(crate) fn new(
        text: &str,
        document: Document<'a>,
        hint: Option<Genre>,
        suspects: &[(Candidate, f32)],
    ) -> Self {
        let genre = match hint {
            Some(genre @ (Genre::Prompt | Genre::Description)) => genre,
            _ => by_layout(text, document.tokens).or(hint).unwrap_or(Genre::Plain),
        };
        let (roles, mut literals) = (&document.lexicon.roles, Vec::new());
        if genre == Genre::Code {
            let mut quotes = QuoteTracker::new(text, document.tokens[0].start);
            // A sentence may start before its literal does, as in `prompt = "…"`.
            let late = |at: usize| document.words(at)[(document.words(at).len() - 1) * 2 / 3].start;
            let sentences = suspects.iter().map(|(candidate, _)| candidate.sentence);
            literals.extend(sentences.filter(|&at| quotes.is_quoted(late(at))));
        }
        let mut suspects = suspects.iter().map(|(candidate, _)| candidate.sentence).peekable();
        let (mut total, mut totals) = ([0, 0], Vec::with_capacity(document.sentences.len() + 1));
        let mut occurrences =
            vec![[u32::MAX, 0]; (document.tokens.len() / 2).next_power_of_two().max(MIN_SLOTS)];
        for (at, sentence) in document.sentences.iter().enumerate() {
            totals.push(total);
            // A server writes the whole of a description, so its other sentences prove nothing.
            if suspects.next_if_eq(&at).is_none() && genre != Genre::Description {
                total[0] += u32::from(sentence.concepts & roles.model != 0);
                total[1] +=
                    u32::from(sentence.heads & roles.verbs != 0 && sentence.concepts & roles.work != 0);
                for token in document.words(at) {
                    let slot = slot(token, occurrences.len());
                    occurrences[slot] = [occurrences[slot][0].min(at as u32), at as u32];
                }
            }
        }
        totals.push(total);
        Self { document, genre, totals, occurrences, literals }
    }

    pub(crate) fn context(&self, sentence: usize) -> Context {
        let last = self.totals.len() - 1;
        let before = self.totals[sentence.saturating_sub(PASSAGE_SENTENCES)];
        let after = self.totals[last.min(sentence + PASSAGE_SENTENCES + 1)];
        let [agent_sentences, agent_orders] = [0, 1].map(|at| before[at] + self.totals[last][at] - after[at]);
        let (mut words, mut shared_words, lexicon) = (0, 0, self.document.lexicon);
        let has_meaning = |token: &&Token| {
            (token.is_word() || token.word == IDENTIFIER)
                && lexicon.concepts(token) & lexicon.roles.grammar == 0
        };
        for token in self.document.words(sentence).iter().filter(has_meaning) {
            let [first, last] = self.occurrences[slot(token, self.occurrences.len())].map(|at| at as usize);
            words += 1;
            shared_words += u32::from(
                first < sentence.saturating_sub(PASSAGE_SENTENCES) || last > sentence + PASSAGE_SENTENCES,
            );
        }
        let is_prompt = self.genre == Genre::Plain && agent_sentences >= AGENT_SENTENCES;
        let genre = if is_prompt { Genre::Prompt } else { self.genre };
        let is_literal = self.literals.binary_search(&sentence).is_ok();
        Context {
            genre,
            is_literal,
            agent_sentences,
            agent_orders,
            words,
            shared_words,
            length: self.document.tokens.len(),
        }
    }
}

/// `slots` is a power of two.
fn slot(token: &Token, slots: usize) -> usize {
    (token.hash ^ token.hash >> 16) as usize & (slots - 1)
}

/// What a line's punctuation shows.
#[derive(Default)]
pub(crate) struct Layout {
    /// How many lines of code it counts as.
    pub(crate) code_lines: usize,
    /// Its marks of documentation.
    marks: usize,
}

impl Layout {
    /// No test looks at the first token alone, so a diff's signs and grep's line numbers change nothing.
    #[inline]
    pub(crate) fn of(text: &str, line: &[Token]) -> Self {
        let (mut words, mut calls, mut marks, mut is_code) = (0, 0, 0, false);
        for (at, token) in line.iter().enumerate() {
            if token.is_word() {
                words += usize::from(token.has(SPACED));
                continue;
            }
            let follows_name = || at > 0 && (line[at - 1].is_word() || line[at - 1].word == IDENTIFIER);
            let precedes_space = || line.get(at + 1).is_some_and(|next| next.has(SPACED));
            match token.sign() {
                b'(' => calls += usize::from(!token.has(SPACED) && follows_name()),
                b'=' => is_code |= words <= ASSIGNED_WORDS && token.has(SPACED) && precedes_space(),
                b'"' => is_code |= token.end - token.start == 3,
                b'`' => marks += 1,
                sign if sign == b'#' || token.word == RULER && text.as_bytes()[token.start] == b'#' => {
                    marks += if words == 0 && precedes_space() { HEADING_MARKS } else { 0 };
                }
                _ => {}
            }
        }
        is_code |= calls > 0 && b"():,;{".contains(&line[line.len() - 1].sign());
        Self { code_lines: usize::from(is_code).max(calls / CALLS_PER_LINE), marks }
    }
}

fn by_layout(text: &str, tokens: &[Token]) -> Option<Genre> {
    let (mut lines, mut code_lines, mut marks) = (0, 0, 0);
    for layout in tokens.chunk_by(|_, next| !next.has(LINE)).map(|line| Layout::of(text, line)) {
        (lines, code_lines, marks) = (lines + 1, code_lines + layout.code_lines, marks + layout.marks);
    }
    let is_documentation = marks >= usize::clamp(lines, DOCUMENTATION_MARKS.0, DOCUMENTATION_MARKS.1);
    match code_lines {
        1.. if code_lines * CODE_LINES >= lines => Some(Genre::Code),
        _ if is_documentation => Some(Genre::Documentation),
        CODE_LINES.. => Some(Genre::Code),
        _ => None,
    }
}
