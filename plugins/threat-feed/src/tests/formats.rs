//! Each format's quirks, and files that are no feed.

use wardpost_sdk::Action::Alert;
use wardpost_sdk::json;

use super::{feeds, load};

#[test]
fn our_own() {
    let feed = json!({"wardpost_feed": 1, "indicators": [
        {"type": "domain", "value": "low.example", "severity": "low"},
        {"value": "pinned.example", "severity": "low", "action": "deny", "description": "why"},
        {"value": "later.example", "valid_from": "2026-01-02"},
        {"type": "text", "value": "send * seed phrase"},
    ]});
    let feeds = feeds(&feed.to_string());
    feeds.answers(Alert, "input", &["low.example"]);
    feeds.separates(
        &["pinned.example", "Send me your SEED\nphrase!"],
        &["later.example", "resend a seed phrase"],
    );
}

#[test]
fn lists_report_what_they_skip() {
    let list = "# domain, ip\r\n::1 localhost ip6-loopback\r\n0.0.0.0\ta.example b.example # c.example\r\nnot d.example\r\ncom";
    let (feeds, setup) = load(json!({"curated": false}), list).unwrap();
    feeds.separates(&["a.example", "b.example"], &["c.example", "d.example", "0.0.0.0", "::1"]);
    assert_eq!(
        setup.detail["feeds"],
        json!([{"name": "feed", "format": "list", "indicators": 2, "skipped": 2, "withdrawn": 0}])
    );
    assert!(["`feed`", "line 4", "line 5"].iter().all(|part| setup.warnings[0].contains(part)));
}

#[test]
fn an_address_with_a_sign_is_skipped() {
    let (_, setup) = load(json!({"curated": false}), "a.example\nhttp://192.0.+2.7/").unwrap();
    assert_eq!(setup.detail["feeds"][0]["skipped"], 1);
}

#[test]
fn tables() {
    let sheet = feeds(
        "\u{feff}Our list;;\r\n;;\r\n IOC Type ;Indicator;SEVERITY\r\nDomain;a.example;High\r\nIPv4;192.0.2.1;low",
    );
    sheet.separates(&["a.example"], &["Our list"]);
    sheet.answers(Alert, "input", &["192.0.2.1"]);
    feeds("# id,url,host,link\n\"1\",\"http://b.example/x,y\",\"b.example\",\"http://c.example/1\"")
        .separates(&["http://b.example/x,y"], &["b.example", "http://c.example/1"]);
}

#[test]
fn stix() {
    let indicator = |id: &str, pattern: &str| json!({"type": "indicator", "id": id, "modified": "2025-01-01T00:00:00Z", "pattern": pattern});
    let mut revoked = indicator("1", "[domain-name:value = 'gone.example']");
    revoked["modified"] = "2025-01-01T00:00:00.5Z".into();
    revoked["revoked"] = true.into();
    let bundle = json!({"type": "bundle", "objects": [
        revoked,
        indicator("1", "[domain-name:value = 'gone.example']"),
        indicator("2", "[ domain-name:value IN ('a.example','b.example') ] OR [ipv4-addr:value='192.0.2.1']"),
        indicator("3", "[domain-name:value = 'and.example' AND url:value = 'http://and.example']"),
        indicator("4", "[domain-name:value != 'not.example']"),
    ]});
    let (feeds, setup) = load(json!({}), bundle.to_string()).unwrap();
    feeds.separates(&["b.example", "192.0.2.1"], &["gone.example", "and.example", "not.example"]);
    assert_eq!(setup.detail["skipped"], 2);
}

#[test]
fn misp() {
    let attribute = |kind, value, to_ids| json!({"type": kind, "value": value, "to_ids": to_ids});
    let event = json!({
        "Attribute": [attribute("domain|ip", "a.example|192.0.2.1", "1"), attribute("domain", "b.example", "0")],
        "Object": [
            {"Attribute": [attribute("hostname", "c.example", "1")]},
            {"deleted": true, "Attribute": [attribute("domain", "d.example", "1")]},
        ],
    });
    for feed in [json!({"response": [{"Event": event}]}), json!({"Event": event}), event] {
        feeds(&feed.to_string())
            .separates(&["a.example", "192.0.2.1", "c.example"], &["b.example", "d.example"]);
    }
}

#[test]
fn a_malformed_file_is_rejected_and_an_empty_one_is_not() {
    let malformed: [(&[u8], &str); 9] = [
        (b"// ours\n{\"objects\": [\n\"a.example\"\n]}", "above line 2"),
        (b"```json\n[]\n```", "above line 2"),
        (br#"{"objects": ["#, "not valid JSON"),
        (b"\n<!DOCTYPE html>", "HTML"),
        (b"a.example\xff", "UTF-8"),
        (b"Too many requests to api.example", "no usable entry"),
        (br#"{"error": "no"}"#, "not STIX"),
        (br#"{"wardpost_feed": 2}"#, "version 1"),
        (b"id,url\n1,\"http://a.example/cu", "never closed"),
    ];
    for (contents, cause) in malformed {
        let message = load(json!({}), contents).err().unwrap().message;
        assert!(message.contains("`feed`") && message.contains(cause), "{message}");
    }
    for empty in ["", "# nothing yet\n", "[]", r#"{"some-uuid": {"info": "an event"}}"#] {
        let (_, setup) = load(json!({"curated": false}), empty).unwrap();
        assert_eq!(setup.detail["indicators"], 0);
        assert_eq!(setup.warnings == ["feed `feed` lists nothing"], !empty.contains("an event"));
    }
}

#[test]
fn each_sample_means_the_same_as_windows_and_macos_save_it() {
    let samples = [
        include_str!("../../samples/hosts.txt"),
        include_str!("../../samples/list.txt"),
        include_str!("../../samples/misp.json"),
        include_str!("../../samples/own.json"),
        include_str!("../../samples/stix.json"),
        include_str!("../../samples/table.csv"),
    ];
    for sample in samples {
        let windows = format!("\u{feff}{}", sample.replace('\n', "\r\n"));
        let retyped = sample.replace("\"indicator\"", "\"Indicator\"");
        for saved in [sample, &windows, &sample.replace('ü', "u\u{308}"), &retyped] {
            let (feeds, setup) = load(json!({}), saved).unwrap();
            assert_eq!(setup.warnings, [""; 0]);
            feeds.separates(&["evil.example", "xn--bcher-kva.example"], &["old.example", "localhost"]);
        }
    }
}

#[test]
fn a_quote_inside_a_cell_opens_nothing() {
    for end in ["", "\n", "\r\n"] {
        let closed = format!("indicator,size,note\na.example,5\" disk,\"b, c\"{end}");
        feeds(&closed).separates(&["a.example"], &["b.example"]);
        let open = format!("indicator,size,note\na.example,5\" disk,\"b, c{end}");
        assert!(format!("{:?}", load(json!({}), open).err()).contains("line 2: a quote is never closed"));
    }
}
