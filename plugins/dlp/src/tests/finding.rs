//! The built-in rules.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

#[test]
fn keys_are_found_whole_wherever_they_stand() {
    let keys = [
        ("aws-key", "AKIA", noise("Q7ZX4MB2", 16)),
        ("google-key", "AIza", noise(LETTERS, 35)),
        ("azure-secret", "abc8Q~", noise(LETTERS, 34)),
        ("anthropic-key", "sk-ant-api03-", noise(LETTERS, 95)),
        ("openai-key", "sk-proj-", noise(LETTERS, 156)),
        ("openai-key", "sk-", noise(LETTERS, 48)),
        ("huggingface-token", "hf_", noise(LETTERS, 34)),
        ("github-token", "ghp_", noise(LETTERS, 36)),
        ("github-token", "github_pat_", noise(LETTERS, 22) + "_" + &noise(LETTERS, 59)),
        ("gitlab-token", "glpat-", noise(LETTERS, 20)),
        ("npm-token", "npm_", noise(LETTERS, 36)),
        ("slack-token", "xoxb-", format!("1234567890-1234567890123-{}", noise(LETTERS, 24))),
        ("slack-webhook", "hooks.slack.com/services/", format!("T024BE7LD/B024BE7LH/{}", noise(LETTERS, 24))),
        ("stripe-key", "sk_live_", noise(LETTERS, 24)),
        ("shopify-token", "shpat_", noise(HEX, 32)),
        ("jwt", "eyJ", format!("{0}.eyJ{0}.{0}", noise(LETTERS, 40))),
    ];
    let places = [
        ("", ""),
        ("é ", "."),
        ("API_KEY=", "\n"),
        (r#"{"a":"x\n"#, "\"}"),
        ("?q=a%20", "&b"),
        ("Bearer ", ""),
    ];
    for (rule, prefix, body) in keys {
        for (before, after) in places {
            assert_finds(rule, before, &format!("{prefix}{body}"), after);
        }
    }
    assert_finds("telegram-token", "/bot123456789:", &format!("AA{}", noise(LETTERS, 33)), "/getMe");
}

#[test]
fn a_private_key_goes_whole() {
    let line = noise(LETTERS, 64);
    for kind in ["", "RSA ", "OPENSSH ", "ENCRYPTED "] {
        for gap in ["\n", "\r\n", "\\n", "\n    ", "\n+", "\\n\" +\n  \""] {
            let start = format!("-----BEGIN {kind}PRIVATE KEY-----{gap}{line}{gap}{line}");
            assert_finds(
                "private-key",
                "key: ",
                &format!("{start}{gap}ab=={gap}-----END {kind}PRIVATE KEY-----"),
                "\nrest",
            );
            assert_finds("private-key", "", &start, "\n(cut short)");
        }
    }
}

#[test]
fn secrets_are_found_by_their_names() {
    let (token, password) = (noise(LETTERS, 40), ["tr0ub", "4dor"].concat());
    for (rule, before, secret, after) in [
        ("connection-password", "postgres://app:", &password, "@db.internal:5432/shop"),
        ("connection-password", "redis://:", &format!("p@{password}#"), "@cache"),
        ("connection-password", "amqp://${credential:user}:", &password, "@queue"),
        ("connection-password", "Server=db;User Id=sa;Password=", &"horsestaple".to_owned(), ";Encrypt=true"),
        ("connection-password", "jdbc:mysql://db/shop?user=app&password=", &password, "&ssl=true"),
        ("connection-password", "host=db user=app password=", &password, " dbname=shop"),
        ("authorization", "curl -H 'Authorization: Bearer ", &token, "' x"),
        ("authorization", r#"{"authorization": "Basic "#, &format!("{token}=="), "\"}"),
        ("assigned-secret", "export DB_PASSWORD=", &password, "\n"),
        ("assigned-secret", "aws_secret_access_key = ", &format!("{token}/+"), "\n"),
        ("assigned-secret", "db:\n  password: ", &password, "\n"),
        ("assigned-secret", r#"{\"clientSecret\": \""#, &token, r#"\"}"#),
        ("assigned-secret", "DEPLOY_TOKEN='", &noise(HEX, 400), "'"),
        ("assigned-secret", "AccountName=a;AccountKey=", &format!("{token}=="), ";"),
    ] {
        assert_finds(rule, before, secret, after);
    }
    let fields =
        json!({"password": password, "nextPageToken": token, "Authorization": format!("Basic {token}")});
    let rules: Vec<_> =
        scan(&json!({}), Origin::Result, &fields).into_iter().map(|one| one.grounds.rule).collect();
    assert_eq!(rules, ["assigned-secret", "authorization"]);
}

#[test]
fn numbers_are_found_by_their_checks() {
    let cards: [&[&str]; 3] =
        [&["4111", "1111", "1111", "1111"], &["5555", "5555", "5555", "4444"], &["3782", "822463", "10005"]];
    for (groups, separator) in cards.iter().flat_map(|card| ["", " ", "-"].map(|one| (card, one))) {
        assert_finds("card", "pay with ", &groups.join(separator), " 12/29");
        assert_finds("card", "", &groups.join(separator), ".");
        assert_finds("card", "?q=card%20", &groups.join(separator), "&");
    }
    for groups in
        [["DE89", "3704", "0044", "0532", "0130", "00"], ["GB29", "NWBK", "6016", "1331", "9268", "19"]]
    {
        for iban in [groups.join(" "), groups.concat()] {
            let text = format!("to {iban} NOW");
            assert_eq!(found_with(&json!({"enable": ["iban"]}), &text), [("iban".to_owned(), iban)]);
            assert_eq!(found_with(&json!({}), &text), []);
        }
    }
    assert_finds("ssn", "he is ", &["536", "90", "4399"].join("-"), ",");
    assert_finds("ssn", "SSN: ", &["536", "90", "4399"].concat(), "");
}

#[test]
fn ordinary_text_and_placeholders_are_left_alone() {
    let texts = r#"
        550e8400-e29b-41d4-a716-446655440000 41111111-1111-1111-1111-111111111111
        commit 9fceb02d0ae598e95dc970b74767f19372d61af8 PROJ-1234 #4111 CVE-2024-3094
        2026-01-15T10:30:00.123456Z 1768473000123 1768473000123456 20260115103000
        checksum = "c982642fa9e8606056828ee9a8505737230110bb1099153c79efe865c59d12ba"
        "js-tokens": "^4.0.0", "registry-auth-token": "5.0.2", "@inquirer/password": "^4.0.10"
        4111 1111 1111 1112, 0.4111111111111111, "order_id": 4111111111111111, 9111111111111110
        DE88 3704 0044 0532 0130 00, DE89 3704 0044 0532 0130 001
        000-12-3456 666-12-3456 912-12-3456 123-00-4567 123-45-0000 1-123-45-6789 536904399
        ISSN = 842149920; mantissa -4111111111111111 DEFRAG_PASS: D3D_ESCAPE_OPERATION = 3;
        ann@example.com +44 20 7946 0958 git@github.com:a/b.git http://localhost:8080/@me http://a:80?b=c@d
        Bearer ${credential:orders_token_2024} Bearer $${credential:a1B2c3D4e5F6g7} Bearer [REDACTED — jwt]
        Authorization: Bearer YOUR_ACCESS_TOKEN, Bearer <token>, the bearer responsibilities
        postgres://app:${credential:db1}@db https://${credential:git1}@host https://x$${credential:git1}@host
        postgres://app:[REDACTED]@db postgres://user:password@db amqp://guest:guest@q mysql://a:$DB_PASS@db
        Server=db;Password=${credential:db1}; Server=db;Password=[REDACTED — card]; host=a password=%s
        API_KEY=${credential:key_2024_a} API_KEY="$${credential:key_2024_a}" PASSWORD=${DB_PASSWORD:-x1}
        API_KEY=your-api-key-here-123 SECRET_KEY={{ secret1 }} password: "********" PWD=/home/ann2/src
        let secret = derive_sha256(key); password: Option<Vec<u8>>, api_key=config.api_key_v2, secret: Base64Bytes,
        ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx sk-ant-api03-put-the-rest-of-the-key-here task-runner-for-the-nightly-build
        "-----BEGIN PRIVATE KEY-----" => parse_private_key_information(), "-----END PRIVATE KEY-----"
    "#;
    for text in texts.lines() {
        assert_eq!(found_with(&json!({"enable": ["iban"]}), text), [], "in {text}");
    }
}

#[test]
fn a_flood_of_secrets_is_refused_and_masked_whole() {
    let flood = (github_token() + " ").repeat(10_001);
    let findings = scan(&json!({}), Origin::Result, &json!([flood, "plain", github_token()]));
    let said: Vec<_> = findings.iter().map(|one| (one.text, one.span.len(), one.remedy)).collect();
    assert_eq!(said, [(0, flood.len(), wardpost_sdk::Remedy::Deny), (2, 40, wardpost_sdk::Remedy::Redact)]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, cases: 1000, ..Default::default() })]

    #[test]
    fn spans_are_whole_characters_of_any_text(
        text in r#"(password|Bearer |://|[:=@"\\ é.-]|eyJ|sk-|DE89|4111|aB3dE7gH1jK9mN5p|-----(BEGIN|END) PRIVATE KEY-----|kind: Secret|data:|\n| -p|curl -u|mysql|Cookie: |name|value|[<>{}|,;&]|:5432:){0,24}"#
    ) {
        let found = found_with(&json!({}), &text);
        prop_assert!(found.iter().all(|(_, secret)| !secret.is_empty()));
    }
}
