//! Lists all that one agent can reach.

use std::collections::BTreeMap;

use futures_util::future::try_join_all;
use serde::Serialize;
use serde_json::json;
use wardpost_model::config::Mode;
use wardpost_model::json::Json;
use wardpost_model::{Operation, Outcome, Principal, ToolName};
use wardpost_policy::{Access, GrantList, Rights};

use crate::document::literal_glob;
use crate::error::ExplainError;
use crate::explainer::Explainer;
use crate::report::GrantEntry;
use crate::rules::declared;
use crate::scenario::Scenario;

/// An agent's rights, and the tools that they come to.
#[derive(Serialize)]
pub struct Reach {
    /// Its id.
    pub agent: String,
    /// Its groups.
    pub groups: Vec<String>,
    /// Its own grants and its groups'.
    pub may_call: Vec<GrantEntry>,
    /// What it may have others call.
    pub may_delegate: Vec<GrantEntry>,
    /// What it may do in neither way.
    pub may_not_call: Vec<GrantEntry>,
    /// The labels of its current run.
    pub labels: Vec<String>,
    /// The agents that it can hand a task to, itself or through others.
    pub delegates: Vec<String>,
    /// Each upstream that its grants could cover.
    pub upstreams: Vec<ReachableUpstream>,
    /// Whatever else the reader must know.
    pub notes: Vec<String>,
}

/// The tools of one upstream that an agent can reach.
#[derive(Serialize)]
pub struct ReachableUpstream {
    /// Its configured name.
    pub name: String,
    /// Why its tools could not be listed. Then `tools` has only those that are pinned or named in its `operations`.
    pub error: Option<String>,
    /// In order of name.
    pub tools: Vec<ReachableTool>,
    /// How many of its tools are beyond the agent's reach.
    pub out_of_reach: usize,
}

/// A tool that an agent can call, or have called.
#[derive(Serialize)]
pub struct ReachableTool {
    /// Its full name.
    pub tool: String,
    /// What it does.
    pub operation: Operation,
    /// The agent's grant for it.
    pub grant: GrantEntry,
    /// The agents that can call it for this one. Empty if this one can call it itself.
    pub through: Vec<String>,
    /// The rules that may still deny or hold a call of it.
    pub rules: Vec<StoppingRule>,
}

/// A rule that may deny or hold calls of a tool.
#[derive(Serialize)]
pub struct StoppingRule {
    /// Its plugin's configured name.
    pub plugin: String,
    /// Its name.
    pub rule: String,
    /// `deny` or `hold`, if its table says.
    pub action: Option<String>,
    /// Whether it has no condition that a call could avoid.
    pub always: bool,
    /// Its `file:line`.
    pub location: String,
}

impl Explainer {
    /// What `agent` can reach, which may be a person in `groups`. This lists the tools of each upstream that its grants
    /// could cover.
    pub async fn reach(&self, agent: &str, groups: Vec<String>) -> Result<Reach, ExplainError> {
        let (config, mut notes) = (self.config(), self.notes.clone());
        let principal = &self.principal(agent, groups, &mut notes).await?;
        let rights = Rights::of(config, principal);
        let entries = |list| rights.grants(list).map(|written| GrantEntry::new(config, written)).collect();
        let chains = self.chains_from(principal).await?;
        let lists =
            [GrantList::MayCall].into_iter().chain((!chains.is_empty()).then_some(GrantList::MayDelegate));
        let grants: Vec<_> = lists.flat_map(|list| rights.grants(list)).collect();
        let is_covered = |name: &&String| {
            grants.iter().any(|it| ToolName::glob_may_match_upstream(it.grant.glob.as_str(), name))
        };
        let upstreams = config
            .upstreams
            .keys()
            .filter(is_covered)
            .map(|name| self.reach_upstream(principal, name, &chains));

        if let Some(store) = &self.preview.store
            && store.suspensions().await?.contains_key(agent)
        {
            notes.push(format!("`{agent}` is suspended, so it reaches none of this until it is resumed."));
        }
        if config.agents.get(agent).is_some_and(|settings| settings.is_delegated_only()) {
            notes.push(format!(
                "`{agent}` calls only for a delegated task, within the rights of those who sent it."
            ));
        }
        Ok(Reach {
            agent: agent.to_owned(),
            groups: rights.groups().map(String::from).collect(),
            may_call: entries(GrantList::MayCall),
            may_delegate: entries(GrantList::MayDelegate),
            may_not_call: entries(GrantList::MayNotCall),
            labels: self.current_run(agent, None).await?.labels,
            delegates: chains.iter().filter_map(|chain| chain.last().map(Principal::to_string)).collect(),
            upstreams: try_join_all(upstreams).await?,
            notes,
        })
    }

    /// The shortest chain from `agent` to each other agent that the plugins let a task get to.
    async fn chains_from(&self, agent: &Principal) -> Result<Vec<Vec<Principal>>, ExplainError> {
        let (policy, mut chains, mut next) = (self.generation.policy(), vec![vec![agent.clone()]], 0);
        while let Some(chain) = chains.get(next).cloned() {
            next += 1;
            let Some((caller, delegators)) = chain.split_last() else { continue };
            for id in self.config().agents.keys().filter(|_| policy.offers_delegation(caller)) {
                let delegate = &Principal::agent(id);
                if chains.iter().any(|known| known.last() == Some(delegate)) {
                    continue;
                }
                let task = Json::from_value(&json!({"agent": id, "task": "a task"}));
                let mut hop = Scenario {
                    delegators: delegators.to_vec(),
                    ..self.scenario(caller, policy.delegation_target(), task)
                };
                hop.waivers.suspensions = true;
                if self.judge(&hop).await?.decision.verdict != Outcome::Deny {
                    chains.push([&chain[..], std::slice::from_ref(delegate)].concat());
                }
            }
        }
        Ok(chains.split_off(1))
    }

    async fn reach_upstream(
        &self,
        agent: &Principal,
        name: &str,
        chains: &[Vec<Principal>],
    ) -> Result<ReachableUpstream, ExplainError> {
        let (listed, error) = match self.generation.list_tools(name, agent.id()).await {
            Ok(listed) => (listed.into_iter().map(|(tool, it)| (tool, it.read_only)).collect(), None),
            Err(cause) => (self.known_tools(name).await?, Some(cause)),
        };
        let targets = listed
            .iter()
            .map(|(tool, read_only)| self.generation.policy().listed_target(name, tool, *read_only));
        let decided = targets.filter(|target| target.objection().is_none());
        let tools: Vec<_> =
            decided.filter_map(|target| self.reach_tool(agent, target.access(), chains)).collect();
        Ok(ReachableUpstream {
            name: name.to_owned(),
            error,
            out_of_reach: listed.len() - tools.len(),
            tools,
        })
    }

    /// The tools of `upstream` that are pinned or that its `operations` name, each with its read-only hint.
    async fn known_tools(&self, upstream: &str) -> Result<BTreeMap<String, bool>, ExplainError> {
        let operations = self.config().upstreams.get(upstream).into_iter().flat_map(|it| &it.operations);
        let named = operations.map(|(glob, _)| glob.as_str()).filter(|glob| literal_glob(glob) == *glob);
        let pinned = self.pinned_tools(upstream).await?.into_iter().map(|(tool, it)| (tool, it.read_only));
        Ok(named.map(|tool| (tool.to_owned(), false)).chain(pinned).collect())
    }

    fn reach_tool(
        &self,
        agent: &Principal,
        access: Access<'_>,
        chains: &[Vec<Principal>],
    ) -> Option<ReachableTool> {
        let config = self.config();
        let rights = Rights::of(config, agent);
        let may_pass_on = |id: &Principal| {
            let rights = Rights::of(config, id);
            rights.can_call(access) || rights.can_delegate(access)
        };
        let (list, through) = if rights.can_call(access) {
            (GrantList::MayCall, Vec::new())
        } else {
            let workers =
                chains.iter().filter(|chain| chain.iter().all(may_pass_on)).filter_map(|chain| chain.last());
            let able: Vec<_> =
                workers.filter(|id| Rights::of(config, id).can_call(access)).cloned().collect();
            (GrantList::MayDelegate, Some(able).filter(|able| !able.is_empty())?)
        };
        Some(ReachableTool {
            tool: access.tool.to_owned(),
            operation: access.operation,
            grant: GrantEntry::new(config, rights.covering(list, access)?),
            rules: self.stopping_rules(through.first().unwrap_or(agent), access),
            through: through.iter().map(Principal::to_string).collect(),
        })
    }

    fn stopping_rules(&self, agent: &Principal, access: Access<'_>) -> Vec<StoppingRule> {
        let groups: Vec<String> = Rights::of(self.config(), agent).groups().map(String::from).collect();
        let mut found = Vec::new();
        for (index, (entry, plugin)) in self.generation.policy().plugins().enumerate() {
            let counts = entry.mode == Mode::Enforce && entry.applies_to(access.tool);
            // Set once a rule may have let the call past those below it, and once one surely has.
            let (mut may_have_ended, mut has_ended) = (false, false);
            for rule in
                declared(entry, plugin).filter(|rule| counts && rule.may_apply(agent.id(), &groups, access))
            {
                let is_for_calls = rule.table["on"] != "result";
                let (action, is_certain) = (rule.action(), rule.conditions().next().is_none());
                if has_ended && is_for_calls {
                    continue;
                }
                if matches!(action, Some("allow" | "alert")) {
                    may_have_ended |= is_for_calls;
                } else if action.is_some() || rule.table.get("name").is_some() {
                    found.push(StoppingRule {
                        plugin: entry.name.clone(),
                        rule: rule.name().to_owned(),
                        action: action.map(String::from),
                        always: is_certain && action.is_some() && !may_have_ended,
                        location: self
                            .config()
                            .source
                            .location(&format!("/plugins/{index}/settings{}", rule.scope.setting)),
                    });
                }
                has_ended |= is_certain && matches!(action, Some("allow" | "alert" | "deny"));
            }
        }
        found
    }
}
