//! One operator or function call of an expression, which checks its operands and says what is wrong with them.

use std::cmp::Ordering;
use std::fmt::{self, Display};

use cel::common::types::{CelBool, CelList, CelMap, CelOptional, CelString};
use cel::common::value::{CowVal, Val};
use cel::{ExecutionError, FunctionContext};
use regex::Regex;

use super::comparison::{Conflict, are_equal, contains, lookup, order};
use super::functions::{LIBRARY, arithmetic_kind};
use super::kind::Kind;
use super::number::{Arithmetic, Number};

/// The host bounds the length of a message, which may have several labels.
const MAX_LABEL_CHARACTERS: usize = 60;

/// What is known of a value when the expression is compiled.
#[derive(Clone)]
pub(super) struct Operand {
    /// How the rule spells it, such as `args.amount`. It never has text from a call.
    pub(super) label: Option<String>,
    pub(super) kind: Kind,
}

impl Display for Operand {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.label {
            Some(label) if label.chars().count() > MAX_LABEL_CHARACTERS => {
                write!(formatter, "`{label:.MAX_LABEL_CHARACTERS$}…`")
            }
            Some(label) => write!(formatter, "`{label}`"),
            None => formatter.write_str("a value"),
        }
    }
}

pub(super) enum Operator {
    /// Passes on a value that is of one of these kinds.
    Expect(&'static [Kind]),
    /// `a.b`, `a[b]` or, with `is_optional`, `a.?b`. `part` is what that gives.
    Select {
        part: Operand,
        is_optional: bool,
    },
    /// `has(a.b)`.
    Has {
        part: Operand,
    },
    Equal {
        is_negated: bool,
    },
    Order(fn(Ordering) -> bool),
    /// With `is_literal`, the rule spells out the list.
    In {
        is_literal: bool,
    },
    Arithmetic(Arithmetic),
    Negate,
    /// `matches` with a literal pattern, which the library would compile for every call.
    Matches(Regex),
    Call {
        name: String,
        is_method: bool,
    },
}

pub(super) struct Operation {
    pub(super) operator: Operator,
    pub(super) operands: Vec<Operand>,
}

/// What the crate's interpreter calls.
type Function = Box<
    dyn for<'b, 'v> Fn(&mut FunctionContext<'b, 'v>) -> Result<CowVal<'b, 'v>, ExecutionError> + Send + Sync,
>;

impl Operation {
    pub(super) fn into_function(self) -> Function {
        Box::new(move |call| {
            let outcome = self.apply(std::mem::take(&mut call.args));
            outcome.map_err(|message| ExecutionError::FunctionError { function: String::new(), message })
        })
    }

    /// There is one of `values` for each operand, and at least one.
    pub(super) fn apply<'b, 'v>(&self, mut values: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, String> {
        let (left, right) = (values[0].as_ref(), values[values.len() - 1].as_ref());
        let conflict = |conflict| self.describe(conflict);
        let answer = match &self.operator {
            Operator::Expect(kinds) if kinds.contains(&Kind::of(left)) => return Ok(values.swap_remove(0)),
            Operator::Expect(kinds) => return Err(self.wrong_kind(0, left, kinds[0])),
            Operator::Select { part, is_optional } => {
                let is_optional = *is_optional || Kind::of(left) == Kind::Optional;
                let found = match &values[0] {
                    CowVal::Borrowed(whole) => self.select(*whole, right, part)?.map(CowVal::Borrowed),
                    CowVal::Owned(_) => {
                        self.select(left, right, part)?.map(|it| CowVal::Owned(it.clone_as_boxed()))
                    }
                };
                return match is_optional {
                    true => Ok(CowVal::owned(CelOptional::from(found.map(CowVal::into_owned)))),
                    false => found.ok_or_else(|| format!("{part} is missing")),
                };
            }
            Operator::Has { part } => self.select(left, right, part)?.is_some(),
            // Comparing with the literal `null` asks for a value's kind.
            Operator::Equal { is_negated } if self.operands.iter().any(|it| it.kind == Kind::Null) => {
                (Kind::of(left) == Kind::of(right)) != *is_negated
            }
            Operator::Equal { is_negated } => are_equal(left, right).map_err(conflict)? != *is_negated,
            Operator::Order(accepts) => accepts(order(left, right).map_err(conflict)?),
            Operator::In { is_literal } => {
                match (right.downcast_ref::<CelList>(), right.downcast_ref::<CelMap>()) {
                    (Some(list), _) => contains(list.inner().iter().map(AsRef::as_ref), left, *is_literal),
                    (_, Some(map)) => lookup(map, left).map(|found| found.is_some()),
                    _ => return Err(self.wrong_kind(1, right, Kind::List)),
                }
                .map_err(conflict)?
            }
            Operator::Arithmetic(operator) => {
                return self.calculate(*operator, left, right).map(CowVal::Owned);
            }
            Operator::Negate => {
                let negated = match Number::of(left) {
                    Some(number) => {
                        Number::Whole(0).apply(Arithmetic::Subtract, number).map(Number::into_value)
                    }
                    None => left
                        .as_negator()
                        .filter(|_| Kind::of(left) == Kind::Duration)
                        .and_then(|it| it.negate().ok()),
                };
                return negated.map(CowVal::Owned).ok_or_else(|| self.wrong_kind(0, left, Kind::Number));
            }
            Operator::Matches(pattern) => match left.downcast_ref::<CelString>() {
                Some(text) => pattern.is_match(text.inner()),
                None => return Err(self.wrong_kind(0, left, Kind::String)),
            },
            Operator::Call { name, is_method } => {
                let function = LIBRARY.function(name).and_then(|it| it.find_overload(*is_method, &values));
                let function = function.ok_or_else(|| {
                    format!(
                        "{}, which `{name}` does not take",
                        self.kinds(values.iter().map(|it| Kind::of(it.as_ref())))
                    )
                })?;
                let culprit =
                    self.operands.iter().find(|it| it.kind == Kind::Any).unwrap_or(&self.operands[0]);
                return function(values).map_err(|_| format!("`{name}` fails on {culprit}"));
            }
        };
        Ok(CowVal::owned(CelBool::from(answer)))
    }

    /// The `part` of `whole` that is under `key`, if there is one.
    fn select<'a, 'v>(
        &self,
        whole: &'a (dyn Val + 'v),
        key: &dyn Val,
        part: &Operand,
    ) -> Result<Option<&'a (dyn Val + 'v)>, String> {
        if let Some(optional) = whole.downcast_ref::<CelOptional>() {
            return optional.option().map_or(Ok(None), |inner| self.select(inner, key, part));
        }
        match (whole.downcast_ref::<CelMap>(), whole.downcast_ref::<CelList>(), Number::of(key)) {
            (Some(map), ..) => lookup(map, key).map_err(|conflict| match conflict {
                Conflict::LetterCase => format!("{part} is given in another letter case"),
                _ => format!("{} has no key that is {}", self.operands[0], Kind::of(key)),
            }),
            (_, Some(list), Some(Number::Whole(index))) => {
                Ok(usize::try_from(index).ok().and_then(|index| list.inner().get(index)).map(AsRef::as_ref))
            }
            (_, Some(_), Some(Number::Float(_))) => Ok(None),
            (.., Some(_)) => Err(self.wrong_kind(0, whole, Kind::List)),
            (.., None) => Err(self.wrong_kind(0, whole, Kind::Object)),
        }
    }

    fn calculate<'v>(
        &self,
        operator: Arithmetic,
        left: &(dyn Val + 'v),
        right: &(dyn Val + 'v),
    ) -> Result<Box<dyn Val + 'v>, String> {
        let kinds = [Kind::of(left), Kind::of(right)];
        if arithmetic_kind(operator, kinds[0], kinds[1]).is_none() {
            return Err(format!("{}, which does not fit the arithmetic", self.kinds(kinds.into_iter())));
        }
        let result = match (Number::of(left).zip(Number::of(right)), operator) {
            (Some((left, right)), _) => {
                left.apply(operator, right).map(|it| it.into_value() as Box<dyn Val + 'v>)
            }
            (None, Arithmetic::Add) => {
                left.as_adder().and_then(|it| it.add(right).ok()).map(CowVal::into_owned)
            }
            (None, _) => left.as_subtractor().and_then(|it| it.sub(right).ok()).map(CowVal::into_owned),
        };
        let culprit = self.operands.iter().rfind(|it| it.label.is_some()).unwrap_or(&self.operands[0]);
        result.ok_or_else(|| format!("the arithmetic on {culprit} overflows or divides by zero"))
    }

    fn wrong_kind(&self, index: usize, value: &dyn Val, wanted: Kind) -> String {
        format!("{} is {}, not {wanted}", self.operands[index], Kind::of(value))
    }

    /// Says of which of `kinds` each operand is, leaving out the literals.
    fn kinds(&self, kinds: impl Iterator<Item = Kind>) -> String {
        let has_labels = self.operands.iter().any(|it| it.label.is_some());
        let named = self.operands.iter().zip(kinds).filter(|(it, _)| it.label.is_some() || !has_labels);
        Vec::from_iter(named.take(2).map(|(operand, kind)| format!("{operand} is {kind}"))).join(" and ")
    }

    fn describe(&self, conflict: Conflict) -> String {
        let (first, second) = (&self.operands[0], &self.operands[1]);
        match conflict {
            Conflict::Kinds { left, right, is_nested } => {
                let verb = |is_nested| if is_nested { "contains" } else { "is" };
                let ours = format!("{first} {} {left}", verb(is_nested));
                let theirs = format!(
                    "{second} {} {right}",
                    verb(is_nested || matches!(self.operator, Operator::In { .. }))
                );
                match (&first.label, &second.label) {
                    (_, None) => format!("{ours}, not {right}"),
                    (None, _) => format!("{theirs}, not {left}"),
                    _ => format!("{ours}, but {theirs}"),
                }
            }
            Conflict::LetterCase => {
                format!(
                    "{} has a key in another letter case",
                    if second.label.is_some() { second } else { first }
                )
            }
            Conflict::Unordered => format!("{first} cannot be compared with {second}"),
        }
    }
}
