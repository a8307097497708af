//! Relays the messages other than calls, for a client that takes us for one upstream.

use std::sync::Arc;

use serde_json::json;
use wardpost_mcp::protocol::{Era, code};
use wardpost_mcp::{Connection, ListKind, Message};
use wardpost_model::Origin;
use wardpost_model::json::Node;
use wardpost_policy::Target;

use crate::call::request::{deny, refuse_if_suspended};
use crate::classify::{CallMethod, NonCall};
use crate::context::RequestContext;
use crate::error::ProxyError;
use crate::forward::{self, Unscreened};
use crate::listing::items::one_page;
use crate::listing::tools::screen_tool_page;
use crate::output_schema::{fit_output_schema, has_masked_structure};
use crate::reply::{ClientBound, Framing, Reply};
use crate::screen::UpstreamBound;
use crate::{send, stand_in, subscription, tasks};

/// What a relayed method needs and gives.
#[derive(Default)]
struct MethodRule {
    /// The call whose grant it needs.
    grant: Option<CallMethod>,
    /// The member of its result that is a list, if it lists what that call reaches.
    list: Option<&'static str>,
}

impl MethodRule {
    /// None if Wardpost does not know the method of `request`.
    fn of(request: &Message) -> Option<Self> {
        let (grant, list) = match &*request.method() {
            "initialize"
            | "server/discover"
            | "ping"
            | "logging/setLevel"
            | "tools/list"
            | "subscriptions/listen"
            | "tasks/list"
            | "tasks/get"
            | "tasks/result"
            | "tasks/update"
            | "tasks/cancel" => return Some(Self::default()),
            "resources/list" => (CallMethod::Resource, Some("resources")),
            "resources/templates/list" => (CallMethod::Resource, Some("resourceTemplates")),
            "resources/subscribe" | "resources/unsubscribe" => (CallMethod::Resource, None),
            "prompts/list" => (CallMethod::Prompt, Some("prompts")),
            "completion/complete" => match request.text(&["params", "ref", "type"]).as_deref() {
                Some("ref/prompt") => (CallMethod::Prompt, None),
                _ => (CallMethod::Resource, None),
            },
            _ => return None,
        };
        Some(Self { grant: Some(grant), list })
    }
}

/// Checks, screens and forwards `request`, and screens its response.
pub(crate) async fn request(
    context: &mut RequestContext,
    upstream: &str,
    request: NonCall,
) -> Result<Reply, ProxyError> {
    let method = &*request.message().method();
    let passed = UpstreamBound::passed(&request, context.generation.config(), upstream);
    let Some(rule) =
        MethodRule::of(request.message()).or_else(|| passed.as_ref().map(|_| MethodRule::default()))
    else {
        let advice = format!("to let it through unjudged, add it to upstreams.{upstream}.pass_methods");
        return Err(ProxyError::invalid(
            code::METHOD_NOT_FOUND,
            format!("Wardpost does not know this method; {advice}"),
        ));
    };
    let target = Target::reading(upstream, rule.grant.map_or(method, |call| call.as_str()));
    if rule.grant.is_some() && !context.grants(&target) {
        // Clients list everything on connecting and take an error for a broken server, so a list is merely empty.
        let Some(list) = rule.list else { return Err(deny(context, target).await) };
        return Ok(ClientBound::result_for(
            &context.request,
            json!({list: [], "ttlMs": 0, "cacheScope": "private"}),
        )
        .into());
    }
    let target = check_tasks(context, upstream, method, passed.is_some()).await?.unwrap_or(target);
    if matches!(method, "tasks/update" | "completion/complete") || passed.is_some() {
        refuse_if_suspended(context, &target).await?;
    }

    let is_passed = passed.is_some();
    let outgoing = match passed {
        Some(passed) => passed,
        None => context.screener().client_message(&target, &request).await?,
    };
    if method == "subscriptions/listen" {
        return subscription::relay(context, upstream, &outgoing).await;
    }
    let forwarding = async {
        let connection = context.connection(upstream).await?;
        if is_passed {
            context.note_state();
        }
        let response = if connection.is_shared() && context.era() == Era::Legacy {
            forward_on_shared(context, upstream, &connection, &outgoing, &target).await?
        } else {
            forward::request(context, &connection, &outgoing, &target).await?
        };
        Ok((connection, response))
    };
    let (connection, Unscreened { message, framing }) = match forwarding.await {
        Err(ProxyError::Upstream(_, failure)) => {
            return stand_in::answer(context, upstream, &outgoing, failure).await;
        }
        forwarded => forwarded?,
    };
    remember(context, upstream, &connection, &message);
    // Such a client was told of every capability, and the server has turned out to lack this one.
    if let Some(kind) = ListKind::listed_by(method)
        && message.error_code() == Some(code::METHOD_NOT_FOUND)
        && context.client.state.lock().began_in_outage
    {
        return Ok(one_page(context, kind, &[""; 0]));
    }

    let screener = context.screener();
    let mut response = match method {
        "tools/list" if message.at(&["result"]).is_some() => {
            screen_tool_page(context, upstream, &connection, &message).await?
        }
        "tasks/list" => {
            screener.response(&target, Origin::Result, &own_tasks(context, upstream, &message)?).await?
        }
        "initialize" | "server/discover" => screener.response(&target, Origin::Description, &message).await?,
        _ if rule.list.is_some() => screener.response(&target, Origin::Description, &message).await?,
        _ => screener.response(&target, Origin::Result, &message).await?,
    };
    if has_masked_structure(&response) {
        response = fit_output_schema(response, &connection, context.era(), &target).await?;
    }
    Ok(Reply::framed(response, framing))
}

/// Keeps a handshake or a page of a list, to stand in for the upstream during an outage.
fn remember(context: &RequestContext, upstream: &str, connection: &Connection, response: &Message) {
    let (method, is_first) =
        (context.request.method(), context.request.text(&["params", "cursor"]).is_none());
    match (&*method, ListKind::listed_by(&method)) {
        _ if response.at(&["result"]).is_none() => {}
        ("initialize" | "server/discover", _) => {
            if let Some(Ok(tenant)) =
                context.generation.upstream(upstream).map(|it| it.tenant(context.caller.principal.id()))
            {
                tenant.offerings().note_handshake(context.era(), response);
            }
        }
        (_, None | Some(ListKind::Tools)) => {}
        (_, Some(kind)) => connection.learn_other(kind, response, is_first),
    }
}

/// Sends a notification on, if the client has the upstream to itself.
pub(crate) async fn notification(
    context: &RequestContext,
    upstream: &str,
    notification: &NonCall,
) -> Result<(), ProxyError> {
    let Some(own) = context.client.own_connection(context.upstream(upstream)?) else { return Ok(()) };
    let method = notification.message().method();
    let target = Target::reading(upstream, &method);
    let outgoing = match UpstreamBound::passed(notification, context.generation.config(), upstream) {
        Some(passed) => refuse_if_suspended(context, &target).await.map(|()| passed)?,
        None if method.starts_with("notifications/") => {
            context.screener().client_message(&target, notification).await?
        }
        None => return Ok(()),
    };
    send::one_way(&own, &outgoing).await.map_err(ProxyError::by(upstream))
}

/// Refuses a request that names another agent's task. Returns the tool that started the task which it is about: only
/// here may a task choose the tool that the answer is judged as, and with it the plugins.
async fn check_tasks(
    context: &RequestContext,
    upstream: &str,
    method: &str,
    is_passed: bool,
) -> Result<Option<Target>, ProxyError> {
    if method == "subscriptions/listen" {
        let watched =
            context.request.at(&["params", "notifications", "taskIds"]).into_iter().flat_map(Node::items);
        for task in watched.filter_map(Node::as_str).map(String::from).collect::<Vec<_>>() {
            tasks::own_task(context, upstream, &task).await?;
        }
    }
    let is_about_task =
        is_passed || matches!(method, "tasks/get" | "tasks/result" | "tasks/update" | "tasks/cancel");
    match context.request.text(&["params", "taskId"]).filter(|_| is_about_task) {
        Some(task) => tasks::own_task(context, upstream, &task).await,
        None => Ok(None),
    }
}

/// On a shared connection, what would change the server for every client is kept to this one.
async fn forward_on_shared(
    context: &RequestContext,
    upstream: &str,
    connection: &Arc<Connection>,
    request: &UpstreamBound,
    target: &Target,
) -> Result<Unscreened, ProxyError> {
    let local = |message| Ok(Unscreened { message, framing: Framing::default() });
    match &*context.request.method() {
        "initialize" => {
            return local(stand_in::for_client(
                context,
                &context.shared(upstream).await?.handshake_response,
            )?);
        }
        "logging/setLevel" => {
            context.client.set_log_level(&context.required("level")?)?;
            let everything = request.replacing(&["params", "level"], r#""debug""#)?;
            return forward::request(context, connection, &everything, target).await;
        }
        "resources/subscribe" => {
            let uri = context.required("uri")?;
            context.client.state.lock().watches.check_room(uri.len())?;
            let lease = context.lease(context.upstream(upstream)?).map_err(ProxyError::by(upstream))?;
            let watch = context.shared(upstream).await?.count_watcher(&uri).await;
            context.client.state.lock().watches.add(upstream, watch, false, &lease);
        }
        "resources/unsubscribe" => {
            context.client.state.lock().watches.remove(None, &context.required("uri")?);
            return local(Message::result(context.request.id(), "{}"));
        }
        _ => {}
    }
    forward::request(context, connection, request, target).await
}

/// The `answer` to `tasks/list` with only this agent's tasks.
fn own_tasks(context: &RequestContext, upstream: &str, answer: &Message) -> Result<Message, ProxyError> {
    let is_own = |task: &Node<'_>| {
        let id = task.get("taskId").and_then(Node::as_str).unwrap_or_default();
        tasks::known_task(context, upstream, &id).is_some()
    };
    let tasks = answer.at(&["result", "tasks"]).into_iter().flat_map(Node::items);
    let own: Vec<&str> = tasks.filter(is_own).map(Node::raw).collect();
    Ok(answer.replacing(&["result", "tasks"], &format!("[{}]", own.join(",")))?)
}
