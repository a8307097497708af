//! Maps the words in official records and officers' tables to hazards. Prose uses the extractor's larger vocabulary.

use crate::Hazard;
use crate::table::folded;

/// The hazard that one word names. The word must be in lower case and without accents.
pub(crate) fn hazard(word: &str) -> Option<Hazard> {
    Some(match word.strip_suffix('s').unwrap_or(word) {
        "earthquake" | "quake" | "aftershock" | "seisme" | "sismo" | "terremoto" => Hazard::Earthquake,
        "tsunami" => Hazard::Tsunami,
        "volcano" | "volcanic" | "eruption" | "ashfall" | "lava" | "lahar" => Hazard::Volcano,
        "landslide" | "mudslide" | "avalanche" | "rockslide" | "mudflow" => Hazard::Landslide,
        "flood" | "flooding" | "flooded" | "inondation" | "inundacion" | "inundacione" => Hazard::Flood,
        "cyclone" | "hurricane" | "typhoon" | "tropical" | "ouragan" | "huracan" => Hazard::Cyclone,
        "tornado" | "tornadoe" | "twister" | "tornade" => Hazard::Tornado,
        "storm" | "thunderstorm" | "snowstorm" | "blizzard" | "orage" | "tormenta" => Hazard::Storm,
        "wildfire" | "bushfire" => Hazard::Wildfire,
        "fire" | "incendie" | "incendio" => Hazard::Fire,
        "explosion" => Hazard::Explosion,
        "drought" => Hazard::Drought,
        "epidemic" | "pandemic" | "cholera" | "biological" => Hazard::Epidemic,
        "collapse" => Hazard::Collapse,
        "accident" | "crash" | "derailment" | "spill" | "shipwreck" => Hazard::Accident,
        "violence" | "unrest" | "terrorist" | "conflict" | "shooting" | "bombing" => Hazard::Violence,
        _ => return None,
    })
}

/// The hazards that `text` names, in order. "Storms and tornadoes" gives only a tornado, because a storm would also
/// match a cyclone.
pub(crate) fn hazards(text: &str) -> Vec<Hazard> {
    let mut named = Vec::new();
    for hazard in folded(text).split(|it: char| !it.is_alphanumeric()).filter_map(hazard) {
        if !named.contains(&hazard) {
            named.push(hazard);
        }
    }
    named.iter().copied().filter(|wide| !named.iter().any(|it| it.is_kind_of(*wide))).collect()
}

/// The hazard that a whole label, such as a table's cell, stands for.
pub(crate) fn labelled(text: &str) -> Option<Hazard> {
    let label = folded(text);
    // Inside a longer text, as in "tornado outbreak", these say nothing.
    match (label.strip_suffix('s').unwrap_or(&label), &hazards(text)[..]) {
        ("other", _) => Some(Hazard::Unknown),
        ("outbreak", _) => Some(Hazard::Epidemic),
        ("forest fire", _) => Some(Hazard::Wildfire),
        ("mass movement" | "mass movement wet" | "mass movement dry", _) => Some(Hazard::Landslide),
        (_, [only]) => Some(*only),
        _ => None,
    }
}
