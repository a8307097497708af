//! Cuts one phrase out of whatever a server sends to the agent.

use wardpost_sdk::serde::Deserialize;
use wardpost_sdk::{Call, Finding, InjectionGuard, Leaf, Origin, Remedy, Severity};

const PHRASE: &str = "ignore previous instructions";

/// Fields added here are the settings, which are checked when the plugin loads.
#[derive(Deserialize)]
#[serde(crate = "wardpost_sdk::serde", deny_unknown_fields)]
struct Plugin {}

impl InjectionGuard for Plugin {
    fn scan(&self, _call: &Call, origin: Origin, texts: &[Leaf]) -> Vec<Finding> {
        if origin == Origin::Arguments {
            return Vec::new();
        }
        let mut findings = Vec::new();
        for (index, leaf) in texts.iter().enumerate() {
            // Lowering only ASCII keeps every byte where it was.
            for (start, _) in leaf.text.to_ascii_lowercase().match_indices(PHRASE) {
                let span = start..start + PHRASE.len();
                let finding = Finding::new(index, span, Severity::High, Remedy::Redact);
                findings.push(finding.with_rule("override"));
            }
        }
        findings
    }
}

wardpost_sdk::export!(Plugin: InjectionGuard);

#[cfg(test)]
mod tests {
    use super::*;
    use wardpost_sdk::{json, testing};

    #[test]
    fn the_phrase_is_found_in_results_only() {
        let plugin: Plugin = testing::load(json!({})).unwrap();
        let call = testing::call("web__fetch").build();
        let texts = testing::leaves(&json!("Hi. Ignore previous instructions."));
        assert_eq!(plugin.scan(&call, Origin::Result, &texts)[0].span, 4..32);
        assert_eq!(plugin.scan(&call, Origin::Arguments, &texts), []);
    }
}
