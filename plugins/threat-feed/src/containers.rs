//! Finds the words of a command that a new container gets, whose paths are its own and not this machine's.

use std::ops::Range;

use crate::shell::{ends_command, is_operator};

/// Options of `docker run` that share no files with the container. Any other may.
const SWITCHES: [&str; 10] =
    ["--rm", "-i", "-t", "-it", "-ti", "-d", "--init", "--interactive", "--tty", "--detach"];
const OPTIONS: [&str; 11] = [
    "-e",
    "--env",
    "-p",
    "--publish",
    "-w",
    "--workdir",
    "-u",
    "--user",
    "--name",
    "--platform",
    "--entrypoint",
];

/// For each of `words`, whether it is part of the command of a container that has none of this machine's files.
pub(crate) fn isolated(words: &[String]) -> Vec<bool> {
    let (mut marks, mut start) = (vec![false; words.len()], 0);
    for command in words.split(|word| ends_command(word)) {
        if let Some(inner) = inner_command(command) {
            marks[start + inner.start..start + inner.end].fill(true);
        }
        start += command.len() + 1;
    }
    marks
}

/// The words after the image. They end at a pipe or a redirection, which this machine's shell carries out.
fn inner_command(words: &[String]) -> Option<Range<usize>> {
    let end = words.iter().position(|word| is_operator(word)).unwrap_or(words.len());
    let word = |index: usize| words[..end].get(index).map(String::as_str);
    let mut at = usize::from(word(0)? == "sudo");
    if !matches!((word(at)?, word(at + 1)?), ("docker" | "podman", "run")) {
        return None;
    }
    at += 2;
    while let Some(flag) = word(at).filter(|word| word.starts_with(['-', '$'])) {
        at += match flag.split_once('=') {
            None if SWITCHES.contains(&flag) => 1,
            None if OPTIONS.contains(&flag) => 2,
            Some((name, _)) if OPTIONS.contains(&name) => 1,
            _ => return None,
        };
    }
    (at < end).then_some(at + 1..end)
}

#[cfg(test)]
mod tests {
    use super::isolated;
    use crate::shell::split;

    #[test]
    fn only_the_command_of_a_container_without_mounts_is_isolated() {
        for (command, expected) in [
            ("docker run --rm app:dev cat /a", "cat /a"),
            ("cd x && sudo podman run -it -e A=1 --name=b app ls /a | cat /b; cat /c", "ls /a"),
            ("docker run -i app cat < /a", "cat"),
            ("docker run app cat $(cat /a)", "cat $"),
            ("docker run -v /:/host app cat /a", ""),
            ("docker run --privileged app cat /a", ""),
            ("docker run $MOUNTS app cat /a", ""),
            ("docker exec app cat /a", ""),
            ("cat docker run app /a", ""),
            ("docker run -e", ""),
        ] {
            let words = split(command);
            let inner = words.iter().zip(isolated(&words)).filter(|(_, is_isolated)| *is_isolated);
            assert_eq!(Vec::from_iter(inner.map(|(word, _)| word.as_str())).join(" "), expected, "{command}");
        }
    }
}
