//! Recognises JSON Web Tokens, and reads what their claims say about them.

use std::ops::Range;

use wardpost_sdk::{Value, serde_json};

use super::scan::Scan;
use super::text::{decode_base64, is_dotted, is_url_safe, mentions, run};
use super::value::{is_published, is_random};

/// A header with a certificate chain is longer, and rare; the bound keeps a word of many `eyJ` linear.
const HEADER_BYTES: usize = 512;

/// The shortest signature in use, that of HS256, has 43 characters.
const SIGNATURE_BYTES: usize = 16;

/// The length of the token at the start of `rest`: a JSON header in base64url and at least two more parts, of which a
/// signature may be empty.
pub(super) fn length(rest: &[u8]) -> Option<usize> {
    let header = run(rest.strip_prefix(b"eyJ")?, 0, HEADER_BYTES, is_url_safe).len() + 3;
    let after = rest[header..].strip_prefix(b".")?;
    let is_whole = after.starts_with(b"eyJ") || run(after, 0, 40, is_dotted).len() == 40;
    (header >= 15 && is_whole).then(|| run(rest, 0, usize::MAX, is_dotted).len())
}

/// Null if they are encrypted or are no JSON.
pub(super) fn claims(token: &[u8]) -> Value {
    let payload = token.split(|&byte| byte == b'.').nth(1).unwrap_or_default();
    serde_json::from_slice(&decode_base64(payload)).unwrap_or_default()
}

/// Whether the token is published or public, or opens nothing and stands in a test or in documentation.
pub(super) fn is_sample(scan: &Scan, span: Range<usize>) -> bool {
    let token = &scan.text[span.clone()];
    let signature = token.split(|&byte| byte == b'.').skip(2).last().unwrap_or_default();
    if is_published(signature) || signature.is_empty() && scan.text[span.end..].starts_with(b"...") {
        return true;
    }
    let (place, claims) = (scan.place(span.start), claims(token));
    // Supabase's key for web pages, and the keys that every local installation of it has.
    if claims["iss"] == "supabase" && claims["role"] == "anon" || claims["iss"] == "supabase-demo" {
        return true;
    }
    let is_unsigned = signature.len() < SIGNATURE_BYTES || !is_random(signature);
    let is_spent = match claims["exp"].as_f64() {
        Some(expiry) => expiry * 1000.0 < scan.origin.call.unix_milliseconds() as f64,
        None => ["sub", "iss", "role", "user_id", "email"].iter().all(|claim| claims[claim].is_null()),
    };
    let names_a_sample = || mentions(claims.to_string().as_bytes(), &["example.", "john doe", "1234567890"]);
    place.has_samples() && (is_unsigned || is_spent || names_a_sample())
}
