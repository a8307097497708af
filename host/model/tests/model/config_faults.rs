//! Each fault of a configuration names its line, its cause and its fix.

use std::path::Path;

use wardpost_model::config::Config;

fn fault(text: &str) -> String {
    Config::parse(Path::new("/w.toml"), text).unwrap_err().to_string()
}

/// Each case is a text that follows `plugins = []` on line 1, and how its message starts.
#[track_caller]
fn assert_faults(cases: &[(&str, &str)]) {
    let wrong: Vec<String> = cases
        .iter()
        .map(|(text, expected)| (fault(&format!("plugins = []\n{text}")), expected))
        .filter(|(message, expected)| !message.starts_with(&format!("/w.toml:{expected}")))
        .map(|(message, expected)| format!("got {message}\nnot {expected}"))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn mistyped_keys_and_values_get_a_suggestion() {
    assert_faults(&[
        ("[gatway]", "2: unknown key `gatway`; did you mean `gateway`?"),
        ("[agents.a]\nMAY_CALL = []", "3: unknown key `MAY_CALL`; did you mean `may_call`?"),
        ("[limits]\nsize = 1", "3: unknown key `size`; the keys here are `message_bytes`, `nesting`"),
        ("[upstreams.u]\noperations = { x = 'raed' }", "3: unknown value `raed`; did you mean `read`?"),
        (
            "[agents.a]\nmay_call = [\n'a__*',\n'b__*:wirte']",
            "5: the grant `b__*:wirte` ends in the unknown value `wirte`; did you mean `write`?",
        ),
        ("[agents.a]\nmay_call = '*'", "3: invalid type: string \"*\", expected a list in [square brackets]"),
        ("[agents.a]\nmay_call = ['a__[']", "3: `a__[` is not a tool glob: unclosed character class"),
        ("[upstreams.u.labels]\nok = []\n'{' = []", "4: `{` is not a tool glob"),
        ("[agents.a]\n[agents.a]", "3: duplicate key"),
        ("version = 2\nnovelty = 1", "2: version 2 is not one that this Wardpost reads; write `version = 1`"),
    ]);
}

#[test]
fn running_without_plugins_must_be_asked_for() {
    assert_eq!(
        fault("version = 1"),
        "/w.toml:1: the key `plugins` is missing; add a [[plugins]] table, or to run with none write \
         `plugins = []` above the first [table]"
    );
    assert_eq!(fault("[[plugin]]"), "/w.toml:1: unknown key `plugin`; did you mean `plugins`?");
    for table in ["gateway", "agents.a", "upstreams.u.labels"] {
        assert_eq!(
            fault(&format!("[{table}]\nplugins = []")),
            format!(
                "/w.toml:2: `plugins` has landed in the table [{table}]; move `plugins = []` to the top of the \
                 file, above the first [table]"
            )
        );
    }
}

#[test]
fn gateway_and_limits_are_checked() {
    assert_faults(&[
        ("[gateway]\nlisten = '8420'", "3: `8420` is not an address to listen on; write an IP address and"),
        ("[gateway]\nstate_dir = '~/state'", "3: `~/state` is not a usable path; write it in full"),
        ("[gateway]\nallowed_hosts = ['https://a.example']", "3: this is not a host"),
        ("[gateway]\nallowed_origins = ['https://a.example/']", "3: this is not an origin"),
        ("[limits]\nnesting = 1001", "3: `nesting` cannot be 1001; write a number from 1 to 1000"),
        ("[limits]\nmessage_bytes = 0", "3: `message_bytes` cannot be 0"),
    ]);
}

#[test]
fn no_two_callers_share_a_key() {
    let both = format!("[agents.a]\nkey_env = 'K'\nkey_sha256 = '{}'", "0".repeat(64));
    assert_faults(&[
        (
            "[agents.a]\nkey_env = 'K'\n[agents.b]\nkey_env = 'K'",
            "5: agent `b` has the same key as agent `a`",
        ),
        (
            "gateway.admin_key_env = 'K'\n[agents.a]\nkey_env = 'K'",
            "4: agent `a` has the same key as the admin",
        ),
        (&both, "4: agent `a` has both `key_env` and `key_sha256`; keep one of them"),
        ("[agents.a]\nkey_sha256 = 'secret'", "3: this is not a SHA-256"),
        ("[agents.a]\nkey_env = '$K'", "3: this is not the name of an environment variable"),
        ("[agents.'a b']", "2: `a b` cannot name an agent"),
    ]);
}

#[test]
fn an_upstreams_name_cannot_blur_its_tools_names() {
    for name in ["a__b", "a_", "_a", "a/b", "a*", ""] {
        assert_faults(&[(&format!("[upstreams.'{name}']"), &format!("2: `{name}` cannot name an upstream"))]);
    }
}

#[test]
fn upstreams_are_checked() {
    assert_faults(&[
        ("[upstreams.u]\ncommand = []", "3: `command` names no program"),
        ("[upstreams.u]\ncommand = ['x']\nurl = 'http://h'", "4: an upstream cannot have both"),
        ("[upstreams.u]\nurl = 'localhost:9000'", "3: `url` is not a plain http or https URL"),
        ("[upstreams.u]\nurl = 'http://me:pw@h'", "3: `url` is not a plain http or https URL"),
        ("[upstreams.u]\nurl = 'http://h:99999/'", "3: `url` is not a plain http or https URL"),
        ("[upstreams.u]\nheaders.A = 'b'", "3: `headers` needs a `url`"),
        ("[upstreams.u]\nurl = 'http://h'\nheaders.A = \"b\\nC: d\"", "4: the header `A` cannot be sent"),
        ("[upstreams.u]\nenv.'A=' = 'b'", "3: the variable `A=` cannot be set"),
        ("[upstreams.u]\ntimeout_seconds = 0", "3: `timeout_seconds` cannot be 0"),
        ("[upstreams.u]\nidle_seconds = 0", "3: `idle_seconds` cannot be 0"),
        ("[upstreams.u]\nmax_agents = 0", "3: `max_agents` cannot be 0"),
        ("[upstreams.u]\npass_env = ['A=b']", "3: this is neither a variable's name"),
        ("[upstreams.u]\npass_env = ['WARDPOST_*']", "3: variables that start with WARDPOST_ are never"),
        ("[upstreams.u]\nurl = 'http://h'\npass_env = ['A']", "4: `pass_env` has no effect on a `url`"),
        ("[upstreams.u]\nlabels.u__x = []", "3: `labels` names tools without their upstream; write `x`"),
        (
            "[upstreams.u.operations]\n'ge*' = 'read'\nget = 'write'",
            "4: the `operations` globs `ge*` and `get` are equally long and disagree about the tool `get`",
        ),
    ]);
}

#[test]
fn a_credential_placeholder_is_never_sent_as_text() {
    assert_faults(&[
        (
            "[upstreams.u]\ncommand = ['x', '${credential:a}']",
            "3: a credential is never filled into `command`",
        ),
        ("[upstreams.u]\nurl = 'http://h/${credential:a}'", "3: a credential is never filled into `url`"),
        ("[upstreams.u]\nenv.A = '${credential:a'", "3: a placeholder is not of the form"),
        ("[upstreams.u]\nheaders.A = '${credential: a}'", "3: a placeholder is not of the form"),
    ]);
}

#[test]
fn plugins_are_checked() {
    for (rest, expected) in [
        ("mode = 'shadw'", "4: unknown value `shadw`; did you mean `shadow`?"),
        ("tools = []", "4: with `tools = []` this plugin would judge nothing; leave `tools` out"),
        ("memory_mb = 4097", "4: `memory_mb` cannot be 4097; write a number from 1 to 4096"),
        ("settings.ratio = nan", "4: a setting cannot be `inf` or `nan`"),
        ("[[plugins]]\nname = 'q'", "4: missing key `source`"),
        ("[[plugins]]\nname = 'p'\nsource = 'x'", "5: two plugins are named `p`"),
    ] {
        let message = fault(&format!("[[plugins]]\nname = 'p'\nsource = 'builtin:rules'\n{rest}"));
        assert!(message.starts_with(&format!("/w.toml:{expected}")), "{message}");
    }
}

#[test]
fn a_pasted_look_alike_is_named() {
    assert!(
        fault("version =\u{a0}1").ends_with("; this line has U+00A0, which only looks like a plain space")
    );
    assert!(fault("#\nname = “a”").ends_with("; this line has U+201C, which only looks like a plain quote"));
}

#[test]
fn a_message_is_one_line_without_control_characters() {
    assert_faults(&[("\"a\\u001b[2J\\nb\" = 1", "2: unknown key `a\\u{1b}[2J\\nb`;")]);
}

#[test]
fn deep_nesting_is_an_error_and_no_crash() {
    let message = fault(&format!("plugins = {}{}", "[".repeat(100_000), "]".repeat(100_000)));
    assert!(message.starts_with("/w.toml:1: ") && message.contains("recurs"), "{message}");
}
