//! The work that a plugin has told the host to skip, through its optional `hooks` export.

use wardpost_model::Origin;

/// What a plugin has no use for under its settings. The default, for a plugin without the export, skips nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct UnusedHooks {
    pub(crate) judge_call: bool,
    pub(crate) judge_result: bool,
    pub(crate) match_call: bool,
    pub(crate) match_result: bool,
    /// The `texts` parameter of `scan`.
    pub(crate) scan_texts: bool,
    scan_arguments: bool,
    scan_result: bool,
    scan_description: bool,
    scan_request: bool,
}

impl UnusedHooks {
    /// Reads the guest's list. An unknown name is ignored, which at worst costs an entry that does nothing.
    pub(crate) fn from_names(names: &[String]) -> Self {
        let has = |name: &str| names.iter().any(|listed| listed == name);
        Self {
            judge_call: has("judge-call"),
            judge_result: has("judge-result"),
            match_call: has("match-call"),
            match_result: has("match-result"),
            scan_texts: has("scan-texts"),
            scan_arguments: has("scan-arguments"),
            scan_result: has("scan-result"),
            scan_description: has("scan-description"),
            scan_request: has("scan-request"),
        }
    }

    /// Whether `scan` is unused for text from `origin`.
    pub(crate) fn scan(self, origin: Origin) -> bool {
        match origin {
            Origin::Arguments => self.scan_arguments,
            Origin::Result => self.scan_result,
            Origin::Description => self.scan_description,
            Origin::Request => self.scan_request,
        }
    }
}
