//! Which of an upstream's lists an agent may be shown.

use wardpost_mcp::ListKind;
use wardpost_model::{Principal, ToolName};
use wardpost_policy::{GrantList, Policy, Target};

use crate::classify::CallMethod;

/// The call that reaches the items of a list of prompts, resources or templates, and whose grant the list needs.
pub(crate) fn target_of_list(upstream: &str, kind: ListKind) -> Target {
    let call = if kind == ListKind::Prompts { CallMethod::Prompt } else { CallMethod::Resource };
    Target::reading(upstream, call.as_str())
}

/// Whether `principal` could be granted anything in this list of `upstream`. If not, nothing is started to get it.
pub(crate) fn may_list(policy: &Policy, principal: &Principal, upstream: &str, kind: ListKind) -> bool {
    if kind != ListKind::Tools {
        return policy.grants(principal, &target_of_list(upstream, kind));
    }
    let (rights, prefix) = (policy.rights(principal), ToolName::new(upstream, ""));
    let excludes_all = |glob: &String| glob.strip_suffix('*').is_some_and(|start| prefix.starts_with(start));
    let mut grants = rights.grants(GrantList::MayCall);
    grants.any(|written| ToolName::glob_may_match_upstream(written.grant.glob.as_str(), upstream))
        && !rights.spellings(GrantList::MayNotCall).iter().any(excludes_all)
}
