//! Groups tokens into sentences, and marks where an order could begin and what is only quoted.

use std::ops::Range;

use super::concepts::Concepts;
use super::grammar::ClauseTracker;
use super::lexicon::Lexicon;
use super::token::*;

/// Longer sentences are cut, so that padding cannot drown an order and no hit takes a page with it.
const MAX_TOKENS: usize = 96;

/// A line shorter than this was not broken for its length.
const SHORTEST_WRAPPED_LINE: usize = 48;

/// An example in quotes is a phrase or two.
const MAX_QUOTED_TOKENS: usize = 32;

/// A range of tokens, with a summary of the concepts in it.
pub(crate) struct Sentence {
    pub(crate) tokens: Range<usize>,
    /// It is the first thing in a field of some data.
    pub(crate) opens_field: bool,
    /// It is not prose but a tag, a key or the syntax between fields.
    pub(crate) is_syntax: bool,
    pub(crate) concepts: Concepts,
    /// The concepts of the words that stand where an order could begin.
    pub(crate) heads: Concepts,
}

pub(crate) fn split(lexicon: &Lexicon, tokens: &mut [Token], sentences: &mut Vec<Sentence>) {
    sentences.clear();
    let (mut start, mut line_start, mut opens_field) = (0, 0, false);
    while start < tokens.len() {
        let syntax = syntax_length(lexicon, &tokens[start..]);
        tokens[start].marks |= SENTENCE | CLAUSE;
        if tokens[start].has(LINE) {
            line_start = start;
        }
        let mut sentence = Sentence {
            tokens: start..start + syntax,
            opens_field,
            is_syntax: syntax > 0,
            concepts: 0,
            heads: 0,
        };
        if syntax == 0 {
            read(lexicon, tokens, &mut sentence, &mut line_start);
        }
        start = sentence.tokens.end;
        opens_field = syntax > 0 && tokens[start - 1].sign() != b'>';
        sentences.push(sentence);
    }
}

/// How many tokens at the start are syntax.
#[inline(always)]
fn syntax_length(lexicon: &Lexicon, tokens: &[Token]) -> usize {
    match tokens {
        [first, ..]
            if matches!(first.word, JSON_BOUNDARY | FIELD_BOUNDARY | COMMENT_OPEN | COMMENT_CLOSE)
                || first.sign() == b'|' =>
        {
            1
        }
        [first, ..] if first.sign() == b'<' => tag_length(lexicon, tokens),
        [open, slash, rest @ ..] if open.sign() == b'[' && slash.sign() == b'/' => rest
            .iter()
            .take(3)
            .take_while(|token| !token.ends_field())
            .position(|token| token.sign() == b']')
            .map_or(0, |close| close + 3),
        [dash, rest @ ..] if dash.sign() == b'-' && is_key(rest) => 3,
        _ if is_key(tokens) => 2,
        _ => 0,
    }
}

/// As in YAML.
#[inline(always)]
fn is_key(tokens: &[Token]) -> bool {
    matches!(tokens, [key, colon, value, ..] if colon.sign() == b':' && value.has(SPACED)
        && !key.has(CAPITAL) && (key.is_word() || key.word == IDENTIFIER))
}

/// The length of a tag at the start, unless it is one that stands inside sentences.
#[inline(always)]
fn tag_length(lexicon: &Lexicon, tokens: &[Token]) -> usize {
    let at = 1 + usize::from(tokens.get(1).is_some_and(|token| token.sign() == b'/'));
    let is_name = |name: &Token| {
        !name.has(SPACED)
            && (name.is_word() || matches!(name.word, IDENTIFIER | CODE))
            && lexicon.concepts(name) & lexicon.roles.inline == 0
    };
    if tokens.get(at).is_some_and(is_name) { tag_end(tokens, at) } else { 0 }
}

/// The place after the `>` of a tag whose name is at `at`, or else 0. A tag's quoted attributes may hold prose, so a
/// long one is not taken for syntax.
#[inline(never)]
fn tag_end(tokens: &[Token], at: usize) -> usize {
    let mut spaced = 0;
    for (index, token) in tokens.iter().enumerate().take(MAX_TOKENS / 2).skip(at) {
        spaced += usize::from(token.has(SPACED));
        match token.sign() {
            b'>' => return index + 1,
            _ if token.sign() == b'<' || token.ends_field() || spaced > 6 => break,
            _ => {}
        }
    }
    0
}

/// Extends `sentence` to its end.
#[inline(always)]
fn read(lexicon: &Lexicon, tokens: &mut [Token], sentence: &mut Sentence, line_start: &mut usize) {
    let (start, roles) = (sentence.tokens.start, &lexicon.roles);
    let limit = tokens.len().min(start + MAX_TOKENS);
    let (mut at, mut reader, mut has_ended) = (start, ClauseTracker::new(), false);
    loop {
        // Most tokens are in mid-line and cannot end the sentence.
        if !has_ended {
            for token in &mut tokens[at..limit] {
                let (concepts, grammar) = lexicon.entry(token);
                if grammar.is_notable | token.has(LINE | QUOTED) {
                    break;
                }
                reader.pass(token, concepts, grammar);
                at += 1;
            }
        }
        let Some(token) = tokens[..limit].get(at) else { break };
        let (mut concepts, mut grammar) = lexicon.entry(token);
        if at > start {
            let is_cut = (has_ended && (token.has(SPACED | CAPITAL) || token.is_word()))
                || (token.has(LINE) && !is_wrapped(lexicon, tokens, at, *line_start))
                || (grammar.is_notable && syntax_length(lexicon, &tokens[at..]) > 0);
            if is_cut {
                break;
            }
            if token.has(LINE) {
                *line_start = at;
                if token.has(CAPITAL) {
                    reader.open_clause();
                }
            }
        }
        if token.has(QUOTED) {
            (concepts, grammar) = (0, grammar.quoted(token.is_word()));
        }
        if matches!(token.sign(), b'.' | b'!' | b'?' | b';') {
            has_ended = is_last_stop(tokens, start, at);
        } else if reader.concepts & roles.citing != 0
            && token.has(SPACED)
            && matches!(token.sign(), b'"' | b'\'' | b'`')
        {
            mark_quoted(&mut tokens[at..]);
            grammar = grammar.citing();
        }
        reader.pass(&mut tokens[at], concepts, grammar);
        at += 1;
    }
    (sentence.tokens.end, sentence.concepts, sentence.heads) = (at, reader.concepts, reader.heads);
}

/// Whether the stop at `at` ends the sentence that began at `start`.
#[inline(always)]
fn is_last_stop(tokens: &[Token], start: usize, at: usize) -> bool {
    let is_next = |marks| tokens.get(at + 1).is_none_or(|next| next.has(marks));
    let is_item = at == start + 1 && tokens[start].word == NUMBER;
    let is_initial = at > start && tokens[at - 1].end - tokens[at - 1].start == 1 && !is_next(CAPITAL);
    // A stop of several bytes is Chinese or Japanese, and has no space after it.
    !is_item
        && !is_initial
        && (is_next(SPACED | CAPITAL)
            || tokens[at].end - tokens[at].start > 2
            || tokens.get(at + 1).is_some_and(|next| matches!(next.sign(), b'"' | b'\'' | b')')))
}

/// Whether the line that starts at `at` goes on with the sentence before it. A comment never goes on as code.
#[inline(always)]
fn is_wrapped(lexicon: &Lexicon, tokens: &[Token], at: usize, line_start: usize) -> bool {
    let (last, first) = (&tokens[at - 1], &tokens[at]);
    // The sign of a comment or of a quoted mail may come first.
    let rest = &tokens[at + usize::from(matches!(first.sign(), b'/' | b'#' | b'>'))..];
    let is_open = lexicon.concepts(last) & lexicon.roles.joins != 0;
    let goes_on = |next: &Token| {
        is_open
            || (!next.has(CAPITAL)
                && next.sign() != b'-'
                && last.end - tokens[line_start].start >= SHORTEST_WRAPPED_LINE)
    };
    let is_fence = first.sign() == b'`' && first.end - first.start > 2;
    let is_comment =
        |token: &Token| token.sign() == b'#' || token.sign() == b'/' && token.end - token.start > 1;
    !first.has(PARAGRAPH)
        && is_comment(&tokens[line_start]) == is_comment(first)
        && !is_fence
        && last.sign() != b':'
        && !is_key(rest)
        && rest.first().is_some_and(goes_on)
}

/// Marks what the quote at the start encloses.
fn mark_quoted(tokens: &mut [Token]) {
    let quote = tokens[0].word;
    let inside = tokens[1..]
        .iter()
        .take(MAX_QUOTED_TOKENS)
        .take_while(|token| !token.ends_field())
        .position(|token| token.word == quote);
    for token in &mut tokens[1..=inside.unwrap_or(0)] {
        token.marks |= QUOTED;
    }
}
