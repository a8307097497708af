//! Verifies the tokens of one issuer.

use std::sync::Arc;

use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{AlgorithmFamily, Header, TokenData, Validation, dangerous};
use serde_json::Value;

use crate::claims::Claims;
use crate::discovery::{Metadata, PublicKey};
use crate::error::{IssuerError, TokenError};
use crate::keys::{KeyCache, Published};

/// Room for several hundred groups.
const TOKEN_BYTES: usize = 32 << 10;

/// For the difference between the issuer's clock and ours.
const LEEWAY_SECONDS: u64 = 5;

const UNKNOWN_KEY: TokenError = TokenError::Invalid("was not signed with any of the issuer's keys");
const OTHER_ISSUER: TokenError = TokenError::Invalid("is from another issuer");

/// An OpenID Connect issuer. It is first asked when a token needs it.
pub struct Issuer {
    keys: Arc<KeyCache>,
}

/// A token whose signature, issuer, audience and dates are right.
pub(crate) struct Verified {
    pub(crate) header: Header,
    pub(crate) claims: Claims,
    /// The key that signed it.
    pub(crate) key: Arc<PublicKey>,
}

impl Issuer {
    /// `ca_pem` holds certificates to trust besides the system's.
    pub fn new(url: String, ca_pem: Option<Vec<u8>>) -> Self {
        Self { keys: KeyCache::new(url, ca_pem) }
    }

    /// Its URL as it is configured.
    pub fn url(&self) -> &str {
        &self.keys.url
    }

    /// The certificates that are trusted for it besides the system's.
    pub fn ca_pem(&self) -> Option<&[u8]> {
        self.keys.ca_pem.as_deref()
    }

    /// Its discovery document.
    pub async fn metadata(&self) -> Result<Metadata, IssuerError> {
        Ok(self.published().await?.metadata.clone())
    }

    /// The claims of `token`, if this issuer signed it for one of `audiences` and it is in date.
    pub async fn verify(&self, token: &str, audiences: &[&str]) -> Result<Claims, TokenError> {
        Ok(self.verified(token, audiences).await?.claims)
    }

    pub(crate) async fn verified(&self, token: &str, audiences: &[&str]) -> Result<Verified, TokenError> {
        let header = self.plausible_header(token)?;
        let published = self.published().await?;
        // A bad signature under a known key's id is a forgery, and no sign of a new key.
        let names_known_key = header.kid.is_some() && keys_for(&published, &header).next().is_some();
        match decode(token, &header, &published, audiences) {
            None if names_known_key => Err(UNKNOWN_KEY),
            None => {
                let latest = self.keys.latest().await.map_err(|_| UNKNOWN_KEY)?;
                decode(token, &header, &latest, audiences).unwrap_or(Err(UNKNOWN_KEY))
            }
            Some(outcome) => outcome,
        }
    }

    /// Whether it still published `key` when it was last asked.
    pub(crate) fn has_key(&self, key: &Arc<PublicKey>) -> bool {
        let is_it = |known: &Arc<PublicKey>| Arc::ptr_eq(known, key) || known.jwk == key.jwk;
        self.keys.cached().is_some_and(|published| published.keys.iter().any(is_it))
    }

    async fn published(&self) -> Result<Arc<Published>, IssuerError> {
        match self.keys.cached() {
            Some(cached) => Ok(cached),
            None => self.keys.latest().await,
        }
    }

    /// Refuses what no key could make valid, so that the issuer is not asked about it.
    fn plausible_header(&self, token: &str) -> Result<Header, TokenError> {
        if token.len() > TOKEN_BYTES {
            return Err(TokenError::Invalid("is longer than 32 KiB"));
        }
        let TokenData { header, claims } = dangerous::insecure_decode::<Value>(token)
            .map_err(|_| TokenError::Invalid("is not a signed JWT"))?;
        if header.alg.family() == AlgorithmFamily::Hmac {
            return Err(UNKNOWN_KEY);
        }
        let named = claims["iss"].as_str().unwrap_or_default();
        if named.trim_end_matches('/') == self.url().trim_end_matches('/') {
            Ok(header)
        } else {
            Err(OTHER_ISSUER)
        }
    }
}

fn keys_for<'a>(published: &'a Published, header: &'a Header) -> impl Iterator<Item = &'a Arc<PublicKey>> {
    published.keys.iter().filter(|known| {
        known.key.family() == header.alg.family()
            && (header.kid.is_none() || known.jwk.common.key_id == header.kid)
    })
}

/// None if none of the `published` keys signed `token`.
fn decode(
    token: &str,
    header: &Header,
    published: &Published,
    audiences: &[&str],
) -> Option<Result<Verified, TokenError>> {
    wardpost_jose::install();
    let mut validation = Validation::new(header.alg);
    (validation.leeway, validation.validate_nbf) = (LEEWAY_SECONDS, true);
    validation.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
    validation.set_issuer(&[&published.metadata.issuer]);
    validation.set_audience(audiences);
    keys_for(published, header).find_map(|key| {
        let fault =
            match jsonwebtoken::decode(token, &key.key, &validation).map_err(|error| error.into_kind()) {
                Ok(TokenData { header, claims }) => {
                    return Some(Claims::new(claims).map(|claims| Verified {
                        header,
                        claims,
                        key: Arc::clone(key),
                    }));
                }
                Err(ErrorKind::InvalidSignature) => return None,
                Err(ErrorKind::InvalidIssuer) => return Some(Err(OTHER_ISSUER)),
                Err(ErrorKind::ExpiredSignature) => "has expired",
                Err(ErrorKind::ImmatureSignature) => "is not valid yet",
                Err(ErrorKind::InvalidAudience) => "is meant for another audience",
                Err(ErrorKind::MissingRequiredClaim(_)) => "lacks one of `exp`, `iss`, `aud` and `sub`",
                Err(_) => "is malformed",
            };
        Some(Err(TokenError::Invalid(fault)))
    })
}
