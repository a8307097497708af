//! What `allocate` and `plan` share: from admitted incidents to a plan on the disk and in the audit log.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use clap::value_parser;
use jiff::Timestamp;
use wardpost_crisis::plan::{DispatchPlan, Folder, PlanInputs};
use wardpost_crisis::verified::{Admitted, PublicKey, Signer};
use wardpost_crisis::{Allocator, Gazetteer, History, PlanSettings, StockCounted, Supplies, SupplyFiles};
use wardpost_model::config::PluginSource;
use wardpost_store::{Location, Store};

use super::solve::AllocatorArgument;
use crate::config_file::ConfigFile;
use crate::failure::Failure;

/// The default period to supply: as long as a token lasts. By then there are newer reports, and a newer plan.
const DAYS: u32 = 3;
/// The default range: a day or two by road or sea, which spans most island nations.
const RANGE_KM: u32 = 1000;
/// The default starter allotment: twenty households, which is a first truckload and takes little from counted needs.
const STARTER_PEOPLE: u32 = 100;
/// Everyone gets a fifth of their need, in four rounds, before anyone gets more.
const FLOOR_STEPS_PCT: [u32; 4] = [5, 10, 15, 20];

#[derive(clap::Args)]
#[command(next_help_heading = "Allocating")]
pub(super) struct AllocationArguments {
    /// What each depot holds; at its plainest, the columns depot,lat,lon,item,quantity
    #[arg(long, value_name = "FILE")]
    stock: PathBuf,
    /// Where the depots are, if the stock file does not say
    #[arg(long, value_name = "FILE")]
    depots: Option<PathBuf>,
    /// Distances from depots to places [default: straight lines]
    #[arg(long, value_name = "FILE")]
    distances: Option<PathBuf>,
    /// How much of each item a person needs, and what it weighs; repeatable [default: the Sphere standards]
    #[arg(long, value_name = "FILE")]
    factors: Vec<PathBuf>,
    /// Each depot's trucks: the columns depot,trucks, one truck's kg or tonnes and m3, and perhaps trips
    /// [default: no limit]
    #[arg(long, value_name = "FILE")]
    trucks: Option<PathBuf>,
    /// An earlier plan.csv or plan.json, or a list of place,item,quantity, to take off the need; repeatable
    #[arg(long, value_name = "FILE")]
    delivered: Vec<PathBuf>,
    /// Whether the stock was counted `before` or `after` the --delivered shipments left; if before, they come off it
    #[arg(long, value_name = "WHEN", default_value = "after")]
    stock_counted: StockCounted,
    /// The least number of people to plan for where there are harm or needs but no head count; 0 for none
    #[arg(long, value_name = "N", default_value_t = STARTER_PEOPLE)]
    starter_people: u32,
    /// How many days to supply
    #[arg(long, value_name = "N", default_value_t = DAYS, value_parser = value_parser!(u32).range(1..))]
    days: u32,
    /// The longest straight line that counts as a lane
    #[arg(long, value_name = "N", default_value_t = RANGE_KM)]
    range_km: u32,
    #[command(flatten)]
    allocator: AllocatorArgument,
    /// The folder for plan.html, plan.json, plan.csv, plan.geojson, pick-lists.html and overrides.csv
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

/// Loads the gazetteer, which is slow and seldom needed.
type LazyGazetteer<'a> = &'a dyn Fn() -> Result<Arc<Gazetteer>, String>;

/// Turns verified incidents into a published plan, with loaded supplies and an allocator.
pub(super) struct Executor<'a> {
    gazetteer: LazyGazetteer<'a>,
    supplies: Supplies,
    history: History,
    settings: PlanSettings,
    allocator: Allocator,
    out: PathBuf,
    store: Location,
}

/// The outcome of a plan that has been recorded and written.
#[must_use]
pub(super) struct PublishedPlan {
    hard_stops: usize,
}

/// The key of this machine's planner.
pub(super) fn own_key(config: &ConfigFile) -> Result<PublicKey, Failure> {
    Ok(Signer::open(&config.state_folder()?).map_err(Failure::job)?.public_key())
}

impl AllocationArguments {
    /// The files that [`Self::executor`] reads, apart from the configuration and from those that the plan
    /// replaces, which would set off a plan for ever.
    pub(super) fn files(&self, config: &ConfigFile) -> Vec<PathBuf> {
        let allocator = match self.allocator.source(config) {
            Ok(PluginSource::File(path)) => Some(path),
            Ok(PluginSource::Builtin(_)) | Err(_) => None,
        };
        let tables = [&self.depots, &self.distances, &self.trucks].into_iter().flatten().chain(&self.factors);
        let delivered = self.delivered.iter().filter(|file| !History::is_replaced(file, &self.out));
        tables.chain(delivered).chain([&self.stock]).cloned().chain(allocator).collect()
    }

    /// Reads the files. `is_watching` says that this process has written a plan to the folder already.
    pub(super) async fn executor<'a>(
        &self,
        config: &ConfigFile,
        gazetteer: LazyGazetteer<'a>,
        is_watching: bool,
    ) -> Result<Executor<'a>, Failure> {
        let files = SupplyFiles {
            stock: self.stock.clone(),
            depots: self.depots.clone(),
            distances: self.distances.clone(),
            factors: self.factors.clone(),
            trucks: self.trucks.clone(),
        };
        Ok(Executor {
            supplies: Supplies::load(&files, gazetteer).map_err(Failure::input)?,
            history: History::read(&self.delivered, &self.out, is_watching).map_err(Failure::input)?,
            gazetteer,
            settings: PlanSettings {
                days: self.days,
                range_km: self.range_km,
                floor_steps_pct: FLOOR_STEPS_PCT.into(),
                starter_people: self.starter_people.into(),
                stock_counted: self.stock_counted,
            },
            allocator: self.allocator.load(config).await?,
            out: self.out.clone(),
            store: config.store()?,
        })
    }
}

impl Executor<'_> {
    /// Plans, and replaces the folder's files; with `verified`, its `verified.json` too. `inputs` are the planner's
    /// files, which may be in that folder.
    pub(super) async fn dispatch(
        &self,
        admitted: &Admitted,
        verified: Option<&str>,
        inputs: &[PathBuf],
    ) -> Result<PublishedPlan, Failure> {
        let Self { supplies, settings, allocator, history, .. } = self;
        let now = Timestamp::now();
        let demand = &supplies
            .demand(&admitted.incidents, settings, history, now, self.gazetteer)
            .map_err(Failure::input)?;
        let allocation = &allocator.solve(Arc::clone(&demand.problem)).await?;
        let mut plan = DispatchPlan::new(
            &PlanInputs { admitted, supplies, settings, demand, allocator, allocation },
            now,
        );
        let staged =
            plan.stage(&Folder { path: &self.out, verified, inputs, history }).map_err(Failure::job)?;
        staged.publish(&Store::open(&self.store, true).await?).await?;

        // The files are the result, and a reader that has gone away must not hide a hard stop's status.
        if let Err(failure @ Failure::Job(_)) =
            write!(io::stdout(), "{}", plan.table()).map_err(Failure::output)
        {
            failure.report();
        }
        tracing::info!("the plan is written: open {}", self.out.join("plan.html").display());
        Ok(PublishedPlan { hard_stops: admitted.hard_stops.len() })
    }
}

impl PublishedPlan {
    /// The command's result. A hard stop fails it, although the other incidents are planned.
    pub(super) fn into_result(self) -> Result<(), Failure> {
        match self.hard_stops {
            0 => Ok(()),
            1 => Err(Failure::job("hard stop: 1 incident is not verified, and gets nothing")),
            count => {
                Err(Failure::job(format!("hard stop: {count} incidents are not verified, and get nothing")))
            }
        }
    }
}
