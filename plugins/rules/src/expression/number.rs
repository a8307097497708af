//! Numbers that compare by value whatever their CEL type, and add up as decimals do: 0.1 + 0.2 is 0.3.

use std::cmp::Ordering;

use cel::common::types::{CelDouble, CelInt, CelUInt};
use cel::common::value::Val;

/// A float below this that has no fraction fits an `i128` with room to spare.
const MAX_WHOLE: f64 = 1e30;

#[derive(Clone, Copy)]
pub(crate) enum Number {
    Whole(i128),
    /// One that has a fraction, or is huge.
    Float(f64),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl From<f64> for Number {
    fn from(float: f64) -> Self {
        if float.fract() == 0.0 && float.abs() < MAX_WHOLE {
            Self::Whole(float as i128)
        } else {
            Self::Float(float)
        }
    }
}

impl Number {
    pub(super) fn of(value: &dyn Val) -> Option<Self> {
        let int = value.downcast_ref::<CelInt>().map(|int| Self::Whole((*int.inner()).into()));
        int.or_else(|| value.downcast_ref::<CelUInt>().map(|uint| Self::Whole((*uint.inner()).into())))
            .or_else(|| value.downcast_ref::<CelDouble>().map(|double| (*double.inner()).into()))
    }

    pub(super) fn into_value(self) -> Box<dyn Val> {
        match self {
            Self::Whole(whole) if let Ok(int) = i64::try_from(whole) => Box::new(CelInt::from(int)),
            Self::Whole(whole) if let Ok(uint) = u64::try_from(whole) => Box::new(CelUInt::from(uint)),
            _ => Box::new(CelDouble::from(self.float())),
        }
    }

    fn float(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Float(float) => float,
        }
    }

    pub(crate) fn is_negative(self) -> bool {
        self.float() < 0.0
    }

    /// `None` if one of them is NaN.
    pub(super) fn compare(self, other: Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Whole(ours), Self::Whole(theirs)) => Some(ours.cmp(&theirs)),
            _ => self.float().partial_cmp(&other.float()),
        }
    }

    /// `None` for a division by zero, or a result that no float can hold.
    pub(super) fn apply(self, operator: Arithmetic, other: Self) -> Option<Self> {
        let exact = || Decimal::new(self)?.apply(operator, Decimal::new(other)?);
        let result = exact().unwrap_or_else(|| {
            let (left, right) = (self.float(), other.float());
            Self::from(match operator {
                Arithmetic::Add => left + right,
                Arithmetic::Subtract => left - right,
                Arithmetic::Multiply => left * right,
                Arithmetic::Divide => left / right,
                Arithmetic::Remainder => left % right,
            })
        });
        result.float().is_finite().then_some(result)
    }

    /// How many millionths it is, rounded up. `None` if it is negative or that is too many.
    pub(crate) fn millionths(self) -> Option<u64> {
        let Decimal { digits, exponent } = Decimal::new(self)?;
        let (digits, shift) = (u128::try_from(digits).ok()?, exponent + 6);
        let factor = 10_u128.checked_pow(shift.unsigned_abs());
        let count = if shift < 0 {
            digits.div_ceil(factor.unwrap_or(u128::MAX))
        } else {
            digits.checked_mul(factor?)?
        };
        count.try_into().ok()
    }
}

/// `digits` times ten to the power of `exponent`.
#[derive(Clone, Copy)]
struct Decimal {
    digits: i128,
    exponent: i32,
}

impl Decimal {
    /// A float is taken for the shortest decimal that rounds to it, which is how it was written.
    fn new(number: Number) -> Option<Self> {
        let text = match number {
            Number::Whole(digits) => return Some(Self { digits, exponent: 0 }),
            Number::Float(float) => format!("{float:e}"),
        };
        let (mantissa, exponent) = text.split_once('e')?;
        let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i32);
        Some(Self {
            digits: mantissa.replace('.', "").parse().ok()?,
            exponent: exponent.parse::<i32>().ok()? - places,
        })
    }

    /// `None` if the digits overflow, or for a division by zero.
    fn apply(self, operator: Arithmetic, other: Self) -> Option<Number> {
        let exponent = self.exponent.min(other.exponent);
        let aligned = |it: Self| it.digits.checked_mul(10_i128.checked_pow(it.exponent.abs_diff(exponent))?);
        let (left, right) = (aligned(self)?, aligned(other)?);
        let (digits, exponent) = match operator {
            Arithmetic::Add => (left.checked_add(right)?, exponent),
            Arithmetic::Subtract => (left.checked_sub(right)?, exponent),
            Arithmetic::Multiply => (self.digits.checked_mul(other.digits)?, self.exponent + other.exponent),
            Arithmetic::Remainder => (left.checked_rem(right)?, exponent),
            Arithmetic::Divide if left.checked_rem(right)? == 0 => (left / right, 0),
            Arithmetic::Divide => return Some((left as f64 / right as f64).into()),
        };
        match exponent {
            0 => Some(Number::Whole(digits)),
            _ => format!("{digits}e{exponent}").parse::<f64>().ok().map(Number::from),
        }
    }
}
