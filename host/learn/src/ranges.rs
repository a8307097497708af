//! Learns the range that a numeric argument stayed within.

use serde_json::Value;
use wardpost_model::Outcome;

use crate::allowlist::unaltered_start;
use crate::evidence::{FLAG, Trust};
use crate::field::Field;
use crate::names::NumberKind;
use crate::rule::{Candidate, Rule};
use crate::text::counted;

/// A bound is one of these times a power of ten.
const ROUND: [f64; 9] = [1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0, 10.0];

/// Beyond this, not every whole number is exact in floating point.
const LARGEST: f64 = 1e14;

/// Whole numbers that are all at least this, under a name that says nothing, are taken for ids or times.
const SMALLEST_ID: f64 = 1000.0;

/// The least and the greatest of some numbers.
#[derive(Clone, Copy, PartialEq)]
struct Range(f64, f64);

impl Range {
    fn with(range: Option<Self>, number: f64) -> Self {
        range.map_or(Self(number, number), |Self(least, most)| Self(least.min(number), most.max(number)))
    }

    /// From zero to round numbers that are at least `headroom` times as far from it.
    fn widened(self, headroom: f64) -> Self {
        let least = if self.0 < 0.0 { -round_up(-self.0 * headroom) } else { 0.0 };
        Self(least, if self.1 > 0.0 { round_up(self.1 * headroom) } else { 0.0 })
    }
}

fn round_up(number: f64) -> f64 {
    let exponent = number.log10().floor().max(-6.0);
    // Parsed and not multiplied, so that 0.3 does not come out as 0.30000000000000004.
    let mut round = ROUND.iter().filter_map(|digits| format!("{digits}e{exponent}").parse().ok());
    round.find(|round| *round >= number).unwrap_or(number)
}

/// The values of one field of one tool.
pub(crate) struct NumberUsage {
    kind: NumberKind,
    calls: u64,
    all: Option<Range>,
    trusted: Option<Range>,
    has_fraction: bool,
    /// A trusted run gave something else, which a condition on a number cannot decide.
    has_text: bool,
}

impl NumberUsage {
    pub(crate) fn new(kind: NumberKind) -> Self {
        Self { kind, calls: 0, all: None, trusted: None, has_fraction: false, has_text: false }
    }

    /// Takes in the values of one call.
    pub(crate) fn observe(&mut self, values: &[&Value], trust: Trust) {
        if trust == Trust::Approved {
            return;
        }
        self.calls += u64::from(values.iter().any(|value| value.is_number()));
        for value in values {
            let Some(number) = value.as_f64() else {
                let is_altered = value.as_str().is_some_and(|text| !unaltered_start(text).1);
                self.has_text |= trust == Trust::Trusted && !is_altered;
                continue;
            };
            self.has_fraction |= number.fract() != 0.0;
            self.all = Some(Range::with(self.all, number));
            if trust == Trust::Trusted {
                self.trusted = Some(Range::with(self.trusted, number));
            }
        }
    }

    /// The greatest quantity of a trusted run, for a case.
    pub(crate) fn example(&self) -> Option<Value> {
        let most = self.trusted.filter(|_| self.kind == NumberKind::Quantity)?.1;
        (most.abs() < LARGEST).then(|| json_number(most))
    }

    /// None if a range would be nonsense, or rests on too little and is not missed.
    pub(crate) fn propose(&self, tool: &str, field: &Field) -> Option<Candidate> {
        let seen @ Range(least, most) = self.all?;
        let (min_calls, headroom) = match self.kind {
            NumberKind::Quantity => (3, 1.1),
            NumberKind::Size => (5, 10.0),
            NumberKind::Unknown if !self.has_fraction && least >= SMALLEST_ID => return None,
            NumberKind::Unknown => (5, 2.0),
        };
        let rule = if self.calls < min_calls {
            Err(format!("it needs {min_calls} calls, and has {}", self.calls))
        } else if self.has_text {
            Err("some values are not numbers".into())
        } else if most.max(-least) > LARGEST || seen == Range(0.0, 0.0) {
            return None;
        } else {
            Ok(self.rule(tool, field, seen, headroom))
        };
        (rule.is_ok() || self.kind == NumberKind::Quantity)
            .then(|| Candidate { subject: format!("{tool} {field}"), rule })
    }

    fn rule(&self, tool: &str, field: &Field, seen: Range, headroom: f64) -> Rule {
        let (Range(least, most), bounds @ Range(low, high)) = (seen, seen.widened(headroom));
        let mut grounds =
            format!("`{field}` was from {least} to {most}. Rests on {}.", counted(self.calls, "call"));
        let mut flags = Vec::new();
        let trusted = self.trusted.map(|trusted| trusted.widened(headroom));
        if trusted != Some(bounds) {
            let others = match trusted {
                Some(Range(low, high)) => format!("the other runs need only {low} to {high}"),
                None => "no other run gave it".into(),
            };
            grounds += &format!(" {FLAG} did it go that far; {others}.");
            flags.push(format!("took `{field}` of {tool} from {least} to {most}; {others}"));
        }
        let when = field.condition(|number| format!("({number} < {low} || {number} > {high})"));
        Rule {
            tools: vec![tool.to_owned()],
            grounds,
            conditions: vec![("when", format!("'{when}'"))],
            action: Outcome::Hold,
            message: format!("`{field}` is outside its usual range, so a person must approve this call."),
            flags,
            breach: (vec![field.clone()], json_number(high.ceil() + 1.0)),
        }
    }
}

fn json_number(number: f64) -> Value {
    if number.fract() == 0.0 { (number as i64).into() } else { number.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bounds_are_round_and_hold_what_was_seen() {
        for (seen, expected) in [
            ((12.0, 450.0), "0 500"),
            ((100.0, 100.0), "0 150"),
            ((-3.0, 0.25), "-4 0.3"),
            ((-900.0, -1.0), "-1000 0"),
        ] {
            let Range(low, high) = Range(seen.0, seen.1).widened(1.1);
            assert_eq!(format!("{low} {high}"), expected);
        }
    }
}
