//! Reads what a status or a remark says about whether a road can be used. Unclear text is never read as open.

use crate::table::folded;

const CLOSED_WORDS: &str = "closed closure closures blocked impassable unpassable inaccessible unusable cut severed \
     destroyed collapsed washed washout flooded submerged underwater shut obstructed cerrado cerrada bloqueado \
     bloqueada cortado cortada destruido destruida colapsado colapsada inundado inundada intransitable inaccesible \
     ferme fermee bloque bloquee coupe coupee barree detruit detruite effondre effondree inonde inondee impraticable \
     sarado fechado fechada interditado interditada intransitavel gesperrt unpassierbar";
/// Words that mean closed where they end a clause about a road, as in "bridge down".
const CLOSED_ENDINGS: &str = "down out gone caido";
const OPEN_WORDS: &str = "open opened reopened passable accessible usable clear cleared operational abierto abierta \
     transitable accesible habilitado habilitada ouvert ouverte praticable bukas madaanan madadaanan aberto aberta \
     transitavel offen befahrbar passierbar";
/// Words that mean open, but whose negation need not mean closed.
const GOOD_WORDS: &str = "ok good normal";
/// Words that mean closed after a negation, as in "no access".
const ACCESS_WORDS: &str = "access entry passage acceso paso acces";
/// Words that are good news after a negation, as in "no delays".
const TROUBLE_WORDS: &str = "delay delays damage problem problems issues restrictions";
/// `t` is what is left of "isn't" or "can't", and `n` of "n'est".
const NEGATIONS: &str = "not no non never cannot t sin pas ne n hindi di walang nao nicht kein";
/// Words that may stand between a negation and what it negates, as in "no longer passable".
const NEGATION_LINKS: &str = "longer more yet currently presently be been road vehicle truck es esta hay est plus encore \
     pas pa na e mais mehr";
/// Words that limit a statement to some vehicles or times, or put it in doubt.
const HEDGES: &str = "partly partially partial barely hardly formerly previously maybe may might possibly probably if \
     unless when once will soon tomorrow expected should often sometimes only except parcialmente solo manana \
     partiellement seulement demain lang";
const PAST_TENSE: &str = "was were estaba estuvo fue etait";
/// Words that bring in a cause. "Was closed by a landslide" tells why a road is closed, not that it has reopened.
const CAUSE_WORDS: &str = "by due because por par";
/// Words after which a clause tells of the future.
const UNTIL_WORDS: &str = "until till pending awaiting hasta jusqu hanggang ate bis";
/// Words that promise an opening, and so suggest that the road is closed now.
const REOPENING_WORDS: &str = "reopen reopens reopening opens reabrira reapertura rouvrira reouverture";
const ROAD_WORDS: &str = "road roads route highway bridge bridges tunnel pass track crossing causeway ferry access way \
     carretera camino ruta via puente paso pont piste acces kalsada daan tulay estrada ponte strasse brucke";
/// Words that change nothing in a statement about a road.
const FILLERS: &str = "the a is are has have been it now still currently again fully completely totally temporarily \
     and to for all both ways directions traffic vehicles trucks km status el la los esta es ya totalmente le l est \
     ang ay na ist";
/// What an open road's status may add without casting doubt on it.
const OPEN_DETAILS: &str = "with but one single two lane lanes slow delays delay caution care use paved unpaved gravel \
     dirt rough muddy repaired condition in very heavy detour con precaucion un carril al transito avec prudence";

/// What a text says about a road.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Passability {
    /// It says that the road is open, and nothing that could limit that.
    Open,
    Closed,
    /// It has a closing word whose subject may be something else, as in "town flooded".
    SomethingClosed,
    /// It suggests a closure, but is hedged or contradicts itself.
    Unclear,
    /// It suggests no closure, and does not plainly say that the road is open.
    Unstated,
}

fn is_in(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

fn is_filler(word: &str) -> bool {
    is_in(FILLERS, word) || is_in(PAST_TENSE, word) || word.chars().all(char::is_numeric)
}

impl Passability {
    pub(super) fn of(text: &str) -> Self {
        // Most cells of a distance table are numbers.
        if !text.contains(char::is_alphabetic) {
            return Self::Unstated;
        }
        let clauses = text.split([';', ',', '.', '(', ')', '!', '–', '—']).flat_map(|it| it.split(" - "));
        let readings: Vec<_> = clauses.map(|clause| Self::of_clause(&folded(clause))).collect();
        let has = |reading| readings.contains(&reading);
        match [Self::Closed, Self::Unclear, Self::SomethingClosed].into_iter().find(|it| has(*it)) {
            Some(_) if has(Self::Open) => Self::Unclear,
            Some(reading) => reading,
            None if has(Self::Open) && is_unqualified(text) => Self::Open,
            None => Self::Unstated,
        }
    }

    /// Whether it means closed in a cell that can only be about the road, such as its status or its length.
    pub(super) fn is_closure(self) -> bool {
        matches!(self, Self::Closed | Self::SomethingClosed)
    }

    /// Reads one folded clause. The rest of the text may still qualify an `Open`.
    fn of_clause(clause: &str) -> Self {
        let all: Vec<_> = clause.split(' ').collect();
        let end = all.iter().position(|word| is_in(UNTIL_WORDS, word)).unwrap_or(all.len());
        let (words, future) = all.split_at(end);
        let has = |list: &str| words.iter().any(|word| is_in(list, word));

        // `subject_end` is where the closing word, or the negation of an opening one, starts.
        let (mut subject_end, mut is_open, mut has_loose_negation) = (None, false, false);
        let mut negation = None;
        for (index, word) in words.iter().enumerate() {
            let ends_road =
                index + 1 == words.len() && is_in(CLOSED_ENDINGS, word) && follows_road(words, index);
            let is_closing = is_in(CLOSED_WORDS, word) || ends_road;
            match negation {
                _ if is_in(NEGATIONS, word) => negation = negation.or(Some(index)),
                Some(_) if is_in(NEGATION_LINKS, word) => {}
                Some(_) if is_in(TROUBLE_WORDS, word) => negation = None,
                Some(_) if is_closing => (is_open, negation) = (true, None),
                Some(start) if is_in(OPEN_WORDS, word) || is_in(ACCESS_WORDS, word) => {
                    (subject_end, negation) = (subject_end.or(Some(start)), None);
                }
                Some(_) if is_in(GOOD_WORDS, word) => return Self::Unclear,
                Some(_) => (has_loose_negation, negation) = (true, None),
                None if is_closing => subject_end = subject_end.or(Some(index)),
                None => is_open |= is_in(OPEN_WORDS, word),
            }
        }
        // As in "passable: no".
        has_loose_negation |= negation.is_some();
        let is_hedged = has_loose_negation || has(HEDGES) || has(PAST_TENSE) && !has(CAUSE_WORDS);
        let tells_of_change = has(REOPENING_WORDS)
            || future.iter().any(|word| [OPEN_WORDS, REOPENING_WORDS].iter().any(|list| is_in(list, word)));
        match subject_end {
            Some(_) if is_open || is_hedged => Self::Unclear,
            Some(end) if is_about_road(words, end) => Self::Closed,
            Some(_) if has(ROAD_WORDS) => Self::Unclear,
            Some(_) => Self::SomethingClosed,
            None if tells_of_change || is_open && (is_hedged || !future.is_empty()) => Self::Unclear,
            None if is_open || has(GOOD_WORDS) && !is_hedged => Self::Open,
            None => Self::Unstated,
        }
    }
}

/// Whether the last word of substance before `index` names a road.
fn follows_road(words: &[&str], index: usize) -> bool {
    words[..index].iter().rfind(|word| !is_filler(word)).is_some_and(|word| is_in(ROAD_WORDS, word))
}

/// Whether the closing word at `index` has no subject, or a road for its subject or object.
fn is_about_road(words: &[&str], index: usize) -> bool {
    let object = words[index + 1..].iter().find(|word| !is_filler(word));
    words[..index].iter().all(|word| is_filler(word))
        || follows_road(words, index)
        || object.is_some_and(|word| is_in(ROAD_WORDS, word))
}

/// Whether every word is known to leave an open road open. Any other may be a date, a vehicle or a negation.
fn is_unqualified(text: &str) -> bool {
    let harmless = [OPEN_WORDS, GOOD_WORDS, ROAD_WORDS, FILLERS, OPEN_DETAILS];
    let negated = [CLOSED_WORDS, TROUBLE_WORDS, NEGATIONS, NEGATION_LINKS];
    let words = folded(text);
    let has_bad_news = words.split(' ').any(|word| is_in(CLOSED_WORDS, word) || is_in(TROUBLE_WORDS, word));
    let known = || harmless.iter().chain(negated.iter().filter(|_| has_bad_news));
    !text.contains('?') && words.split(' ').all(|word| known().any(|list| is_in(list, word)))
}

#[cfg(test)]
mod tests {
    use super::Passability::{self, *};

    #[test]
    fn only_a_plain_statement_opens_a_road() {
        for (expected, texts) in [
            (
                Open,
                "Open|reopened|OK|not blocked|no longer closed|open, one lane|open, no delays|road is open to all traffic|abierta",
            ),
            (
                Closed,
                "no longer passable|not yet open|closed until cleared|road was closed by a landslide|no access|\
                 Abatan bridge collapsed|landslide blocked the road|bridge is down|closed; will reopen Friday|\
                 ya no es transitable|n'est plus praticable|pas encore ouverte|hindi na madaanan|nicht mehr befahrbar|\
                 não transitável|9 km (closed)",
            ),
            (SomethingClosed, "town flooded; use the north pier|school closed|power cut|market not open"),
            (
                Unclear,
                "partly closed|was closed|closed; now open|will open tomorrow|reopens Monday|open until noon|\
                 not expected to be open|passable by motorbike only|passable: no|not good|road near the mill flooded",
            ),
            (
                Unstated,
                "paved|muddy|80|open from Monday|open (motorbikes)|open?|road down to the coast|no tolls",
            ),
        ] {
            for text in texts.split('|') {
                assert_eq!(Passability::of(text), expected, "{text}");
            }
        }
    }
}
