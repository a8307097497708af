//! Random values that tests and documentation make up, and those that are public or meant to be handed on.

use wardpost_sdk::Remedy;

use super::generated::Generator;
use super::*;

const PASSWORD: &str = "Hq83kLmZ02xVb7Tn";

fn remedies(arguments: &Value) -> Vec<Remedy> {
    let call = testing::call("fs__write_file").arguments(arguments.clone()).build();
    DEFAULT.scan(&call, Origin::Arguments, &testing::leaves(arguments)).iter().map(|one| one.remedy).collect()
}

#[track_caller]
fn assert_writing(path: &str, text: &str, remedy: Remedy) {
    assert_eq!(remedies(&json!({"path": path, "content": text})), [remedy], "{text} in {path}");
    assert_eq!(found_in(path, text).len(), 1, "{text} in {path}");
}

#[test]
fn a_random_value_may_be_written_into_a_test_or_a_manual_and_is_hidden_on_reading() {
    let line = format!("password = \"{PASSWORD}\"");
    for path in ["tests/db.py", "src/db.spec.ts", "README.md", "examples/app.py", "tests/data/app.yml"] {
        assert_writing(path, &line, Remedy::Alert);
        assert_writing(path, &github_token(), Remedy::Deny);
    }
    for path in
        ["db.py", "tests/../db.py", "tests/.env", ".env.example", "docs/app.yml.sample", "config/test.yml"]
    {
        assert_writing(path, &line, Remedy::Deny);
    }
    assert_eq!(remedies(&json!({"path": "README.md", "content": line, "repo": "shop"})), [Remedy::Deny]);
    assert_eq!(remedies(&json!({"path": "README.md", "body": line})), [Remedy::Deny]);
}

#[test]
fn a_login_to_a_real_host_may_not_be_written_into_a_manual() {
    let url = |host| format!("postgres://app:{PASSWORD}@{host}/shop");
    assert_writing("README.md", &url("db.corp.net"), Remedy::Deny);
    assert_writing("README.md", &format!("mysql -u root -p{PASSWORD} shop"), Remedy::Deny);
    assert_writing("README.md", &url("db.example.com"), Remedy::Alert);
    assert_writing("README.md", &url("localhost:5432"), Remedy::Alert);
    assert_writing("tests/db.py", &url("db.corp.net"), Remedy::Alert);
}

#[test]
fn a_programs_own_key_passes_in_a_test_or_an_example_and_a_services_key_does_not() {
    let key = Generator::new().token(43);
    let count = |path, line: &str| found_in(path, &line.replace('…', &key)).len();
    for line in ["SECRET_KEY = '…'", "app.config[\"JWT_SECRET\"] = \"…\"", "hmacKey: '…'"] {
        for path in ["tests/app.py", "examples/app.py", "docs/start.rst"] {
            assert_eq!(count(path, line), 0, "{line} in {path}");
        }
        for path in ["app.py", "tests/.env", "examples/app.yml", "tests/app.json", "settings.py.example"] {
            assert_eq!(count(path, line), 1, "{line} in {path}");
        }
    }
    for line in [
        "client_secret = '…'",
        "STRIPE_SECRET_KEY = '…'",
        "SLACK_SIGNING_SECRET = '…'",
        "TOKEN = '…'",
        "Minio(access_key=user, secret_key='…')",
    ] {
        assert_eq!(count("tests/app.py", line), 1, "{line}");
    }
    let token = "Challenge(token=b'…')";
    assert_eq!([count("tests/app.py", token), count("examples/app.py", token)], [0, 1]);
    assert_eq!(count("docs/deploy.md", "JWT_SECRET=…"), 1);
    assert_eq!(count("src/main.rs", "let secret_key = \"…\";\n#[test]\nfn signs() {}"), 1);
}

#[test]
fn tests_and_manuals_are_known_under_their_other_names() {
    let line = "password = \"Summer2024!\"";
    for path in [
        "integration-tests/db.py",
        "Shop.Tests/Db.cs",
        "src/testsuite/db.py",
        "scripts/make-testdata/run.sh",
        "test-utils/db.js",
        "scripts/test_upgrade.sh",
        "code-examples/db.py",
        "guide.rst",
        "api/openapi.yaml",
    ] {
        assert_eq!(found_in(path, line), [], "in {path}");
    }
    for path in
        ["test-cluster/db.yml", "contests/db.py", "scripts/latest.sh", "app.conf.1", "secrets.rst.env"]
    {
        assert_eq!(found_in(path, line).len(), 1, "in {path}");
    }
    assert_eq!(found_in("shop.1", &format!(".TH SHOP 1\n.SH EXAMPLES\n{line}")), []);
    assert_eq!(found_in("README.md", "url = postgresql://ann:P%%40ssw%%25rd@db/shop"), []);
    assert_eq!(found_in("tests/a.py", r#"password="Gru\u0308neWiese""#), []);
}
