//! Keeps the prices of the rows, and by them finds a variable that would improve the objective.

use super::{Choice, Need, Simplex, Unmet, Variable};
use crate::trucks::inverse::{Sparse, add};

/// A difference of prices below this is taken for an error of rounding.
const TOLERANCE: f64 = 1e-10;

/// How many needs are compared for each pivot, at least. More give better pivots, and take longer.
const BLOCK: usize = 32;

/// A variable that would improve the objective.
#[derive(Clone, Copy)]
pub(super) struct Entering {
    pub(super) variable: Variable,
    /// What the objective gains for each unit that it rises. It is negative if the variable should fall.
    pub(super) gain: f64,
}

impl Simplex {
    fn cost(&self, need: &Need, choice: Choice) -> f64 {
        match choice {
            Choice::Route(route) => self.km_cost * f64::from(route.km),
            Choice::Unmet => need.unmet_cost,
        }
    }

    /// Its cost, with the price of the stock and room that it uses up.
    fn price(&self, need: &Need, choice: Choice) -> f64 {
        match choice {
            Choice::Route(route) => self.cost(need, choice) + self.source_prices[route.source as usize],
            Choice::Unmet => self.cost(need, choice),
        }
    }

    pub(super) fn compute_prices(&mut self) {
        let cost = |variable| match variable {
            Variable::Slack(_) => 0.0,
            Variable::Of { need, choice } => {
                let need = &self.needs[need];
                self.cost(need, choice) - self.cost(need, need.key)
            }
        };
        let costs = self.basis.iter().map(|basic| cost(basic.variable)).enumerate();
        let costs: Sparse = costs.filter(|&(_, cost)| cost != 0.0).collect();
        for (row, price) in self.prices.iter_mut().enumerate() {
            let column = self.inverse.column(row);
            *price = costs.iter().fold(0.0, |sum, &(position, cost)| add(sum, -cost * column[position]));
        }
        self.work += (costs.len() * self.prices.len()) as u64;
        self.price_sources();
    }

    /// `new_row` is the inverse's row at the position that `entering` took.
    pub(super) fn update_prices(&mut self, entering: Entering, new_row: &Sparse) {
        for &(row, entry) in new_row {
            self.prices[row] = add(self.prices[row], entering.gain * entry);
        }
        self.price_sources();
    }

    fn price_sources(&mut self) {
        for (index, (price, source)) in self.source_prices.iter_mut().zip(&self.sources).enumerate() {
            let room = source.capacities.iter().map(|&(row, entry)| self.prices[row] * entry);
            *price = room.fold(self.prices[index], add);
        }
    }

    /// The best of the slacks and of the next block of needs that has any. None if the objective is at its optimum.
    pub(super) fn find_entering(&mut self) -> Option<Entering> {
        let (mut best, mut largest) = (None, TOLERANCE);
        for (row, &price) in self.prices.iter().enumerate() {
            if -price > largest && !self.is_tight[row] {
                (best, largest) = (Some(Entering { variable: Variable::Slack(row), gain: -price }), -price);
            }
        }
        for seen in 0..self.active.len() {
            if seen >= BLOCK && best.is_some() {
                break;
            }
            self.cursor = (self.cursor + 1) % self.active.len();
            let index = self.active[self.cursor];
            let need = &self.needs[index];
            let key_price = self.price(need, need.key);
            let mut consider = |choice, sign: f64| {
                let price = self.price(need, choice);
                if sign * (key_price - price) > largest && add(key_price, -price) != 0.0 {
                    let variable = Variable::Of { need: index, choice };
                    let gain = key_price - price;
                    (best, largest) = (Some(Entering { variable, gain }), gain.abs());
                }
            };
            match need.unmet {
                Unmet::Nothing => consider(Choice::Unmet, 1.0),
                Unmet::Everything => consider(Choice::Unmet, -1.0),
                Unmet::Basic | Unmet::Fixed => {}
            }
            need.routes.iter().for_each(|&route| consider(Choice::Route(route), 1.0));
            self.work += 2 * need.routes.len() as u64 + 8;
        }
        best
    }

    /// Fixes each variable that cannot move without worsening the rank just served, and clears that rank's costs.
    pub(super) fn fix_objective(&mut self) {
        let differ = |one: f64, other: f64| add(one, -other).abs() > TOLERANCE;
        for (is_tight, &price) in self.is_tight.iter_mut().zip(&self.prices) {
            *is_tight |= price > TOLERANCE;
        }
        for index in 0..self.needs.len() {
            let key_price = self.price(&self.needs[index], self.needs[index].key);
            let need = &mut self.needs[index];
            self.work += 2 * need.routes.len() as u64 + 8;
            need.routes.retain(|route| !differ(self.source_prices[route.source as usize], key_price));
            if need.unmet != Unmet::Basic && differ(need.unmet_cost, key_price) {
                need.unmet = Unmet::Fixed;
            }
            need.is_capped |= key_price > TOLERANCE;
            need.unmet_cost = 0.0;
        }
    }
}
