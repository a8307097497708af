//! CEL expressions: a rule's `when`, and a limit's `sum`.
//!
//! The `cel` crate parses an expression and runs its logic, macros and standard functions. Its operators would let a
//! call slip past a rule, since `"500" == 500` is false there and `550 / 100` is 5. So the `compiler` replaces each
//! with an `operation` that checks its operands, and that names the field at fault.

mod comparison;
mod compiler;
mod functions;
mod json;
mod kind;
mod names;
mod number;
mod operation;
mod result;
mod syntax;
#[cfg(test)]
mod tests;
mod variables;

use cel::{Context, ExecutionError, IdedExpr, Value};

use self::compiler::Compiler;
use self::functions::MAX_ITERATIONS;
pub(crate) use self::kind::Kind;
pub(crate) use self::number::Number;
pub(crate) use self::syntax::Mistake;
use self::variables::Inputs;
use crate::facts::CallFacts;
use crate::settings::Phase;

/// A compiled expression. Evaluating one fails with the reason why it cannot be decided, which quotes nothing from
/// the call.
pub(crate) struct Expression {
    pub(crate) source: String,
    /// The groups that it looks for in `groups`.
    pub(crate) groups: Vec<String>,
    tree: IdedExpr,
    /// Holds the operations that `tree` calls.
    context: Context<'static, 'static>,
    inputs: Inputs,
}

impl Expression {
    /// Compiles `source`, which must give a value of the `wanted` kind.
    pub(crate) fn new(source: &str, wanted: Kind, phase: Phase) -> Result<Self, Mistake> {
        let mut compiler = Compiler::new(source, phase);
        let tree = compiler.compile(syntax::parse(source)?, wanted)?;
        let Compiler { context, inputs, groups, .. } = compiler;
        Ok(Self { source: source.into(), groups, tree, context, inputs })
    }

    /// The names of the arguments that it reads.
    pub(crate) fn arguments(&self) -> impl Iterator<Item = &str> {
        self.inputs.arguments()
    }

    pub(crate) fn is_true(&self, facts: &CallFacts) -> Result<bool, String> {
        Ok(self.evaluate(facts)? != Value::Bool(false))
    }

    pub(crate) fn number(&self, facts: &CallFacts) -> Result<Number, String> {
        match self.evaluate(facts)? {
            Value::Int(whole) => Ok(Number::Whole(whole.into())),
            Value::UInt(whole) => Ok(Number::Whole(whole.into())),
            Value::Float(float) if !float.is_nan() => Ok(float.into()),
            _ => Err("the amount is not a number".into()),
        }
    }

    fn evaluate(&self, facts: &CallFacts) -> Result<Value, String> {
        let mut scope = self.context.new_inner_scope();
        // A variable that cannot be read stays unbound, so it matters only if the outcome depends on it.
        let mut unread = Vec::new();
        for (name, value) in self.inputs.values(facts) {
            match value {
                Ok(value) => scope.add_variable_as_val(name, value),
                Err(cause) => unread.push((name, cause)),
            }
        }
        // The crate's own messages quote values, so none of them is passed on.
        scope.resolve(&self.tree).map_err(|error| {
            let cause = match error {
                ExecutionError::FunctionError { message, .. } => Some(message),
                ExecutionError::UndeclaredReference(name) => {
                    unread.into_iter().find(|(unread, _)| *unread == *name).map(|(_, cause)| cause)
                }
                ExecutionError::IterationBudgetExceeded { .. } => {
                    Some(format!("it would have to go through more than {MAX_ITERATIONS} items"))
                }
                _ => None,
            };
            cause.unwrap_or_else(|| "a value does not fit the place where it is used".into())
        })
    }
}
