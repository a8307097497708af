//! Decides which folders a path may lie in.
//!
//! Tools disagree on what a backslash, a surrounding space or a `?` in a `file:` URI means. So a [`Location`]
//! holds every reading, and is asked either whether it is *surely* under a folder, to permit something, or
//! whether it *may be*, to forbid something. [`Location::new`] reads the text alone, and
//! [`Location::through_links`] also asks the host where symbolic links lead.
//!
//! ```
//! use wardpost_sdk::path::{Folder, Location};
//!
//! let private = [Folder::new("/work/private", None).unwrap()];
//! assert!(Location::new("file://localhost/work/x/../%70rivate/key", None).is_surely_under(&private));
//! assert!(Location::new("~/key", None).may_be_under(&private));
//! assert!(!Location::new("/work/private-not", None).may_be_under(&private));
//! ```

use percent_encoding::percent_decode_str;

use crate::call::Call;
pub use crate::folder::{Folder, fold_case};
use crate::folder::{contains, normalise, or_root, step};
use crate::uri::{after_file_scheme, is_drive, with_scheme, without_query};

impl Folder {
    /// `None` unless `text` has exactly one reading.
    pub fn new(text: &str, base: Option<&Folder>) -> Option<Self> {
        let [path] = <[String; 1]>::try_from(Location::new(text, base).readings?).ok()?;
        Some(Self { folded: fold_case(&path), path })
    }

    /// This folder, and then each path that it turns into as its symbolic links are followed, the real one last.
    pub fn through_links(&self, call: &Call) -> Vec<Self> {
        let others = call.follow_links(&self.path).unwrap_or_default();
        [self.clone()].into_iter().chain(others.iter().map(|path| Self::from_host(path))).collect()
    }
}

/// Everywhere that a tool might take a path to be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    readings: Option<Vec<String>>,
}

impl Location {
    /// Reads a path or a `file:` URI. A relative path is joined to `base`.
    pub fn new(text: &str, base: Option<&Folder>) -> Self {
        Self::from_readings(spellings(text).iter().map(|text| resolve(text, base)).collect())
    }

    /// Like [`Self::new`], and each path that a symbolic link turns a reading into is a reading too. Compare it with
    /// [`Folder::through_links`].
    pub fn through_links(text: &str, base: Option<&Folder>, call: &Call) -> Self {
        let follow = |text: &str| {
            let shortened = resolve(text, base)?;
            let mut readings = call.follow_links(&shortened)?;
            // Some servers drop `link/..` as text; the others leave it to the system, which follows the link first.
            if text.as_bytes().windows(2).any(|pair| pair == b"..") {
                let written = match after_file_scheme(text) {
                    Some(uri) => percent_decode_str(split_host(uri)?.1).decode_utf8_lossy(),
                    None if text.starts_with('/') => text.into(),
                    None => format!("{}/{text}", base?.path).into(),
                };
                readings.extend(call.follow_links(&format!("/{written}"))?);
            }
            readings.push(shortened);
            Some(readings)
        };
        let mut each = spellings(text).into_iter().map(|text| follow(&text));
        Self::from_readings(each.try_fold(Vec::new(), |mut all, readings| {
            all.append(&mut readings?);
            Some(all)
        }))
    }

    fn from_readings(mut readings: Option<Vec<String>>) -> Self {
        if let Some(readings) = &mut readings {
            readings.sort_unstable();
            readings.dedup();
        }
        Self { readings }
    }

    /// The normalised absolute paths that it may mean, or `None` if it could be anywhere: a leading `~`, a
    /// relative path with no base, a drive letter, a NUL, or a `file:` URI that is remote or evasive.
    pub fn readings(&self) -> Option<&[String]> {
        self.readings.as_deref()
    }

    /// Whether every reading is one of `folders` or inside one, in the same letter case.
    pub fn is_surely_under(&self, folders: &[Folder]) -> bool {
        self.readings().is_some_and(|readings| {
            readings.iter().all(|path| folders.iter().any(|folder| contains(&folder.path, path)))
        })
    }

    /// Whether some reading could be one of `folders` or inside one, on a file system that ignores letter case.
    pub fn may_be_under(&self, folders: &[Folder]) -> bool {
        self.readings().is_none_or(|readings| {
            let mut folded = readings.iter().map(|path| fold_case(path));
            folded.any(|path| folders.iter().any(|folder| contains(&folder.folded, &path)))
        })
    }

    /// Whether some reading could have one of `folders` inside it, so that moving, copying or deleting it reaches that.
    pub fn may_be_above(&self, folders: &[Folder]) -> bool {
        self.readings().is_none_or(|readings| {
            let mut folded = readings.iter().map(|path| fold_case(path));
            folded.any(|path| folders.iter().any(|folder| contains(&path, &folder.folded)))
        })
    }
}

fn spellings(text: &str) -> Vec<String> {
    let mut spellings = vec![text.to_owned()];
    // Most paths have nothing to trim, no backslash and no scheme.
    if text.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\' && byte != b':') {
        return spellings;
    }
    let mut respell = |change: fn(&str) -> String| {
        let changed: Vec<String> =
            spellings.iter().map(|old| change(old)).filter(|new| !spellings.contains(new)).collect();
        spellings.extend(changed);
    };
    respell(|text| text.trim().to_owned());
    respell(|text| text.replace('\\', "/"));
    respell(as_url_parsers_see_it);
    spellings
}

fn as_url_parsers_see_it(text: &str) -> String {
    with_scheme("file:", text).as_deref().map_or(text, without_query).to_owned()
}

fn resolve(text: &str, base: Option<&Folder>) -> Option<String> {
    let has_drive = matches!(text.as_bytes(), [letter, b':', b'/', ..] if letter.is_ascii_alphabetic());
    if text.starts_with('~') || has_drive || text.contains('\0') {
        return None;
    }
    if let Some(uri) = after_file_scheme(text) {
        return resolve_uri(uri);
    }
    Some(normalise(if text.starts_with('/') { "" } else { &base?.path }, text))
}

/// The host of what follows `file:`, and the path without its first slash.
fn split_host(uri: &str) -> Option<(&str, &str)> {
    match uri.strip_prefix("//") {
        Some(rest) => rest.split_once('/'),
        None => Some(("", uri.strip_prefix('/')?)),
    }
}

/// A tool that knows no URIs takes one for a relative path, and does not decode it. A URL parser lets `..` undo an
/// empty component, and never a drive letter. Where either could lead somewhere else, no reading is trusted.
fn resolve_uri(uri: &str) -> Option<String> {
    let (host, encoded) = split_host(uri)?;
    if !host.is_empty() && !host.eq_ignore_ascii_case("localhost") {
        return None;
    }
    let (mut path, mut has_empty) = (String::new(), false);
    for spelled in encoded.split('/') {
        let component = percent_decode_str(spelled).decode_utf8().ok()?;
        let is_structure = matches!(&*component, "." | "..") || component.contains(['/', '\\', '\0']);
        let is_doubtful_climb = component == ".." && (path.is_empty() || has_empty);
        if (is_structure && component != spelled) || is_drive(spelled) || is_doubtful_climb {
            return None;
        }
        has_empty |= component.is_empty();
        step(&mut path, &component);
    }
    Some(or_root(path))
}

#[cfg(test)]
mod tests;
