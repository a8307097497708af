use super::{Operand, operands, paths};

/// The operands in one line, with `!` after each that is taken whole and `?` after a mere mention.
fn shown(command: &str) -> String {
    let show = |it: Operand| {
        format!("{}{}{}", it.path, if it.recursive { "!" } else { "" }, if it.is_mention { "?" } else { "" })
    };
    Vec::from_iter(operands(command).into_iter().map(show)).join(" | ")
}

#[test]
fn operands_follow_quotes_redirections_and_cd() {
    for (command, expected) in [
        ("cat -n 'a b' c\\ d", ". | a b | c d"),
        ("cd .claude && echo x>settings.json", ".claude | .claude/settings.json | .claude/."),
        ("cd /a; cd b; ls ~/c", "/a | /a/b | /a/b/. | ~/c"),
        ("cat <<'END' >a\nrm -rf /\nEND\nrm b", "a | . | . | b!"),
        ("echo 'rm -rf /", ". | /?"),
        ("", ""),
    ] {
        assert_eq!(shown(command), expected, "{command}");
    }
}

#[test]
fn only_what_is_moved_copied_or_deleted_is_taken_whole() {
    for (command, expected) in [
        ("sudo /bin/rm -rf a/*", ". | /bin/rm? | a/!"),
        ("git mv a b", ". | a! | b | b/a!"),
        ("cp -r x/a/ . 2>/dev/null", "/dev/null? | . | x/a/! | . | ./a!"),
        ("rsync -a a/ b", ". | a/! | b | b/!"),
        ("mv -t a b", ". | b! | a | a/b!"),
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
        ("(cd a; ls); rm b", "a | a/. | . | b!"),
        ("rm $(cd a) `cd b` c", "a | b | . | $! | $! | c!"),
        ("cd a; pushd b; popd; rm c", "a | a/b | a | a/. | a/c!"),
        ("cd a; cd -; rm $PWD/b $HOMEBREW/c", "a | . | . | ./b! | $HOMEBREW/c!"),
        ("git -C a rm b; rm c", "a/. | a/b! | . | c!"),
        ("sh -ec 'cd a; rm b'; rm c", ". | a | a/. | a/b! | . | c!"),
        ("tar -C a -czf b c", ". | a | b | a/c!"),
    ] {
        assert_eq!(shown(command), expected, "{command}");
    }
}

#[test]
fn what_is_too_long_or_deep_to_read_is_no_mere_mention() {
    for padding in ["a ".repeat(2000), "(".repeat(100_000), "\"$(".repeat(100_000), "eval ".repeat(100)] {
        let command = format!("{padding} cat /etc/passwd");
        assert!(paths(&command).any(|it| it.path == "/etc/passwd" && !it.is_mention));
    }
}
