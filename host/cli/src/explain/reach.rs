//! What an agent can reach, for people.

use wardpost_explain::{Reach, ReachableTool, StoppingRule};
use wardpost_model::{abridged, visible};

use super::page::{Page, place, source_of};

/// A server chooses its tools' names.
const NAME_CHARACTERS: usize = 128;

pub(super) fn describe(reach: &Reach) -> String {
    let mut page = Page::default();
    page.line(&format!("Agent {}", reach.agent));
    let mut rows = Vec::new();
    for (name, list) in
        [("groups", &reach.groups), ("labels", &reach.labels), ("delegates to", &reach.delegates)]
    {
        rows.extend((!list.is_empty()).then(|| vec![name.to_owned(), list.join(", ")]));
    }
    rows.extend(reach.may_call.is_empty().then(|| vec!["may_call".into(), "nothing".into()]));
    for (name, list) in [
        ("may_call", &reach.may_call),
        ("may_delegate", &reach.may_delegate),
        ("may_not_call", &reach.may_not_call),
    ] {
        for (index, entry) in list.iter().enumerate() {
            rows.push(vec![if index == 0 { name } else { "" }.into(), entry.grant.clone(), source_of(entry)]);
        }
    }
    page.table(&rows);

    let mut rules = Vec::new();
    for upstream in &reach.upstreams {
        let (name, count) = (&upstream.name, upstream.tools.len());
        page.line("");
        page.paragraph(
            "",
            &match &upstream.error {
                None => format!("Upstream {name}: {count} of its {} tools", count + upstream.out_of_reach),
                Some(cause) if count == 0 => format!("Upstream {name} is not listed: it {cause}"),
                Some(cause) => {
                    format!("Upstream {name} {cause}. Of the tools that its pins and `operations` name:")
                }
            },
        );
        page.table(&Vec::from_iter(upstream.tools.iter().map(tool_row)));
        for StoppingRule { plugin, rule, location, .. } in upstream.tools.iter().flat_map(|tool| &tool.rules)
        {
            let row = vec![rule.clone(), format!("plugin {plugin}, {}", place(location))];
            if !rules.contains(&row) {
                rules.push(row);
            }
        }
    }
    if !rules.is_empty() {
        page.line("");
        page.line("Rules");
        page.table(&rules);
    }
    page.notes(&reach.notes);
    page.0
}

fn tool_row(tool: &ReachableTool) -> Vec<String> {
    let mut remarks = Vec::from_iter(
        (!tool.through.is_empty()).then(|| format!("only through {}", tool.through.join(", "))),
    );
    let kinds = [
        ("always denied by", false, true),
        ("always held by", true, true),
        ("may be denied by", false, false),
        ("may be held by", true, false),
    ];
    for (lead, holds, always) in kinds {
        let alike = tool
            .rules
            .iter()
            .filter(|rule| (rule.action.as_deref() == Some("hold"), rule.always) == (holds, always));
        let names: Vec<_> = alike.map(|rule| rule.rule.as_str()).collect();
        remarks.extend((!names.is_empty()).then(|| format!("{lead} {}", names.join(", "))));
    }
    let name = abridged(&visible(&tool.tool), NAME_CHARACTERS);
    vec![name, tool.operation.as_str().into(), tool.grant.grant.clone(), remarks.join("; ")]
}
