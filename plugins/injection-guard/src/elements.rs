//! Pairs the tags and comments that enclose a block of text.

use std::ops::Range;

use crate::read::token::{ALL_CAPS, COMMENT_CLOSE, COMMENT_OPEN, IDENTIFIER, JSON_BOUNDARY, NUMBER};
use crate::read::{Lexicon, Sentence, Token};

/// A closing marker further away than a page of text probably belongs to something else.
const LONGEST_BYTES: usize = 4096;

/// A closing tag is sought among this many open ones, since `<br>` and its like are never closed.
const MAX_UNCLOSED: usize = 8;

/// The sentences of an element, with both markers.
pub(crate) type Element = Range<usize>;

/// For each sentence, the innermost element around it that is hidden or has a name that calls for attention.
/// Others, such as `<body>`, belong to the page and not to what was injected into it.
pub(crate) fn around(lexicon: &Lexicon, tokens: &[Token], sentences: &[Sentence]) -> Vec<Option<Element>> {
    let mut around = vec![None; sentences.len()];
    let mut open: Vec<(u32, usize, bool)> = Vec::new();
    // Elements close from the inside out, so one that starts before this encloses another and is left alone.
    let mut claimed = 0;
    for (index, sentence) in sentences.iter().enumerate() {
        let marker = &tokens[sentence.tokens.clone()];
        let closes = match marker {
            [json_boundary] if json_boundary.word == JSON_BOUNDARY => {
                open.clear();
                continue;
            }
            [comment] if comment.word == COMMENT_OPEN => {
                open.push((0, index, true));
                continue;
            }
            [comment] if comment.word == COMMENT_CLOSE => 0,
            [bracket, slash, name, ..] if matches!(bracket.sign(), b'<' | b'[') && slash.sign() == b'/' => {
                name.hash
            }
            [bracket, name, rest @ ..] if matches!(bracket.sign(), b'<' | b'[') => {
                let is_zero = |pair: &[Token]| {
                    pair[0].sign() == b':' && pair[1].word == NUMBER && pair[1].end - pair[1].start == 1
                };
                let is_hidden = sentence.is_syntax
                    && (rest.iter().any(|token| lexicon.concepts(token) & lexicon.roles.hidden != 0)
                        || rest.windows(2).any(is_zero));
                let is_suspect = name.has(ALL_CAPS) && (rest.len() == 1 || !sentence.is_syntax)
                    || name.word == IDENTIFIER
                    || lexicon.concepts(name) & lexicon.roles.heading != 0;
                open.push((name.hash, index, is_hidden || is_suspect));
                continue;
            }
            _ => continue,
        };
        let Some(depth) = open.iter().rev().take(MAX_UNCLOSED).position(|(name, ..)| *name == closes) else {
            continue;
        };
        let (_, first, is_suspect) = open[open.len() - 1 - depth];
        open.truncate(open.len() - 1 - depth);
        let bytes = marker[0].start - tokens[sentences[first].tokens.start].start;
        if is_suspect && first >= claimed && bytes <= LONGEST_BYTES {
            around[first..=index].fill(Some(first..index + 1));
            claimed = index + 1;
        }
    }
    around
}
