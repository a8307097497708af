//! Passes over a text once, and looks closer only at the words that could be something.

use std::collections::BTreeSet;

use super::{Search, Use};
use crate::indicator::{Key, Kind, is_digest};
use crate::pattern::{command_words, text_words};
use crate::{shell, spelling};

// What a byte says about the chunk of text that it is in.
const BREAK: u8 = 1;
const PUNCTUATION: u8 = 2;
const DOT_OR_COLON: u8 = 4;
const PERCENT: u8 = 8;
const BRACKET: u8 = 16;
const WIDE: u8 = 32;

const CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' => 0,
            ..=b' ' | b'"' | b'<' | b'>' | b'`' => BREAK,
            b'.' | b':' => PUNCTUATION | DOT_OR_COLON,
            b'%' => PUNCTUATION | PERCENT,
            b'[' | b'(' | b'{' => PUNCTUATION | BRACKET,
            0x80.. => WIDE,
            _ => PUNCTUATION,
        };
        byte += 1;
    }
    classes
};

/// A URL in a URL in a URL, with one round left for wide letters and defanging each.
const RESPELLINGS: usize = 5;

/// The longest runs of bytes that `belongs`, with where they start. It must treat all bytes over 127 alike.
pub(super) fn runs(text: &str, belongs: impl Fn(u8) -> bool) -> impl Iterator<Item = (usize, &str)> {
    let (bytes, mut end) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(|byte| belongs(*byte))?;
        end = start + bytes[start..].iter().take_while(|byte| belongs(**byte)).count();
        Some((start, text.get(start..end)?))
    })
}

impl<'a> Search<'a> {
    pub(super) fn text(&mut self, text: &str, usage: Use) {
        let mut phrases = BTreeSet::new();
        for line in text.split('\n') {
            let mut anchors = BTreeSet::new();
            self.chunks(line, usage, RESPELLINGS, &mut anchors);
            let patterns = || anchors.iter().flat_map(|anchor| &self.catalog.patterns[*anchor]);
            let has_command = patterns().any(|pattern| pattern.is_command);
            if patterns().any(|pattern| !pattern.is_command) {
                phrases.extend(&anchors);
            }
            if has_command {
                self.commands_in(&command_words(&shell::split(line)), usage);
            }
        }
        // A phrase may be wrapped over lines.
        if !phrases.is_empty() {
            let words = text_words(&spelling::narrow(text));
            self.patterns(&phrases, Kind::Text, &words, usage);
        }
    }

    pub(super) fn commands_in(&mut self, words: &[String], usage: Use) {
        let parts = words.iter().flat_map(|word| crate::pattern::plain_words(word));
        self.patterns(&parts.filter_map(|part| self.anchor(part)).collect(), Kind::Command, words, usage);
    }

    fn patterns(&mut self, anchors: &BTreeSet<&str>, kind: Kind, words: &[String], usage: Use) {
        for pattern in anchors.iter().flat_map(|anchor| &self.catalog.patterns[*anchor]) {
            if pattern.is_command == (kind == Kind::Command) && pattern.is_in(words) {
                self.probe(kind, &Key::Pattern(pattern), usage);
            }
        }
    }

    fn anchor(&self, word: &str) -> Option<&'a str> {
        if !self.catalog.anchors.may_have(word) {
            return None;
        }
        self.catalog.patterns.get_key_value(&*spelling::lower(word)).map(|(anchor, _)| anchor.as_str())
    }

    fn chunks(&mut self, text: &str, usage: Use, respellings: usize, anchors: &mut BTreeSet<&'a str>) {
        let (mut start, mut classes) = (0, 0);
        for (end, byte) in text.bytes().chain([b' ']).enumerate() {
            let class = CLASSES[usize::from(byte)];
            if class != BREAK {
                classes |= class;
                continue;
            }
            if let Some(chunk) = text.get(start..end).filter(|chunk| !chunk.is_empty()) {
                if classes == 0 {
                    self.word(chunk, usage, anchors);
                    if self.catalog.file_names.may_have(chunk) {
                        self.path(chunk, usage);
                    }
                } else {
                    self.chunk(chunk, classes, usage, respellings, anchors);
                }
            }
            (start, classes) = (end + 1, 0);
        }
    }

    #[inline]
    fn word(&mut self, word: &str, usage: Use, anchors: &mut BTreeSet<&'a str>) {
        if let Some(anchor) = self.anchor(word) {
            anchors.insert(anchor);
        }
        if self.catalog.has(Kind::Hash) && is_digest(word) {
            self.probe(Kind::Hash, &Key::Hash(&spelling::lower(word)), usage);
        }
    }

    fn chunk(
        &mut self,
        chunk: &str,
        classes: u8,
        usage: Use,
        respellings: usize,
        anchors: &mut BTreeSet<&'a str>,
    ) {
        let has = |class: u8| classes & class != 0;
        let respelled = [
            has(WIDE).then(|| spelling::narrow(chunk).into()),
            has(BRACKET).then(|| spelling::refang(chunk)),
            has(PERCENT).then(|| spelling::decode(chunk)),
        ];
        let respelled =
            respelled.into_iter().flatten().find(|other| other != chunk).filter(|_| respellings > 0);
        if has(DOT_OR_COLON) {
            self.hosts(chunk, usage);
        }
        if let Some(other) = respelled {
            return self.chunks(&other, usage, respellings - 1, anchors);
        }
        for (_, word) in runs(chunk, |byte| CLASSES[usize::from(byte)] & PUNCTUATION == 0) {
            self.word(word, usage, anchors);
        }
        self.paths(chunk, usage);
    }

    fn paths(&mut self, chunk: &str, usage: Use) {
        let is_path_byte = |byte: u8| {
            !matches!(
                byte,
                b'\''
                    | b'('
                    | b')'
                    | b'['
                    | b']'
                    | b'{'
                    | b'}'
                    | b','
                    | b';'
                    | b'|'
                    | b'&'
                    | b'='
                    | b'@'
                    | b':'
                    | b'?'
                    | b'#'
                    | b'*'
            )
        };
        for (start, run) in runs(chunk, is_path_byte) {
            // The dot that ends a sentence is no part of the path.
            let path = run.trim_end_matches(['.', '!']);
            if !runs(path, |byte| byte != b'/' && byte != b'\\')
                .any(|(_, name)| self.catalog.file_names.may_have(name))
            {
                continue;
            }
            let before = chunk.as_bytes()[..start].last_chunk::<5>();
            let path = match path.strip_prefix("//") {
                Some(rest) if before.is_some_and(|scheme| scheme.eq_ignore_ascii_case(b"file:")) => {
                    rest.trim_start_matches(|letter| letter != '/')
                }
                // As in `-f/etc/passwd`.
                _ if path.starts_with('-') => {
                    path.trim_start_matches(|letter: char| letter == '-' || letter.is_ascii_alphabetic())
                }
                _ => path,
            };
            self.path(path, usage);
        }
    }

    /// An argument or a shell word, if all of it is a path.
    pub(super) fn whole_path(&mut self, text: &str) {
        let path = spelling::without_file_scheme(text.split('\0').next().unwrap_or(text));
        let is_sentence =
            path.split(['/', '\\']).next().is_some_and(|first| first.contains(' ')) && path.contains('/');
        // Whatever stands before a `..` is dropped unread by a server that normalises paths.
        let climbs = path.contains("/../") || path.contains("\\..\\");
        if !climbs && (is_sentence || path.contains('\n')) {
            return;
        }
        self.path(path, Use::Target);
        if path.contains('%') {
            self.path(&spelling::decode(&spelling::decode(path)), Use::Target);
        }
    }

    /// A listed path covers what is under it, and a relative one is found at any depth.
    fn path(&mut self, path: &str, usage: Use) {
        let path = spelling::lower(path);
        let (rooted, names) = spelling::components(&path);
        for (last, name) in names.iter().enumerate() {
            if !self.catalog.file_names.may_have(name) {
                continue;
            }
            if rooted && self.catalog.depths.contains(&(last + 1)) {
                self.probe(Kind::Path, &Key::Path { rooted, names: &names[..=last] }, usage);
            }
            for first in self.catalog.depths.iter().filter_map(|depth| (last + 1).checked_sub(*depth)) {
                self.probe(Kind::Path, &Key::Path { rooted: false, names: &names[first..=last] }, usage);
            }
        }
    }
}
