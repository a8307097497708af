//! The names that a report's columns or members may have, in any format.

use crate::table::{Field, Header, yes_or_no};

pub(super) const TEXT: Field = Field(
    "text full_text tweet_text message_text report_text text_content message tweet body content report description \
     sms msg post summary details texte texto mensaje descripcion reporte informe #description comment messages \
     tweets reports notes",
);
pub(super) const TITLE: Field = Field("headline title incident_title titulo titular titre");
pub(super) const AUTHOR: Field = Field(
    "author author_name user_screen_name screen_name username user_name handle user sender from reporter reported_by \
     publisher outlet author_id user_id autor auteur enumerator encuestador enqueteur submitted_by contact_id",
);
/// The author only if no column is called so: labelled collections and Ushahidi have a category or a channel here.
pub(super) const SOURCE: Field = Field("source source_name fuente #meta+source #org");
pub(super) const URL: Field = Field("url link permalink source_url tweet_url href enlace lien #meta+url");

/// The cells of a report in a feed or in a list of lines.
pub(super) const FIELDS: [&str; 6] = ["text", "time", "source", "url", "lat", "lon"];

/// Whether it is the header of an export of KoboToolbox, ODK or the Ushahidi Platform, whose other columns are the
/// questions of a form.
pub(super) fn is_form_export(header: &Header) -> bool {
    header.has(Field("submission_time submission_date meta_instance_id unstructured_description"))
        || header.has(Field("post_status")) && header.has(Field("survey"))
}

/// Whether the text is a serial number such as `17` or `R-0017`, which a column called `Report #` holds.
pub(super) fn is_serial(text: &str) -> bool {
    let is_plain = |letter: char| letter.is_ascii_graphic();
    text.chars().all(is_plain) && text.contains(|letter: char| letter.is_ascii_digit())
}

/// What a form's cell answers, if that is yes or no. ODK writes `OK` for a box that is ticked.
pub(super) fn ticked(text: &str) -> Option<bool> {
    if text.eq_ignore_ascii_case("ok") { Some(true) } else { yes_or_no(text) }
}

/// Whether a cell has words in it, other than yes or no.
pub(super) fn is_wording(text: &str) -> bool {
    text.contains(char::is_alphabetic) && ticked(text).is_none()
}
