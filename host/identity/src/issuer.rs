//! One issuer, with its keys cached.

use std::sync::Arc;
use std::time::Duration;

use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Header, Validation};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};

use crate::claims::Claims;
use crate::discovery::{self, Metadata, PublicKey};
use crate::error::{IssuerError, TokenError};

/// A key that the issuer has withdrawn works for no longer than this, while the issuer can be reached.
const KEYS_MAX_AGE: Duration = Duration::from_secs(5 * 60);

/// However many tokens name unknown keys, the issuer is asked no more often.
const DOWNLOAD_INTERVAL: Duration = Duration::from_secs(1);

/// Room for a few hundred groups.
const TOKEN_BYTES: usize = 32 << 10;

/// For the difference between the issuer's clock and ours.
const LEEWAY_SECONDS: u64 = 5;

/// An OpenID Connect issuer. It is first asked when a token needs it.
pub struct Issuer {
    url: String,
    ca_pem: Option<Vec<u8>>,
    published: Mutex<Option<Arc<Published>>>,
    /// When the last download began, and how it ended. Holding this is the right to make the next.
    last_download: tokio::sync::Mutex<Option<(Instant, Download)>>,
}

type Download = Result<Arc<Published>, IssuerError>;

struct Published {
    metadata: Metadata,
    keys: Vec<PublicKey>,
    time: Instant,
}

impl Published {
    fn keys_for<'a>(&'a self, header: &'a Header) -> impl Iterator<Item = &'a PublicKey> {
        let fits = |known: &&PublicKey| {
            known.key.family() == header.alg.family() && (header.kid.is_none() || known.id == header.kid)
        };
        self.keys.iter().filter(fits)
    }
}

impl Issuer {
    /// `ca_pem` holds certificates to trust besides the system's.
    pub fn new(url: String, ca_pem: Option<Vec<u8>>) -> Self {
        Self { url, ca_pem, published: Mutex::default(), last_download: Default::default() }
    }

    /// Its URL as it is configured.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// How many of the keys that it publishes can verify a token.
    pub async fn key_count(&self) -> Result<usize, IssuerError> {
        Ok(self.published_with(|_| true).await?.keys.len())
    }

    /// The certificates that are trusted for it besides the system's.
    pub fn ca_pem(&self) -> Option<&[u8]> {
        self.ca_pem.as_deref()
    }

    /// Its discovery document.
    pub async fn metadata(&self) -> Result<Metadata, IssuerError> {
        Ok(self.published_with(|_| true).await?.metadata.clone())
    }

    /// The claims of `token`, if this issuer signed it for one of `audiences` and it is in date.
    pub async fn verify(&self, token: &str, audiences: &[&str]) -> Result<Claims, TokenError> {
        let header = Some(token).filter(|token| token.len() <= TOKEN_BYTES).map(jsonwebtoken::decode_header);
        let Some(Ok(header)) = header else { return Err(TokenError::Invalid("is not a signed JWT")) };
        let published = self.published_with(|published| published.keys_for(&header).next().is_some()).await?;

        wardpost_jose::install();
        let mut validation = Validation::new(header.alg);
        (validation.leeway, validation.validate_nbf) = (LEEWAY_SECONDS, true);
        validation.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
        validation.set_issuer(&[&published.metadata.issuer]);
        validation.set_audience(audiences);
        for PublicKey { key, .. } in published.keys_for(&header) {
            let fault = match jsonwebtoken::decode(token, key, &validation).map_err(|error| error.into_kind())
            {
                Ok(verified) => return Claims::new(verified.claims),
                Err(ErrorKind::InvalidSignature) => continue,
                Err(ErrorKind::ExpiredSignature) => "has expired",
                Err(ErrorKind::ImmatureSignature) => "is not valid yet",
                Err(ErrorKind::InvalidAudience) => "is meant for another audience",
                Err(ErrorKind::InvalidIssuer) => "is from another issuer",
                Err(ErrorKind::MissingRequiredClaim(_)) => "lacks one of `exp`, `iss`, `aud` and `sub`",
                Err(_) => "is malformed",
            };
            return Err(TokenError::Invalid(fault));
        }
        Err(TokenError::Invalid("was not signed with any of the issuer's keys"))
    }

    /// The cached metadata and keys if they are fresh and `suffice`, and else the latest that can be had.
    async fn published_with(&self, suffice: impl Fn(&Published) -> bool) -> Download {
        let cached = self.published.lock().clone().filter(|published| suffice(published));
        match cached {
            Some(cached) if cached.time.elapsed() < KEYS_MAX_AGE => Ok(cached),
            cached => self.download().await.or_else(|error| cached.ok_or(error)),
        }
    }

    /// All who wait at one time share one download.
    async fn download(&self) -> Download {
        let (asked, mut last) = (Instant::now(), self.last_download.lock().await);
        match &*last {
            Some((began, outcome)) if *began >= asked => return outcome.clone(),
            Some((began, _)) => sleep_until(*began + DOWNLOAD_INTERVAL).await,
            None => {}
        }
        let time = Instant::now();
        let outcome = async {
            let metadata = discovery::metadata(&self.url, self.ca_pem()).await?;
            let keys = discovery::keys(&metadata, self.ca_pem()).await?;
            Ok(self.published.lock().insert(Arc::new(Published { metadata, keys, time })).clone())
        };
        last.insert((time, outcome.await)).1.clone()
    }
}
