//! One text under search. It weighs a value's strength against the text around it and the file that it is in.

use std::cell::OnceCell;
use std::ops::Range;

use memchr::memmem;

use super::hit::Hit;
use super::lines;
use super::literal::Literal;
use super::names::Kind;
use super::place::{CallPlace, Format, Place, Purpose};
use super::text::{around, mentions};
use super::value::{EXAMINED_BYTES, Strength, decoded_text, is_mixed, is_phrase, strength};

/// How far from a password the host that it is for may stand.
const HOST_REACH: usize = 160;

/// How surely a position holds a secret's own value, from least to most.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Syntax {
    /// After the name in a sentence or a list.
    Mention,
    /// Assigned without quotes, so it may be an expression or a type.
    Bare,
    /// Assigned in quotes, so it may be a label.
    Quoted,
    /// Where nothing else can stand: in an environment variable, a URL or an option.
    Declared,
}

/// A text, what is known about its origin, and the hits so far.
pub(super) struct Scan<'a> {
    pub(super) text: &'a [u8],
    pub(super) hits: Vec<Hit<'static>>,
    /// Where the keys start that a search by form has found to be samples. No search by name may report them.
    pub(super) samples: Vec<usize>,
    pub(super) origin: &'a CallPlace<'a>,
    /// Where each file of a diff starts, in order.
    diff_files: OnceCell<Vec<(usize, Place)>>,
    purpose_of_content: OnceCell<Purpose>,
    triple_quotes: OnceCell<Vec<usize>>,
}

impl<'a> Scan<'a> {
    pub(super) fn new(text: &'a [u8], origin: &'a CallPlace<'a>) -> Self {
        Self {
            text,
            hits: Vec::new(),
            samples: Vec::new(),
            origin,
            diff_files: OnceCell::new(),
            purpose_of_content: OnceCell::new(),
            triple_quotes: OnceCell::new(),
        }
    }

    /// Records a hit, and returns its end.
    pub(super) fn report(&mut self, rule: &'static str, span: Range<usize>) -> usize {
        let end = span.end;
        self.hits.push(Hit { rule, span });
        end
    }

    /// Removes the hits that start at a sample, and puts the rest in order.
    pub(super) fn remove_samples(&mut self) {
        self.samples.sort_unstable();
        self.hits.retain(|hit| self.samples.binary_search(&hit.span.start).is_err());
        self.hits.sort_by_key(|hit| hit.span.start);
    }

    /// Records `value` if it is a secret of this kind, and then returns its end.
    pub(super) fn offer(
        &mut self,
        rule: &'static str,
        kind: Kind,
        syntax: Syntax,
        value: &Literal,
    ) -> Option<usize> {
        let is_secret = self.is_secret(kind, syntax, value.bytes(self.text), value.span.start);
        is_secret.then(|| self.report(rule, value.whole(self.text)))
    }

    /// `value` is at `at` of the text, perhaps encoded.
    pub(super) fn is_secret(&self, kind: Kind, syntax: Syntax, value: &[u8], at: usize) -> bool {
        let value = &value[..value.len().min(EXAMINED_BYTES)];
        let shortest = match kind {
            Kind::Password if syntax == Syntax::Mention => 8,
            Kind::Password => 4,
            Kind::Secret | Kind::Login | Kind::Authorization => 8,
            Kind::Key | Kind::Grant => 12,
            Kind::Vague | Kind::Cookie | Kind::Session => 16,
        };
        if value.len() < shortest {
            return false;
        }
        let strength = strength(value);
        let is_chosen = strength == Strength::Chosen;
        match kind {
            _ if strength == Strength::None => false,
            Kind::Vague | Kind::Cookie => {
                strength == Strength::Random
                    && !is_identifier(value, syntax)
                    && !self.is_made_up(kind, value, at)
            }
            _ if strength == Strength::Random => {
                let is_name = (kind != Kind::Password || syntax <= Syntax::Bare) && is_dotted_name(value);
                !(is_name || syntax == Syntax::Mention && is_uuid(value) || self.is_made_up(kind, value, at))
            }
            _ if syntax == Syntax::Mention => false,
            Kind::Password => self.is_password(strength, syntax, value, at),
            Kind::Login | Kind::Authorization if decoded_text(value).is_some() => {
                self.is_password(strength, Syntax::Declared, value, at)
            }
            _ if value.len() < 12 => false,
            _ => {
                // Several words are more often a secret's name than a key.
                let is_one_word = strength == Strength::Words && value.len() >= 14 && !is_phrase(value);
                let may_be_secret = match kind {
                    Kind::Secret if syntax == Syntax::Declared => true,
                    Kind::Secret => {
                        is_one_word || is_chosen && (syntax == Syntax::Quoted || !is_phrase(value))
                    }
                    _ => is_one_word && syntax == Syntax::Declared || is_chosen && !is_phrase(value),
                };
                may_be_secret
                    && self.is_password(strength, syntax, value, at)
                    && !self.is_made_up(kind, value, at)
            }
        }
    }

    /// Whether a value that looks real is a test's or a document's own all the same: one that someone has typed, a UUID,
    /// or a token or a cookie in a made-up response. Recordings of real responses are kept as YAML.
    fn is_made_up(&self, kind: Kind, value: &[u8], at: usize) -> bool {
        let classes = [u8::is_ascii_uppercase, u8::is_ascii_lowercase, u8::is_ascii_digit];
        let is_typed = value.len() < 12 && !classes.iter().all(|class| value.iter().any(class))
            || mentions(value, &["\\x", "\\n"])
            || is_uuid(value);
        let is_in_response = matches!(kind, Kind::Grant | Kind::Cookie);
        if !is_typed && !is_in_response {
            return false;
        }
        let place = self.place(at);
        place.has_samples() && (is_typed || place.format != Format::Configuration)
            || is_in_response && self.is_in_comment(place, at)
    }

    /// Whether `at` is in a comment or a docstring of a program.
    fn is_in_comment(&self, place: Place, at: usize) -> bool {
        let line = self.text[lines::start(self.text, at, 200)..at].trim_ascii_start();
        let docstrings =
            || self.triple_quotes.get_or_init(|| memmem::find_iter(self.text, r#"""""#).collect());
        place.format == Format::Source
            && (matches!(line, [b'#' | b'*', ..] | [b'/', b'/', ..])
                || docstrings().partition_point(|&quote| quote < at) % 2 == 1)
    }

    /// For a value that a person may have chosen.
    fn is_password(&self, strength: Strength, syntax: Syntax, value: &[u8], at: usize) -> bool {
        let place = self.place(at);
        if place.has_samples() || syntax == Syntax::Bare && place.format == Format::Source {
            return false;
        }
        let is_declared = syntax == Syntax::Declared || place.format == Format::Secrets;
        let is_harmless = || {
            let hosts = ["localhost", "127.0.0.1", "0.0.0.0", "[::1]", "docker run", "docker.internal"];
            place.purpose == Purpose::Development
                || self.is_in_comment(place, at)
                || mentions(around(self.text, at, HOST_REACH), &hosts)
        };
        let words = value.split(|&byte| byte == b' ').count();
        match strength {
            Strength::Weak if words > 1 => is_declared && place.format != Format::Source,
            Strength::Weak => (is_declared || value.len() >= 6 && is_mixed(value)) && !is_harmless(),
            Strength::Words if is_declared => {
                value.len() >= 14
                    || place.format == Format::Secrets && place.purpose == Purpose::Unknown
                    || !is_harmless()
            }
            Strength::Words => {
                // Labels have capitals, and names have `_` or `.`.
                let is_plain = value.iter().all(|byte| byte.is_ascii_lowercase() || b" -".contains(byte));
                let shortest = if place.format == Format::Configuration { 8 } else { 12 };
                (is_plain || value.split(|&byte| byte == b' ').any(is_mixed))
                    && value.len() >= shortest
                    && (words == 1 || words >= 4 || syntax == Syntax::Quoted)
            }
            _ => is_declared || syntax > Syntax::Bare || !is_dotted_name(value),
        }
    }

    /// The file that the byte at `at` comes from. If its path does not show its purpose, the text may.
    pub(super) fn place(&self, at: usize) -> Place {
        let named = self.named_place(at);
        let mut place = named.or_else(|| self.origin.get()).unwrap_or_default();
        if place.purpose == Purpose::Unknown && place.format != Format::Secrets && named.is_none() {
            place.purpose = *self.purpose_of_content.get_or_init(|| purpose_of(self.text));
        }
        place
    }

    /// The same by its path alone, which is surer: a program may have its tests in the same file.
    pub(super) fn place_by_path(&self, at: usize) -> Place {
        self.named_place(at).or_else(|| self.origin.get()).unwrap_or_default()
    }

    /// The file that `grep` or a diff names for the byte at `at`.
    fn named_place(&self, at: usize) -> Option<Place> {
        let line = &self.text[lines::start(self.text, at, 400)..];
        let named = lines::grep_path(line).map(Place::of).filter(|place| *place != Place::default());
        let files = self.diff_files.get_or_init(|| diff_files(self.text));
        let in_diff =
            files.partition_point(|(start, _)| *start < at).checked_sub(1).map(|last| files[last].1);
        named.or(in_diff)
    }
}

/// An expression such as `cfg.db2_pw`, or a package's version.
fn is_dotted_name(value: &[u8]) -> bool {
    is_phrase(value)
        && value.iter().any(|byte| b"._".contains(byte))
        && !value.iter().any(|byte| b"!@#%^*".contains(byte))
}

fn is_uuid(value: &[u8]) -> bool {
    value.split(|&byte| byte == b'-').map(<[u8]>::len).eq([8, 4, 4, 4, 12])
}

/// A UUID, a blockchain address or a name, which a vague name holds more often than a secret.
fn is_identifier(value: &[u8], syntax: Syntax) -> bool {
    is_uuid(value) && syntax < Syntax::Declared
        || value.len() == 42 && value.starts_with(b"0x")
        || is_phrase(value)
}

fn diff_files(text: &[u8]) -> Vec<(usize, Place)> {
    let headers = memmem::find_iter(text, b"\n--- ").map(|header| {
        // The new name is on the next line, unless the file was deleted.
        let old = &text[header + 5..lines::end(text, header + 5, 400)];
        let next = header + 5 + old.len() + lines::break_at(text, header + 5 + old.len());
        let new = text[next..lines::end(text, next, 400)].strip_prefix(b"+++ ")?;
        let path = if new == b"/dev/null" { old } else { new }.split(|&byte| byte == b'\t').next()?;
        Some((header, Place::of(path)))
    });
    headers.flatten().collect()
}

/// Recognises a test, a man page or a Compose file by its text.
fn purpose_of(text: &[u8]) -> Purpose {
    let has = |phrase: &str| memmem::find(text, phrase.as_bytes()).is_some();
    let tests = ["def test_", "import pytest", "#[test]", "@Test", "(t *testing.T)", "RSpec.describe"];
    if tests.into_iter().any(has)
        || has("expect(") && [" it('", " it(\"", "test('", "test(\""].into_iter().any(has)
    {
        Purpose::Test
    } else if (text.starts_with(b".TH ") || has("\n.TH ")) && has("\n.SH ") {
        Purpose::Documentation
    } else if has("services:") && has("image:") {
        Purpose::Development
    } else {
        Purpose::Unknown
    }
}
