//! `crisis tools`, as the official MCP client sees it.

use axum::Json;
use axum::http::{HeaderMap, StatusCode};
use rmcp::ServiceExt;
use rmcp::model::CallToolResult;
use rmcp::service::{RoleClient, RunningService};
use serde_json::{Value, json};
use tokio::process::Command;

use crate::support::{Process, Project, with_timeout};

struct Tools {
    client: RunningService<RoleClient, ()>,
    process: Process,
}

impl Tools {
    async fn start(command: &mut Command) -> Self {
        let mut process = Process::spawn(command);
        let pipes = (process.child.stdout.take().unwrap(), process.child.stdin.take().unwrap());
        Self { client: with_timeout("the handshake", ().serve(pipes)).await.unwrap(), process }
    }

    async fn call(&self, name: &str, arguments: Value) -> CallToolResult {
        let request = serde_json::from_value(json!({"name": name, "arguments": arguments})).unwrap();
        with_timeout("an answer", self.client.call_tool(request)).await.unwrap()
    }

    /// Which must be the same as structured content and as text.
    async fn answer(&self, name: &str, arguments: Value) -> Value {
        let result = self.call(name, arguments).await;
        let text = serde_json::from_str(&result.content[0].as_text().unwrap().text).unwrap();
        assert_eq!(result.structured_content.as_ref(), Some(&text));
        text
    }
}

#[tokio::test]
async fn both_tools_answer_from_saved_files() {
    let project = Project::new();
    project
        .write("feeds/quakes.csv", "time,latitude,longitude,mag,id\n2031-03-04T05:00:00Z,-17,179.9,6.8,q1\n");
    project.write("feeds/README.md", "Fictional.");
    let pages = json!([{"title": "Quake in Elmford", "url": "https://a.example/1", "snippet": "Walls fell"},
        {"title": "Quake in Oakhaven", "url": "https://a.example/2", "snippet": "No harm"}]);
    project.write("pages.json", pages.to_string());
    let arguments = ["crisis", "tools", "--official", "feeds", "--search", "pages.json"];
    let tools = Tools::start(&mut project.command(&arguments)).await;

    let listed = tools.client.list_all_tools().await.unwrap();
    assert_eq!(
        listed.iter().map(|tool| &*tool.name).collect::<Vec<_>>(),
        ["official_registry_tool", "web_search_tool"]
    );
    let found =
        tools.answer("web_search_tool", json!({"query": "Elmford earthquake", "max_results": 5})).await;
    assert_eq!(found["results"].as_array().unwrap().len(), 1);
    assert_eq!(found["results"][0]["url"], "https://a.example/1");

    let lookup = |dates| json!({"location": "Elmford, Lau, FJ (-17.1, -179.8)", "incident_type": "earthquake", "date_range": dates});
    let answer = tools.answer("official_registry_tool", lookup("2031-03-04/2031-03-06")).await;
    assert_eq!([&answer["status"], &answer["records"][0]["id"]], ["confirmed", "q1"]);
    assert_eq!(tools.answer("official_registry_tool", lookup("2030")).await["status"], "no_record");
    assert_eq!(tools.call("official_registry_tool", lookup("soon")).await.is_error, Some(true));
}

#[tokio::test]
async fn a_source_that_cannot_be_used_stops_the_start() {
    let project = Project::new();
    project.write("fema.json", r#"{"error":[{"code":"OF_1","message":"No such field"}]}"#);
    for (flag, cause) in [
        ("--official=fema.json", "No such field"),
        ("--search=gone.json", "gone.json"),
        ("--live=cap", "cap=URL"),
    ] {
        let finished = project.run(&["crisis", "tools", flag]).await.exits(2);
        assert!(finished.stderr.contains(cause), "{}", finished.stderr);
    }
}

#[tokio::test]
async fn the_brave_key_goes_in_its_header_and_in_no_error() {
    let search = async |headers: HeaderMap| match headers["x-subscription-token"].to_str().unwrap() {
        "right-key" => (StatusCode::OK, Json(json!({"web": {"results": [{"url": "https://a.example/"}]}}))),
        wrong => (StatusCode::UNAUTHORIZED, Json(json!({"error": wrong}))),
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let flag = format!("--live=brave=http://{}", listener.local_addr().unwrap());
    let routes = axum::Router::new().route("/res/v1/web/search", axum::routing::get(search));
    tokio::spawn(axum::serve(listener, routes).into_future());

    let project = Project::new();
    for (key, said) in [("right-key", "https://a.example/"), ("wrong-key", "401")] {
        let tools =
            Tools::start(project.command(&["crisis", "tools", &flag]).env("BRAVE_API_KEY", key)).await;
        let answer = tools.answer("web_search_tool", json!({"query": "Elmford"})).await.to_string();
        assert!(answer.contains(said) && !answer.contains(key), "{answer}");
        assert!(!tools.process.stderr().contains(key));
    }
}
