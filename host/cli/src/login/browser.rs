//! Opens a URL in the user's browser.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

/// Tries each browser in turn, without waiting. The URL has been shown, so finding none is no error.
pub(super) fn open(url: &str) {
    let commands = match std::env::var("BROWSER") {
        Ok(list) if !list.trim().is_empty() => {
            list.split(':').filter_map(|entry| command(entry, url)).collect()
        }
        _ => open::commands(url),
    };
    std::thread::spawn(move || {
        // Under `wrap`, stdin and stdout are the client's, and the browser must outlive the client's servers.
        commands.into_iter().any(|mut command| {
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
            command.status().is_ok_and(|status| status.success())
        })
    });
}

/// One entry of `BROWSER`: a program and its arguments, in which `%s` stands for the URL, or else the URL comes last.
fn command(entry: &str, url: &str) -> Option<Command> {
    let words = if Path::new(entry).is_file() { vec![entry] } else { entry.split_whitespace().collect() };
    let (program, arguments) = words.split_first()?;
    let mut command = Command::new(program);
    command.args(arguments.iter().map(|word| word.replace("%s", url)));
    command.args((!entry.contains("%s")).then_some(url));
    Some(command)
}
