//! Keeps a tool that a gateway has started from running that gateway's administrative commands.
//!
//! The policy denies such a command only where it is spelled out. This holds however it was spelled, unless the tool
//! detaches the process first.

use std::fs;

use crate::failure::Failure;

/// Fails if this process descends from `wardpost wrap` or `wardpost serve`.
pub(crate) fn refuse_inside_tool() -> Result<(), Failure> {
    let Some((own_name, parent)) = name_and_parent("self") else { return Ok(()) };
    let mut next = Some(parent);
    while let Some(process) = next.take()
        && let Some((name, parent)) = name_and_parent(&process)
    {
        if name == own_name && is_gateway(&process) {
            return Err(Failure::input(
                "only a person may run this command, and it was started by a tool that Wardpost governs; \
                 run it in your own terminal",
            ));
        }
        next = Some(parent);
    }
    Ok(())
}

/// The program's name and the parent's id, from `/proc`.
fn name_and_parent(process: &str) -> Option<(String, String)> {
    let status = fs::read(format!("/proc/{process}/status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    let field = |name: &str| status.lines().find_map(|line| Some(line.strip_prefix(name)?.trim().to_owned()));
    field("Name:").zip(field("PPid:"))
}

fn is_gateway(process: &str) -> bool {
    let arguments = fs::read(format!("/proc/{process}/cmdline")).unwrap_or_default();
    arguments.split(|&byte| byte == 0).any(|argument| argument == b"wrap" || argument == b"serve")
}
