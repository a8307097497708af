//! Compiles operators, and refuses operands that can never fit them.

use std::cmp::Ordering;
use std::mem::take;

use cel::common::ast::{CallExpr, Expr, operators};

use super::{ACCUMULATOR, Access, Compiler, Node, literal_text};
use crate::expression::functions::arithmetic_kind;
use crate::expression::kind::Kind;
use crate::expression::number::Arithmetic;
use crate::expression::operation::Operator;
use crate::expression::syntax::Mistake;
use crate::expression::variables::Variable;
use crate::settings::OPERATIONS;

impl Compiler<'_> {
    /// Compiles an operator or a function, since the parser makes a call of either.
    pub(super) fn call(&mut self, id: u64, mut call: CallExpr) -> Result<Node, Mistake> {
        let name = call.func_name.as_str();
        let kind = match (name, call.args.as_mut_slice()) {
            (operators::LOGICAL_AND | operators::LOGICAL_OR | operators::LOGICAL_NOT, operands) => {
                for operand in operands {
                    *operand = self.boolean(take(operand))?.tree;
                }
                Kind::Boolean
            }
            (operators::CONDITIONAL, [test, then, otherwise]) => {
                *test = self.boolean(take(test))?.tree;
                Kind::common([self.in_place(then)?, self.in_place(otherwise)?]).unwrap_or(Kind::Any)
            }
            // The interpreter knows a macro's step by its shape, and then appends without copying the list.
            (operators::ADD, [gathered, added]) if matches!(&gathered.expr, Expr::Ident(it) if it == ACCUMULATOR) => {
                self.in_place(added)?
            }
            (operators::INDEX, [whole, key]) => {
                return self.select(id, take(whole), take(key), Access::Required);
            }
            (operators::OPT_INDEX | operators::OPT_SELECT, [whole, key]) => {
                return self.select(id, take(whole), take(key), Access::Optional);
            }
            (operators::NEGATE, [operand]) => {
                let node = self.value(take(operand))?;
                let (kind, label) = (node.operand.kind, node.operand.label.clone());
                if !kind.may_be(Kind::Number) && kind != Kind::Duration {
                    return Err(
                        self.mistake(id, format!("`-` does not take {kind}; remove it, or write `!`"))
                    );
                }
                return self.operation(id, Operator::Negate, vec![node], kind, label);
            }
            (_, [left, right]) if let Some(operator) = binary_operator(name, &right.expr) => {
                let nodes = [self.value(take(left))?, self.value(take(right))?];
                return self.binary(id, operator, nodes);
            }
            _ => return self.function(id, call),
        };
        Ok(Node::new(id, Expr::Call(call), kind, None))
    }

    fn binary(&mut self, id: u64, operator: Operator, [left, right]: [Node; 2]) -> Result<Node, Mistake> {
        let (ours, theirs) = (left.operand.kind, right.operand.kind);
        let has = |kind| ours == kind || theirs == kind;
        let kind = match operator {
            Operator::Arithmetic(operator) => arithmetic_kind(operator, ours, theirs),
            Operator::In { .. } => {
                matches!(theirs, Kind::Any | Kind::List | Kind::Object).then_some(Kind::Boolean)
            }
            Operator::Order(_) if has(Kind::Null) || has(Kind::List) || has(Kind::Object) => None,
            _ => (ours.may_be(theirs) || (has(Kind::Null) && !has(Kind::Optional))).then_some(Kind::Boolean),
        };
        let Some(kind) = kind else {
            let fix = match operator {
                _ if has(Kind::Optional) => "add `.orValue(…)` with a default",
                Operator::In { .. } => "write a list after `in`, or `text.contains(part)`",
                _ if has(Kind::List) => "write `item in list` or `size(list)`",
                _ if has(Kind::Timestamp) => {
                    "write `time.getHours()`, `timestamp('2030-01-01T00:00:00Z')` or `duration('1h')`"
                }
                _ if has(Kind::Boolean) => "join two comparisons with `&&`, and put `!` before brackets",
                _ if has(Kind::Type) => "write `args.NAME` for an argument, and a type's name without quotes",
                _ => "write a number without quotes, and a string with them",
            };
            return Err(self.mistake(id, format!("this operator does not take {ours} and {theirs}; {fix}")));
        };
        if matches!(operator, Operator::In { .. } | Operator::Equal { .. }) {
            self.check_names(&left, &right)?;
            self.check_names(&right, &left)?;
        }
        let label = [&left, &right].into_iter().find_map(|node| node.operand.label.clone());
        let label = label.filter(|_| kind != Kind::Boolean).map(|label| format!("{label} …"));
        self.operation(id, operator, vec![left, right], kind, label)
    }

    /// A misspelt group or operation would quietly never match, so the literals that one is compared with are checked.
    fn check_names(&mut self, variable: &Node, other: &Node) -> Result<(), Mistake> {
        if variable.is_variable(Variable::Groups) {
            self.groups.extend(other.text().map(str::to_owned));
        }
        let literals = match &other.tree.expr {
            _ if !variable.is_variable(Variable::Operation) => &[],
            Expr::List(list) => list.elements.as_slice(),
            _ => std::slice::from_ref(&other.tree),
        };
        match literals.iter().find(|it| literal_text(it).is_some_and(|text| !OPERATIONS.contains(&text))) {
            Some(unknown) => {
                let fault = format!("there is no such operation; write one of `{}`", OPERATIONS.join("`, `"));
                Err(self.mistake(unknown.id, fault))
            }
            None => Ok(()),
        }
    }
}

fn binary_operator(name: &str, right: &Expr) -> Option<Operator> {
    Some(match name {
        operators::EQUALS => Operator::Equal { is_negated: false },
        operators::NOT_EQUALS => Operator::Equal { is_negated: true },
        operators::LESS => Operator::Order(Ordering::is_lt),
        operators::LESS_EQUALS => Operator::Order(Ordering::is_le),
        operators::GREATER => Operator::Order(Ordering::is_gt),
        operators::GREATER_EQUALS => Operator::Order(Ordering::is_ge),
        operators::IN => {
            let is_literal =
                matches!(right, Expr::List(list) if list.elements.iter().all(|it| is_constant(&it.expr)));
            Operator::In { is_literal }
        }
        operators::ADD => Operator::Arithmetic(Arithmetic::Add),
        operators::SUBSTRACT => Operator::Arithmetic(Arithmetic::Subtract),
        operators::MULTIPLY => Operator::Arithmetic(Arithmetic::Multiply),
        operators::DIVIDE => Operator::Arithmetic(Arithmetic::Divide),
        operators::MODULO => Operator::Arithmetic(Arithmetic::Remainder),
        _ => return None,
    })
}

/// Whether `expr` is a literal, or an empty list or map.
fn is_constant(expr: &Expr) -> bool {
    match expr {
        Expr::List(list) => list.elements.is_empty(),
        Expr::Map(map) => map.entries.is_empty(),
        _ => matches!(expr, Expr::Literal(_)),
    }
}
