//! Rewrites a ready policy for an imported upstream, with its comments.

use toml_edit::{DocumentMut, Item, Table, value};
use wardpost_model::reason;

use super::catalog::ReadyPolicy;
use super::import::Imported;
use crate::failure::Failure;

/// The agent in the template.
const AGENT: &str = "assistant";

/// The name of the rules plugin, in the template and in every ready policy.
const RULES_PLUGIN: &str = "rules";

/// The parts of a ready policy as TOML text, under the name of the user's upstream.
pub(super) struct AppliedPolicy {
    pub(super) upstream: String,
    /// Its `operations` and `labels`.
    pub(super) upstream_tables: String,
    pub(super) rules: String,
    pub(super) cases: String,
}

/// Applies the policy that fits each upstream, if one does, and says so on stderr.
pub(super) fn apply_all(upstreams: &[Imported]) -> Result<Vec<AppliedPolicy>, Failure> {
    let mut applied = Vec::new();
    for Imported { name, identity, .. } in upstreams {
        let Some(policy) = identity.as_ref().and_then(ReadyPolicy::for_server) else { continue };
        let fault =
            || Failure::job(format!("the ready policy `{}` is malformed; use --no-policies", policy.name));
        applied.push(apply(policy, name).ok_or_else(fault)?);
        tracing::info!(
            "applied the ready policy `{}` to [upstreams.{name}]: {}",
            policy.name,
            policy.summary
        );
    }
    if !applied.is_empty() {
        tracing::info!(
            "`wardpost approvals list` shows the calls that wait for approval; --no-policies applies no ready policy"
        );
    }
    Ok(applied)
}

/// `None` if the policy is not laid out as the files in `policies/` are.
fn apply(policy: &ReadyPolicy, upstream: &str) -> Option<AppliedPolicy> {
    let original: DocumentMut = policy.configuration.parse().ok()?;
    let (own_name, settings) = original.get("upstreams")?.as_table()?.iter().next()?;
    // Every tool and glob in a policy and its cases is a string that starts with the upstream's name.
    let renamed = |text: &str| {
        text.replace(&format!("\"{own_name}__"), &format!("\"{upstream}__")).parse::<DocumentMut>().ok()
    };

    let mut upstream_tables = String::new();
    for (key, table) in settings.as_table()? {
        upstream_tables += &render(&format!("[upstreams.{upstream}.{key}]"), table.as_table()?);
    }

    let mut rules = format!("\n# The ready policy `{}`, for the upstream `{upstream}`.", policy.name);
    let configuration = renamed(policy.configuration)?;
    let mut plugins = configuration.get("plugins")?.as_array_of_tables()?.iter();
    let plugin = plugins.find(|plugin| plugin.get("name").and_then(Item::as_str) == Some(RULES_PLUGIN))?;
    for rule in plugin.get("settings")?.get("rule")?.as_array_of_tables()? {
        rules += &render("[[plugins.settings.rule]]", &adapt_rule(rule, policy, upstream)?);
    }

    let mut cases = String::new();
    for case in renamed(policy.cases)?.get("case")?.as_array_of_tables()? {
        if still_holds(case, policy) {
            cases += &render("[[case]]", &adapt_case(case, upstream)?);
        }
    }
    Some(AppliedPolicy { upstream: upstream.to_owned(), upstream_tables, rules, cases })
}

/// An upstream's name has no `.`, so two upstreams cannot give their rules the same name.
fn rule_name(upstream: &str, rule: &str) -> String {
    format!("{upstream}.{rule}")
}

fn adapt_rule(original: &Table, policy: &ReadyPolicy, upstream: &str) -> Option<Table> {
    let (mut rule, name) = (original.clone(), original.get("name")?.as_str()?);
    rule.insert("name", value(rule_name(upstream, name)));
    if policy.softened_rules.contains(&name) {
        rule.insert("action", value("hold"));
        // The message says that the call is refused. The default one says that it waits.
        rule.remove("message");
    }
    Some(rule)
}

/// Whether a case is about what `init` takes over unchanged. It writes its own grants and guards.
fn still_holds(case: &Table, policy: &ReadyPolicy) -> bool {
    let expected = |key: &str| case.get("expect")?.get(key)?.as_str();
    expected("reason") != Some(reason::NOT_GRANTED)
        && expected("plugin").is_none_or(|plugin| plugin == RULES_PLUGIN)
        && expected("rule").is_none_or(|rule| !policy.softened_rules.contains(&rule))
}

fn adapt_case(original: &Table, upstream: &str) -> Option<Table> {
    let mut case = original.clone();
    case.insert("name", value(format!("{upstream}: {}", original.get("name")?.as_str()?)));
    // A case without an agent would fail as soon as the user adds a second one.
    case.insert("agent", value(AGENT));
    let expect = case.get_mut("expect")?.as_inline_table_mut()?;
    if let Some(rule) = expect.get_mut("rule") {
        *rule = rule_name(upstream, rule.as_str()?).into();
    }
    Some(case)
}

/// The table's keys under `header`, after the blank lines and comments that stood above it.
fn render(header: &str, table: &Table) -> String {
    let above = table.decor().prefix().and_then(|text| text.as_str()).unwrap_or("\n");
    format!("{above}{header}\n{table}")
}
