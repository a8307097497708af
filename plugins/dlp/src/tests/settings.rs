//! What each setting does, and how a wrong one is refused.

use wardpost_sdk::{Action, Policy, Remedy};

use super::*;

#[test]
fn it_denies_in_arguments_and_redacts_elsewhere_unless_told_otherwise() {
    let body = json!({"body": github_token()});
    let remedy = |settings: Value, origin| scan(&settings, origin, &body)[0].remedy;
    assert_eq!(remedy(json!({}), Origin::Arguments), Remedy::Deny);
    assert_eq!(remedy(json!({}), Origin::Description), Remedy::Redact);
    assert_eq!(remedy(json!({"arguments": "hold"}), Origin::Arguments), Remedy::Hold);
    assert_eq!(remedy(json!({"results": "deny"}), Origin::Result), Remedy::Deny);
    for (exception, expected) in [
        (json!({"tools": ["mail__*"]}), Remedy::Alert),
        (json!({"tools": ["mail__*"], "rules": ["github-token"], "agents": ["local"]}), Remedy::Alert),
        (json!({"tools": ["mail__*"], "rules": ["card"]}), Remedy::Deny),
        (json!({"tools": ["mail__*"], "agents": ["other"]}), Remedy::Deny),
        (json!({"tools": ["vault__*"]}), Remedy::Deny),
    ] {
        assert_eq!(remedy(json!({"exception": [exception]}), Origin::Arguments), expected);
    }
}

#[test]
fn rules_can_be_enabled_disabled_and_added() {
    let settings = json!({"enable": ["email", "phone"], "disable": ["github-token"], "patterns": {"staff": r"EMP-\d{6}"}});
    let text = format!(
        "{} ann@example.com, +44 20 7946 0958, (415) 555-0132, EMP-004211 ${{credential:EMP-004212}} \
         2026-01-15T10:30:00+01:00 10.200.100.1000 react@18.2.0",
        github_token()
    );
    let found: Vec<_> =
        found_with(&settings, &text).iter().map(|(rule, text)| format!("{rule} {text}")).collect();
    assert_eq!(
        found,
        ["email ann@example.com", "phone +44 20 7946 0958", "phone (415) 555-0132", "staff EMP-004211"]
    );
}

#[test]
fn iban_may_be_named_while_it_is_off() {
    let settings = json!({"disable": ["iban"], "exception": [{"tools": ["bank__*"], "rules": ["iban"]}]});
    assert_eq!(found_with(&settings, "NL91ABNA0417164300"), []);
}

#[test]
fn destinations_are_limited_for_the_agents_named() {
    let allow = ["example.com", "*.example.com", "ann@partner.test", "#general"];
    let lists = json!([{"agents": ["mailer"], "allow": allow}, {"agents": ["poster"], "args": ["to"], "allow": allow}]);
    let plugin: Dlp = testing::load(json!({"destinations": lists})).unwrap();
    let allows = |agent: &str, arguments: Value| {
        plugin.judge_call(&testing::call("mail__send").agent(agent).arguments(arguments).build()).action
            == Action::Allow
    };
    for agent in ["mailer", "poster"] {
        for listed in
            ["Ann <ANN@partner.test>, bo@example.com", "https://api.example.com:8443/a,b", "#general"]
        {
            assert!(allows(agent, json!({"to": [listed]})), "{agent} {listed}");
        }
        for stray in [
            "bo@partner.test",
            "bo@example.com,bo@other.test",
            "https://example.com.other.test",
            "https://notexample.com",
            "https://example.com@other.test/",
            r"https://other.test\@example.com/",
            "https://example.com/?next=https://other.test",
            "http://[2001:db8::1]/",
        ] {
            assert!(!allows(agent, json!({"to": [stray]})), "{agent} {stray}");
            assert!(allows("unlisted", json!({"to": [stray]})));
        }
    }
    for bare in ["other.test/path", "#random", "https://example.com\n.other.test", "other.test/@example.com"]
    {
        assert!(!allows("poster", json!({"to": bare})), "{bare}");
    }
    assert!(allows("poster", json!({"to": "example.com", "body": "see https://other.test"})));
}

#[test]
fn a_wrong_setting_is_pointed_at() {
    for (settings, said) in [
        (json!({"results": "hold"}), "/results: a result cannot be held"),
        (json!({"enable": ["card"]}), "/enable/0: `card` cannot be enabled"),
        (json!({"disable": ["cards"]}), "/disable/0: there is no rule `cards`; the rules are"),
        (json!({"patterns": {"a": "("}}), "/patterns/a: regex parse error"),
        (json!({"patterns": {"a": "b*"}}), "/patterns/a: the pattern matches the empty text"),
        (json!({"patterns": {"card": "b"}}), "/patterns/card: `card` is a built-in rule"),
        (json!({"exception": [{"tools": []}]}), "/exception/0/tools: `tools` is empty"),
        (json!({"exception": [{"tools": ["a"], "rules": ["b"]}]}), "/exception/0/rules/0: there is no rule"),
        (
            json!({"destinations": [{"allow": ["https://a.test"]}]}),
            "/destinations/0/allow/0: write a destination",
        ),
    ] {
        let rejection = testing::load::<Dlp>(settings).err().unwrap().to_string();
        assert!(rejection.starts_with(said), "{rejection}");
    }
}
