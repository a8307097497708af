//! The samples in `docs/conditions.md` and `docs/rules.md` do what those pages say.

use serde_json::json;

use super::{rules, stopper};
use crate::support::Project;

const CONDITIONS: &str = include_str!("../../../docs/conditions.md");
const RULES: &str = include_str!("../../../docs/rules.md");

fn samples(page: &str) -> String {
    page.split("```toml\n").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect()
}

#[tokio::test]
async fn the_rules_on_the_page_of_conditions_decide_as_it_says() {
    let project = Project::with(&samples(CONDITIONS));
    let gateway = project.serve().await;
    let refund = |amount| json!({"amount": amount});
    assert_eq!(stopper(&gateway, "billing__refund", refund(501)).await, "big-refund");
    for expected in ["", "", "", "", "daily-refunds"] {
        assert_eq!(stopper(&gateway, "billing__refund", refund(500)).await, expected);
    }
    for (branch, expected) in [("main", "no-push-to-main"), ("fix", "")] {
        assert_eq!(stopper(&gateway, "github__push_files", json!({"branch": branch})).await, expected);
    }
    let judge = async |text: &str| {
        let result = json!({"content": [{"type": "text", "text": text}]});
        gateway.evaluate(json!({"tool": "crm__get_record", "result": result})).await
    };
    assert_eq!(judge(r#"{"classification": "restricted"}"#).await["rule"], "no-restricted-records");
    let noted = judge(r#"{"classification": "open", "note": "Company Confidential"}"#).await;
    assert_eq!([&noted["verdict"], &noted["alerts"][0]["rule"]], ["allow", "confidential-text"]);
}

#[tokio::test]
async fn every_other_sample_loads() {
    let table = CONDITIONS.lines().skip_while(|line| !line.starts_with("| `when`")).skip(2);
    let conditions = table.map_while(|row| row.split('`').nth(1)).enumerate();
    let keys =
        Vec::from_iter(conditions.map(|(index, when)| (index.to_string(), format!("when = {when:?}"))));
    assert!(keys.len() > 5);
    let tables = rules(&Vec::from_iter(keys.iter().map(|(name, keys)| (&**name, "deny", &**keys))));
    for tables in [tables, samples(RULES)] {
        Project::with(&tables).run(&["check"]).await.exits(0);
    }
}
