//! How a file's path and the text around a value change the answer.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use wardpost_sdk::Remedy;

use super::generated::{Generator, views};
use super::*;

fn jwt(claims: &Value) -> String {
    let [header, claims] = [&json!({"alg": "HS256", "typ": "JWT"}), claims]
        .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
    format!("{header}.{claims}.{}", Generator::new().token(43))
}

/// The lines of a PEM block with random bytes in it.
fn block(label: &str, width: usize) -> Vec<String> {
    let body = Generator::new().base64(610);
    let lines = body.as_bytes().chunks(width).map(|line| String::from_utf8_lossy(line).into_owned());
    [format!("-----BEGIN {label}-----")]
        .into_iter()
        .chain(lines)
        .chain([format!("-----END {label}-----")])
        .collect()
}

#[test]
fn a_chosen_password_is_a_fixture_only_in_tests_and_documentation() {
    let line = "password = \"Summer2024!\"";
    for path in ["app/db.py", "notes.md", "test.txt", "/tmp/test_read0/db.py", "tests/.env", "src/latest.py"]
    {
        assert_eq!(found_in(path, line).len(), 1, "in {path}");
    }
    for path in [
        "tests/db.py",
        "test_db.py",
        "db_test.go",
        "src/db.spec.ts",
        "README.md",
        "docs/a.rst",
        ".env.example",
    ] {
        assert_eq!(found_in(path, line), [], "in {path}");
        assert_eq!(found_in(path, "password = \"Hq83kLmZ02xVb7Tn\"").len(), 1, "in {path}");
        assert_eq!(found_in(path, &github_token()).len(), 1, "in {path}");
    }
    let diff =
        format!("diff\n--- a/tests/a.py\n+++ b/tests/a.py\n+{line}\n--- a/db.py\n+++ b/db.py\n+{line}");
    for text in [diff, format!("tests/a.py:3:{line}\ndb.py:3:{line}")] {
        let findings = scan(&json!({}), Origin::Result, &json!(text));
        assert_eq!(Vec::from_iter(findings.iter().map(|one| one.span.end)), [text.len() - 1]);
    }
}

#[test]
fn in_a_file_of_secrets_a_value_is_no_expression() {
    let line = "password = Walnut_river52";
    assert_eq!(found_in("home/.my.cnf", line).len(), 1);
    assert_eq!(found_in("app/db.py", line), []);
}

#[test]
fn the_folders_above_a_project_make_no_fixtures() {
    let call = testing::call("fs__read").working_folder("/home/ann/examples/shop");
    let call = call.arguments(json!({"file_path": "/home/ann/examples/shop/db.py"})).build();
    assert_eq!(
        DEFAULT.scan(&call, Origin::Result, &testing::leaves(&json!("password = \"Summer2024!\""))).len(),
        1
    );
}

#[test]
fn a_weak_password_passes_only_for_a_local_service() {
    assert_eq!(found_in(".env", "DB_HOST=db.corp.net\nDB_PASSWORD=P@ssw0rd1").len(), 1);
    assert_eq!(found_in(".env", "DB_HOST=localhost\nDB_PASSWORD=P@ssw0rd1"), []);
    assert_eq!(found_in("compose.yaml", "POSTGRES_PASSWORD: P@ssw0rd1"), []);
    assert_eq!(found_in("compose.yaml", "DB_HOST: localhost\nPOSTGRES_PASSWORD: Hq83kLmZ02xVb7Tn").len(), 1);
}

#[test]
fn an_expired_token_is_a_fixture_only_in_a_test() {
    let [expired, live] =
        [NOW - 60, NOW + 60].map(|expiry| format!("token = '{}'", jwt(&json!({"sub": "7", "exp": expiry}))));
    assert_eq!(found_in("tests/a.py", &expired), []);
    assert_eq!([found_in("tests/a.py", &live).len(), found_in("a.py", &expired).len()], [1, 1]);
}

#[test]
fn only_supabases_key_for_web_pages_is_public() {
    let count = |role| found_in("app.js", &jwt(&json!({"iss": "supabase", "role": role}))).len();
    assert_eq!([count("anon"), count("service_role")], [0, 1]);
}

#[test]
fn part_of_a_private_key_is_hidden_and_part_of_a_certificate_is_not() {
    for (label, width, path) in [("RSA PRIVATE KEY", 64, "tls/server.key"), ("OPENSSH PRIVATE KEY", 70, "")] {
        let lines = block(label, width);
        let end = lines.len();
        for part in [0..3, 3..7, end - 4..end, end - 2..end, end - 4..end - 1, 0..end] {
            for text in views(&lines[part.clone()].join("\n")) {
                let found = found_in(path, &text);
                let is_hidden = |line: &String| {
                    line.starts_with('-') || found.iter().any(|(_, hidden)| hidden.contains(line))
                };
                assert!(lines[part.clone()].iter().all(is_hidden), "{found:?} in {text:?}");
            }
        }
    }
    let lines = block("CERTIFICATE", 64);
    assert_eq!(found_in("", &format!(".ssh/id_rsa:4:{}", lines[3])).len(), 1);
    for (path, part) in
        [("", &lines[..]), ("", &lines[..4]), ("", &lines[9..]), ("tls/server.crt", &lines[3..7])]
    {
        for text in views(&part.join("\n")) {
            assert_eq!(found_in(path, &text), [], "in {text:?}");
        }
    }
}

#[test]
fn a_pgp_key_with_headers_is_hidden_only_if_it_is_private() {
    let is_hidden = |label| {
        let mut lines = block(label, 64);
        lines.insert(lines.len() - 1, "=j+4q".into());
        lines.insert(1, "Comment: The key with which the packages are signed\n".repeat(3));
        !found_in("apt/packages.gpg.key", &lines.join("\n")).is_empty()
    };
    assert_eq!([is_hidden("PGP PUBLIC KEY BLOCK"), is_hidden("PGP PRIVATE KEY BLOCK")], [false, true]);
}

#[test]
fn a_private_key_may_be_written_only_into_a_test() {
    let key = block("PRIVATE KEY", 64).join("\n");
    let remedy = |origin, arguments: Value| {
        let call = testing::call("fs__write_file").arguments(arguments.clone()).build();
        DEFAULT.scan(&call, origin, &testing::leaves(&arguments))[0].remedy
    };
    assert_eq!(remedy(Origin::Arguments, json!({"path": "tests/tls/a.key", "content": key})), Remedy::Alert);
    assert_eq!(remedy(Origin::Result, json!({"path": "tests/tls/a.key", "content": key})), Remedy::Redact);
    assert_eq!(remedy(Origin::Arguments, json!({"path": "tls/a.key", "content": key})), Remedy::Deny);
    assert_eq!(remedy(Origin::Arguments, json!({"path": "tests/tls/a.key", "body": key})), Remedy::Deny);
    assert_eq!(
        remedy(Origin::Arguments, json!({"path": "tests/a.py", "content": github_token()})),
        Remedy::Deny
    );
}

#[test]
fn a_signed_link_passes_and_a_key_in_a_link_does_not() {
    let mut generator = Generator::new();
    let (id, signature, session) = (noise("Q7ZX4MB2", 16), noise(HEX, 64), generator.token(300));
    let (for_a_file, for_a_user) =
        (jwt(&json!({"path": "/1/a.png", "exp": NOW})), jwt(&json!({"sub": "7", "scope": "all"})));
    let s3 = format!(
        "https://b.s3.amazonaws.com/a?X-Amz-Credential=ASIA{id}%2F20260101%2Feu%2Fs3&X-Amz-Security-Token={session}\
         &X-Amz-Signature={signature}"
    );
    for link in [
        s3.clone(),
        s3.replace('&', "&amp;"),
        s3.replace('&', "\\u0026"),
        format!(
            "https://b.s3.amazonaws.com/a?AWSAccessKeyId=AKIA{id}&Expires=1900000000&Signature={session}"
        ),
        format!(
            "https://storage.googleapis.com/b/a?X-Goog-Credential=a%40b.iam%2F2026&X-Goog-Signature={signature}"
        ),
        format!("https://a.blob.core.windows.net/c/a?sv=2024-11-04&sp=r&sig={session}%3D"),
        format!(
            "https://d1.cloudfront.net/a?Expires=1900000000&Signature=a-abc8Q~{session}__&Key-Pair-Id=K2JCJMDEHXQW5F"
        ),
        format!("![a](https://private-user-images.githubusercontent.com/1/a.png?jwt={for_a_file})"),
        format!("https://corp.zendesk.com/attachments/7?token={}", jwt(&json!({"exp": NOW, "aud": "help"}))),
        format!(
            "https://corp.sharepoint.com/_layouts/15/download.aspx?UniqueId=7&tempauth={}",
            jwt(&json!({"exp": NOW, "aud": "corp"}))
        ),
    ] {
        for text in views(&link) {
            assert_eq!(found_in("", &text), [], "in {text:?}");
        }
    }
    let key = generator.token(32);
    for (rule, before, secret) in [
        ("jwt", "https://api.corp.net/me?token=", &for_a_user),
        ("jwt", "https://api.corp.net/files/a.png?token=", &for_a_user),
        ("jwt", "https://api.corp.net/files/a.png?access_token=", &for_a_file),
        ("jwt", "https://corp.sharepoint.com/download.aspx?tempauth=", &for_a_user),
        ("jwt", "Bearer ", &for_a_file),
        ("aws-key", "https://corp.net/a?X-Amz-Credential=", &format!("AKIA{id}")),
        ("assigned-secret", &format!("{s3}&api_key="), &key),
        ("github-token", &format!("{s3}&token="), &github_token()),
    ] {
        assert_finds(rule, before, secret, "");
    }
}
