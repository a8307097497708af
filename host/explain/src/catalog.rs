//! Finds out what a tool does and whether its pin holds, which may depend on what its server says of it.

use std::collections::BTreeMap;

use wardpost_generation::ListedTool;
use wardpost_model::config::{ToolGlob, suggestion};
use wardpost_model::{AuditRecord, Grounds, Operation, OperationHint, OperationSource, ToolName, reason};
use wardpost_policy::Target;
use wardpost_store::{AuditLog, Filter};

use crate::document::literal_glob;
use crate::error::ExplainError;
use crate::explainer::Explainer;

/// How many of a tool's latest records are searched for its server's hint.
const RECENT_RECORDS: usize = 16;

/// A tool, as far as it could be looked up.
pub(crate) struct Resolved {
    pub(crate) target: Target,
    /// What it is if its server marks it as read-only, when that matters and could not be known.
    pub(crate) if_read_only: Option<Target>,
    /// The denial that comes of a broken pin.
    pub(crate) broken_pin: Option<Grounds>,
}

impl Explainer {
    /// The tools of `upstream` as they are pinned, by their bare names.
    pub(crate) async fn pinned_tools(
        &self,
        upstream: &str,
    ) -> Result<BTreeMap<String, ListedTool>, ExplainError> {
        let is_pinned = self.config().upstreams.get(upstream).is_some_and(|settings| settings.pin_tools);
        let Some(store) = self.preview.store.as_ref().filter(|_| is_pinned) else {
            return Ok(BTreeMap::new());
        };
        let pins = store.pinned_tools(upstream).await?.into_iter();
        Ok(pins.filter_map(|pin| Some((pin.tool, ListedTool::parse(&pin.definition)?))).collect())
    }

    /// Looks `tool` up for `agent`. Its server is asked only if nothing else says what it does.
    pub(crate) async fn resolve(
        &self,
        agent: &str,
        tool: &ToolName,
        claimed: Option<Operation>,
        notes: &mut Vec<String>,
    ) -> Result<Resolved, ExplainError> {
        let policy = self.generation.policy();
        let target = policy.named_target(tool.clone(), claimed);
        let mut resolved = Resolved { target, if_read_only: None, broken_pin: None };
        let Some((name, bare)) = tool.parts() else { return Ok(resolved) };
        if resolved.target.operation_from() == OperationSource::Method {
            return Ok(resolved);
        }
        let Some(settings) = self.config().upstreams.get(name) else {
            let hint = suggestion(name, self.config().upstreams.keys().map(String::as_str));
            notes.extend((!hint.is_empty()).then(|| format!("There is no upstream `{name}`{hint}")));
            return Ok(resolved);
        };
        let changed = |why: &str| Some(Grounds::of_host(reason::TOOL_CHANGED, why));
        let unreviewed =
            "its definition has changed, and a person must first review that with `wardpost tools accept`";
        if let Some(store) = self.preview.store.as_ref().filter(|_| settings.pin_tools)
            && store.tool_changes().await?.iter().any(|change| change.full_name() == tool.as_str())
        {
            resolved.broken_pin = changed(unreviewed);
        }
        if claimed.is_some() || !settings.trust_annotations || settings.operation(bare).is_some() {
            if settings.pin_tools && resolved.broken_pin.is_none() {
                notes.push(
                    "The tool is pinned. No gateway has seen it change, and its server was not asked.".into(),
                );
            }
            return Ok(resolved);
        }

        let pinned = self.pinned_tools(name).await?.remove(bare);
        let read_only = match self.generation.list_tools(name, agent).await {
            Ok(tools) => {
                let listed = tools.get(bare);
                resolved.broken_pin = match (listed, &pinned) {
                    (Some(listed), Some(pinned)) if listed.definition != pinned.definition => {
                        changed(unreviewed)
                    }
                    (None, _) if settings.pin_tools => {
                        changed("its upstream does not list it, so its definition cannot be checked")
                    }
                    _ => None,
                };
                if listed.is_none() {
                    let hint = suggestion(bare, tools.keys().map(String::as_str));
                    notes.push(format!(
                        "Upstream `{name}` lists no tool `{bare}`{}",
                        if hint.is_empty() { "." } else { &hint }
                    ));
                }
                listed.is_some_and(|listed| listed.read_only)
            }
            Err(cause) => {
                let (known, source) = match pinned {
                    Some(pinned) => (Some(pinned.read_only), "pinned definition"),
                    None => (self.recorded_hint(tool).await?, "last recorded call"),
                };
                notes.push(match known {
                    Some(_) => format!("Upstream `{name}` {cause}, so the operation is that of the tool's {source}."),
                    None => format!(
                        "The operation could not be known: it depends on the server's read-only hint, and upstream \
                         `{name}` {cause}. This answer is for a `write`; give --operation to ask about another."
                    ),
                });
                let Some(read_only) = known else {
                    return Ok(Resolved {
                        if_read_only: Some(policy.listed_target(name, bare, true)),
                        ..resolved
                    });
                };
                read_only
            }
        };
        Ok(Resolved { target: policy.listed_target(name, bare, read_only), ..resolved })
    }

    /// Whether the server marked `tool` as read-only when a gateway last noted that.
    async fn recorded_hint(&self, tool: &str) -> Result<Option<bool>, ExplainError> {
        let (Some(store), Ok(glob)) = (&self.preview.store, ToolGlob::try_from(literal_glob(tool))) else {
            return Ok(None);
        };
        let filter = Filter { tool: Some(glob), last: Some(RECENT_RECORDS), ..Filter::default() };
        let (mut records, mut hint) = (AuditLog::open(store.location()).await?.list(filter).await?, None);
        while let Some(page) = records.next_page().await? {
            for record in page.iter().filter_map(|line| serde_json::from_str::<AuditRecord>(line).ok()) {
                match record.event.judged().and_then(|judged| judged.operation_hint) {
                    Some(OperationHint::ReadOnly) => hint = Some(true),
                    Some(OperationHint::NotReadOnly) => hint = Some(false),
                    _ => {}
                }
            }
        }
        Ok(hint)
    }
}
