//! Moves a variable until another reaches a bound, and exchanges the two.

use std::mem;

use super::pricing::Entering;
use super::{Basic, Choice, Simplex, Unfinished, Unmet, Variable};
use crate::trucks::inverse::{Sparse, add};

/// A variable that moves more slowly than this is no sound pivot.
const LEAST_RATE: f64 = 1e-10;

/// Where a variable that moves is kept.
#[derive(Clone, Copy)]
enum Place {
    Entering,
    Basis(usize),
    KeyOf(usize),
}

/// A variable that moves with the entering one.
#[derive(Clone, Copy)]
struct Move {
    place: Place,
    variable: Variable,
    value: f64,
    /// Its change for each unit of the step.
    rate: f64,
}

impl Simplex {
    /// A variable's column in the program, less that of its need's key.
    fn column(&self, variable: Variable) -> Sparse {
        let (need, choice) = match variable {
            Variable::Slack(row) => return vec![(row, 1.0)],
            Variable::Of { need, choice } => (need, choice),
        };
        let mut column = Sparse::with_capacity(6);
        for (choice, sign) in [(choice, 1.0), (self.needs[need].key, -1.0)] {
            if let Choice::Route(route) = choice {
                let source = route.source as usize;
                column.push((source, sign));
                column
                    .extend(self.sources[source].capacities.iter().map(|&(row, entry)| (row, sign * entry)));
            }
        }
        column
    }

    /// A variable's column in terms of the basis.
    fn product(&mut self, variable: Variable) -> Sparse {
        let column = self.column(variable);
        self.work += ((column.len() + 2) * self.basis.len()) as u64;
        self.inverse.times(&column)
    }

    fn upper_bound(&self, variable: Variable) -> f64 {
        match variable {
            Variable::Of { need, choice: Choice::Unmet } => self.needs[need].slice,
            _ => f64::INFINITY,
        }
    }

    /// Every variable that moves, the entering one first.
    fn moves(&self, Entering { variable, gain }: Entering, product: &Sparse) -> Vec<Move> {
        let (value, sign) = if gain > 0.0 { (0.0, 1.0) } else { (self.upper_bound(variable), -1.0) };
        let mut moves = Vec::with_capacity(2 * product.len() + 2);
        moves.push(Move { place: Place::Entering, variable, value, rate: sign });
        moves.extend(product.iter().map(|&(position, entry)| {
            let Basic { variable, value } = self.basis[position];
            Move { place: Place::Basis(position), variable, value, rate: -sign * entry }
        }));
        let key_rate = |it: &Move| match it.variable {
            Variable::Of { need, .. } => Some((need, -it.rate)),
            Variable::Slack(_) => None,
        };
        let mut key_rates: Sparse = moves.iter().filter_map(key_rate).collect();
        key_rates.sort_unstable_by_key(|&(need, _)| need);
        moves.extend(key_rates.chunk_by(|one, other| one.0 == other.0).map(|rates| {
            let (need, rate) = (rates[0].0, rates.iter().fold(0.0, |sum, &(_, rate)| add(sum, rate)));
            let variable = Variable::Of { need, choice: self.needs[need].key };
            Move { place: Place::KeyOf(need), variable, value: self.needs[need].key_value, rate }
        }));
        moves
    }

    /// The step at which a variable first reaches a bound, and that variable. Of equals, the fastest is soundest.
    fn ratio_test(&self, moves: &[Move]) -> Option<(f64, Move)> {
        let steps = moves.iter().filter(|it| it.rate.abs() > LEAST_RATE).map(|&it| {
            let room = if it.rate < 0.0 { it.value } else { self.upper_bound(it.variable) - it.value };
            (if room > 0.0 { room / it.rate.abs() } else { 0.0 }, it)
        });
        let first = steps.min_by(|one, other| {
            one.0.total_cmp(&other.0).then_with(|| other.1.rate.abs().total_cmp(&one.1.rate.abs()))
        });
        first.filter(|(step, _)| step.is_finite())
    }

    pub(super) fn enter(&mut self, entering: Entering) -> Result<(), Unfinished> {
        let mut product = self.product(entering.variable);
        let moves = self.moves(entering, &product);
        let (step, leaving) = self.ratio_test(&moves).ok_or(Unfinished)?;
        self.work += 40 * moves.len() as u64;
        let mut entered = Basic { variable: entering.variable, value: 0.0 };
        for Move { place, value, rate, .. } in moves {
            *match place {
                Place::Entering => &mut entered.value,
                Place::Basis(position) => &mut self.basis[position].value,
                Place::KeyOf(need) => &mut self.needs[need].key_value,
            } = add(value, step * rate);
        }
        self.set_unmet(entering.variable, Unmet::Basic);
        self.set_unmet(leaving.variable, if leaving.rate < 0.0 { Unmet::Nothing } else { Unmet::Everything });

        let position = match leaving.place {
            Place::Entering => return Ok(()),
            Place::Basis(position) => position,
            Place::KeyOf(need) => {
                let Some(position) = self.exchange_key(need) else {
                    // Nothing else of this need moves, so the entering variable is its own.
                    self.set_key(entered);
                    return Ok(());
                };
                product = self.product(entering.variable);
                position
            }
        };
        let pivot = *product.iter().find(|entry| entry.0 == position).ok_or(Unfinished)?;
        let new_row = self.pivot(&product, pivot);
        self.basis[position] = entered;
        self.update_prices(entering, &new_row);
        Ok(())
    }

    fn pivot(&mut self, product: &Sparse, pivot: (usize, f64)) -> Sparse {
        let new_row = self.inverse.pivot(product, pivot);
        self.work += (12 * self.basis.len() + 2 * product.len() * new_row.len()) as u64;
        self.updates += 1;
        new_row
    }

    fn set_unmet(&mut self, variable: Variable, unmet: Unmet) {
        if let Variable::Of { need, choice: Choice::Unmet } = variable {
            self.needs[need].unmet = unmet;
        }
    }

    fn set_key(&mut self, Basic { variable, value }: Basic) {
        if let Variable::Of { need, choice } = variable {
            (self.needs[need].key, self.needs[need].key_value) = (choice, value);
        }
    }

    /// Makes another of a need's basic variables its key, if it has one. Returns the position of the old key.
    fn exchange_key(&mut self, need: usize) -> Option<usize> {
        let is_own = |it: &Basic| matches!(it.variable, Variable::Of { need: own, .. } if own == need);
        let positions: Vec<_> = (0..self.basis.len()).filter(|&it| is_own(&self.basis[it])).collect();
        let position = *positions.first()?;
        let variable = Variable::Of { need, choice: self.needs[need].key };
        let new_key =
            mem::replace(&mut self.basis[position], Basic { variable, value: self.needs[need].key_value });
        self.set_key(new_key);
        self.inverse.rebase(&positions);
        self.work += 8 * self.basis.len() as u64;
        Some(position)
    }

    /// Gauss-Jordan elimination with partial pivoting. A slack goes to the position of its own row.
    pub(super) fn rebuild_inverse(&mut self) -> Result<(), Unfinished> {
        self.inverse.reset();
        let (mut placed, mut waiting) = (vec![None; self.basis.len()], Vec::new());
        for &basic in &self.basis {
            match basic.variable {
                Variable::Slack(row) => placed[row] = Some(basic),
                Variable::Of { .. } => waiting.push(basic),
            }
        }
        for basic in waiting {
            let product = self.product(basic.variable);
            let free = product.iter().filter(|entry| placed[entry.0].is_none());
            let pivot = *free.max_by(|one, other| one.1.abs().total_cmp(&other.1.abs())).ok_or(Unfinished)?;
            self.pivot(&product, pivot);
            placed[pivot.0] = Some(basic);
        }
        (self.basis, self.updates) = (placed.into_iter().flatten().collect(), 0);
        Ok(())
    }
}
