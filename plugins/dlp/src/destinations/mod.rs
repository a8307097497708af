//! Lists of the hosts and addresses that an agent's calls may name. Doubt counts against the call: wherever parsers
//! could read a text differently, every reading must be listed.

mod allowlist;
mod mail;
mod urls;

use wardpost_sdk::argument_names::ArgumentNames;
use wardpost_sdk::packed::LeafRef;
use wardpost_sdk::scalars::Scalars;
use wardpost_sdk::{Call, Rejection, Setup};

use self::allowlist::Allowlist;
use crate::scope::{Scope, describe_field};
use crate::settings::DestinationSettings;

/// One `destinations` table: an allowlist, and the calls that it applies to.
pub(crate) struct Destinations {
    scope: Scope,
    list: Allowlist,
}

impl Destinations {
    pub(crate) fn new(
        DestinationSettings { allow, tools, agents, args }: &DestinationSettings,
        table: &str,
        setup: &mut Setup,
    ) -> Result<Self, Rejection> {
        let list = Allowlist::new(allow).map_err(|index| {
            let fault = "write a destination as `example.com`, `*.example.com` or `ann@example.com`, with no \
                         scheme, port or path";
            Rejection::at(format!("{table}/allow/{index}"), fault)
        })?;
        Ok(Self {
            scope: Scope::new([agents.as_deref(), tools.as_deref(), args.as_deref()], table, setup)?,
            list,
        })
    }

    /// Describes the first argument that names a destination which is not listed.
    pub(crate) fn field_with_unlisted(&self, call: &Call) -> Option<String> {
        if !self.scope.covers(call) {
            return None;
        }
        let names = self.scope.args.as_ref();
        let is_unlisted = |leaf: LeafRef| match names {
            None => !self.allows_mentions(leaf.text),
            Some(names) => {
                names.covers(leaf)
                    && !(self.allows_mentions(leaf.text) && self.allows_whole(leaf.text.trim()))
            }
        };
        let leaves = call.packed_argument_leaves();
        let field = leaves.filter_map(|leaf| is_unlisted(leaf).then(|| describe_field(leaf))).next();
        field.or_else(|| self.has_unlisted_number(call, names?).then(|| describe_field(LeafRef::at_root(""))))
    }

    /// A chat's id or a telephone number may come as a JSON number.
    fn has_unlisted_number(&self, call: &Call, names: &ArgumentNames) -> bool {
        let scalars = Scalars::of(call);
        let chosen = scalars.under(|key| names.contains(key));
        chosen.into_iter().any(|text| !matches!(text, "true" | "false") && !self.list.has_name(text))
    }

    /// Every URL and e-mail address in running text.
    fn allows_mentions(&self, text: &str) -> bool {
        let text = text.to_ascii_lowercase();
        urls::all_listed(&text, &self.list) && mail::all_listed(&text, &self.list)
    }

    /// An argument that is said to hold destinations, where a bare host or a channel's name is one too.
    fn allows_whole(&self, text: &str) -> bool {
        let text = text.to_ascii_lowercase();
        // URL parsers drop line breaks and tabs, and mail headers end at them.
        if text.contains(char::is_control) {
            return false;
        }
        let is_scheme =
            |scheme: &str| scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'+');
        match text.split_once("://").filter(|(scheme, _)| is_scheme(scheme)) {
            Some(("file", rest)) if rest.starts_with('/') => true,
            Some((_, rest)) => {
                let is_listed = |rest: &str| urls::is_listed(urls::authority(rest), &self.list);
                let mut several = text.split([',', ';', ' ']).filter(|one| !one.is_empty());
                is_listed(rest)
                    || several.all(|one| {
                        one.split_once("://")
                            .is_some_and(|(scheme, rest)| is_scheme(scheme) && is_listed(rest))
                    })
            }
            None => text.split([',', ';']).all(|one| self.allows_one(one.trim())),
        }
    }

    fn allows_one(&self, one: &str) -> bool {
        let Some(one) = mail::without_display_name(one) else { return false };
        one.is_empty()
            || self.list.has_name(one)
            || mail::is_listed(one, &self.list)
            || self.allows_place(one)
    }

    /// A host, with or without a user before it, and a port or a path after it: `git@example.com:org/repo.git`.
    fn allows_place(&self, one: &str) -> bool {
        let authority = urls::authority(one);
        let path = one.strip_prefix(authority).unwrap_or_default();
        let (head, after_colon) = authority.split_once(':').unwrap_or((authority, ""));
        let is_listed = match head.contains('@') {
            true => mail::is_listed(head, &self.list),
            false => urls::is_listed(head, &self.list) || urls::is_listed(authority, &self.list),
        };
        // A mail server would take all before an `@` in the path for a user's name.
        let is_no_address = path.split('@').skip(1).all(|after| mail::is_no_host(urls::authority(after)));
        is_listed && is_no_address && !after_colon.contains(['@', '\\']) && !one.contains(char::is_whitespace)
    }
}
