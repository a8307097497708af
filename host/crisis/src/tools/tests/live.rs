//! The live clients, against servers on this machine.

use std::sync::Arc;

use flate2::Compression;
use flate2::write::GzEncoder;
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

use super::*;

type Heard = Arc<Mutex<Vec<String>>>;

/// A server that answers each request's head with a status line and headers, and a body.
async fn host<Body: AsRef<[u8]> + Send>(
    answer: impl Fn(&str, usize) -> (&'static str, Body) + Send + 'static,
) -> (String, Heard) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (url, heard) = (format!("http://{}", listener.local_addr().unwrap()), Heard::default());
    let log = heard.clone();
    tokio::spawn(async move {
        loop {
            let (mut stream, mut head) = (BufReader::new(listener.accept().await.unwrap().0), String::new());
            while stream.read_line(&mut head).await.unwrap() > 2 {}
            let (status, body) = answer(&head, log.lock().len());
            log.lock().push(head);
            let head = format!(
                "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
                body.as_ref().len()
            );
            stream.write_all(&[head.as_bytes(), body.as_ref()].concat()).await.unwrap();
        }
    });
    (url, heard)
}

fn live(name: &str, url: &str) -> ToolServer {
    ToolServer::load(&[], &[], &[format!("{name}={url}").parse().unwrap()]).unwrap()
}

fn ok(body: Value) -> (&'static str, String) {
    ("200 OK", body.to_string())
}

fn bare(status: &'static str) -> (&'static str, String) {
    (status, String::new())
}

async fn failure(server: &ToolServer, dates: &str) -> String {
    let answer = server.ask(MOORE, "unknown", dates).await;
    assert_eq!(answer.status, Unavailable);
    answer.sources[0].unavailable.clone().unwrap()
}

#[tokio::test]
async fn usgs_is_paged_from_one_and_asked_once_for_many_incidents() {
    let (url, heard) =
        host(|head, _| match (head.contains("starttime=2031-03-01"), head.contains("offset=1 ")) {
            (true, true) => ok(json!({"features": vec![quake("far", 5.0, 0.0, 0.0); 5000]})),
            (true, false) if head.contains("offset=5001 ") => {
                ok(json!({"features": [quake("near", 7.1, 9.9, 124.1)]}))
            }
            _ => bare("204 No Content"),
        })
        .await;
    let server = live("usgs", &url);
    let statuses =
        join_all((0..1000).map(|it| server.status([CEBU, MANILA][it % 2], "earthquake", DAY))).await;
    assert_eq!(statuses, [Confirmed, NoRecord].repeat(500));
    assert_eq!(heard.lock().len(), 3);
}

#[tokio::test]
async fn fema_and_gdacs_are_paged_until_a_page_is_not_full() {
    let (url, _) = host(|head, _| match head.contains("%24skip=5000 ") {
        true => ok(json!({"DisasterDeclarationsSummaries": [declaration("Cleveland (County)")]})),
        false => ok(json!({"DisasterDeclarationsSummaries": vec![declaration("Kay (County)"); 5000]})),
    })
    .await;
    assert_eq!(live("fema", &url).status(MOORE, "tornado", DAY).await, Confirmed);

    let flood = |id, lon| {
        json!({"geometry": {"type": "Point", "coordinates": [lon, 35.3]},
            "properties": {"eventtype": "FL", "eventid": id, "fromdate": "2031-03-04T00:00:00"}})
    };
    let (url, _) = host(move |head, _| match head.contains("pageNumber=2 ") {
        true => ok(json!({"features": [flood(2, -97.5)]})),
        false => ok(json!({"features": vec![flood(1, 0.0); 100]})),
    })
    .await;
    assert_eq!(live("gdacs", &url).ask(MOORE, "flood", DAY).await.records[0].id, "FL2");
}

#[tokio::test]
async fn next_is_followed_on_the_same_host_only_and_not_for_ever() {
    let (url, _) = host(|head, _| match head.starts_with("GET /second ") {
        true => ok(json!({"next": null, "results": [appeal("US")]})),
        false => ok(json!({"next": "/second", "results": [appeal("PH")]})),
    })
    .await;
    assert_eq!(live("ifrc", &url).status(MOORE, "flood", DAY).await, Confirmed);

    let (other, heard) = host(|_, _| ok(json!({"results": [appeal("US")]}))).await;
    let (url, _) = host(move |_, _| ok(json!({"next": other, "results": [appeal("PH")]}))).await;
    assert!(failure(&live("ifrc", &url), DAY).await.contains("another host"));
    assert!(heard.lock().is_empty());

    let (url, _) = host(|_, _| ok(json!({"next": "/again", "results": [appeal("PH")]}))).await;
    assert!(failure(&live("ifrc", &url), DAY).await.contains("more than 50 pages"));
}

#[tokio::test]
async fn the_nws_is_told_who_asks_and_a_cap_feed_leads_to_its_alerts() {
    let (url, heard) = host(|_, _| ok(json!({"features": [], "pagination": {"next": "/more"}}))).await;
    assert_eq!(live("nws", &url).status(MOORE, "flood", DAY).await, NoRecord);
    let heard = heard.lock().concat();
    assert!(heard.contains("area=OK") && heard.contains("user-agent: wardpost/") && !heard.contains("/more"));

    let feed = r#"<feed><entry><link href="gone.xml"/></entry><entry><link href="one.xml"/></entry></feed>"#;
    let (url, _) = host(move |head, _| match head.split(' ').nth(1) {
        Some("/cap/feed") => ("200 OK", feed.into()),
        Some("/cap/one.xml") => ("200 OK", alert("1")),
        _ => bare("404 Not Found"),
    })
    .await;
    let server = live("cap", &format!("{url}/cap/feed"));
    assert_eq!(server.status(MOORE, "tornado", DAY).await, Confirmed);
    assert_eq!(server.status(TULSA, "tornado", DAY).await, Unavailable);
}

#[tokio::test]
async fn a_source_that_is_down_or_over_its_limit_is_left_alone() {
    for (status, cause) in [("500 Oops", "500"), ("429 Slow\r\nretry-after: 3600", "3600 seconds")] {
        let (url, heard) = host(move |_, _| bare(status)).await;
        let server = live("usgs", &url);
        for dates in [DAY, DAY, "2029-01-01"] {
            assert!(failure(&server, dates).await.contains(cause));
        }
        assert_eq!(heard.lock().len(), 1);
    }
}

#[tokio::test]
async fn a_silent_source_costs_one_timeout() {
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let server = live("usgs", &format!("http://{}", silent.local_addr().unwrap()));
    // The connection is held open with no answer, and no second one is taken.
    let (cause, _connection) = tokio::join!(failure(&server, DAY), async move { silent.accept().await });
    assert!(cause.contains("no whole answer in 20 seconds"), "{cause}");
    assert_eq!(failure(&server, "2029-01-01").await, cause);
}

#[tokio::test]
async fn a_search_is_tried_again_after_a_short_wait_and_then_remembered() {
    let (url, heard) = host(|_, earlier| match earlier {
        0 => bare("429 Slow\r\nretry-after: 1"),
        _ => ok(json!({"results": [{"url": "https://a.example/", "title": "A", "content": "B"}]})),
    })
    .await;
    let server = live("searxng", &url);
    for _ in 0..2 {
        assert_eq!(server.search("!!Elm & Oak", 5).await.results[0].snippet, "B");
    }
    assert_eq!(heard.lock().len(), 2);
    assert!(heard.lock()[1].starts_with("GET /search?q=Elm+%26+Oak&format=json "));

    let (url, _) = host(|_, _| bare("403 Forbidden")).await;
    let answer = live("searxng", &url).search("Elm", 5).await;
    assert!(answer.sources[0].unavailable.as_ref().unwrap().contains("search.formats"));
}

/// The value of a parameter in a request's query.
fn asked(head: &str, name: &str) -> Option<String> {
    let query = head.split(' ').nth(1)?.split_once('?')?.1;
    url::form_urlencoded::parse(query.as_bytes()).find(|(key, _)| key == name).map(|(_, value)| value.into())
}

#[tokio::test]
async fn a_cause_is_asked_for_along_with_its_effect() {
    let (url, _) = host(|_, _| ok(json!({"features": [quake("q", 7.1, 9.9, 124.1)]}))).await;
    assert_eq!(live("usgs", &url).status(CEBU, "landslide", DAY).await, Confirmed);
    let (url, _) = host(|head, _| match asked(head, "eventlist").unwrap().contains("TC") {
        true => ok(json!({"features": [gdacs("TC", 10.0, 124.0)]})),
        false => bare("204 No Content"),
    })
    .await;
    assert_eq!(live("gdacs", &url).status(CEBU, "flood", DAY).await, Confirmed);
}

#[tokio::test]
async fn gdacs_is_asked_for_shorter_periods_if_it_ignores_the_page_number() {
    let (url, _) = host(|head, _| {
        let (from, to) = (asked(head, "fromDate").unwrap(), asked(head, "toDate").unwrap());
        let event = |number: i32| {
            let mut event = if number == 30 { gdacs("FL", 10.3, 123.9) } else { gdacs("FL", 0.0, 0.0) };
            event["properties"]["eventid"] = number.into();
            event["properties"]["fromdate"] = format!("2031-03-{:02}", number / 10 + 1).into();
            event
        };
        let is_asked = |it: &Value| (&*from..=&*to).contains(&it["properties"]["fromdate"].as_str().unwrap());
        ok(json!({"features": Vec::from_iter((0..300).rev().map(event).filter(is_asked).take(100))}))
    })
    .await;
    let answer = live("gdacs", &url).ask(CEBU, "flood", DAY).await;
    assert_eq!((&*answer.records[0].id, &answer.sources[0].unavailable), ("FL30", &None));

    let (url, _) = host(|_, _| ok(json!({"features": vec![gdacs("FL", 0.0, 0.0); 100]}))).await;
    assert!(failure(&live("gdacs", &url), DAY).await.contains("only the first 100"));
}

#[tokio::test]
async fn openfema_gets_a_query_within_its_rules() {
    let (url, _) = host(|head, _| {
        let is_valid = asked(head, "$top").is_some_and(|top| top.parse::<u32>().unwrap() <= 10_000)
            && asked(head, "$orderby").as_deref() == Some("id");
        let year = "incidentBeginDate ge '2031-01-01T00:00:00.000Z' and incidentBeginDate lt '2032-01-01T00:00:00.000Z'";
        let rows = Vec::from_iter((asked(head, "$filter").unwrap() == year).then(|| declaration("Cleveland (County)")));
        if is_valid { ok(json!({"metadata": {"count": 0}, "DisasterDeclarationsSummaries": rows})) } else { bare("400 Bad") }
    })
    .await;
    assert_eq!(live("fema", &url).status(MOORE, "tornado", DAY).await, Confirmed);
}

#[tokio::test]
async fn searxng_with_its_limiter_on_gets_the_headers_that_it_demands() {
    let (url, _) = host(|head, earlier| {
        let has =
            |name: &str, value: &str| head.lines().any(|line| line.starts_with(name) && line.contains(value));
        if earlier > 0
            || !(has("accept:", "text/html")
                && has("accept-encoding:", "gzip")
                && has("accept-language:", ""))
        {
            return ("429 Too Many Requests\r\nretry-after: 0", Vec::new());
        }
        let mut body = GzEncoder::new(Vec::new(), Compression::fast());
        serde_json::to_writer(&mut body, &json!({"results": [{"url": "https://a.example/"}]})).unwrap();
        ("200 OK\r\ncontent-encoding: gzip", body.finish().unwrap())
    })
    .await;
    let server = live("searxng", &url);
    assert_eq!(server.search("Elm", 5).await.results.len(), 1);
    assert!(server.search("Oak", 5).await.sources[0].unavailable.as_ref().unwrap().contains("pass_ip"));
}
