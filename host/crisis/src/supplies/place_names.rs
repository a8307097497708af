//! Compares the names that an officer's tables give to places with the gazetteer's.

use crate::table::folded;

/// The length from which a name may have two slips and still be recognised. A shorter one may have one.
const TWO_SLIPS_FROM: usize = 9;
/// Names shorter than this are a letter away from too many others.
const ONE_SLIP_FROM: usize = 4;

/// Folds a name and drops a suffix such as "province", which gazetteers and people differ on.
pub(super) fn base_name(name: &str) -> String {
    let name = folded(name);
    let without = [" province", " district", " region"].iter().find_map(|kind| name.strip_suffix(kind));
    without.unwrap_or(&name).to_owned()
}

/// The first part of an address, without a word such as "city".
pub(super) fn bare_name(address: &str) -> String {
    let name = base_name(address.split([',', '(']).next().unwrap_or_default());
    let kinds = ["city of ", "town of ", "municipality of ", "municipio de ", "ciudad de ", "ville de "];
    let name = kinds.iter().find_map(|kind| name.strip_prefix(kind)).unwrap_or(&name);
    [" city", " town", " village", " municipality"]
        .iter()
        .find_map(|kind| name.strip_suffix(kind))
        .unwrap_or(name)
        .into()
}

/// Whether two bare names differ by no more than a slip of the keyboard. "Zone 1" and "Zone 2" differ by more.
pub(super) fn is_near_miss(one: &str, other: &str) -> bool {
    let lengths = [one, other].map(|name| name.chars().count());
    let slips =
        [ONE_SLIP_FROM, TWO_SLIPS_FROM].iter().filter(|from| lengths[0].max(lengths[1]) >= **from).count();
    lengths[0].abs_diff(lengths[1]) <= slips
        && one.matches(char::is_numeric).eq(other.matches(char::is_numeric))
        && strsim::osa_distance(one, other) <= slips
}
