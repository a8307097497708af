//! The compiled policy: a configuration with its plugins loaded.

use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use uuid::Uuid;
use wardpost_model::config::{self, Config, Mode};
use wardpost_model::{Call, Hop, Operation, OperationHint, Principal, ToolName};
use wardpost_runtime::{Interface, Plugin};

use crate::protected_paths::ProtectedPaths;
use crate::request::{CallContext, CallRequest};
use crate::rights::{Access, GrantList, Rights};
use crate::server_folders::ServerFolders;
use crate::target::Target;

/// Identifies a policy in decisions and records.
pub struct PolicyVersion {
    /// The number of its generation, which counts from 1 in each process.
    pub generation: u64,
    /// A hash of the configuration, its plugins and their files, wherever they are kept.
    pub sha256: String,
}

/// Everything that decides about a call, given its context: grants, protected paths and plugins. It keeps no state
/// and is never changed while it serves; a reload makes another.
pub struct Policy {
    version: PolicyVersion,
    config: Config,
    /// One for each of `config.plugins`.
    plugins: Vec<Plugin>,
    protected_paths: ProtectedPaths,
    server_folders: ServerFolders,
    governs_delegation: bool,
}

impl Policy {
    /// `plugins` are those of `config.plugins`, in order.
    pub fn new(
        version: PolicyVersion,
        config: Config,
        plugins: Vec<Plugin>,
        protected_paths: ProtectedPaths,
        server_folders: ServerFolders,
    ) -> Self {
        let governs_delegation = config.plugins.iter().zip(&plugins).any(|(entry, plugin)| {
            entry.mode == Mode::Enforce
                && entry.tools.is_none()
                && entry.except_tools.iter().len() == 0
                && plugin.component().interfaces().contains(&Interface::DelegationRules)
        });
        Self { version, config, plugins, protected_paths, server_folders, governs_delegation }
    }

    /// The number of its generation.
    pub fn generation(&self) -> u64 {
        self.version.generation
    }

    /// The hash of all that it was made from.
    pub fn sha256(&self) -> &str {
        &self.version.sha256
    }

    /// The configuration that it was made from.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Its plugins with their entries in the configuration, in the order in which they judge.
    pub fn plugins(&self) -> impl Iterator<Item = (&config::Plugin, &Plugin)> {
        self.config.plugins.iter().zip(&self.plugins)
    }

    /// Wardpost's own files, which no call may name.
    pub fn protected_paths(&self) -> &ProtectedPaths {
        &self.protected_paths
    }

    /// Protects these files too.
    pub fn protect<'a>(&mut self, paths: impl Iterator<Item = &'a Path>) {
        self.protected_paths.add(paths);
    }

    /// The folders that upstreams may start a relative path from.
    pub fn server_folders(&self) -> &ServerFolders {
        &self.server_folders
    }

    /// An upstream's tool. `read_only` is the upstream's own hint, which counts only with `trust_annotations`. It is
    /// false if the upstream has not been asked.
    pub fn target(&self, upstream: &str, tool: &str, read_only: bool) -> Target {
        Target::resolve(
            &self.config,
            ToolName::new(upstream, tool),
            read_only.then_some(OperationHint::ReadOnly),
        )
    }

    /// Like [`Self::target`], for a tool that has been looked up in its upstream's list.
    pub fn listed_target(&self, upstream: &str, tool: &str, read_only: bool) -> Target {
        let hint = if read_only { OperationHint::ReadOnly } else { OperationHint::NotReadOnly };
        Target::resolve(&self.config, ToolName::new(upstream, tool), Some(hint))
    }

    /// The tool of this full name. A configured operation wins over the one that the caller `claimed`.
    pub fn named_target(&self, tool: ToolName, claimed: Option<Operation>) -> Target {
        Target::resolve(
            &self.config,
            tool,
            Some(claimed.map_or(OperationHint::Unstated, OperationHint::Claimed)),
        )
    }

    /// The gateway's own tool `delegate_to`.
    pub fn delegation_target(&self) -> Target {
        self.named_target(ToolName::delegation(), None)
    }

    /// What `principal` may call and delegate.
    pub fn rights<'a>(&'a self, principal: &'a Principal) -> Rights<'a> {
        Rights::of(&self.config, principal)
    }

    /// Whether the principal's rights cover `target`.
    pub fn grants(&self, principal: &Principal, target: &Target) -> bool {
        target.undecided.is_none() && self.rights(principal).can_call(target.access())
    }

    /// Whether some plugin enforces delegation rules on every tool. Without one, no hop and no chained call passes.
    pub fn governs_delegation(&self) -> bool {
        self.governs_delegation
    }

    /// Whether `principal` is offered `delegate_to`.
    pub fn offers_delegation(&self, principal: &Principal) -> bool {
        self.governs_delegation && self.grants(principal, &self.delegation_target())
    }

    /// The call as plugins and the audit log will see it, with a new id and the rights of each agent in its chain.
    pub fn call(&self, request: CallRequest, context: CallContext) -> Arc<Call> {
        let Target { tool, operation, operation_from, operation_hint, working_folder, .. } = request.target;
        let CallContext { principal, run, delegators, chain_id, time } = context;
        let access = Access { tool: &tool, operation, operation_from };
        let hop = |member: &Principal| {
            let rights = self.rights(member);
            Hop {
                agent: member.id().to_owned(),
                may_call: rights.spellings(GrantList::MayCall),
                may_delegate: rights.spellings(GrantList::MayDelegate),
                can_call: rights.can_call(access),
                can_delegate: rights.can_delegate(access),
            }
        };
        let chain = delegators.iter().chain([&principal]).map(hop).collect();
        let id = Uuid::now_v7();
        Arc::new(Call {
            id,
            time: time.unwrap_or_else(Timestamp::now),
            chain_id: chain_id.or_else(|| tool.is_delegation().then(|| id.to_string())),
            groups: self.rights(&principal).groups().map(str::to_owned).collect(),
            originator: delegators.first().unwrap_or(&principal).clone(),
            principal,
            tool,
            operation,
            operation_from,
            operation_hint,
            working_folder,
            arguments: Arc::new(request.arguments),
            run,
            chain,
        })
    }
}
