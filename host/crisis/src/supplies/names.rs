//! Works out what an item is from its name, however it is spelt.

use super::units::{measure, singular};
use crate::Need;

/// Words that do not change what an item is.
const IGNORED_WORDS: &str = "of and in for relief emergency standard drinking potable clean safe bottled \
     fresh bulk dry daily day ready to eat plastic fleece wool woollen thermal heavy duty medium high collapsible \
     foldable folding mobile basic supply supplie stock qty quantity pc piece unit de d en para pour ng na purified \
     trucked embotellada";
const FAMILY_WORDS: &str = "family familie household hh familiar familiare familia familial familiale familiaux \
     famille pamilya";
const PACK_WORDS: &str = "pack package packet parcel box boxe basket hamper ration paquete racion racione canasta \
     bolsa caja coli panier";
const KIT_WORDS: &str = "kit set";

/// The usual name of an item, then its other names in the singular. The codes start those of the Red Cross
/// catalogue, which Sahana uses.
const SYNONYMS: [&str; 16] = [
    "water|eau|agua|tubig",
    "rice|arroz|riz|biga",
    "flour|wheat flour|harina|farine",
    "ration|food ration|food pack|ration pack|racion|racione",
    "meal|food meal|hot meal|mre",
    "tent|shelter tent|carpa|tienda|tienda campana|tente|tolda|hshetent*",
    "tarpaulin|tarp|shelter tarpaulin|sheet|tarpaulin sheet|lona|bache|trapal|hshetarp*",
    "blanket|manta|frazada|cobija|couverture|kumot|hsheblan*",
    "bucket|water bucket|balde|cubeta|seau|seaux|hconbuck*",
    "jerrycan|jerrican|jerry can|water container|bidon|bidone|hconjcan*",
    "mosquito net|bed net|mosquitero|moustiquaire|hshemnet*",
    "hygiene kit|hygiene parcel|kit hygiene|kit higiene|krelhyg*",
    "cleaning kit|krelclea*",
    "shelter kit|shelter tool kit|krelshek*",
    "kitchen set|kitchen kit|cooking set|krelcooset*",
    "medical kit|medical|med kit|medkit|health kit",
];

/// The usual name of every pack of food for a family.
pub(super) const FAMILY_FOOD_PACK: &str = "family food pack";

const WATER_WORDS: &str = "water eau agua tubig";
const FOOD_WORDS: &str = "food ration meal mre rice flour maize corn wheat cereal grain bean lentil pulse biscuit bread \
     noodle sardine canned milk grocery grocerie alimento alimentaria alimentaire comida vivere vivre nourriture \
     racion racione arroz riz frijol frijole maiz harina farine pagkain biga";
/// The words by which an item meets each need that reports name. The first need that fits is taken.
const NEED_WORDS: [(Need, &str); 5] = [
    (Need::Rescue, "rescue sar usar rescate sauvetage"),
    (
        Need::Medical,
        "medical medicine medic med medkit health trauma drug doctor nurse ambulance bandage antibiotic iehk ors \
         medicamento medicina medico botiquin medicament gamot",
    ),
    (Need::Water, WATER_WORDS),
    (Need::Food, FOOD_WORDS),
    (
        Need::Shelter,
        "shelter tent tarpaulin tarp sheeting blanket sleeping mattress cot abri refugio carpa tente",
    ),
];
/// Words for things that hold or treat water, and are not water.
const EQUIPMENT_WORDS: &str = "container bucket jerrycan jerrican tank bladder filter pump purifier purification \
     treatment tablet test kit";

fn is_among(words: &str, word: &str) -> bool {
    words.split_whitespace().any(|known| known == word)
}

/// What an item's name and unit say.
pub(super) struct ParsedName {
    /// Its usual name, without sizes, measures and words that change nothing.
    pub(super) name: String,
    /// The measure that it is counted in.
    pub(super) measure: Option<&'static str>,
    /// Whether the name gives a size, as "rice 25 kg" does.
    pub(super) is_sized: bool,
    /// Whether one piece is a pack, kit or parcel for one family.
    pub(super) is_for_family: bool,
}

pub(super) fn parse(name: &str, unit: Option<&str>) -> ParsedName {
    let name = singular(name);
    let (mut words, mut is_sized, mut named) = (Vec::new(), false, None);
    for word in name.split(' ').filter(|word| !is_among(IGNORED_WORDS, word)) {
        match measure(word) {
            _ if word.starts_with(|letter: char| letter.is_ascii_digit()) => is_sized = true,
            Some(found) if !is_sized => named = named.or(Some(found)),
            None if !(is_sized && matches!(word, "x" | "m" | "ml" | "person")) => words.push(word),
            _ => {}
        }
    }
    let measured = unit.map_or(named, measure);
    // A unit such as `kit` or `ration` counts pieces, and may finish the name.
    let counted = unit.filter(|unit| measure(unit).is_none()).into_iter().flat_map(|unit| unit.split(' '));
    let counted: Vec<_> = counted.filter(|word| !words.contains(word) && *word != "set").collect();
    words.extend(&counted);

    let has = |known: &str| words.iter().any(|word| is_among(known, word));
    let is_piece =
        |word: &&str| [FAMILY_WORDS, PACK_WORDS, KIT_WORDS].iter().any(|known| is_among(known, word));
    // A box of family packs holds several, and a pack of water has no usual size.
    let is_boxed = counted.iter().any(|word| !is_piece(word) || matches!(*word, "box" | "boxe" | "caja"));
    let is_pack = has(KIT_WORDS) || has(PACK_WORDS) && !has(WATER_WORDS);
    let is_for_family = has(FAMILY_WORDS) && is_pack && measured.is_none() && !is_boxed;
    let is_food = has(FOOD_WORDS) || !has(KIT_WORDS) && words.iter().all(is_piece);

    words.retain(|word| !is_among(FAMILY_WORDS, word));
    let name = words.join(" ");
    let is_called =
        |known: &str| known.strip_suffix('*').map_or(known == name, |code| name.starts_with(code));
    let usual =
        SYNONYMS.iter().find(|names| names.split('|').any(is_called)).and_then(|it| it.split('|').next());
    let name = if is_for_family && is_food { FAMILY_FOOD_PACK } else { usual.unwrap_or(&name) };
    ParsedName { name: name.into(), measure: measured, is_sized, is_for_family }
}

/// Which of the needs that reports name an item meets.
pub(super) fn need_met_by(name: &str, unit: Option<&str>) -> Option<Need> {
    let name = parse(name, unit).name;
    let has = |known: &str| name.split(' ').any(|word| is_among(known, word));
    let fits = |(need, words): &&(Need, &str)| {
        has(words)
            && !(*need == Need::Water && has(EQUIPMENT_WORDS) || *need == Need::Food && has("cooker stove"))
    };
    let other = match name.as_str() {
        "first aid kit" => Some(Need::Medical),
        "team" => Some(Need::Rescue),
        _ => None,
    };
    NEED_WORDS.iter().find(fits).map(|(need, _)| *need).or(other)
}
