//! Turns the rights that calls needed into the lists of agents and groups.

use std::collections::BTreeMap;

use wardpost_model::Operation;
use wardpost_model::config::{Config, Grant};
use wardpost_policy::{GrantList, Holder, Rights};

use crate::caller::Caller;
use crate::evidence::Evidence;
use crate::text::literal_glob;
use crate::usage::{AgentUsage, Needs};

/// A grant of one tool.
#[derive(Clone)]
pub(crate) struct ToolGrant {
    pub(crate) tool: String,
    /// None stands for all of them.
    operation: Option<Operation>,
    pub(crate) evidence: Evidence,
}

/// The new contents of one `may_call` or `may_delegate`.
pub(crate) struct NewList<'a> {
    pub(crate) holder: Holder<'a>,
    pub(crate) list: GrantList,
    /// By their spelling.
    pub(crate) grants: BTreeMap<String, ToolGrant>,
}

impl ToolGrant {
    fn spelling(&self) -> String {
        let operation = self.operation.map(|operation| format!(":{}", operation.as_str()));
        literal_glob(&self.tool) + &operation.unwrap_or_default()
    }

    /// Whether it gives nothing that `grants` do not.
    fn is_within(&self, grants: &[&Grant]) -> bool {
        let mut operations =
            Operation::ALL.into_iter().filter(|one| self.operation.is_none_or(|only| only == *one));
        operations.all(|operation| grants.iter().any(|grant| grant.covers(&self.tool, operation)))
    }
}

/// Both lists of every agent and group. A group keeps what it grants today and each of its agents used, and all
/// that its people used, since they have no lists of their own.
pub(crate) fn learn<'a>(config: &'a Config, usage: &BTreeMap<Caller, AgentUsage>) -> Vec<NewList<'a>> {
    let mut lists = Vec::new();
    for list in [GrantList::MayCall, GrantList::MayDelegate] {
        let needed_by = |caller: Caller| {
            usage.get(&caller).map(|usage| needed(caller.rights(config), usage, list)).unwrap_or_default()
        };
        let of_agent = |id: &'a String| (id.as_str(), needed_by(Caller::Agent(id.clone())));
        let needed: BTreeMap<_, _> = config.agents.keys().map(of_agent).collect();
        let mut own = needed.clone();
        for name in config.groups.keys() {
            let holder = Holder::Group(name);
            let present: Vec<_> = holder.grants(config, list).map(|written| written.grant).collect();
            let is_member = |id: &str| Rights::of_agent(config, id).groups().any(|group| group == name);
            let members: Vec<_> =
                needed.iter().filter(|(id, _)| is_member(id)).map(|(_, grants)| grants).collect();
            let mut grants = members.first().map(|&grants| grants.clone()).unwrap_or_default();
            grants.retain(|spelling, grant| {
                // A flagged grant stays with its agent, where its flag can be seen.
                let trusted =
                    members.iter().map(|member| member.get(spelling).filter(|it| it.evidence.is_trusted));
                let total: Option<u64> = trusted.map(|it| Some(it?.evidence.count)).sum();
                grant.evidence.count = total.unwrap_or_default();
                total.is_some() && grant.is_within(&present)
            });
            for (_, own) in own.iter_mut().filter(|(id, _)| is_member(id)) {
                own.retain(|spelling, _| !grants.contains_key(spelling));
            }
            for (spelling, mut grant) in needed_by(Caller::People(name.clone())) {
                if let Some(of_agents) = grants.get(&spelling) {
                    grant.evidence =
                        Evidence { count: grant.evidence.count + of_agents.evidence.count, is_trusted: true };
                }
                grants.insert(spelling, grant);
            }
            lists.push(NewList { holder, list, grants });
        }
        lists.extend(own.into_iter().map(|(id, grants)| NewList { holder: Holder::Agent(id), list, grants }));
    }
    lists
}

fn needed(rights: Rights<'_>, usage: &AgentUsage, list: GrantList) -> BTreeMap<String, ToolGrant> {
    let mut present: Vec<_> = rights.grants(GrantList::MayCall).map(|written| written.grant).collect();
    if list == GrantList::MayCall {
        return spelled(&usage.called, &present);
    }
    // An agent may delegate whatever it may call.
    present.extend(rights.grants(GrantList::MayDelegate).map(|written| written.grant));
    let mut needs = usage.delegated.clone();
    needs.retain(|key, need| {
        !usage.called.get(key).is_some_and(|own| own.evidence.is_trusted || !need.evidence.is_trusted)
    });
    spelled(&needs, &present)
}

/// A grant for each of `needs`, none of them wider than the `present` ones.
fn spelled(needs: &Needs, present: &[&Grant]) -> BTreeMap<String, ToolGrant> {
    let mut grants = BTreeMap::new();
    for ((tool, _), need) in needs {
        let mut grant = ToolGrant { tool: tool.clone(), operation: None, evidence: need.evidence };
        let has_other_operation = Operation::ALL
            .iter()
            .any(|other| *other != need.operation && needs.contains_key(&(tool.clone(), other.as_str())));
        // An assumed `write` changes as soon as somebody describes the tool. A name with a colon cannot do without one.
        if !need.is_assumed || has_other_operation || tool.contains(':') || !grant.is_within(present) {
            grant.operation = Some(need.operation);
        }
        grants.insert(grant.spelling(), grant);
    }
    grants
}
