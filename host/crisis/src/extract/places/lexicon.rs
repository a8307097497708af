//! The words around a name that say whether it is a place, in English, Spanish, French, Portuguese and Tagalog.

use std::collections::HashSet;
use std::sync::OnceLock;

use super::super::vocabulary::Cue;
use super::super::words::Word;

/// Folded words, separated by white space.
pub(super) struct WordList {
    text: &'static str,
    words: OnceLock<HashSet<&'static str>>,
}

impl WordList {
    const fn new(text: &'static str) -> Self {
        Self { text, words: OnceLock::new() }
    }

    pub(super) fn has(&self, word: &Word<'_>) -> bool {
        self.words.get_or_init(|| self.text.split_whitespace().collect()).contains(word.key.as_str())
    }
}

/// Whether the word is of a hazard, a harm or a need, or is a figure.
pub(super) fn tells_of_harm(word: &Word<'_>) -> bool {
    is_harm(word)
        || is_figure(word)
        || word.cues.iter().any(|cue| matches!(cue, Cue::Hazard(_) | Cue::Need(_)))
}

pub(super) fn is_harm(word: &Word<'_>) -> bool {
    word.has_any(&[Cue::Death, Cue::Injury, Cue::Distress, Cue::Harm, Cue::Damage])
}

pub(super) fn is_figure(word: &Word<'_>) -> bool {
    word.key.starts_with(|letter: char| letter.is_ascii_digit())
}

/// Whether capitals mark names. They do not in a headline that has them on every word.
pub(super) fn has_case(words: &[Word<'_>]) -> bool {
    words.iter().any(|word| word.key.len() > 3 && word.text.starts_with(char::is_lowercase))
}

// Parts of longer names.

pub(super) static SAINT: WordList = WordList::new("san santa santo sao saint sainte st ste sta sto");
/// Starts the name of another place, or of a street, a building or a firm.
pub(super) static PREFIX: WordList = WordList::new(
    "new nueva nuevo nouvelle nouveau nova novo bagong old vieja viejo little petit petite upper lower alto alta
     bajo baja haut haute bas basse fort ft port puerto porto villa vila mount mt monte mont cerro lake lago lac
     cape cabo camp avenue boulevard plaza hospital hotel radio diario real atletico
     deportivo miss cbs abc nbc fox cnn bbc uss",
);
/// Starts the name of a street or a river, and takes no capital.
pub(super) static COMMON_PREFIX: WordList = WordList::new("calle avenida av bulevar calzada rue rua rio");
pub(super) static BEARING: WordList = WordList::new("north south east west");
/// Comes before the name of a neighbourhood or hamlet, which is seldom in the gazetteer and often has a namesake.
pub(super) static HAMLET: WordList =
    WordList::new("barangay brgy bgy brg sitio purok barrio bairro colonia aldea caserio vereda quartier");
/// Ends the name of another place.
pub(super) static SUFFIX: WordList = WordList::new(
    "north south east west norte sur este oeste oriental occidental nuevo nueva viejo vieja alto alta bajo baja
     grande chico heights hills springs falls beach valley gardens junction",
);
/// Ends the name of a street.
pub(super) static STREET: WordList =
    WordList::new("street st avenue ave road rd boulevard blvd highway hwy expressway drive lane parkway");
/// Ends the name of a building, a firm, a team or a body of water, which need not be where its namesake is.
pub(super) static INSTITUTION: WordList = WordList::new(
    "hospital clinic center centre school university college academy institute hotel mall stadium arena plaza
     square park bridge subdivision embassy bank airlines airways company corporation corp inc foundation club
     fc united brewery river creek lake bay gulf sea strait trench fault ocean",
);
/// Comes before "of" and the name of a place that it need not be in.
pub(super) static INSTITUTION_OF: WordList = WordList::new(
    "university universidad universite universidade bank banco banque embassy embajada ambassade times diario
     journal voice voz gulf golfo golfe bay bahia baie sea archbishop bishop",
);
/// Ends the name of a newspaper or a broadcaster.
pub(super) static PRESS: WordList = WordList::new(
    "times post tribune herald journal bulletin chronicle gazette globe sun star standard inquirer enquirer
     examiner observer telegraph guardian mirror courier dispatch sentinel register daily news today magazine
     press radio tv channel camera freeman",
);
pub(super) static CHURCH: WordList = WordList::new("church chapel parish cathedral basilica");
/// Joins the halves of a name, as in "San Juan de Dios".
pub(super) static OF: WordList = WordList::new("de del do da dos das du des di upon");
pub(super) static ARTICLE: WordList = WordList::new("the el la los las le les l ang mga");
/// Comes before a person's name.
pub(super) static HONORIFIC: WordList = WordList::new(
    "mr mrs ms dr sr sra pres president presidente presidenta gov sen senator rep sec secretary gen capt lt fr
     ministro ministra",
);
/// Agencies, continents, town centres and the like, which some village is also called.
pub(super) static NO_PLACE: WordList = WordList::new(
    "pagasa ndrrmc phivolcs dswd mmda ocha unicef fema usgs noaa nasa conred insivumeh onemi senapred sinaproc
     indeci ineter copeco cenapred sedena conagua ovsicori bnpb bmkg basarnas adra oxfam caritas paho usaid
     minustah reuters efe ansa antara xinhua asia africa america europa europe oceania pacific pacifico atlantic
     atlantico caribe federal university poblacion centro",
);

// Addresses.

/// Says that a division is meant, and not the town of the same name.
pub(super) static DIVISION: WordList = WordList::new(
    "province provincia lalawigan probinsya department departamento departement depto state estado etat region
     county district prefecture island isla ile",
);
pub(super) static TOWN: WordList = WordList::new(
    "city town village municipality ciudad municipio pueblo ville commune cidade lungsod bayan",
);
/// Follows the name of a division, since a town has no such office.
pub(super) static GOVERNOR: WordList = WordList::new("gov governor provincial");
/// May stand between a town and its province.
pub(super) static WITHIN: WordList = WordList::new("in en dans sa em on of de del du ng");
pub(super) static AND: WordList = WordList::new("and or y e o et ou at");

// What a place is to the report.

/// Comes before the place where something is.
pub(super) static AT: WordList = WordList::new(
    "in at near across around throughout en a au aux dans sa em hit hits strike strikes struck rocks rocked
     batters battered devastates devastated destroys destroyed floods flooded sacude sacudio azota golpea frappe",
);
pub(super) static SPOKESPERSON: WordList = WordList::new(
    "official officials authorities government agency office ministry minister spokesman spokeswoman spokesperson
     forecasters bureau council headquarters embassy police military president seismologists autoridades
     funcionarios gobierno portavoz vocero ministerio autorites responsables gouvernement opisyal awtoridad",
);
/// A word in the name of a source that may speak of anywhere.
pub(super) static ORGANISATION: WordList = WordList::new(
    "cross crescent cruz croix croissant civil civile onu ocha unicef unhcr wfp fema ngo ong charity organisation
     organization organizacion oficina agencia agence ministere governo autoridade correspondent corresponsal
     correspondant newspaper radio media diario periodico journal sources coordinator director representative",
);
/// A source that seldom speaks of another town than its own.
pub(super) static LOCAL_SOURCE: WordList = WordList::new(
    "mayor alcalde alcaldesa alcaldia maire mairie prefeito prefeitura sindaco governor gobernador gouverneur sheriff
     police policia firefighters bomberos pompiers bombeiros hospital hopital doctors",
);
/// Comes before a source, and never before the news itself.
pub(super) static CITES: WordList = WordList::new(
    "according segun selon ayon segundo secondo menurut acuerdo acordo citing quoting source fuente fonte",
);
/// Land that is away from the town where a story is filed.
pub(super) static OUTLYING: WordList = WordList::new(
    "hills mountains mountain highlands countryside interior villages provinces districts islands coast remote rural
     north south east west northeast northwest southeast southwest sierra montanas aldeas provincias norte sur
     oriente occidente montagnes collines campagnes nord sud ouest montanhas aldeias kabundukan probinsya",
);
/// Comes before "in" and the place where something was said.
pub(super) static AUDIENCE: WordList =
    WordList::new("reporters journalists conference briefing based speaking periodistas prensa presse");
pub(super) static SAYS: WordList = WordList::new(
    "said says say told tells announced announces confirmed confirms confirm reported reports report warned warns
     estimate estimates estimated dijo dijeron dice dicen informo informaron informan anuncio anunciaron confirmo
     confirmaron reportan declare indique annonce annoncent selon sinabi
     informa reporto reporta indico senalo preciso aseguro affirme rapporte precise informou disse afirmou",
);
pub(super) static AUXILIARY: WordList = WordList::new("is are has have had will to also ha han a ont");
pub(super) static FROM: WordList =
    WordList::new("from desde depuis mula galing procedente procedentes venus venant");
/// What is sent to help, and its coming.
pub(super) static AID: WordList = WordList::new(
    "aid relief supplies goods donations team teams crew crews trucks truck convoy volunteers rescuers troops
     soldiers firefighters doctors medics engineers ship ships plane planes flight flights helicopters sent shipped
     dispatched deployed ayuda equipos brigadas camiones voluntarios rescatistas bomberos enviada enviados aide
     secours equipes camions tulong ayudas",
);
pub(super) static GIVES: WordList = WordList::new(
    "send sends sent sending donate donates donated pledges pledged offers offered deploys deployed dispatches
     envia envio dona ofrece envoie envoye nagpadala",
);
pub(super) static PLEA: WordList = WordList::new("sos distress plea appeal");
pub(super) static MOVED: WordList = WordList::new(
    "taken brought flown airlifted transferred moved rushed evacuated flee fled fleeing trasladados trasladadas
     llevados evacuados huyen transferes transportes evacues dinala",
);
pub(super) static TO: WordList = WordList::new("to hacia vers");
/// Comes before a place that is not struck yet, or is only compared.
pub(super) static ELSEWHERE: WordList = WordList::new("toward towards than unlike");
pub(super) static FELT: WordList = WordList::new(
    "felt heard registered sintio sentido sentida sintieron percibido ressenti ressentie ressenties naramdaman
     maramdaman avvertito avvertita",
);
pub(super) static NEAR: WordList = WordList::new("near nr outside cerca pres malapit");
pub(super) static KILOMETRES: WordList = WordList::new("km kms kilometers kilometres kilometros");
pub(super) static MILES: WordList = WordList::new("mi mile miles millas");
pub(super) static MONTH: WordList = WordList::new(
    "january february march april may june july august september october november december jan feb mar apr jun
     jul aug sep sept oct nov dec enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre
     diciembre ene abr ago dic janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre",
);
