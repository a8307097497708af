//! A client, a gateway and an upstream named `up`, joined by any of the routes that a call can take.

use serde_json::{Value, json};

use super::{
    AGENT, AGENT_KEY, Client, Era, Gateway, Message, OTHER_KEY, Process, Project, Received, Transport,
    Upstream,
};

/// Makes one test for each route out of `async fn test(route: Route)`.
///
/// Name a set (`all`, `older`, `served`) or list routes, as in `on_routes!(test: [wrap, merged_http])`.
macro_rules! on_routes {
    ($test:ident: all) => {
        on_routes!($test: [wrap, direct_stdio, direct_http, merged_stdio, merged_http,
            wrap_newer, direct_stdio_newer, direct_http_newer, merged_http_newer]);
    };
    ($test:ident: older) => {
        on_routes!($test: [wrap, direct_stdio, direct_http, merged_stdio, merged_http]);
    };
    ($test:ident: served) => {
        on_routes!($test: [direct_stdio, direct_http, merged_stdio, merged_http,
            direct_stdio_newer, direct_http_newer, merged_http_newer]);
    };
    ($test:ident: [$($route:ident),+]) => {
        mod $test {$(
            #[tokio::test]
            async fn $route() {
                super::$test($crate::support::Route::named(stringify!($route))).await;
            }
        )+}
    };
}

/// How the client connects to the gateway.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Frontend {
    /// `wardpost wrap`, over stdio.
    Wrap,
    /// `/mcp/up`.
    Direct,
    /// `/mcp`.
    Merged,
}

/// One path that a call can take from the client to the upstream.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Route {
    pub(crate) frontend: Frontend,
    /// The transport between the gateway and the upstream.
    pub(crate) transport: Transport,
    /// The protocol version of both the client and the upstream.
    pub(crate) era: Era,
}

impl Route {
    /// Reads a name such as `wrap` or `merged_http_newer`.
    pub(crate) fn named(name: &str) -> Self {
        let (rest, era) = name.strip_suffix("_newer").map_or((name, Era::Older), |rest| (rest, Era::Newer));
        let (frontend, transport) = match rest {
            "wrap" => (Frontend::Wrap, Transport::Stdio),
            "direct_stdio" => (Frontend::Direct, Transport::Stdio),
            "direct_http" => (Frontend::Direct, Transport::Http),
            "merged_stdio" => (Frontend::Merged, Transport::Stdio),
            "merged_http" => (Frontend::Merged, Transport::Http),
            _ => panic!("no route is named {name}"),
        };
        Self { frontend, transport, era }
    }

    /// What a client on this route calls the upstream's tool.
    pub(crate) fn name(self, tool: &str) -> String {
        if self.frontend == Frontend::Merged { format!("up__{tool}") } else { tool.to_owned() }
    }

    pub(crate) fn path(self) -> &'static str {
        if self.frontend == Frontend::Merged { "/mcp" } else { "/mcp/up" }
    }

    pub(crate) async fn upstream(self) -> Upstream {
        Upstream::start(self.transport, self.era).await
    }

    /// The whole configuration's tables. Lines before the first table in `tables` are the upstream's settings.
    fn tables(self, upstream: &Upstream, tables: &str) -> String {
        let table = if self.frontend == Frontend::Wrap {
            "[upstreams.up]\n".to_owned()
        } else {
            upstream.table("up")
        };
        table + tables
    }
}

/// A running client, gateway and upstream in a temporary project.
pub(crate) struct Fixture {
    pub(crate) route: Route,
    pub(crate) client: Client,
    gateway_process: GatewayProcess,
    pub(crate) upstream: Upstream,
    pub(crate) project: Project,
}

enum GatewayProcess {
    Wrap(Process),
    Serve(Gateway),
}

impl Fixture {
    /// Starts the upstream, the gateway and the client. Lines before the first table in `tables` are the upstream's
    /// settings.
    pub(crate) async fn open(route: Route, tables: &str) -> Self {
        Self::with_upstream(route.upstream().await, route, tables).await
    }

    /// Like [`Self::open`], with an upstream that the test has prepared.
    pub(crate) async fn with_upstream(upstream: Upstream, route: Route, tables: &str) -> Self {
        let project = Project::with(&route.tables(&upstream, tables));
        let (gateway_process, client) = if route.frontend == Frontend::Wrap {
            let options = ["--config", "wardpost.toml", "--agent", AGENT, "--name", "up"];
            let (process, client) = project.wrap(&options, &upstream.command(), route.era).await;
            (GatewayProcess::Wrap(process), client)
        } else {
            let gateway = project.serve().await;
            let client = gateway.client(route.path(), AGENT_KEY, route.era).await;
            (GatewayProcess::Serve(gateway), client)
        };
        Self { route, client, gateway_process, upstream, project }
    }

    pub(crate) fn reconfigure(&self, tables: &str) {
        self.project.configure(&self.route.tables(&self.upstream, tables));
    }

    pub(crate) fn gateway(&self) -> &Gateway {
        let GatewayProcess::Serve(gateway) = &self.gateway_process else { panic!("wrap has no HTTP routes") };
        gateway
    }

    pub(crate) fn process(&mut self) -> &mut Process {
        match &mut self.gateway_process {
            GatewayProcess::Wrap(process) | GatewayProcess::Serve(Gateway { process, .. }) => process,
        }
    }

    /// A second client on the same route, with the other agent's key.
    pub(crate) async fn other_client(&self) -> Client {
        self.gateway().client(self.route.path(), OTHER_KEY, self.route.era).await
    }

    /// The `params` of a call to the upstream's `tool`.
    pub(crate) fn params(&self, tool: &str, arguments: Value) -> Value {
        json!({"name": self.route.name(tool), "arguments": arguments})
    }

    pub(crate) async fn call(&self, tool: &str, arguments: Value) -> Message {
        self.client.request("tools/call", self.params(tool, arguments)).await
    }

    /// Calls `puppet`, and returns the client's id and the call as the upstream got it, still unanswered.
    pub(crate) async fn begin_call(&self) -> (u64, Received) {
        let id = self.client.begin("tools/call", self.params("puppet", json!({}))).await;
        (id, self.upstream.puppet_call().await)
    }

    /// What the client gets when the upstream answers a call with `result`.
    pub(crate) async fn relay_result(&self, result: Value) -> Message {
        let (id, call) = self.begin_call().await;
        call.reply(result);
        self.client.answer_to(id).await
    }

    /// Asserts that an ordinary call goes through.
    pub(crate) async fn still_serves(&self) {
        assert_eq!(self.call("echo", json!({"text": "still here"})).await.text(), "still here");
    }
}
