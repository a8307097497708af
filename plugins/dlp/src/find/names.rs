//! Tells from a variable's, a field's or an option's name what kind of secret it holds.

use super::text::{ends_with, is_one_of, mentions};
use super::words::{WordSet, split_last_word, words};

/// What makes a key or a token a secret. Others, such as a cache key, must come and go freely.
static QUALIFIERS: WordSet = WordSet::new(
    "api access secret private priv auth oauth account signing encryption encrypt crypto master license licence app
     application refresh bearer bot session admin service subscription security shared preshared hmac jwt aes
     fernet deploy personal identity registration runner webhook client role unseal root integration",
);

/// Services whose name is often all that qualifies their key.
static PROVIDERS: WordSet = WordSet::new(
    "ai openai anthropic azure aws gcp google gemini github hub gitlab lab gh slack discord telegram stripe twilio
     sendgrid mailgun datadog sentry vault consul nomad npm pypi hf huggingface cloudflare heroku vercel netlify jira
     sonar influx storage registry",
);

/// A key or a token with one of these before it is public, or only says where to go on from.
static NOT_SECRET: WordSet = WordSet::new(
    "public pub publishable site anon page next prev previous continuation sync cursor resume starting progress
     idempotency request csrf xsrf cancel cancellation cache partition sort foreign object row routing gpg pgp host
     project issue first second last render proxy fastcgi uwsgi grpc pagination paging delta skip dedup lock shard
     verifying",
);

/// Analytics and search services whose key is made to stand in a web page. Their other keys say so in their names.
static BROWSER_SERVICES: WordSet = WordSet::new("amplitude mixpanel docsearch bugsnag");

/// These may follow a secret's name, as in `SECRET_KEY_BASE`.
static NEUTRAL_SUFFIXES: WordSet = WordSet::new(
    "base value b hex string str plain plaintext text prod production staging live dev local old new ro rw v
     primary secondary confirm confirmation wo",
);

/// With one of these at its end, a name holds something about a secret.
static ABOUT: WordSet = WordSet::new(
    "id ids name names file path dir url uri endpoint hash hashed digest sha checksum fingerprint thumbprint version
     arn ref prefix address chars alphabet charset pattern regex format header type field encrypted kid jkt sid
     md crc etag digests hashes label",
);

static ENDS_IN_PASS: WordSet =
    WordSet::new("bypass compass surpass overpass askpass multipass lowpass highpass");

/// The kind of secret that a name announces.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Password,
    /// A signing secret, which a person may have chosen.
    Secret,
    /// A key or a token that a service issued.
    Key,
    /// A token that OAuth grants, which tests and documentation show in made-up responses.
    Grant,
    /// A name such as `token`, which holds other things too.
    Vague,
    /// `user:password`, perhaps in base64, or a token.
    Login,
    Authorization,
    /// A header or a list with cookies in it.
    Cookie,
    /// The value of one session cookie.
    Session,
}

/// Whether web frameworks give their session cookie such a name. `session_id` and `sessionId` are more often a
/// conversation's, which an agent has to pass on.
pub(super) fn is_session_cookie(name: &[u8]) -> bool {
    name != b"sessionId"
        && (name == b"sid"
            || ["sessionid", "sessid", "session", "_sess", ".sid"].iter().any(|end| ends_with(name, end)))
}

/// Whether `name` is written as environment variables are.
pub(super) fn is_variable(name: &[u8]) -> bool {
    !name.iter().any(u8::is_ascii_lowercase)
}

pub(super) fn kind_of(name: &[u8]) -> Option<Kind> {
    let (mut stem, mut is_vague, is_variable) = (name, false, is_variable(name));
    for _ in 0..4 {
        let word;
        (stem, word) = split_last_word(stem);
        match kind_of_word(stem, word, is_variable) {
            Some(Kind::Password | Kind::Secret | Kind::Key) if is_vague => return Some(Kind::Vague),
            Some(kind) => return (!is_vague).then_some(kind),
            None if NEUTRAL_SUFFIXES.contains(word) => {}
            None if is_variable && !ABOUT.contains(word) => is_vague = true,
            None => break,
        }
    }
    None
}

/// `stem` is what stands before `word` in the name.
fn kind_of_word(stem: &[u8], word: &[u8], is_variable: bool) -> Option<Kind> {
    // A variable may hold a list, as `API_KEYS` does.
    let word = word.strip_suffix(b"S").filter(|rest| !rest.ends_with(b"S")).unwrap_or(word);
    let qualifier_of = |ending: &str| {
        let joined = ends_with(word, ending).then(|| &word[..word.len() - ending.len()])?;
        Some(if joined.is_empty() { split_last_word(stem).1 } else { joined })
    };
    let is_public = || {
        mentions(stem, &["public", "publishable"])
            || BROWSER_SERVICES.has_word_of(stem)
                && words(stem)
                    .all(|word| BROWSER_SERVICES.contains(word) || is_one_of(word, &["api", "project"]))
    };
    match word.last()? | 0x20 {
        b'd' | b'e' if ["password", "passwd", "pwd", "passphrase"].iter().any(|end| ends_with(word, end)) => {
            Some(Kind::Password)
        }
        b's' | b'w' if ends_with(word, "pass") || ends_with(word, "pw") => {
            let qualifier = qualifier_of("pass").unwrap_or_default();
            let is_other = ENDS_IN_PASS.contains(word) || NOT_SECRET.contains(qualifier) && !is_variable;
            (!is_other).then_some(Kind::Password)
        }
        b'k' if ends_with(word, "psk") => Some(Kind::Password),
        b't' if ends_with(word, "secret") => Some(Kind::Secret),
        b't' if is_variable && ends_with(word, "salt") => Some(Kind::Vague),
        b'y' => match qualifier_of("key")? {
            qualifier if ends_with(qualifier, "secret") => Some(Kind::Secret),
            qualifier if QUALIFIERS.contains(qualifier) => (!is_public()).then_some(Kind::Key),
            qualifier if is_variable || PROVIDERS.contains(qualifier) => {
                (!NOT_SECRET.contains(qualifier) && !is_public()).then_some(Kind::Vague)
            }
            _ => None,
        },
        b'n' if ends_with(word, "authorization") => Some(Kind::Authorization),
        b'n' => match qualifier_of("token")? {
            qualifier if NOT_SECRET.contains(qualifier) || is_public() => None,
            qualifier if !is_variable && is_one_of(qualifier, &["access", "refresh", "oauth", "session"]) => {
                Some(Kind::Grant)
            }
            qualifier if is_variable || QUALIFIERS.contains(qualifier) => Some(Kind::Key),
            qualifier => (qualifier.is_empty() || PROVIDERS.contains(qualifier)).then_some(Kind::Vague),
        },
        b'r' if ends_with(word, "bearer") => Some(Kind::Key),
        b'h' if ends_with(word, "auth") => Some(Kind::Login),
        b's' | b'l' | b'd' if is_one_of(word, &["credential", "credentials", "cred", "creds"]) => {
            Some(Kind::Login)
        }
        b'e' | b's' if is_one_of(word, &["cookie", "cookies"]) => Some(Kind::Cookie),
        _ => None,
    }
}
