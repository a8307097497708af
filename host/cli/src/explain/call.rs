//! The explanation of one call, for people.

use wardpost_explain::{Change, Explanation, Obstacle, PluginReport, Prospect};
use wardpost_model::{Decision, OperationSource, Origin, Outcome, abridged, visible};

use super::page::{Page, place, source_of};
use crate::time::local;

/// About one line each. `--json` has the rest.
const SHOWN_CHARACTERS: usize = 88;
const SHOWN_FINDINGS: usize = 5;

pub(super) fn describe(explanation: &Explanation) -> String {
    let Explanation { decision, agent, tool, origin, deciding_rule, location, now, .. } = explanation;
    let mut page = Page::default();
    let (verdict, tool) =
        (decision.verdict.as_str().to_uppercase(), abridged(&visible(tool), SHOWN_CHARACTERS));
    page.line(&match origin {
        Origin::Arguments => format!("{verdict}  {agent} calls {tool}"),
        _ => format!("{verdict}  the {} of {tool}, for {agent}", origin.as_str()),
    });
    if let Some(message) = &decision.message {
        // What comes first is said by the heading.
        let why = message.split_once(": ").map_or(message.as_str(), |(_, why)| why);
        let mut letters = why.chars();
        page.paragraph(
            "",
            &letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>(),
        );
    }
    page.line("");

    let mut rows = facts(explanation);
    rows.extend(explanation.person.iter().map(|person| {
        let groups = if person.groups.is_empty() { "no group".into() } else { person.groups.join(", ") };
        row("person", format!("{}, in {groups}", visible(&person.to_string())))
    }));
    let decider = match (deciding_rule, &decision.plugin) {
        (Some(rule), _) => Some(format!("rule {rule}")),
        (None, Some(plugin)) => Some(format!("plugin {plugin}")),
        (None, None) => decision.reason.as_ref().map(|reason| format!("Wardpost itself ({reason})")),
    };
    rows.extend(decider.map(|decider| row("decided by", at(decider, location))));
    if let Some(now) =
        now.as_ref().filter(|now| explanation.policy_changed || outcome(now) != outcome(decision))
    {
        rows.push(row("now", format!("the same call would get: {}", outcome(now))));
    }
    page.table(&rows);
    steps(&mut page, explanation);
    page.notes(&explanation.notes);
    page.0
}

fn row(name: &str, value: String) -> Vec<String> {
    vec![name.into(), value]
}

fn at(text: String, location: &Option<String>) -> String {
    location.iter().fold(text, |text, location| format!("{text}, {}", place(location)))
}

fn outcome(Decision { verdict, reason, plugin, rule, .. }: &Decision) -> String {
    wardpost_policy::describe(*verdict, reason.as_deref(), plugin.as_deref(), rule.as_deref())
}

fn facts(explanation: &Explanation) -> Vec<Vec<String>> {
    let Explanation { decision, recorded, operation, grant, plugins, findings, .. } = explanation;
    let mut rows =
        Vec::from_iter(recorded.map(|time| row("recorded", format!("{}, as {}", local(time), decision.id))));
    if let Some(arguments) = explanation.arguments.as_ref().filter(|arguments| arguments.get() != "{}") {
        let altered =
            explanation.arguments_altered.map(|how| format!(" ({})", how.as_str())).unwrap_or_default();
        rows.push(row("arguments", abridged(&visible(arguments.get()), SHOWN_CHARACTERS) + &altered));
    }
    let source = match explanation.operation_from {
        OperationSource::Configuration => "as its upstream's `operations` say",
        OperationSource::Annotation => "as its server marks it read-only",
        OperationSource::Caller => "as the caller says",
        OperationSource::Method => "as this method always is",
        OperationSource::Default => "by default",
    };
    rows.push(row("operation", format!("{}, {source}", operation.as_str())));
    let lists = [
        ("sent by", &explanation.delegated_by),
        ("labels", &explanation.labels),
        ("adds labels", &explanation.labels_added),
    ];
    rows.extend(
        lists.iter().filter(|(_, list)| !list.is_empty()).map(|(name, list)| row(name, list.join(", "))),
    );
    // Under another policy, that no grant covers the call today says nothing about the decision.
    let none = (!explanation.policy_changed).then(|| "none covers it".into());
    rows.extend(
        grant
            .as_ref()
            .map(|it| format!("{}, {}", it.grant, source_of(it)))
            .or(none)
            .map(|it| row("grant", it)),
    );
    rows.extend(
        explanation
            .exclusions
            .iter()
            .map(|it| row("may_not_call", format!("{}, {}", it.grant, source_of(it)))),
    );
    for (index, plugin) in plugins.iter().enumerate() {
        rows.push(vec![if index == 0 { "plugins" } else { "" }.into(), plugin.name.clone(), answer(plugin)]);
    }
    for found in findings.iter().take(SHOWN_FINDINGS) {
        let rule = found.rule.as_ref().unwrap_or(&found.plugin);
        let shadow = if found.shadow { " in shadow mode" } else { "" };
        let field = if found.field.is_empty() { "the text" } else { &found.field };
        rows.push(row(
            "found",
            format!("{rule} in {field} ({}, by {}{shadow})", found.action.as_str(), found.plugin),
        ));
    }
    if findings.len() > SHOWN_FINDINGS {
        rows.push(row("", format!("and {} more", findings.len() - SHOWN_FINDINGS)));
    }
    if decision.verdict == Outcome::Allow {
        let exceptions =
            decision.detail.get("exceptions").and_then(|ids| ids.as_array()).into_iter().flatten();
        rows.extend(exceptions.filter_map(|id| Some(row("exception", id.as_str()?.into()))));
        rows.extend(
            decision.detail.get("approval_id").and_then(|id| Some(row("approval", id.as_str()?.into()))),
        );
    }
    rows
}

fn answer(plugin: &PluginReport) -> String {
    let Some(answer) = plugin.answer else {
        return format!("not asked: {}", plugin.skipped.unwrap_or_default());
    };
    let mut text = answer.as_str().to_owned();
    text.extend(plugin.rule.as_ref().map(|rule| at(format!(", by rule {rule}"), &plugin.location)));
    text.extend(plugin.error.as_ref().map(|error| format!(": {}", abridged(error, SHOWN_CHARACTERS))));
    text + if plugin.shadow { " (shadow mode: no effect)" } else { "" }
}

fn steps(page: &mut Page, Explanation { steps, prospect, .. }: &Explanation) {
    let Some(prospect) = prospect else { return };
    page.line("");
    page.line(match prospect {
        Prospect::Allowed => "To allow it (tried in memory, and it then passes):",
        Prospect::Blocked => "What is in its way:",
        Prospect::Unverified => "To allow it (not tried, because the record has too little):",
    });
    for (index, step) in steps.iter().enumerate() {
        page.line("");
        page.paragraph(
            &format!("{}. ", index + 1),
            &Vec::from_iter(step.obstacles.iter().map(obstacle)).join("; "),
        );
        for (index, Change { summary, location, toml, command }) in step.changes.iter().enumerate() {
            let or = if index == 0 { "" } else { "Or: " };
            let place =
                location.as_ref().map(|location| format!("{}: ", place(location))).unwrap_or_default();
            page.paragraph("   ", &format!("{or}{place}{summary}"));
            toml.iter()
                .chain(command)
                .flat_map(|text| text.split('\n'))
                .for_each(|line| page.line(&format!("       {line}")));
        }
    }
}

fn obstacle(Obstacle { verdict, reason, plugin, rule, .. }: &Obstacle) -> String {
    let verb = if *verdict == Outcome::Hold { "Held" } else { "Denied" };
    match (plugin, rule) {
        (Some(_), Some(rule)) => format!("{verb} by rule {rule}"),
        (Some(plugin), None) => format!("{verb} by plugin {plugin}"),
        (None, _) => format!("{verb} as {}", reason.as_deref().unwrap_or_default()),
    }
}
