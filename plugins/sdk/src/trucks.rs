//! The depots' trucks, whose capacity by weight and volume all resources share.

/// The share of a capacity that is added to it, so that three loads of 0.1 kg fit in 0.3 kg although binary
/// fractions are inexact. The host allows a hundred times as much.
const ROUNDING: f64 = 1e-11;

/// The most that a depot's trucks can carry in one plan. None is no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Capacity {
    /// By weight.
    pub kg: Option<f64>,
    /// By volume.
    pub m3: Option<f64>,
}

impl Capacity {
    /// A capacity of `kg` and of `m3`.
    pub fn new(kg: Option<f64>, m3: Option<f64>) -> Self {
        Self { kg, m3 }
    }
}

/// A weight and a volume.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Load {
    /// The weight.
    pub kg: f64,
    /// The volume.
    pub m3: f64,
}

impl Load {
    /// A load of `kg` and `m3`.
    pub fn new(kg: f64, m3: f64) -> Self {
        Self { kg, m3 }
    }
}

/// The room that is left on each depot's trucks. A plan is within every capacity if all that it ships was
/// [loaded](Self::load).
///
/// ```
/// use wardpost_sdk::allocation::{Capacity, Load, Trucks};
///
/// let (water, tent) = (Load::new(1.0, 0.001), Load::new(55.0, 0.2));
/// let mut trucks = Trucks::new(vec![Capacity::new(Some(1000.0), None)], vec![water, tent]);
/// assert_eq!(trucks.load(0, 0, 800), 800);
/// assert_eq!(trucks.load(0, 1, 10), 3);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trucks {
    /// By depot.
    room: Vec<Load>,
    /// By resource.
    unit_loads: Vec<Load>,
}

impl Trucks {
    /// Empty trucks. A depot past the end of `capacities` has no limit, and a resource past the end of
    /// `unit_loads` takes no room.
    pub fn new(capacities: Vec<Capacity>, unit_loads: Vec<Load>) -> Self {
        let room = |limit: Option<f64>| limit.map_or(f64::INFINITY, |limit| limit + limit * ROUNDING);
        Self { room: capacities.iter().map(|it| Load::new(room(it.kg), room(it.m3))).collect(), unit_loads }
    }

    /// Whether any depot has a capacity.
    pub fn is_limited(&self) -> bool {
        self.room.iter().any(|room| room.kg.is_finite() || room.m3.is_finite())
    }

    /// The weight and volume of one unit of `resource`.
    pub fn unit_load(&self, resource: usize) -> Load {
        self.unit_loads.get(resource).copied().unwrap_or_default()
    }

    /// What the trucks of `depot` can still take. It is infinite where there is no limit.
    pub fn room(&self, depot: usize) -> Load {
        self.room.get(depot).copied().unwrap_or(Load::new(f64::INFINITY, f64::INFINITY))
    }

    /// How many whole units of `resource` the trucks of `depot` can still take.
    pub fn room_for(&self, depot: usize, resource: usize) -> u64 {
        let units = |room: f64, unit: f64| if unit > 0.0 { (room / unit) as u64 } else { u64::MAX };
        let (room, unit) = (self.room(depot), self.unit_load(resource));
        units(room.kg, unit.kg).min(units(room.m3, unit.m3))
    }

    /// Whether the trucks of `depot` can still take all of `cargo`, which is pairs of a resource and its units.
    pub fn has_room(&self, depot: usize, cargo: impl IntoIterator<Item = (usize, u64)>) -> bool {
        let mut total = Load::default();
        for (resource, units) in cargo {
            let unit = self.unit_load(resource);
            total.kg += unit.kg * units as f64;
            total.m3 += unit.m3 * units as f64;
        }
        total.kg <= self.room(depot).kg && total.m3 <= self.room(depot).m3
    }

    /// Loads as many of the `wanted` units of `resource` as fit at `depot`, and returns how many that was.
    #[must_use = "fewer may fit than were wanted"]
    pub fn load(&mut self, depot: usize, resource: usize, wanted: u64) -> u64 {
        let (units, unit) = (wanted.min(self.room_for(depot, resource)), self.unit_load(resource));
        if let Some(room) = self.room.get_mut(depot) {
            room.kg = (room.kg - unit.kg * units as f64).max(0.0);
            room.m3 = (room.m3 - unit.m3 * units as f64).max(0.0);
        }
        units
    }
}

/// Where a problem's trucks come from.
#[derive(Clone, Debug)]
pub(crate) enum TruckSource {
    Given(Trucks),
    /// The host is asked only when the allocator asks, so that it can tell an allocator that ignores trucks from
    /// one that miscounts.
    #[cfg(target_arch = "wasm32")]
    Host(fn() -> Trucks),
}

impl TruckSource {
    pub(crate) fn get(&self) -> Trucks {
        match self {
            Self::Given(trucks) => trucks.clone(),
            #[cfg(target_arch = "wasm32")]
            Self::Host(fetch) => fetch(),
        }
    }
}

impl Default for TruckSource {
    fn default() -> Self {
        Self::Given(Trucks::default())
    }
}

impl PartialEq for TruckSource {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

/// The host refuses a problem that holds NaN.
impl Eq for TruckSource {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimal_fractions_fill_a_capacity_exactly() {
        let mut trucks = Trucks::new(vec![Capacity::new(None, Some(0.3))], vec![Load::new(5.0, 0.1)]);
        assert!(trucks.has_room(0, [(0, 3)]) && !trucks.has_room(0, [(0, 4)]));
        assert_eq!([(); 4].map(|()| trucks.load(0, 0, 1)), [1, 1, 1, 0]);
    }

    #[test]
    fn only_what_takes_no_room_fits_a_capacity_of_nothing() {
        let loads = vec![Load::new(0.0, 2.0), Load::new(1e-9, 0.0)];
        let trucks = Trucks::new(vec![Capacity::new(Some(0.0), None), Capacity::default()], loads);
        let room = [(0, 0), (0, 1), (1, 1)].map(|(depot, resource)| trucks.room_for(depot, resource));
        assert_eq!(room, [u64::MAX, 0, u64::MAX]);
    }
}
