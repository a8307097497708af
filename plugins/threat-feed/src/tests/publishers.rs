//! Feeds as ThreatFox, MalwareBazaar, Spamhaus, MISP and TAXII servers write them.

use wardpost_sdk::{File, Setup, Value, json, testing};

use super::{feeds, load};
use crate::Feeds;

const SHA256: &str = "0a1b0a1b0a1b0a1b0a1b0a1b0a1b0a1b0a1b0a1b0a1b0a1b0a1b0a1b0a1b0a1b";
const MD5: &str = "2c3d2c3d2c3d2c3d2c3d2c3d2c3d2c3d";

fn setup(feed: &str) -> Setup {
    load(json!({"curated": false}), feed).unwrap().1
}

fn indicator(pattern: &str) -> Value {
    json!({"type": "indicator", "id": format!("indicator--{pattern}"), "pattern": pattern})
}

#[test]
fn threatfox() {
    let feed = include_str!("../../samples/threatfox.csv").trim_end().to_owned()
        + "\r\n\"t\", \"4\",  \"http://b.example/x, \"\"y\", \"url\", \"a, b\"\r\n\
           # One, \"unclosed\r\n\"t\", \"5\", \"[2001:db8::7]:8443\", \"ip:port\", \"\"\r\n# Number of entries: 5";
    feeds(&feed).separates(
        &[
            "c2.evil.example",
            "https://evil.example/payload",
            "203.0.113.7:443",
            "https://203.0.113.7/gate.php",
            "http://[2001:db8::7]:8443/",
        ],
        &["evil.example", "203.0.113.70:443", "http://b.example/x"],
    );
    assert_eq!((setup(&feed).warnings, &setup(&feed).detail["indicators"]), (vec![], &json!(5)));
    feeds("id,ioc_value,ioc_type\n1,\" \"\"http://a.example/b\"\"\",\" \"\"url\"\"\"")
        .separates(&["a.example/b"], &[]);
    let (suppressed, _) = load(json!({"suppress": ["203.0.113.7:443"]}), feed).unwrap();
    suppressed.separates(&["c2.evil.example"], &["203.0.113.7:443"]);
}

#[test]
fn json_exports_with_a_list_under_each_id() {
    let ioc = |value: &str, kind: &str| json!([{"ioc_value": value, "ioc_type": kind, "malware_alias": null, "confidence_level": 100, "reference": "https://report.example/"}]);
    let threatfox = json!({
        "123": ioc("x.example", "domain"), "124": ioc("203.0.113.7:443", "ip:port"),
        "125": ioc("http://y.example/a", "url"), "126": ioc(SHA256, "sha256_hash"),
    })
    .to_string();
    feeds(&threatfox).separates(
        &["x.example", "203.0.113.7", "y.example/a", SHA256],
        &["y.example", "https://report.example/"],
    );
    assert_eq!(setup(&threatfox).warnings, [""; 0]);
    feeds(r#"{"7": [{"url": "http://z.example/b", "url_status": "online"}]}"#)
        .separates(&["z.example/b"], &[]);
    assert!(load(json!({}), r#"{"429": ["Too many requests"]}"#).is_err());
}

#[test]
fn one_word_may_be_an_error_code_or_a_domain() {
    let is_unusable = |feed| setup(feed).detail["unusable"]["feed"].is_string();
    assert_eq!(
        ["rate_limit.exceeded", "Service.Unavailable\n", "\"error.quota\""].map(is_unusable),
        [true; 3]
    );
    for feed in ["a.example", "bad_host.com\n", "evil[.]ru", "192.0.2.7", MD5, "# One\nevil.museum"] {
        assert!(!is_unusable(feed), "{feed}");
    }
}

#[test]
fn malwarebazaar() {
    let feed = format!(
        "#####\n# \"first_seen_utc\",\"file_name\",\"sha256_hash\",\"md5_hash\",\"imphash\"\n\
         \"2026-03-07 13:29:53\", \"invoice, final.exe\", \"{SHA256}\", \"{MD5}\", \"n/a\"\n"
    );
    feeds(&feed).separates(&[SHA256, MD5], &["final.exe"]);
    assert_eq!(setup(&feed).warnings, [""; 0]);
    let cut = load(json!({}), "id, url\n\"1\", \"http://a.example/cu").err().unwrap();
    assert!(cut.message.contains("line 2: a quote is never closed"), "{}", cut.message);
}

#[test]
fn an_object_on_each_line() {
    let drop = include_str!("../../samples/drop.jsonl");
    feeds(drop).separates(&["192.0.2.9", "2001:db8::1"], &["192.0.3.9"]);
    feeds(&format!("[{}]", drop.trim().replace('\n', ","))).separates(&["192.0.2.9"], &[]);
    assert_eq!(setup(drop).warnings, [""; 0]);
    assert!(load(json!({}), drop.get(..70).unwrap()).err().unwrap().message.contains("line 2"));

    let event = |name| json!({"Event": {"Attribute": [{"type": "domain", "value": name, "to_ids": true}]}});
    let stix = |name| indicator(&format!("[domain-name:value = '{name}']"));
    let page = |name| json!({"more": name == "a.example", "objects": [stix(name)]});
    let own = |name| json!({"type": "domain", "value": name});
    let keyed = |name| json!({"domain": name, "path": "/notes", "hits": 3});
    let shapes: [&dyn Fn(&'static str) -> Value; 5] = [&event, &stix, &page, &own, &keyed];
    for line in shapes {
        let feed = format!("{}\n\n{}\n", line("a.example"), line("b.example"));
        feeds(&feed).separates(&["a.example", "b.example"], &["c.example", "/notes"]);
        assert_eq!(setup(&feed).warnings, [""; 0]);
    }
    let systems = "{\"asn\":64500,\"asname\":\"A\",\"domain\":\"owner.example\"}\n{\"type\":\"metadata\"}";
    feeds(systems).separates(&[], &["owner.example"]);
}

#[test]
fn misps_stix_export() {
    let end = |end: &str, kind: &str, value: &str| {
        format!("network-traffic:{end}_ref.type = '{kind}' AND network-traffic:{end}_ref.value = '{value}'")
    };
    let address = |value: &str| end("dst", "ipv4-addr", value);
    let listed = [
        format!("[{}]", address("203.0.113.1")),
        format!("[{}]", end("src", "ipv6-addr", "2001:db8::2")),
        format!("[{} AND network-traffic:dst_port = '8443']", address("203.0.113.3")),
        format!(
            "[({}) AND ({}) AND network-traffic:dst_port = 443]",
            address("203.0.113.4"),
            end("dst", "domain-name", "a.example")
        ),
        format!("[{}] OR [{}]", address("203.0.113.5"), address("203.0.113.6")),
        "[domain-name:value = 'b.example' AND network-traffic:dst_port = '8443']".into(),
        "[domain-name:value = 'c.example' AND domain-name:resolves_to_refs[*].value = '198.51.100.1']".into(),
        format!(
            "[file:name = 'setup.exe' AND file:hashes.'SHA-256' = '{SHA256}' AND file:hashes.MD5 = '{MD5}']"
        ),
    ];
    let skipped = [
        format!("[({}) AND ({})]", end("src", "ipv4-addr", "198.51.100.2"), address("198.51.100.3")),
        format!("[{}] AND [{}]", address("198.51.100.4"), address("198.51.100.5")),
        "[(domain-name:value = 'd.example' OR domain-name:value = 'e.example') AND url:value = 'e.example/x']".into(),
        "[file:name = 'notes.txt' AND file:size = 35]".into(),
    ];
    let objects: Vec<_> = listed.iter().chain(&skipped).map(|pattern| indicator(pattern)).collect();
    let bundle = json!({"type": "bundle", "objects": objects}).to_string();
    let feeds = feeds(&bundle);
    feeds.separates(
        &["203.0.113.1", "2001:db8::2", "203.0.113.3", "203.0.113.4", "203.0.113.5", "203.0.113.6"],
        &[],
    );
    feeds.separates(&["a.example", "b.example", "c.example", SHA256, MD5], &["d.example", "e.example"]);
    feeds.separates(&[], &["198.51.100.1", "198.51.100.2", "198.51.100.3", "198.51.100.4", "198.51.100.5"]);
    assert!(feeds.ask(json!({"path": "setup.exe"})).is_empty());
    assert_eq!(setup(&bundle).detail["skipped"], skipped.len());
}

#[test]
fn a_taxii_page_says_that_there_are_more() {
    let page = |more| json!({"more": more, "next": "abc", "objects": [indicator("[domain-name:value = 'a.example']")]});
    feeds(&page(true).to_string()).separates(&["a.example"], &[]);
    assert!(setup(&page(true).to_string()).warnings[0].contains("more pages"));
    assert_eq!(setup(&page(false).to_string()).warnings, [""; 0]);
}

#[test]
fn a_feed_of_which_nothing_loaded_says_so_and_whether_its_publisher_means_that() {
    let unsupported = json!([indicator("[mutex:name = 'a']")]).to_string();
    let meant = [
        "{}",
        r#"{"more": false}"#,
        r#"{"objects": []}"#,
        r#"{"type": "bundle", "id": "bundle--1"}"#,
        r#"{"wardpost_feed": 1, "indicators": []}"#,
        r#"{"response": []}"#,
        r#"{"Attribute": [{"type": "domain", "value": "a.example", "to_ids": false}]}"#,
        r#"[{"type": "indicator", "id": "1", "pattern": "[url:value = 'a.example/b']", "revoked": true}]"#,
        r#"{"type": "metadata", "records": 0}"#,
        "# DstIP\n# END 0 entries\n",
    ];
    let doubtful = [
        "# rate limit exceeded",
        "; try again later\n",
        "id,url\n",
        r#"{"objects": [], "error": "rate limit"}"#,
        r#"{"response": {"error": "rate limit"}}"#,
        r#"{"some-uuid": {"info": "an event"}}"#,
        &unsupported,
    ];
    for feed in meant.iter().chain(&doubtful) {
        let setup = setup(feed);
        assert!(setup.warnings[0].contains("feed `feed` lists nothing"), "{feed}: {:?}", setup.warnings);
        assert_eq!(setup.detail["unusable"]["feed"].is_string(), doubtful.contains(feed), "{feed}");
    }
    assert!(
        setup("Too many requests. See\nhttps://feeds.example/limits").detail["unusable"]["feed"].is_string()
    );
    for error in [
        r#"{"status": 429, "path": "/list", "url": "https://feeds.example"}"#,
        r#"{"error": {"info": "no"}}"#,
    ] {
        assert!(load(json!({}), error).is_err(), "{error}");
    }
}

#[test]
fn the_members_of_an_archive_are_one_feed() {
    let mut setup = Setup::default();
    setup.files.extend(["a.example", "# nothing", "url\nb.example/c"].map(|text| File::new("all.zip", text)));
    let feeds: Feeds = testing::load_with(json!({"curated": false}), &mut setup).unwrap();
    feeds.separates(&["a.example", "b.example/c"], &[]);
    assert_eq!((setup.warnings.len(), &setup.detail["feeds"][0]["indicators"]), (0, &json!(2)));
}
