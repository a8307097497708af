//! The text of a configuration, and where in it each value stands.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use miette::NamedSource;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{ConfigError, literal, wording};
use crate::printable::{is_unprintable, printable};

/// A configuration's file. Places in it are named by JSON Pointers, such as `/plugins/2/settings/rule/0`.
#[derive(Clone)]
pub struct Source(Arc<Located>);

struct Located {
    path: PathBuf,
    text: String,
    /// The text with the same offsets and nothing that a terminal would obey.
    shown: Arc<NamedSource<String>>,
    spans: BTreeMap<String, Range<usize>>,
}

/// The JSON Pointer that leads through these keys.
pub fn pointer(keys: &[&str]) -> String {
    keys.iter().map(|key| format!("/{}", key.replace('~', "~0").replace('/', "~1"))).collect()
}

impl Source {
    pub(super) fn parse<'a>(path: &Path, text: &'a str) -> Result<(Self, Spanned<DeTable<'a>>), ConfigError> {
        let table = DeTable::parse(text);
        let mut spans = BTreeMap::new();
        if let Ok(table) = &table {
            locate_members(table.get_ref(), "", &mut spans);
        }
        let shown = Arc::new(NamedSource::new(printable(&path.to_string_lossy()), blanked(text)));
        let source = Self(Arc::new(Located { path: path.to_owned(), text: text.to_owned(), shown, spans }));
        let table = table.map_err(|error| {
            let line = text.lines().nth(source.line_of(error.span().as_ref()) - 1);
            ConfigError { fix: line.and_then(wording::look_alike), ..source.toml_error(&error) }
        })?;
        Ok((source, table))
    }

    /// The file's absolute path.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// The folder that the file's paths are relative to.
    pub fn folder(&self) -> &Path {
        self.path().parent().unwrap_or(self.path())
    }

    /// The file's text, exactly as it was given.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// `file:line` of the value at `pointer`, or of the nearest value around it that the file has.
    pub fn location(&self, pointer: &str) -> String {
        self.location_of(self.span(pointer).as_ref())
    }

    /// A fault at [`Source::location`]. Serde's message for an unknown name becomes a suggestion.
    pub fn error(&self, pointer: &str, message: impl fmt::Display) -> ConfigError {
        let reworded = wording::reword(&message.to_string());
        // Serde may name the table that holds an unknown key, and not the key itself.
        let key = reworded.unknown_key.as_deref().map(|key| self::pointer(&[key])).unwrap_or_default();
        self.error_at(self.span(&format!("{pointer}{key}")), reworded)
    }

    /// Like [`Source::error`], but with an `offset` it points at that byte of the string at `pointer`, as
    /// `file:line:column`.
    pub fn error_inside(
        &self,
        pointer: &str,
        offset: Option<usize>,
        message: impl fmt::Display,
    ) -> ConfigError {
        let error = self.error(pointer, message);
        let position = offset.zip(self.0.spans.get(pointer)).and_then(|(offset, span)| {
            Some(span.start + literal::position(self.text().get(span.clone())?, offset)?)
        });
        let Some((before, rest)) = position.and_then(|position| self.text().split_at_checked(position))
        else {
            return error;
        };
        let span = before.len()..before.len() + rest.chars().next().map_or(0, char::len_utf8);
        let column = before.chars().rev().take_while(|character| *character != '\n').count() + 1;
        ConfigError {
            location: format!("{}:{column}", self.location_of(Some(&span))),
            span: Some(span),
            ..error
        }
    }

    pub(super) fn toml_error(&self, error: &toml::de::Error) -> ConfigError {
        self.error_at(error.span(), wording::reword(error.message()))
    }

    pub(super) fn pointers(&self) -> impl Iterator<Item = &str> {
        self.0.spans.keys().map(String::as_str)
    }

    /// The absolute form of the path at `pointer`.
    pub(super) fn resolve(&self, pointer: &str, path: &Path) -> Result<PathBuf, ConfigError> {
        if path.as_os_str().is_empty() || path.starts_with("~") {
            return Err(self
                .error(pointer, format!("`{}` is not a usable path", path.display()))
                .with_help("write it in full or relative to this file; `~` is not expanded"));
        }
        Ok(self.folder().join(path).components().collect())
    }

    fn span(&self, pointer: &str) -> Option<Range<usize>> {
        std::iter::successors(Some(pointer), |inner| Some(inner.rsplit_once('/')?.0))
            .find_map(|pointer| self.0.spans.get(pointer).cloned())
    }

    fn error_at(&self, span: Option<Range<usize>>, reworded: wording::Reworded) -> ConfigError {
        ConfigError {
            location: self.location_of(span.as_ref()),
            cause: reworded.cause,
            fix: reworded.fix,
            span: span.map(|span| self.first_line_of(span)),
            shown: self.0.shown.clone(),
        }
    }

    fn location_of(&self, span: Option<&Range<usize>>) -> String {
        format!("{}:{}", self.0.shown.name(), self.line_of(span))
    }

    fn line_of(&self, span: Option<&Range<usize>>) -> usize {
        let before = self.text().bytes().take(span.map_or(0, |span| span.start));
        before.filter(|&byte| byte == b'\n').count() + 1
    }

    fn first_line_of(&self, span: Range<usize>) -> Range<usize> {
        let line = self.text().get(span.clone()).and_then(|text| text.lines().next());
        span.start..span.start + line.map_or(0, str::len)
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path().fmt(formatter)
    }
}

fn locate_members(table: &DeTable<'_>, at: &str, spans: &mut BTreeMap<String, Range<usize>>) {
    for (key, value) in table {
        let end = if value.get_ref().is_table() { key.span().end } else { value.span().end };
        let span = key.span().start..end.max(key.span().end);
        locate(value.get_ref(), format!("{at}{}", pointer(&[key.get_ref()])), span, spans);
    }
}

/// Recurses no deeper than the TOML parser's own limit.
fn locate(value: &DeValue<'_>, at: String, span: Range<usize>, spans: &mut BTreeMap<String, Range<usize>>) {
    match value {
        DeValue::Table(table) => locate_members(table, &at, spans),
        DeValue::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                locate(item.get_ref(), format!("{at}/{index}"), item.span(), spans);
            }
        }
        _ => {}
    }
    spans.insert(at, span);
}

fn blanked(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unprintable(character) && !matches!(character, '\n' | '\t') {
            shown.extend(std::iter::repeat_n(' ', character.len_utf8()));
        } else {
            shown.push(character);
        }
    }
    shown
}
