//! Writes the cases of a learnt configuration: the user's own, and a sample of each grant and rule.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};
use toml_edit::{ArrayOfTables, DocumentMut, Item};
use wardpost_model::config::{Cases, ToolGlob};
use wardpost_model::{Operation, Principal, reason};
use wardpost_policy::Policy;

use crate::caller::Caller;
use crate::document::{plain, with_line_endings_of};
use crate::error::LearnError;
use crate::proposal::{Proposal, present_rules};
use crate::rule::NamedRule;
use crate::text::{comment, inline_toml, quoted, quoted_list};
use crate::tool_usage::Sample;

/// Every start and reload runs the cases, and so does each `hook`.
const MAX_SAMPLES_PER_AGENT: usize = 20;

const HEADING: &str = "# Test cases, which `wardpost check` and every reload run.\nversion = 1\n";

/// The cases for a learnt configuration.
pub struct CasesFile {
    /// The whole file.
    pub text: String,
    /// Why each of the user's cases that is now commented out no longer holds.
    pub broken: Vec<String>,
}

struct NewCase<'a> {
    name: String,
    agent: &'a Caller,
    tool: &'a str,
    sample: Option<&'a Sample>,
    arguments: Value,
    expect: Value,
}

/// The `present` cases that hold under `learnt`, which is the policy of `proposal`, and new ones that do.
pub async fn write_cases(
    proposal: &Proposal<'_>,
    learnt: &Policy,
    present: Option<&Cases>,
) -> Result<CasesFile, LearnError> {
    let original = present.map_or(HEADING, |cases| cases.source.text());
    let (mut names, mut faults, mut broken) = (BTreeSet::new(), Vec::new(), Vec::new());
    for case in present.iter().flat_map(|present| &present.cases) {
        let fault = learnt.try_case(case).await.err();
        match &fault {
            Some(fault) => {
                broken.push(format!("Case `{}` no longer holds, and is commented out: {fault}.", case.name))
            }
            None => _ = names.insert(case.name.clone()),
        }
        faults.push(fault);
    }
    let mut text = with_faults_commented_out(&plain(original), &faults)?;
    let callers = Vec::from_iter(Caller::all(learnt.config()));
    for case in new_cases(proposal, learnt, &callers) {
        // A sample has only some of a call's arguments, and another rule may decide first, so not every one holds.
        let toml = case.toml();
        if !names.contains(&case.name)
            && let Ok(parsed) = Cases::parse(Path::new("/"), &toml)
            && learnt.failing_cases(&parsed).await.is_empty()
        {
            names.insert(case.name);
            text = text + "\n" + &toml;
        }
    }
    Ok(CasesFile { text: with_line_endings_of(original, text), broken })
}

/// `text` in a form that more `[[case]]` tables can follow. Each case that has a fault is moved to the end as a comment.
fn with_faults_commented_out(text: &str, faults: &[Option<String>]) -> Result<String, LearnError> {
    let mut document: DocumentMut = text.parse()?;
    let mut comments = String::new();
    if let Some(cases) = document.remove("case").and_then(|cases| cases.into_array_of_tables().ok()) {
        let mut kept = ArrayOfTables::new();
        for (case, fault) in cases.into_iter().zip(faults) {
            let Some(fault) = fault else {
                kept.push(case);
                continue;
            };
            let mut alone = DocumentMut::new();
            alone.insert("case", Item::ArrayOfTables([case].into_iter().collect()));
            comments = comments + "\n" + &comment("#", &format!("This case no longer holds: {fault}."));
            comments.extend(alone.to_string().trim().lines().map(|line| format!("# {line}\n")));
        }
        document.insert("case", Item::ArrayOfTables(kept));
    }
    Ok(format!("{}\n{comments}", document.to_string().trim_end()))
}

/// Only what trusted runs did is sampled, so that taking a flagged line out of the configuration breaks no case.
fn new_cases<'a>(proposal: &'a Proposal<'_>, learnt: &'a Policy, callers: &'a [Caller]) -> Vec<NewCase<'a>> {
    let agents = &proposal.usage.agents;
    let mut cases = Vec::new();
    for agent in callers {
        let label = agent.label();
        let tools = agents.get(agent).into_iter().flat_map(|used| &used.tools);
        let sampled: Vec<_> =
            tools.filter(|(tool, used)| used.sample.is_some() && !depends_on_time(learnt, tool)).collect();
        for (tool, used) in sampled.iter().take(MAX_SAMPLES_PER_AGENT) {
            let (name, sample) = (format!("{label} may call {tool}"), used.sample.as_ref());
            let (arguments, expect) = (used.example_arguments(), json!({"verdict": "allow"}));
            cases.push(NewCase { name, agent, tool, sample, arguments, expect });
        }
        for NamedRule { name, rule, .. } in proposal.rules.iter().filter(|named| named.agent == *agent) {
            // An earlier rule may decide for some tools. The first case of this name that holds is kept.
            for (tool, used) in sampled.iter().filter(|(tool, _)| rule.tools.contains(tool)) {
                let (mut arguments, (fields, value)) = (used.example_arguments(), &rule.breach);
                let own = fields.iter().find(|field| used.paths.contains_key(field.name()));
                let Some(field) = own.or(fields.first()) else { continue };
                field.set(&mut arguments, value.clone());
                let expect = json!({"verdict": rule.action, "plugin": proposal.plugin, "rule": name});
                let name = format!("{name} stops what is outside it");
                cases.push(NewCase { name, agent, tool, sample: used.sample.as_ref(), arguments, expect });
            }
        }
        // A real tool is the better example: one that another agent used.
        let rights = agent.rights(learnt.config());
        let is_denied = |tool: &&str| {
            Operation::ALL
                .iter()
                .all(|one| !rights.can_call(learnt.named_target((*tool).into(), Some(*one)).access()))
        };
        let mut used_by_any = agents.values().flat_map(|used| used.tools.keys()).map(String::as_str);
        cases.push(NewCase {
            name: format!("{label} may not call a tool that it never used"),
            agent,
            tool: used_by_any.find(is_denied).unwrap_or("unused__tool"),
            sample: sampled.first().and_then(|(_, used)| used.sample.as_ref()),
            arguments: json!({}),
            expect: json!({"verdict": "deny", "reason": reason::NOT_GRANTED}),
        });
    }
    cases
}

/// Whether a rule for `tool` looks at the clock. A case that passes at noon could then stop a reload at night.
fn depends_on_time(policy: &Policy, tool: &str) -> bool {
    let matches = |glob: &Value| {
        ToolGlob::try_from(glob.as_str().unwrap_or("*").to_owned()).is_ok_and(|glob| glob.matches(tool))
    };
    present_rules(policy.config()).any(|rule| {
        let mut words = rule["when"]
            .as_str()
            .unwrap_or_default()
            .split(|other: char| !other.is_alphanumeric() && other != '_');
        words.any(|word| word == "time")
            && rule["tools"].as_array().is_none_or(|globs| globs.iter().any(matches))
    })
}

impl NewCase<'_> {
    fn toml(&self) -> String {
        let chain = self.sample.map(|sample| &sample.delegated_by).filter(|chain| !chain.is_empty());
        let (agent, groups) = match self.agent {
            Caller::Agent(id) => {
                let person = chain.and_then(|chain| chain.first()?.person());
                (Some(quoted(id)), person.map(|person| quoted_list(&person.groups)))
            }
            Caller::People(name) => (None, Some(quoted_list([name]))),
        };
        let keys = [
            ("name", Some(quoted(&self.name))),
            ("agent", agent),
            ("groups", groups),
            ("delegated_by", chain.map(|chain| quoted_list(chain.iter().map(Principal::id)))),
            ("tool", Some(quoted(self.tool))),
            (
                "operation",
                self.sample.and_then(|sample| sample.claimed).map(|operation| quoted(operation.as_str())),
            ),
            ("arguments", (self.arguments != json!({})).then(|| inline_toml(&self.arguments))),
            ("expect", Some(inline_toml(&self.expect))),
        ];
        let lines: String =
            keys.into_iter().filter_map(|(key, value)| Some(format!("{key} = {}\n", value?))).collect();
        format!("[[case]]\n{lines}")
    }
}
