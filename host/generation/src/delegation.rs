//! Loads the endpoints of the agents that take delegated tasks, and checks that delegation is governed.

use std::collections::BTreeMap;

use wardpost_http_client::Endpoint;
use wardpost_model::DELEGATE_TO;
use wardpost_model::config::{Config, ConfigError, pointer};
use wardpost_policy::{GrantList, Holder, Policy, Rights};

/// The `task_url` of each agent that has one.
pub(crate) fn workers(config: &Config) -> Result<BTreeMap<String, Endpoint>, ConfigError> {
    let headers = BTreeMap::from([("accept".to_owned(), "*/*".to_owned())]);
    let urls = config.agents.iter().filter_map(|(id, agent)| Some((id, agent.task_url.as_ref()?)));
    urls.map(|(id, url)| {
        let worker = Endpoint::new(url, &headers, None).map_err(|error| {
            config.source.error(&pointer(&["agents", id, "task_url"]), format!("agent `{id}`: {error}"))
        })?;
        Ok((id.clone(), worker))
    })
    .collect()
}

/// Refuses a configuration that means agents to delegate and has nothing to govern it. A grant of `*` with no
/// worker in sight shows no such intent.
pub(crate) fn check_governed(policy: &Policy, has_workers: bool) -> Result<(), ConfigError> {
    let config = policy.config();
    let has_people = config.auth.is_some();
    if config.agents.len() + usize::from(has_people) < 2 || policy.governs_delegation() {
        return Ok(());
    }
    let target = policy.delegation_target();
    let agents = config.agents.keys().map(|id| (Holder::Agent(id), Rights::of_agent(config, id)));
    let groups = config.groups.keys().map(|name| (Holder::Group(name), Rights::of_group(config, name)));
    for (holder, rights) in agents.chain(groups.filter(|_| has_people)) {
        let meant = rights.grants(GrantList::MayCall).find(|written| {
            written.grant.covers(DELEGATE_TO, target.operation())
                && (has_workers || written.grant.glob.as_str() != "*")
        });
        if let Some(grant) = meant.filter(|_| rights.can_call(target.access())) {
            let cause =
                format!("{holder} is granted `{DELEGATE_TO}`, but no plugin enforces delegation rules");
            return Err(policy.config().source.error(&grant.pointer(), cause).with_help(
                "add a plugin with source = \"builtin:delegation-rules\", not in shadow mode and not limited to some tools",
            ));
        }
    }
    Ok(())
}
