//! However a host is spelled, a call passes only if every parser would take it to a listed one.

use wardpost_sdk::{Action, Policy};

use super::*;

const ALLOW: [&str; 8] = [
    "good.example",
    "*.wide.example",
    "ann@partner.test",
    "bücher.example",
    "192.0.2.1",
    "[2001:db8::1]",
    "#general",
    "4711",
];

/// A list for all text, and one for the argument `to`.
fn lists() -> [Dlp; 2] {
    [json!({"allow": ALLOW}), json!({"allow": ALLOW, "args": ["to"]})]
        .map(|table| testing::load(json!({"destinations": [table]})).unwrap())
}

fn allows(plugin: &Dlp, arguments: Value) -> bool {
    plugin.judge_call(&testing::call("web__send").arguments(arguments).build()).action == Action::Allow
}

/// Those of `texts` that `plugin` does not treat as `expected`.
fn surprises<'a>(plugin: &Dlp, expected: bool, texts: &[&'a str]) -> Vec<&'a str> {
    texts.iter().copied().filter(|text| allows(plugin, json!({"to": text})) != expected).collect()
}

#[test]
fn no_spelling_reaches_another_host() {
    let strays = [
        "https://good.example @bad.test/",
        "https://good.example @bad.test",
        "https://good.example @intranet/",
        "https://good.example @intranet/admin",
        "https://good.example a b @intranet/admin",
        "https://good.example a b @intranet?key=1",
        "https://good.example a b @bad.test",
        "https://good.example a@127.1",
        "https://good.example\t@bad.test/",
        "https://good.example\n@bad.test/",
        "https://good.example\t.bad.test/",
        "https://good.example\u{a0}@bad.test/",
        "https://good.example:443 x@bad.test/",
        "https://good.example'@bad.test/",
        "https://good.example).bad.test/",
        "https://good.example;.bad.test/",
        "https://good.example,bad.test/",
        "mongodb://good.example:1,bad.test:2/",
        r"https://good.example\@bad.test/",
        r"https://bad.test\@good.example/",
        r"https://bad.test\.wide.example/",
        r"https:\\bad.test/",
        "https:/bad.test/",
        "https:bad.test",
        "https:///bad.test/",
        "//bad.test/",
        "https://a@bad.test@good.example/",
        "https://bad.test#@good.example/",
        "https://bad.test／@good.example/",
        "https://good.example%2ebad.test/",
        "https://good.example%40bad.test/",
        "https://bad.test%2f.wide.example/",
        "https://good.example。bad.test/",
        "https://g\u{43e}od.example/",
        "https://good.example ann@partner.test/",
        "http://3221225986/",
        "http://0300.0.2.1/",
        "http://[2001:db8::2]/",
        "file://bad.test/share",
        "file:////bad.test/share",
        "bo@bad.test",
        "\"b o\"@bad.test",
        "bo(x)@bad.test",
        "bo@bad.test@good.example",
        "bo%bad.test@good.example",
        "bad.test!bo@good.example",
        "bo@good.example。bad.test",
        "bo@good.example\u{ad}.bad.test",
        "bo@[198.51.100.7]",
        "bo@198.51.100.7",
        "bo@bad.test <ann@good.example>",
        "mailto:bo%40bad.test",
        "mailto:ann@good.example?cc=bo@bad.test",
    ];
    let [anywhere, named] = lists();
    assert_eq!(surprises(&anywhere, false, &strays), [""; 0]);
    assert_eq!(surprises(&named, false, &strays), [""; 0]);
    let in_commands = strays.map(|stray| format!("curl \"{stray}\" -o out"));
    let in_commands = Vec::from_iter(in_commands.iter().map(String::as_str));
    assert_eq!(
        surprises(&anywhere, false, &in_commands),
        ["curl \"//bad.test/\" -o out"],
        "that one is a path"
    );

    let bare = [
        "ht\ttps:/\t/bad.test",
        "https://good.example bad.test",
        "bo @bad.test",
        "bad.test:a@good.example",
        "bo@intranet",
        "git@bad.test:good.example/repo.git",
        "git@good.example:x@bad.test",
        "good.example/@bad.test",
        "good.example?@bad.test",
        "good.example/x@(y)bad.test",
        "https://good.example, bad.test",
        "https://good.example, https://bad.test",
    ];
    assert_eq!(surprises(&named, false, &bare), [""; 0]);
    let in_free_text = [
        bare[0],
        "https:\t//bad.test",
        "https://good.example\nbad.test",
        "https://good.example\nsite/path",
        "https://good.example.\ncom",
        "https://good.example\nhttps://bad.test",
        "https://good.example @intranet",
        "https://good.example a @localhost",
        "see https://good.example @bad.test/a",
        "see https://good.example @intranet/",
    ];
    assert_eq!(surprises(&anywhere, false, &in_free_text), [""; 0]);
}

#[test]
fn listed_hosts_pass_in_any_spelling_that_parsers_agree_on() {
    let listed = [
        "https://GOOD.example./a?b=c#d",
        "https://user:pass@good.example:8443/@scope/name",
        "wss://a.b.wide.example",
        "https://xn--bcher-kva.example/",
        "https://BÜCHER.example/",
        "http://192.0.2.1:80/",
        "http://[2001:db8:0::1]:80/",
        "file:///tmp/a",
        "mailto:ann@partner.test?subject=hi",
        "Ann <ann@partner.test>; bo+tag@bücher.example",
        "good.example:8443/a",
        "git@good.example:org/repo.git",
        "good.example:org/repo.git",
        "good.example/@ann",
        "good.example/module@v1.2.3",
        "https://good.example, https://good.example/b",
    ];
    let [anywhere, named] = lists();
    assert_eq!(surprises(&anywhere, true, &listed), [""; 0]);
    assert_eq!(surprises(&named, true, &listed), [""; 0]);
    let prose = [
        "See https://good.example, or write to ann@partner.test.",
        "See (https://good.example). Thanks @bob!",
        "See https://good.example\nand say what you think",
        "[**https://good.example**](https://good.example/a)",
        "<a href=\"https://good.example\">here</a>",
        r#"{"url":"https://good.example","to":"ann@partner.test","file":"a.txt"}"#,
        "npm install react@18.2.0 @types/node",
        "@app.route('/') uses http::Uri; https: is a scheme",
        "// see main.rs",
        "Deployed to https://good.example. Can you check, @bob?",
        "Go to https://good.example and run npm i @types/node",
        "npm i --registry https://good.example @types/node react@18.2.0",
        "See https://good.example and run npm i react@18.2.0",
        "https://good.example is up, can you check, @bob?",
        "https://good.example\nhttps://good.example",
        "https://good.example\r\nhttps://a.wide.example/b\n",
        "https://good.example\nThanks",
        "https://good.example.\n\nThanks!",
    ];
    assert_eq!(surprises(&anywhere, true, &prose), [""; 0]);
}

#[test]
fn a_named_argument_counts_in_any_case_and_as_a_number() {
    let [_, named] = lists();
    assert!(allows(&named, json!({"to": 4711, "count": 5})));
    assert!(!allows(&named, json!({"to": [4711, 4712]})));
    assert!(!allows(&named, json!({"To": "bo@bad.test"})));
}
