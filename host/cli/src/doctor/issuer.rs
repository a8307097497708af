//! Downloads the issuer's discovery document and keys, as the first token would.

use super::hints;
use super::report::Check;
use super::subject::{Part, Subject};

pub(super) const NAME: &str = "issuer";

pub(super) async fn check(subject: &Subject) -> Vec<Check> {
    let Some(auth) = &subject.config.auth else { return Vec::new() };
    let url = &auth.issuer;
    vec![match count_keys(subject, auth.client_id.is_some()).await {
        Ok(0) => Check::failed(NAME, format!("{url} publishes no key that can verify a token"))
            .with_fix("have it sign tokens with RSA, ECDSA or Ed25519"),
        Ok(count) => Check::ok(NAME, format!("{url} answers (signing keys: {count})")),
        Err(cause) => {
            let mut check = Check::failed(NAME, &cause);
            check.fix = match cause.contains("calls itself") || cause.contains("no discovery document") {
                true => Some("write `auth.issuer` exactly as its tokens have it in `iss`".to_owned()),
                false => hints::for_network(&cause),
            };
            check
        }
    }]
}

async fn count_keys(subject: &Subject, signs_in_dashboard: bool) -> Result<usize, String> {
    let generation = subject.load_only(Part::Issuer).await?;
    let issuer = generation.issuer().ok_or("is not loaded")?;
    let metadata = issuer.metadata().await.map_err(|error| error.to_string())?;
    if signs_in_dashboard && (metadata.authorization_endpoint.is_none() || metadata.token_endpoint.is_none())
    {
        return Err(format!(
            "{} lacks the authorization or token endpoint that the dashboard needs",
            issuer.url()
        ));
    }
    issuer.key_count().await.map_err(|error| error.to_string())
}
