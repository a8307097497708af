use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Operand, expand_braces, parse};

/// The operands in one line, with `!` after each that is taken whole and `?` after a mere mention.
fn shown(command: &str) -> String {
    let show = |it: &Operand| {
        format!("{}{}{}", it.path, if it.recursive { "!" } else { "" }, if it.is_mention { "?" } else { "" })
    };
    Vec::from_iter(parse(command).operands().map(show)).join(" | ")
}

#[test]
fn operands_follow_quotes_redirections_and_cd() {
    for (command, expected) in [
        ("cat -n 'a b' c\\ d", ". | a b | c d"),
        ("cd .claude && echo x>settings.json", ".claude/. | .claude/. | .claude/settings.json"),
        ("cd /a; cd b; ls ~/c", "/a/. | /a/b/. | /a/b/. | ~/c"),
        ("cat <<'END' >a\nrm -rf /\nEND\nrm b", ". | a | . | b!"),
        ("", ""),
    ] {
        assert_eq!(shown(command), expected, "{command}");
    }
}

#[test]
fn only_what_is_moved_copied_or_deleted_is_taken_whole() {
    for (command, expected) in [
        ("sudo /bin/rm -rf a/*", "/bin/rm? | . | a/* | a/!"),
        ("git mv a b", ". | b | b/a! | a!"),
        ("cp -r x/a/ . 2>/dev/null", ". | . | ./a! | x/a/! | /dev/null?"),
        ("rsync -a a/ b", ". | b | b/! | a/!"),
        ("mv -t a b", ". | a | a/b! | b!"),
        ("mv -T a b", ". | a! | b!"),
        ("tar czf a b", ". | czf! | a! | b!"),
        ("tar -xf a -C /", ". | a | /"),
        ("ssh host rm -rf /", ". | host | rm | /"),
    ] {
        assert_eq!(shown(command), expected, "{command}");
    }
}

#[test]
fn a_folder_is_left_again_as_the_shell_leaves_it() {
    for (command, expected) in [
        ("(cd a; ls); rm b", "a/. | a/. | . | b!"),
        ("rm $(cd a) `cd b` c", "a/. | b/. | . | $! | $! | c!"),
        ("cd a; pushd b; popd; rm c", "a/. | a/b/. | a/. | a/. | a/c!"),
        ("cd a; cd -; rm $PWD/b $HOMEBREW/c", "a/. | . | . | ./b! | $HOMEBREW/c!"),
        ("git -C a rm b; rm c", "a/. | a/b! | . | c!"),
        ("sh -ec 'cd a; rm b'; rm c", ". | a/. | a/. | a/b! | . | c!"),
        ("tar -C a -czf b c", ". | a | b | a/c!"),
    ] {
        assert_eq!(shown(command), expected, "{command}");
    }
}

#[test]
fn what_is_too_long_or_deep_to_read_is_no_mere_mention() {
    for padding in [
        "a ".repeat(30_000),
        "(".repeat(100_000),
        "\"$(".repeat(100_000),
        "eval ".repeat(100),
        "$(${a:-a)".repeat(100),
    ] {
        let command = format!("{padding} cat /etc/passwd");
        assert!(parse(&command).paths(&command).any(|it| it.path == "/etc/passwd" && !it.is_mention));
    }
}

#[test]
fn words_are_unquoted_and_expanded_as_bash_does() {
    for (words, expected) in [
        (r#"a\ b "c\"d\e" 'f\g' "" h"i"'j'"#, &["a b", r#"c"d\e"#, r"f\g", "", "hij"][..]),
        (r#"a\\b "c\\d" \$e "\$f" \.env"#, &[r"a\b", r"c\d", "$e", "$f", ".env"]),
        ("a\\\nb $'c\\x41'", &["ab", "cA"]),
        (".env{.example,} '{a,b}' {}", &[".env.example", ".env", "{a,b}", "{}"]),
        (r#"$v "$v" ${v}z "$unset""#, &["x", "y", "x y", "x", "yz", "$unset"]),
        (r#""$(echo "a b")" `echo c` "$(echo 'd\e')""#, &["a b", "c", r"d\e"]),
    ] {
        let script = parse(&format!("v='x y'; program {words}"));
        assert_eq!(script.commands.last().unwrap().arguments, expected, "{words}");
        assert!(script.unparsed.is_empty());
    }
    assert_eq!(expand_braces("a{b,c{d,e}}").unwrap().len(), 4);
    assert_eq!(expand_braces(&"{a,b}".repeat(20)), None);
}

#[test]
fn a_command_is_found_wherever_a_shell_would_run_it() {
    for command in [
        "if a; then b; elif c; then found; fi",
        "while a; do case $b in c) found;; esac; done",
        "f() { found; }",
        "a=$(found) b",
        "local a=(b $(found))",
        "echo ${a:-$(found)}",
        "echo $(( $(found) + 1 ))",
        "[[ -n $(found) ]]",
        "cat <<END\n$(found)\nEND",
        "a > >(found)",
        "echo \"$(a \"$(b \"$(c \"$(found)\")\")\")\"",
        "! time found &",
        "sudo -u a env -i B=c timeout -s KILL 5 nice -n 1 found",
        "bash -euo pipefail -c 'a; found'",
        "sh <<'END'\nfound\nEND",
        "printf '%s\\n' found | sh",
        "source <(echo found)",
        "cat > a.sh <<'END'\nfound\nEND\n./a.sh",
        "find . -exec found {} +",
        "echo a | xargs -n 1 found",
        "c='found -v'; $c",
        "trap 'found' EXIT",
        "watch -n 1 'a | found'",
        "uv run --with a found",
        "ssh host 'a; found'",
        "python3 -c \"import os; os.system('found a')\"",
    ] {
        let script = parse(command);
        assert!(script.commands.iter().any(|it| it.program == "found"), "{command}: {script:?}");
        assert!(script.unparsed.is_empty(), "{command}");
    }
    for command in [
        "exit $(found)",
        "echo `a \\`found\\``",
        "(( $(found) ))",
        "echo ${a/b/$(found)}",
        "case a in $(found)) ;; esac",
        "fo'und'; (",
    ] {
        assert!(parse(command).unparsed_words().any(|word| word == "found"), "{command}");
    }
    for command in [
        "echo found",
        "cat <<'END'\n$(found)\nfound\nEND",
        "a # ; found",
        "command -v found",
        "echo '$(found)'",
    ] {
        assert!(parse(command).commands.iter().all(|it| it.program != "found"), "{command}");
    }
}

#[test]
fn a_large_here_document_is_text_unless_it_only_looks_like_one() {
    let code = "f((a) => `${g(\"b\")}`); found\n".repeat(5000);
    let script = parse(&format!("cat > a.js <<'END'\n{code}END\nls"));
    assert_eq!(Vec::from_iter(script.commands.iter().map(|it| &it.program)), ["cat", "ls"]);
    assert!(script.unparsed.is_empty());
    for start in ["sh <<'END'", "ls # <<'END'"] {
        assert!(
            parse(&format!("{start}\n{code}END\n")).unparsed_words().any(|word| word == "found"),
            "{start}"
        );
    }
}

#[test]
fn what_would_stall_or_overflow_the_parser_is_not_given_to_it() {
    for (start, piece) in
        [("", "time a | "), ("", "coproc "), ("a=(", "$(("), ("${a/", "@("), ("", "@($(<<a\n")]
    {
        assert!(!parse(&format!("{start}{}", piece.repeat(1000))).unparsed.is_empty(), "{piece}");
    }
}

const PIECES: [&str; 32] = [
    "a",
    " ",
    "\n",
    ";",
    "|",
    "&&",
    "(",
    ")",
    "$(",
    "`",
    "\"",
    "'",
    "\\",
    "{",
    "}",
    ",",
    "${a:-",
    "$a",
    "a=",
    "<<a",
    ">",
    "[[ ",
    "$((",
    "é",
    "eval ",
    "xargs -I ",
    "find -exec ",
    "sh -c ",
    "echo ",
    "for a in ",
    "if ",
    "cd ",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_later_line_hides_the_first(pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..12), copies in 1..40_usize) {
        let script = parse(&format!("cat key\n{}", pieces.concat().repeat(copies)));
        let is_read = script.operands().any(|it| it.path == "key" && it.access.reads());
        prop_assert!(is_read || script.unparsed_words().any(|word| word == "key"));
    }
}
