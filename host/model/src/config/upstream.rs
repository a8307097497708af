//! The `[upstreams.NAME]` tables.

use std::collections::BTreeMap;
use std::path::PathBuf;

use http::{HeaderName, HeaderValue, Uri};
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::variables::{Expansion, Placeholder, VARIABLE_OPENING, substitute};
use super::{ConfigError, OAuth, Source, ToolGlob, check_upstream_name, names, pointer};
use crate::{Operation, credentials};

/// Long enough for a build or a crawl that reports no progress.
const DEFAULT_TIMEOUT_SECONDS: u64 = 300;

/// A year stands for "never", and keeps deadlines far from overflowing a clock.
const MAX_TIMEOUT_SECONDS: u64 = 365 * 24 * 60 * 60;

/// Longer than a meeting, during which a person leaves an agent's browser page or shell waiting.
const DEFAULT_IDLE_SECONDS: u64 = 60 * 60;

/// Servers on Node or Python take 50 to 100 MiB each, and every child takes six descriptors.
const DEFAULT_MAX_PROCESSES: usize = 64;

/// A session costs the gateway little more than one open stream.
const DEFAULT_MAX_SESSIONS: usize = 1024;

/// An MCP server. It has a `command`, a `url`, or neither when `wrap` supplies the command.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, expecting = "an [upstreams.NAME] table")]
pub struct Upstream {
    /// A program and its arguments; never empty.
    pub command: Option<Vec<String>>,
    /// An `http` or `https` URL.
    pub url: Option<String>,
    /// The transport of `url`. By default, Streamable HTTP is tried first.
    pub transport: Option<HttpTransport>,
    /// How tokens for `url` are got.
    pub oauth: Option<OAuth>,
    /// The folder that the program runs in, if not the configuration's.
    pub cwd: Option<PathBuf>,
    /// Sent with each request to `url`.
    pub headers: BTreeMap<String, String>,
    /// Added to the program's environment.
    pub env: BTreeMap<String, String>,
    /// More of the gateway's variables that the program inherits: names, or prefixes that end in `*`.
    pub pass_env: Vec<String>,
    /// Whether all agents use one process or session, which is safe only with a server that keeps no state.
    pub shared: bool,
    /// How many agents may have a process or session at a time.
    pub max_agents: Option<usize>,
    /// How long an unused process or session is kept.
    pub idle_seconds: u64,
    /// More roots to trust for an `https` URL.
    pub ca_file: Option<PathBuf>,
    /// What its tools do, by their bare names.
    #[serde(deserialize_with = "by_glob")]
    #[cfg_attr(feature = "schema", schemars(with = "BTreeMap<String, Operation>"))]
    pub operations: Vec<(ToolGlob, Operation)>,
    /// What its tools add to a run, by their bare names.
    #[serde(deserialize_with = "by_glob")]
    #[cfg_attr(feature = "schema", schemars(with = "BTreeMap<String, Vec<String>>"))]
    pub labels: Vec<(ToolGlob, Vec<String>)>,
    /// Whether its own hints decide the operation of a tool that `operations` does not name.
    pub trust_annotations: bool,
    /// Whether a tool whose definition changes is refused until a person accepts that.
    pub pin_tools: bool,
    /// How long a request may go with neither answer nor progress.
    pub timeout_seconds: u64,
    /// Unknown request methods to let through.
    pub pass_methods: Vec<String>,
    /// What [`Self::expand`] has done.
    #[serde(skip)]
    pub expansion: Expansion,
}

/// One of MCP's two transports over HTTP.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum HttpTransport {
    /// Streamable HTTP.
    Http,
    /// HTTP with server-sent events, of the protocol's first version.
    Sse,
}

/// The longest `operations` globs that match a tool disagree.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the `operations` globs `{0}` and `{1}` are equally long and disagree about the tool `{2}`")]
pub struct OperationTie(String, String, String);

impl Default for Upstream {
    fn default() -> Self {
        Self {
            command: None,
            url: None,
            transport: None,
            oauth: None,
            cwd: None,
            headers: BTreeMap::new(),
            env: BTreeMap::new(),
            pass_env: Vec::new(),
            shared: false,
            max_agents: None,
            idle_seconds: DEFAULT_IDLE_SECONDS,
            ca_file: None,
            operations: Vec::new(),
            labels: Vec::new(),
            trust_annotations: false,
            pin_tools: false,
            timeout_seconds: DEFAULT_TIMEOUT_SECONDS,
            pass_methods: Vec::new(),
            expansion: Expansion::default(),
        }
    }
}

impl Upstream {
    /// `max_agents`, or its default for this kind of server.
    pub fn agent_limit(&self) -> usize {
        self.max_agents.unwrap_or(if self.url.is_some() {
            DEFAULT_MAX_SESSIONS
        } else {
            DEFAULT_MAX_PROCESSES
        })
    }

    /// Refuses what cannot be an entry of `pass_env`, saying why. It is not repeated, since it may hold a value.
    pub fn check_passed_variable(entry: &str) -> Result<(), &'static str> {
        let name = entry.strip_suffix('*').unwrap_or(entry);
        if entry.is_empty() || name.contains(|odd: char| odd.is_whitespace() || "=$*,\0".contains(odd)) {
            return Err("this is neither a variable's name nor the start of one followed by `*`");
        }
        if name.starts_with("WARDPOST_") {
            return Err("variables that start with WARDPOST_ are never passed to a server");
        }
        Ok(())
    }

    /// What the longest matching glob says that `tool` does. Of globs that [tie](Self::tie), the gravest.
    pub fn operation(&self, tool: &str) -> Option<Operation> {
        self.longest_match(tool).map(|&(_, operation)| operation)
    }

    /// Why the operation of `tool` is undecided, if it is. A call of such a tool is to be refused.
    pub fn tie(&self, tool: &str) -> Option<OperationTie> {
        let (chosen, operation) = self.longest_match(tool)?;
        let (rival, _) = self.operations.iter().find(|(glob, other)| {
            other != operation && glob.as_str().len() == chosen.as_str().len() && glob.matches(tool)
        })?;
        Some(OperationTie(rival.as_str().to_owned(), chosen.as_str().to_owned(), tool.to_owned()))
    }

    /// The labels of every glob that matches `tool`: sorted, without repeats.
    pub fn labels_for(&self, tool: &str) -> Vec<String> {
        let matching = self.labels.iter().filter(|(glob, _)| glob.matches(tool));
        let mut labels: Vec<String> = matching.flat_map(|(_, labels)| labels).cloned().collect();
        labels.sort_unstable();
        labels.dedup();
        labels
    }

    fn longest_match(&self, tool: &str) -> Option<&(ToolGlob, Operation)> {
        let matching = self.operations.iter().filter(|(glob, _)| glob.matches(tool));
        matching.max_by_key(|(glob, operation)| (glob.as_str().len(), *operation as u8))
    }

    pub(super) fn settle(&mut self, name: &str, source: &Source) -> Result<(), ConfigError> {
        let table = pointer(&["upstreams", name]);
        check_upstream_name(name).map_err(|cause| source.error(&table, cause))?;
        if let Some(file) = &mut self.ca_file {
            *file = source.resolve(&format!("{table}/ca_file"), file)?;
        }
        if let Some(folder) = &mut self.cwd
            && !folder.to_string_lossy().contains(VARIABLE_OPENING)
        {
            *folder = source.resolve(&format!("{table}/cwd"), folder)?;
        }
        self.oauth.iter_mut().try_for_each(|oauth| oauth.settle(&format!("{table}/oauth"), source))?;
        let checked = self
            .check_placeholders()
            .and_then(|()| self.check_transport())
            .and_then(|()| self.check_values())
            .and_then(|()| self.check_globs(name));
        checked.map_err(|fault| source.error(&(table + &fault.at), fault.cause).with_help(fault.fix))
    }

    /// Replaces each `${env:NAME}` with what `environment` gives for the name. If that fails, the settings stay as they
    /// are written, and [`Expansion::fault`] keeps the cause.
    pub fn expand(
        &mut self,
        name: &str,
        source: &Source,
        environment: impl Fn(&str) -> Option<String>,
    ) -> Result<(), ConfigError> {
        let mut expansion = Expansion::default();
        let expanded = self.with_substitutes(|key, Placeholder { name, default }| {
            let set = environment(name).filter(|value| default.is_none() || !value.is_empty());
            let Some(value) = set else {
                return default.map(String::from).ok_or_else(|| format!("the variable `{name}` is not set"));
            };
            expansion.record(name, &value);
            // Credentials are filled into these later, and a value must not name one.
            let escaped = || value.replace(credentials::OPENING, &format!("${}", credentials::OPENING));
            Ok(if matches!(key, "env" | "headers") { escaped() } else { value.clone() })
        });
        let checked = expanded.and_then(|mut expanded| {
            if expanded.url.as_deref().is_some_and(|url| !is_http_url(url)) {
                fault(&["url"], "with its variables, `url` is not a plain http or https URL", "")?;
            }
            expanded.check_transport().and_then(|()| expanded.check_values())?;
            expanded.cwd = expanded.cwd.map(|folder| source.folder().join(folder).components().collect());
            Ok(expanded)
        });
        match checked {
            Ok(expanded) => {
                *self = Self { expansion, ..expanded };
                Ok(())
            }
            Err(Fault { at, cause, .. }) => {
                let at = pointer(&["upstreams", name]) + &at;
                let error = source.error(&at, format!("upstream `{name}` cannot be used: {cause}"));
                self.expansion.fault = Some(cause);
                Err(error)
            }
        }
    }

    /// Refuses a malformed `${env:NAME}`, and one that would give a server one of Wardpost's own keys.
    pub(super) fn check_variables(
        &self,
        name: &str,
        source: &Source,
        is_secret: impl Fn(&str) -> bool,
    ) -> Result<(), ConfigError> {
        let checked = self.with_substitutes(|_, Placeholder { name, .. }| {
            match name.starts_with("WARDPOST_") || is_secret(name) {
                true => Err(format!("`{name}` is one of Wardpost's own variables, which no server is given")),
                false => Ok(String::new()),
            }
        });
        let at = |fault: &Fault| pointer(&["upstreams", name]) + &fault.at;
        checked.map(drop).map_err(|fault| source.error(&at(&fault), fault.cause).with_help(fault.fix))
    }

    /// A copy in which each placeholder of a variable is replaced. `value` is also told the key that it stands under.
    fn with_substitutes(
        &self,
        mut value: impl FnMut(&str, Placeholder<'_>) -> Result<String, String>,
    ) -> Result<Self, Fault> {
        let mut replace = |key: &str, member: &str, text: &mut String| {
            *text = substitute(text, |placeholder| value(key, placeholder)).map_err(|cause| Fault {
                at: pointer(&[key, member]),
                cause,
                fix:
                    "write ${env:NAME} or ${env:NAME:-default}, with a variable that is meant for this server"
                        .into(),
            })?;
            Ok::<_, Fault>(())
        };
        let mut copy = self.clone();
        for (index, word) in copy.command.iter_mut().flatten().enumerate() {
            replace("command", &index.to_string(), word)?;
        }
        copy.url.iter_mut().try_for_each(|url| replace("url", "", url))?;
        copy.headers.iter_mut().try_for_each(|(name, text)| replace("headers", name, text))?;
        copy.env.iter_mut().try_for_each(|(name, text)| replace("env", name, text))?;
        if let Some(mut folder) = copy.cwd.as_ref().and_then(|folder| folder.to_str()).map(String::from) {
            replace("cwd", "", &mut folder)?;
            copy.cwd = Some(folder.into());
        }
        Ok(copy)
    }

    /// The credentials that its headers and variables name.
    pub fn credentials(&self) -> impl Iterator<Item = &str> {
        self.headers.values().chain(self.env.values()).flat_map(|text| credentials::named_in(text)).flatten()
    }

    fn check_placeholders(&self) -> Result<(), Fault> {
        let command = self.command.iter().flatten().map(|word| ("command", word));
        let mut visible = command.chain(self.url.iter().map(|url| ("url", url)));
        if let Some((key, _)) = visible.find(|(_, text)| text.contains(credentials::OPENING)) {
            let cause =
                format!("a credential is never filled into `{key}`, which process lists and logs show");
            return fault(&[key], cause, "put it in `env` or `headers`");
        }
        let headers = self.headers.iter().map(|entry| ("headers", entry));
        for (key, (name, text)) in headers.chain(self.env.iter().map(|entry| ("env", entry))) {
            if let Err(malformed) = credentials::named_in(text) {
                return fault(
                    &[key, name],
                    malformed.to_string(),
                    "use an id that `wardpost credential list` shows",
                );
            }
        }
        Ok(())
    }

    fn check_transport(&self) -> Result<(), Fault> {
        match (&self.command, &self.url) {
            (Some(_), Some(_)) => {
                fault(&["url"], "an upstream cannot have both `command` and `url`", "keep one of them")
            }
            (Some(command), _) if command.first().is_none_or(String::is_empty) => {
                fault(&["command"], "`command` names no program", "write [\"program\", \"argument\", …]")
            }
            (_, Some(url)) if !is_http_url(url) && !url.contains(VARIABLE_OPENING) => fault(
                &["url"],
                "`url` is not a plain http or https URL",
                "write one such as \"https://example.com/mcp\", and put any password in `headers`",
            ),
            (_, Some(_)) if !self.env.is_empty() => {
                fault(&["env"], "`env` has no effect on a `url`", "remove it, or use `headers`")
            }
            (_, Some(_)) if !self.pass_env.is_empty() => {
                fault(&["pass_env"], "`pass_env` has no effect on a `url`", "remove it, or use `headers`")
            }
            (_, Some(_)) if self.cwd.is_some() => {
                fault(&["cwd"], "`cwd` has no effect on a `url`", "remove it")
            }
            (Some(_), _) if self.oauth.is_some() => {
                fault(&["oauth"], "`oauth` is not for a `command`", "use `env`")
            }
            (Some(_), _) if self.transport.is_some() => {
                fault(&["transport"], "`transport` is not for a `command`", "remove it")
            }
            _ if self.shared && self.oauth.as_ref().is_some_and(|oauth| oauth.per_person) => fault(
                &["shared"],
                "people with their own accounts cannot share a session",
                "remove `shared` or `per_person`",
            ),
            (_, None) if !self.headers.is_empty() => {
                fault(&["headers"], "`headers` needs a `url`", "remove it, or use `env`")
            }
            (_, None) if self.ca_file.is_some() => {
                fault(&["ca_file"], "`ca_file` needs a `url`", "remove it")
            }
            _ => Ok(()),
        }
    }

    fn check_values(&self) -> Result<(), Fault> {
        for (name, value) in &self.headers {
            if HeaderName::try_from(name).is_err() || HeaderValue::try_from(value).is_err() {
                let fix = "a name has no spaces or `:`, and a value is one line of ASCII";
                return fault(&["headers", name], format!("the header `{name}` cannot be sent"), fix);
            }
        }
        for (name, value) in &self.env {
            if name.is_empty() || name.contains(['=', '\0']) || value.contains('\0') {
                let fix = "a name is not empty and has no `=`, and neither it nor a value has a NUL";
                return fault(&["env", name], format!("the variable `{name}` cannot be set"), fix);
            }
        }
        for (index, entry) in self.pass_env.iter().enumerate() {
            if let Err(cause) = Self::check_passed_variable(entry) {
                let fix = "write a name such as \"GITHUB_TOKEN\" or \"AWS_*\"; `env` sets a value";
                return fault(&["pass_env", &index.to_string()], cause, fix);
            }
        }
        for (key, seconds) in [("timeout_seconds", self.timeout_seconds), ("idle_seconds", self.idle_seconds)]
        {
            if !(1..=MAX_TIMEOUT_SECONDS).contains(&seconds) {
                let cause = format!("`{key}` cannot be {seconds}");
                return fault(&[key], cause, format!("write 1 to {MAX_TIMEOUT_SECONDS}"));
            }
        }
        if self.max_agents == Some(0) {
            return fault(&["max_agents"], "`max_agents` cannot be 0", "write 1 or more");
        }
        Ok(())
    }

    fn check_globs(&self, name: &str) -> Result<(), Fault> {
        let operations = self.operations.iter().map(|(glob, _)| ("operations", glob.as_str()));
        let labels = self.labels.iter().map(|(glob, _)| ("labels", glob.as_str()));
        let prefix = format!("{name}__");
        for (key, glob) in operations.chain(labels) {
            if let Some(bare) = glob.strip_prefix(&prefix) {
                let cause = format!("`{key}` names tools without their upstream");
                return fault(&[key, glob], cause, format!("write `{bare}`"));
            }
        }
        // Only a glob without wildcards shows that a tool of that name exists.
        let tools = self.operations.iter().map(|(glob, _)| glob.as_str());
        match tools.filter(|glob| !glob.contains(['*', '?', '[', '{'])).find_map(|tool| self.tie(tool)) {
            Some(tie) => fault(&["operations", &tie.2], tie.to_string(), "make one of them longer"),
            None => Ok(()),
        }
    }
}

/// A fault at a pointer from the upstream's own table.
struct Fault {
    at: String,
    cause: String,
    fix: String,
}

fn fault(at: &[&str], cause: impl Into<String>, fix: impl Into<String>) -> Result<(), Fault> {
    Err(Fault { at: pointer(at), cause: cause.into(), fix: fix.into() })
}

pub(super) fn is_http_url(url: &str) -> bool {
    url.parse::<Uri>().is_ok_and(|url| {
        matches!(url.scheme_str(), Some("http" | "https"))
            && url.authority().is_some_and(names::is_plain_authority)
    })
}

/// Reads a table whose keys are globs, so that a bad glob is reported at its own key.
fn by_glob<'de, D: Deserializer<'de>, T: Deserialize<'de>>(table: D) -> Result<Vec<(ToolGlob, T)>, D::Error> {
    struct Entries<T>(Vec<(ToolGlob, T)>);

    impl<'de, T: Deserialize<'de>> Visitor<'de> for Entries<T> {
        type Value = Vec<(ToolGlob, T)>;

        fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            formatter.write_str("a table whose keys are tool globs")
        }

        fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self::Value, A::Error> {
            while let Some(entry) = map.next_entry()? {
                self.0.push(entry);
            }
            Ok(self.0)
        }
    }

    table.deserialize_map(Entries(Vec::new()))
}
