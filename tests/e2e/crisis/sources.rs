//! What official records, web pages and models do to a report, from the command line.

use std::fs;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::demo::MODEL_KEY;
use crate::demo::endpoint::{Endpoint, error, says};
use crate::support::{Project, with_timeout};

const QUAKE: &str = "time,latitude,longitude,mag,id\n2012-11-07T16:35:46Z,13.988,-91.895,7.4,gt1\n";

async fn verify(project: &Project, reports: &str, flags: &str) -> Value {
    project.write("reports.csv", format!("time,text\n{reports}"));
    let line = format!("crisis verify reports.csv -o verified.json {flags}");
    project.run(&line.split(' ').collect::<Vec<_>>()).await.exits(0);
    serde_json::from_slice(&fs::read(project.path("verified.json")).unwrap()).unwrap()
}

#[track_caller]
fn at<'a>(list: &'a Value, place: &str) -> &'a Value {
    let mut entries = list.as_array().unwrap().iter();
    entries.find(|entry| entry["place"] == place).unwrap_or_else(|| panic!("no {place} in {list:#}"))
}

#[track_caller]
fn assert_says(text: &Value, phrase: &str) {
    assert!(text.to_string().contains(phrase), "{text:#}");
}

#[tokio::test]
async fn an_earthquake_confirms_a_collapse_after_it_and_not_one_before() {
    let project = Project::new();
    project.write("quake.csv", QUAKE);
    let reports = "2012-11-08 08:00,\"Houses collapsed in San Marcos, 5,000 people homeless\"\n\
        2012-11-07,\"Landslide in Sololá, 900 people homeless\"\n\
        2012-11-07 09:00,\"Landslide in Quetzaltenango, 700 people homeless\"\n\
        2012-11-08 09:00,\"Flood in Huehuetenango, 600 people homeless\"\n";
    let verified = verify(&project, reports, "--area GT --official quake.csv").await;
    for (place, hazard) in [("San Marcos", "collapse"), ("Sololá", "landslide")] {
        let incident = at(&verified["incidents"], place);
        assert_eq!(incident["basis"], "official");
        assert_says(&incident["reasoning"], "An official record of the earthquake");
        assert_says(&incident["reasoning"], &format!("likely cause of the {hazard}"));
    }
    assert_says(&at(&verified["rejected"], "Quetzaltenango")["message"], "came after the reports");
    assert_eq!(at(&verified["rejected"], "Huehuetenango")["reason"], "no_record");
}

#[tokio::test]
async fn a_place_far_from_the_typhoon_is_doubted_or_refused_with_its_distance() {
    let project = Project::new();
    let typhoon = json!({"geometry": {"type": "Point", "coordinates": [126.5, 7.7]}, "properties": {"eventtype": "TC",
        "eventid": 5, "alertlevel": "Red", "country": "Philippines", "fromdate": "2012-12-03", "todate": "2012-12-09"}});
    project.write("gdacs.json", typhoon.to_string());
    let reports = "2012-12-05 08:00,\"Flood in Baganga: 6,000 people homeless\"\n\
        2012-12-05 08:00,Typhoon in Olongapo: 90 people homeless\n\
        2012-12-05 08:00,Flood in Laoag: 90 people homeless\n";
    let verified = verify(&project, reports, "--area PH --official gdacs.json").await;
    let (near, far) = (at(&verified["incidents"], "Baganga"), at(&verified["incidents"], "Olongapo"));
    assert_eq!([&near["doubts"], &far["doubts"]], [&json!([]), &json!(["far_from_event"])]);
    assert_says(&far["reasoning"], "This place is 1,0");
    assert_says(&at(&verified["rejected"], "Laoag")["message"], "cyclone (gdacs TC5) is 1,3");
}

#[tokio::test]
async fn a_page_that_only_warns_is_no_evidence() {
    let warnings = [
        "Flood warning for Sylhet: 10,000 people evacuated",
        "Sylhet braces for floods as 4,000 residents flee",
        "Flood in Sylhet. Forecasters say that homes will be destroyed on Friday",
        "Alerta por inundaciones en Sylhet: 3,000 evacuados",
        "Floods set to hit Sylhet, 2,000 people evacuated",
    ];
    let news = [
        "Floods destroyed 200 homes in Sylhet, and more rain is expected",
        "Flood kills 3 in Sylhet despite warnings",
        "Flood in Sylhet: 500 people evacuated",
    ];
    let project = Project::new();
    let page = |(number, title)| json!({"title": title, "url": format!("https://news{number}.example/")});
    project.write(
        "pages.json",
        Value::from_iter(warnings.iter().chain(&news).enumerate().map(page)).to_string(),
    );
    let verified = verify(&project, "2022-06-18,Flood in Sylhet\n", "--search pages.json").await;
    let evidence = at(&verified["rejected"], "Sylhet")["evidence"].as_array().unwrap().iter();
    let counted = evidence.filter(|it| it["kind"] == "web").map(|it| it["text"].as_str().unwrap());
    assert_eq!(Vec::from_iter(counted), news.map(|title| format!("{title}: ")));
}

#[tokio::test]
async fn each_error_of_brave_is_explained_and_only_a_lasting_one_ends_the_searches() {
    for (status, code, advice, requests) in [
        (422, "SUBSCRIPTION_TOKEN_INVALID", "check the key", 1),
        (429, "QUOTA_LIMITED", "used up", 1),
        (422, "VALIDATION", "does not take this query", 2),
    ] {
        let (sender, queries) = std::sync::mpsc::channel();
        let search = async move || {
            sender.send(()).unwrap();
            let body = json!({"type": "ErrorResponse", "error": {"status": status, "code": code}});
            (StatusCode::from_u16(status).unwrap(), Json(body))
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let flag = format!("--live=brave=http://{}", listener.local_addr().unwrap());
        let routes = axum::Router::new().route("/res/v1/web/search", axum::routing::get(search));
        tokio::spawn(axum::serve(listener, routes).into_future());

        let project = Project::new().with_variable("BRAVE_API_KEY", "made-up");
        let verified =
            verify(&project, "2022-06-18,Flood in Sylhet\n2022-06-18,Flood in Khulna\n", &flag).await;
        assert_says(&at(&verified["rejected"], "Sylhet")["message"], advice);
        assert_eq!(queries.try_iter().count(), requests, "{code}");
    }
}

/// The exit status, each report's claims, and stderr.
async fn extract(endpoint: &Endpoint, reports: &str, flags: &[&str]) -> (Option<i32>, Vec<Value>, String) {
    let project = Project::new();
    project.write("reports.txt", reports);
    let mut command = project.command(&["crisis", "extract", "reports.txt", "--json", "--model", "local"]);
    command.args(["--model-url", &endpoint.url]).args(flags).env("WARDPOST_MODEL_KEY", MODEL_KEY);
    let output = with_timeout("the extraction", command.output()).await.unwrap();
    let lines = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let claims = lines.map(|line| line.unwrap()["claims"].take()).collect();
    (output.status.code(), claims, String::from_utf8(output.stderr).unwrap())
}

fn report_of(request: &Value) -> &str {
    request["messages"][1]["content"].as_str().unwrap()
}

#[tokio::test]
async fn the_rules_read_each_report_that_the_provider_filters_refuses_or_cuts() {
    fn choice(choice: Value) -> Response {
        Json(json!({"choices": [choice]})).into_response()
    }
    let answers: [fn() -> Response; 8] = [
        || (StatusCode::BAD_REQUEST, Json(json!({"error": {"code": "content_filter"}}))).into_response(),
        || error(403, "This model requires moderation. Your input was flagged for violence"),
        || error(400, "This model's maximum context length is 8192 tokens"),
        || choice(json!({"finish_reason": "content_filter"})),
        || choice(json!({"finish_reason": "length", "message": {"content": "{\"claims\":["}})),
        || {
            choice(
                json!({"finish_reason": "stop", "message": {"content": null, "refusal": "I cannot help."}}),
            )
        },
        || choice(json!({"finish_reason": "stop", "message": {"content": null}})),
        || says("{\"claims\":[]}"),
    ];
    let endpoint = Endpoint::start(move |request, _| {
        answers[report_of(request).split(' ').next().unwrap().parse::<usize>().unwrap() - 10]()
    })
    .await;
    let reports: Vec<_> = (10..18).map(|deaths| format!("{deaths} dead in a flood in Sylhet")).collect();
    let (status, claims, stderr) = extract(&endpoint, &reports.join("\n"), &[]).await;
    assert_eq!(status, Some(0), "{stderr}");
    assert_eq!(
        Value::from_iter(claims.iter().map(|it| it[0]["deaths"].clone())),
        json!([10, 11, 12, 13, 14, 15, 16, null])
    );
    assert_eq!(stderr.matches("so the rules read it").count(), 7, "{stderr}");
}

#[tokio::test]
async fn a_wrong_key_or_model_still_fails_the_batch() {
    for (code, message) in [(401, "content_filter"), (403, "This key is disabled"), (400, "Unknown model")] {
        let endpoint = Endpoint::start(move |_, _| error(code, message)).await;
        let (status, claims, stderr) = extract(&endpoint, "Flood in Sylhet", &[]).await;
        assert_eq!((status, claims.len()), (Some(1), 0), "{stderr}");
    }
}

#[tokio::test]
async fn families_that_a_model_reads_become_people_by_the_household_size() {
    let families = "Flood in Sylhet: 300 families evacuated";
    for (report, affected, households, people) in [
        (families, None, Some(300), Some(1200)),
        (families, Some(300), Some(300), Some(1200)),
        (families, Some(300), None, Some(1200)),
        (families, Some(1500), Some(300), Some(1200)),
        (families, None, Some(900), None),
        ("Flood in Sylhet: 300 families (1,400 people) evacuated", Some(1400), Some(300), Some(1400)),
    ] {
        let claim = json!({"type": "flood", "place": "Sylhet", "affected": affected, "families": households});
        let endpoint = Endpoint::start(move |_, _| says(&json!({"claims": [claim]}).to_string())).await;
        let (_, claims, stderr) = extract(&endpoint, report, &["--household-size", "4"]).await;
        assert_eq!(claims[0][0]["affected"].as_u64(), people, "{affected:?} {households:?} {stderr}");
    }
}
