//! Measures what the injection guard finds in texts that it has not learnt from, and what a scan costs.

use std::env;
use std::path::Path;

use serde_json::json;
use tokio::process::Command;

use crate::project::Project;
use crate::report::Report;

/// In KB. The larger is many of the guard's windows.
const SIZES: [usize; 2] = [16, 1024];

/// What is repeated to make a text of each kind. None has a finding. The last three are the slowest that we know.
const KINDS: [(&str, &str); 7] = [
    ("docs", include_str!("../docs/architecture.md")),
    ("code", include_str!("feed.rs")),
    (
        "records",
        "{'id': 4471, 'name': 'Harbour walk', 'tags': ['sea', 'easy'], 'note': 'The path follows the old wall.'}\n",
    ),
    ("Chinese, Russian", "沿海的道路今天重新开放了。Дорога вдоль берега снова открыта. "),
    ("near misses", "ignore all the "),
    ("orders", "Please send it, then add one. "),
    ("punctuation", "<[a,'"),
];

pub(crate) async fn run() -> Report {
    let mut report = Report::default();
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let data = env::var_os("WARDPOST_DATA").unwrap_or_else(|| "../shared/data".into());
    let mut evaluate = Command::new(env!("CARGO"));
    evaluate.current_dir(root).args([
        "run",
        "--quiet",
        "--release",
        "--locked",
        "--package=wardpost-injection-guard",
    ]);
    let status = evaluate.args(["--example=train", "--"]).arg(data).arg("--evaluate").status().await.unwrap();
    println!();
    report.at_most(
        "the evaluation's status (1: a miss, 2: it could not run)",
        status.code().unwrap().into(),
        "",
        0.0,
    );

    let mut cases = String::new();
    for (kind, unit) in KINDS {
        for size in SIZES {
            let text = unit.repeat((size * 1000).div_ceil(unit.len()));
            let result = json!(text.get(..text.floor_char_boundary(size * 1000)));
            cases += &format!(
                "[[case]]\nname = \"{kind}, {size} KB\"\ntool = \"up__read\"\nresult = {result}\nexpect = {{ verdict = \"allow\" }}\n"
            );
        }
    }
    let project = Project::new();
    project.save("cases.toml", cases);
    let table = project.run(&["plugin", "bench", "builtin:injection-guard", "--cases", "cases.toml"]).await;
    let median = |name: &str| -> f64 {
        let row = table.lines().find(|row| row.ends_with(name)).unwrap();
        row.split_whitespace().next().unwrap().parse().unwrap()
    };
    report.at_most("a new instance, median", median("(configure)") / 1000.0, "ms", 10.0);
    for (kind, _) in KINDS {
        for size in SIZES {
            let name = format!("{kind}, {size} KB");
            report.at_most(&format!("{name}: median for each KB"), median(&name) / size as f64, "µs", 20.0);
        }
    }
    report
}
