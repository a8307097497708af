//! Works out what each incident still holds of its deliveries, and passes a surplus on to where its people are now
//! counted: under another hazard at the same place, or at a place inside its own.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use wardpost_model::logistics::Problem;

use super::context::Context;
use super::items::ItemMatch;
use super::matching::Matched;
use crate::Extent;

/// What one incident has had of one item.
#[derive(Default)]
pub(super) struct Holding {
    /// All that was delivered, with the surpluses that it took and without those that it passed on.
    pub(super) received: f64,
    /// What is not used up.
    pub(super) left: f64,
    /// How many days ago `left` was true.
    age: u32,
}

/// What one incident got of one item on one day.
#[derive(Default)]
struct Arrival {
    amount: f64,
    /// How much of that was addressed to the incident's place as a whole, and so may be anywhere inside it.
    unlocated: f64,
}

/// What the deliveries come to today.
pub(super) struct Holdings {
    /// By incident and item.
    pub(super) held: BTreeMap<(usize, usize), Holding>,
    /// The incidents that passed on a surplus, each with one that took some.
    pub(super) transfers: BTreeSet<(usize, usize)>,
}

struct Ledger<'a> {
    context: &'a Context<'a>,
    /// The needs before any delivery.
    problem: &'a Problem,
    holdings: Holdings,
}

impl Holdings {
    pub(super) fn of<'a>(
        arrived: impl Iterator<Item = &'a Matched>,
        context: &Context<'_>,
        problem: &Problem,
    ) -> Self {
        let mut days = BTreeMap::<_, BTreeMap<usize, Arrival>>::new();
        for row in arrived {
            let (Some(incident), &ItemMatch::Found(item, _)) = (row.incident, &row.item) else { continue };
            let age = if context.is_consumed(item) { context.age(row.record.date) } else { 0 };
            let arrival = days.entry((item, Reverse(age))).or_default().entry(incident).or_default();
            arrival.amount += row.amount;
            arrival.unlocated += if row.inner_place.is_none() { row.amount } else { 0.0 };
        }
        let (mut by_site, mut inside) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        for index in 0..context.incidents.len() {
            by_site.entry(context.site(index)).or_default().push(index);
        }
        let holdings = Self { held: BTreeMap::new(), transfers: BTreeSet::new() };
        let mut ledger = Ledger { context, problem, holdings };
        // A surplus moves on the day that it arrived, so that the people who had it also use it up.
        for ((item, Reverse(age)), arrivals) in days {
            for (&incident, arrival) in &arrivals {
                ledger.add(incident, item, age, arrival.amount);
            }
            for (&from, arrival) in &arrivals {
                let surplus = (-ledger.shortfall(from, item, age)).min(arrival.amount);
                if surplus > 0.0 {
                    let rest =
                        surplus - ledger.pass_on(from, &by_site[context.site(from)], item, age, surplus);
                    let inner = inside.entry(from).or_insert_with(|| incidents_inside(from, context));
                    ledger.pass_on(from, inner, item, age, rest.min(arrival.unlocated));
                }
            }
        }
        for (incident, item) in Vec::from_iter(ledger.holdings.held.keys().copied()) {
            ledger.holding(incident, item, 0);
        }
        ledger.holdings.held.retain(|_, holding| holding.received > 0.0);
        ledger.holdings
    }
}

fn incidents_inside(outer: usize, context: &Context<'_>) -> Vec<usize> {
    let (incidents, place) = (context.incidents, &context.incidents[outer].place);
    // The planner takes no people off a town's count, so none have moved out of it.
    if place.extent == Extent::Town {
        return Vec::new();
    }
    (0..incidents.len()).filter(|&index| place.contains(&incidents[index].place)).collect()
}

impl Ledger<'_> {
    /// An incident's holding as it was `age` days ago. Calls go from the oldest day to the newest. Days without any
    /// use up none.
    fn holding(&mut self, incident: usize, item: usize, age: u32) -> &mut Holding {
        let Context { incidents, people, items, days, .. } = self.context;
        let people = people[incident].number().unwrap_or(0);
        let daily_use = items[item].daily_use(people, incidents[incident].household_size, *days);
        let holding = self.holdings.held.entry((incident, item)).or_default();
        holding.left = (holding.left - daily_use * f64::from(holding.age.saturating_sub(age))).max(0.0);
        holding.age = age;
        holding
    }

    fn add(&mut self, incident: usize, item: usize, age: u32, amount: f64) {
        let holding = self.holding(incident, item, age);
        holding.received += amount;
        holding.left += amount;
    }

    /// How much less than its need an incident held. A surplus is negative.
    fn shortfall(&mut self, incident: usize, item: usize, age: u32) -> f64 {
        self.problem.incidents[incident].need[item] as f64 - self.holding(incident, item, age).left
    }

    /// Shares `surplus` among `recipients` in proportion to what they lack, and returns how much they took.
    fn pass_on(&mut self, from: usize, recipients: &[usize], item: usize, age: u32, surplus: f64) -> f64 {
        let shortfalls = recipients.iter().map(|&to| (to, self.shortfall(to, item, age)));
        let shortfalls: Vec<_> = shortfalls.filter(|(_, lacking)| *lacking > 0.0).collect();
        let total: f64 = shortfalls.iter().map(|(_, lacking)| lacking).sum();
        let taken = surplus.min(total);
        if taken <= 0.0 {
            return 0.0;
        }
        for (to, lacking) in shortfalls {
            self.add(to, item, age, taken * (lacking / total));
            self.holdings.transfers.insert((from, to));
        }
        self.add(from, item, age, -taken);
        taken
    }
}
