//! Writes `allow` rules that fit one call and little else.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use wardpost_engine::Previewed;

use crate::document::{is_visible, literal_glob};
use crate::rules::Rule;
use crate::scenario::Scenario;

/// A longer condition is no longer a rule that a person would read.
const CONDITION_BYTES: usize = 600;

/// The conditions of a rule that do not look at a call's arguments.
const BLIND_KEYS: [&str; 2] = ["labels", "on"];

/// Rules to put above the one at `first` of `rules`, narrowest first. They are made from the arguments as a record
/// shows them, so none has a secret.
pub(crate) fn allow_rules(
    scenario: &Scenario,
    previewed: &Previewed,
    rules: &[Rule<'_>],
    first: usize,
) -> Vec<Value> {
    let (agent, access) = (scenario.agent.id(), scenario.target.access());
    let stem = format!("allow-{agent}-{}", access.tool)
        .replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_', "-");
    let mut names = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
    let name = names.find(|name| rules.iter().all(|rule| rule.name() != name));
    let rule = |conditions: Value| {
        let mut rule =
            json!({"name": name, "agents": [literal_glob(agent)], "tools": [literal_glob(access.tool)]});
        if scenario.result.is_some() {
            rule["on"] = json!("result");
        }
        conditions.as_object().into_iter().flatten().for_each(|(key, value)| rule[key] = value.clone());
        rule["action"] = json!("allow");
        rule
    };

    // The new rule ends the list, so it must also hold fast whatever the rules below it look at.
    let skipped = skipped_rules(scenario, previewed, rules, first).filter(|rule| {
        rule.conditions()
            .any(|key| !BLIND_KEYS.contains(&key) && (key != "limit" || rule.table[key].get("sum").is_some()))
    });
    let skipped: Vec<_> = skipped.collect();
    if skipped.is_empty() {
        return vec![rule(json!({}))];
    }
    let arguments =
        previewed.arguments.as_ref().and_then(|shown| serde_json::from_str::<Value>(shown.get()).ok());
    let Some(arguments) = arguments.filter(|_| scenario.result.is_none()) else { return Vec::new() };
    let has_expression =
        skipped.iter().any(|rule| rule.table.get("when").is_some() || rule.table.get("limit").is_some());

    let mut conditions = Vec::new();
    if has_expression {
        // JSON is a literal in CEL too.
        conditions.push(json!({"when": format!("args == {arguments}")}));
    } else if skipped.iter().all(|rule| !rule.scope.arguments.is_empty()) {
        let names: BTreeSet<&str> =
            skipped.iter().flat_map(|rule| &rule.scope.arguments).map(String::as_str).collect();
        conditions.extend(
            pattern(&arguments, Some(&names)).map(|pattern| json!({"args": names, "matches": pattern})),
        );
    }
    conditions.extend(pattern(&arguments, None).map(|pattern| json!({"matches": pattern})));
    conditions.into_iter().filter(|it| it.to_string().len() <= CONDITION_BYTES).map(rule).collect()
}

/// The rules that an `allow` above the one at `first` could keep from this agent's calls of this tool.
pub(crate) fn skipped_rules<'a>(
    scenario: &'a Scenario,
    previewed: &'a Previewed,
    rules: &'a [Rule<'a>],
    first: usize,
) -> impl Iterator<Item = &'a Rule<'a>> {
    rules.iter().skip(first).filter(|rule| {
        rule.action() != Some("allow")
            && (rule.table["on"] == "result") == scenario.result.is_some()
            && rule.may_apply(scenario.agent.id(), &previewed.call.groups, scenario.target.access())
    })
}

/// The regex that matches only the values in `arguments`: all of them, or those under one of `names`.
fn pattern(arguments: &Value, names: Option<&BTreeSet<&str>>) -> Option<String> {
    let (mut values, mut pending) = (BTreeSet::new(), vec![(arguments, names.is_none())]);
    let is_named = |key: &str| names.into_iter().flatten().any(|name| name.eq_ignore_ascii_case(key));
    while let Some((value, is_chosen)) = pending.pop() {
        match value {
            Value::Object(members) => {
                pending.extend(members.iter().map(|(key, inner)| (inner, is_chosen || is_named(key))))
            }
            Value::Array(items) => pending.extend(items.iter().map(|inner| (inner, is_chosen))),
            Value::Null => {}
            Value::String(text) => values.extend(is_chosen.then(|| literal_regex(text))),
            _ => values.extend(is_chosen.then(|| literal_regex(&value.to_string()))),
        }
    }
    match &Vec::from_iter(values)[..] {
        [] => None,
        [only] => Some(format!("^{only}$")),
        several => Some(format!("^({})$", several.join("|"))),
    }
}

fn literal_regex(text: &str) -> String {
    let escape = |letter: char| match letter {
        _ if r"\.+*?()|[]{}^$".contains(letter) => format!("\\{letter}"),
        _ if is_visible(letter) => letter.to_string(),
        _ => format!("\\x{{{:x}}}", u32::from(letter)),
    };
    text.chars().map(escape).collect()
}
