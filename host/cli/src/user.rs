//! Who is running this command, for the audit log.

/// The user's login name, or else their uid.
pub(crate) fn name() -> String {
    let name = std::env::var("USER").ok().filter(|name| !name.is_empty());
    name.unwrap_or_else(|| format!("uid {}", rustix::process::getuid().as_raw()))
}
