//! Names what an agent calls as policy names it, and says what it does.

use wardpost_model::config::Upstream;
use wardpost_model::{Grounds, Operation, OperationHint, OperationSource, reason};

use super::Generation;

/// The longest path that the system opens.
pub(crate) const FOLDER_BYTES: usize = 4096;

/// A tool under its full name, with its operation settled.
#[derive(Clone, Debug)]
pub struct Target {
    pub(crate) tool: String,
    pub(crate) operation: Operation,
    pub(crate) operation_from: OperationSource,
    pub(crate) operation_hint: Option<OperationHint>,
    /// The absolute folder that it is called from, if the front door knows.
    pub(crate) working_folder: Option<String>,
    /// Why the configuration cannot say what the tool does. Such a tool is granted to nobody.
    undecided: Option<String>,
    /// What the front door has against this call of it.
    refusal: Option<Box<Grounds>>,
}

impl Target {
    /// `resources/read` or `prompts/get` of an upstream, or any other `name` that changes nothing.
    pub fn reading(upstream: &str, name: &str) -> Self {
        Self {
            tool: format!("{upstream}__{name}"),
            operation: Operation::Read,
            operation_from: OperationSource::Method,
            operation_hint: None,
            working_folder: None,
            undecided: None,
            refusal: None,
        }
    }

    /// The same tool, for a call that the pipeline is to deny and record.
    pub(crate) fn refused(self, grounds: Grounds) -> Self {
        Self { refusal: Some(grounds.into()), ..self }
    }

    /// The same tool, for a call whose relative paths start from `folder`. The error says why that is no folder.
    pub(crate) fn called_from(self, folder: Option<&str>) -> Result<Self, String> {
        let Some(folder) = folder.filter(|folder| !folder.is_empty()) else { return Ok(self) };
        if folder.len() > FOLDER_BYTES {
            return Err(format!("`cwd` is longer than {FOLDER_BYTES} bytes"));
        }
        let folder = std::path::absolute(folder).map_err(|error| format!("`cwd` is no folder: {error}"))?;
        Ok(Self { working_folder: Some(folder.to_string_lossy().into_owned()), ..self })
    }

    /// Why nobody may call it, if that is so.
    pub(crate) fn objection(&self) -> Option<Grounds> {
        let Some(tie) = &self.undecided else { return self.refusal.as_deref().cloned() };
        Some(Grounds::of_host(reason::NOT_GRANTED, format!("{tie}, which the operator must settle")))
    }

    /// `<upstream>__<tool>`.
    pub fn tool(&self) -> &str {
        &self.tool
    }
}

impl Generation {
    /// An upstream's tool. `read_only` is the upstream's own hint, which counts only with `trust_annotations`. It is
    /// false if the upstream has not been asked.
    pub fn target(&self, upstream: &str, tool: &str, read_only: bool) -> Target {
        self.hinted_target(format!("{upstream}__{tool}"), read_only.then_some(OperationHint::ReadOnly))
    }

    /// Like [`Self::target`], for a tool that has been looked up in its upstream's list.
    pub(crate) fn listed_target(&self, upstream: &str, tool: &str, read_only: bool) -> Target {
        let hint = if read_only { OperationHint::ReadOnly } else { OperationHint::NotReadOnly };
        self.hinted_target(format!("{upstream}__{tool}"), Some(hint))
    }

    /// The tool of this full name. A configured operation wins over the `claimed` one.
    pub(crate) fn named_target(&self, tool: String, claimed: Option<Operation>) -> Target {
        self.hinted_target(tool, Some(claimed.map_or(OperationHint::Unstated, OperationHint::Claimed)))
    }

    /// The tool of this full name, of which its server or the caller said `operation_hint`.
    pub(crate) fn hinted_target(&self, tool: String, operation_hint: Option<OperationHint>) -> Target {
        let upstream = self.settings_of(&tool);
        let claimed = match operation_hint {
            Some(OperationHint::Claimed(operation)) => Some((operation, OperationSource::Caller)),
            Some(OperationHint::ReadOnly)
                if upstream.is_some_and(|(upstream, _)| upstream.trust_annotations) =>
            {
                Some((Operation::Read, OperationSource::Annotation))
            }
            _ => None,
        };
        let configured = upstream.and_then(|(upstream, bare)| upstream.operation(bare));
        let undecided = upstream.and_then(|(upstream, bare)| upstream.tie(bare)).map(|tie| tie.to_string());
        let (operation, operation_from) = configured
            .map(|operation| (operation, OperationSource::Configuration))
            .or(claimed)
            .unwrap_or((Operation::Write, OperationSource::Default));
        Target {
            tool,
            operation,
            operation_from,
            operation_hint,
            working_folder: None,
            undecided,
            refusal: None,
        }
    }

    /// Whether `agent`'s own grants cover `target`.
    pub fn grants(&self, agent: &str, target: &Target) -> bool {
        let agent = self.config.agents.get(agent).filter(|_| target.undecided.is_none());
        agent.is_some_and(|agent| agent.may_call.covers(&target.tool, target.operation))
    }

    /// What an allowed call of `tool` adds to its run.
    pub(crate) fn labels_of(&self, tool: &str) -> Vec<String> {
        self.settings_of(tool).map(|(upstream, bare)| upstream.labels_for(bare)).unwrap_or_default()
    }

    /// The settings of a tool's upstream, and the tool's bare name.
    pub(crate) fn settings_of<'a>(&self, tool: &'a str) -> Option<(&Upstream, &'a str)> {
        let (upstream, bare) = tool.split_once("__")?;
        Some((self.config.upstreams.get(upstream)?, bare))
    }
}
