//! Skips the lines of a text that can hold nothing listed, eight bytes at a time.
//!
//! It is a shift-and search for *cues*: one to eight bytes, each from some set, without which a line cannot match. Cues of
//! one length share their sets, so with many of them it skips less, but never skips one.

use crate::indicator::Key;
use crate::normalize::DEFANGED_FORMS;

const MAX_CUE_BYTES: usize = 8;

/// The shift-and table. For each byte, it has the places in cues where that may stand: a group of bits for each
/// place, and in it a bit for each length of cue. Cues end at the last place.
pub(crate) struct Prefilter([u64; 256]);

impl Default for Prefilter {
    /// What is encoded, not ASCII or defanged may spell anything.
    fn default() -> Self {
        // Any byte may stand in the places before a short cue.
        let before_cue = |length: usize| (0..MAX_CUE_BYTES - length).map(move |place| bit(length, place));
        let mut prefilter = Self([(1..MAX_CUE_BYTES).flat_map(before_cue).sum(); 256]);
        prefilter.allow(1, 0, |byte| byte == b'%' || !byte.is_ascii());
        for (defanged, _) in DEFANGED_FORMS {
            prefilter.allow_bytes(2, 0, defanged.as_bytes());
        }
        prefilter
    }
}

const fn bit(length: usize, place: usize) -> u64 {
    1 << (place * 8 + length - 1)
}

impl Prefilter {
    fn allow(&mut self, length: usize, index: usize, class: impl Fn(u8) -> bool) {
        for byte in (0..=u8::MAX).filter(|byte| class(*byte)) {
            self.0[usize::from(byte)] |= bit(length, MAX_CUE_BYTES - length + index);
        }
    }

    fn allow_bytes(&mut self, length: usize, first: usize, bytes: &[u8]) {
        for (index, byte) in (first..length).zip(bytes) {
            for byte in [*byte, byte.to_ascii_uppercase()] {
                self.0[usize::from(byte)] |= bit(length, MAX_CUE_BYTES - length + index);
            }
        }
    }

    /// The cue is the start of the word, after a byte that ends any other. A name such as `.env` has no such byte
    /// in `-f.env`.
    fn add_word(&mut self, word: &str) {
        let first = usize::from(word.starts_with(|letter: char| letter.is_ascii_alphabetic()));
        let length = (first + word.len()).clamp(1, MAX_CUE_BYTES);
        // Once for each length, since a feed may list a million paths. No word has a slash.
        if first == 1 && self.0[usize::from(b'/')] & bit(length, MAX_CUE_BYTES - length) == 0 {
            self.allow(length, 0, |byte| !byte.is_ascii_alphanumeric());
        }
        self.allow_bytes(length, first, word.as_bytes());
    }

    /// All hosts have one cue, and so have all digests, so only a key that `is_first` of its kind adds it.
    pub(crate) fn add(&mut self, key: &Key, is_first: bool) {
        match key {
            Key::Path { names, .. } => self.add_word(names.last().unwrap_or(&"")),
            Key::Pattern(pattern) => self.add_word(pattern.anchor().unwrap_or_default()),
            _ if !is_first => {}
            Key::Hash(_) => (0..MAX_CUE_BYTES)
                .for_each(|index| self.allow(MAX_CUE_BYTES, index, |byte| byte.is_ascii_hexdigit())),
            Key::Domain(_) | Key::Url { .. } | Key::Network { .. } => {
                self.allow(1, 0, |byte| b".:".contains(&byte))
            }
        }
    }

    /// Where the first cue ends.
    fn find(&self, bytes: &[u8]) -> Option<usize> {
        let step = |state: &mut u64, byte: u8| {
            *state = (*state << 8 | 0xff) & self.0[usize::from(byte)];
            *state >> 56
        };
        // The text starts as if after a space.
        let (mut state, mut skipped) = (self.0[usize::from(b' ')], 0);
        // Eight at once, because each turn of a loop in a guest also checks its deadline.
        for eight in bytes.as_chunks::<8>().0 {
            let mut next = state;
            if eight.iter().fold(0, |ends, byte| ends | step(&mut next, *byte)) != 0 {
                break;
            }
            (state, skipped) = (next, skipped + 8);
        }
        Some(skipped + bytes[skipped..].iter().position(|byte| step(&mut state, *byte) != 0)?)
    }

    /// The lines of `text` that have a cue.
    pub(crate) fn lines<'a>(&'a self, mut text: &'a str) -> impl Iterator<Item = &'a str> {
        std::iter::from_fn(move || {
            let cue = self.find(text.as_bytes())?;
            let start =
                text.as_bytes()[..cue].iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
            let rest = text.get(start..)?;
            let line;
            (line, text) = rest.split_once('\n').unwrap_or((rest, ""));
            Some(line)
        })
    }
}
