//! Checks the tree of an expression, notes what it reads, and puts a checked operation in place of each operator.

mod calls;
mod operators;

use std::sync::Arc;

use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue};
use cel::{Context, IdedExpr};

use super::functions::LIBRARY;
use super::kind::Kind;
use super::names;
use super::operation::{Operand, Operation, Operator};
use super::syntax::{Mistake, TOO_DEEP};
use super::variables::{Inputs, Variable};
use crate::settings::Phase;

/// The interpreter recurses once for each level.
const MAX_DEPTH: usize = 48;

/// The variable in which the parser's macros gather their outcome.
const ACCUMULATOR: &str = "@result";

pub(super) struct Compiler<'a> {
    source: &'a str,
    phase: Phase,
    /// Has a function for each operation so far.
    pub(super) context: Context<'static, 'static>,
    pub(super) inputs: Inputs,
    /// The groups that the expression looks for.
    pub(super) groups: Vec<String>,
    operations: usize,
    /// The variables of the macros around the present node, innermost last.
    locals: Vec<(String, Operand)>,
    depth: usize,
}

/// A compiled part of the tree. It keeps the id of its place in the source.
struct Node {
    tree: IdedExpr,
    operand: Operand,
    /// The variable that it is a part of, and the fields that lead there.
    path: Option<(Variable, Vec<String>)>,
}

impl Node {
    fn new(id: u64, expr: Expr, kind: Kind, label: Option<String>) -> Self {
        Self { tree: IdedExpr { id, expr }, operand: Operand { label, kind }, path: None }
    }

    fn text(&self) -> Option<&str> {
        literal_text(&self.tree)
    }

    fn is_variable(&self, wanted: Variable) -> bool {
        self.path.as_ref().is_some_and(|(variable, fields)| *variable == wanted && fields.is_empty())
    }
}

fn literal_text(tree: &IdedExpr) -> Option<&str> {
    match &tree.expr {
        Expr::Literal(LiteralValue::String(text)) => Some(text.inner()),
        _ => None,
    }
}

impl<'a> Compiler<'a> {
    pub(super) fn new(source: &'a str, phase: Phase) -> Self {
        Self {
            source,
            phase,
            context: Context::with_env(Arc::clone(&LIBRARY)),
            inputs: Inputs::default(),
            groups: Vec::new(),
            operations: 0,
            locals: Vec::new(),
            depth: 0,
        }
    }

    /// Compiles a whole expression, which gives a boolean unless a number is `wanted`.
    pub(super) fn compile(&mut self, tree: IdedExpr, wanted: Kind) -> Result<IdedExpr, Mistake> {
        let node =
            if wanted == Kind::Number { self.expect(tree, &[Kind::Number]) } else { self.boolean(tree) };
        Ok(node?.tree)
    }

    fn mistake(&self, id: u64, message: impl Into<String>) -> Mistake {
        Mistake::at_node(self.source, id, message)
    }

    /// Compiles a value, all of which is read.
    fn value(&mut self, tree: IdedExpr) -> Result<Node, Mistake> {
        let node = self.node(tree)?;
        self.read(&node, true);
        Ok(node)
    }

    fn read(&mut self, node: &Node, is_whole: bool) {
        if let Some((variable, fields)) = &node.path {
            self.inputs.add(*variable, fields, is_whole);
        }
    }

    fn boolean(&mut self, tree: IdedExpr) -> Result<Node, Mistake> {
        self.expect(tree, &[Kind::Boolean])
    }

    /// Compiles a value that must be of one of `kinds`, which is checked now if it can be.
    fn expect(&mut self, tree: IdedExpr, kinds: &'static [Kind]) -> Result<Node, Mistake> {
        let node = self.value(tree)?;
        let (id, Operand { label, kind }) = (node.tree.id, node.operand.clone());
        match kind {
            Kind::Any => self.operation(id, Operator::Expect(kinds), vec![node], Kind::Any, label),
            _ if kinds.contains(&kind) => Ok(node),
            _ => {
                let fix = match (kinds[0], kind) {
                    (_, Kind::Optional) => "add `.orValue(…)` with a default",
                    (Kind::Boolean, _) => "compare it with something, as in `args.amount > 500`",
                    (Kind::Number, _) => "write an amount, such as `args.amount`",
                    _ => "write a list, such as `args.items`",
                };
                Err(self.mistake(id, format!("this is {kind}, not {}; {fix}", kinds[0])))
            }
        }
    }

    /// A node that applies `operator` to `nodes`, and gives a value of `kind`.
    fn operation(
        &mut self,
        id: u64,
        operator: Operator,
        nodes: Vec<Node>,
        kind: Kind,
        label: Option<String>,
    ) -> Result<Node, Mistake> {
        let (args, operands) = nodes.into_iter().map(|node| (node.tree, node.operand)).unzip();
        // No expression can spell this name.
        let func_name = format!("@{}", self.operations);
        self.operations += 1;
        let added = self.context.add_function(&func_name, Operation { operator, operands }.into_function());
        added.map_err(|error| self.mistake(id, error.to_string()))?;
        Ok(Node::new(id, Expr::Call(CallExpr { func_name, target: None, args }), kind, label))
    }

    /// Compiles `tree`, and leaves it to the caller to say how much of its value is read.
    fn node(&mut self, IdedExpr { id, expr }: IdedExpr) -> Result<Node, Mistake> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(self.mistake(id, TOO_DEEP));
        }
        let node = match expr {
            Expr::Literal(literal) => {
                let kind = Kind::of(literal.to_val().as_ref());
                Node::new(id, Expr::Literal(literal), kind, None)
            }
            Expr::Ident(name) => self.variable(id, name)?,
            Expr::Select(select) => {
                let key = IdedExpr { id, expr: Expr::Literal(LiteralValue::String(select.field.into())) };
                let access = if select.test { Access::Presence } else { Access::Required };
                self.select(id, *select.operand, key, access)?
            }
            Expr::Call(call) => self.call(id, call)?,
            Expr::Comprehension(comprehension) => self.comprehension(id, comprehension)?,
            Expr::List(mut list) => {
                list.elements.iter_mut().try_for_each(|item| self.in_place(item).map(drop))?;
                Node::new(id, Expr::List(list), Kind::List, None)
            }
            Expr::Map(mut map) => {
                for entry in &mut map.entries {
                    if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                        self.in_place(&mut entry.key)?;
                        self.in_place(&mut entry.value)?;
                    }
                }
                Node::new(id, Expr::Map(map), Kind::Object, None)
            }
            Expr::Struct(_) | Expr::Unspecified => {
                return Err(
                    self.mistake(id, "there are no message types here; write a map, such as `{'a': 1}`")
                );
            }
        };
        self.depth -= 1;
        Ok(node)
    }

    fn in_place(&mut self, tree: &mut IdedExpr) -> Result<Kind, Mistake> {
        let node = self.value(std::mem::take(tree))?;
        *tree = node.tree;
        Ok(node.operand.kind)
    }

    fn variable(&mut self, id: u64, name: String) -> Result<Node, Mistake> {
        if let Some((_, local)) = self.locals.iter().rfind(|(local, _)| *local == name) {
            return Ok(Node::new(id, Expr::Ident(name), local.kind, local.label.clone()));
        }
        match Variable::NAMED.into_iter().find(|variable| variable.name() == name) {
            Some(Variable::Result) if self.phase == Phase::Call => {
                Err(self.mistake(id, "a call has no `result` yet; add `on = \"result\"` to the rule"))
            }
            Some(variable) => {
                let node = Node::new(id, Expr::Ident(name.clone()), variable.kind(), Some(name));
                Ok(Node { path: Some((variable, Vec::new())), ..node })
            }
            None if Kind::named(&name) != Kind::Any => {
                Ok(Node::new(id, Expr::Ident(name.clone()), Kind::Type, Some(name)))
            }
            None => Err(self.mistake(id, names::unknown_variable(&name))),
        }
    }

    /// Compiles a field or an item of `whole`.
    fn select(&mut self, id: u64, whole: IdedExpr, key: IdedExpr, access: Access) -> Result<Node, Mistake> {
        let (mut whole, key) = (self.node(whole)?, self.value(key)?);
        let (kind, label) = (whole.operand.kind, whole.operand.label.clone().unwrap_or_else(|| "…".into()));
        let is_item = kind == Kind::List && key.operand.kind.may_be(Kind::Number);
        if !is_item && !matches!(kind, Kind::Any | Kind::Object | Kind::Optional) {
            let fault = match kind {
                Kind::Type => {
                    format!("`{label}` is the name of a type; write `args.{label}` for an argument")
                }
                _ => format!(
                    "{} is {kind} and has no fields; {}",
                    whole.operand,
                    names::instead_of_field(&label, kind)
                ),
            };
            return Err(self.mistake(id, fault));
        }
        let label = match (key.text(), &key.tree.expr) {
            (Some(name), _) if name.chars().all(|it| it.is_alphanumeric() || it == '_') => {
                format!("{label}.{name}")
            }
            (Some(name), _) => format!("{label}[{name:?}]"),
            (_, Expr::Literal(LiteralValue::Int(index))) => format!("{label}[{}]", index.inner()),
            _ => format!("{label}[…]"),
        };
        if key.text().is_none() {
            self.read(&whole, true);
        }
        let path = whole.path.take().zip(key.text());
        let path =
            path.map(|((variable, fields), name)| (variable, [fields, vec![name.to_owned()]].concat()));
        let part = Operand { label: Some(label.clone()), kind: Kind::Any };
        let (operator, kind) = match access {
            Access::Presence => (Operator::Has { part }, Kind::Boolean),
            Access::Required if kind != Kind::Optional => {
                (Operator::Select { part, is_optional: false }, Kind::Any)
            }
            _ => (Operator::Select { part, is_optional: true }, Kind::Optional),
        };
        let mut node = Node { path, ..self.operation(id, operator, vec![whole, key], kind, Some(label))? };
        if access == Access::Presence {
            self.read(&node, false);
            node.path = None;
            node.operand.label = node.operand.label.map(|label| format!("has({label})"));
        }
        Ok(node)
    }

    /// Compiles what the parser makes of `all`, `exists`, `exists_one`, `filter` and `map`.
    fn comprehension(&mut self, id: u64, mut parts: Box<ComprehensionExpr>) -> Result<Node, Mistake> {
        let range = self.expect(std::mem::take(&mut parts.iter_range), &[Kind::List, Kind::Object])?;
        // The only variables that are lists hold strings.
        let kind = if range.path.is_some() { Kind::String } else { Kind::Any };
        let item = Operand { label: range.operand.label.as_ref().map(|label| format!("{label}[…]")), kind };
        let gathered = Operand { label: None, kind: self.in_place(&mut parts.accu_init)? };
        let kind = if gathered.kind == Kind::List { Kind::List } else { Kind::Boolean };
        self.locals.extend([(parts.iter_var.clone(), item), (ACCUMULATOR.into(), gathered)]);
        self.in_place(&mut parts.loop_step)?;
        self.locals.truncate(self.locals.len() - 2);
        parts.iter_range = range.tree;
        Ok(Node::new(
            id,
            Expr::Comprehension(parts),
            kind,
            range.operand.label.filter(|_| kind == Kind::List),
        ))
    }
}

/// What an expression asks of a field.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    /// `a.b`
    Required,
    /// `a.?b`
    Optional,
    /// `has(a.b)`
    Presence,
}
