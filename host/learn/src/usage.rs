//! Sums up what each agent did, one record at a time.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::Value;
use wardpost_model::config::ToolGlob;
use wardpost_model::{Judged, Operation, Origin, Outcome, ToolName, reason};
use wardpost_policy::{Access, Policy, Replay, Replayed, Rights, is_allowed_by_a_person};
use wardpost_sdk::path::Folder;

use crate::caller::Caller;
use crate::evidence::{Evidence, Trust, is_untrusted};
use crate::folders::{PathContext, base_of};
use crate::text::literal_glob;
use crate::tool_usage::{ToolUsage, bounded};

/// More tools than a model can be offered. An agent with a wildcard can make up names without end.
pub(crate) const MAX_TOOLS: usize = 1024;

/// A longer name may have been cut in its record.
pub(crate) const TOOL_BYTES: usize = 250;

/// The calls that one right was needed for.
#[derive(Clone, Copy)]
pub(crate) struct Need {
    pub(crate) operation: Operation,
    /// Whether nobody ever said what the tool does.
    pub(crate) is_assumed: bool,
    pub(crate) evidence: Evidence,
}

/// By tool and the name of the operation.
pub(crate) type Needs = BTreeMap<(String, &'static str), Need>;

#[derive(Default)]
pub(crate) struct AgentUsage {
    pub(crate) called: Needs,
    /// What agents further down its chains called.
    pub(crate) delegated: Needs,
    pub(crate) tools: BTreeMap<String, ToolUsage>,
}

/// How many calls were learnt from, and how many were not.
#[derive(Default)]
pub(crate) struct Counts {
    pub(crate) learnt: u64,
    /// Denied or held when they were made.
    pub(crate) refused: u64,
    /// Allowed then, and denied by the present policy.
    pub(crate) withdrawn: u64,
    /// Past [`MAX_TOOLS`] or [`TOOL_BYTES`].
    pub(crate) past_limits: u64,
}

/// What the agents of one configuration did.
pub struct Usage<'a> {
    pub(crate) policy: &'a Policy,
    replay: Replay<'a>,
    pub(crate) agents: BTreeMap<Caller, AgentUsage>,
    /// The folder that each upstream starts relative paths from, where the configuration shows it.
    pub(crate) bases: BTreeMap<&'a str, Folder>,
    pub(crate) counts: Counts,
    /// The times of the first and the last call that was learnt from.
    pub(crate) period: Option<(Timestamp, Timestamp)>,
}

impl<'a> Usage<'a> {
    /// Nothing yet. Nothing will be learnt that `policy`, the present one, denies.
    pub fn new(policy: &'a Policy) -> Self {
        let config = policy.config();
        let bases = config
            .upstreams
            .keys()
            .filter_map(|name| Some((name.as_str(), base_of(config, name)?)))
            .collect();
        let (agents, counts, period) = Default::default();
        Self { policy, replay: Replay::new(policy), agents, bases, counts, period }
    }

    /// Whether no call has been learnt from.
    pub fn is_empty(&self) -> bool {
        self.counts.learnt == 0
    }

    /// How many calls it has been shown and has not learnt from.
    pub fn passed_over(&self) -> u64 {
        self.counts.refused + self.counts.withdrawn + self.counts.past_limits
    }

    /// Takes in the next record of this configuration, which was made at `time`.
    pub async fn observe(&mut self, time: Timestamp, record: &Judged) {
        let present = self.present_verdict(time, record).await;
        if record.origin != Origin::Arguments {
            return;
        }
        let target = self.policy.recorded_target(record);
        let count = if record.decision.verdict != Outcome::Allow {
            &mut self.counts.refused
        } else if present == Outcome::Deny || !self.is_granted(record, target.access()) {
            &mut self.counts.withdrawn
        } else if self.learn(record, target.access(), present).is_none() {
            &mut self.counts.past_limits
        } else {
            self.period = Some((self.period.map_or(time, |(first, _)| first), time));
            &mut self.counts.learnt
        };
        *count += 1;
    }

    /// What the present policy makes of a call, as far as can be told. A spent budget says nothing about the call itself.
    async fn present_verdict(&mut self, time: Timestamp, record: &Judged) -> Outcome {
        if record.generation_sha256 == self.policy.sha256() {
            return record.decision.verdict;
        }
        match self.replay.next(time, record).await {
            Replayed::Judged(now) if now.reason.as_deref() != Some(reason::RATE_LIMITED) => now.verdict,
            _ => record.decision.verdict,
        }
    }

    /// Whether the present rights of the whole chain cover the call. A replay cannot tell if its arguments were altered.
    fn is_granted(&self, record: &Judged, access: Access<'_>) -> bool {
        let (config, hop) = (self.policy.config(), self.policy.delegation_target());
        let permits = |rights: Rights<'_>, access| rights.can_call(access) || rights.can_delegate(access);
        let (caller, delegators) = self.policy.recorded_chain(record);
        let chain = delegators.iter().map(|delegator| Rights::of(config, delegator));
        let is_delegation = !record.delegated_by.is_empty() || access.tool == hop.access().tool;
        Rights::of(config, &caller).can_call(access)
            && chain.into_iter().all(|rights| permits(rights, access) && rights.can_call(hop.access()))
            && (!is_delegation || self.policy.governs_delegation())
    }

    /// None if the call's tool is past a limit.
    fn learn(&mut self, record: &Judged, access: Access<'_>, present: Outcome) -> Option<()> {
        let (config, (caller, delegators)) = (self.policy.config(), self.policy.recorded_chain(record));
        let callers = Caller::credited(config, &caller, |rights| rights.can_call(access));
        let is_nameable = || {
            access.tool.len() <= TOOL_BYTES
                && ToolGlob::try_from(literal_glob(access.tool)).is_ok_and(|glob| glob.matches(access.tool))
        };
        let is_past_limit = |caller: &Caller| {
            let tools = &self.agents.entry(caller.clone()).or_default().tools;
            !tools.contains_key(access.tool) && (tools.len() >= MAX_TOOLS || !is_nameable())
        };
        if callers.iter().any(is_past_limit) {
            return None;
        }
        let evidence = Evidence { count: 1, is_trusted: !is_untrusted(record) };
        let trust = if is_allowed_by_a_person(record) || present == Outcome::Hold {
            Trust::Approved
        } else if evidence.is_trusted {
            Trust::Trusted
        } else {
            Trust::Untrusted
        };
        let arguments = record.arguments.as_ref().and_then(|raw| serde_json::from_str(raw.get()).ok());
        let working_folder = record.working_folder.as_deref().and_then(|folder| Folder::new(folder, None));
        let base = ToolName::parts_of(access.tool).and_then(|(upstream, _)| self.bases.get(upstream));
        let context = PathContext { tool: access.tool, trust, start: working_folder.as_ref().or(base) };
        let arguments = arguments.unwrap_or(Value::Null);
        for caller in callers {
            let agent = self.agents.entry(caller).or_default();
            let tool = bounded(&mut agent.tools, MAX_TOOLS, access.tool.to_owned(), ToolUsage::default)?;
            tool.observe(access, &delegators, &arguments, &context);
            add_need(&mut agent.called, access, evidence);
        }

        // The hops have their own records, which may be from before the period.
        let (hop, implied) = (self.policy.delegation_target(), Evidence { count: 0, ..evidence });
        for (index, delegator) in delegators.iter().enumerate() {
            let further_hop = (index + 1 < delegators.len()).then(|| (hop.access(), implied));
            for (access, evidence) in [(access, evidence)].into_iter().chain(further_hop) {
                let permits = |rights: Rights<'_>| rights.can_call(access) || rights.can_delegate(access);
                for caller in Caller::credited(config, delegator, permits) {
                    add_need(&mut self.agents.entry(caller).or_default().delegated, access, evidence);
                }
            }
            for caller in Caller::credited(config, delegator, |rights| rights.can_call(hop.access())) {
                add_need(&mut self.agents.entry(caller).or_default().called, hop.access(), implied);
            }
        }
        Some(())
    }
}

fn add_need(needs: &mut Needs, Access { tool, operation, operation_from }: Access<'_>, evidence: Evidence) {
    let none = Need { operation, is_assumed: true, evidence: Evidence::default() };
    let need = needs.entry((tool.to_owned(), operation.as_str())).or_insert(none);
    need.is_assumed &= operation_from.is_assumed();
    need.evidence.count += evidence.count;
    need.evidence.is_trusted |= evidence.is_trusted;
}
