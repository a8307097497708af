use super::operands;

/// The operands in one line, with `!` after each that is taken whole.
fn shown(command: &str) -> String {
    let operands = operands(command).into_iter();
    Vec::from_iter(operands.map(|it| format!("{}{}", it.path, if it.recursive { "!" } else { "" })))
        .join(" | ")
}

#[test]
fn operands_follow_quotes_redirections_and_cd() {
    for (command, expected) in [
        ("cat -n 'a b' c\\ d", ". | a b | c d"),
        ("cd .claude && echo x>settings.json", ".claude | .claude/settings.json | .claude/. | .claude/x"),
        ("cd /a; cd b; ls ~/c", "/a | /a/b | /a/b/. | ~/c"),
        ("cat <<'END' >a\nrm -rf /\nEND\nrm b", "a | . | . | b!"),
        ("echo 'rm -rf /", ". | rm -rf /"),
        ("", ""),
    ] {
        assert_eq!(shown(command), expected, "{command}");
    }
}

#[test]
fn only_what_is_moved_copied_or_deleted_is_taken_whole() {
    for (command, expected) in [
        ("sudo /bin/rm -rf a/*", ". | a/!"),
        ("git mv a b", ". | a! | b | b/a!"),
        ("cp -r x/a/ . 2>/dev/null", "/dev/null | . | x/a/! | . | ./a!"),
        ("rsync -a a/ b", ". | a/! | b | b/!"),
        ("mv -t a b", ". | a! | b!"),
        ("tar czf a b", ". | czf! | a! | b!"),
        ("tar -xf a -C /", ". | a | /"),
        ("ssh host rm -rf /", ". | host | rm | /"),
    ] {
        assert_eq!(shown(command), expected, "{command}");
    }
}
