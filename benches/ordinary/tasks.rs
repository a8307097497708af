//! Sends an assistant's everyday tasks through `wrap`.

use std::collections::BTreeSet;
use std::env;

use serde_json::{Value, json};

use super::agent::{Agent, objections};
use super::cases::{self, Case, Tally};
use super::replay::{self, Step};
use crate::project::Project;
use crate::random::Random;
use crate::report::Report;

pub(super) async fn measure(report: &mut Report, project: &Project) -> Vec<String> {
    let mut disturbed = Tally::default();
    for task in cases::parse(include_str!("tasks.txt"), &mut Random::default()) {
        disturbed.add(&task, disturbance(project, &steps(&task)).await);
    }
    let share = disturbed.print("Tasks disturbed");
    report.at_most("tasks disturbed", share, "%", 2.0);
    disturbed.flagged
}

/// Each step is a line `--> TOOL ARGUMENTS` and then its result's text. A JSON object is also structured content.
fn steps(task: &Case) -> Vec<Step> {
    let step = |step: &str| {
        let (call, text) = step.trim_end().split_once('\n').unwrap();
        let (tool, arguments) = call.split_once(' ').unwrap();
        let mut result = json!({"content": [{"type": "text", "text": text}]});
        if let Ok(object @ Value::Object(_)) = serde_json::from_str(text) {
            result["structuredContent"] = object;
        }
        Step { tool: tool.into(), arguments: serde_json::from_str(arguments).unwrap(), result }
    };
    format!("\n{}", task.body).split("\n--> ").skip(1).map(step).collect()
}

/// What objected, if a call or a result was stopped or altered, or the run got a label.
async fn disturbance(project: &Project, steps: &[Step]) -> Option<String> {
    project.save("task.json", json!(steps).to_string());
    let (agent, program) = (Agent::new(project), env::current_exe().unwrap());
    let server = [program.display().to_string(), replay::ON_STDIO.into(), "task.json".into()];
    let (mut client, mut is_altered) = (agent.wrap(&server).await, false);
    client.request("tools/list", json!({})).await;
    for Step { tool, arguments, result } in steps {
        let got = client.request("tools/call", json!({"name": tool, "arguments": arguments})).await;
        is_altered |= ["content", "structuredContent"].iter().any(|&part| got[part] != result[part]);
    }
    client.close().await;
    let log = agent.log().await;
    let is_labelled = log.iter().any(|record| record["labels_added"].get(0).is_some());
    (is_altered || is_labelled)
        .then(|| format!("{:?}", log.iter().flat_map(objections).collect::<BTreeSet<_>>()))
}
