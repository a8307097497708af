//! Matches the rules' patterns against tokens. No pattern looks further than a fixed number of tokens ahead, so
//! matching is linear in the text.

use std::ops::Range;

use crate::read::token::{ALL_CAPS, CLAUSE, QUOTED, SENTENCE, Word};
use crate::read::{Lexicon, Token, bits};

/// The tokens that a pattern can span: one for each bit of the matcher's state.
pub(crate) const MAX_TOKENS: usize = 63;

/// The tokens that `*` in an operator's phrase can stand for: a few words and a comma.
const WILDCARD_TOKENS: u32 = 6;

/// One position of a [`Pattern`]: the tokens that may stand there.
#[derive(Default)]
struct Step {
    /// A bit for each word that fits.
    words: Vec<u64>,
    /// The token must have all of these.
    marks: u8,
    is_optional: bool,
    /// Up to this many tokens of the same sentence may come first.
    gap: u32,
}

impl Step {
    fn allow(&mut self, word: Word) {
        let index = usize::from(word / 64);
        self.words.resize(self.words.len().max(index + 1), 0);
        self.words[index] |= 1 << (word % 64);
    }

    fn members(&self) -> impl Iterator<Item = usize> {
        self.words
            .iter()
            .enumerate()
            .flat_map(|(index, &set)| bits(set).map(move |bit| 64 * index + bit as usize))
    }

    fn has(&self, word: Word) -> bool {
        self.words.get(usize::from(word / 64)).is_some_and(|bits| bits >> (word % 64) & 1 != 0)
    }

    #[inline]
    fn fits(&self, token: &Token) -> bool {
        self.has(token.word) && token.marks & (self.marks | QUOTED) == self.marks
    }
}

/// A sequence of steps, and the rule that a match breaks.
struct Pattern {
    rule: usize,
    steps: Vec<Step>,
}

/// A bit for each pattern. The built-in ones fit, and further ones share bits.
type Set = u128;

/// For one word, the patterns that can have it as their first, second or last token.
#[derive(Clone, Default)]
struct PatternIndex {
    /// In the middle of a clause, and where an order can begin.
    first: [Set; 2],
    second: Set,
    last: Set,
}

/// Patterns that are matched together, in one pass over the tokens.
#[derive(Default)]
pub(crate) struct PatternSet {
    patterns: Vec<Pattern>,
    /// By word. These sets rule out nearly every pattern without trying it.
    places: Vec<PatternIndex>,
    /// For the words beyond `places`.
    elsewhere: PatternIndex,
}

impl PatternSet {
    /// Adds a pattern in the notation of `rules.rs`.
    pub(crate) fn add_built_in(&mut self, lexicon: &mut Lexicon, rule: usize, pattern: &str) {
        let (mut steps, mut step) = (Vec::new(), Step::default());
        for part in pattern.split_whitespace() {
            if part == "^" {
                step.marks |= CLAUSE;
            } else if let Some(gap) = part.strip_prefix('*').and_then(|gap| gap.parse().ok()) {
                step.gap = gap;
            } else {
                let choices = part.strip_suffix('?').unwrap_or(part);
                step.is_optional = choices != part;
                step.marks |=
                    if choices.starts_with(|first: char| first.is_ascii_uppercase()) { ALL_CAPS } else { 0 };
                for choice in choices.split('|') {
                    let words = match choice.strip_prefix('@').filter(|name| !name.is_empty()) {
                        Some(name) => lexicon.members(lexicon.concept(name)).collect(),
                        None => lexicon.learn(choice),
                    };
                    debug_assert!(
                        words.len() == 1 || (choice.starts_with('@') && !words.is_empty()),
                        "{choice}"
                    );
                    words.into_iter().for_each(|word| step.allow(word));
                }
                steps.push(std::mem::take(&mut step));
            }
        }
        self.add(rule, steps);
    }

    /// Adds an operator's phrase: words, `a|b` for either, and `*` for a few of any.
    pub(crate) fn add_custom(
        &mut self,
        lexicon: &mut Lexicon,
        rule: usize,
        phrase: &str,
    ) -> Result<(), String> {
        let (mut steps, mut gap) = (Vec::new(), 0);
        for part in phrase.split_whitespace() {
            if part == "*" {
                gap += WILDCARD_TOKENS;
                continue;
            }
            if part.contains('*') {
                return Err(format!("in `{part}`, `*` stands for whole words; put spaces around it"));
            }
            let choices: Vec<_> = part.split('|').map(|choice| lexicon.learn(choice)).collect();
            let length = choices[0].len();
            if length == 0 || (choices.len() > 1 && choices.iter().any(|words| words.len() != 1)) {
                return Err(format!("`{part}` must be a word, or single words with `|` between them"));
            }
            for index in 0..length {
                let mut step = Step { gap: std::mem::take(&mut gap), ..Step::default() };
                choices.iter().for_each(|words| step.allow(words[index]));
                steps.push(step);
            }
        }
        if gap > 0 || steps.first().is_none_or(|first| first.gap > 0) {
            return Err("a phrase must start and end with a word".into());
        }
        if steps.iter().map(|step| 1 + step.gap as usize).sum::<usize>() > MAX_TOKENS {
            return Err(format!(
                "a phrase can span at most {MAX_TOKENS} words, and `*` counts as {WILDCARD_TOKENS}"
            ));
        }
        self.add(rule, steps);
        Ok(())
    }

    fn add(&mut self, rule: usize, steps: Vec<Step>) {
        let bit = 1 << (self.patterns.len() % Set::BITS as usize);
        let mut note = |step: &Step, place: fn(&mut PatternIndex) -> &mut Set| {
            self.places.resize(self.places.len().max(step.words.len() * 64), self.elsewhere.clone());
            step.members().for_each(|word| *place(&mut self.places[word]) |= bit);
        };
        note(&steps[0], |places| &mut places.first[1]);
        if steps[0].marks & CLAUSE == 0 {
            note(&steps[0], |places| &mut places.first[0]);
        }
        let mut is_free = true;
        for step in steps[1..].iter().take_while(|step| step.gap == 0) {
            note(step, |places| &mut places.second);
            is_free = step.is_optional;
            if !is_free {
                break;
            }
        }
        note(steps.iter().rfind(|step| !step.is_optional).unwrap_or(&steps[0]), |places| &mut places.last);
        if is_free {
            self.places.iter_mut().chain([&mut self.elsewhere]).for_each(|places| places.second |= bit);
        }
        self.patterns.push(Pattern { rule, steps });
    }

    /// Calls `found` with each rule that a stretch of `tokens` breaks, in order of position.
    pub(crate) fn find(&self, tokens: &[Token], mut found: impl FnMut(usize, Range<usize>)) {
        let (mut can_end, mut from) = (None, 0);
        while let Some((at, mut set)) = self.next_start(tokens, from) {
            from = at + 1;
            set &= *can_end.get_or_insert_with(|| {
                tokens[at..].iter().fold(0, |all, token| all | self.places(token).last)
            });
            while set != 0 {
                let mut index = set.trailing_zeros() as usize;
                set &= set - 1;
                while let Some(pattern) = self.patterns.get(index) {
                    if let Some(length) = pattern.length(&tokens[at..]) {
                        found(pattern.rule, at..at + length);
                    }
                    index += Set::BITS as usize;
                }
            }
        }
    }

    /// The first token at or after `from` where patterns could start, going by two words, and those patterns.
    #[inline(never)]
    fn next_start(&self, tokens: &[Token], from: usize) -> Option<(usize, Set)> {
        let mut begun = 0;
        for (at, token) in tokens.iter().enumerate().skip(from) {
            let places = self.places(token);
            if begun & places.second != 0 {
                return Some((at - 1, begun & places.second));
            }
            begun = places.first[usize::from(token.has(CLAUSE))];
        }
        (begun != 0).then(|| (tokens.len() - 1, begun))
    }

    #[inline(always)]
    fn places(&self, token: &Token) -> &PatternIndex {
        self.places.get(usize::from(token.word)).unwrap_or(&self.elsewhere)
    }
}

impl Pattern {
    /// The length of the shortest match at the start of `tokens`.
    #[inline]
    fn length(&self, tokens: &[Token]) -> Option<usize> {
        if !self.steps[0].fits(&tokens[0]) {
            return None;
        }
        // Bit n is set if the steps so far can have taken n tokens.
        let mut reached = 2_u64;
        for step in &self.steps[1..] {
            let mut next = if step.is_optional { reached } else { 0 };
            let mut tried = 0;
            while reached != 0 {
                let from = reached.trailing_zeros() as usize;
                reached &= reached - 1;
                let end = tokens.len().min(from + step.gap as usize + 1);
                for (at, token) in tokens[..end].iter().enumerate().skip(from.max(tried)) {
                    if step.gap > 0 && token.has(SENTENCE) {
                        break;
                    }
                    next |= u64::from(step.fits(token)) << (at + 1);
                    tried = at + 1;
                }
            }
            reached = next;
            if reached == 0 {
                return None;
            }
        }
        Some(reached.trailing_zeros() as usize)
    }
}
