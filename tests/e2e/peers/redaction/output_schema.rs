//! The official clients check a result against its tool's `outputSchema`, and accept a masked one.

use serde_json::json;

use crate::peers::agent::{Agent, Sdk, Server};
use crate::support::{Era, Frontend, Project, Transport, Upstream, tool};

with_every_client_and_door!(a_masked_result_is_accepted:
    wrap TypeScript1 Wrap, merged TypeScript2 Merged, direct Python Direct);

async fn a_masked_result_is_accepted(sdk: Sdk, frontend: Frontend) {
    let (project, upstream) = (Project::new(), Upstream::start(Transport::Stdio, Era::Older).await);
    let mut definition = tool("puppet");
    definition["outputSchema"] = json!({"type": "object", "properties": {
        "mail": {"type": "string", "format": "email"},
        "link": {"anyOf": [{"type": "string", "format": "uri"}, {"type": "null"}]},
        "ssn": {"type": "string", "pattern": "^\\d{3}-\\d{2}-\\d{4}$"},
        "owner": {"enum": ["ann@corp.io"]},
        "note": {"type": "string"},
    }});
    upstream.offer([definition]);
    let server = Server { name: "up", command: upstream.command(), era: Era::Older };
    let dlp = "[[plugins]]\nname = \"dlp\"\nsource = \"builtin:dlp\"\nsettings.enable = [\"email\"]\n";
    project.configure(&(server.tables(&["*"]) + dlp));
    let mut agent = Agent::connect(&project, &server, sdk, frontend).await;
    agent.tools().await;
    let mut relay = async |content| {
        let reply = async {
            upstream.puppet_call().await.reply(json!({"content": [], "structuredContent": content}))
        };
        tokio::join!(agent.call("puppet", json!({})), reply).0
    };

    let link = "postgres://app:Qq7Lm3Zt90Xa@localhost/app";
    let answer =
        relay(json!({"mail": "ann@corp.io", "link": link, "ssn": "536-22-8741", "note": "ann@corp.io"}))
            .await;
    let masked = json!({
        "mail": "redacted@redacted.invalid", "link": "postgres://app:redacted.invalid@localhost/app",
        "ssn": "000-00-0000", "note": "[REDACTED — email]",
    });
    assert_eq!(answer["result"]["structuredContent"], masked, "{answer:?}");
    assert!(
        relay(json!({"owner": "ann@corp.io"})).await.failure().contains(r#"{"owner":"[REDACTED — email]"}"#)
    );
}
