//! How a client is to start Wardpost.

use serde::{Deserialize, Serialize};

/// The binary and flags that go into every entry.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launcher {
    /// The absolute path of the binary.
    pub program: String,
    /// The absolute path of the configuration.
    pub config: Option<String>,
    /// The agent that the client acts as.
    pub agent: Option<String>,
    /// The variables that Wardpost itself needs, for a client that starts servers with almost none.
    pub variables: Vec<String>,
}

impl Launcher {
    pub(crate) fn flags(&self) -> Vec<String> {
        let flags = [("--config", &self.config), ("--agent", &self.agent)].into_iter();
        flags.filter_map(|(flag, value)| Some([flag.to_owned(), value.clone()?])).flatten().collect()
    }

    /// The shell command of the hook for a client of this `format`.
    pub(crate) fn hook_command(&self, format: &str) -> String {
        let words =
            [&self.program, "hook", "--client", format].map(String::from).into_iter().chain(self.flags());
        words.map(quoted).collect::<Vec<_>>().join(" ")
    }
}

fn quoted(word: String) -> String {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "/._-+".contains(character);
    if word.chars().all(is_plain) { word } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
