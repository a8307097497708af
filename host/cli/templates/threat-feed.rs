//! Denies a call whose arguments mention a known-bad host.

use wardpost_sdk::serde::Deserialize;
use wardpost_sdk::{Action, Call, Severity, ThreatFeed, ThreatMatch};

const HOSTS: [&str; 2] = ["malware.example", "phishing.example"];

/// Fields added here are the settings, which are checked when the plugin loads.
#[derive(Deserialize)]
#[serde(crate = "wardpost_sdk::serde", deny_unknown_fields)]
struct Plugin {}

impl ThreatFeed for Plugin {
    fn match_call(&self, call: &Call) -> Vec<ThreatMatch> {
        let leaves = call.argument_leaves();
        let texts: Vec<_> = leaves.iter().map(|leaf| leaf.text.to_lowercase()).collect();
        HOSTS
            .into_iter()
            .filter(|host| texts.iter().any(|text| text.contains(host)))
            .map(|host| ThreatMatch::new(host, "hosts", Severity::High, Action::Deny))
            .map(|found| found.with_rule("bad-host"))
            .collect()
    }
}

wardpost_sdk::export!(Plugin: ThreatFeed);

#[cfg(test)]
mod tests {
    use super::*;
    use wardpost_sdk::{json, testing};

    #[test]
    fn only_listed_hosts_match() {
        let plugin: Plugin = testing::load(json!({})).unwrap();
        let fetch = |url| testing::call("web__fetch").arguments(json!({ "url": url }));
        let found = plugin.match_call(&fetch("https://MALWARE.example/").build());
        assert_eq!(found[0].indicator, "malware.example");
        assert_eq!(plugin.match_call(&fetch("https://example.org").build()), []);
    }
}
