//! Pinned tools, where two processes race or a server misbehaves.

use super::Site;
use crate::{OfferedTool, PinStatus};

fn offered(tool: &str, definition: &str) -> OfferedTool {
    OfferedTool { tool: tool.into(), definition: definition.into() }
}

async fn only_the_change_that_was_read_is_accepted(site: Site) {
    let (gateway, operator) = (site.store().await, site.store().await);
    let review = async |definition| gateway.review_tools("up", vec![offered("a", definition)]).await.unwrap();
    assert_eq!(review("1").await, [PinStatus::New]);
    assert_eq!(review("2").await, [PinStatus::Changed("1".into())]);
    let shown = operator.tool_changes().await.unwrap().remove(0);

    review("3").await;

    assert!(!operator.accept_tool_change(shown).await.unwrap());
    assert_eq!(review("3").await, [PinStatus::Changed("1".into())]);
    assert_eq!(review("1").await, [PinStatus::Kept]);
    assert_eq!(operator.tool_changes().await.unwrap(), []);
}

async fn an_upstream_has_only_so_many_pins(site: Site) {
    let store = site.store().await;
    let tools = (0..=10_000).map(|number| offered(&number.to_string(), "{}")).collect();
    assert_eq!(store.review_tools("up", tools).await.unwrap()[9_999..], [PinStatus::New, PinStatus::NoRoom]);
    assert_eq!(store.review_tools("other", vec![offered("a", "{}")]).await.unwrap(), [PinStatus::New]);
}

on_both_engines!(only_the_change_that_was_read_is_accepted, an_upstream_has_only_so_many_pins,);
