//! Decides which findings may be written into a test or into documentation.
//!
//! Authors make up random values there, and nothing tells one from a real secret. Such a value is hidden in every
//! result, so an agent that writes one has not read it through the gateway.

use wardpost_sdk::packed::LeafRef;

use super::hit::{
    ASSIGNED_SECRET, AUTHORIZATION, COMMAND_PASSWORD, CONNECTION_PASSWORD, COOKIE, Hit, KUBERNETES_SECRET,
    PRIVATE_KEY,
};
use super::place::{CallPlace, Format, Purpose};
use super::text::{ends_with, is_dotted, is_one_of, run};

/// The arguments in which tools take the text of a file.
const FILE_TEXTS: [&str; 6] = ["content", "contents", "file_text", "newText", "new_string", "new_str"];

/// Whether `hit`, in the argument `leaf`, is being written to a file in which it is most likely made up.
pub(crate) fn is_fixture(hit: &Hit, leaf: LeafRef, call: &CallPlace) -> bool {
    let is_file_text = leaf.escaped_keys().next().is_some_and(|key| FILE_TEXTS.contains(&key));
    let Some(place) = is_file_text.then(|| call.get()).flatten() else { return false };
    let is_test = place.purpose == Purpose::Test;
    let is_made_up = match hit.rule {
        // Tests of TLS and signatures need keys of their own.
        PRIVATE_KEY => return is_test,
        ASSIGNED_SECRET | AUTHORIZATION | COOKIE | KUBERNETES_SECRET => true,
        // In a manual, a login to a real host has often been pasted from a terminal.
        CONNECTION_PASSWORD => is_test || is_for_no_real_host(leaf.text.as_bytes(), hit.span.end),
        COMMAND_PASSWORD => is_test,
        _ => false,
    };
    is_made_up
        && (is_test || place.purpose == Purpose::Documentation)
        && place.format != Format::Secrets
        && !call.is_remote()
}

/// Whether the password that ends at `end` is followed by `@` and this machine, or a name reserved for examples.
fn is_for_no_real_host(text: &[u8], end: usize) -> bool {
    let host = run(text, end + 1, 256, is_dotted);
    let domain = host.rsplit(|&byte| byte == b'.').nth(1).unwrap_or_default();
    text.get(end) == Some(&b'@')
        && (is_one_of(host, &["localhost", "127.0.0.1", "host", "hostname"])
            || domain == b"example"
            || ends_with(host, ".example"))
}
