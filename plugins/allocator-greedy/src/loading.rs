//! The first step when trucks are short: every resource is loaded at once, since they share the room.
//!
//! Each incident's first floor step is loaded, the most severe first, and then the rest of each need in the usual
//! order. Trucks that cannot take all that an incident wants take the same share of each of its needs.

use wardpost_sdk::allocation::{Plan, Problem, Trucks};

use crate::ledger::floor_units;
use crate::order::{ServiceOrder, rank};

/// Halving a share this often finds it to the last bit.
const BISECTIONS: usize = 52;

/// How often the room that even shares leave is shared again among the units that still fit. The rest, by then a
/// sliver, goes to the needs that are least met.
const SHARING_ROUNDS: usize = 4;

/// What the trucks carry.
pub(crate) struct Loading<'a> {
    problem: &'a Problem,
    trucks: Trucks,
    /// By depot, then resource: the stock that is not loaded.
    left: Vec<Vec<u64>>,
    /// By incident, then resource.
    held: Vec<Vec<u64>>,
    /// By resource: lanes and their units. A lane may be listed more than once.
    cargo: Vec<Vec<(usize, u64)>>,
}

/// What an incident wants of one resource from one depot.
struct Want {
    resource: usize,
    /// What it should hold in all, and what it does.
    target: u64,
    held: u64,
    stock: u64,
}

impl Want {
    /// The units that would bring it to this share of its target, as far as stock allows.
    fn units_to(&self, share: f64) -> u64 {
        let level = if share < 1.0 { (self.target as f64 * share) as u64 } else { self.target };
        level.min(self.target).saturating_sub(self.held).min(self.stock)
    }

    fn share_held(&self) -> f64 {
        self.held as f64 / self.target as f64
    }
}

impl<'a> Loading<'a> {
    pub(crate) fn new(problem: &'a Problem, order: &ServiceOrder, trucks: Trucks) -> Self {
        let mut loading = Self {
            problem,
            trucks,
            left: problem.depots.iter().map(|depot| depot.stock.clone()).collect(),
            held: vec![vec![0; problem.resource_count]; problem.incidents.len()],
            cargo: vec![Vec::new(); problem.resource_count],
        };
        let mut by_severity = order.incidents.clone();
        by_severity.sort_by_key(|&incident| rank(problem.incidents[incident].severity));
        let floors = problem.floor_steps_pct.first().map(|&percent| (&by_severity, percent));
        for (incidents, percent) in floors.into_iter().chain([(&order.incidents, 100)]) {
            for &lane in incidents.iter().flat_map(|&incident| &order.lanes[incident]) {
                loading.fill(lane, percent);
            }
        }
        loading
    }

    pub(crate) fn introduce(&self, plan: &mut Plan) {
        let method = "Some depots' trucks cannot carry all that is wanted from them. The last room on them goes to \
                      the same share of each item that an incident needs.";
        plan.explain(None, None, method);
        if let Some(percent) = self.problem.floor_steps_pct.first() {
            let floors =
                format!("The first {percent}% of every need is loaded first, the most severe first.");
            plan.explain(None, None, floors);
        }
    }

    /// The lanes that carry `resource`, and their units.
    pub(crate) fn cargo(&self, resource: usize) -> &[(usize, u64)] {
        &self.cargo[resource]
    }

    /// The stock of `resource` that stays at each depot.
    pub(crate) fn left(&self, resource: usize) -> Vec<u64> {
        self.left.iter().map(|stock| stock[resource]).collect()
    }

    /// Brings the lane's incident as near to `percent` of each need as its depot's stock and trucks allow.
    fn fill(&mut self, lane: usize, percent: u32) {
        for _ in 0..SHARING_ROUNDS {
            let wants = self.wants(lane, percent);
            if wants.is_empty() {
                return;
            }
            let share = self.largest_share(self.problem.lanes[lane].depot, &wants);
            wants.iter().for_each(|want| self.load(lane, want.resource, want.units_to(share)));
            // Shares round down, which would leave a need of a few large units with none.
            self.wants(lane, percent).iter().for_each(|want| self.load(lane, want.resource, 1));
        }
        self.wants(lane, percent).iter().for_each(|want| self.load(lane, want.resource, want.units_to(1.0)));
    }

    /// The needs of which at least a unit can go by `lane`, the least met first.
    fn wants(&self, lane: usize, percent: u32) -> Vec<Want> {
        let (depot, incident) = (self.problem.lanes[lane].depot, self.problem.lanes[lane].incident);
        let want = |(resource, &need): (usize, &u64)| {
            let (held, stock) = (self.held[incident][resource], self.left[depot][resource]);
            let can_go = held < need && stock > 0 && self.trucks.room_for(depot, resource) > 0;
            can_go.then(|| Want { resource, target: floor_units(need, percent), held, stock })
        };
        let wants = self.problem.incidents[incident].need.iter().enumerate().filter_map(want);
        let mut wants: Vec<_> = wants.filter(|want| want.held < want.target).collect();
        wants.sort_by(|one, other| one.share_held().total_cmp(&other.share_held()));
        wants
    }

    fn largest_share(&self, depot: usize, wants: &[Want]) -> f64 {
        let fits =
            |share| self.trucks.has_room(depot, wants.iter().map(|it| (it.resource, it.units_to(share))));
        if fits(1.0) {
            return 1.0;
        }
        let (mut low, mut high) = (0.0, 1.0);
        for _ in 0..BISECTIONS {
            let middle = f64::midpoint(low, high);
            if fits(middle) { low = middle } else { high = middle }
        }
        low
    }

    fn load(&mut self, lane: usize, resource: usize, wanted: u64) {
        let route = self.problem.lanes[lane];
        let units = self.trucks.load(route.depot, resource, wanted);
        if units > 0 {
            self.left[route.depot][resource] -= units;
            self.held[route.incident][resource] += units;
            self.cargo[resource].push((lane, units));
        }
    }
}
