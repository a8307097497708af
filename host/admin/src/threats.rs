//! `/api/threats`, and the changes to a threat feed's subscriptions and suppressed indicators.

use axum::Json;
use serde::Deserialize;
use serde_json::{Value, json};
use toml_edit::{Array, DocumentMut, InlineTable, Item, TableLike};
use wardpost_runtime::Interface;
use wardpost_store::Topic;

use crate::activity::Window;
use crate::console::{Answer, State, missing};
use crate::edit::{Edit, Unedited, plugin_table};
use crate::extract::{Body, Parameters, Path};
use crate::lists;

const TOP_INDICATORS: u32 = 20;

pub(crate) async fn overview(console: State, Parameters(window): Parameters<Window>) -> Answer {
    let generation = console.gateway.generation();
    let matchers = generation
        .policy()
        .plugins()
        .filter(|(_, plugin)| plugin.component().interfaces().contains(&Interface::ThreatFeed));
    let plugins = matchers.map(|(entry, plugin)| {
        let subscriptions = generation.subscriptions().iter().filter(|feed| feed.plugin == entry.name);
        json!({
            "name": entry.name,
            "detail": plugin.ready().detail,
            "subscriptions": subscriptions.map(|feed| feed.status()).collect::<Value>(),
            "suppressed": entry.settings.get("suppress").unwrap_or(&json!([])),
        })
    });
    let plugins: Value = plugins.collect();
    let indicators =
        console.activity.current().await.totals(Topic::Indicator, window.period(), TOP_INDICATORS).await?;
    let indicators = indicators.into_iter().map(|(name, tally)| {
        let parts: Value = serde_json::from_str(&name).unwrap_or_default();
        json!({"indicator": parts[0], "feed": parts[1], "severity": parts[2], "plugin": parts[3], "count": tally.count, "last": tally.last})
    });
    Ok(Json(json!({"plugins": plugins, "indicators": indicators.collect::<Value>()})))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Subscription {
    name: String,
    url: String,
    refresh_seconds: Option<u32>,
}

pub(crate) async fn subscribe(
    console: State,
    Path(plugin): Path<String>,
    Body(Subscription { name, url, refresh_seconds }): Body<Subscription>,
) -> Result<Json<Value>, Unedited> {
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
        match plugin_table(document, &plugin)?.entry("feeds").or_insert(toml_edit::value(Array::new())) {
            Item::ArrayOfTables(feeds) => feeds.push(feed.into_table()),
            feeds => feeds.as_array_mut().into_iter().for_each(|feeds| lists::append(feeds, feed.clone())),
        }
        Ok(())
    };
    console.edit(edit, add).await
}

pub(crate) async fn unsubscribe(
    console: State,
    Path((plugin, name)): Path<(String, String)>,
) -> Result<Json<Value>, Unedited> {
    let edit = Edit {
        action: "feed unsubscribe",
        detail: json!({"plugin": plugin, "feed": name}),
        lines: format!("# Remove the feed {name:?} from `feeds` of the plugin {plugin:?}."),
        key: None,
        new_agent: None,
    };
    let remove = |document: &mut DocumentMut| {
        let is_it = |feed: &dyn TableLike| feed.get("name").and_then(Item::as_str) == Some(&name);
        let removed = match plugin_table(document, &plugin)?.get_mut("feeds") {
            Some(Item::ArrayOfTables(feeds)) => {
                let index = feeds.iter().position(|feed| is_it(feed));
                index.map(|index| drop(feeds.remove(index)))
            }
            feeds => feeds.and_then(Item::as_array_mut).and_then(|feeds| {
                lists::remove(feeds, |feed| feed.as_inline_table().is_some_and(|feed| is_it(feed)))
            }),
        };
        removed.ok_or_else(|| missing(format!("subscription `{name}`")))
    };
    console.edit(edit, remove).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Suppression {
    indicator: String,
}

pub(crate) async fn suppress<const SUPPRESSES: bool>(
    console: State,
    Path(plugin): Path<String>,
    Body(Suppression { indicator }): Body<Suppression>,
) -> Result<Json<Value>, Unedited> {
    let (action, verb) =
        if SUPPRESSES { ("indicator suppress", "Add to") } else { ("indicator unsuppress", "Remove from") };
    let lines = format!(
        "# {verb} `settings.suppress` of the plugin {plugin:?}:\n{}",
        toml_edit::Value::from(&indicator)
    );
    let edit = Edit {
        action,
        detail: json!({"plugin": plugin, "indicator": indicator}),
        lines,
        key: None,
        new_agent: None,
    };
    let change = |document: &mut DocumentMut| {
        let settings = plugin_table(document, &plugin)?
            .entry("settings")
            .or_insert(toml_edit::value(InlineTable::new()));
        let list = settings
            .as_table_like_mut()
            .and_then(|it| it.entry("suppress").or_insert(toml_edit::value(Array::new())).as_array_mut());
        let list = list.ok_or_else(|| missing("list `suppress` in this plugin's settings"))?;
        let is_it = |value: &toml_edit::Value| value.as_str() == Some(&indicator);
        if !SUPPRESSES {
            lists::remove(list, is_it).ok_or_else(|| missing("such suppressed indicator"))?;
            while lists::remove(list, is_it).is_some() {}
        } else if !list.iter().any(is_it) {
            lists::append(list, &indicator);
        }
        Ok(())
    };
    console.edit(edit, change).await
}
