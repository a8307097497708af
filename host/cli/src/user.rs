//! Who is running this command, for the audit log.

use wardpost_operations::Actor;

/// The user's login name, if the environment has it.
pub(crate) fn login() -> Option<String> {
    std::env::var("USER").ok().filter(|name| !name.is_empty())
}

/// The operating system's account of this process, by its name or else its uid. `$USER` is only anybody's claim.
pub(crate) fn actor() -> Actor {
    Actor::Local(whoami::username().unwrap_or_else(|_| format!("uid {}", rustix::process::getuid().as_raw())))
}
