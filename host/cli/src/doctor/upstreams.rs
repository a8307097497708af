//! Starts or connects to each upstream, and counts its tools. It calls none of them.

use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::timeout;
use wardpost_generation::check_commands;
use wardpost_model::HOOK_UPSTREAM;
use wardpost_model::config::Upstream;

use super::hints;
use super::report::Check;
use super::server_output::ServerOutput;
use super::subject::{Part, Subject};

/// What an upstream's error tells an agent about its call, which means nothing here.
const REMARKS_FOR_AGENTS: [&str; 3] = [
    ", so the request may or may not have run",
    ", and the request may have run",
    "; if it lacks a variable, Wardpost's log names those that `pass_env` could give it",
];

/// Each has `limit` to itself.
pub(super) async fn check(subject: &Subject, output: &ServerOutput, limit: Duration) -> Vec<Check> {
    let upstreams = subject.config.upstreams.iter().filter(|(name, _)| *name != HOOK_UPSTREAM);
    join_all(upstreams.map(async |(name, settings)| {
        let label = format!("upstream {name}");
        if settings.command.is_none() && settings.url.is_none() {
            return Check::ok(&label, "not tried, since `wrap` supplies its command");
        }
        match timeout(limit, count_tools(subject, name)).await {
            Ok(Ok(1)) => Check::ok(&label, "1 tool"),
            Ok(Ok(count)) => Check::ok(&label, format!("{count} tools")),
            Ok(Err(cause)) => {
                let mut check = Check::failed(&label, &cause);
                (check.fix, check.stderr) = (fix(name, settings, &cause), output.take(name));
                check
            }
            Err(_) => Check::timed_out(&label, limit),
        }
    }))
    .await
}

async fn count_tools(subject: &Subject, name: &str) -> Result<usize, String> {
    let generation = subject.load_only(Part::Upstream(name)).await?;
    check_commands(generation.config()).map_err(|error| {
        let message = error.to_string();
        message
            .split_once(&format!("upstream `{name}`: "))
            .map_or(message.as_str(), |(_, cause)| cause)
            .to_owned()
    })?;
    let tools = generation.list_tools(name, subject.agent()).await;
    let plain =
        |cause| REMARKS_FOR_AGENTS.iter().fold(cause, |cause: String, remark| cause.replace(remark, ""));
    tools.map(|tools| tools.len()).map_err(plain)
}

fn fix(name: &str, settings: &Upstream, cause: &str) -> Option<String> {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| cause.contains(phrase));
    let has_key = settings.headers.keys().any(|header| wardpost_install::is_secret_name(header));
    Some(if says(&["wardpost login"]) {
        return None;
    } else if says(&["credential_unresolvable"]) {
        "store it with `wardpost credential set`".to_owned()
    } else if settings.command.is_some() && says(&["exited"]) {
        "run its command by hand; if it needs a variable of yours, name that in `pass_env`".to_owned()
    } else if settings.command.is_some() && says(&["timed out", "did not list"]) {
        "check that it speaks MCP over stdio; if it is still downloading, try again".to_owned()
    } else if settings.command.is_some() {
        return None;
    } else if says(&["status 401"]) && has_key {
        format!("check the token in its `headers`, or remove that and run `wardpost login {name}`")
    } else if says(&["status 401"]) {
        format!("run `wardpost login {name}`, or give it a token in `headers`")
    } else if says(&["status 403"]) {
        "check what its token or account is allowed to do".to_owned()
    } else if says(&["status 3", "status 404", "status 405", "refused both", "unusable answer"]) {
        "check that `url` is its MCP endpoint, which often ends in /mcp".to_owned()
    } else {
        return hints::for_network(cause);
    })
}
