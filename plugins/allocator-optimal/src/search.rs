//! The bookkeeping of Dijkstra's search over the depots. Few are ever worth reaching, so it needs no heap.

const UNREACHED: (i64, u32) = (i64::MAX, 0);

/// How a depot was reached.
#[derive(Clone, Copy)]
pub(crate) enum Via {
    /// By this lane to the incident being served.
    Lane(usize),
    /// By taking over a delivery of this depot.
    Depot(usize),
}

/// Where a chain finds its units.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    Stock { depot: usize },
    Displaced { lane: usize },
}

/// The state of one shortest-path search.
pub(crate) struct Search {
    /// Cost, then handovers. Preferring short chains among equals keeps the number of chains independent of
    /// the quantities, as in Edmonds and Karp's method.
    distances: Vec<(i64, u32)>,
    via: Vec<Via>,
    /// The depots that were reached and are not yet settled.
    frontier: Vec<usize>,
    settled: Vec<usize>,
    /// The cheapest end so far, and the cost that another must beat.
    source: Option<Source>,
    least: i64,
}

impl Search {
    pub(crate) fn new(depots: usize) -> Self {
        let (distances, via) = (vec![UNREACHED; depots], vec![Via::Lane(0); depots]);
        Self { distances, via, frontier: Vec::new(), settled: Vec::new(), source: None, least: 0 }
    }

    /// Only a chain that costs less than `limit` will do.
    pub(crate) fn restart(&mut self, limit: i64) {
        (self.source, self.least) = (None, limit);
    }

    pub(crate) fn consider(&mut self, source: Source, cost: i64) {
        if cost < self.least {
            (self.source, self.least) = (Some(source), cost);
        }
    }

    /// A chain ends at a depot that has stock `left`, and may go on from any other.
    #[inline(always)]
    pub(crate) fn reach(&mut self, depot: usize, cost: i64, handovers: u32, via: Via, left: &[u64]) {
        if cost >= self.least || (cost, handovers) >= self.distances[depot] {
            return;
        }
        self.via[depot] = via;
        if left[depot] > 0 {
            self.consider(Source::Stock { depot }, cost);
        } else if std::mem::replace(&mut self.distances[depot], (cost, handovers)) == UNREACHED {
            self.frontier.push(depot);
        }
    }

    /// Settles the nearest depot, if it could lead to a cheaper end, and gives it with its cost and handovers.
    pub(crate) fn settle(&mut self) -> Option<(usize, i64, u32)> {
        let distances = self.frontier.iter().map(|&depot| self.distances[depot]);
        let (place, (cost, handovers)) = distances.enumerate().min_by_key(|&(_, distance)| distance)?;
        (cost < self.least).then(|| {
            let depot = self.frontier.swap_remove(place);
            self.settled.push(depot);
            (depot, cost, handovers)
        })
    }

    /// Gives the cheapest end, and raises `prices` until the chain to it is as cheap as going direct.
    pub(crate) fn finish(&mut self, prices: &mut [i64]) -> Option<Source> {
        self.settled.iter().for_each(|&depot| prices[depot] += self.least - self.distances[depot].0);
        self.settled
            .drain(..)
            .chain(self.frontier.drain(..))
            .for_each(|depot| self.distances[depot] = UNREACHED);
        self.source
    }

    pub(crate) fn via(&self, depot: usize) -> Via {
        self.via[depot]
    }
}
