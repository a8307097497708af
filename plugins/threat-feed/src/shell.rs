//! Splits a shell command into words and operators. Unlike a shell it accepts anything, such as an open quote.
//!
//! `shlex` cannot do this: it knows no operators, so it takes `a;b` and `cat</etc/passwd` for one word each, and it
//! drops the rest of a command after an open quote.

const OPERATORS: &str = ";&|<>()`\n";

pub(crate) fn ends_command(word: &str) -> bool {
    matches!(word, ";" | "&&" | "||" | "&" | "\n")
}

pub(crate) fn is_operator(word: &str) -> bool {
    word.starts_with(|letter| OPERATORS.contains(letter))
}

pub(crate) fn split(command: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word = String::new();
    let mut quote = None;
    let mut letters = command.chars().peekable();
    let mut after_space = true;
    while let Some(letter) = letters.next() {
        let begins_word = std::mem::replace(&mut after_space, matches!(letter, ' ' | '\t' | '\n'));
        match (quote, letter) {
            (Some(open), _) if open == letter => quote = None,
            (None | Some('"'), '\\') => word.extend(letters.next().filter(|next| *next != '\n')),
            (Some(_), _) => word.push(letter),
            (None, '\'' | '"') => quote = Some(letter),
            (None, '#') if begins_word => while letters.next_if(|next| *next != '\n').is_some() {},
            (None, '$') if matches!(letters.peek(), Some('\'' | '"')) => {}
            (None, _) if letter.is_whitespace() || OPERATORS.contains(letter) => {
                words.extend(Some(std::mem::take(&mut word)).filter(|word| !word.is_empty()));
                if OPERATORS.contains(letter) {
                    let second = letters.next_if(|next| "&|<>".contains(letter) && "&|<>".contains(*next));
                    words.push([letter].into_iter().chain(second).collect());
                }
            }
            (None, _) => word.push(letter),
        }
    }
    words.extend(Some(word).filter(|word| !word.is_empty()));
    words
}

/// Whether what follows this flag is prose, as after `git commit -qm`.
pub(crate) fn takes_message(flag: &str) -> bool {
    matches!(flag, "-m" | "-am" | "-qm" | "-sm" | "-qam" | "--message" | "--body" | "--title")
}

pub(crate) fn substitutes(text: &str) -> bool {
    text.contains("$(") || text.contains('`')
}

/// The command less the here-documents that it only copies, which are file contents.
pub(crate) fn without_heredocs(command: &str) -> String {
    let mut kept = Vec::new();
    let mut lines = command.lines();
    while let Some(line) = lines.next() {
        kept.push(line);
        let Some((before, after)) = line.split_once("<<").filter(|_| !line.contains('|')) else { continue };
        let after = after.trim_start_matches(['-', ' ']);
        // A `<<` in quotes, in a comment or in arithmetic opens no document.
        let opens = split(line).iter().any(|word| word == "<<") && !line.contains("((");
        let copies = split(before)
            .rsplit(|word| ends_command(word))
            .next()
            .is_some_and(|words| words.first().is_some_and(|program| program == "cat" || program == "tee"));
        let flag = before.trim_end().strip_suffix(" \"$(cat").and_then(|rest| rest.rsplit(' ').next());
        let is_heredoc = (opens && copies) || flag.is_some_and(takes_message);
        if let Some(end) = split(after).first().filter(|end| is_heredoc && *end != "<") {
            let expands = !after.starts_with(['\'', '"']);
            let mut ended = false;
            let document: Vec<_> = lines
                .by_ref()
                .take_while(|line| {
                    ended = line.trim() == end;
                    !ended
                })
                .collect();
            kept.extend(document.into_iter().filter(|line| !ended || (expands && substitutes(line))));
        }
    }
    kept.join("\n")
}
