//! What a `hook` or a `wrap` knows of the window that it serves, and which other runs that window may have.

use wardpost_model::sha256_hex;

use super::process::Process;

/// Enough of a hash to tell sessions and folders apart.
const KEY_CHARACTERS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// The hooks of one session.
    Session,
    /// The `wrap` processes of one client. They are told no session that stays true: Claude Code gives them an id only
    /// when they start, and changes its own on `/clear`.
    Servers,
}

/// The owner of one run in a client's window.
#[derive(Clone)]
pub struct Window {
    kind: Kind,
    /// A hash of the session's id, or of the folder that the servers were started in.
    key: String,
    client: Option<Process>,
    /// A hash of the client's working folder. Empty if that is not known.
    project: String,
    /// All of the above, as the store keeps it.
    name: String,
}

impl Window {
    /// The window whose hook event has this `session_id`.
    pub fn of_session(session_id: &str) -> Self {
        Self::new(Kind::Session, session_id, Process::client())
    }

    /// The window of the client that started this `wrap`, if that can be found.
    pub fn of_servers() -> Option<Self> {
        let folder = std::env::current_dir().unwrap_or_default();
        Some(Self::new(Kind::Servers, &folder.to_string_lossy(), Some(Process::client()?)))
    }

    fn new(kind: Kind, identity: &str, client: Option<Process>) -> Self {
        let hash = |text: &str| sha256_hex(text).chars().take(KEY_CHARACTERS).collect::<String>();
        let key = hash(identity);
        let project =
            client.and_then(Process::folder).map(|it| hash(&it.to_string_lossy())).unwrap_or_default();
        let word = if kind == Kind::Session { "session" } else { "servers" };
        let name = format!("{word} {key} {project} {}", client.map(|it| it.to_string()).unwrap_or_default());
        Self { kind, key, client, project, name }
    }

    /// Reads a [`name`](Self::name).
    pub(super) fn parse(name: &str) -> Option<Self> {
        let (word, rest) = name.split_once(' ')?;
        let (key, rest) = rest.split_once(' ')?;
        let (project, client) = rest.split_once(' ')?;
        let kind = if word == "session" { Kind::Session } else { Kind::Servers };
        Some(Self {
            kind,
            key: key.into(),
            client: Process::parse(client),
            project: project.into(),
            name: name.into(),
        })
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    /// Whether both are the servers of one client, which may have started them in different folders.
    pub(super) fn has_same_servers(&self, other: &Self) -> bool {
        self.kind == Kind::Servers && other.kind == Kind::Servers && self.client == other.client
    }

    /// Whether it takes over the run of `earlier`: its session was resumed, or its client restarted in the same folder.
    pub(super) fn continues(&self, earlier: &Self) -> bool {
        self.kind == earlier.kind
            && self.key == earlier.key
            && (self.kind == Kind::Session || earlier.has_closed())
    }

    pub(super) fn has_closed(&self) -> bool {
        self.client.is_some_and(Process::has_ended)
    }

    fn is_in_other_project(&self, other: &Self) -> bool {
        !self.project.is_empty() && !other.project.is_empty() && self.project != other.project
    }

    /// False only if `other` is certainly another window's. One that has closed in the same project may have been reopened
    /// as this one.
    pub(super) fn may_share_with(&self, other: &Self) -> bool {
        match (self.kind, other.kind, self.client, other.client) {
            (Kind::Session, Kind::Session, ..) => self.key == other.key,
            (_, _, Some(ours), Some(theirs)) => {
                ours == theirs
                    || !(theirs.is_running() || self.is_in_other_project(other))
                    || ours.descends_from(theirs)
                    || theirs.descends_from(ours)
            }
            _ => true,
        }
    }
}
