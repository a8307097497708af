//! The grants and rules that follow from what agents did, and what a person should know about them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use wardpost_model::config::{Config, PluginSource};
use wardpost_model::{Decision, Judged, Outcome, ToolName};
use wardpost_policy::{GrantList, is_allowed_by_a_person};

use crate::caller::Caller;
use crate::document::{plain, with_grants, with_heading, with_line_endings_of, with_rules};
use crate::error::LearnError;
use crate::evidence::{FLAG, is_untrusted};
use crate::folders::{self, ToolPaths};
use crate::grants::{self, NewList};
use crate::hosts;
use crate::provenance::Provenance;
use crate::rule::{Candidate, NamedRule};
use crate::text::{MARK, comment, counted, free_name};
use crate::tool_usage::ToolUsage;
use crate::usage::{AgentUsage, MAX_TOOLS, TOOL_BYTES, Usage};

/// The name of the plugin that has the proposed rules, and the start of theirs.
const LEARNT: &str = "learnt";

/// A new configuration, before it is written.
pub struct Proposal<'a> {
    pub(crate) usage: &'a Usage<'a>,
    lists: Vec<NewList<'a>>,
    pub(crate) plugin: String,
    pub(crate) rules: Vec<NamedRule>,
    /// Where a rule might be expected and there is none, and why.
    gaps: Vec<String>,
}

/// The rules that `config` has, in any plugin.
pub(crate) fn present_rules(config: &Config) -> impl Iterator<Item = &Value> {
    let plugins =
        config.plugins.iter().filter(|plugin| plugin.source == PluginSource::Builtin("rules".into()));
    plugins.filter_map(|plugin| plugin.settings.get("rule")?.as_array()).flatten()
}

impl<'a> Proposal<'a> {
    /// Proposes no rule whose name the configuration has already, since the user may have edited that one.
    pub fn new(usage: &'a Usage<'a>) -> Self {
        let config = usage.policy.config();
        let plugin = free_name(LEARNT, |name| config.plugins.iter().any(|plugin| plugin.name == name));
        let lists = grants::learn(config, &usage.agents);
        let mut proposal = Self { usage, lists, plugin, rules: Vec::new(), gaps: Vec::new() };

        let present: BTreeSet<&str> =
            present_rules(config).filter_map(|rule| rule.get("name")?.as_str()).collect();
        let mut names = BTreeSet::new();
        for (agent, used) in &usage.agents {
            for Candidate { subject, rule } in candidates(usage, used) {
                let words = subject.split(|other: char| !other.is_ascii_alphanumeric() && other != '_');
                let words = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
                let name =
                    free_name(&format!("{LEARNT}-{}-{words}", agent.label()), |name| names.contains(name));
                names.insert(name.clone());
                match rule {
                    _ if present.contains(name.as_str()) => {}
                    Ok(rule) => proposal.rules.push(NamedRule { name, agent: agent.clone(), subject, rule }),
                    Err(why) => proposal.gaps.push(gap(agent, &subject, &why)),
                }
            }
        }
        proposal
    }

    /// The proposed rule that stops the ordinary call of `record`, if `decision` on it under the new file shows one.
    pub fn rule_at_fault(&self, record: &Judged, decision: &Decision) -> Option<String> {
        let is_ordinary = record.decision.verdict == Outcome::Allow
            && !is_allowed_by_a_person(record)
            && !is_untrusted(record);
        let named = self.rules.iter().find(|named| decision.rule.as_ref() == Some(&named.name))?;
        (is_ordinary && decision.plugin.as_ref() == Some(&self.plugin)).then(|| named.name.clone())
    }

    /// Takes back the rules of these `names`.
    pub fn withdraw(&mut self, names: &BTreeSet<String>) {
        for NamedRule { agent, subject, .. } in self.rules.extract_if(.., |named| names.contains(&named.name))
        {
            self.gaps.push(gap(
                &agent,
                &subject,
                "the rule that was tried stopped a call that it was learnt from",
            ));
        }
    }

    /// The new configuration. `text` is the present one, as it must read where the new one will be.
    pub fn configuration(&self, text: &str, provenance: &Provenance<'_>) -> Result<String, LearnError> {
        let mut paragraphs = vec![
            format!("Written by `wardpost learn` from {}.", self.extent()),
            format!(
                "Read it before you use it. Learning again replaces the comments that start with {MARK}."
            ),
        ];
        if !self.flags().is_empty() {
            paragraphs.push(
                "An injected instruction may have caused what is marked CHECK. It is allowed until you take it out.".into(),
            );
        }
        let heading: String = paragraphs.iter().chain(&self.gaps).map(|text| comment(MARK, text)).collect();
        let edited = with_rules(with_grants(&plain(text), &self.lists)?, &self.plugin, &self.rules)?;
        let edited = with_heading(&edited, &(heading + &provenance.comments()));
        Ok(with_line_endings_of(self.usage.policy.config().source.text(), edited))
    }

    /// What was learnt, what was not and what to check, a line each.
    pub fn report(&self) -> Vec<String> {
        let counts = &self.usage.counts;
        let mut lines = vec![format!("Learnt from {}.", self.extent())];
        for (count, which) in [
            (counts.refused, "that were denied or held".into()),
            (counts.withdrawn, "that the present configuration denies".into()),
            (
                counts.past_limits,
                format!("past an agent's first {MAX_TOOLS} tools, or with a name over {TOOL_BYTES} bytes"),
            ),
        ] {
            lines.extend((count > 0).then(|| format!("Calls left out {which}: {count}.")));
        }
        for caller in Caller::all(self.usage.policy.config()) {
            let rules =
                counted(self.rules.iter().filter(|named| named.agent == caller).count() as u64, "new rule");
            let used = self.usage.agents.get(&caller).filter(|used| !used.called.is_empty());
            lines.push(match (caller, used.map(|used| counted(used.called.len() as u64, "grant"))) {
                (Caller::Agent(id), Some(grants)) => format!("Agent `{id}` gets {grants} and {rules}."),
                (Caller::Agent(id), None) => {
                    format!("Agent `{id}` made no call to learn from, so it gets no grant.")
                }
                (Caller::People(name), Some(grants)) => {
                    format!("The people of group `{name}` get {grants} and {rules}.")
                }
                (Caller::People(name), None) => format!("No person used a grant of group `{name}`."),
            });
        }
        lines.extend(self.gaps.iter().cloned().chain(self.flags()));
        lines
    }

    fn extent(&self) -> String {
        let period = self.usage.period.map(|(first, last)| format!(" between {first:.0} and {last:.0}"));
        counted(self.usage.counts.learnt, "allowed call") + &period.unwrap_or_default()
    }

    /// All that only untrusted runs did.
    fn flags(&self) -> Vec<String> {
        let of_grants = self.lists.iter().flat_map(|NewList { holder, list, grants }| {
            let verb = if *list == GrantList::MayCall { "called" } else { "had another agent call" };
            let flagged = grants.values().filter(|grant| !grant.evidence.is_trusted);
            flagged.map(move |grant| format!("{FLAG}, {holder} {verb} {}", grant.tool))
        });
        let of_rules = self.rules.iter().flat_map(|NamedRule { name, agent, rule, .. }| {
            rule.flags.iter().map(move |flag| format!("{FLAG}, {agent} {flag} (rule `{name}`)"))
        });
        of_grants.chain(of_rules).collect()
    }
}

fn gap(agent: &Caller, subject: &str, why: &str) -> String {
    format!("No rule on {subject} for {agent}: {why}.")
}

/// The tools of one upstream share their folders and hosts. Each has its own ranges.
fn candidates(usage: &Usage<'_>, agent: &AgentUsage) -> Vec<Candidate> {
    let mut upstreams: BTreeMap<&str, Vec<(&str, &ToolUsage)>> = BTreeMap::new();
    for (tool, used) in &agent.tools {
        let upstream = ToolName::parts_of(tool).map_or(tool.as_str(), |(upstream, _)| upstream);
        upstreams.entry(upstream).or_default().push((tool, used));
    }
    let mut candidates = Vec::new();
    for (upstream, tools) in upstreams {
        let (mut paths, mut urls, mut ranges) = (Vec::new(), BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for (tool, used) in tools {
            let (changes_files, calls) = (used.changes_files, used.calls_with_paths);
            paths.push(ToolPaths { tool, changes_files, calls, arguments: &used.paths });
            used.hosts.iter().for_each(|(field, hosts)| urls.entry(field).or_default().push((tool, hosts)));
            ranges.extend(used.numbers.iter().filter_map(|(field, numbers)| numbers.propose(tool, field)));
        }
        candidates.extend(folders::propose(upstream, usage.bases.get(upstream), &paths));
        candidates.extend(urls.iter().filter_map(|(field, tools)| hosts::propose(upstream, field, tools)));
        candidates.extend(ranges);
    }
    candidates
}
