//! What the ready policies for servers decide. Everything here is a policy case, so no call is sent anywhere.

use std::fs;

use serde_json::{Value, json};

use crate::support::Project;

/// The text of a file in `policies/`.
pub(crate) fn policy_file(name: &str) -> String {
    fs::read_to_string(format!("{}/../../policies/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// The values of one argument that must get a verdict, and the rule that must give it.
type Group<'a> = (&'a str, Option<&'a str>, &'a [&'a str]);

/// Asserts that `policy` passes its own cases and one for each value in `groups`, with no warning.
async fn assert_decides(policy: &str, tool: &str, argument: &str, groups: &[Group<'_>]) {
    let mut cases: Value = toml::from_str(&policy_file(&format!("{policy}.cases.toml"))).unwrap();
    let list = cases["case"].as_array_mut().unwrap();
    for (verdict, rule, values) in groups {
        let expect = match rule {
            Some(rule) => json!({"verdict": verdict, "plugin": "rules", "rule": rule}),
            None => json!({"verdict": verdict}),
        };
        list.extend(values.iter().map(|value| {
            json!({"name": format!("{value:?}"), "tool": tool, "arguments": {argument: value}, "expect": expect})
        }));
    }
    let passed = format!("cases passed: {})", list.len());
    let project = Project::new();
    project.write("wardpost.toml", policy_file(&format!("{policy}.toml")));
    project.write("wardpost.cases.toml", toml::to_string(&cases).unwrap());
    let said = project.run(&["check"]).await.exits(0).stderr;
    assert!(said.contains(&passed) && !said.contains("warning"), "{said}");
}

#[tokio::test]
async fn fetch_reaches_only_public_hosts() {
    let public = "https://example.com HTTP://Example.COM:8080/a https://example.com./ https://10.example.com/ \
        https://example.com/@ada?next=http://localhost/%20#x https://localhost.example.com/ https://0x.example/ \
        http://172.32.0.1/ http://100.128.0.1/ http://11.0.0.1/ http://[2606:4700::1]/ https://bücher.example/ \
        https://example.com?to=a@b.local https://007.example/ https://example.com/a/../b.local";
    let private = "http://localhost http://LOCALHOST.:80/ http://app.localhost/ http://wiki/ http://db.internal/ \
        http://127.0.0.1/ http://127.9.9.9./ http://127.1/ http://2130706433/ http://0x7F000001/ http://0177.0.0.1/ \
        http://0x7f.0.0.1/ http://127.0.0.01/ http://0/ http://0.0.0.0/ http://10.1.2.3?a http://172.31.0.1#a \
        http://192.168.257/ http://192.0xa8.0.1/ http://169.254.1.1/ http://169.0376.1.1/ http://100.64.0.1/ \
        http://[::]/ http://[0:0:0:0:0:0:0:1]:80/ http://[::ffff:7f00:1]/ http://[fe80::1]/ http://[FD00::1]/ \
        http://[64:ff9b::a00:1]/ http://[2002:a00:1::]/ http:///127.0.0.1/ http://10.0.0.1.nip.io/ http://127.0x.1/ \
        http:127.0.0.1 http:/127.0.0.1";
    let unclear = "FILE:///a file:/a ftp://example.com/ //127.0.0.1/ 127.0.0.1 \
        http:\\\\127.0.0.1 http://127.0.0.1\\.example.com/ http://a:b@127.0.0.1/ http://%31%32%37.0.0.1/ \
        http://127。0。0。1/ http://ｌocalhost/ \thttp://127.0.0.1/ http://127.0.\n0.1/ ht\ttp://127.0.0.1/";
    let [public, private, unclear] = [public, private, unclear].map(|urls| Vec::from_iter(urls.split(' ')));
    let groups: [Group; 3] = [
        ("allow", None, &public),
        ("deny", Some("public-only"), &private),
        ("deny", Some("web-only"), &unclear),
    ];
    assert_decides("fetch", "fetch__fetch", "url", &groups).await;
}

#[tokio::test]
async fn playwright_opens_only_web_pages() {
    let web = ["example.com", "localhost:3000", "about:blank", "https://example.com/?q=file:a b"];
    let local = [
        "FILE:/a",
        " file:///a",
        "fi\tle:///a",
        "/srv/a",
        "chrome://settings",
        "javascript:1",
        "about:logins",
    ];
    let groups: [Group; 2] = [("allow", None, &web), ("deny", Some("web-only"), &local)];
    assert_decides("playwright", "playwright__browser_navigate", "url", &groups).await;
}

#[tokio::test]
async fn postgresql_tells_queries_from_changes() {
    let queries = [
        "select comment, created_at, \"update\" from t where a = 'x; drop table t' and b > -1",
        "-- Rows that we don't update; the rest.\nSELECT a - 1, b / 2 FROM t; -- delete later",
        "/* Totals */ WITH a AS (SELECT 1) SELECT * FROM a; SHOW timezone;",
        "(SELECT 'it''s', data->>'create' FROM t WHERE a ~ '^\\d+$' AND b = $1) UNION TABLE u",
        "EXPLAIN (ANALYZE, BUFFERS) SELECT CASE WHEN a THEN 'é' END FROM t",
        "VALUES (1)",
    ];
    let changes = [
        "insert into t values (1)",
        "\n\tTruncate t",
        "/* a */ -- b\rDROP TABLE t",
        "SELECT 1;/**/ALTER TABLE t ADD a int",
        "SELECT '--'; GRANT ALL ON t TO public",
        "SELECT 1 -- it's\n; VACUUM",
        "SELECT 1 /* ' */; SET ROLE admin -- '",
        "SELECT 1 /* /* */ ' */; DROP TABLE t -- '",
        "SELECT E'\\''; DROP TABLE t -- '",
        "SELECT $a$'$a$; DROP TABLE t -- '",
        "SELECT * INTO copy FROM t",
        "WITH a AS (SELECT 1) UPDATE t SET b = 1",
        "EXPLAIN ANALYZE CREATE TABLE u AS SELECT 1",
        "DO 'BEGIN NULL; END'",
        "CALL tidy()",
        "COPY t TO STDOUT",
        "END",
    ];
    let functions = ["SELECT setval('s', 1)", "SELECT pg_catalog.\"set_config\" ('a', 'b', false)"];
    let groups: [Group; 3] = [
        ("allow", None, &queries),
        ("hold", Some("changes-data"), &changes),
        ("hold", Some("side-effects"), &functions),
    ];
    assert_decides("postgresql", "postgres__execute_sql", "sql", &groups).await;
}

#[tokio::test]
async fn github_knows_a_main_branch_by_any_spelling() {
    let own = ["maintenance", "fix/main", "fix-#12", "v1.2"];
    let main = ["master", "refs/heads/main", "heads/main", "", "fix/../main", "%6dain", "main#"];
    let groups: [Group; 2] = [("allow", None, &own), ("hold", Some("main-branch"), &main)];
    assert_decides("github", "github__create_or_update_file", "branch", &groups).await;
}

#[tokio::test]
async fn slack_holds_a_change_of_your_groups() {
    let groups: [Group; 1] = [("hold", Some("other-changes"), &["join", "leave"])];
    assert_decides("slack", "slack__usergroups_me", "action", &groups).await;
}

#[tokio::test]
async fn filesystem_and_git_tell_settings_from_their_templates() {
    let templates = [".env.example", "app/.env.sample", ".env.template"];
    let secrets =
        [".env", ".envrc", ".env.test", ".env.temp", ".env.sandbox", ".env.staging", "a/.env.production"];
    let groups: [Group; 2] = [("allow", None, &templates), ("deny", Some("no-secrets"), &secrets)];
    assert_decides("filesystem", "fs__read_text_file", "path", &groups).await;
    assert_decides("git", "git__git_show", "revision", &groups).await;
}
