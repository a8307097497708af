//! Which of the gateway's environment variables a child is given.

/// The variables that every child inherits: those that any program needs, and that hold no secret.
const BASIC: &[&str] = &[
    "PATH",
    // The user's home, and the user
    "HOME",
    "LOGNAME",
    "USER",
    // The locale. `LC_*` would also take in the variables that people send through SSH under that prefix.
    "LANG",
    "LANGUAGE",
    "LC_ADDRESS",
    "LC_ALL",
    "LC_COLLATE",
    "LC_CTYPE",
    "LC_IDENTIFICATION",
    "LC_MEASUREMENT",
    "LC_MESSAGES",
    "LC_MONETARY",
    "LC_NAME",
    "LC_NUMERIC",
    "LC_PAPER",
    "LC_TELEPHONE",
    "LC_TIME",
    "TZ",
    // The temporary folder
    "TEMP",
    "TMP",
    "TMPDIR",
    // Proxies
    "ALL_PROXY",
    "FTP_PROXY",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NODE_USE_ENV_PROXY",
    "NO_PROXY",
    "all_proxy",
    "ftp_proxy",
    "http_proxy",
    "https_proxy",
    "no_proxy",
    // Certificates to trust
    "AWS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "DENO_CERT",
    "GIT_SSL_CAINFO",
    "NIX_SSL_CERT_FILE",
    "NODE_EXTRA_CA_CERTS",
    "NODE_USE_SYSTEM_CA",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
];

/// A shell sets these for every program, so their absence explains no failure.
const UNREMARKABLE: [&str; 6] = ["_", "OLDPWD", "PWD", "SHELL", "SHLVL", "TERM"];

/// A server most often lacks a variable with one of these in its name, so those are named first.
const TELLING: [&str; 7] = ["TOKEN", "KEY", "SECRET", "PASSWORD", "CREDENTIAL", "AUTH", "URL"];

/// As many names as are still read in one line of a log.
const NAMES_SHOWN: usize = 24;

/// The gateway's variables, divided into those that one child inherits and those that it does not.
#[derive(Clone, Default)]
pub struct Inheritance {
    passed: Vec<String>,
    withheld: Vec<String>,
}

impl Inheritance {
    /// Divides `variables` by name. `extra` has names, and prefixes that end in `*`.
    pub fn new(variables: impl Iterator<Item = String>, extra: &[String]) -> Self {
        let is_named = |name: &str| {
            extra.iter().any(|it| it.strip_suffix('*').map_or(it == name, |prefix| name.starts_with(prefix)))
        };
        let (mut passed, mut withheld): (Vec<_>, Vec<_>) =
            variables.partition(|name| BASIC.contains(&name.as_str()) || is_named(name));
        passed.sort();
        withheld.retain(|name| !UNREMARKABLE.contains(&name.as_str()));
        withheld.sort_by_cached_key(|name| (!TELLING.iter().any(|word| name.contains(word)), name.clone()));
        Self { passed, withheld }
    }

    pub(crate) fn passed(&self) -> &[String] {
        &self.passed
    }

    /// A sentence that names the withheld variables and says how to pass one on, if there are any.
    pub fn advice(&self) -> Option<String> {
        let shown: Vec<&str> = self.withheld.iter().take(NAMES_SHOWN).map(String::as_str).collect();
        let more = match self.withheld.len() - shown.len() {
            0 => String::new(),
            more => format!(" and {more} more"),
        };
        (!shown.is_empty()).then(|| {
            format!(
                "is not given the variables {}{more}; name any that it needs in the upstream's `pass_env`, or with \
                 `wrap --pass-env NAME`",
                shown.join(", ")
            )
        })
    }
}

/// Only the inherited variables are compared: the others make no difference to a child, and are no reason to restart it.
impl PartialEq for Inheritance {
    fn eq(&self, other: &Self) -> bool {
        self.passed == other.passed
    }
}

impl Eq for Inheritance {}
