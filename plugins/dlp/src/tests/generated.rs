//! Made-up secrets from a fixed seed, and the ways in which tools show a text.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use wardpost_sdk::json;

const ALPHANUMERIC: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
const SMALL: &str = "abcdefghijklmnopqrstuvwxyz";
const WORDS: [&str; 8] = ["giraffe", "sunset", "marble", "otter", "violin", "copper", "maple", "falcon"];

pub(super) struct Generator(TestRng);

impl Generator {
    pub(super) fn new() -> Self {
        Self(TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]))
    }

    fn below(&mut self, limit: usize) -> usize {
        self.0.next_u32() as usize % limit
    }

    fn draw(&mut self, alphabet: &str, length: usize) -> String {
        (0..length).map(|_| char::from(alphabet.as_bytes()[self.below(alphabet.len())])).collect()
    }

    pub(super) fn token(&mut self, length: usize) -> String {
        self.draw(ALPHANUMERIC, length)
    }

    pub(super) fn base64(&mut self, bytes: usize) -> String {
        BASE64_STANDARD.encode(Vec::from_iter((0..bytes).map(|_| self.below(256) as u8)))
    }

    fn words(&mut self, count: usize, separator: &str) -> String {
        Vec::from_iter((0..count).map(|_| WORDS[self.below(WORDS.len())])).join(separator)
    }

    /// A value of one of the kinds that `shapes.txt` names. Each `style` gives another sort.
    pub(super) fn value(&mut self, kind: &str, style: usize) -> String {
        match (kind, style % 4) {
            ("password", 0) => self.token(16),
            ("password", 1) => self.token(6) + &self.draw("!@#%^*+", 2) + &self.token(6),
            ("password", 2) => format!("Blue{}{}!", self.words(1, ""), 10 + self.below(2000)),
            ("password", _) => format!("{}-{}", self.words(3, "-"), 10 + self.below(80)),
            ("key", 0) => self.token(32),
            ("key", 1) => self.draw("0123456789abcdef", 32),
            ("key", 2) => self.draw("0123456789abcdef", 128),
            ("key", _) => self.draw("abcdefghijklmnopqrstuvwxyz0123456789", 26),
            ("words", _) => self.words(3, ""),
            ("spaced", 0 | 1) => self.words(4, " "),
            ("spaced", _) => [(); 4].map(|()| self.draw(SMALL, 4)).join(" "),
            ("base64", _) => BASE64_STANDARD.encode(self.value("password", style)),
            ("login", _) => BASE64_STANDARD.encode(format!("dev:{}", self.value("password", style))),
            _ => panic!("no kind {kind}"),
        }
    }
}

/// `text` as it is, and as `cat -n`, Claude Code, `grep -rn`, a diff, Windows and JSON show it.
pub(super) fn views(text: &str) -> [String; 8] {
    let each = |prefix: fn(usize) -> String| {
        Vec::from_iter((8..).zip(text.split('\n')).map(|(number, line)| prefix(number) + line)).join("\n")
    };
    [
        text.to_owned(),
        each(|number| format!("{number:6}\t")),
        each(|number| format!("{number:6}→")),
        each(|number| format!("./deploy/my-app/settings:{number}:")),
        each(|_| "+".into()),
        each(|_| "-".into()),
        text.replace('\n', "\r\n") + "\r\n",
        json!({"stdout": format!("ok\n{text}\n")}).to_string(),
    ]
}
