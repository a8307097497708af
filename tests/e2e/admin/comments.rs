//! A comment stays with its table through every edit, so uncommenting a line affects what it did before.

use serde_json::{Value, json};

use super::act;
use super::edits::file;
use crate::subscriptions::publisher::Publisher;
use crate::support::Project;

const AGENT: &str = "[agents.assistant]\nkey_env = \"AGENT_KEY\"\nmay_call = [\"*\"]\n";
const PLUGIN: &str = "[[plugins]]\nname = \"threats\"\nsource = \"builtin:threat-feed\"\n";

/// The file with each line that starts with `#` and a tab uncommented.
fn uncommented(project: &Project) -> toml::Table {
    toml::from_str(&file(project).replace("#\t", "")).unwrap()
}

#[tokio::test]
async fn a_new_agent_takes_over_no_line() {
    for (comment, rest) in [
        ("#\tmay_delegate = [\"*\"]\n", "\n# Upstreams.\n[upstreams]\n"),
        ("\n# Later:\n#\tmay_delegate = [\n#\t  \"*\",\n#\t]\n", "[upstreams]\n"),
        ("#\tmay_delegate = [\"*\"]", ""),
    ] {
        let project = Project::with(&format!("{AGENT}{comment}{rest}"));
        let (before, gateway) = (file(&project), project.serve().await);

        act(&gateway, "POST /api/agents", json!({"id": "new"})).await;
        assert!(file(&project).starts_with(&before), "{}", file(&project));
        act(&gateway, "POST /api/agents/assistant/key", Value::Null).await;

        let agents = &uncommented(&project)["agents"];
        assert!(
            agents["assistant"].get("may_delegate").is_some() && agents["new"].get("may_delegate").is_none()
        );
    }
}

#[tokio::test]
async fn feeds_and_settings_come_and_go_between_comments() {
    let publisher = Publisher::of(Vec::new()).await;
    let feed = format!(
        "# The first.\n[[plugins.feeds]]\nname = \"old\"\nurl = {:?}\n#\theaders.Key = \"k\"\n",
        publisher.url
    );
    let next = "# Our agent.\n";
    let project = Project::with(&format!(
        "{PLUGIN}#\tmode = \"shadow\"\n\n[plugins.settings.actions]\nlow = \"alert\"\n#\thigh = \"hold\"\n{feed}{next}{AGENT}"
    ));
    let gateway = project.serve().await;
    let check = |feeds: &[(&str, bool)]| {
        let (text, plugin) = (file(&project), &uncommented(&project)["plugins"][0]);
        assert!(
            plugin.get("mode").is_some() && plugin["settings"]["actions"].get("high").is_some(),
            "{text}"
        );
        let found = plugin["feeds"].as_array().unwrap().iter();
        let found: Vec<_> =
            found.map(|feed| (feed["name"].as_str().unwrap(), feed.get("headers").is_some())).collect();
        assert!(found == feeds && text.ends_with(&format!("{next}{AGENT}")), "{text}");
    };

    act(&gateway, "POST /api/plugins/threats/feeds", json!({"name": "new", "url": publisher.url})).await;
    check(&[("old", true), ("new", false)]);
    act(&gateway, "POST /api/plugins/threats/suppress", json!({"indicator": "/etc/passwd"})).await;
    check(&[("old", true), ("new", false)]);
    act(&gateway, "DELETE /api/plugins/threats/feeds/old", Value::Null).await;
    check(&[("new", false)]);
}
