//! Shows a change to a file as a unified diff that holds no secret.

use similar::TextDiff;

use crate::document::Document;
use crate::mask::{mask_settings, mask_text};
use crate::transaction::FileChange;

pub(crate) fn lines(change: &FileChange) -> Result<Vec<String>, String> {
    let masked = |text: &Option<String>| {
        let document = Document::parse(&change.path, text.as_deref().unwrap_or_default())?;
        let mut settings = document.value.clone();
        mask_settings(&mut settings);
        document.text_with(&settings)
    };
    let name =
        |text: &Option<String>| text.as_ref().map_or("/dev/null".into(), |_| change.path.to_string_lossy());
    let diff = TextDiff::from_lines(masked(&change.before)?, masked(&change.after)?);
    let hunks = diff.unified_diff().missing_newline_hint(false).to_string();
    // Comments, and strings in no particular place, may hold secrets too.
    let lines = hunks.lines().map(|line| mask_text(line).replace('\t', "    ").replace('\u{feff}', ""));
    let header = [format!("--- {}", name(&change.before)), format!("+++ {}", name(&change.after))];
    Ok(header.into_iter().chain(lines).collect())
}
