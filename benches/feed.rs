//! Loads a million indicators, and compares what a call then costs with what it costs with a thousand.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use wardpost_model::sha256_hex;

use crate::load;
use crate::project::{AGENT_KEY, Gateway, Project};
use crate::report::{Report, quantile};

const FEW: usize = 1_000;
const MANY: usize = 1_000_000;
const LOADS: usize = 3;

/// The two gateways take turns of this many calls, so that both are measured under the same conditions.
const ROUND: usize = 250;
const ROUNDS: usize = 20;

const PLUGIN: &str =
    "[[plugins]]\nname = \"threats\"\nsource = \"builtin:threat-feed\"\nfiles = [\"feed.txt\"]\n";

/// Domains, URLs, addresses and hashes in turn, all from reserved names and ranges.
fn indicator(number: usize) -> String {
    let (hash, nth) = (sha256_hex(number.to_string()), number / 8);
    let word: String = hash.chars().take(10).collect();
    match number % 8 {
        0 | 4 => format!("{word}-{number}.example"),
        1 | 5 => format!("https://files.{word}.test/download/{number}/setup.exe"),
        2 if nth < 1 << 17 => format!("198.{}.{}.{}", 18 + (nth >> 16), (nth >> 8) & 255, nth & 255),
        2 | 6 => format!("2001:db8:{:x}:{:x}::1", number >> 16, number & 0xffff),
        _ => hash,
    }
}

/// One of each kind that no feed lists. They differ for each call, so that lookups do not stay in the CPU's cache.
fn unlisted(call: usize) -> Value {
    json!({
        "url": format!("https://docs.site-{call}.example/guide/{call}?page=2"),
        "command": format!("curl -s http://203.0.113.{}/status > /workspace/status-{call}.txt", call % 256),
        "note": format!("The archive from mirror-{call}.test has the hash {}.", sha256_hex(format!("clean {call}"))),
    })
}

/// One of the two gateways, and the times of its calls.
struct Contender {
    project: Project,
    gateway: Gateway,
    client: reqwest::Client,
    times: Vec<Duration>,
}

impl Contender {
    async fn start(upstream: &str) -> Self {
        let project = Project::new();
        project.save("feed.txt", "placeholder.example\n");
        project.configure("wardpost.toml", &format!("{upstream}{PLUGIN}"));
        let gateway = project.serve().await;
        Self { project, gateway, client: reqwest::Client::new(), times: Vec::new() }
    }

    /// Times `count` indicators from the save until they are live, and checks each kind at both ends of the file.
    async fn load(&mut self, count: usize, version: usize) -> Duration {
        let lines: String = (0..count).map(|number| indicator(number) + "\n").collect();
        self.project.save("feed.txt", format!("# Edition {version}\n{lines}"));
        let saved = Instant::now();
        self.gateway.wait_for_log("is live").await;
        let time = saved.elapsed();
        for number in (0..8).chain(count - 8..count) {
            let result = self.call(number, json!({"target": indicator(number)})).await;
            let denied = result["isError"] == true && result["_meta"].to_string().contains("threat_intel");
            assert!(denied, "{} is not denied: {result}", indicator(number));
        }
        time
    }

    async fn call(&self, id: usize, arguments: Value) -> Value {
        let params = json!({"name": "read", "arguments": arguments});
        let request = self.client.post(format!("{}/mcp/up", self.gateway.url)).bearer_auth(AGENT_KEY);
        let request = request
            .header("accept", "application/json")
            .json(&json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}));
        let mut reply: Value = request.send().await.unwrap().json().await.unwrap();
        assert_eq!(reply["id"], id);
        reply["result"].take()
    }

    async fn round(&mut self, round: usize) {
        let expected = load::text();
        for id in round * ROUND..(round + 1) * ROUND {
            let (arguments, started) = (unlisted(id), Instant::now());
            let result = self.call(id, arguments).await;
            self.times.push(started.elapsed());
            assert_eq!(result["content"][0]["text"], expected, "{result}");
        }
    }

    /// The plugin's own time for the arguments of each timed call, as the audit log has it.
    async fn plugin_times(&self) -> Vec<Duration> {
        let records =
            self.project.run(&["audit", "list", "--json", "--kind", "call", "--verdict", "allow"]).await;
        let micros = |line| serde_json::from_str::<Value>(line).unwrap()["plugins"][0]["micros"].as_u64();
        let times: Vec<_> =
            records.lines().map(|line| Duration::from_micros(micros(line).unwrap())).collect();
        assert_eq!(times.len(), self.times.len());
        times
    }
}

pub(crate) async fn run() -> Report {
    let upstream = load::upstream().await;
    let mut sides = [Contender::start(&upstream).await, Contender::start(&upstream).await];
    sides[0].load(FEW, 0).await;
    let mut loads = Vec::new();
    for version in 0..LOADS {
        loads.push(sides[1].load(MANY, version).await);
    }
    for round in 0..ROUNDS {
        for turn in 0..2 {
            sides[(round + turn) % 2].round(round).await;
        }
    }

    let mut report = Report::default();
    report.at_most("save to live, a million indicators, slowest", quantile(&mut loads, 1.0), "ms", 5000.0);
    report.figure("memory with a million", sides[1].gateway.resident_mebibytes(), "MiB");
    let plugin = [sides[0].plugin_times().await, sides[1].plugin_times().await];
    for (what, times) in [("the plugin", plugin), ("a whole call", sides.map(|side| side.times))] {
        let [few, many] = times.map(|mut times| quantile(&mut times, 0.5) * 1000.0);
        report.figure(&format!("{what} with a thousand, median"), few, "µs");
        report.figure(&format!("{what} with a million, median"), many, "µs");
        report.at_most(&format!("{what} with a million, over a thousand"), many / few, "x", 2.0);
    }
    report
}
