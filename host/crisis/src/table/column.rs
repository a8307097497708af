//! Tells what a column holds from a sample of its values, and reads several columns as one.

use std::collections::HashSet;

use super::label::split_group;
use super::{InputError, Row, Table};

/// How many of a column's first values are looked at. A few stray ones do not outvote that many.
const SAMPLE: usize = 50;

/// The limit on the columns that are read as one. An export has one for each of its forms.
pub(crate) const MAX_ALTERNATIVES: usize = 64;

impl Table {
    /// The first values of a column.
    pub(crate) fn sample(&self, column: usize) -> impl Iterator<Item = &str> {
        let samples = self.samples.get_or_init(|| {
            let mut samples = vec![Vec::new(); self.header.width()];
            for (index, row) in self.rows().enumerate() {
                for (column, sample) in samples.iter_mut().enumerate().take(row.record.cells.len()) {
                    if sample.len() < SAMPLE && row.value(column).is_some() {
                        sample.push(index);
                    }
                }
            }
            samples
        });
        let rows = samples.get(column).into_iter().flatten();
        rows.filter_map(move |&index| Row { table: self, record: &self.records[index] }.value(column))
    }

    /// Whether a column has values, and at least half of its sample passes `test`.
    pub(crate) fn mostly(&self, column: usize, test: impl Fn(&str) -> bool) -> bool {
        let passed = self.sample(column).filter(|text| test(text)).count();
        passed > 0 && 2 * passed >= self.sample(column).count()
    }

    /// The columns that each hold one option of another column's question, as `needs/water` does beside `needs`.
    pub(crate) fn option_columns(&self) -> HashSet<usize> {
        let columns = 0..self.header.width();
        let names: HashSet<_> = columns.clone().map(|column| self.header.name(column)).collect();
        let is_option = |column: &usize| {
            let is_zero_or_one = self.sample(*column).all(|text| matches!(text, "0" | "1"));
            is_zero_or_one
                && split_group(self.header.name(*column))
                    .is_some_and(|(question, _)| names.contains(question))
        };
        columns.filter(is_option).collect()
    }

    /// Refuses two of `columns` that have one name, unless no row fills both. An export of several forms repeats
    /// their headings, and each row fills those of its own form.
    pub(crate) fn check_distinct(&self, columns: &[usize]) -> Result<(), InputError> {
        let is_namesake = |one: usize, other: usize| {
            one < other && !self.header.name(one).is_empty() && self.header.is_same(one, other)
        };
        if !columns.iter().any(|&one| columns.iter().any(|&other| is_namesake(one, other))) {
            return Ok(());
        }
        for row in self.rows() {
            let filled = || columns.iter().copied().filter(|column| row.value(*column).is_some());
            let mut pairs = filled().flat_map(|one| filled().map(move |other| (one, other)));
            if let Some((one, other)) = pairs.find(|&(one, other)| is_namesake(one, other)) {
                return Err(self.namesake_error(one, other));
            }
        }
        Ok(())
    }
}

impl Row<'_> {
    /// The first of `columns` in which the row has a value.
    pub(crate) fn first_filled(self, columns: &[usize]) -> Option<usize> {
        columns.iter().copied().find(|column| self.value(*column).is_some())
    }
}
