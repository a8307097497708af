//! Which of the configured groups a person is in.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::{Config, Group};
use crate::Person;

impl Person {
    /// Someone whose token lists the `claimed` groups, as a member of those of `configured` that they stand for.
    pub fn new<'a>(
        sub: String,
        name: String,
        claimed: impl Iterator<Item = &'a str>,
        configured: &BTreeMap<String, Group>,
    ) -> Self {
        let claimed: HashSet<&str> = claimed.collect();
        let (mut groups, mut known) = (Vec::new(), BTreeSet::new());
        for (name, group) in configured {
            // Keycloak writes a top-level group as a path.
            let mut spellings =
                group.issuer_groups.clone().unwrap_or_else(|| vec![name.clone(), format!("/{name}")]);
            spellings.retain(|spelling| claimed.contains(spelling.as_str()));
            groups.extend((!spellings.is_empty()).then(|| name.clone()));
            known.extend(spellings);
        }
        let issuer_groups = if known.iter().eq(&groups) { Vec::new() } else { known.into_iter().collect() };
        Self { sub, name, groups, issuer_groups }
    }

    /// The same person under `config`, which may have changed since their token was read.
    pub fn under(&self, config: &Config) -> Self {
        let claimed = if self.issuer_groups.is_empty() { &self.groups } else { &self.issuer_groups };
        let claimed = claimed.iter().filter(|_| config.auth.is_some()).map(String::as_str);
        Self::new(self.sub.clone(), self.name.clone(), claimed, &config.groups)
    }
}
