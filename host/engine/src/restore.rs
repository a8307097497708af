//! Puts a file's hidden text back into a call that writes it, or refuses a call that would lose or show that text.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::sync::{Mutex, MutexGuard};
use wardpost_model::credentials::Vault;
use wardpost_model::json::{Json, Limits, Node};
use wardpost_model::{Call, Grounds, Operation, Payload, ToolName};
use wardpost_policy::Policy;
use wardpost_redaction::{
    Change, FileCall, MarkerKind, Masked, ReplyMask, WriteError, apply_edits, overwrite, stand_ins,
};
use wardpost_store::Store;

use crate::engine::Engine;
use crate::exceptions::known_text::KnownText;
use crate::markers::{self, is_issued};

/// Two edits that are each safe may show a secret together, so changes of a file that has one take turns. Files
/// share these locks by a hash of their name, which holds for most spellings of a path.
static LOCKS: [Mutex<()>; 64] = [const { Mutex::const_new(()) }; 64];

/// A write takes milliseconds. One that hangs must not hold up those that happen to share its lock.
const LOCK_TIMEOUT: Duration = Duration::from_secs(5);

/// A call that writes or edits a file.
pub struct FileWrite {
    /// Where its arguments have the path and the new text.
    pub call: FileCall,
    /// None if there is no way to read the same file.
    pub read: Option<FileRead>,
}

/// A read of the file that a call writes. It is made only if the policy allows that call.
pub struct FileRead {
    /// The full name of the tool that an agent would read it with, which decides the guards.
    pub tool: ToolName,
    /// The arguments of that read.
    pub arguments: Json,
    /// Reads the file as it is now.
    pub contents: Box<dyn Fn() -> BoxFuture<'static, FileContents> + Send>,
}

/// What a read of a file gave.
pub enum FileContents {
    /// Empty if there is no such file.
    Text(String),
    /// The tool will not read it, so it showed none of it before either.
    Refused,
    /// It could not be read this time, for this reason.
    Failed(String),
}

/// A file as it is before a change.
pub(crate) struct OpenFile {
    call: FileCall,
    read: Arc<Call>,
    pub(crate) masked: Masked,
    /// What would be hidden but for a person's exceptions, if there are any.
    unexcepted: Option<Masked>,
    /// None if it hides nothing.
    lock: Option<MutexGuard<'static, ()>>,
}

/// A change of a file, ready to go.
pub(crate) struct Restored {
    pub(crate) message: Json,
    /// None if the file hides nothing.
    pub(crate) pending: Option<PendingWrite>,
    /// How many hidden texts it removes.
    pub(crate) removed: usize,
}

/// What is kept until the tool has answered a change of a file that has hidden text.
pub(crate) struct PendingWrite {
    pub(crate) reply_mask: ReplyMask,
    _lock: Option<MutexGuard<'static, ()>>,
}

impl FileContents {
    /// None if the tool will not read it.
    fn into_text(self) -> Result<Option<String>, WriteError> {
        match self {
            Self::Text(text) => Ok(Some(text)),
            Self::Refused => Ok(None),
            Self::Failed(cause) => Err(WriteError::Unread(cause)),
        }
    }
}

impl OpenFile {
    /// Reads the file that `write` changes. None if its tool will not read it.
    pub(crate) async fn read(
        engine: &Engine,
        policy: &Policy,
        vault: &Vault,
        write: &Call,
        call: FileCall,
        FileRead { tool, arguments, contents }: FileRead,
    ) -> Result<Option<Self>, Grounds> {
        let arguments =
            Arc::new(Payload::new(arguments.root(), Limits::NONE).unwrap_or_else(|_| Payload::empty()));
        let read = Arc::new(Call { tool, operation: Operation::Read, arguments, ..write.clone() });
        let Some(text) = contents().await.into_text()? else { return Ok(None) };
        let masked = policy.mask(vault, &read, &text, None).await?;
        if masked.hidden_count() == 0 {
            return Ok(Some(Self { call, read, masked, unexcepted: None, lock: None }));
        }

        let mut hasher = DefaultHasher::new();
        (&read.tool, Path::new(&call.path(write.arguments.root())).file_name()).hash(&mut hasher);
        let lock =
            tokio::time::timeout(LOCK_TIMEOUT, LOCKS[hasher.finish() as usize % LOCKS.len()].lock()).await;
        let lock =
            lock.map_err(|_| WriteError::Unread("another change is still on its way; try again".into()))?;
        // The change that had the lock may have landed since the first read.
        let Some(now) = contents().await.into_text()? else { return Ok(None) };
        let masked = if now == text { masked } else { policy.mask(vault, &read, &now, None).await? };
        let mut file = Self { call, read, masked, unexcepted: None, lock: Some(lock) };
        // An agent that writes markers is working from a read in which that text was hidden.
        if !markers::may_have(&write.arguments, &[MarkerKind::Redaction])
            && let Some(mut known) = KnownText::load(engine, write).await
        {
            let shown = policy.mask(vault, &file.read, &now, Some(&mut known)).await?;
            file.unexcepted = Some(std::mem::replace(&mut file.masked, shown));
        }
        Ok(Some(file))
    }

    /// Whether each search text of the edit with `arguments` is in the file, and so tells its server nothing new.
    pub(crate) fn has_searches(&self, arguments: Node<'_>, most_bytes: usize) -> bool {
        matches!(self.call.change(arguments), Ok(Change::Edits(edits)) if apply_edits(&self.masked, &edits, most_bytes).is_ok())
    }

    /// The message that has `arguments`, as the tool is to get it.
    pub(crate) async fn restore(
        self,
        policy: &Policy,
        store: &Store,
        vault: &Vault,
        arguments: Node<'_>,
    ) -> Result<Restored, Grounds> {
        let old = &self.masked;
        let mut restored = Restored { message: arguments.document().clone(), pending: None, removed: 0 };
        // A diff in the reply has allowed text in a new form, which guards would flag again.
        let pending = |new: &Masked, lock| -> Result<_, WriteError> {
            let reply_mask = ReplyMask::new([old, new].into_iter().chain(&self.unexcepted), vault)?;
            Ok(reply_mask.map(|reply_mask| PendingWrite { reply_mask, _lock: lock }))
        };
        if self.call.is_edit() && old.hidden_count() == 0 {
            if self.unexcepted.is_some() {
                restored.pending = pending(old, self.lock)?;
            }
            return Ok(restored);
        }
        let (new, change) = match self.call.change(arguments)? {
            Change::Whole(content) => {
                let new = overwrite(old, &content)?;
                for (line, marker) in stand_ins(old, &new) {
                    if is_issued(store, marker).await? {
                        return Err(WriteError::Stale { line, marker: marker.to_owned() }.into());
                    }
                }
                let change = (new.hidden_count() > 0).then(|| Change::Whole(new.reveal()));
                (new, change)
            }
            Change::Edits(edits) => {
                let (new, edit) = apply_edits(old, &edits, policy.config().limits.bytes)?;
                (new, edit.map(|edit| Change::Edits(vec![edit])))
            }
        };

        let kept = new.secrets();
        if !kept.is_empty() {
            let found: HashSet<_> =
                policy.mask(vault, &self.read, &new.reveal(), None).await?.secrets().into_iter().collect();
            if !kept.iter().all(|secret| found.contains(secret)) {
                return Err(WriteError::Exposed.into());
            }
        }
        if let Some(change) = change {
            restored.message = self.call.rewrite(arguments, &change).map_err(|_| WriteError::TooLarge)?;
        }
        restored.removed = old.hidden_count().saturating_sub(new.hidden_count());
        restored.pending = pending(&new, self.lock)?;
        Ok(restored)
    }
}
