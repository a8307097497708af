//! A budget, of calls or of the sum of an amount, that must be spent before a rule applies.

use wardpost_sdk::{Action, Rejection, Window};

use crate::expression::{Expression, Kind, Number};
use crate::facts::CallFacts;
use crate::settings::{LimitSettings, Per, Phase, RuleIndex};

/// Amounts are counted in millionths, and the host's counters have 63 bits.
const MAX_SUM: f64 = 9e12;

/// A rule's `limit`.
pub(crate) struct Limit {
    measure: Measure,
    per: Per,
    window: Window,
}

enum Measure {
    Calls(u64),
    Sum { amount: Box<Expression>, max: f64, max_millionths: u64 },
}

impl Limit {
    pub(crate) fn new(
        settings: &LimitSettings,
        action: Action,
        rule_index: RuleIndex,
    ) -> Result<Self, Rejection> {
        let window = match (settings.per, settings.seconds) {
            (Per::Run, None) => Ok(Window::Run),
            (Per::Run, Some(_)) => Err((
                "limit/seconds",
                "a limit per run lasts as long as the run; remove `seconds`, or write `per = \"agent\"`",
            )),
            (_, Some(seconds @ 1..)) => Ok(Window::Seconds(seconds)),
            (_, Some(0)) => Err(("limit/seconds", "`seconds` must be at least 1")),
            (Per::Agent, None) => Err(("limit", "a limit per agent needs a period; add `seconds = 60`, say")),
            (Per::All, None) => {
                Err(("limit", "a limit for all agents needs a period; add `seconds = 86400`, say"))
            }
        };
        Ok(Self {
            measure: Measure::new(settings, action, rule_index)?,
            per: settings.per,
            window: window.map_err(|(key, fault)| rule_index.reject(key, fault))?,
        })
    }

    /// Counts the call against the budget of the rule `name`, unless that would overspend it. Fails with the reason if
    /// the call has no amount that can be counted.
    pub(crate) fn admits(&self, name: &str, facts: &CallFacts) -> Result<bool, String> {
        // Quoting keeps two different pairs of rule and agent from sharing a key.
        let key = match self.per {
            Per::Agent => format!("{name:?} {}", facts.agent()),
            Per::Run | Per::All => format!("{name:?}"),
        };
        match &self.measure {
            Measure::Calls(calls) => Ok(facts.call.reserve(&key, *calls, self.window)),
            Measure::Sum { amount, max_millionths, .. } => {
                let number = amount.number(facts)?;
                if number.is_negative() {
                    return Err(format!("`{:.60}` is negative", amount.source));
                }
                // A rule that is changed from `calls` to `sum` must not take over the old count.
                let reserve =
                    |it| facts.call.reserve_amount(&format!("sum {key}"), it, *max_millionths, self.window);
                Ok(number.millionths().is_some_and(reserve))
            }
        }
    }

    /// Whether it lets any call go on to the next rule.
    pub(crate) fn admits_any(&self) -> bool {
        !matches!(self.measure, Measure::Calls(0))
    }

    pub(crate) fn amount(&self) -> Option<&Expression> {
        match &self.measure {
            Measure::Calls(_) => None,
            Measure::Sum { amount, .. } => Some(amount),
        }
    }

    /// Completes "The rule allows only …".
    pub(crate) fn describe(&self) -> String {
        let most = match &self.measure {
            Measure::Calls(1) => "1 such call".into(),
            Measure::Calls(calls) => format!("{calls} such calls"),
            Measure::Sum { amount, max, .. } => format!("a total of {max} for `{:.60}`", amount.source),
        };
        match (self.window, self.per) {
            (Window::Seconds(seconds), Per::All) => {
                format!("{most} in {seconds} s, from all agents together")
            }
            (Window::Seconds(seconds), _) => format!("{most} in {seconds} s"),
            _ => format!("{most} in a run"),
        }
    }
}

impl Measure {
    fn new(settings: &LimitSettings, action: Action, rule_index: RuleIndex) -> Result<Self, Rejection> {
        let (key, fault) = match (settings.calls, &settings.sum, settings.max) {
            (Some(calls), None, None) => return Ok(Self::Calls(calls)),
            (None, Some(_), Some(_)) if action == Action::Allow => {
                ("action", "a rule applies to what goes over its limit; write `deny`, `hold` or `alert`")
            }
            (None, Some(sum), Some(max)) => match Number::from(max).millionths() {
                Some(max_millionths) if max <= MAX_SUM => {
                    let amount = Expression::new(sum, Kind::Number, Phase::Call);
                    let amount =
                        amount.map_err(|it| rule_index.reject_inside("limit/sum", it.offset, &it.message))?;
                    return Ok(Self::Sum { amount: Box::new(amount), max, max_millionths });
                }
                _ => (
                    "limit/max",
                    "`max` must be from 0 to 9e12; for more, count in larger units by dividing in `sum`",
                ),
            },
            (Some(_), Some(_), _) => ("limit/calls", "a limit has `calls` or `sum`; write a rule for each"),
            (_, None, Some(_)) => {
                ("limit/max", "`max` goes with `sum`; add `sum = \"args.amount\"`, or write only `calls`")
            }
            (None, Some(_), None) => {
                ("limit", "`sum` needs the most that it may reach; add `max = 2000`, say")
            }
            (None, None, None) => ("limit", "the limit counts nothing; add `calls`, or `sum` and `max`"),
        };
        Err(rule_index.reject(key, fault))
    }
}
