//! Walks a command line's syntax in the order in which a shell would run it, and collects a [`Script`].

mod commands;
mod expansion;
mod paths;
mod statements;

use std::collections::{BTreeMap, BTreeSet};

use crate::folders::WorkingFolders;
use crate::script::Script;
use crate::word::Word;
use crate::{here_documents, syntax};

/// What a word costs besides its text, so that the budget bounds their number too.
const WORD_BYTES: usize = 64;

/// Variables, loops and wrappers multiply words. This is room for thousands, on top of a few copies of the text.
const BUDGET_BYTES: usize = 1 << 20;
const BUDGET_COPIES: usize = 8;

/// Parses `text` as Bash. What cannot be parsed is no error, and is kept in [`Script::unparsed`].
pub fn parse(text: &str) -> Script {
    let mut walker = Walker { budget: BUDGET_BYTES + BUDGET_COPIES * text.len(), ..Walker::default() };
    walker.script(text, &[]);
    if walker.budget == 0 {
        walker.found.unparsed.clear();
        walker.keep_unparsed(text);
    }
    walker.found
}

/// The texts that may pass through a pipe or be in a variable, as far as the command line shows.
type Texts = Vec<Word>;

/// The state of the shell that is being followed. Every branch is taken, and each loop once.
#[derive(Default)]
struct Walker {
    found: Script,
    folders: WorkingFolders,
    /// Every value that each variable has been given, since any branch may be the one that ran.
    variables: BTreeMap<String, Texts>,
    functions: BTreeSet<String>,
    /// What the command line has written to each file, in case it runs that file later.
    written: BTreeMap<String, Texts>,
    /// The bodies of here-documents that were set aside, until the walk comes to their stand-ins.
    bodies: Vec<Option<String>>,
    /// How many paths have been kept that are only mentioned.
    mentions: usize,
    depth: usize,
    /// Bytes left for words. At zero the walk stops, and the whole text counts as unparsed.
    budget: usize,
}

impl Walker {
    /// Walks `text` as a script with this standard input, and returns what it prints.
    fn script(&mut self, text: &str, input: &[Word]) -> Texts {
        if !self.spend(text.len()) {
            return Texts::new();
        }
        let first = self.bodies.len();
        let shortened =
            (!syntax::is_tractable(text)).then(|| here_documents::set_aside(text, first)).flatten();
        let (source, bodies) = shortened.unwrap_or_else(|| (text.to_owned(), Vec::new()));
        self.bodies.extend(bodies.into_iter().map(Some));

        let parsed = syntax::statements(&source, self.depth);
        let output =
            parsed.iter().flat_map(|(statements, _)| self.sequence(statements, &source, input)).collect();
        let has_lost_body = self.bodies.drain(first..).any(|body| body.is_some());
        if has_lost_body || !parsed.is_some_and(|(_, is_whole)| is_whole) {
            self.keep_unparsed(text);
        }
        output
    }

    /// Keeps `text` as it is, and again as it would be without quotes.
    fn keep_unparsed(&mut self, text: &str) {
        let unquoted = text.replace("\\\n", "").replace(['"', '\'', '\\'], "");
        self.found.unparsed.extend((unquoted != text).then_some(unquoted));
        self.found.unparsed.push(text.to_owned());
    }

    /// Takes one word of `bytes` from the budget, and says whether any is left.
    fn spend(&mut self, bytes: usize) -> bool {
        self.budget = self.budget.saturating_sub(WORD_BYTES + bytes);
        self.budget > 0
    }

    /// A copy of `texts`, which shares their bytes.
    fn copy(&mut self, texts: &[Word]) -> Texts {
        if texts.is_empty() || self.spend(size_of_val(texts)) { texts.to_vec() } else { Texts::new() }
    }

    /// Does `work` one level deeper.
    fn nested(&mut self, work: impl FnOnce(&mut Self) -> Texts) -> Texts {
        if self.depth >= syntax::MAX_DEPTH {
            self.budget = 0;
        }
        if self.budget == 0 {
            return Texts::new();
        }
        self.depth += 1;
        let output = work(self);
        self.depth -= 1;
        output
    }

    /// Does `work` in a shell of its own, where a `cd` ends with it.
    fn subshell(&mut self, work: impl FnOnce(&mut Self) -> Texts) -> Texts {
        let folders = self.folders.clone();
        let output = self.nested(work);
        self.folders = folders;
        output
    }

    fn assign(&mut self, name: &str, values: &[Word]) {
        self.found.is_dynamic = true;
        let values = self.copy(values);
        self.variables.entry(name.to_owned()).or_default().extend(values);
    }

    /// Each run of characters between white space in `texts`.
    fn fields(&mut self, texts: &[Word]) -> Texts {
        let fields = texts.iter().flat_map(|word| word.text.split_whitespace().map(|it| word.with_text(it)));
        fields.take_while(|field| self.spend(field.text.len())).collect()
    }
}
