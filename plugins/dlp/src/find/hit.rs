//! A secret that was found, and the names of the rules that several searches share.

use std::ops::Range;

pub(crate) const PRIVATE_KEY: &str = "private-key";
pub(super) const JWT: &str = "jwt";
pub(super) const AUTHORIZATION: &str = "authorization";
pub(super) const CONNECTION_PASSWORD: &str = "connection-password";
pub(super) const ASSIGNED_SECRET: &str = "assigned-secret";
pub(crate) const COMMAND_PASSWORD: &str = "command-password";
pub(super) const COOKIE: &str = "cookie";
pub(super) const KUBERNETES_SECRET: &str = "kubernetes-secret";
pub(super) const CARD: &str = "card";
pub(super) const IBAN: &str = "iban";
pub(super) const SSN: &str = "ssn";

/// One secret in a text: the rule that found it, and its bytes.
#[derive(Clone, Debug)]
pub(crate) struct Hit<'a> {
    pub(crate) rule: &'a str,
    pub(crate) span: Range<usize>,
}
