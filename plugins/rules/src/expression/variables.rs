//! The variables of an expression, and their values for one call.

use cel::common::types::{CelList, CelMap, CelTimestamp};
use cel::common::value::Val;
use chrono::DateTime;

use super::json::{Converter, Selection, string};
use super::kind::Kind;
use super::result;
use crate::facts::CallFacts;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Variable {
    Args,
    Agent,
    Groups,
    Tool,
    Operation,
    Labels,
    Chain,
    Time,
    Result,
    /// What `result` stands for before a method of strings.
    ResultText,
}

impl Variable {
    /// Those that an expression can name.
    pub(super) const NAMED: [Self; 9] = [
        Self::Args,
        Self::Agent,
        Self::Groups,
        Self::Tool,
        Self::Operation,
        Self::Labels,
        Self::Chain,
        Self::Time,
        Self::Result,
    ];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Args => "args",
            Self::Agent => "agent",
            Self::Groups => "groups",
            Self::Tool => "tool",
            Self::Operation => "operation",
            Self::Labels => "labels",
            Self::Chain => "chain",
            Self::Time => "time",
            Self::Result => "result",
            Self::ResultText => "@text",
        }
    }

    pub(super) fn kind(self) -> Kind {
        match self {
            Self::Args => Kind::Object,
            Self::Agent | Self::Tool | Self::Operation | Self::ResultText => Kind::String,
            Self::Groups | Self::Labels | Self::Chain => Kind::List,
            Self::Time => Kind::Timestamp,
            Self::Result => Kind::Any,
        }
    }

    fn value(self, selection: &Selection, facts: &CallFacts) -> Result<Box<dyn Val>, String> {
        let result = || facts.result().ok_or("there is no result");
        Ok(match self {
            Self::Args => {
                let members = facts.arguments().ok_or("the arguments are not an object")?;
                Box::new(CelMap::from(Converter::new("args").fields(members.iter(), selection)?))
            }
            Self::Agent => string(facts.agent()),
            Self::Groups => strings(facts.groups()),
            Self::Tool => string(facts.tool()),
            Self::Operation => string(facts.operation()),
            Self::Labels => strings(facts.labels()),
            Self::Chain => strings(facts.call.chain().into_iter().map(|hop| hop.agent)),
            Self::Time => {
                let milliseconds = facts.call.unix_milliseconds().try_into().ok();
                let time = milliseconds.and_then(DateTime::from_timestamp_millis);
                Box::new(CelTimestamp::from(time.ok_or("`time` is out of range")?.fixed_offset()))
            }
            Self::Result => result::value(result()?, selection)?,
            Self::ResultText => result::text(result()?)?,
        })
    }
}

fn strings(texts: impl IntoIterator<Item = impl Into<String>>) -> Box<dyn Val> {
    Box::new(CelList::from(Vec::from_iter(texts.into_iter().map(string))))
}

/// The variables that one expression reads, with the parts that it reads of each.
#[derive(Default)]
pub(super) struct Inputs(Vec<(Variable, Selection)>);

impl Inputs {
    /// Adds the value at `path` in `variable`: the whole of it, or only whether it is there.
    pub(super) fn add(&mut self, variable: Variable, path: &[String], is_whole: bool) {
        let index = self.0.iter().position(|(known, _)| *known == variable).unwrap_or_else(|| {
            self.0.push((variable, Selection::default()));
            self.0.len() - 1
        });
        self.0[index].1.add(path, is_whole);
    }

    pub(super) fn arguments(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|(variable, _)| *variable == Variable::Args).flat_map(|(_, it)| it.names())
    }

    /// Each variable's name, and its value or why it has none.
    pub(super) fn values(
        &self,
        facts: &CallFacts,
    ) -> impl Iterator<Item = (&'static str, Result<Box<dyn Val>, String>)> {
        self.0.iter().map(move |(variable, selection)| (variable.name(), variable.value(selection, facts)))
    }
}
