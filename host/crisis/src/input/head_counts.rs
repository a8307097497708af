//! Finds the columns that count the dead, the injured, and the people and households in need.

use crate::table::{Label, MAX_ALTERNATIVES, Table, Words};

const DEAD: &str = "*deaths* dead killed fatalities died deceased muert* fallecid* mortales deces morts mortes tues \
    tuees decede* mortos obitos patay nasawi";
const INJURED: &str = "injured injuries wounded herid* lesionad* blesse* feridos sugatan";
const AFFECTED: &str = "*affected* afectad* affecte* touche* damnificad* sinistre* afetad* apektado";
const IN_NEED: &str = "need *inneed* pin necesidad necesitad* besoin";
const DISPLACED: &str = "*displaced* idp idps evacuated evacuees homeless stranded sheltered refugees desplazad* \
    evacuad* albergad* refugiad* techo deplace* evacue* pdi refugies abri desabrigad* lumikas";
const PEOPLE: &str = "people persons person individuals ind headcount head beneficiaries personas individuos \
    beneficiarios personnes individus beneficiaires pessoas tao katao";
const HOUSEHOLDS: &str =
    "households household hh hhs families family familias hogares menages familles foyers pamilya";
const POPULATION: &str = "population pop inhabitants residents poblacion habitantes habitants census";
const AMOUNTS: &str = "number num no n nb nr nbr count total tot many estimated est approx approximate currently \
    current toll numero cantidad cuant* estimad* nombre combien estime* bilang ilan sans sin";
/// Words for a part of the people, a share, those already helped, or something that is no count.
const DISQUALIFIERS: &str = "child* kids women men male* female* f m girls boys adult* elderly infants pregnant \
    disab* pwd under u5 age aged nin* mujeres hombres menores edad enfants femmes hommes missing desaparecid* disparu* \
    percent* pct share rate ratio per average avg mean size porcentaje promedio tamano taux pourcentage moyenne taille \
    reached assisted served target* received returned planned atendid* asistid* assiste* cible* not non unaffected \
    id code date phone days since";
/// What else is counted as affected or dead.
const THINGS: &str = "houses homes dwellings buildings structures schools facilities roads bridges area ha hectares \
    acres km km2 crops livestock animals cattle villages barangays communities municipalities districts litres liters \
    kg tents kits water food viviendas casas edificios escuelas hectareas cultivos animales ganado comunidades maisons \
    habitations logements batiments ecoles superficie betail";

/// What a column counts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Counted {
    Dead,
    Injured,
    People(Scope),
    Households(Scope),
}

/// Which people or households a column counts, the best measure of need first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Scope {
    Affected,
    InNeed,
    Displaced,
    /// The heading does not say.
    Unstated,
    /// All who live there.
    Resident,
}

fn unknown_words(words: &Words) -> usize {
    words.others(&[DEAD, INJURED, AFFECTED, IN_NEED, DISPLACED, PEOPLE, HOUSEHOLDS, POPULATION, AMOUNTS])
}

fn counted_by(words: &Words) -> Option<Counted> {
    let (has_people, has_households) = (words.has(PEOPLE), words.has(HOUSEHOLDS));
    if words.has(DISQUALIFIERS) || words.has(THINGS) && !has_people && !has_households {
        return None;
    }
    // A labelled collection has a column `death` that holds 0 or 1.
    match (words.has(DEAD) || words.has("death") && words.has(AMOUNTS), words.has(INJURED)) {
        (true, true) => return None,
        (true, _) => return Some(Counted::Dead),
        (_, true) => return Some(Counted::Injured),
        _ => {}
    }
    let scopes = [(AFFECTED, Scope::Affected), (DISPLACED, Scope::Displaced), (IN_NEED, Scope::InNeed)];
    let scope = match scopes.into_iter().find(|(list, _)| words.has(list)) {
        // HXL tags the displaced as a kind of `#affected`.
        Some((_, Scope::Affected)) if words.has(DISPLACED) => Scope::Displaced,
        // A `need` alone is a list of needs, and a `pin` may be a postcode.
        Some((_, Scope::InNeed))
            if !has_people && !has_households && !words.has("in *inneed* en population") =>
        {
            return None;
        }
        Some((_, scope)) => scope,
        None if unknown_words(words) > 0 => return None,
        None if words.has(POPULATION) => Scope::Resident,
        None if has_people || has_households => Scope::Unstated,
        None => return None,
    };
    // One `household` or `person` with no word for an amount is a serial number.
    if scope == Scope::Unstated && words.has("household family person") && !words.has("count total many") {
        return None;
    }
    let counts_people = has_people && !words.has("head") && !words.has("hh");
    Some(if has_households && !counts_people { Counted::Households(scope) } else { Counted::People(scope) })
}

/// What a heading counts. A question as bare as `total` or `households` takes its sense from its group.
fn counted(label: &Label) -> Option<Counted> {
    if label.tag.starts_with("affected inneed") {
        // A tag is surer than a heading, but its author often leaves out `+hh`.
        let is_households = label.question.has(HOUSEHOLDS) && !label.question.has(PEOPLE);
        return counted_by(&label.tag.and(&Words::of(if is_households { "households" } else { "" })));
    }
    let words = label.question.and(&label.tag);
    match counted_by(&words) {
        own @ (None | Some(Counted::People(Scope::Unstated) | Counted::Households(Scope::Unstated)))
            if unknown_words(&words) == 0 =>
        {
            counted_by(&label.whole()).or(own)
        }
        own => own,
    }
}

/// Whether a heading is that of a count which is read.
pub(super) fn is_head_count(label: &Label) -> bool {
    counted(label).is_some_and(|counted| counted != Counted::People(Scope::Resident))
}

/// For each figure, the columns that may give it, the best first.
pub(super) struct HeadCountColumns {
    pub(super) deaths: Vec<usize>,
    pub(super) injured: Vec<usize>,
    pub(super) people: Vec<usize>,
    pub(super) households: Vec<usize>,
    /// Columns that count people, but all residents or only some of those in need.
    pub(super) unread: Vec<usize>,
}

impl HeadCountColumns {
    /// Looks among the columns that `is_eligible` admits, which is told whether the heading has only known words.
    pub(super) fn of(table: &Table, is_eligible: impl Fn(usize, bool) -> bool) -> Self {
        let (mut found, mut unread) = (Vec::new(), Vec::new());
        for column in 0..table.header.width() {
            let label = table.header.label(column);
            let words = label.question.and(&label.tag);
            let unknown = unknown_words(&words);
            match counted(label).filter(|_| !table.header.name(column).contains('%')) {
                Some(counted) if is_eligible(column, unknown == 0) => found.push((unknown, column, counted)),
                None if [AFFECTED, DISPLACED, PEOPLE].iter().any(|list| words.has(list))
                    && is_eligible(column, false) =>
                {
                    unread.push(column);
                }
                _ => {}
            }
        }
        found.sort_by_key(|(unknown, column, _)| (*unknown, *column));
        let columns = |wanted: &[Counted]| {
            let of = |wanted| found.iter().filter(move |it| it.2 == wanted).map(|it| it.1);
            wanted.iter().copied().flat_map(of).take(MAX_ALTERNATIVES).collect::<Vec<_>>()
        };
        let stated = [Scope::Affected, Scope::InNeed, Scope::Displaced];
        let (mut people, mut households) =
            (columns(&stated.map(Counted::People)), columns(&stated.map(Counted::Households)));
        let residents = columns(&[Counted::People(Scope::Resident)]);
        // Beside a population and a count of those in need, plain `households` are the census's too.
        if households.is_empty() && (residents.is_empty() || people.is_empty()) {
            households = columns(&[Counted::Households(Scope::Unstated)]);
        }
        if people.is_empty() {
            people = columns(&[Counted::People(Scope::Unstated)]);
        }
        let (deaths, injured) = (columns(&[Counted::Dead]), columns(&[Counted::Injured]));
        Self { deaths, injured, people, households, unread: [residents, unread].concat() }
    }

    pub(super) fn all(&self) -> impl Iterator<Item = usize> {
        [&self.deaths, &self.injured, &self.people, &self.households].into_iter().flatten().copied()
    }
}
