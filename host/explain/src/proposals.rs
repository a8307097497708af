//! Proposes changes that might remove what decides a call, smallest first. None of them has been tried yet.

use serde_json::{Value, json};
use uuid::Uuid;
use wardpost_engine::{Objection, Previewed};
use wardpost_model::config::PluginSource;
use wardpost_model::{Outcome, Principal, Remedy, abridged, reason};
use wardpost_policy::{APPROVAL_ID, GrantList, Holder, Policy, Rights, WrittenGrant};

use crate::allow_rule::{allow_rules, skipped_rules};
use crate::document::{Edit, inline, lines, literal_glob, member};
use crate::report::Change;
use crate::rules::{declared, find_plugin, rule_pointer};
use crate::scenario::Scenario;

/// About two lines of rules' names.
const LISTED_CHARACTERS: usize = 200;

/// What a change does to a scenario.
pub(crate) enum Effect {
    Edit(Edit),
    Resume,
    Approve,
    Except(Vec<Objection>),
    ResetRun,
    AcceptTool,
}

type Proposal = (Change, Effect);

/// Makes the proposals for one obstacle.
pub(crate) struct Proposer<'a> {
    /// The policy whose lines the reader has before them. That of `scenario` may have been edited.
    pub(crate) original: &'a Policy,
    pub(crate) scenario: &'a Scenario,
    pub(crate) previewed: &'a Previewed,
    /// The id that `wardpost allow` takes for this obstacle, if it has one.
    pub(crate) allowable: Option<Uuid>,
}

fn advice(summary: impl Into<String>, command: Option<String>) -> Change {
    Change { summary: summary.into(), command, ..Change::default() }
}

/// `text` as one argument of a command.
fn shell_word(text: &str) -> String {
    let is_plain = text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-./:".contains(letter));
    if is_plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

/// A person's exception for the decision `id`, or else for one that is yet to be made.
pub(crate) fn exception_change(id: Option<Uuid>) -> Change {
    match id {
        Some(id) => advice(
            "Make an exception for this very call; with --always it lasts.",
            Some(format!("wardpost allow {id}")),
        ),
        None => advice(
            "Make an exception for this very call, by the id in its refusal; with --always it lasts.",
            Some("wardpost allow DECISION_ID".into()),
        ),
    }
}

impl Proposer<'_> {
    pub(crate) fn proposals(&self) -> Vec<Proposal> {
        let decision = &self.previewed.decision;
        match &decision.plugin {
            Some(plugin) => self.for_plugin(plugin),
            None => self.for_host(decision.reason.as_deref().unwrap_or_default()).into_iter().collect(),
        }
    }

    /// What to say when no proposal works.
    pub(crate) fn dead_end(&self) -> Change {
        let decision = &self.previewed.decision;
        let summary = match (decision.reason.as_deref().unwrap_or_default(), &decision.plugin) {
            (reason::PROTECTED_PATH, None) => {
                "Nothing can allow this: no policy opens Wardpost's own files and commands to a tool."
            }
            (reason::APPROVAL_DENIED, None) => {
                "No change allows this: a person's refusal stands until its request expires."
            }
            (reason::CREDENTIAL_UNRESOLVABLE, None) => {
                "Store or grant the credential with `wardpost credential`, and ask again."
            }
            (reason::PLUGIN_FAILURE, _) => "Mend the plugin that failed, and ask again.",
            _ => {
                return advice(
                    format!(
                        "No change was found that gets past this. {}",
                        decision.message.as_deref().unwrap_or_default()
                    ),
                    None,
                );
            }
        };
        advice(summary, None)
    }

    fn policy(&self) -> &Policy {
        self.scenario.generation.policy()
    }

    fn edit(&self, summary: String, at: &str, toml: Option<String>, edit: Edit) -> Proposal {
        let location = Some(self.original.config().source.location(at));
        (Change { summary, location, toml, command: None }, Effect::Edit(edit))
    }

    /// Sets the key at the JSON Pointer `at`.
    fn set(&self, summary: String, at: &str, value: Value) -> Proposal {
        let toml = member(at.rsplit('/').next().unwrap_or(at), &value);
        self.edit(summary, at, Some(toml), Edit::Set(at.into(), value))
    }

    fn for_host(&self, reason: &str) -> Option<Proposal> {
        let Scenario { agent, target, .. } = self.scenario;
        let (config, tool) = (self.policy().config(), target.tool());
        let rights = Rights::of(config, agent);
        Some(match reason {
            reason::AGENT_SUSPENDED => {
                let agents = self.previewed.suspended.join("` and `");
                let summary = format!(
                    "Resume `{agents}` on the dashboard's /agents page, or with POST /api/agents/ID/resume."
                );
                (advice(summary, None), Effect::Resume)
            }
            reason::CHAIN_REQUIRED => self.set(
                format!(
                    "Ask with --delegated-by, or let `{agent}` call without a delegated task. In its table:"
                ),
                &format!("/agents/{agent}/delegated_only"),
                json!(false),
            ),
            // Only the operator knows which of two `operations` is right.
            reason::NOT_GRANTED if target.objection().is_some() => return None,
            reason::NOT_GRANTED => match rights.exclusions(target.access()).next() {
                Some(exclusion) => self.narrow(exclusion),
                None if !rights.can_call(target.access()) => self.grant(agent, GrantList::MayCall)?,
                None => {
                    let plugin = json!({"name": "delegation-rules", "source": "builtin:delegation-rules"});
                    let toml = format!("[[plugins]]\n{}", lines(plugin.as_object()?));
                    let summary = "Add the plugin that governs delegation to the others:".into();
                    self.edit(summary, "/plugins", Some(toml), Edit::Insert("/plugins/-".into(), plugin))
                }
            },
            reason::TOOL_CHANGED => {
                let command = Some(format!("wardpost tools accept {}", shell_word(tool)));
                (
                    advice("Review the tool's new definition, once a gateway has seen it.", command),
                    Effect::AcceptTool,
                )
            }
            reason::REDACTED_CONTENT => {
                let globs = config.gateway.allow_redacted.iter().map(|glob| glob.as_str().to_owned());
                let summary = "Let this tool be sent redaction markers. In [gateway]:".into();
                self.set(summary, "/gateway/allow_redacted", globs.chain([literal_glob(tool)]).collect())
            }
            reason::TOO_LARGE => self.reset_run()?,
            _ => return None,
        })
    }

    /// Grants `agent` this one tool and operation in its own `list`, since a group would give it more. A person has no
    /// list of their own, so it goes into their first group's.
    fn grant(&self, agent: &Principal, list: GrantList) -> Option<Proposal> {
        let target = &self.scenario.target;
        let grant = format!("{}:{}", literal_glob(target.tool()), target.operation().as_str());
        let (holder, table, whom) = match agent.person() {
            None => (Holder::Agent(agent.id()), format!("/agents/{agent}"), format!("`{agent}`")),
            Some(person) => {
                let name = person.groups.first()?;
                (Holder::Group(name), format!("/groups/{name}"), format!("all members of group `{name}`"))
            }
        };
        let own = holder.grants(self.policy().config(), list).map(|written| written.grant.to_string());
        let summary = format!("Grant {whom} this one tool. In its table, set:");
        Some(self.set(summary, &format!("{table}/{}", list.key()), own.chain([grant]).collect()))
    }

    /// A glob cannot leave one name out, so for one with wildcards there is nothing to paste that frees only this tool.
    fn narrow(&self, exclusion: WrittenGrant<'_>) -> Proposal {
        let (WrittenGrant { grant, holder, .. }, tool) = (exclusion, self.scenario.target.tool());
        let all = holder.grants(self.policy().config(), GrantList::MayNotCall);
        let rest: Value =
            all.filter(|other| other.grant != grant).map(|other| other.grant.to_string()).collect();
        let written =
            holder.grants(self.original.config(), GrantList::MayNotCall).find(|other| other.grant == grant);
        let at = written.unwrap_or(exclusion).pointer();
        let list = at.rsplit_once('/').map_or("", |(list, _)| list);
        let whom = if matches!(holder, Holder::Group(_)) { ", for all its members" } else { "" };
        let (summary, toml) = if grant.glob.as_str() == literal_glob(tool) {
            (
                format!("Take `{grant}` out of the `may_not_call` of {holder}{whom}:"),
                Some(member("may_not_call", &rest)),
            )
        } else {
            let what = format!("Narrow `{grant}` in the `may_not_call` of {holder}{whom}");
            (format!("{what}: list the tools that must stay excluded, and not `{tool}`."), None)
        };
        self.edit(summary, &at, toml, Edit::Set(list.into(), rest))
    }

    fn reset_run(&self) -> Option<Proposal> {
        let Scenario { agent, delegators, run, .. } = self.scenario;
        let command = format!("wardpost run reset {}", shell_word(delegators.first().unwrap_or(agent).id()));
        let change = advice(
            "Start a new run, which has no labels and has spent none of a run's budgets.",
            Some(command),
        );
        (!run.id.is_empty() || !run.labels.is_empty()).then_some((change, Effect::ResetRun))
    }

    fn for_plugin(&self, plugin: &str) -> Vec<Proposal> {
        let Previewed { decision, objections, .. } = self.previewed;
        let mut proposals = Vec::from_iter(self.reset_run());
        proposals.extend(self.delegators_right());
        proposals.extend(self.higher_limit(plugin));
        proposals.extend(self.allow_rules(plugin).into_iter().flatten());
        if decision.verdict == Outcome::Hold {
            let id = decision.detail.get(APPROVAL_ID).and_then(Value::as_str);
            let summary = if id.is_some() {
                "Approve its request."
            } else {
                "Approve its request, once the call is made."
            };
            let command = format!("wardpost approvals approve {}", id.unwrap_or("REQUEST_ID"));
            proposals.push((advice(summary, Some(command)), Effect::Approve));
        } else {
            // An exception for a denial does not lift the holds behind it.
            let lifted =
                objections.iter().filter(|it| it.remedy == Remedy::Deny || self.scenario.result.is_some());
            proposals.push((exception_change(self.allowable), Effect::Except(lifted.cloned().collect())));
        }
        proposals.extend(self.dlp_exception(plugin));
        proposals
    }

    /// For the first agent of the chain that may neither make this call nor have it made.
    fn delegators_right(&self) -> Option<Proposal> {
        self.previewed.decision.reason.as_deref().filter(|reason| *reason == "privilege_escalation")?;
        let place = self.previewed.call.chain.iter().position(|hop| !hop.can_call && !hop.can_delegate)?;
        let lacking = self.scenario.delegators.get(place)?;
        let rights = self.policy().rights(lacking);
        Some(match rights.exclusions(self.scenario.target.access()).next() {
            Some(exclusion) => self.narrow(exclusion),
            None => self.grant(lacking, GrantList::MayDelegate)?,
        })
    }

    /// Raises the deciding rule's `limit` just enough.
    fn higher_limit(&self, plugin: &str) -> Option<Proposal> {
        let name = self.previewed.decision.rule.as_deref()?;
        let (_, entry, loaded) = find_plugin(self.policy(), plugin)?;
        let mut limit = declared(entry, loaded).find(|rule| rule.name() == name)?.table.get("limit")?.clone();
        let mut shortfalls = self.previewed.shortfalls.iter();
        let short =
            shortfalls.find(|it| it.key.plugin == plugin && it.key.name.contains(&format!("{name:?}")))?;
        let table = limit.as_object_mut()?;
        match table.get("max").and_then(Value::as_f64) {
            // A sum may be counted in smaller units than it is written in.
            Some(most) => table
                .insert("max".into(), json!((most * short.needed as f64 / short.limit as f64).ceil() as u64)),
            None => table.insert("calls".into(), json!(short.needed)),
        };
        let wait =
            if table.contains_key("seconds") { "Wait for its period to end, or raise" } else { "Raise" };
        let at = |policy| Some(rule_pointer(policy, plugin, name)? + "/limit");
        let summary = format!("{wait} the limit of rule `{name}`, for all whom it applies to:");
        Some(self.edit(
            summary,
            &at(self.original)?,
            Some(member("limit", &limit)),
            Edit::Set(at(self.policy())?, limit),
        ))
    }

    /// An `allow` rule for this call, above the first of the plugin's rules that objects to it.
    fn allow_rules(&self, plugin: &str) -> Option<Vec<Proposal>> {
        let (_, entry, loaded) = find_plugin(self.policy(), plugin)?;
        let rules: Vec<_> = declared(entry, loaded).collect();
        let objects = |name: &str| {
            self.previewed.objections.iter().any(|it| it.plugin == plugin && it.rule.as_deref() == Some(name))
        };
        let first = rules.iter().position(|rule| rule.action().is_some() && objects(rule.name()))?;
        let name = rules.get(first)?.name();
        let (at, place) =
            (rule_pointer(self.original, plugin, name)?, rule_pointer(self.policy(), plugin, name)?);
        let list = at.split_once("/settings/")?.1.rsplit_once('/')?.0.replace('/', ".");
        let has_header = self.starts_with_header(&at);
        let skipped = skipped_rules(self.scenario, self.previewed, &rules, first).map(|rule| rule.name());
        let others = Vec::from_iter(skipped.filter(|other| *other != name)).join("`, `");
        let summary = match others.is_empty() {
            true => format!("Put this above rule `{name}`:"),
            false => format!(
                "Put this above rule `{name}`. A call that it allows also skips `{}`:",
                abridged(&others, LISTED_CHARACTERS)
            ),
        };
        let propose = |rule: Value| {
            let toml = match has_header {
                true => format!("[[plugins.settings.{list}]]\n{}", lines(rule.as_object()?)),
                false => inline(&rule) + ",",
            };
            Some(self.edit(summary.clone(), &at, Some(toml), Edit::Insert(place.clone(), rule)))
        };
        Some(
            allow_rules(self.scenario, self.previewed, &rules, first)
                .into_iter()
                .filter_map(propose)
                .collect(),
        )
    }

    /// Whether the table at `at` is written under a `[[header]]`, and not inline.
    fn starts_with_header(&self, at: &str) -> bool {
        let source = &self.original.config().source;
        let number = source.location(at).rsplit(':').next().and_then(|line| line.parse::<usize>().ok());
        let line = number.and_then(|number| source.text().lines().nth(number.checked_sub(1)?));
        line.is_some_and(|line| line.trim_start().starts_with("[["))
    }

    fn dlp_exception(&self, plugin: &str) -> Option<Proposal> {
        let (at, entry, _) = find_plugin(self.policy(), plugin)?;
        let own = self.previewed.objections.iter().filter(|it| it.plugin == plugin);
        let rules: Vec<_> = own.filter_map(|it| it.rule.as_deref()).collect();
        let Scenario { agent, target, .. } = self.scenario;
        let exception = json!({"agents": [literal_glob(agent.id())], "tools": [literal_glob(target.tool())], "rules": rules});
        let toml = format!("[[plugins.settings.exception]]\n{}", lines(exception.as_object()?));
        let summary = format!(
            "Let any such finding through to this tool. After the other settings of plugin `{plugin}`:"
        );
        let edit = Edit::Insert(format!("{at}/settings/exception/-"), exception);
        (entry.source == PluginSource::Builtin("dlp".into()))
            .then(|| self.edit(summary, &at, Some(toml), edit))
    }
}
