//! The call being judged.

use serde::de::DeserializeOwned;

use crate::answer::Verdict;
use crate::folder::Folder;
use crate::leaf::Leaf;
use crate::packed::PackedLeaves;

/// The call being judged and, once the tool has answered, its result.
///
/// Each getter copies its value out of the host every time, so ask once, and only for what you use.
pub struct Call<'host>(pub(crate) Box<dyn Source + 'host>);

/// The backend of a [`Call`]: the host, or a test's builder.
pub(crate) trait Source {
    fn agent(&self) -> String;
    fn groups(&self) -> Vec<String>;
    fn tool(&self) -> String;
    fn operation(&self) -> String;
    fn arguments(&self) -> String;
    fn argument_leaves(&self) -> Vec<Leaf>;
    fn result(&self) -> Option<String>;
    fn result_leaves(&self) -> Vec<Leaf>;
    fn packed_argument_leaves(&self) -> PackedLeaves;
    fn packed_result_leaves(&self) -> PackedLeaves;
    fn chain(&self) -> Vec<Hop>;
    fn run(&self) -> String;
    fn labels(&self) -> Vec<String>;
    fn time(&self) -> u64;
    fn operation_is_assumed(&self) -> bool;
    fn working_folder(&self) -> Option<String>;
    fn server_folders(&self) -> Vec<String>;
    fn follow_links(&self, path: &str) -> Option<Vec<String>>;
    fn add_verdict(&self, verdict: Verdict);
    fn reserve(&self, key: &str, limit: u64, window: Window) -> bool;
    fn reserve_amount(&self, key: &str, amount: u64, limit: u64, window: Window) -> bool;
}

impl Call<'_> {
    /// The authenticated agent.
    pub fn agent(&self) -> String {
        self.0.agent()
    }

    /// The configured groups that the agent belongs to.
    pub fn groups(&self) -> Vec<String> {
        self.0.groups()
    }

    /// The tool as policy names it: `<upstream>__<tool>`.
    pub fn tool(&self) -> String {
        self.0.tool()
    }

    /// `read`, `write`, `delete` or `execute`.
    pub fn operation(&self) -> String {
        self.0.operation()
    }

    /// The arguments as your own type, or as a [`Value`](crate::Value). The agent wrote them, so an error
    /// usually calls for a denial.
    pub fn arguments<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_str(&self.0.arguments())
    }

    /// Every string value in the arguments, in order. Cheaper than parsing them.
    pub fn argument_leaves(&self) -> Vec<Leaf> {
        self.0.argument_leaves()
    }

    /// The result as your own type, or `None` while the call itself is judged.
    pub fn result<T: DeserializeOwned>(&self) -> serde_json::Result<Option<T>> {
        self.0.result().map(|result| serde_json::from_str(&result)).transpose()
    }

    /// Every string value in the result that a model could read. The gateway leaves base64 media out.
    pub fn result_leaves(&self) -> Vec<Leaf> {
        self.0.result_leaves()
    }

    /// [`Call::argument_leaves`] in one allocation.
    #[doc(hidden)]
    pub fn packed_argument_leaves(&self) -> PackedLeaves {
        self.0.packed_argument_leaves()
    }

    /// [`Call::result_leaves`] in one allocation.
    #[doc(hidden)]
    pub fn packed_result_leaves(&self) -> PackedLeaves {
        self.0.packed_result_leaves()
    }

    /// The agents that handed this work down. The last is the caller, so there is at least one.
    pub fn chain(&self) -> Vec<Hop> {
        self.0.chain()
    }

    /// The run that labels and budgets attach to. An opaque identifier.
    pub fn run(&self) -> String {
        self.0.run()
    }

    /// The labels that the run has gathered before this judgement.
    pub fn labels(&self) -> Vec<String> {
        self.0.labels()
    }

    /// When the call arrived, in milliseconds since 1970-01-01T00:00:00Z.
    pub fn unix_milliseconds(&self) -> u64 {
        self.0.time()
    }

    /// Whether the operation is `write` only because neither the configuration nor the caller says what the tool does.
    pub fn operation_is_assumed(&self) -> bool {
        self.0.operation_is_assumed()
    }

    /// The folder that relative paths start from, if the caller said so, as a hook's event does.
    pub fn working_folder(&self) -> Option<Folder> {
        self.0.working_folder().map(|path| Folder::from_host(&path))
    }

    /// Folders that the tool's server may start a relative path from: its client's roots, those on its command
    /// line, and the one that it runs in.
    pub fn server_folders(&self) -> Vec<Folder> {
        self.0.server_folders().iter().map(|path| Folder::from_host(path)).collect()
    }

    /// The paths that the absolute `path` turns into as each symbolic link in it is followed, the real one last. It
    /// need not exist. Empty if there is no link or the server is on another machine, and `None` if the host cannot
    /// tell. [`Location::through_links`](crate::path::Location::through_links) uses this for every reading of a path.
    pub fn follow_links(&self, path: &str) -> Option<Vec<String>> {
        self.0.follow_links(path)
    }

    /// The gateway's home folder, which a shell on its machine takes `~` for. `None` if the server is on another.
    pub fn home_folder(&self) -> Option<Folder> {
        self.0.follow_links("~")?.first().map(|path| Folder::from_host(path))
    }

    /// Gives a verdict besides the one that a [`Policy`](crate::Policy) returns. Give one for each reason to hold a
    /// call, since an approval waives only those that were shown.
    pub fn add_verdict(&self, verdict: Verdict) {
        self.0.add_verdict(verdict);
    }

    /// Atomically takes one from the budget `key`, or returns false if `limit` are taken already. The host
    /// keeps budgets across reloads, and gives this one back unless the call is finally allowed.
    #[must_use]
    pub fn reserve(&self, key: &str, limit: u64, window: Window) -> bool {
        self.0.reserve(key, limit, window)
    }

    /// Like [`Call::reserve`], but takes `amount` at once, or nothing if that would bring the total past `limit`.
    #[must_use]
    pub fn reserve_amount(&self, key: &str, amount: u64, limit: u64, window: Window) -> bool {
        self.0.reserve_amount(key, amount, limit, window)
    }
}

/// How long a budget lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Window {
    /// As long as the call's run. Each run has its own counter.
    Run,
    /// This many seconds from the first reservation. All runs share the counter.
    Seconds(u32),
}

/// One agent of a delegation chain, with its rights under the current configuration.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hop {
    /// The agent's id.
    pub agent: String,
    /// Its own grants and those of its groups, as configured, such as `fs__*:read`.
    pub may_call: Vec<String>,
    /// What it may have others do.
    pub may_delegate: Vec<String>,
    /// Whether `may_call` covers the tool and operation being judged, and no `may_not_call` excludes them.
    pub can_call: bool,
    /// The same for `may_delegate`.
    pub can_delegate: bool,
}

impl Hop {
    /// An agent with no rights. A test sets the fields that it needs.
    pub fn new(agent: impl Into<String>) -> Self {
        Self { agent: agent.into(), ..Self::default() }
    }
}

/// Where scanned text comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// What the agent sends.
    Arguments,
    /// What the tool answers, and any origin that is newer than this SDK.
    Result,
    /// What a server says about itself and its tools, prompts and resources.
    Description,
    /// What a server sends unasked.
    Request,
}
