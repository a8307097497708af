//! Recognises an entry that runs `wardpost wrap` or `wardpost hook`, whoever wrote it.

use std::path::Path;

use serde_json::Value;

/// A command line that runs Wardpost.
pub(crate) struct Invocation {
    pub(crate) program: String,
    /// Its own arguments, which end before any `--`.
    pub(crate) arguments: Vec<String>,
    /// The words after `--`.
    pub(crate) server: Vec<String>,
}

impl Invocation {
    /// What a server's entry runs, if that is `wardpost wrap`.
    pub(crate) fn of_server(entry: &Value) -> Option<Self> {
        let text = |word: &Value| word.as_str().map_or_else(|| word.to_string(), String::from);
        Self::new(entry["command"].as_str()?, entry["args"].as_array()?.iter().map(text), "wrap")
    }

    /// What a hook's entry runs, if that is `wardpost hook`.
    pub(crate) fn of_hook(entry: &Value) -> Option<Self> {
        let mut words = shell_words(entry["command"].as_str().or(entry["bash"].as_str())?).into_iter();
        let program = words.find(|word| word.starts_with('/') || !word.contains('='))?;
        Self::new(&program, words, "hook")
    }

    fn new(program: &str, mut words: impl Iterator<Item = String>, subcommand: &str) -> Option<Self> {
        let arguments: Vec<String> = words.by_ref().take_while(|word| word != "--").collect();
        let name = Path::new(program.trim()).file_name()?;
        let is_wardpost = name.to_string_lossy().starts_with("wardpost")
            || std::env::current_exe().is_ok_and(|own| own.file_name() == Some(name));
        (is_wardpost && arguments.iter().any(|word| word == subcommand)).then(|| Self {
            program: program.to_owned(),
            arguments,
            server: words.collect(),
        })
    }

    /// The value of each use of `flag`.
    pub(crate) fn values<'a>(&'a self, flag: &'a str) -> impl Iterator<Item = &'a str> {
        self.arguments.iter().enumerate().filter_map(move |(index, word)| match word.strip_prefix(flag)? {
            "" => self.arguments.get(index + 1).map(String::as_str),
            rest => rest.strip_prefix('='),
        })
    }

    /// The server's name in policy, if one is given.
    pub(crate) fn name(&self) -> Option<&str> {
        self.values("--name").next()
    }
}

/// Splits at white space and removes quotes. It expands nothing.
fn shell_words(command: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut characters = command.chars();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (None, '\'' | '"') => quote = Some(character),
            (Some(opening), _) if opening == character => quote = None,
            (None | Some('"'), '\\') => word.get_or_insert_default().extend(characters.next()),
            (None, _) if character.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    words
}
