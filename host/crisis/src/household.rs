//! The size of a household, which turns families into people and back.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The largest mean size that is believed. No country's is above 10.
const LARGEST: f64 = 20.0;

/// The mean number of people in a household.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct HouseholdSize(f64);

impl HouseholdSize {
    /// The people in this many households, to the nearest one.
    pub fn people(self, households: u64) -> u64 {
        (households as f64 * self.0).round() as u64
    }

    /// The size as a number.
    pub fn get(self) -> f64 {
        self.0
    }
}

impl Default for HouseholdSize {
    /// The figure that relief agencies usually plan with.
    fn default() -> Self {
        Self(5.0)
    }
}

impl fmt::Display for HouseholdSize {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl FromStr for HouseholdSize {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let size = text.trim().replace(',', ".").parse().ok().filter(|size| (1.0..=LARGEST).contains(size));
        size.map(Self).ok_or_else(|| format!("a household has from 1 to {LARGEST} people, such as 4.6"))
    }
}
