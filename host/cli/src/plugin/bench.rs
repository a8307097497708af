//! `wardpost plugin bench`: times the real component on its data cases.

use std::time::{Duration, Instant};

use wardpost_runtime::Plugin;

use super::suite::{Arguments, Suite};
use crate::failure::Failure;
use crate::output::print_line;

/// A hundred runs lie beyond the p99, which steadies it.
const MAX_RUNS: usize = 10_000;

/// For one row, so that a slow plugin still gets its answer soon.
const MAX_TIME: Duration = Duration::from_secs(1);

pub(super) async fn run(arguments: &Arguments) -> Result<(), Failure> {
    let suite = Suite::open(arguments).await?;
    let cases = suite.cases();
    // The time of a wrong answer means nothing. This also warms the instance.
    for case in &cases {
        let failed = |fault| Failure::job(format!("{}: case `{}` fails: {fault}", case.location, case.name));
        case.check().await.map_err(failed)?;
    }
    print_line(&format!("{:>12} {:>12} {:>6}", "median µs", "p99 µs", "runs"))?;
    let plugin = suite.plugin();
    let configure = async || {
        let started = Plugin::start(plugin.component().clone(), plugin.setup().clone()).await;
        started.map(drop).map_err(|error| error.to_string())
    };
    measure("(configure)", configure).await?;
    for case in &cases {
        measure(case.name, async || case.run().await).await?;
    }
    Ok(())
}

async fn measure(name: &str, work: impl AsyncFn() -> Result<(), String>) -> Result<(), Failure> {
    let (began, mut times) = (Instant::now(), Vec::with_capacity(MAX_RUNS));
    while times.is_empty() || (times.len() < MAX_RUNS && began.elapsed() < MAX_TIME) {
        let started = Instant::now();
        work().await.map_err(|fault| Failure::job(format!("`{name}` fails when repeated: {fault}")))?;
        times.push(started.elapsed());
    }
    times.sort();
    let micros = |percent: usize| times[(times.len() * percent).div_ceil(100) - 1].as_secs_f64() * 1e6;
    print_line(&format!("{:>12.1} {:>12.1} {:>6}  {name}", micros(50), micros(99), times.len()))
}
