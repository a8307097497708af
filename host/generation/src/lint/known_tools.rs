//! What an upstream's list of tools says that rules can be checked against.

use std::collections::BTreeSet;

use serde_json::Value;
use wardpost_mcp::Catalog;
use wardpost_policy::Target;
use wardpost_sdk::heuristics::names_deletion;

use crate::lint::linter::Linter;

/// The methods that policy treats as tools, and the names in their params.
const METHODS: [(&str, &[&str]); 2] = [("resources/read", &["uri"]), ("prompts/get", &["name", "arguments"])];

/// A tool, or a method that is judged like one.
pub(crate) struct KnownTool {
    target: Target,
    /// The names of its arguments, at any depth.
    pub(crate) arguments: BTreeSet<String>,
    /// Whether it has a schema that lists them.
    pub(crate) lists_arguments: bool,
    /// Whether some object in its schema may have keys that are not listed.
    pub(crate) takes_any_argument: bool,
    /// Whether only the configuration speaks of it, so that its arguments are unknown.
    pub(crate) is_unlisted: bool,
}

impl KnownTool {
    fn new(target: Target, arguments: &[&str]) -> Self {
        let arguments = arguments.iter().map(|&name| name.to_owned()).collect();
        Self { target, arguments, lists_arguments: false, takes_any_argument: false, is_unlisted: false }
    }

    /// `<upstream>__<tool>`.
    pub(crate) fn name(&self) -> &str {
        self.target.tool()
    }

    /// Whether a rule on `operation` may apply to it.
    pub(crate) fn may_do(&self, operation: &str) -> bool {
        operation == self.target.operation().as_str()
            || (operation == "delete"
                && self.target.operation_from().is_assumed()
                && names_deletion(self.name()))
    }

    /// Recurses no deeper than the JSON parser's own limit.
    fn read_schema(&mut self, schema: &Value, is_root: bool) {
        let Value::Object(keywords) = schema else {
            return schema.as_array().into_iter().flatten().for_each(|inner| self.read_schema(inner, false));
        };
        let is_free_form = !is_root && schema["type"] == "object" && !keywords.contains_key("properties");
        self.takes_any_argument |= keywords.contains_key("patternProperties")
            || keywords.get("additionalProperties").map_or(is_free_form, |more| *more != false);
        for (keyword, inner) in keywords {
            match inner.as_object().filter(|_| keyword == "properties") {
                Some(properties) => {
                    self.lists_arguments = true;
                    self.arguments.extend(properties.keys().cloned());
                    properties.values().for_each(|property| self.read_schema(property, false));
                }
                None => self.read_schema(inner, false),
            }
        }
    }
}

impl Linter<'_> {
    pub(crate) fn known_tools(&self, upstream: &str, catalog: &Catalog) -> Vec<KnownTool> {
        let methods =
            METHODS.map(|(method, params)| KnownTool::new(Target::reading(upstream, method), params));
        let tools = catalog.tools().map(|(name, tool)| {
            let mut known = KnownTool::new(self.policy.target(upstream, name, tool.read_only), &[]);
            match serde_json::from_str::<Value>(&tool.definition) {
                Ok(definition) => known.read_schema(&definition["inputSchema"], true),
                Err(_) => known.takes_any_argument = true,
            }
            known
        });
        tools.chain(methods).chain(self.unlisted_tools(upstream, catalog)).collect()
    }

    /// The tools that `operations` name and this server does not offer, as when it is read-only. They count only beside
    /// a `*`, which provides for a tool that has been renamed. Without one, a rule on the old name deserves its warning.
    fn unlisted_tools(&self, upstream: &str, catalog: &Catalog) -> Vec<KnownTool> {
        let mut operations =
            self.policy.config().upstreams.get(upstream).into_iter().flat_map(|it| &it.operations);
        if !operations.any(|(glob, _)| glob.as_str() == "*") {
            return Vec::new();
        }
        let names =
            self.policy.described_tools(upstream).into_iter().filter(|name| catalog.get(name).is_none());
        let targets = names.map(|name| self.policy.target(upstream, &name, false));
        targets.map(|target| KnownTool { is_unlisted: true, ..KnownTool::new(target, &[]) }).collect()
    }
}
