//! What a condition costs a call, and what rules for other tools do.

use std::collections::HashMap;

use crate::project::Project;
use crate::report::{Report, median};

const ROUNDS: usize = 5;
const OTHER_RULES: usize = 1000;

/// Each is true of [`ARGUMENTS`], so that all of it is evaluated and the verdict is that of the rule without one.
const CONDITIONS: [(&str, &str); 4] = [
    ("number", "args.amount > 500"),
    ("arithmetic", "args.amount * args.quantity > 500"),
    ("list", "has(args.branch) && args.branch in ['dev', 'next', 'main'] && agent != 'release'"),
    ("regex", "args.branch.matches('^(main|release/.*)$')"),
];

const ARGUMENTS: &str = "amount = 750.25, quantity = 2, branch = 'main', note = 'Damaged in transit'";

/// Median microseconds, by the name of the case.
type Times = HashMap<String, f64>;

pub(crate) async fn run() -> Report {
    let (project, mut report) = (Project::new(), Report::default());
    let cases = String::from_iter(CONDITIONS.map(|(name, _)| case(name, name, "")));
    let plain = case("plain", "plain", "");
    let large = format!(", body = '{}'", "word ".repeat(200_000));
    let large = case("large-plain", "plain", &large) + &case("large", "number", &large);
    project.save("few.toml", [rules(0), plain.clone(), cases, large].concat());
    project.save("many.toml", [rules(OTHER_RULES), plain, case("number", "number", "")].concat());

    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        rounds.push([time(&project, "few.toml").await, time(&project, "many.toml").await]);
    }
    let figure = |of: &dyn Fn(&Times, &Times) -> f64| median(rounds.iter().map(|[few, many]| of(few, many)));

    report.figure("a call under a rule without a condition", figure(&|few, _| few["plain"]), "µs");
    for (name, _) in CONDITIONS {
        let added = figure(&|few, _| few[name] - few["plain"]);
        report.at_most(&format!("added by a condition: {name}"), added, "µs", 10.0);
    }
    let added = figure(&|few, _| few["large"] - few["large-plain"]);
    report.figure("added by a condition beside an unread argument of 1 MB", added, "µs");
    let added = figure(&|few, many| many["number"] - few["number"]);
    report.figure("added by 1,000 rules for other tools", added, "µs");
    let ratio = figure(&|few, many| many["number"] / few["number"]);
    report.at_most("with those rules, against without", ratio, "×", 1.1);
    report.figure("configuring an instance", figure(&|few, _| few["(configure)"] / 1000.0), "ms");
    report.figure("the same with those rules", figure(&|_, many| many["(configure)"] / 1000.0), "ms");
    report
}

/// `others` rules for names and globs that no case calls, and then one rule for each case.
fn rules(others: usize) -> String {
    let rule = |name: &str, tool: &str, keys: &str| {
        format!("[[settings.rule]]\nname = '{name}'\ntools = ['{tool}']\naction = 'allow'\n{keys}\n")
    };
    let others = (0..others).map(|index| {
        let tool = match index % 3 {
            0 => format!("shop__tool{index}"),
            1 => format!("server{index}__*"),
            _ => format!("*__tool{index}"),
        };
        rule(&format!("other{index}"), &tool, &format!("when = 'args.amount > {index}'"))
    });
    let own =
        CONDITIONS.map(|(name, when)| rule(name, &format!("shop__{name}"), &format!("when = {when:?}")));
    others.chain(own).chain([rule("plain", "shop__plain", "")]).collect()
}

/// A call that `rule` must decide.
fn case(name: &str, rule: &str, more_arguments: &str) -> String {
    format!(
        "[[case]]\nname = '{name}'\ntool = 'shop__{rule}'\narguments = {{ {ARGUMENTS}{more_arguments} }}\n\
         expect = {{ verdict = 'allow', rule = '{rule}' }}\n"
    )
}

async fn time(project: &Project, cases: &str) -> Times {
    let table = project.run(&["plugin", "bench", "builtin:rules", "--cases", cases]).await;
    let rows = table.lines().skip(1).map(|line| Vec::from_iter(line.split_whitespace()));
    rows.map(|row| (row[3].to_owned(), row[0].parse().unwrap())).collect()
}
