//! The definitions of a server's tools.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Instant;

use ::http::HeaderName;
use wardpost_model::json::Node;

use crate::message::Message;
use crate::protocol::PARAMETER_PREFIX;

/// Far more than a model can be given; it ends a listing whose cursors never do.
pub(crate) const MAX_ITEMS: usize = 10_000;

/// The items of a list as JSON, in the server's order.
pub type Definitions = Vec<Arc<str>>;

/// The strings in the `_meta` of a tool or its result that name the resource of its user interface (MCP Apps).
pub fn ui_links(owner: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let paths: [&[&str]; 3] = [&["ui", "resourceUri"], &["ui/resourceUri"], &["openai/outputTemplate"]];
    let meta = owner.get("_meta");
    paths.into_iter().filter_map(move |path| meta?.at(path))
}

/// A tool's definition, with the parts of it that affect a call.
#[derive(Clone, Debug)]
pub struct Tool {
    /// Its `readOnlyHint`.
    pub read_only: bool,
    /// Whether its `execution.taskSupport` is `required`.
    pub requires_task: bool,
    /// The whole definition, as JSON.
    pub definition: Arc<str>,
    /// Each header that mirrors an argument, and the keys that lead to that argument.
    pub(crate) mirrored: Vec<(HeaderName, Keys)>,
}

/// The keys that lead to an argument. They are shared, because one long key may lead to every mirrored argument, and a [`Tool`] is cloned for each call.
type Keys = Vec<Arc<str>>;

impl Tool {
    /// Reads one item of a `tools/list` result.
    pub fn defined_by(definition: Node<'_>) -> Self {
        let read_only =
            definition.at(&["annotations", "readOnlyHint"]).is_some_and(|hint| hint.raw() == "true");
        let mut mirrored = Vec::new();
        if let Some(schema) = definition.get("inputSchema") {
            find_mirrored(schema, &mut Vec::new(), &mut mirrored);
        }
        let requires_task =
            definition.at(&["execution", "taskSupport"]).is_some_and(|it| it.raw() == r#""required""#);
        Self { read_only, requires_task, definition: definition.raw().into(), mirrored }
    }
}

fn find_mirrored(schema: Node<'_>, path: &mut Keys, found: &mut Vec<(HeaderName, Keys)>) {
    for (key, property) in schema.get("properties").into_iter().flat_map(Node::members) {
        path.push(key.as_str().unwrap_or_default().into());
        if let Some(name) = property.get("x-mcp-header").and_then(Node::as_str)
            && let Ok(header) = HeaderName::try_from(format!("{PARAMETER_PREFIX}{name}"))
            // Servers commonly refuse a request with more than 100 headers.
            && found.len() < 100
        {
            found.push((header, path.clone()));
        }
        find_mirrored(property, path, found);
        path.pop();
    }
}

/// A server's tools by name.
#[derive(Clone, Debug)]
pub struct Catalog {
    pub(crate) tools: HashMap<String, Tool>,
    pub(crate) definitions: Definitions,
    ui_links: HashSet<String>,
    /// When its listing began.
    pub(crate) since: Instant,
}

impl Catalog {
    pub(crate) fn empty() -> Self {
        Self {
            tools: HashMap::new(),
            definitions: Vec::new(),
            ui_links: HashSet::new(),
            since: Instant::now(),
        }
    }

    /// The tool of this name.
    pub fn get(&self, name: &str) -> Option<&Tool> {
        self.tools.get(name)
    }

    /// Every tool, in no order.
    pub fn tools(&self) -> impl Iterator<Item = (&str, &Tool)> {
        self.tools.iter().map(|(name, tool)| (name.as_str(), tool))
    }

    /// Whether a tool names `uri` as its user interface.
    pub fn links_to(&self, uri: &str) -> bool {
        self.ui_links.contains(uri)
    }

    pub(crate) fn add(&mut self, page: &Message) {
        let room = MAX_ITEMS.saturating_sub(self.tools.len());
        for definition in page.at(&["result", "tools"]).into_iter().flat_map(Node::items).take(room) {
            if let Some(name) = definition.get("name").and_then(Node::as_str) {
                let tool = Tool::defined_by(definition);
                let text = tool.definition.clone();
                if self.tools.insert(name.into_owned(), tool).is_none() {
                    self.definitions.push(text);
                }
                self.ui_links.extend(ui_links(definition).filter_map(Node::as_str).map(String::from));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use wardpost_model::json::Json;

    use super::*;

    #[test]
    fn a_key_above_many_mirrored_arguments_is_kept_once() {
        let inner = json!({"properties": {"a": {"x-mcp-header": "A"}, "b": {"x-mcp-header": "B"}}});
        let definition = Json::from_value(&json!({"inputSchema": {"properties": {"outer": inner}}}));
        let tool = Tool::defined_by(definition.root());
        assert!(Arc::ptr_eq(&tool.mirrored[0].1[0], &tool.mirrored[1].1[0]));
    }
}
