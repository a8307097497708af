//! Passes over the lines that may hold something listed, and looks closer only at the words that could be it.

use std::collections::BTreeSet;

use wardpost_sdk::uri;

use super::bytes::{
    BRACKET, BREAK, DOT_OR_COLON, ENDS_PATH, PERCENT, PUNCTUATION, SLASH, WIDE, alphanumerics, class, runs,
};
use super::{Search, Usage};
use crate::indicator::{Key, Kind, MIN_DIGEST_BYTES, is_digest};
use crate::pattern::{command_words, text_words};
use crate::{normalize, shell};

/// How often a chunk is decoded and searched again: three nested URLs, wide letters and defanging.
const MAX_DECODINGS: usize = 5;

impl<'a> Search<'a> {
    pub(super) fn text(&mut self, text: &str, usage: Usage) {
        let mut phrases = BTreeSet::new();
        for line in self.catalog.prefilter.lines(text) {
            let mut anchors = BTreeSet::new();
            self.chunks(line, usage, MAX_DECODINGS, &mut anchors);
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
            let words = text_words(&normalize::fold_width(text));
            self.patterns(&phrases, Kind::Text, &words, usage);
        }
    }

    pub(super) fn commands_in(&mut self, words: &[String], usage: Usage) {
        let parts = words.iter().flat_map(|word| crate::pattern::plain_words(word));
        self.patterns(&parts.filter_map(|part| self.anchor(part)).collect(), Kind::Command, words, usage);
    }

    fn patterns(&mut self, anchors: &BTreeSet<&str>, kind: Kind, words: &[String], usage: Usage) {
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
        self.catalog.patterns.get_key_value(&*normalize::lower(word)).map(|(anchor, _)| anchor.as_str())
    }

    /// A chunk is what stands between two breaks. Most hold only plain words, and are not read again.
    fn chunks(&mut self, text: &str, usage: Usage, decodings_left: usize, anchors: &mut BTreeSet<&'a str>) {
        let bytes = text.as_bytes();
        let (mut chunk, mut name, mut word, mut signs) = (0, 0, 0, 0);
        while word <= bytes.len() {
            let end = word + alphanumerics(&bytes[word..]);
            if end - word >= MIN_DIGEST_BYTES || self.catalog.anchors.may_have(&bytes[word..end]) {
                self.word(text.get(word..end).unwrap_or_default(), usage, anchors);
            }
            let next = bytes.get(end).map_or(BREAK, |byte| class(*byte));
            signs |= next & (DOT_OR_COLON | PERCENT | BRACKET | WIDE);
            word = end + 1;
            if next & (BREAK | ENDS_PATH | SLASH) != 0 {
                if name < end && self.may_be_file_name(&bytes[name..end]) {
                    signs |= SLASH;
                }
                name = word;
            }
            if next == BREAK {
                if signs != 0 {
                    self.chunk(
                        text.get(chunk..end).unwrap_or_default(),
                        signs,
                        usage,
                        decodings_left,
                        anchors,
                    );
                }
                (chunk, signs) = (word, 0);
            }
        }
    }

    #[inline]
    fn may_be_file_name(&self, name: &[u8]) -> bool {
        let (filter, mut bare) = (&self.catalog.file_names, name);
        while let [rest @ .., b'.' | b'!'] = bare {
            bare = rest;
        }
        filter.may_have(name) || (bare.len() < name.len() && filter.may_have(bare))
    }

    fn word(&mut self, word: &str, usage: Usage, anchors: &mut BTreeSet<&'a str>) {
        if let Some(anchor) = self.anchor(word) {
            anchors.insert(anchor);
        }
        if self.catalog.has(Kind::Hash) && is_digest(word) {
            self.probe(Kind::Hash, &Key::Hash(&normalize::lower(word)), usage);
        }
    }

    /// `signs` are the classes of its bytes, with [`SLASH`] only if it may name a listed file.
    #[inline(never)]
    fn chunk(
        &mut self,
        chunk: &str,
        signs: u8,
        usage: Usage,
        decodings_left: usize,
        anchors: &mut BTreeSet<&'a str>,
    ) {
        let has = |class: u8| signs & class != 0;
        let decoded = [
            has(WIDE).then(|| normalize::fold_width(chunk).into()),
            has(BRACKET).then(|| normalize::refang(chunk)),
            has(PERCENT).then(|| normalize::decode(chunk)),
        ];
        let decoded =
            decoded.into_iter().flatten().find(|other| other != chunk).filter(|_| decodings_left > 0);
        if has(DOT_OR_COLON) {
            self.hosts(chunk, usage);
        }
        if let Some(other) = decoded {
            return self.chunks(&other, usage, decodings_left - 1, anchors);
        }
        if has(WIDE) {
            for (_, word) in runs(chunk, |byte| class(byte) & PUNCTUATION == 0) {
                self.word(word, usage, anchors);
            }
        }
        if has(SLASH) {
            self.paths(chunk, usage);
        }
    }

    fn paths(&mut self, chunk: &str, usage: Usage) {
        for (start, run) in runs(chunk, |byte| class(byte) & ENDS_PATH == 0) {
            // The dot that ends a sentence is no part of the path.
            let path = run.trim_end_matches(['.', '!']);
            if !runs(path, |byte| class(byte) & SLASH == 0)
                .any(|(_, name)| self.catalog.file_names.may_have(name))
            {
                continue;
            }
            // `Dockerfile:a` has no scheme, and `-ifile://a` has.
            let as_uri = start.checked_sub("file:".len()).and_then(|scheme| {
                let is_glued = chunk.as_bytes()[..scheme].last().is_some_and(u8::is_ascii_alphanumeric);
                chunk.get(scheme..start + path.len()).filter(|_| !is_glued || path.starts_with("//"))
            });
            if let Some(paths) = as_uri.and_then(uri::file_paths) {
                paths.for_each(|path| self.path(&path, usage));
            } else if path.starts_with('-') {
                // As in `-f/etc/passwd`.
                self.path(
                    path.trim_start_matches(|letter: char| letter == '-' || letter.is_ascii_alphabetic()),
                    usage,
                );
            } else {
                self.path(path, usage);
            }
        }
    }

    /// An argument or a shell word, if all of it is a path.
    pub(super) fn whole_path(&mut self, text: &str) {
        let text = text.split('\0').next().unwrap_or(text);
        let is_sentence =
            || text.split(['/', '\\']).next().is_some_and(|first| first.contains(' ')) && text.contains('/');
        // Whatever stands before a `..` is dropped unread by a server that normalises paths.
        let climbs = || text.contains("/../") || text.contains("\\..\\");
        if !(is_sentence() || text.contains('\n')) || climbs() {
            self.target(text);
        }
        uri::file_paths(text).into_iter().flatten().for_each(|path| self.target(&path));
    }

    fn target(&mut self, path: &str) {
        self.path(path, Usage::Target);
        if path.contains('%') {
            self.path(&normalize::decode(&normalize::decode(path)), Usage::Target);
        }
    }

    /// A listed path covers what is under it, and a relative one is found at any depth.
    fn path(&mut self, path: &str, usage: Usage) {
        let path = normalize::lower(path);
        let (rooted, names) = normalize::components(&path);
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
