//! Formats figures and flags as people read them.

use wardpost_model::logistics::Urgency;

use super::Flag;

/// Formats a number with a comma between thousands.
pub(super) fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}

/// Formats a count with its noun, such as `1 incident` or `2,000 incidents`.
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count as u64), if count == 1 { "" } else { "s" })
}

/// Formats coverage as a percentage. Rounding never gives 0% or 100%.
pub(super) fn percent(coverage: Option<f64>) -> String {
    match coverage {
        None => "–".into(),
        Some(share) if share > 0.0 && share < 0.01 => "<1%".into(),
        Some(share) if share > 0.99 && share < 1.0 => "99%".into(),
        Some(share) => format!("{:.0}%", share * 100.0),
    }
}

pub(super) fn severity(severity: Urgency) -> String {
    format!("{severity:?}").to_lowercase()
}

pub(super) fn flags(flags: &[Flag]) -> Vec<&'static str> {
    let label = |flag: &Flag| match flag {
        Flag::HeadCountUnknown => "no head count",
        Flag::HeadCountUnverified => "unverified count",
        Flag::WebOnly => "web only",
        Flag::Unreachable => "unreachable",
    };
    flags.iter().map(label).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_hides_neither_a_little_nor_a_shortfall() {
        let shown = [0.0, 0.001, 0.29, 0.999, 1.0].map(|share| percent(Some(share)));
        assert_eq!(shown, ["0%", "<1%", "29%", "99%", "100%"]);
        assert_eq!([0, 999, 1000, 12_003_040].map(grouped), ["0", "999", "1,000", "12,003,040"]);
    }
}
