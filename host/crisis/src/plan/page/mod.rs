//! `plan.html` and `pick-lists.html`, each one file that runs no script and fetches nothing.

mod labels;
mod map;
mod pick_lists;
mod projection;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, Error, UndefinedBehavior, Value, context, escape_formatter};
use ring::digest::{SHA256, digest};
use serde::Serialize;
use url::Url;
use wardpost_model::printable;

use super::{DispatchPlan, IncidentPlan, PlannedShipment, formatting, headline};
use crate::verified::Incident;

/// The page's templates. Their names end in `.html`, which turns escaping on.
const TEMPLATES: [(&str, &str); 8] = [
    ("plan.html", include_str!("plan.html")),
    ("parts.html", include_str!("parts.html")),
    ("map.html", include_str!("map.html")),
    ("incidents.html", include_str!("incidents.html")),
    ("changes.html", include_str!("changes.html")),
    ("depots.html", include_str!("depots.html")),
    ("pick_lists.html", include_str!("pick_lists.html")),
    ("excluded.html", include_str!("excluded.html")),
];
const STYLE: &str = include_str!("plan.css");
const PICK_LIST_STYLE: &str = include_str!("pick_lists.css");

/// How many rejected claims, and how many quarantined texts, the page shows. `verified.json` has them all.
const EXCLUDED_SHOWN: usize = 300;

#[derive(Serialize)]
struct Row<'a> {
    planned: &'a IncidentPlan<'a>,
    verified: &'a Incident,
    flags: Vec<String>,
    is_estimate: bool,
    /// What is planned for it without a head count.
    explanation: Option<String>,
    shipments: Vec<&'a PlannedShipment<'a>>,
}

pub(super) fn render(plan: &DispatchPlan<'_>) -> Result<String, Error> {
    let mut rows: Vec<_> = (plan.incidents.iter())
        .map(|planned| Row {
            planned,
            verified: planned.verified,
            flags: formatting::flags(&planned.flags),
            is_estimate: planned.is_estimate(),
            explanation: planned.people.explanation(),
            shipments: Vec::new(),
        })
        .collect();
    for shipment in &plan.shipments {
        rows[shipment.at.incident].shipments.push(shipment);
    }
    let (claims, alerts) = (&plan.admitted.rejected, &plan.admitted.alerts);
    environment()?.get_template("plan.html")?.render(context! {
        plan => Serde(plan),
        optimality => Serde(headline::optimality(plan)),
        rows => Serde(&rows),
        map => Serde(map::draw(plan)),
        claims => Serde(Vec::from_iter(claims.iter().take(EXCLUDED_SHOWN))),
        claim_count => claims.len(),
        alerts => Serde(Vec::from_iter(alerts.iter().take(EXCLUDED_SHOWN))),
        alert_count => alerts.len(),
        style => Value::from_safe_string(STYLE.into()),
        style_sha256 => sha256(STYLE),
    })
}

/// `pick-lists.html`: what each depot loads, on pages of its own.
pub(super) fn render_pick_lists(plan: &DispatchPlan<'_>) -> Result<String, Error> {
    environment()?.get_template("pick_lists.html")?.render(context! {
        id => plan.id.as_str(),
        created => Serde(plan.created),
        days => plan.days,
        nothing_ships => Serde(&plan.nothing_ships),
        lists => Serde(pick_lists::of(plan)),
        style => Value::from_safe_string(PICK_LIST_STYLE.into()),
        style_sha256 => sha256(PICK_LIST_STYLE),
    })
}

/// The hash by which a page's security policy allows its own style.
fn sha256(style: &str) -> Value {
    Value::from_safe_string(BASE64_STANDARD.encode(digest(&SHA256, style.as_bytes())))
}

fn environment() -> Result<Environment<'static>, Error> {
    let mut environment = Environment::new();
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    // Escaping keeps markup out; this keeps out the characters that would reorder the text around them.
    environment.set_formatter(|output, state, value| match value.as_str().filter(|_| !value.is_safe()) {
        Some(text) => {
            escape_formatter(output, state, &printable(&text.replace(['\n', '\r', '\t'], " ")).into())
        }
        None => escape_formatter(output, state, value),
    });
    environment.add_filter("grouped", formatting::grouped);
    environment.add_filter("counted", formatting::counted);
    environment.add_filter("percent", formatting::percent);
    environment.add_filter("measure", formatting::measure);
    environment.add_filter("link", link);
    environment.add_filter("moment", |time: &str| {
        time.parse::<Timestamp>().map(|time| time.strftime("%-d %b %Y, %H:%M UTC").to_string()).ok()
    });
    for (name, source) in TEMPLATES {
        environment.add_template(name, source)?;
    }
    Ok(environment)
}

/// The address as a browser will read it, if it is a web page's.
fn link(address: Option<&str>) -> Option<String> {
    Url::parse(address?).ok().filter(|url| matches!(url.scheme(), "http" | "https")).map(String::from)
}
