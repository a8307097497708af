//! Learns the hosts that an agent's URLs stayed within.

use serde_json::Value;

use crate::allowlist::{Counts, Place, Sightings, unaltered_start};
use crate::evidence::{Evidence, Trust};
use crate::field::Field;
use crate::names::Likelihood;
use crate::rule::{Candidate, Rule};
use crate::text::counted;

/// One URL is no pattern.
const MIN_CALLS: u64 = 2;

/// With more hosts than this, most of them visited once, the agent browses and its next host will be new too.
const FEW_HOSTS: usize = 8;

/// A scheme, the longest name in the DNS and a port.
const SITE_BYTES: usize = 270;

const WEB_SCHEMES: [&str; 4] = ["http", "https", "ws", "wss"];

/// A site is the start of a URL as it was written, with the scheme and any port, or a bare host.
pub(crate) struct Sites;

impl Place for Sites {
    const PLURAL: &str = "hosts";

    fn covers(entry: &str, place: &str) -> bool {
        entry == place
    }

    fn merge(counts: Counts) -> Counts {
        counts
    }
}

/// The values of one field of one tool.
#[derive(Default)]
pub(crate) struct HostUsage {
    sightings: Sightings<Sites>,
    /// Not counting approved ones.
    calls: u64,
    /// Whether any value was a site. A `target` that never is one gets no rule and no remark.
    has_site: bool,
    /// A site from a trusted run.
    pub(crate) example: Option<String>,
}

impl HostUsage {
    /// Takes in the values of one call.
    pub(crate) fn observe(&mut self, values: &[&Value], name: Likelihood, trust: Trust) {
        self.calls += u64::from(trust != Trust::Approved);
        for value in values {
            let Some(text) = value.as_str() else { return self.sightings.add_unusable(trust) };
            let (start, is_whole) = unaltered_start(text);
            match site(start, name) {
                // What was masked or cut may have been part of the host.
                Some(site) if is_whole || site.len() < start.len() => {
                    self.has_site = true;
                    if trust == Trust::Trusted {
                        self.example.get_or_insert_with(|| site.to_owned());
                    }
                    self.sightings.add(trust, site.to_owned());
                }
                // The gap in a long list is no value.
                _ if start.is_empty() && !is_whole => {}
                _ => self.sightings.add_unusable(trust),
            }
        }
    }
}

/// `text` up to its path. None if that has a password in it, or could be read in several ways.
fn site(text: &str, name: Likelihood) -> Option<&str> {
    let web =
        text.split_once("://").filter(|(scheme, _)| WEB_SCHEMES.contains(&&*scheme.to_ascii_lowercase()));
    let rest = web.map(|(_, rest)| rest).or((name == Likelihood::Sure).then_some(text))?;
    let host = rest.split(['/', '?', '#']).next()?;
    let is_plain = host.chars().all(|character| character.is_alphanumeric() || ".-_:[]".contains(character));
    let site = text.get(..text.len() - rest.len() + host.len())?;
    (is_plain && !host.is_empty() && !host.ends_with(':') && site.len() <= SITE_BYTES).then_some(site)
}

/// The rule for `field` in all the `tools` of an upstream that have it.
pub(crate) fn propose(upstream: &str, field: &Field, tools: &[(&str, &HostUsage)]) -> Option<Candidate> {
    let tools: Vec<_> = tools.iter().filter(|(_, usage)| usage.has_site).collect();
    let calls: u64 = tools.iter().map(|(_, usage)| usage.calls).sum();
    let mut sightings = Sightings::default();
    tools.iter().for_each(|(_, usage)| sightings.absorb(&usage.sightings));
    let rule = || -> Result<Rule, String> {
        if calls < MIN_CALLS {
            return Err("one call is too few".into());
        }
        let list = sightings.allowlist()?;
        let seen_once = list.entries.iter().filter(|(_, evidence)| evidence.count == 1).count() as u64;
        if list.entries.len() > FEW_HOSTS && 2 * seen_once > calls {
            return Err("most calls went to a host that no other call did".into());
        }
        let line = |(site, evidence): &(String, Evidence)| {
            format!("  \"{site}\", // {}\n", evidence.describe("call"))
        };
        let sites: String = list.entries.iter().map(line).collect();
        let when = field.condition(|url| {
            format!(
                "![\n{sites}].exists(site, {url} == site || [\"/\", \"?\", \"#\"].exists(next, {url}.startsWith(site + next)))"
            )
        });
        let rule = Rule {
            tools: tools.iter().map(|(tool, _)| (*tool).to_owned()).collect(),
            grounds: format!("The hosts in `{field}`. Rests on {}.", counted(calls, "call")),
            conditions: vec![("when", format!("'''\n{when}'''"))],
            action: list.action,
            message: "That host is not one of those that this agent uses.".into(),
            flags: Vec::new(),
            breach: (vec![field.clone()], "https://somewhere-else.invalid/".into()),
        };
        Ok(rule.with_flags_of(&list, "the host"))
    };
    (calls > 0).then(|| Candidate { subject: format!("{upstream} {field} hosts"), rule: rule() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_ends_where_every_parser_ends_the_host() {
        for (text, expected) in [
            ("https://docs.example:8443/a?b", Some("https://docs.example:8443")),
            ("http://[::1]#a", Some("http://[::1]")),
            ("db.example", Some("db.example")),
            ("https://user:password@docs.example/", None),
            ("https://docs.example\\.other.example/", None),
            ("https://a'''b/", None),
            ("https:/docs.example", None),
            ("//docs.example", None),
        ] {
            assert_eq!(site(text, Likelihood::Sure), expected, "{text}");
        }
        assert_eq!(site("origin/main", Likelihood::Possible), None);
    }
}
