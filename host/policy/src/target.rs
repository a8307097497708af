//! The tool that a call is for, under its full name and with its operation.

use wardpost_model::config::Config;
use wardpost_model::{Grounds, Operation, OperationHint, OperationSource, SentAs, ToolName, reason};

use crate::rights::Access;

/// The longest path that the system opens.
pub const FOLDER_BYTES: usize = 4096;

/// A tool under its full name, with its operation settled.
#[derive(Clone, Debug)]
pub struct Target {
    pub(crate) tool: ToolName,
    pub(crate) operation: Operation,
    pub(crate) operation_from: OperationSource,
    pub(crate) operation_hint: Option<OperationHint>,
    /// The absolute folder that it is called from, if the frontend knows.
    pub(crate) working_folder: Option<String>,
    /// What a hook's client called it.
    pub(crate) sent_as: Option<Box<SentAs>>,
    /// Why the configuration cannot say what the tool does. Such a tool is granted to nobody.
    pub(crate) undecided: Option<String>,
    /// What the frontend has against this call of it.
    refusal: Option<Box<Grounds>>,
}

impl Target {
    /// The tool of this full name, of which its server or the caller said `operation_hint`.
    pub(crate) fn resolve(config: &Config, tool: ToolName, operation_hint: Option<OperationHint>) -> Self {
        let upstream = config.upstream_of(&tool);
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
        Self {
            tool,
            operation,
            operation_from,
            operation_hint,
            working_folder: None,
            sent_as: None,
            undecided,
            refusal: None,
        }
    }

    /// `resources/read` or `prompts/get` of an upstream, or any other `name` that changes nothing.
    pub fn reading(upstream: &str, name: &str) -> Self {
        Self {
            tool: ToolName::new(upstream, name),
            operation: Operation::Read,
            operation_from: OperationSource::Method,
            operation_hint: None,
            working_folder: None,
            sent_as: None,
            undecided: None,
            refusal: None,
        }
    }

    /// The same tool, for a call that the engine is to deny and record.
    pub fn refused(self, grounds: Grounds) -> Self {
        Self { refusal: Some(grounds.into()), ..self }
    }

    /// The same tool, for a call whose relative paths start from `folder`. The error says why that is no folder.
    pub fn called_from(self, folder: Option<&str>) -> Result<Self, String> {
        let Some(folder) = folder.filter(|folder| !folder.is_empty()) else { return Ok(self) };
        if folder.len() > FOLDER_BYTES {
            return Err(format!("`cwd` is longer than {FOLDER_BYTES} bytes"));
        }
        let folder = std::path::absolute(folder).map_err(|error| format!("`cwd` is no folder: {error}"))?;
        Ok(Self { working_folder: Some(folder.to_string_lossy().into_owned()), ..self })
    }

    /// The same tool, for a call whose record is to say what the client called it.
    pub fn sent_as(self, sent_as: Option<SentAs>) -> Self {
        Self { sent_as: sent_as.map(Box::new), ..self }
    }

    /// Why nobody may call it, if that is so.
    pub fn objection(&self) -> Option<Grounds> {
        let Some(tie) = &self.undecided else { return self.refusal.as_deref().cloned() };
        Some(Grounds::of_host(reason::NOT_GRANTED, format!("{tie}, which the operator must settle")))
    }

    /// What an agent's rights must cover to call it.
    pub fn access(&self) -> Access<'_> {
        Access { tool: &self.tool, operation: self.operation, operation_from: self.operation_from }
    }

    /// The tool's full name.
    pub fn tool(&self) -> &ToolName {
        &self.tool
    }

    /// What the tool does.
    pub fn operation(&self) -> Operation {
        self.operation
    }

    /// Who said what it does.
    pub fn operation_from(&self) -> OperationSource {
        self.operation_from
    }
}
