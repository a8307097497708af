//! Lets signed links through. Such a link opens one file for a while, and exists to be handed on.

use std::ops::Range;

use super::hit::{ASSIGNED_SECRET, Hit, JWT};
use super::jwt;
use super::literal::is_quote;
use super::scan::Scan;
use super::text::{ends_with, is_one_of, is_url_safe, mentions, tail};
use super::words::WordSet;

/// The parameters with which S3, Cloud Storage, Alibaba's OSS, Azure and CloudFront sign a link.
const SIGNING_PARAMETERS: [&str; 9] = [
    "x-amz-credential",
    "x-amz-security-token",
    "accesskeyid",
    "x-goog-credential",
    "x-oss-credential",
    "security-token",
    "signature",
    "policy",
    "sig",
];

/// A path or a host with one of these leads to a file, or is a link in a mail that does one thing.
static RESOURCE_WORDS: WordSet = WordSet::new(
    "attachment attachments download downloads upload uploads file files media asset assets image images blob
     githubusercontent firebasestorage unsubscribe preferences rsvp",
);

/// A path with one of these is a page where one person does one thing, and its `key` or `token` opens only that.
static PERSONAL_PAGES: WordSet = WordSet::new(
    "referee reference recommendation booking reservation appointment checkin survey feedback rsvp unsubscribe
     preferences",
);

/// With one of these, the link is for a program or signs its holder in.
static ACCOUNT_WORDS: WordSet = WordSet::new(
    "api apis rest v json xml webhook webhooks hook hooks admin login signin auth password reset",
);

static FILE_EXTENSIONS: WordSet = WordSet::new(
    "png jpg jpeg gif webp svg heic pdf doc docx xls xlsx ppt pptx csv txt log zip gz tgz mp3 mp4 mov webm wav m3u8",
);

/// A word that has a hit in it, and may be a URL.
struct Link {
    span: Range<usize>,
    is_url: bool,
    is_signed: bool,
    leads_to_a_file: bool,
    is_meeting: bool,
    is_personal_page: bool,
}

impl Link {
    /// The word around `at`, which starts after `first`.
    fn around(text: &[u8], first: usize, at: usize) -> Self {
        // In JSON, an escaped line break may part two URLs.
        let is_edge = |&at: &usize| {
            !text[at].is_ascii_graphic()
                || is_quote(text[at])
                || b"<>()".contains(&text[at])
                || text[at..].starts_with(b"\\n")
        };
        let start = (first..at).rev().find(is_edge).map_or(first, |edge| edge + 1);
        let end = (at..text.len()).find(is_edge).unwrap_or(text.len());
        let word = &text[start..end];
        let address = memchr::memmem::find(word, b"://").map_or(word, |scheme| &word[scheme..]);
        let address = address.split(|byte| b"?#".contains(byte)).next().unwrap_or_default();
        let is_url = mentions(word, &["://", ":\\/\\/", "%3A%2F%2F"]) || address.starts_with(b"/");
        let extension = address.rsplit(|&byte| byte == b'.').next().unwrap_or_default();
        Self {
            span: start..end,
            is_meeting: is_url && mentions(address, &["zoom.us/", "zoom.com/"]),
            is_personal_page: address.starts_with(b"://")
                && address
                    .splitn(4, |&byte| byte == b'/')
                    .nth(3)
                    .is_some_and(|path| PERSONAL_PAGES.has_word_of(path))
                && !ACCOUNT_WORDS.has_word_of(address),
            is_url,
            is_signed: is_url && mentions(word, &["signature=", "signature%3D", "sig="]),
            leads_to_a_file: is_url
                && (FILE_EXTENSIONS.contains(extension) || RESOURCE_WORDS.has_word_of(address)),
        }
    }

    fn is_signed_by(&self, text: &[u8], Hit { rule, span }: &Hit) -> bool {
        let before = &text[self.span.start..span.start];
        let value = tail(before, 2048, |byte| !b"=&?".contains(&byte));
        let name = match before.strip_suffix(b"%3D") {
            Some(name) => name,
            None => before[..before.len() - value.len()].strip_suffix(b"=").unwrap_or_default(),
        };
        let name = tail(name, 32, is_url_safe);
        let name = name.strip_prefix(b"u0026").unwrap_or(name);
        // SharePoint and OneDrive sign a download link with a JWT of this name.
        let is_tempauth = name == b"tempauth" && jwt::length(&text[span.clone()]).is_some();
        if *rule == JWT || is_tempauth {
            let is_bearer = !is_tempauth
                && mentions(name, &["access", "auth", "bearer", "api", "id_token", "refresh", "session"]);
            return self.is_url
                && (!name.is_empty() || before.ends_with(b"/"))
                && !is_bearer
                && self.is_bound_to(&text[span.clone()]);
        }
        self.is_signed && SIGNING_PARAMETERS.iter().any(|parameter| ends_with(name, parameter))
            || self.leads_to_a_file && *rule == ASSIGNED_SECRET && is_one_of(name, &["token"])
            || self.is_personal_page && *rule == ASSIGNED_SECRET && is_one_of(name, &["key", "token"])
            || self.is_meeting && name == b"pwd"
    }

    /// Whether `token` is for this link alone: it names a file, or the link leads to one and it grants nothing else.
    fn is_bound_to(&self, token: &[u8]) -> bool {
        let claims = jwt::claims(token);
        let has_any = |names: &[&str]| names.iter().any(|name| !claims[name].is_null());
        let names_a_file = has_any(&[
            "path",
            "url",
            "uri",
            "file",
            "file_id",
            "fileId",
            "filename",
            "attachment_id",
            "object",
        ]);
        names_a_file
            || self.leads_to_a_file && !has_any(&["scope", "scp", "scopes", "role", "roles", "permissions"])
    }
}

/// Of hits that are in order, removes those that sign a link. A key or a password elsewhere in the link stays a hit.
pub(super) fn remove_signatures(scan: &mut Scan) {
    let (text, mut link) = (scan.text, None::<Link>);

    scan.hits.retain(|hit| {
        let known_end = link.as_ref().map_or(0, |link| link.span.end);
        if hit.span.start >= known_end {
            link = Some(Link::around(text, known_end, hit.span.start));
        }
        !link.as_ref().is_some_and(|link| link.is_signed_by(text, hit))
    });
}
