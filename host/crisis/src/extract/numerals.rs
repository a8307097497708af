//! The grammar of one number in digits, words or both: `12 500`, `2.5k`, `12 mil 500`, `quatre-vingt-dix`,
//! `apat na libo`, `un millón y medio`.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::words::{Gap, Word};

/// Number words in English, Spanish, French and Portuguese.
const VALUES: &[(u32, &str)] = &[
    (1, "one un uno una une um uma"),
    (2, "two dos deux dois duas"),
    (3, "three tres trois"),
    (4, "four cuatro quatre quatro"),
    (5, "five cinco cinq"),
    (6, "six seis"),
    (7, "seven siete sept sete"),
    (8, "eight ocho huit oito"),
    (9, "nine nueve neuf nove"),
    (10, "ten diez dix dez"),
    (11, "eleven once onze"),
    (12, "twelve doce douze doze"),
    (13, "thirteen trece treize treze"),
    (14, "fourteen catorce quatorze catorze"),
    (15, "fifteen quince quinze"),
    (16, "sixteen dieciseis seize dezesseis"),
    (17, "seventeen diecisiete dezessete"),
    (18, "eighteen dieciocho dezoito"),
    (19, "nineteen diecinueve dezenove"),
    (20, "twenty veinte vingt vinte"),
    (21, "veintiun veintiuno veintiuna"),
    (22, "veintidos"),
    (23, "veintitres"),
    (24, "veinticuatro"),
    (25, "veinticinco"),
    (26, "veintiseis"),
    (27, "veintisiete"),
    (28, "veintiocho"),
    (29, "veintinueve"),
    (30, "thirty treinta trente trinta"),
    (40, "forty cuarenta quarante quarenta"),
    (50, "fifty cincuenta cinquante cinquenta"),
    (60, "sixty sesenta soixante sessenta"),
    (70, "seventy setenta septante"),
    (80, "eighty ochenta huitante oitenta"),
    (90, "ninety noventa nonante"),
    (200, "doscientos doscientas duzentos duzentas"),
    (300, "trescientos trescientas trezentos trezentas"),
    (400, "cuatrocientos cuatrocientas quatrocentos quatrocentas"),
    (500, "quinientos quinientas quinhentos quinhentas"),
    (600, "seiscientos seiscientas seiscentos seiscentas"),
    (700, "setecientos setecientas setecentos setecentas"),
    (800, "ochocientos ochocientas oitocentos oitocentas"),
    (900, "novecientos novecientas novecentos novecentas"),
];
const TAGALOG_VALUES: &[(u32, &str)] = &[
    (1, "isa"),
    (2, "dalawa"),
    (3, "tatlo"),
    (4, "apat"),
    (5, "lima"),
    (6, "anim"),
    (7, "pito"),
    (8, "walo"),
    (9, "siyam"),
    (10, "sampu"),
    (11, "labingisa"),
    (12, "labindalawa labingdalawa"),
    (13, "labintatlo labingtatlo"),
    (14, "labingapat"),
    (15, "labinlima labinglima"),
    (16, "labinganim"),
    (17, "labimpito labingpito"),
    (18, "labingwalo"),
    (19, "labinsiyam labingsiyam"),
    (20, "dalawampu dalawangpu"),
    (30, "tatlumpu tatlompu"),
    (40, "apatnapu"),
    (50, "limampu limangpu"),
    (60, "animnapu"),
    (70, "pitumpu"),
    (80, "walumpu"),
    (90, "siyamnapu"),
];
/// Words that multiply the number before them. With none before them they are vague, as "thousands" is.
const MULTIPLIERS: &[(u32, &str)] = &[
    (10, "dizaine dizaines decena decenas dezena"),
    (12, "dozen docena docenas douzaine douzaines duzia"),
    (15, "quinzaine"),
    (20, "vingtaine veintena"),
    (30, "trentaine treintena"),
    (40, "quarantaine"),
    (50, "cinquantaine cincuentena"),
    (60, "soixantaine"),
    (100, "hundred cien ciento cientos centenar centenares centena cent cents centaine centaines cem cento"),
    (1_000, "k thou thousand mil millar millares mille milles millier milliers milhar mila"),
    (100_000, "lakh lakhs lac lacs"),
    (1_000_000, "m mn mln million millions millon millones milliones milhao milhoes milione milioni"),
    (10_000_000, "crore crores"),
    (1_000_000_000, "billion bn milliard milliards"),
];
const TAGALOG_MULTIPLIERS: &[(u32, &str)] =
    &[(12, "dosena"), (100, "daan raan daa raa sandaan"), (1_000, "libo sanlibo"), (1_000_000, "milyon")];
/// Multipliers that need no "one" before them.
const STANDALONE: &[&str] = &[
    "cien",
    "ciento",
    "cent",
    "cem",
    "cento",
    "mil",
    "mille",
    "sandaan",
    "sandaang",
    "sanlibo",
    "sanlibong",
];
const HALVES: &[&str] =
    &["half", "medio", "media", "demi", "demie", "meio", "meia", "kalahati", "kalahating"];
/// The most groups of three digits that follow the first, as in `1 000 000 000`.
const MAX_GROUPS: usize = 3;

#[derive(Clone, Copy)]
enum Term {
    Value(u32),
    Multiplier(u32),
}

type Terms = HashMap<&'static str, Term>;

fn terms(values: &[(u32, &'static str)], multipliers: &[(u32, &'static str)]) -> Terms {
    let values = values.iter().map(|&(value, names)| (Term::Value(value), names));
    let multipliers = multipliers.iter().map(|&(factor, names)| (Term::Multiplier(factor), names));
    values
        .chain(multipliers)
        .flat_map(|(term, names)| names.split(' ').map(move |name| (name, term)))
        .collect()
}

/// Tagalog joins a number to the next word with `-ng` or `'t`: "dalawang libo't limang daan".
fn tagalog(key: &str) -> Option<Term> {
    static TERMS: LazyLock<Terms> = LazyLock::new(|| terms(TAGALOG_VALUES, TAGALOG_MULTIPLIERS));
    ["", "ng", "g", "t"].iter().find_map(|linker| TERMS.get(key.strip_suffix(linker)?)).copied()
}

fn term(key: &str) -> Option<Term> {
    static TERMS: LazyLock<Terms> = LazyLock::new(|| terms(VALUES, MULTIPLIERS));
    TERMS.get(key).copied().or_else(|| tagalog(key))
}

fn multiplier(key: &str) -> Option<f64> {
    if let Term::Multiplier(factor) = term(key)? { Some(factor.into()) } else { None }
}

/// The value of digits and of the multiplier that touches them. Three digits after a separator are thousands, also
/// after India's groups of two.
pub(super) fn digits(text: &str) -> Option<(f64, f64)> {
    if !text.starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }
    let (figure, suffix) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let scale = if suffix.is_empty() { 1.0 } else { multiplier(&crate::gazetteer::fold(suffix))? };
    let groups = || figure.split([',', '.']).skip(1);
    let is_grouped = groups().last().is_none_or(|last| last.len() == 3)
        && groups().all(|group| group.len() == 3 || group.len() == 2 && !figure.contains('.'));
    let figure = if is_grouped { figure.replace([',', '.'], "") } else { figure.replace(',', ".") };
    Some((figure.parse().ok()?, scale))
}

/// A number that ends before word `end`.
#[derive(Clone, Copy)]
pub(super) struct Numeral {
    pub value: f64,
    /// Its largest multiplier, or 1.
    pub scale: f64,
    pub end: usize,
}

/// Reads the number that starts at word `start`.
pub(super) fn read(words: &[Word<'_>], start: usize) -> Option<Numeral> {
    let reader = Reader { words, start };
    let mut number = reader.scaled(start).filter(|_| !reader.starts_with_homonym())?;
    let mut limit = number.scale;
    // An abbreviation such as `5k` ends its number.
    let is_abbreviated = |end: usize| reader.key(end - 1).chars().filter(|it| it.is_alphabetic()).count() < 3;
    while limit >= 1e3 && !is_abbreviated(number.end) {
        if let Some(end) = reader.and_a_half(number.end) {
            return Some(Numeral { value: number.value + limit / 2.0, end, ..number });
        }
        let next = reader.past_connector(number.end, &["and", "e"]);
        let Some(rest) = reader.scaled(next).filter(|rest| rest.value < limit && rest.scale < limit) else {
            break;
        };
        // "3 mil 12" is usual in Spanish, but in "2 million 12 dead" and "3 mil e 12 mortos" a new number starts.
        let is_usual =
            next == number.end && reader.key(next - 1).trim_start_matches(char::is_numeric) == "mil";
        if digits(words[next].text).is_some() && rest.value < 100.0 && !is_usual {
            break;
        }
        (number.value, number.end, limit) = (number.value + rest.value, rest.end, rest.scale);
    }
    Some(number)
}

/// Reads the parts of the number at `start`. Each method takes the index of a word.
struct Reader<'w, 'a> {
    words: &'w [Word<'a>],
    start: usize,
}

impl Reader<'_, '_> {
    /// The word, unless punctuation parts it from the number.
    fn word(&self, index: usize) -> Option<&Word<'_>> {
        self.words.get(index).filter(|word| index == self.start || word.is_joined())
    }

    fn key(&self, index: usize) -> &str {
        self.word(index).map_or("", |word| &word.key)
    }

    fn past(&self, index: usize, optional: &[&str]) -> usize {
        index + usize::from(optional.contains(&self.key(index)))
    }

    /// Skips an "and" inside a number. Tagalog's is "at", which English uses otherwise.
    fn past_connector(&self, index: usize, connectors: &[&str]) -> usize {
        self.past(index, if tagalog(self.key(index - 1)).is_some() { &["at"] } else { connectors })
    }

    /// Whether the first word only looks like a number: "once", "très", "UN", "12 Sept", "Lima", "Tres Ríos".
    fn starts_with_homonym(&self) -> bool {
        let (word, next) = (&self.words[self.start], self.key(self.start + 1));
        let is_inside_sentence = word.is_capital() && word.gap == Gap::Space;
        let is_name = |next: &Word<'_>| next.is_capital() && next.cues.is_empty();
        match &*word.key {
            "un" if word.text == "UN" => !next.starts_with("millon") && !next.starts_with("muert"),
            _ if term(next).is_some() => false,
            "once" => !next.ends_with("os") && !next.ends_with("as"),
            "lima" => !["ang", "na"].contains(&next),
            "um" | "uma" => !HALVES.contains(&next),
            "tres" if word.text.contains(['è', 'È']) => true,
            "sept" if word.is_capital() => word.gap != Gap::Stop || digits(next).is_some(),
            _ => is_inside_sentence && self.word(self.start + 1).is_some_and(is_name),
        }
    }

    /// A count with its multipliers: "12 mil", "two hundred and ten thousand", "half a million".
    fn scaled(&self, index: usize) -> Option<Numeral> {
        let mut number =
            self.fraction(index).or_else(|| self.in_digits(index)).or_else(|| self.in_words(index))?;
        if let Some(end) = self.and_a_half(number.end).filter(|end| multiplier(self.key(*end)).is_some()) {
            (number.value, number.end) = (number.value + 0.5, end);
        }
        loop {
            if number.scale == 100.0
                && let Some((rest, end)) = self.below_hundred(self.past_connector(number.end, &["and", "e"]))
                && multiplier(self.key(end)) != Some(100.0)
            {
                (number.value, number.end) = (number.value + f64::from(rest), end);
            }
            // "Apat na libo", "une dizaine de milliers".
            let linker = if number.scale > 1.0 { "de" } else { "na" };
            let next = if number.end == index { index } else { self.past(number.end, &[linker]) };
            let is_coins = self.key(next).starts_with("cent") && digits(self.key(index)).is_some();
            let factor = multiplier(self.key(next)).filter(|factor| *factor > number.scale && !is_coins);
            let Some(scale) = factor else { return Some(number) };
            number = Numeral { value: number.value * scale, scale, end: next + 1 };
        }
    }

    /// The fraction before a multiplier, as in "half a million" or "un quart de million".
    fn fraction(&self, index: usize) -> Option<Numeral> {
        let index = self.past(index, &["a", "one", "un", "une", "um"]);
        let (value, end) = match self.key(index) {
            "quarter" | "cuarto" | "quart" => (0.25, index + 1),
            "three" | "tres" | "trois"
                if ["quarters", "cuartos", "quarts"].contains(&self.key(index + 1)) =>
            {
                (0.75, index + 2)
            }
            key if HALVES.contains(&key) => (0.5, index + 1),
            _ => return None,
        };
        let end = self.past(self.past(end, &["of", "de"]), &["a"]);
        multiplier(self.key(end)).map(|_| Numeral { value, scale: 1.0, end })
    }

    /// The end of "and a half", "y medio" or "et demi".
    fn and_a_half(&self, index: usize) -> Option<usize> {
        let half = self.past(index, &["and", "y", "et", "e", "at"]);
        let is_joined = half > index || index > self.start && self.words[index - 1].text.ends_with("'t");
        let half = self.past(half, &["a"]);
        (is_joined && HALVES.contains(&self.key(half))).then_some(half + 1)
    }

    fn in_digits(&self, index: usize) -> Option<Numeral> {
        let first = self.word(index)?;
        let (value, scale) = digits(first.text)?;
        let mut number = Numeral { value: value * scale, scale, end: index + 1 };
        let is_plain = |word: &Word<'_>| word.text.bytes().all(|byte| byte.is_ascii_digit());
        if first.text.len() > 3 || !is_plain(first) {
            return Some(number);
        }
        // "Nov 8 500 evacuated" and "magnitude 7 300 dead" have two numbers each.
        let is_label = super::words::before(self.words, index).next().is_some_and(Word::labels_number);
        let is_group = |word: &&Word<'_>| {
            word.gap == Gap::Space
                && word.text.len() == 3
                && is_plain(word)
                && (!is_label || word.text.starts_with('0'))
        };
        for group in self.words[index + 1..].iter().take(MAX_GROUPS).take_while(is_group) {
            (number.value, number.end) = (number.value * 1e3 + digits(group.text)?.0, number.end + 1);
        }
        Some(number)
    }

    fn in_words(&self, index: usize) -> Option<Numeral> {
        let (key, next) = (self.key(index), self.key(index + 1));
        let (value, scale, end) = match term(key) {
            Some(Term::Value(hundreds @ 100..)) => (hundreds, 100.0, index + 1),
            _ if key == "a" && next.len() > 3 && multiplier(next).is_some() => (1, 1.0, index + 1),
            _ if STANDALONE.contains(&key) || key == "millon" && next == "y" => (1, 1.0, index),
            _ => self.below_hundred(index).map(|(value, end)| (value, 1.0, end))?,
        };
        Some(Numeral { value: value.into(), scale, end })
    }

    /// Returns the value and its end: "twenty-five", "treinta y dos", "quatre-vingt-dix-sept".
    fn below_hundred(&self, index: usize) -> Option<(u32, usize)> {
        let is_eighty = self.key(index) == "quatre" && ["vingt", "vingts"].contains(&self.key(index + 1));
        let (tens, end) = if is_eighty { (80, index + 2) } else { self.simple(index)? };
        if tens < 20 || tens % 10 != 0 {
            return Some((tens, end));
        }
        let limit = if is_eighty || self.key(index) == "soixante" { 20 } else { 10 };
        let rest = self.simple(self.past_connector(end, &["y", "et", "e"])).filter(|(rest, _)| *rest < limit);
        Some(rest.map_or((tens, end), |(rest, end)| (tens + rest, end)))
    }

    /// One word's value under a hundred, or that of a teen in two words: "dix-sept", "labing-isa".
    fn simple(&self, index: usize) -> Option<(u32, usize)> {
        let value =
            |index| if let Term::Value(value @ ..100) = term(self.key(index))? { Some(value) } else { None };
        let units = match self.key(index) {
            "dix" => 7..10,
            "labing" | "labin" | "labim" => 1..10,
            _ => return Some((value(index)?, index + 1)),
        };
        let teen = value(index + 1).filter(|unit| units.contains(unit)).map(|unit| (10 + unit, index + 2));
        teen.or_else(|| Some((value(index)?, index + 1)))
    }
}
