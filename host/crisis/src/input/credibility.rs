//! Reads how far the officer trusts each publisher.

use std::collections::HashMap;
use std::path::Path;

use crate::planner::Credibility;
use crate::table::{Field, InputError, Table};

const PUBLISHER: Field = Field("publisher domain site website host source outlet url name #meta+source #org");
const CREDIBILITY: Field = Field("credibility score trust reliability weight rating value #indicator");

/// Reads a `--credibility` file: each publisher as it is written, with a credibility from 0 to 1.
pub fn credibility(path: &Path) -> Result<Vec<(String, f64)>, InputError> {
    let table = Table::read(path, &|header| (header.has(PUBLISHER) && header.has(CREDIBILITY)).into())?;
    let (publisher, column) = (table.required(PUBLISHER)?, table.required(CREDIBILITY)?);
    let mut seen = HashMap::new();
    table
        .rows()
        .filter(|row| !row.is_total(&[Some(publisher)]))
        .map(|row| match row.measure(column)? {
            Some(credibility @ ..=1.0) => {
                let name = row.name(publisher)?;
                match seen.insert(Credibility::ending(&name), (row.number(), credibility)) {
                    Some((earlier, other)) if other != credibility => Err(row.error(
                        column,
                        format!("row {earlier} gives this publisher another; keep one of them"),
                    )),
                    _ => Ok((name, credibility)),
                }
            }
            Some(_) => Err(row.error(column, "it must be from 0 to 1")),
            None => Err(row.error(column, "it has no number; write one from 0 to 1")),
        })
        .collect()
}
