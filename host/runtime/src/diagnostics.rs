//! The rules, labels and warnings that a guest declares while it is configured.

/// Room for some ten thousand rules. Whatever comes after is dropped.
const MAX_BYTES: usize = 4 << 20;

/// What a string costs besides its own bytes.
const BYTES_PER_TEXT: usize = 32;

/// What a plugin declared about its settings.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    /// Its rules.
    pub rules: Vec<RuleScope>,
    /// The labels that it may add to a run.
    pub labels: Vec<String>,
    /// Warnings, each after the JSON Pointer of its setting.
    pub warnings: Vec<(String, String)>,
    /// The groups that its settings name, each after the JSON Pointer of its place.
    pub groups: Vec<(String, String)>,
    /// The byte of a setting at which its rejection points.
    pub(crate) rejected_offset: Option<usize>,
    bytes: usize,
}

/// The calls that one rule is about. An empty list is no condition.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "`wit/` documents each")]
pub struct RuleScope {
    pub setting: String,
    pub name: String,
    pub agents: Vec<String>,
    pub tools: Vec<String>,
    pub operations: Vec<String>,
    pub labels: Vec<String>,
    pub arguments: Vec<String>,
}

impl Diagnostics {
    pub(crate) fn add_rule(&mut self, rule: RuleScope) {
        let lists = [&rule.agents, &rule.tools, &rule.operations, &rule.labels, &rule.arguments];
        if self.reserve(lists.into_iter().flatten().chain([&rule.setting, &rule.name])) {
            self.rules.push(rule);
        }
    }

    pub(crate) fn add_label(&mut self, label: String) {
        if self.reserve([&label]) {
            self.labels.push(label);
        }
    }

    pub(crate) fn add_group(&mut self, setting: String, group: String) {
        if self.reserve([&setting, &group]) {
            self.groups.push((setting, group));
        }
    }

    pub(crate) fn add_warning(&mut self, setting: String, message: String) {
        if self.reserve([&setting, &message]) {
            self.warnings.push((setting, message));
        }
    }

    /// Counts `texts` against the size limit, and returns whether they fit.
    fn reserve<'a>(&mut self, texts: impl IntoIterator<Item = &'a String>) -> bool {
        let bytes: usize = texts.into_iter().map(|text| text.len() + BYTES_PER_TEXT).sum();
        self.bytes = self.bytes.saturating_add(bytes);
        self.bytes <= MAX_BYTES
    }
}
