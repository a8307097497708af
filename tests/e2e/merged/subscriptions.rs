//! Updates of resources and changes of lists reach the clients of `/mcp` that asked for them.

use serde_json::json;

use super::{Pair, count, listen, offer_resources};
use crate::support::{Client, Era, Project, Upstream};

const UPDATED: &str = "notifications/resources/updated";

/// Waits until `upstream` is subscribed to `uri`, in whichever way its era has.
async fn is_subscribed(upstream: &Upstream, uri: &str) {
    upstream
        .next("a subscription", |message| {
            matches!(message.method(), "resources/subscribe" | "subscriptions/listen")
                && message.raw.contains(uri)
        })
        .await;
}

async fn hears_update(client: &Client, upstream: &Upstream, own: &str, offered: &str) {
    upstream.announce_with(UPDATED, json!({"uri": own})).await;
    assert_eq!(client.receives(UPDATED).await["params"]["uri"], offered);
}

in_every_mix!(updates_reach_only_subscribers_and_survive_a_restart);
async fn updates_reach_only_subscribers_and_survive_a_restart(era: Era, upstreams: Era) {
    let pair = Pair::start(upstreams, "").await;
    let (subscriber, bystander) = (pair.client(era).await, pair.client(era).await);
    let watched = [(&pair.north, "north://readme"), (&pair.south, "south://notes/1")];
    listen(&bystander, era, &[]).await;
    let mut accepted = listen(&subscriber, era, &[watched[0].1, watched[1].1, "west://readme"]).await;
    accepted.sort();
    assert_eq!(accepted, watched.map(|(_, uri)| uri));

    for (upstream, uri) in watched {
        is_subscribed(upstream, uri).await;
        // The other upstream's URI, which is not watched here.
        let other = watched.iter().find(|(_, other)| *other != uri).unwrap().1;
        upstream.announce_with(UPDATED, json!({"uri": other})).await;
        hears_update(&subscriber, upstream, uri, uri).await;
        for list in ["prompts", "resources"].map(|list| format!("notifications/{list}/list_changed")) {
            upstream.announce(&list).await;
            bystander.receives(&list).await;
        }
    }
    assert!(bystander.received().iter().all(|message| message.method() != UPDATED));

    for (upstream, _) in watched {
        upstream.crash().await;
        upstream.recover();
    }
    for (upstream, uri) in watched {
        is_subscribed(upstream, uri).await;
        hears_update(&subscriber, upstream, uri, uri).await;
    }
    let update = subscriber.received().into_iter().rfind(|message| message.method() == UPDATED).unwrap();
    let subscription = &update["params"]["_meta"]["io.modelcontextprotocol/subscriptionId"];
    assert_eq!(subscription.is_number(), era == Era::Newer, "{update:?}");
}

#[tokio::test]
async fn the_upstream_is_unsubscribed_when_the_last_subscriber_has_left() {
    let pair = Pair::start(Era::Older, "").await;
    offer_resources(&pair.south, &["north://readme"]);
    let (uri, qualified) = ("north://readme", "wardpost://north/north://readme");
    let (first, second) = (pair.client(Era::Older).await, pair.client(Era::Older).await);
    for client in [&first, &second] {
        assert_eq!(listen(client, Era::Older, &[uri, qualified]).await, [qualified]);
    }

    first.request("resources/unsubscribe", json!({"uri": qualified})).await;
    hears_update(&second, &pair.north, uri, qualified).await;
    assert_eq!(count(&pair.north, "resources/unsubscribe"), 0);
    second.leave().await;

    assert_eq!(pair.north.receives("resources/unsubscribe").await["params"]["uri"], uri);
    assert!(first.received().iter().all(|message| message.method() != UPDATED));
}

#[tokio::test]
async fn a_subscription_follows_a_reload_and_ends_with_its_grant() {
    let pair = Pair::start(Era::Older, "").await;
    let (client, uri) = (pair.client(Era::Newer).await, "south://readme");
    listen(&client, Era::Newer, &[uri]).await;
    let before = pair.south.receives("resources/subscribe").await;
    let replaced = pair.north.table("north") + &pair.south.table("south") + "timeout_seconds = 99\n";

    pair.project.configure(&replaced);
    assert!(!pair.south.receives("resources/subscribe").await.shares_session_with(&before));
    client.receives("notifications/resources/list_changed").await;

    pair.project.configure(&(replaced + &Project::agents(&["south__echo"])));
    assert_eq!(pair.south.receives("resources/unsubscribe").await["params"]["uri"], uri);
    client.receives("notifications/resources/list_changed").await;
}
