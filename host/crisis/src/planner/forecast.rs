//! Tells a page that forecasts or warns of a disaster from one that reports it.

use crate::Claim;
use crate::hazard_names::hazard;
use crate::table::folded;

// The lists are in English, Spanish, French, Tagalog and Portuguese, without accents. A `*` stands for any ending.

/// Words that look ahead.
const FORECAST: &str = "warn* watch watches forecast* advisory advisories outlook alert alerts brace braces bracing \
    prepar* preemptive* emptive* precaution* threat* approach* nears nearing looms looming imminent* ahead expected \
    predict* risk tomorrow headed heading barrel* \
    alerta* aviso* advier* adverten* pronostic* prevision* previst* preve preven preventiv* amenaz* riesgo acerca \
    aproxima inminente alerte* vigilance prevu* menac* risque attendu* babala inaasah* posibleng banta nagbabanta \
    paparating ameaca* risco previsao";

/// Words that make their own clause uncertain, and a forecast if it names a hazard.
const MODALS: &str =
    "will would could may might possible likely if podria* puede* posible* pourrai* maaaring pode*";

/// Words for harm that is done. Evacuations and closed schools are left out, since a warning leads to them too.
const AFTERMATH: &str = "killed kills dead died dies deaths drowned injured injures missing homeless displaced displaces \
    trapped stranded rescued survivors destroyed destroys damaged damages flattened flattens devastated devastates \
    ravaged wrecked collapsed collapses buried buries flooded inundated inundates submerged submerges swamped swept \
    washed struck strikes hit hits slammed slams battered batters lashed lashes shook shakes rocked rocks ripped \
    rips tore toppled burned burnt burns erupted erupts burst overflowed made left leaves caused causes triggered \
    aftermath rubble \
    muert* fallecid* herid* damnificad* destru* danad* inundad* inundo arras* azoto azota golpeo sacudio sacude dejo \
    deja desbordo morts tue tues blesses sinistres detruit* endommag* inonde* frappe ravage* patay nasawi namatay \
    sugatan nasira nawasak binaha lubog tumama mortos feridos desabrigados atingiu";

/// Words that start a new clause.
const CONJUNCTIONS: &str =
    "and as after but despite while y pero tras pese mientras et mais apres malgre matapos";

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|it| it.strip_suffix('*').map_or(it == word, |stem| word.starts_with(stem)))
}

/// Whether a page looks ahead and tells of no harm that is done. `claim` is what the extractor read in its `text`.
pub(super) fn is_forecast(text: &str, claim: &Claim) -> bool {
    if claim.deaths.max(claim.injured).is_some_and(|people| people > 0) {
        return false;
    }
    let (mut looks_ahead, mut looks_back) = (false, false);
    for phrase in text.split(['.', ',', ';', ':', '!', '?', '|', '–', '—']).map(folded) {
        let words: Vec<_> =
            phrase.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
        for clause in words.split(|word| is_in(CONJUNCTIONS, word)) {
            let first = |list| clause.iter().position(|word| is_in(list, word));
            let names_hazard = clause.iter().any(|word| hazard(word).is_some());
            // "To hit" is still to come.
            let is_infinitive = |index: usize| clause[..index].last() == Some(&"to");
            let (forecast, modal, harm) = (first(FORECAST), first(MODALS), first(AFTERMATH));
            looks_ahead |=
                forecast.is_some() || names_hazard && (modal.is_some() || harm.is_some_and(is_infinitive));
            // "Floods destroyed homes without warning" looks back, and "warning of flooded roads" does not.
            looks_back |= harm.is_some_and(|harm| {
                !is_infinitive(harm)
                    && [forecast, modal].into_iter().flatten().all(|hedge| hedge > harm)
                    && !clause[..harm].iter().any(|word| ["no", "not", "before"].contains(word))
            });
        }
    }
    looks_ahead && !looks_back
}
