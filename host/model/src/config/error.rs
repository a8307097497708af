//! A fault in the configuration: where it is, its cause and its fix.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use miette::{Diagnostic, LabeledSpan, NamedSource, SourceCode};

use crate::printable;

/// Displays as one line, `file:line: cause; fix`. As a diagnostic it also shows that line of the file.
#[derive(Clone, Debug)]
pub struct ConfigError {
    pub(super) location: String,
    pub(super) cause: String,
    pub(super) fix: Option<String>,
    pub(super) span: Option<Range<usize>>,
    pub(super) shown: Arc<NamedSource<String>>,
}

impl ConfigError {
    /// What is wrong, without the place or the fix.
    pub fn cause(&self) -> &str {
        &self.cause
    }

    /// Says how to mend the fault.
    #[must_use]
    pub fn with_help(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.location, printable(&self.cause))?;
        self.fix.iter().try_for_each(|fix| write!(formatter, "; {}", printable(fix)))
    }
}

impl std::error::Error for ConfigError {}

impl Diagnostic for ConfigError {
    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&*self.shown)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(std::iter::once(LabeledSpan::underline(self.span.clone()?))))
    }
}
