//! `/mcp` as one server with all that its upstreams offer.

/// Makes one test for each pair of eras out of `async fn test(client: Era, upstream: Era)`.
macro_rules! in_every_mix {
    ($test:ident) => {
        in_every_mix!($test: older_on_older Older Older, older_on_newer Older Newer,
            newer_on_older Newer Older, newer_on_newer Newer Newer);
    };
    ($test:ident: $($name:ident $client:ident $upstream:ident),+) => {
        mod $test {$(
            #[tokio::test]
            async fn $name() {
                super::$test(crate::support::Era::$client, crate::support::Era::$upstream).await;
            }
        )+}
    };
}

mod handshake;
mod outages;
mod resources;
mod subscriptions;
mod tools;

use serde_json::{Value, json};

use crate::support::{AGENT_KEY, Client, Era, Gateway, Message, Project, Transport, Upstream};

/// A gateway with the upstreams `north`, over stdio, and `south`, over HTTP. Each has a resource, a template and a
/// prompt, and answers a read with its own name.
struct Pair {
    north: Upstream,
    south: Upstream,
    project: Project,
    gateway: Gateway,
}

impl Pair {
    async fn start(era: Era, tables: &str) -> Self {
        let north = offering("north", Transport::Stdio, era).await;
        let south = offering("south", Transport::Http, era).await;
        let project = Project::with(&(north.table("north") + &south.table("south") + tables));
        Self { gateway: project.serve().await, north, south, project }
    }

    async fn client(&self, era: Era) -> Client {
        self.gateway.client("/mcp", AGENT_KEY, era).await
    }
}

async fn offering(name: &str, transport: Transport, era: Era) -> Upstream {
    let upstream = Upstream::start(transport, era).await;
    let changes = json!({"listChanged": true});
    let resources = json!({"listChanged": true, "subscribe": true});
    upstream
        .declare(json!({"tools": changes, "prompts": changes, "resources": resources, "completions": {}}));
    upstream.instruct(&format!("Ask {name} first."));
    offer_resources(&upstream, &[&format!("{name}://readme")]);
    offer_template(&upstream, &format!("{name}://notes/{{id}}"));
    upstream.answer("prompts/list", |_| json!({"prompts": [{"name": "greet"}]}));
    upstream.answer("resources/subscribe", |_| json!({}));
    upstream.answer("resources/unsubscribe", |_| json!({}));
    let (reader, prompter, completer) = (name.to_owned(), name.to_owned(), name.to_owned());
    upstream.answer(
        "resources/read",
        move |params| json!({"contents": [{"uri": params["uri"], "text": reader}]}),
    );
    upstream.answer("prompts/get", move |params| {
        json!({"description": format!("{prompter} {}", params["name"].as_str().unwrap()), "messages": []})
    });
    upstream.answer("completion/complete", move |params| {
        let reference = params["ref"].get("name").unwrap_or(&params["ref"]["uri"]);
        json!({"completion": {"values": [completer, reference]}})
    });
    upstream
}

fn offer_resources(upstream: &Upstream, uris: &[&str]) {
    let resources: Vec<_> = uris.iter().map(|uri| json!({"uri": uri, "name": "A note"})).collect();
    upstream.answer("resources/list", move |_| json!({"resources": resources}));
}

fn offer_template(upstream: &Upstream, template: &str) {
    let templates = json!({"resourceTemplates": [{"uriTemplate": template, "name": "Notes"}]});
    upstream.answer("resources/templates/list", move |_| templates.clone());
}

/// The name, URI or template of each item in the list that `method` gives.
async fn listed(client: &Client, method: &str) -> Vec<String> {
    let (member, key) = match method {
        "prompts/list" => ("prompts", "name"),
        "resources/list" => ("resources", "uri"),
        _ => ("resourceTemplates", "uriTemplate"),
    };
    let page = client.request(method, json!({})).await;
    let items = page["result"][member].as_array().unwrap_or_else(|| panic!("no list in {page:?}"));
    items.iter().map(|item| item[key].as_str().unwrap().to_owned()).collect()
}

async fn read(client: &Client, uri: &str) -> Message {
    client.request("resources/read", json!({"uri": uri})).await
}

/// The name of the upstream that answers a read of `uri`.
async fn reader_of(client: &Client, uri: &str) -> Value {
    let answer = read(client, uri).await;
    assert_eq!(answer["result"]["contents"][0]["uri"], uri, "{answer:?}");
    answer["result"]["contents"][0]["text"].clone()
}

fn count(upstream: &Upstream, method: &str) -> usize {
    upstream.received().iter().filter(|message| message.method() == method).count()
}

/// Listens for changes of every list, and for updates of `uris`. Returns the URIs that were accepted.
async fn listen(client: &Client, era: Era, uris: &[&str]) -> Vec<String> {
    if era == Era::Newer {
        let filter = json!({
            "toolsListChanged": true,
            "promptsListChanged": true,
            "resourcesListChanged": true,
            "resourceSubscriptions": uris,
        });
        client.begin("subscriptions/listen", json!({"notifications": filter})).await;
        let acknowledged = client.receives("notifications/subscriptions/acknowledged").await;
        let accepted = acknowledged["params"]["notifications"]["resourceSubscriptions"].clone();
        return serde_json::from_value(accepted).unwrap_or_default();
    }
    client.listen().await;
    let mut accepted = Vec::new();
    for &uri in uris {
        if client.request("resources/subscribe", json!({"uri": uri})).await["result"].is_object() {
            accepted.push(uri.to_owned());
        }
    }
    accepted
}
