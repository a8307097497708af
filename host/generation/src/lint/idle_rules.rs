//! Finds the rules that can never apply, because they name agents, labels, operations or arguments that do not exist.

use std::collections::{BTreeMap, BTreeSet};

use wardpost_model::config::{self, Mode, PluginSource, ToolGlob, nearest, suggestion};
use wardpost_model::{HOOK_UPSTREAM, PERSON_PREFIX, ToolName};
use wardpost_policy::{GrantList, Holder};
use wardpost_runtime::RuleScope;
use wardpost_sdk::path::fold_case;

use crate::lint::known_tools::KnownTool;
use crate::lint::linter::Linter;

/// A warning, after the JSON Pointer of its place in the configuration.
pub(crate) type Warning = (String, String);

/// One rule, and the plugin that declared it.
struct Rule<'a> {
    at: String,
    plugin: &'a config::Plugin,
    scope: &'a RuleScope,
}

impl Rule<'_> {
    fn warning(&self, key: &str, text: &str) -> Warning {
        (format!("{}/{key}", self.at), format!("plugin `{}`: {} {text}", self.plugin.name, self.scope.name))
    }

    fn may_be_for(&self, upstream: &str) -> bool {
        self.scope.tools.is_empty()
            || self.scope.tools.iter().any(|glob| ToolName::glob_may_match_upstream(glob, upstream))
    }

    fn operations(&self) -> String {
        self.scope.operations.join("` or `")
    }
}

impl Linter<'_> {
    fn rules(&self) -> impl Iterator<Item = Rule<'_>> {
        self.policy.plugins().enumerate().flat_map(|(index, (entry, plugin))| {
            let scopes = plugin.ready().diagnostics.rules.iter();
            scopes.map(move |scope| Rule {
                at: format!("/plugins/{index}/settings{}", scope.setting),
                plugin: entry,
                scope,
            })
        })
    }

    /// The upstreams whose tools `rule` may be for. The hook's count once the configuration speaks of them.
    fn upstreams_for(&self, rule: &Rule<'_>) -> BTreeSet<&str> {
        let hook = HOOK_UPSTREAM;
        let names_hook = |glob: &str| ToolName::parts_of(glob).is_some_and(|(upstream, _)| upstream == hook);
        let config = self.policy.config();
        let mut grants = Holder::all(config).flat_map(|holder| holder.grants(config, GrantList::MayCall));
        let has_hook = rule.scope.tools.iter().any(|glob| names_hook(glob))
            || grants.any(|written| names_hook(written.grant.glob.as_str()));
        let names = self.policy.config().upstreams.keys().chain(self.upstreams.keys()).map(String::as_str);
        names.chain(has_hook.then_some(hook)).filter(|upstream| rule.may_be_for(upstream)).collect()
    }

    /// What the configuration alone shows.
    pub(crate) fn idle_rules(&self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        for rule in self.rules() {
            warnings.extend(self.unknown_agents(&rule));
            warnings.extend(self.unknown_labels(&rule));
            warnings.extend(self.undeclared_operations(&rule));
        }
        warnings
    }

    fn unknown_agents(&self, rule: &Rule<'_>) -> Vec<Warning> {
        let agents = || self.policy.config().agents.keys().map(String::as_str);
        let may_be_for_people = |glob: &str| {
            let literal = glob.split(['*', '?', '[', '{', '\\']).next().unwrap_or_default();
            let is_open = literal != glob && PERSON_PREFIX.starts_with(literal);
            self.policy.config().auth.is_some() && (is_open || literal.starts_with(PERSON_PREFIX))
        };
        let is_unknown = |glob: &String| match ToolGlob::try_from(glob.clone()) {
            Ok(_) if may_be_for_people(glob) => false,
            Ok(glob) => !agents().any(|agent| glob.matches(agent)),
            Err(_) => true,
        };
        let unknown = rule.scope.agents.iter().filter(|glob| is_unknown(glob));
        unknown
            .map(|glob| {
                let hint = suggestion(glob, agents());
                rule.warning("agents", &format!("never applies to `{glob}`, which matches no agent{hint}"))
            })
            .collect()
    }

    fn unknown_labels(&self, rule: &Rule<'_>) -> Vec<Warning> {
        let enforcing = || self.policy.plugins().filter(|(entry, _)| entry.mode == Mode::Enforce);
        let of_upstreams =
            self.policy.config().upstreams.values().flat_map(|it| &it.labels).flat_map(|(_, labels)| labels);
        let of_plugins = enforcing().flat_map(|(_, plugin)| &plugin.ready().diagnostics.labels);
        let known: BTreeSet<&str> = of_upstreams.chain(of_plugins).map(String::as_str).collect();
        // A plugin need not declare its labels. Beside one that has not, only a likely slip is worth a warning.
        let may_be_more = enforcing().any(|(entry, plugin)| {
            matches!(entry.source, PluginSource::File(_)) && plugin.ready().diagnostics.labels.is_empty()
        });
        let unknown = rule.scope.labels.iter().filter(|label| {
            !known.contains(label.as_str())
                && (!may_be_more || nearest(label, known.iter().copied()).is_some())
        });
        unknown
            .map(|label| {
                let hint = suggestion(label, known.iter().copied());
                rule.warning(
                    "labels",
                    &format!("never applies, because no upstream or plugin gives the label `{label}`{hint}"),
                )
            })
            .collect()
    }

    /// A server's hints tell only a read from a write, so any other operation must come from the configuration.
    fn undeclared_operations(&self, rule: &Rule<'_>) -> Option<Warning> {
        let wanted = |operation: &str| rule.scope.operations.iter().any(|one| one == operation);
        if rule.scope.operations.is_empty() || wanted("read") || wanted("write") {
            return None;
        }
        let upstreams = self.upstreams_for(rule);
        let lacks = |name: &&str| {
            let mut declared =
                self.policy.config().upstreams.get(*name).into_iter().flat_map(|it| &it.operations);
            self.upstreams.contains_key(*name) && !declared.any(|(_, operation)| wanted(operation.as_str()))
        };
        let effect = if wanted("delete") { "can go only by a tool's name" } else { "never applies" };
        let text = format!(
            "{effect}, because no tool is a `{}`: a server's annotations never say so; list such tools in their upstream's \
             `operations`",
            rule.operations()
        );
        (!upstreams.is_empty() && upstreams.iter().all(lacks)).then(|| rule.warning("operations", &text))
    }

    /// What shows now that `upstream` has joined those whose tools are `known`. A rule is looked at once all the
    /// upstreams that it may be for are known.
    pub(crate) fn rules_that_fit_no_tool(
        &self,
        upstream: &str,
        known: &BTreeMap<String, Vec<KnownTool>>,
    ) -> Vec<Warning> {
        let look_at = |rule: Rule<'_>| {
            let lists: Option<Vec<_>> =
                self.upstreams_for(&rule).into_iter().map(|name| known.get(name)).collect();
            let globs: Vec<_> =
                rule.scope.tools.iter().filter_map(|glob| ToolGlob::try_from(glob.clone()).ok()).collect();
            let is_for = |tool: &&KnownTool| {
                rule.plugin.applies_to(tool.name())
                    && (globs.is_empty() || globs.iter().any(|glob| glob.matches(tool.name())))
            };
            why_no_tool_fits(&rule, lists?.into_iter().flatten().filter(is_for).collect())
        };
        self.rules().filter(|rule| rule.may_be_for(upstream)).filter_map(look_at).collect()
    }
}

/// Why `rule` applies to none of its `tools`, if that is so. A glob that matches no tool has its own warning.
fn why_no_tool_fits(rule: &Rule<'_>, mut tools: Vec<&KnownTool>) -> Option<Warning> {
    let RuleScope { operations, arguments, .. } = rule.scope;
    if tools.is_empty() {
        return None;
    }
    tools.retain(|tool| operations.is_empty() || operations.iter().any(|operation| tool.may_do(operation)));
    if tools.is_empty() {
        let text = format!("never applies, because no tool that it is for is a `{}`", rule.operations());
        return Some(rule.warning("operations", &text));
    }
    let names = || tools.iter().flat_map(|tool| &tool.arguments).map(String::as_str);
    let fits = |argument: &String| names().any(|name| fold_case(name) == fold_case(argument));
    if !tools.iter().any(|tool| tool.lists_arguments)
        || tools.iter().any(|tool| tool.takes_any_argument)
        || arguments.iter().any(fits)
    {
        return None;
    }
    let hint = suggestion(arguments.first()?, names());
    let text = format!(
        "never applies, because no tool that it is for has the argument `{}`{hint}",
        arguments.join("` or `")
    );
    Some(rule.warning("args", &text))
}
