//! Who is running this command, for the audit log.

use std::process::Command;

use wardpost_operations::Actor;

/// The user's login name, if the environment has it.
pub(crate) fn login() -> Option<String> {
    std::env::var("USER").ok().filter(|name| !name.is_empty())
}

/// The operating system's account of this process, by its name or else its uid. `$USER` is only anybody's claim.
pub(crate) fn actor() -> Actor {
    // Unlike `/etc/passwd`, this also knows the accounts of a directory service.
    let asked = Command::new("/usr/bin/id").arg("-run").env_clear().output();
    let name = asked.ok().filter(|it| it.status.success()).and_then(|it| String::from_utf8(it.stdout).ok());
    let uid = || format!("uid {}", rustix::process::getuid().as_raw());
    Actor::Local(name.map_or_else(uid, |name| name.trim().to_owned()))
}
