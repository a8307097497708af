//! The primal simplex method with generalised upper bounds (Dantzig and Van Slyke), for one objective after another.
//!
//! Each need is an equation: what its routes carry, plus what is unmet of its latest slice, is what it has asked for
//! so far. One of those variables, the key, is worked out from the others, so the basis has a row only for each stock
//! and capacity, however many incidents there are. A general solver has one for each need as well.
//!
//! After each objective, every variable whose change would worsen it is fixed. The next starts from the same basis,
//! and cannot undo it.

mod pivoting;
mod pricing;

use super::inverse::{Inverse, Sparse};

/// The limit on arithmetic, in operations of a nanosecond or two. It leaves most of a minute for the flows.
const MAX_WORK: u64 = 10_000_000_000;

/// The limit on pivots for one objective, per need and row. It is there to end a cycle.
const MAX_PIVOTS: usize = 100;

/// The inverse is rebuilt after this many updates per row, which clears their rounding errors.
const UPDATES_PER_REBUILD: usize = 8;

/// The method ran out of work or of precision. Its solution so far is still feasible.
pub(super) struct Unfinished;

/// A depot's stock of one resource. Its index is also that of its row.
#[derive(Default)]
pub(super) struct Source {
    /// Its entries in the rows of its depot's capacities.
    pub(super) capacities: Sparse,
}

/// A way to serve a need.
#[derive(Clone, Copy)]
pub(super) struct Route {
    pub(super) source: u32,
    pub(super) km: u32,
}

/// One of a need's variables.
#[derive(Clone, Copy)]
enum Choice {
    Route(Route),
    Unmet,
}

#[derive(Clone, Copy)]
enum Variable {
    /// What is unused of this row's limit.
    Slack(usize),
    Of {
        need: usize,
        choice: Choice,
    },
}

/// Where the unmet part of a slice stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unmet {
    /// In the basis, or the key.
    Basic,
    Nothing,
    Everything,
    /// At either bound, for good.
    Fixed,
}

/// One incident's need for one resource.
struct Need {
    /// Those that are not fixed at zero, nearest first.
    routes: Vec<Route>,
    key: Choice,
    key_value: f64,
    /// The size of its latest slice, and zero before the first.
    slice: f64,
    unmet: Unmet,
    /// 1 while its latest slice is in the rank being served, and else 0.
    unmet_cost: f64,
    /// Whether a further slice could only be served at the cost of an earlier rank.
    is_capped: bool,
}

/// A variable in the basis.
#[derive(Clone, Copy)]
struct Basic {
    variable: Variable,
    value: f64,
}

/// A program and its solution so far.
pub(super) struct Simplex {
    sources: Vec<Source>,
    needs: Vec<Need>,
    /// The needs that have a slice, and the place in them where the search for a pivot goes on.
    active: Vec<usize>,
    cursor: usize,
    basis: Vec<Basic>,
    inverse: Inverse,
    /// By row: what one more unit of its limit would save.
    prices: Vec<f64>,
    /// By source: the price of all that a unit from it uses up.
    source_prices: Vec<f64>,
    /// By row: whether its slack is fixed at zero.
    is_tight: Vec<bool>,
    /// 1 while travel is the objective, and else 0.
    km_cost: f64,
    /// Of the inverse, since it was rebuilt.
    updates: usize,
    work: u64,
}

impl Simplex {
    /// Starts with nothing shipped. `limits` has one for each row, and `routes` those of each need.
    pub(super) fn new(
        sources: Vec<Source>,
        limits: &[f64],
        routes: impl Iterator<Item = Vec<Route>>,
    ) -> Self {
        let need = |routes| Need {
            routes,
            key: Choice::Unmet,
            key_value: 0.0,
            slice: 0.0,
            unmet: Unmet::Basic,
            unmet_cost: 0.0,
            is_capped: false,
        };
        let slack = |(row, &value)| Basic { variable: Variable::Slack(row), value };
        Self {
            needs: routes.map(need).collect(),
            active: Vec::new(),
            cursor: 0,
            basis: limits.iter().enumerate().map(slack).collect(),
            inverse: Inverse::identity(limits.len()),
            prices: vec![0.0; limits.len()],
            source_prices: vec![0.0; sources.len()],
            is_tight: vec![false; limits.len()],
            sources,
            km_cost: 0.0,
            updates: 0,
            work: 0,
        }
    }

    /// Serves as much as possible of one rank, whose `slices` are each a need and a size.
    pub(super) fn serve(&mut self, slices: impl Iterator<Item = (usize, f64)>) -> Result<(), Unfinished> {
        let mut is_any_open = false;
        for (index, size) in slices {
            let need = &mut self.needs[index];
            if need.is_capped || need.routes.is_empty() {
                continue;
            }
            if need.slice == 0.0 {
                need.key_value = size;
                self.active.push(index);
            } else {
                need.unmet = Unmet::Everything;
            }
            (need.slice, need.unmet_cost, is_any_open) = (size, 1.0, true);
        }
        if is_any_open {
            self.optimise()?;
            self.fix_objective();
        }
        Ok(())
    }

    /// Travels as little as possible, and leaves each rank with what it has.
    pub(super) fn shorten_routes(&mut self) -> Result<(), Unfinished> {
        self.km_cost = 1.0;
        self.optimise()
    }

    /// By source.
    pub(super) fn shipped(&self) -> Vec<f64> {
        let keys = self.needs.iter().map(|need| (need.key, need.key_value));
        let others = self.basis.iter().filter_map(|basic| match basic.variable {
            Variable::Of { choice, .. } => Some((choice, basic.value)),
            Variable::Slack(_) => None,
        });
        let mut shipped = vec![0.0; self.sources.len()];
        for (choice, value) in keys.chain(others) {
            if let Choice::Route(route) = choice {
                shipped[route.source as usize] += value;
            }
        }
        shipped
    }

    fn optimise(&mut self) -> Result<(), Unfinished> {
        self.compute_prices();
        for _ in 0..MAX_PIVOTS * (self.active.len() + self.basis.len()) {
            let Some(entering) = self.find_entering() else { return Ok(()) };
            self.enter(entering)?;
            if self.updates > UPDATES_PER_REBUILD * self.basis.len() {
                self.rebuild_inverse()?;
                self.compute_prices();
            }
            if self.work > MAX_WORK {
                break;
            }
        }
        Err(Unfinished)
    }
}
