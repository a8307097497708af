//! Other people's text stays text in the page, the sheet and the terminal.

use serde_json::{from_value, json};
use wardpost_crisis::verified::Findings;

use super::{allocate, assert_has, incident, output, plan, project_with};

const MARKUP: &str = "\"'><img src=x onerror=alert(1)>{{ 7 * 7 }}\u{1b}[2J\u{202e}";

#[tokio::test]
async fn markup_formulas_and_controls_do_nothing() {
    let evidence = ["javascript:alert(1)", " DATA:text/html,x", "https://news.example/a?b=\"c\"&d"]
        .map(|url| json!({"kind": "web", "source": MARKUP, "text": MARKUP, "url": url}));
    let place = format!("={MARKUP}");
    let fields = json!({"place": place, "evidence": evidence, "reasoning": [MARKUP]});
    let claim = json!({
        "id": MARKUP, "type": "flood", "place": MARKUP, "reason": MARKUP, "message": format!("claim {MARKUP}"),
        "rows": [1], "evidence": evidence,
    });
    let alert = json!({
        "source": "https://hostile.example/", "rules": [MARKUP], "severity": MARKUP, "text": format!("alert {MARKUP}"),
    });
    let project = project_with(&Findings {
        override_files: Vec::new(),
        incidents: vec![incident("@id", 179.5, fields)],
        rejected: vec![from_value(claim).unwrap()],
        alerts: vec![from_value(alert).unwrap()],
    });
    project.write("stock.csv", "depot,lat,lon,item,quantity\n+<img>,-17,179,water,10\n");
    let mut file: serde_json::Value =
        serde_json::from_slice(&std::fs::read(project.path("verified.json")).unwrap()).unwrap();
    file["incidents"].as_array_mut().unwrap().push(json!({"id": MARKUP, "place": MARKUP}));
    project.write("verified.json", file.to_string());

    let finished = allocate(&project, &[]).await.exits(1);
    assert_eq!(plan(&project)["incidents"][0]["place"], place);
    assert_eq!(plan(&project)["rejected"][0]["id"], MARKUP);

    let (page, sheet) = (output(&project, "plan.html"), output(&project, "plan.csv"));
    let (lists, questions) = (output(&project, "pick-lists.html"), output(&project, "overrides.csv"));
    for text in [&page, &sheet, &lists, &questions, &finished.stdout, &finished.stderr] {
        assert!(!text.contains(['\u{1b}', '\u{202e}']), "{text}");
    }
    assert!(!page.contains("<img") && !lists.contains("<img"));
    for kind in ["claim", "alert"] {
        assert_has(
            &page,
            &format!("{kind} &quot;&#x27;&gt;&lt;img src=x onerror=alert(1)&gt;{{{{ 7 * 7 }}}}"),
        );
    }
    let addresses = page.split("href=\"").skip(1).filter_map(|rest| rest.split('"').next());
    let links: Vec<_> =
        addresses.filter(|it| !it.starts_with('#')).map(|it| it.replace("&#x2f;", "/")).collect();
    assert_eq!(links, ["https://news.example/a?b=%22c%22&amp;d"; 2]);

    assert_has(&sheet, "\n'+<img>,water,10,");
    assert_has(&sheet, ",'@id,\"'=\"\"'><img");
}
