//! Who is running this command, for the audit log.

/// The user's login name, if the environment has it.
pub(crate) fn login() -> Option<String> {
    std::env::var("USER").ok().filter(|name| !name.is_empty())
}

/// The user's login name, or else their uid.
pub(crate) fn name() -> String {
    login().unwrap_or_else(|| format!("uid {}", rustix::process::getuid().as_raw()))
}
