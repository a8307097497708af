//! What a guest says of its settings while it is configured.

use wasmtime::Result;

use crate::bindings::diagnostics;
use crate::sandbox::Sandbox;

/// Room for some ten thousand rules. Whatever comes after is dropped.
const MOST_BYTES: usize = 4 << 20;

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

impl Sandbox {
    /// Where to keep these `texts`, if the guest is being configured and there is room for them.
    fn room_for<'a>(&mut self, texts: impl IntoIterator<Item = &'a String>) -> Option<&mut Diagnostics> {
        let diagnostics = self.diagnostics.as_mut()?;
        let bytes: usize = texts.into_iter().map(|text| text.len() + BYTES_PER_TEXT).sum();
        diagnostics.bytes = diagnostics.bytes.saturating_add(bytes);
        (diagnostics.bytes <= MOST_BYTES).then_some(diagnostics)
    }
}

impl diagnostics::Host for Sandbox {
    fn declare_rule(&mut self, scope: diagnostics::RuleScope) -> Result<()> {
        let diagnostics::RuleScope { setting, name, agents, tools, operations, labels, arguments } = scope;
        let lists = [&agents, &tools, &operations, &labels, &arguments];
        if let Some(kept) = self.room_for(lists.into_iter().flatten().chain([&setting, &name])) {
            kept.rules.push(RuleScope { setting, name, agents, tools, operations, labels, arguments });
        }
        Ok(())
    }

    fn declare_label(&mut self, label: String) -> Result<()> {
        if let Some(kept) = self.room_for([&label]) {
            kept.labels.push(label);
        }
        Ok(())
    }

    fn warn(&mut self, setting: String, message: String) -> Result<()> {
        if let Some(kept) = self.room_for([&setting, &message]) {
            kept.warnings.push((setting, message));
        }
        Ok(())
    }
}
