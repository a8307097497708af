//! Claims as JSON Lines, or as a table for people.

use std::io::{self, Write};

use serde_json::{Value, json};
use wardpost_crisis::{Claim, Hazard, Increments, Place};
use wardpost_model::logistics::Urgency;
use wardpost_model::printable;

const HEADINGS: [&str; 8] = ["ROW", "TYPE", "SEVERITY", "DEATHS", "INJURED", "AFFECTED", "NEEDS", "PLACE"];

/// A report's row and its claims.
type Row = (usize, Vec<Claim>);

/// The names of the figures that add to an earlier count.
fn increments(claim: &Claim) -> impl Iterator<Item = &'static str> {
    let Increments { deaths, injured, affected } = claim.increments;
    let figures = [("deaths", deaths), ("injured", injured), ("affected", affected)];
    figures.into_iter().filter_map(|(name, is_increment)| is_increment.then_some(name))
}

fn json(claim: &Claim) -> Value {
    let place = claim.place.as_ref();
    let mut fields = json!({
        "type": (claim.hazard != Hazard::Unknown).then_some(claim.hazard),
        "place": place.map(|place| &place.name),
        "lat": place.map(|place| place.point.lat),
        "lon": place.map(|place| place.point.lon),
        "severity": (claim.severity != Urgency::Unknown).then_some(claim.severity),
        "deaths": claim.deaths,
        "injured": claim.injured,
        "affected": claim.affected,
        "needs": claim.needs,
    });
    if let Some(households) = claim.households {
        fields["households"] = households.into();
    }
    if let Some(trapped) = claim.trapped {
        fields["trapped"] = trapped.into();
    }
    if increments(claim).next().is_some() {
        fields["increments"] = increments(claim).collect();
    }
    fields
}

pub(super) fn write_json(output: &mut dyn Write, rows: &[Row]) -> io::Result<()> {
    rows.iter().try_for_each(|(row, claims)| {
        writeln!(output, "{}", json!({"row": row, "claims": Vec::from_iter(claims.iter().map(json))}))
    })
}

fn cell(value: &Value) -> String {
    match value {
        Value::String(text) => printable(text),
        Value::Number(number) => number.to_string(),
        Value::Array(items) if !items.is_empty() => Vec::from_iter(items.iter().map(cell)).join(", "),
        _ => "-".into(),
    }
}

pub(super) fn write_table(output: &mut dyn Write, rows: &[Row]) -> io::Result<()> {
    let cells = |row: usize, claim: &Claim| {
        let mut fields = json(claim);
        fields["row"] = row.into();
        if let Some((people, households)) = claim.affected.zip(claim.households) {
            fields["affected"] = format!("{people} ({households} families)").into();
        }
        if let (None, Some(trapped)) = (claim.affected, claim.trapped) {
            fields["affected"] = format!("at least {trapped}").into();
        }
        for name in increments(claim) {
            fields[name] = format!("+{}", cell(&fields[name])).into();
        }
        fields["place"] = claim.place.as_ref().map(Place::address).into();
        HEADINGS.map(|heading| cell(&fields[heading.to_lowercase()]))
    };
    let claims = rows.iter().flat_map(|(row, claims)| claims.iter().map(|claim| cells(*row, claim)));
    let lines: Vec<_> = [HEADINGS.map(String::from)].into_iter().chain(claims).collect();
    let widths: [usize; HEADINGS.len()] =
        std::array::from_fn(|column| lines.iter().map(|line| line[column].len()).max().unwrap_or(0));
    for line in &lines {
        let line: String = line.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        writeln!(output, "{}", line.trim_end())?;
    }
    let claiming = rows.iter().filter(|(_, claims)| !claims.is_empty()).count();
    writeln!(output, "\n{claiming} of {} reports make a claim. None is verified yet.", rows.len())
}
