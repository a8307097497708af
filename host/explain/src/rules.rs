//! Finds a plugin's rules in the configuration, and tells which calls one could apply to.

use serde_json::Value;
use wardpost_model::config::{self, ToolGlob, pointer};
use wardpost_policy::{Access, Policy};
use wardpost_runtime::{Plugin, RuleScope};
use wardpost_sdk::heuristics::names_deletion;

/// The keys of a rule that say who calls what, or that test nothing.
const SCOPE_KEYS: [&str; 7] = ["name", "action", "message", "agents", "groups", "tools", "operations"];

/// A rule that a plugin has declared, with its table.
pub(crate) struct Rule<'a> {
    pub(crate) scope: &'a RuleScope,
    pub(crate) table: &'a Value,
}

/// The rules of one plugin, in the order in which it declared them.
pub(crate) fn declared<'a>(entry: &'a config::Plugin, plugin: &'a Plugin) -> impl Iterator<Item = Rule<'a>> {
    let scopes = plugin.ready().diagnostics.rules.iter();
    // A plugin may also declare a scope for one setting of a rule.
    let table = |scope: &RuleScope| entry.settings.pointer(&scope.setting).filter(|table| table.is_object());
    scopes.filter_map(move |scope| Some(Rule { scope, table: table(scope)? }))
}

/// The plugin of this `name`, after the JSON Pointer of its table.
pub(crate) fn find_plugin<'a>(
    policy: &'a Policy,
    name: &str,
) -> Option<(String, &'a config::Plugin, &'a Plugin)> {
    let (index, (entry, plugin)) = policy.plugins().enumerate().find(|(_, (entry, _))| entry.name == name)?;
    Some((format!("/plugins/{index}"), entry, plugin))
}

/// The JSON Pointer of a rule's table: one that its plugin declared, or else any in its settings with that `name`.
pub(crate) fn rule_pointer(policy: &Policy, plugin: &str, name: &str) -> Option<String> {
    let (at, entry, plugin) = find_plugin(policy, plugin)?;
    let rule = declared(entry, plugin).find(|rule| rule.name() == name);
    let setting =
        rule.map(|rule| rule.scope.setting.clone()).or_else(|| table_named(&entry.settings, name))?;
    Some(format!("{at}/settings{setting}"))
}

/// The `file:line` of a rule. One that is built into its plugin has that plugin's, and one that is gone has none.
pub(crate) fn locate(policy: &Policy, plugin: &str, rule: Option<&str>) -> Option<String> {
    let (at, entry, _) = find_plugin(policy, plugin)?;
    let has_own_rules = entry.source != config::PluginSource::Builtin("rules".into());
    let at = rule
        .and_then(|rule| rule_pointer(policy, plugin, rule))
        .or((has_own_rules || rule.is_none()).then_some(at))?;
    Some(policy.config().source.location(&at))
}

/// Recurses no deeper than the TOML parser's own limit.
fn table_named(value: &Value, name: &str) -> Option<String> {
    let inside = |key: &str, inner| Some(pointer(&[key]) + &table_named(inner, name)?);
    match value {
        Value::Object(_) if value["name"] == name => Some(String::new()),
        Value::Object(table) => table.iter().find_map(|(key, inner)| inside(key, inner)),
        Value::Array(items) => {
            items.iter().enumerate().find_map(|(index, inner)| inside(&index.to_string(), inner))
        }
        _ => None,
    }
}

impl Rule<'_> {
    /// Its name in decisions.
    pub(crate) fn name(&self) -> &str {
        let declared = &self.scope.name;
        self.table["name"].as_str().or_else(|| declared.split('`').nth(1)).unwrap_or(declared)
    }

    pub(crate) fn action(&self) -> Option<&str> {
        self.table["action"].as_str()
    }

    /// The keys that decide which calls in its scope it applies to.
    pub(crate) fn conditions(&self) -> impl Iterator<Item = &str> {
        let keys = self.table.as_object().into_iter().flat_map(|table| table.keys());
        keys.map(String::as_str).filter(|key| !SCOPE_KEYS.contains(key))
    }

    /// Whether some call of `access` by `agent`, which is in `groups`, could meet it.
    pub(crate) fn may_apply(&self, agent: &str, groups: &[String], access: Access<'_>) -> bool {
        let admits = |globs: &[String], name: &str| {
            let matches =
                |glob: &String| ToolGlob::try_from(glob.clone()).is_ok_and(|glob| glob.matches(name));
            globs.is_empty() || globs.iter().any(matches)
        };
        let may_delete = self.action() != Some("allow")
            && access.operation_from.is_assumed()
            && names_deletion(access.tool);
        let is_operation =
            |named: &String| named == access.operation.as_str() || (named == "delete" && may_delete);
        let is_member =
            |named: &Vec<Value>| named.iter().any(|name| groups.iter().any(|group| name == group));
        admits(&self.scope.tools, access.tool)
            && admits(&self.scope.agents, agent)
            && (self.scope.operations.is_empty() || self.scope.operations.iter().any(is_operation))
            && self.table["groups"].as_array().is_none_or(is_member)
    }
}
