//! Takes deliveries off the need and the stock, and accounts for each.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use serde::Serialize;
use wardpost_model::logistics::Problem;

use super::context::Context;
use super::duplicates;
use super::holdings::{Holding, Holdings};
use super::items::ItemMatch;
use super::matching::{self, Matched};
use super::record::{Delivery, Status, StockCounted, day_of};
use super::stored::Baseline;
use crate::Need;
use crate::supplies::wording::{counted, listed};
use crate::supplies::{names, units};
use crate::table::{InputError, Quoted};

/// How the earlier deliveries were counted. This is `delivered` in `plan.json`.
#[derive(Debug, Serialize)]
pub(crate) struct Account {
    pub(crate) files: Vec<String>,
    /// The day up to which water and food were used.
    pub(crate) counted_to: Date,
    /// Whether any water or food is dated that day or earlier, so that the day bears on the plan.
    #[serde(skip)]
    pub(crate) has_dated_consumables: bool,
    pub(crate) totals: Vec<DeliveredTotal>,
    pub(crate) unmatched: Vec<UnmatchedRow>,
    /// The delivered plans whose files this plan has replaced in its folder.
    pub(super) replaced: BTreeSet<String>,
    /// Every row, for the next plan.
    pub(super) records: Vec<Delivery>,
    /// What the officer must not miss about how the files were taken.
    #[serde(skip)]
    pub(crate) warnings: Vec<String>,
    /// Copies of the given files that this plan replaces, by the names to keep them under.
    #[serde(skip)]
    pub(crate) copies: Vec<(String, Vec<u8>)>,
}

/// All that one incident has had of one item, after surpluses were passed on.
#[derive(Debug, Serialize)]
pub(crate) struct DeliveredTotal {
    pub(crate) incident: String,
    place: String,
    pub(crate) item: String,
    unit: Option<String>,
    pub(crate) quantity: u64,
    /// How much of that is not used up, and comes off the need.
    taken_off: u64,
}

/// A row that takes nothing off any need.
#[derive(Debug, Serialize)]
pub(crate) struct UnmatchedRow {
    pub(crate) file: String,
    pub(crate) row: usize,
    pub(crate) place: String,
    pub(crate) item: String,
    pub(crate) quantity: f64,
    pub(crate) reason: String,
}

/// What the earlier deliveries and plans come to. [`Demand`](crate::Demand) documents the fields.
pub(in crate::supplies) struct Applied {
    pub(in crate::supplies) delivered: Vec<Vec<u64>>,
    pub(in crate::supplies) otherwise_met: Vec<BTreeSet<Need>>,
    pub(in crate::supplies) account: Option<Account>,
    pub(in crate::supplies) baseline: Option<Baseline>,
    pub(in crate::supplies) notes: Vec<String>,
}

impl Applied {
    pub(super) fn new(context: &Context<'_>) -> Self {
        let incidents = context.incidents.len();
        Self {
            delivered: vec![vec![0; context.items.len()]; incidents],
            otherwise_met: vec![BTreeSet::new(); incidents],
            account: None,
            baseline: None,
            notes: Vec::new(),
        }
    }

    /// Subtracts `records` from `problem`.
    pub(super) fn subtract(
        &mut self,
        records: Vec<Delivery>,
        context: &Context<'_>,
        problem: &mut Problem,
    ) -> Result<Account, InputError> {
        let (rows, copies) = duplicates::without_copies(matching::all(records, context)?);
        let records = rows.iter().map(|row| row.record.clone()).collect();
        let unmatched = rows.iter().filter_map(|row| unmatched(row, context)).collect();
        let is_unitless = |row: &&Matched| {
            let is_measured =
                |item: usize| context.items[item].unit.as_deref().and_then(units::size).is_some();
            let Delivery { item, unit, .. } = &row.record;
            matches!(row.item, ItemMatch::Found(index, _) if is_measured(index))
                && unit.is_none()
                && names::parse(item, None).measure.is_none()
                && units::pack_size(item).is_none()
        };
        let unitless: BTreeSet<_> =
            rows.iter().filter(is_unitless).map(|row| row.record.item.clone()).collect();
        let unsent = rows.iter().filter(|row| row.record.status != Status::Delivered).count();
        let remembered = rows.iter().filter(|row| row.record.is_remembered).count();

        let (shipments, overlaps) = duplicates::reconciled(rows, context)?;
        let arrived = || shipments.iter().filter(|row| row.record.status == Status::Delivered);
        let undated = arrived().filter(|row| row.record.date.is_none() && row.incident.is_some()).count();
        for (count, what) in [
            (undated, "with no date, counted as just delivered"),
            (copies, "that are given more than once, counted once"),
            (overlaps, "of lists that tell of a plan's own shipments, counted once"),
            (unsent, "whose status says that they have not arrived, not counted"),
            (remembered, "that an earlier plan.json remembers, counted too"),
        ] {
            self.notes.extend((count > 0).then(|| format!("Deliveries {what}: {}.", counted(count, "row"))));
        }
        if !unitless.is_empty() {
            self.notes.push(format!(
                "Deliveries of {} have no unit, and are taken to be in the stock's.",
                listed(&unitless)
            ));
        }
        if context.stock_counted == StockCounted::Before {
            self.take_off_stock(&shipments, context, problem)?;
        }
        self.note_needs_otherwise_met(arrived(), context);
        let Holdings { held, transfers } = Holdings::of(arrived(), context, problem);
        let counted_to = day_of(context.as_of);
        let consumables = arrived().filter(|row| {
            row.incident.is_some()
                && matches!(row.item, ItemMatch::Found(item, _) if context.is_consumed(item))
        });
        let (postdated, dated): (Vec<_>, Vec<_>) =
            consumables.filter_map(|row| row.record.date).partition(|date| *date > counted_to);
        let warnings = [
            postdated_warning(postdated.len(), context),
            inner_places_warning(arrived(), context),
            transfers_warning(&transfers, context),
        ];
        Ok(Account {
            files: Vec::new(),
            counted_to,
            has_dated_consumables: !dated.is_empty(),
            totals: self.take_off_need(held, context, problem),
            unmatched,
            replaced: BTreeSet::new(),
            records,
            warnings: warnings.into_iter().flatten().collect(),
            copies: Vec::new(),
        })
    }

    /// Records the needs that were met with items which are not in today's stock.
    fn note_needs_otherwise_met<'a>(
        &mut self,
        arrived: impl Iterator<Item = &'a Matched>,
        context: &Context<'_>,
    ) {
        for row in arrived.filter(|row| !matches!(row.item, ItemMatch::Found(..))) {
            let Some(incident) = row.incident else { continue };
            let age = context.age(row.record.date);
            let lasts = |need: &Need| age < context.days || !matches!(need, Need::Water | Need::Food);
            self.otherwise_met[incident].extend(names::need_met_by(&row.record.item, None).filter(lasts));
        }
    }

    fn take_off_need(
        &mut self,
        held: BTreeMap<(usize, usize), Holding>,
        context: &Context<'_>,
        problem: &mut Problem,
    ) -> Vec<DeliveredTotal> {
        let total = |((index, item), holding): ((usize, usize), Holding)| {
            let (incident, goods) = (&context.incidents[index], &context.items[item]);
            let need = &mut problem.incidents[index].need[item];
            let taken_off = whole(holding.left).min(*need);
            *need -= taken_off;
            self.delivered[index][item] = taken_off;
            DeliveredTotal {
                incident: incident.id.clone(),
                place: incident.place.name.clone(),
                item: goods.name.clone(),
                unit: goods.unit.clone(),
                quantity: whole(holding.received),
                taken_off,
            }
        };
        held.into_iter().map(total).collect()
    }

    fn take_off_stock(
        &mut self,
        shipments: &[Matched],
        context: &Context<'_>,
        problem: &mut Problem,
    ) -> Result<(), InputError> {
        let (mut drawn, mut unknown_depots) = (BTreeMap::<_, f64>::new(), BTreeSet::new());
        for row in
            shipments.iter().filter(|row| row.record.status != Status::NotSent && !row.record.precedes_stock)
        {
            let ItemMatch::Found(item, _) = row.item else { continue };
            let mut holders =
                (0..problem.depots.len()).filter(|&depot| problem.depots[depot].stock[item] > 0);
            let depot = match (row.depot, &row.record.depot) {
                (Some(depot), _) => depot,
                (None, Some(name)) => {
                    unknown_depots.insert(name);
                    continue;
                }
                (None, None) => match (holders.next(), holders.next()) {
                    (None, _) => continue,
                    (Some(only), None) => only,
                    (Some(_), Some(_)) => {
                        let message = format!(
                            "the stock was counted before this left, and several depots hold {}; name one in a column `depot`",
                            Quoted(&row.record.item)
                        );
                        return Err(InputError::new(row.record.origin(), message));
                    }
                },
            };
            *drawn.entry((depot, item)).or_default() += row.amount;
        }
        let mut overdrawn = BTreeSet::new();
        for ((depot, item), amount) in drawn {
            let (held, amount) = (&mut problem.depots[depot].stock[item], (amount - ROUNDING).ceil() as u64);
            overdrawn.extend(
                (amount > *held)
                    .then(|| format!("{} at {}", context.items[item].name, context.depots[depot])),
            );
            *held = held.saturating_sub(amount);
        }
        if !unknown_depots.is_empty() {
            self.notes.push(format!(
                "The stock has no depot called {}, so those deliveries come off no stock.",
                listed(&unknown_depots)
            ));
        }
        if !overdrawn.is_empty() {
            self.notes.push(format!(
                "More was delivered than the stock held of {}. If it was counted afterwards, leave out --stock-counted.",
                listed(&overdrawn)
            ));
        }
        Ok(())
    }
}

/// What converting units may leave a whole number short of, or over.
const ROUNDING: f64 = 1e-6;

fn whole(amount: f64) -> u64 {
    (amount + ROUNDING) as u64
}

/// Says that `rows` of water or food are dated after the day that deliveries are counted up to.
fn postdated_warning(rows: usize, context: &Context<'_>) -> Option<String> {
    let (day, count) = (day_of(context.as_of).strftime("%-d %b %Y"), counted(rows, "row"));
    let advice = if context.is_exercise {
        " That is the day of the newest report, and a plan.csv has the day that it was made. To have its water and food \
         run down, write the exercise's day in its column `date`."
    } else {
        ""
    };
    (rows > 0).then(|| {
        format!(
            "Water and food dated after {day} count as just delivered, with none used up: {count}.{advice}"
        )
    })
}

fn inner_places_warning<'a>(
    arrived: impl Iterator<Item = &'a Matched>,
    context: &Context<'_>,
) -> Option<String> {
    let pair = |row: &Matched| {
        let inner = row.inner_place.as_ref()?.split(',').next()?;
        Some(format!("{inner} in {}", context.incidents[row.incident?].place.name))
    };
    let pairs: BTreeSet<_> = arrived.filter_map(pair).collect();
    (!pairs.is_empty()).then(|| {
        format!("Deliveries to a place with no incident count for the one around it: {}.", listed(&pairs))
    })
}

fn transfers_warning(transfers: &BTreeSet<(usize, usize)>, context: &Context<'_>) -> Option<String> {
    let pair = |&(from, to): &(usize, usize)| {
        let (giver, taker) = (&context.incidents[from], &context.incidents[to]);
        if context.site(from) == context.site(to) {
            format!("{} to {} in {}", giver.hazard.name(), taker.hazard.name(), taker.place.name)
        } else {
            format!("{} to {}", giver.place.name, taker.place.name)
        }
    };
    let pairs: BTreeSet<_> = transfers.iter().map(pair).collect();
    (!pairs.is_empty()).then(|| {
        format!(
            "Deliveries beyond an incident's need count for others at or inside its place. Check that they got there: {}.",
            listed(&pairs)
        )
    })
}

fn unmatched(row: &Matched, context: &Context<'_>) -> Option<UnmatchedRow> {
    let Delivery { file, row: number, item, quantity, status, .. } = &row.record;
    let reason = match (row.incident, &row.item) {
        _ if *status != Status::Delivered => return None,
        (Some(_), ItemMatch::Found(..)) => return None,
        (None, _) => "no incident is at that place".into(),
        (_, ItemMatch::NotInStock) => "no planned item has that name".into(),
        (_, ItemMatch::Ambiguous(_)) => "several items have that name".into(),
        (_, ItemMatch::OtherUnit(index)) => {
            format!(
                "its unit does not convert to {}",
                context.items[*index].unit.as_deref().unwrap_or("pieces")
            )
        }
    };
    let place = row.record.destination().to_owned();
    Some(UnmatchedRow {
        file: file.clone(),
        row: *number,
        place,
        item: item.clone(),
        quantity: *quantity,
        reason,
    })
}
