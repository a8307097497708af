//! Weights and volumes, and the columns that give them.

use serde::Serialize;

use super::units::{measure, singular};
use crate::table::{InputError, Row, Table};

/// Words of a heading that are about a vehicle, and not about one unit of an item.
pub(super) const VEHICLE_WORDS: &str =
    "truck vehicle lorry lorrie camion camione vehiculo vehicule payload fleet";
const UNIT_WORDS: &str = "weight mass volume peso poid volumen unit unitario unitaire item piece each per gros net \
     packed metric in of de por par";

/// The weight and volume of something, as far as they are known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub(crate) struct UnitLoad {
    pub(crate) kg: Option<f64>,
    pub(crate) m3: Option<f64>,
}

impl UnitLoad {
    pub(crate) const EMPTY: Self = Self { kg: Some(0.0), m3: Some(0.0) };

    /// Fills what is unknown from `other`.
    pub(super) fn or(self, other: Self) -> Self {
        Self { kg: self.kg.or(other.kg), m3: self.m3.or(other.m3) }
    }

    pub(crate) fn times(self, count: f64) -> Self {
        Self { kg: self.kg.map(|kg| kg * count), m3: self.m3.map(|m3| m3 * count) }
    }

    /// The sum of two loads, which is unknown where either is.
    pub(crate) fn plus(self, other: Self) -> Self {
        Self { kg: self.kg.zip(other.kg).map(|(a, b)| a + b), m3: self.m3.zip(other.m3).map(|(a, b)| a + b) }
    }

    /// Joins what two rows say of one item, or returns None if they disagree.
    pub(super) fn joined(self, other: Self) -> Option<Self> {
        (self.or(other) == other.or(self)).then(|| self.or(other))
    }
}

/// A column whose heading names a unit of weight or volume.
pub(super) struct LoadColumn {
    pub(super) index: usize,
    /// The heading's other words, in the singular.
    words: Vec<String>,
    /// What a 1 in the column stands for.
    one: UnitLoad,
}

impl LoadColumn {
    pub(super) fn all(table: &Table) -> Vec<Self> {
        (0..table.header.width()).filter_map(|index| Self::new(index, table.header.name(index))).collect()
    }

    /// The columns that give the weight or volume of one unit of the row's item.
    pub(super) fn of_items(table: &Table, taken: &[usize]) -> Vec<Self> {
        let mut columns = Self::all(table);
        columns.retain(|column| column.has_only(UNIT_WORDS) && !taken.contains(&column.index));
        columns
    }

    fn new(index: usize, heading: &str) -> Option<Self> {
        let mut words = heading_words(heading);
        let is_volume = words.iter().any(|word| word.starts_with("volum"));
        let (kg, m3) = (|kg| UnitLoad { kg: Some(kg), m3: None }, |m3| UnitLoad { kg: None, m3: Some(m3) });
        let (position, one) = words.iter().enumerate().find_map(|(position, word)| {
            let one = match measure(word).unwrap_or(word) {
                "kg" => kg(1.0),
                "tonnes" => kg(1000.0),
                "g" | "gram" => kg(0.001),
                "lb" | "pound" => kg(0.453_592_37),
                "m3" => m3(1.0),
                "litres" if is_volume => m3(0.001),
                _ => return None,
            };
            Some((position, one))
        })?;
        words.remove(position);
        Some(Self { index, words, one })
    }

    pub(super) fn has(&self, known: &str) -> bool {
        self.words.iter().any(|word| known.split_whitespace().any(|known| known == word))
    }

    pub(super) fn has_only(&self, known: &str) -> bool {
        self.words.iter().all(|word| known.split_whitespace().any(|known| known == word))
    }

    pub(super) fn is_in_kg(&self) -> bool {
        self.one.kg == Some(1.0)
    }

    pub(super) fn load(&self, number: Option<f64>) -> UnitLoad {
        number.map(|number| self.one.times(number)).unwrap_or_default()
    }
}

/// A heading's words in the singular. ESUPS runs them together, as in `WeightMetricTon`.
pub(super) fn heading_words(heading: &str) -> Vec<String> {
    let (mut spaced, mut is_after_lower) = (String::new(), false);
    for letter in heading.chars() {
        spaced.extend((is_after_lower && letter.is_uppercase()).then_some(' '));
        spaced.push(letter);
        is_after_lower = letter.is_lowercase();
    }
    singular(&spaced).split(' ').map(str::to_owned).collect()
}

/// The weight and volume of one unit of a row's item.
pub(super) fn read(row: Row<'_>, columns: &[LoadColumn]) -> Result<UnitLoad, InputError> {
    columns
        .iter()
        .try_fold(UnitLoad::default(), |load, column| Ok(load.or(column.load(row.measure(column.index)?))))
}

/// An error for a weight or a volume whose heading has no unit, since a default must not silently replace it.
pub(super) fn unitless_error(table: &Table) -> Option<InputError> {
    let is_unitless = |index: &usize| {
        let words = heading_words(table.header.name(*index));
        words.iter().any(|word| matches!(word.as_str(), "weight" | "volume" | "peso" | "poid" | "volumen"))
            && words.iter().all(|word| UNIT_WORDS.split_whitespace().any(|known| known == word))
    };
    let index = (0..table.header.width()).find(is_unitless)?;
    let row = table.rows().find(|row| row.is_number(index))?;
    Some(row.error(index, "its heading gives no unit; call it `unit_kg` or `unit_m3`"))
}
