//! The agents, tools and arguments that a table of the settings is about, and the exceptions built on that.

use globset::{Glob, GlobMatcher};
use wardpost_sdk::argument_names::ArgumentNames;
use wardpost_sdk::packed::LeafRef;
use wardpost_sdk::{Call, Rejection, RuleScope, Setup};

use crate::find::SecretScanner;
use crate::settings::ExceptionSettings;

/// A key of letters that is shorter than this is a name, and neither a secret nor an instruction.
const PLAIN_KEY_BYTES: usize = 20;

/// The calls and arguments that one table applies to. Each part that is absent covers everything.
pub(crate) struct Scope {
    agents: Option<Vec<GlobMatcher>>,
    tools: Option<Vec<GlobMatcher>>,
    pub(crate) args: Option<ArgumentNames>,
}

impl Scope {
    /// `table` is the JSON Pointer of the table that has these keys.
    pub(crate) fn new(
        [agents, tools, args]: [Option<&[String]>; 3],
        table: &str,
        setup: &mut Setup,
    ) -> Result<Self, Rejection> {
        for (index, tool) in tools.into_iter().flatten().enumerate() {
            setup.declare_tool_pattern(format!("{table}/tools/{index}"), tool);
        }
        let mut scope = RuleScope::new(table, "this table");
        [scope.agents, scope.tools, scope.arguments] =
            [agents, tools, args].map(|list| list.unwrap_or_default().to_vec());
        setup.rules.push(scope);
        let glob = |text: &str| match Glob::new(text) {
            Ok(glob) => Ok(glob.compile_matcher()),
            Err(error) => Err(format!("`{text}` is not a valid glob: {}", error.kind())),
        };
        Ok(Self {
            agents: list(table, "agents", agents, glob)?,
            tools: list(table, "tools", tools, glob)?,
            args: list(table, "args", args, |name| Ok(name.to_owned()))?.as_deref().map(ArgumentNames::new),
        })
    }

    pub(crate) fn covers(&self, call: &Call) -> bool {
        let any = |globs: &[GlobMatcher], name: String| globs.iter().any(|glob| glob.is_match(&name));
        self.tools.as_ref().is_none_or(|tools| any(tools, call.tool()))
            && self.agents.as_ref().is_none_or(|agents| any(agents, call.agent()))
    }
}

/// One `exception` table: the calls in which some rules only alert.
pub(crate) struct Exception {
    scope: Scope,
    rules: Option<Vec<String>>,
}

impl Exception {
    pub(crate) fn new(
        ExceptionSettings { tools, agents, rules }: &ExceptionSettings,
        table: &str,
        scanner: &SecretScanner,
        setup: &mut Setup,
    ) -> Result<Self, Rejection> {
        Ok(Self {
            scope: Scope::new([agents.as_deref(), Some(tools), None], table, setup)?,
            rules: list(table, "rules", rules.as_deref(), |rule| scanner.known(rule))?,
        })
    }

    /// A person may have chosen their `sub`, so `*-admin` must not exempt one as if they were such an agent. Only
    /// people's ids have a colon.
    pub(crate) fn covers(&self, call: &Call) -> bool {
        let names_caller = |globs: &Vec<GlobMatcher>| {
            let caller = call.agent();
            let is_for_people =
                |glob: &&GlobMatcher| glob.glob().glob().contains(':') || glob.glob().glob() == "*";
            !caller.contains(':') || globs.iter().filter(is_for_people).any(|glob| glob.is_match(&caller))
        };
        self.scope.covers(call) && self.scope.agents.as_ref().is_none_or(names_caller)
    }

    pub(crate) fn exempts(&self, rule: &str) -> bool {
        self.rules.as_ref().is_none_or(|rules| rules.iter().any(|one| one == rule))
    }
}

/// Converts each item of the list under `key`. An empty list could mean "all" or "none", so it is refused.
fn list<T>(
    table: &str,
    key: &str,
    items: Option<&[String]>,
    convert: impl Fn(&str) -> Result<T, String>,
) -> Result<Option<Vec<T>>, Rejection> {
    let Some(items) = items else { return Ok(None) };
    if items.is_empty() {
        return Err(Rejection::at(format!("{table}/{key}"), format!("`{key}` is empty; list at least one")));
    }
    let convert = |(index, item): (usize, &String)| {
        convert(item).map_err(|fault| Rejection::at(format!("{table}/{key}/{index}"), fault))
    };
    items.iter().enumerate().map(convert).collect::<Result<_, _>>().map(Some)
}

/// Names a string's field at the start of a sentence. Keys are as hostile or as secret as any other text.
pub(crate) fn describe_field(leaf: LeafRef) -> String {
    let is_plain = |key: &&str| {
        (1..PLAIN_KEY_BYTES).contains(&key.len())
            && key.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(&byte))
    };
    leaf.escaped_keys().find(is_plain).map_or("A field".into(), |key| format!("The field `{key}`"))
}
