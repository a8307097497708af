//! Changes a threat feed plugin's subscriptions and suppressed indicators.

use serde_json::json;
use toml_edit::{Array, DocumentMut, InlineTable, Item, TableLike};

use super::editor::{AppliedEdit, ConfigEditor, Edit};
use super::lists;
use crate::error::OperationError;
use crate::operator::Operator;

/// The settings of a feed to subscribe to.
pub struct NewFeed {
    /// Its name within the plugin.
    pub name: String,
    /// Where it is downloaded from.
    pub url: String,
    /// How often it is downloaded, if not at the default rate.
    pub refresh_seconds: Option<u32>,
}

impl ConfigEditor {
    /// Subscribes `plugin` to a feed.
    pub async fn subscribe(
        &self,
        operator: &Operator,
        plugin: &str,
        feed: NewFeed,
    ) -> Result<AppliedEdit, OperationError> {
        let NewFeed { name, url, refresh_seconds } = feed;
        let mut feed = InlineTable::from_iter([("name", &name), ("url", &url)]);
        feed.extend(refresh_seconds.map(|seconds| ("refresh_seconds", i64::from(seconds))));
        let edit = Edit {
            action: "feed subscribe",
            // The URL may hold a key.
            detail: json!({"plugin": plugin, "feed": name}),
            lines: format!("# Add to `feeds` of the plugin {plugin:?}:\n{feed}"),
            key: None,
            new_agent: None,
        };
        let add = |document: &mut DocumentMut| {
            match plugin_table(document, plugin)?.entry("feeds").or_insert(toml_edit::value(Array::new())) {
                Item::ArrayOfTables(feeds) => feeds.push(feed.into_table()),
                feeds => {
                    feeds.as_array_mut().into_iter().for_each(|feeds| lists::append(feeds, feed.clone()))
                }
            }
            Ok(())
        };
        self.edit(operator, edit, add).await
    }

    /// Ends the subscription of `plugin` to the feed `name`.
    pub async fn unsubscribe(
        &self,
        operator: &Operator,
        plugin: &str,
        name: &str,
    ) -> Result<AppliedEdit, OperationError> {
        let edit = Edit {
            action: "feed unsubscribe",
            detail: json!({"plugin": plugin, "feed": name}),
            lines: format!("# Remove the feed {name:?} from `feeds` of the plugin {plugin:?}."),
            key: None,
            new_agent: None,
        };
        let remove = |document: &mut DocumentMut| {
            let is_it = |feed: &dyn TableLike| feed.get("name").and_then(Item::as_str) == Some(name);
            let removed = match plugin_table(document, plugin)?.get_mut("feeds") {
                Some(Item::ArrayOfTables(feeds)) => {
                    let index = feeds.iter().position(|feed| is_it(feed));
                    index.map(|index| drop(feeds.remove(index)))
                }
                feeds => feeds.and_then(Item::as_array_mut).and_then(|feeds| {
                    lists::remove(feeds, |feed| feed.as_inline_table().is_some_and(|feed| is_it(feed)))
                }),
            };
            removed.ok_or_else(|| OperationError::not_found(format!("subscription `{name}`")))
        };
        self.edit(operator, edit, remove).await
    }

    /// Stops `indicator` from matching in `plugin`, or lets it match again.
    pub async fn set_suppressed(
        &self,
        operator: &Operator,
        plugin: &str,
        indicator: &str,
        suppressed: bool,
    ) -> Result<AppliedEdit, OperationError> {
        let (action, verb) = if suppressed {
            ("indicator suppress", "Add to")
        } else {
            ("indicator unsuppress", "Remove from")
        };
        let lines = format!(
            "# {verb} `settings.suppress` of the plugin {plugin:?}:\n{}",
            toml_edit::Value::from(indicator)
        );
        let edit = Edit {
            action,
            detail: json!({"plugin": plugin, "indicator": indicator}),
            lines,
            key: None,
            new_agent: None,
        };
        let change = |document: &mut DocumentMut| {
            let settings = plugin_table(document, plugin)?
                .entry("settings")
                .or_insert(toml_edit::value(InlineTable::new()));
            let list = settings
                .as_table_like_mut()
                .and_then(|it| it.entry("suppress").or_insert(toml_edit::value(Array::new())).as_array_mut());
            let list =
                list.ok_or_else(|| OperationError::not_found("list `suppress` in this plugin's settings"))?;
            let is_it = |value: &toml_edit::Value| value.as_str() == Some(indicator);
            if !suppressed {
                lists::remove(list, is_it)
                    .ok_or_else(|| OperationError::not_found("such suppressed indicator"))?;
                while lists::remove(list, is_it).is_some() {}
            } else if !list.iter().any(is_it) {
                lists::append(list, indicator);
            }
            Ok(())
        };
        self.edit(operator, edit, change).await
    }
}

/// The table of the plugin with this name, however the file spells it.
fn plugin_table<'a>(
    document: &'a mut DocumentMut,
    name: &str,
) -> Result<&'a mut dyn TableLike, OperationError> {
    let tables: Vec<&mut dyn TableLike> = match document.get_mut("plugins") {
        Some(Item::ArrayOfTables(tables)) => tables.iter_mut().map(|table| table as _).collect(),
        Some(Item::Value(toml_edit::Value::Array(values))) => {
            values.iter_mut().filter_map(|value| Some(value.as_inline_table_mut()? as _)).collect()
        }
        _ => Vec::new(),
    };
    let found = tables.into_iter().find(|table| table.get("name").and_then(Item::as_str) == Some(name));
    found.ok_or_else(|| OperationError::not_found(format!("plugin `{name}`")))
}
