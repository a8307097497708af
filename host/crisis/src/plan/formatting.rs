//! Formats figures and flags as people read them.

use serde::Serialize;
use wardpost_model::logistics::Urgency;

use super::Flag;
pub(super) use crate::supplies::wording::{counted, grouped};

/// Formats coverage as a percentage, as the dashboard does too. Rounding never gives 0% or 100%.
pub(super) fn percent(coverage: Option<f64>) -> String {
    match coverage {
        None => "–".into(),
        Some(share) if share > 0.0 && share < 0.01 => "<1%".into(),
        Some(share) if share > 0.99 && share < 1.0 => "99%".into(),
        Some(share) => format!("{}%", (share * 100.0).round()),
    }
}

pub(super) fn severity(severity: Urgency) -> String {
    format!("{severity:?}").to_lowercase()
}

/// Formats a weight or a volume: to three digits, or whole if it is larger.
pub(super) fn measure(amount: f64) -> String {
    if amount >= 100.0 || amount <= 0.0 {
        return grouped(amount.round() as u64);
    }
    let decimals = (2.0 - amount.log10().floor()) as usize;
    format!("{amount:.decimals$}").trim_end_matches('0').trim_end_matches('.').into()
}

/// A variant's name in `plan.json`, as words.
pub(super) fn words(variant: impl Serialize) -> String {
    serde_json::to_value(variant).unwrap_or_default().as_str().unwrap_or_default().replace('_', " ")
}

pub(super) fn flags(flags: &[Flag]) -> Vec<String> {
    let label = |flag: &Flag| match flag {
        // An estimate says as much.
        Flag::HeadCountUnknown => (!flags.contains(&Flag::Estimate)).then(|| "no head count".into()),
        Flag::HeadCountUnverified => Some("unverified count".into()),
        other => Some(words(other)),
    };
    flags.iter().filter_map(label).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_hides_neither_a_little_nor_a_shortfall() {
        let shown = [0.0, 0.001, 0.29, 0.999, 1.0].map(|share| percent(Some(share)));
        assert_eq!(shown, ["0%", "<1%", "29%", "99%", "100%"]);
        assert_eq!([0, 999, 1000, 12_003_040].map(grouped), ["0", "999", "1,000", "12,003,040"]);
        assert_eq!(
            [0.0, 0.00617, 1.5, 20.0, 99.99, 1234.5].map(measure),
            ["0", "0.00617", "1.5", "20", "100", "1,235"]
        );
    }
}
