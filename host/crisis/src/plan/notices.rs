//! The sentences that a plan leads with: why nothing ships, and what its figures leave out.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::formatting::{counted, grouped, words};
use super::limits::Limit;
use super::{DispatchPlan, Status};
use crate::supplies::wording::listed;
use crate::table::Quoted;
use crate::verified::Rejected;
use crate::{Need, StockCounted};

/// How the planner's message starts for a claim that no record can confirm, for want of a date.
const UNDATED: &str = "Its reports have no date";
/// Phrases by which the planner says that a recorded event is too far away, or too late, to confirm a claim.
const NEAR_MISSES: [&str; 2] = ["The nearest recorded ", " came after the reports"];

/// Says why a plan has no shipments.
pub(super) fn nothing_ships(plan: &DispatchPlan<'_>) -> String {
    if let Some(stop) = plan.rejected.first().filter(|_| plan.incidents.is_empty()) {
        return format!("Nothing ships: no incident passes its token check. {}", stop.message);
    }
    if plan.incidents.is_empty() {
        return format!("Nothing ships: no incident was accepted. {}", why_rejected(&plan.admitted.rejected));
    }
    let limits: BTreeSet<_> =
        plan.incidents.iter().flat_map(|it| &it.items).filter_map(|it| it.limit).collect();
    let cause = |limit: Limit| match limit {
        Limit::Stock => "the depots have no stock of what is needed".into(),
        Limit::Transport => "the depots' trucks have no room for it".into(),
        Limit::Route => format!(
            "no depot with stock has a route, since the roads are closed or unlisted, or it is out of the range of {} km",
            grouped(plan.range_km.into())
        ),
        Limit::Allocator => "the allocator sent nothing, although it could have".to_owned(),
    };
    let mut causes: Vec<_> = limits.into_iter().map(cause).collect();
    if causes.is_empty() && plan.totals.already_supplied > 0 {
        causes.push("earlier deliveries cover the need for every item in stock".into());
    } else if causes.is_empty() && plan.incidents.iter().any(|incident| incident.affected.is_none()) {
        causes.push("no incident has a head count to plan for. Give one with --overrides".into());
    } else if causes.is_empty() {
        causes.push("no incident needs any item in stock".into());
    }
    format!("Nothing ships: {}.", causes.join("; and "))
}

/// The commonest reason for which claims were rejected, and what to do about it.
fn why_rejected(rejected: &[Rejected]) -> String {
    let mut reasons = BTreeMap::<_, (usize, &Rejected)>::new();
    for claim in rejected {
        reasons.entry((claim.reason.as_str(), Reverse(specific_cause(claim)))).or_insert((0, claim)).0 += 1;
    }
    // A placeless claim can never be accepted, so the reason against a placed one says more.
    let telling = reasons.values().min_by_key(|(count, claim)| (claim.is_placeless(), Reverse(*count)));
    let Some(&(count, claim)) = telling else {
        return "No report tells of harm or need; see what is read in them with `wardpost crisis extract`."
            .into();
    };
    let is_specific = specific_cause(claim).is_some();
    let example = claim.place.as_ref().filter(|_| is_specific && count > 1);
    let example = example.map(|place| format!(", such as that for {}", Quoted(place))).unwrap_or_default();
    let cause = match claim.reason.as_str() {
        _ if is_specific => claim.message.as_str(),
        "no_record" => {
            "no official record confirms it. Check that the reports' dates and places fit the --official records, or \
             confirm incidents with --overrides."
        }
        "source_unavailable" => {
            "no official source answered. Give one with --official, or confirm incidents with --overrides."
        }
        _ => &claim.message,
    };
    format!(
        "For {} of {} ({}){example}: {cause}",
        grouped(count as u64),
        counted(rejected.len(), "rejected claim"),
        claim.reason
    )
}

/// The phrase by which a claim's own message says more than that no record confirms it.
fn specific_cause(claim: &Rejected) -> Option<&'static str> {
    let near_miss = || NEAR_MISSES.into_iter().find(|phrase| claim.message.contains(phrase));
    claim.message.starts_with(UNDATED).then_some(UNDATED).or_else(near_miss)
}

/// `unplanned` are the needs that stock without a factor would meet.
pub(super) fn of(plan: &DispatchPlan<'_>, unplanned: &BTreeSet<Need>) -> Vec<String> {
    let mut notices = Vec::new();
    for (is_held, what) in
        [(false, "not in stock"), (true, "and in stock, but with no need per person to plan by")]
    {
        let needs = plan.totals.unstocked.iter().filter(|need| unplanned.contains(need) == is_held);
        let needs: Vec<_> = needs.map(words).collect();
        notices.extend((!needs.is_empty()).then(|| format!("Asked for, {what}: {}.", needs.join(", "))));
    }
    if plan.totals.estimates > 0 {
        notices.push(format!(
            "Estimates: {} with no head count, planned for a starter allotment of {} people or more.",
            counted(plan.totals.estimates, "incident"),
            grouped(plan.starter_people)
        ));
    }
    let full: BTreeSet<_> =
        plan.depots.iter().filter(|it| it.is_transport_limited).map(|it| it.depot).collect();
    if !full.is_empty() {
        notices.push(format!(
            "Transport, not stock, is the limit at {}: more trucks or trips would send more.",
            listed(&full)
        ));
    }
    let cut_off =
        plan.incidents.iter().filter(|it| it.items.iter().any(|share| share.limit == Some(Limit::Route)));
    // In a plan that ships something, the warnings name those that get nothing.
    let cut_off = cut_off.filter(|it| it.status != Status::Unsupplied || plan.shipments.is_empty());
    let cut_off: BTreeSet<_> = cut_off.map(|incident| incident.place).collect();
    if !cut_off.is_empty() {
        notices.push(format!(
            "The lack of a route from a depot with stock is the limit for {}.",
            listed(&cut_off)
        ));
    }
    if let Some(account) = plan.delivered {
        let supplied =
            plan.incidents.iter().filter(|it| it.status == Status::AlreadySupplied).map(|it| it.place);
        let supplied: BTreeSet<_> = supplied.collect();
        notices.extend((!supplied.is_empty()).then(|| format!("Already supplied: {}.", listed(&supplied))));
        let stock = match plan.stock_counted {
            StockCounted::After => "after those shipments left, so nothing is taken off it",
            StockCounted::Before => "before those shipments left, so they are taken off it",
        };
        let day = account.counted_to.strftime("%-d %b %Y");
        let used = account.has_dated_consumables.then(|| format!(", with water and food used up to {day}"));
        notices.push(format!(
            "Earlier deliveries are taken off the need{}. The stock is taken as counted {stock}.",
            used.unwrap_or_default()
        ));
        notices.extend(account.warnings.iter().cloned());
        if !account.unmatched.is_empty() {
            notices.push(format!(
                "Deliveries that match nothing, and are not counted: {}.",
                counted(account.unmatched.len(), "row")
            ));
        }
    }
    notices
}
