//! Finds the columns that name a row's place, and joins them into an address.

use super::position;
use super::report_fields::is_wording;
use crate::table::{Label, MAX_ALTERNATIVES, Row, Table, Words};

/// The words for each size of place, smallest first.
const LEVELS: [&str; 8] = [
    "location loc place where address landmark site camp lugar ubicacion localizacion direccion donde lieu \
     localisation adresse emplacement endroit lokasyon saan",
    "neighbourhood neighborhood hamlet sitio purok barrio colonia caserio vereda quartier bairro",
    "village barangay brgy community locality settlement ward aldea comunidad localidad poblado parroquia localite \
     communaute adm4 admin4",
    "town city municipality upazila subdistrict municipio municipalidad ciudad pueblo comuna commune ville bayan \
     lungsod adm3 admin3",
    "district county lga woreda distrito canton arrondissement territoire cercle adm2 admin2",
    "province state governorate prefecture department provincia departamento estado departement lalawigan adm1 admin1",
    "region",
    "country pais pays adm0 admin0",
];
const COUNTRY: usize = LEVELS.len() - 1;
/// The other words that a heading for a place may have. Any further one makes it something else, such as a
/// `village chief` or a `place of birth`.
const COMPANIONS: &str = "name full text label level affected nearest exact specific current located happen* occur* \
    incident* event* disaster report* assess* survey* nombre afectad* ocurri* desastre nom affecte* touche* evenement \
    sinistre pangalan fr";
/// What a column called `state` holds when it is a status.
const STATUSES: &str = "open closed new pending active inactive draft published archived resolved verified unverified \
    approved rejected confirmed abierto cerrado nuevo pendiente activo resuelto verificado confirmado atendido";

/// The size of the place that a heading asks for, as an index of [`LEVELS`].
pub(super) fn level(label: &Label) -> Option<usize> {
    let level_of = |words: &Words| {
        // `Admin 2` is one word.
        let words = Words::of(&words.iter().collect::<Vec<_>>().join(" ").replace("admin ", "admin"));
        let is_place = words.others(&[&LEVELS[..], &[COMPANIONS]].concat()) == 0;
        // In `location_city` the second word says which.
        (1..LEVELS.len()).chain([0]).find(|level| is_place && words.has(LEVELS[*level]))
    };
    // `location/name` and `site_info/name` are places, and `location/address` of a `user` is not.
    let of_group = || level_of(&label.whole());
    level_of(&label.tag)
        .or_else(|| level_of(&label.question))
        .or_else(of_group)
        .filter(|_| !label.is_of_account())
}

/// Whether a cell may be a place's name, and is no code such as `GT1201` and no link.
fn is_name(text: &str) -> bool {
    let is_code = !text.contains(' ') && text.bytes().filter(u8::is_ascii_digit).count() >= 2;
    is_wording(text) && !is_code && !text.contains("://") && position::parse(text).is_none()
}

/// The columns that name places, with their levels, smallest first.
pub(super) struct LocationColumns(Vec<(usize, usize)>);

impl LocationColumns {
    pub(super) fn of(table: &Table) -> Self {
        let is_status = |text: &str| Words::of(text).others(&[STATUSES]) == 0 && text.len() > 2;
        let named = (0..table.header.width()).filter(|column| table.sample(*column).any(is_name));
        let found = named.filter_map(|column| Some((level(table.header.label(column))?, column)));
        let mut found: Vec<_> =
            found.filter(|(_, column)| !table.mostly(*column, is_status)).take(MAX_ALTERNATIVES).collect();
        found.sort_unstable();
        Self(found)
    }

    pub(super) fn columns(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|(_, column)| *column)
    }

    /// The row's address. A country alone is none: it places nothing, and may share its name with a town.
    pub(super) fn read(&self, row: Row<'_>) -> Option<String> {
        let filled = self.0.iter().filter_map(|(level, column)| Some((*level, row.value(*column)?)));
        let mut parts: Vec<_> = filled.filter(|(_, text)| is_name(text)).collect();
        // A town and its province may share a name, but two columns of one level repeat it.
        parts.dedup();
        parts.first().filter(|(level, _)| *level < COUNTRY)?;
        // A form stores the choice "San Marcos" as `san_marcos`.
        let spaced = |text: &str| text.replace('_', " ").split_whitespace().collect::<Vec<_>>().join(" ");
        Some(parts.iter().map(|(_, text)| spaced(text)).collect::<Vec<_>>().join(", "))
    }
}
