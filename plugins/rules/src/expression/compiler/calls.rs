//! Compiles calls of functions and methods, and tries their literal arguments at load.

use cel::common::ast::{CallExpr, Expr};
use cel::common::types::CelTimestamp;
use cel::common::value::CowVal;
use chrono::DateTime;
use regex::Regex;

use super::{Compiler, Node};
use crate::expression::functions::{LIBRARY, result_kind, signatures};
use crate::expression::kind::Kind;
use crate::expression::names;
use crate::expression::operation::{Operation, Operator};
use crate::expression::syntax::Mistake;
use crate::expression::variables::Variable;
use crate::settings::regex_cause;

impl Compiler<'_> {
    pub(super) fn function(&mut self, id: u64, call: CallExpr) -> Result<Node, Mistake> {
        let CallExpr { func_name: name, target, args } = call;
        let is_method = target.is_some();
        let function =
            LIBRARY.function(&name).ok_or_else(|| self.mistake(id, names::unknown_function(&name)))?;
        let forms = signatures(function, is_method);
        let is_for_strings = forms.iter().all(|takes| takes.first() == Some(&Kind::String));

        let mut nodes = Vec::new();
        for tree in target.map(|target| *target).into_iter().chain(args) {
            let mut node = self.node(tree)?;
            if is_for_strings && node.is_variable(Variable::Result) {
                node.tree.expr = Expr::Ident(Variable::ResultText.name().into());
                node.path = Some((Variable::ResultText, Vec::new()));
            }
            self.read(&node, true);
            nodes.push(node);
        }

        let fits = |takes: &[Kind]| {
            takes.len() == nodes.len()
                && takes.iter().zip(&nodes).all(|(kind, node)| kind.may_be(node.operand.kind))
        };
        if !forms.iter().any(|takes| fits(takes)) {
            return Err(self.mistake(id, misuse(&name, is_method, &forms, &nodes)));
        }
        let kind = result_kind(&name);
        let label = nodes[0].operand.label.as_ref();
        let label =
            label.map(|it| if is_method { format!("{it}.{name}(…)") } else { format!("{name}({it})") });

        if name == "matches"
            && let Some(pattern) = nodes[1].text()
        {
            let pattern = Regex::new(pattern).map_err(|error| {
                self.mistake(nodes[1].tree.id, format!("this is not a valid regex: {}", regex_cause(&error)))
            })?;
            nodes.truncate(1);
            return self.operation(id, Operator::Matches(pattern), nodes, kind, label);
        }
        self.try_literals(&name, is_method, &nodes)?;
        self.operation(id, Operator::Call { name, is_method }, nodes, kind, label)
    }

    /// Makes the call now if its outcome shows a bad literal, such as an unknown time zone.
    fn try_literals(&self, name: &str, is_method: bool, nodes: &[Node]) -> Result<(), Mistake> {
        let takes_zone = name.starts_with("get") && nodes.len() == 2;
        let values = nodes.iter().enumerate().map(|(index, node)| match &node.tree.expr {
            _ if takes_zone && index == 0 => {
                Some(CowVal::owned(CelTimestamp::from(DateTime::UNIX_EPOCH.fixed_offset())))
            }
            Expr::Literal(literal) => Some(literal.to_val()),
            _ => None,
        });
        let Some(values) = values.collect() else { return Ok(()) };
        let operands = nodes.iter().map(|node| node.operand.clone()).collect();
        if (Operation { operator: Operator::Call { name: name.into(), is_method }, operands })
            .apply(values)
            .is_ok()
        {
            return Ok(());
        }
        let fault = match name {
            _ if takes_zone => {
                "this is not a time zone; write one such as `Europe/Paris`, `UTC` or `+02:00`".into()
            }
            "timestamp" => "this is not a time; write one such as `2030-01-31T09:00:00Z`".into(),
            "duration" => "this is not a duration; write one in `h`, `m` and `s`, such as `1h30m`".into(),
            _ => format!("`{name}` always fails on this; correct the value"),
        };
        Err(self.mistake(nodes[nodes.len() - 1].tree.id, fault))
    }
}

/// Why none of the `forms` of a function takes `nodes`.
fn misuse(name: &str, is_method: bool, forms: &[Vec<Kind>], nodes: &[Node]) -> String {
    let spell = |kinds: &[Kind]| {
        let mut kinds = kinds.iter().map(|kind| format!("<{kind}>"));
        let receiver = if is_method { kinds.next().unwrap_or_default() + "." } else { String::new() };
        format!("`{receiver}{name}({})`", Vec::from_iter(kinds).join(", "))
    };
    let given = Vec::from_iter(nodes.iter().map(|node| node.operand.kind));
    let mut spellings = Vec::from_iter(forms.iter().map(|takes| spell(takes)));
    spellings.sort();
    spellings.dedup();
    match (forms.is_empty(), is_method) {
        (true, true) => format!("`{name}` is not a method; write `{name}(value)`"),
        (true, false) => format!("`{name}` is a method; write `value.{name}(…)`"),
        _ if name == "contains" && given.first() == Some(&Kind::List) => {
            "`contains` searches a string; write `item in list`".into()
        }
        _ => format!("there is no {}; write {}", spell(&given), spellings.join(" or ")),
    }
}
