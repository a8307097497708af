//! Changes the configuration file, comments kept, and sees the change through the ordinary reload.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};
use std::time::Duration;

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use toml_edit::{DocumentMut, Item, TableLike};
use wardpost_control::EDIT_WARNING;
use wardpost_http_server::HttpError;
use wardpost_model::config::Config;

use crate::comments::ClosingComments;
use crate::console::{Console, bad_request, missing};

/// Longer than a new feed's first download and a large feed's load together.
const RELOAD_TIME: Duration = Duration::from_secs(120);
/// Half of the time for which a reload lets the files rest.
const LOOK: Duration = Duration::from_millis(20);

const OVERTAKEN: &str = "somebody else has changed the file meanwhile";

/// A change that an operator asks for.
pub(crate) struct Edit {
    pub(crate) action: &'static str,
    /// For the log.
    pub(crate) detail: Value,
    /// What to do by hand, should the file not be ours to change.
    pub(crate) lines: String,
    /// A new agent key, which is shown this once.
    pub(crate) key: Option<String>,
    /// The id of an agent that it adds, which must inherit nothing from an earlier one.
    pub(crate) new_agent: Option<String>,
}

/// Why the configuration is as it was.
pub(crate) enum Unedited {
    Refused(HttpError),
    /// The change is sound, and has to be made by hand.
    ByHand(String, Box<Edit>),
}

impl From<HttpError> for Unedited {
    fn from(refusal: HttpError) -> Self {
        Self::Refused(refusal)
    }
}

impl IntoResponse for Unedited {
    fn into_response(self) -> Response {
        match self {
            Self::Refused(refusal) => refusal.into_response(),
            Self::ByHand(error, edit) => {
                (StatusCode::CONFLICT, Json(json!({"error": error, "lines": edit.lines, "key": edit.key})))
                    .into_response()
            }
        }
    }
}

impl Console {
    /// Answers once the change is live. If the reload refuses it, the file is put back.
    pub(crate) async fn edit(
        &self,
        edit: Edit,
        change: impl FnOnce(&mut DocumentMut) -> Result<(), HttpError>,
    ) -> Result<Json<Value>, Unedited> {
        let _alone = self.editing.lock().await;
        let source = self.gateway.generation().config().source.clone();
        let (path, old) = (source.path(), source.text());
        let mut document: DocumentMut = old.parse().map_err(bad_request)?;
        let comments = ClosingComments::take(&mut document);
        change(&mut document)?;
        comments.restore(&mut document);
        let new = document.to_string();
        let new = if old.contains("\r\n") { new.replace("\r\n", "\n").replace('\n', "\r\n") } else { new };
        Config::parse(path, &new).map_err(bad_request)?;

        // A rollback may be of a plugin's bytes alone, and any change to the file would end it.
        if self.gateway.is_rolled_back().await.map_err(HttpError::from)? {
            return Err(Unedited::ByHand(EDIT_WARNING.into(), edit.into()));
        }
        if !holds(path, old) || self.gateway.reload_error().is_some() {
            let cause = "the files are not those that are serving, after a refused change";
            return Err(Unedited::ByHand(cause.into(), edit.into()));
        }
        if new != old {
            let unwritable = |error| format!("{} cannot be written: {error}", path.display());
            let draft = match Draft::new(path, &new) {
                Ok(draft) => draft,
                Err(error) => return Err(Unedited::ByHand(unwritable(error), edit.into())),
            };
            if let Some(id) = &edit.new_agent {
                self.clear_agent(id).await?;
            }
            self.record(edit.action, edit.detail.clone()).await?;
            if let Err(error) = draft.replace(old) {
                self.record_abandoned(&edit).await;
                return Err(Unedited::ByHand(unwritable(error), edit.into()));
            }
            if let Err(cause) = self.reloaded(path, &new).await {
                let undone = match Draft::new(path, old).and_then(|draft| draft.replace(&new)) {
                    Ok(()) => {
                        self.record_abandoned(&edit).await;
                        let _ = self.reloaded(path, old).await;
                        "undone".into()
                    }
                    Err(error) => format!("could not be undone ({error})"),
                };
                return Err(bad_request(format!("the change was refused, and {undone}: {cause}")).into());
            }
        }
        Ok(Json(json!({"generation": self.gateway.generation().number(), "key": edit.key})))
    }

    /// The log has the change already, and would otherwise be taken to say that it was made.
    async fn record_abandoned(&self, edit: &Edit) {
        let detail = json!({"action": edit.action, "detail": edit.detail});
        if let Err(HttpError(_, cause)) = self.record("change abandoned", detail).await {
            tracing::error!("the audit log does not say that `{}` was abandoned: {cause}", edit.action);
        }
    }

    /// Waits until `text` serves and nothing is refused, or a reload from it has been.
    async fn reloaded(&self, path: &Path, text: &str) -> Result<(), String> {
        let waiting = async {
            loop {
                let is_serving = self.gateway.generation().config().source.text() == text;
                let refusal = self.gateway.reload_error();
                match (is_serving, refusal) {
                    (true, None) => return Ok(()),
                    (false, Some(cause)) => return Err(cause),
                    _ if !holds(path, text) => return Err(OVERTAKEN.into()),
                    _ => tokio::time::sleep(LOOK).await,
                }
            }
        };
        tokio::time::timeout(RELOAD_TIME, waiting)
            .await
            .unwrap_or_else(|_| Err("it did not load in time".into()))
    }
}

fn holds(path: &Path, text: &str) -> bool {
    fs::read(path).is_ok_and(|contents| contents == text.as_bytes())
}

/// New contents beside a file, with its owner and mode.
struct Draft {
    file: NamedTempFile,
    /// Where any link leads.
    target: PathBuf,
}

impl Draft {
    /// A file marked read-only is left alone even by root.
    fn new(path: &Path, text: &str) -> io::Result<Self> {
        let target = path.canonicalize()?;
        let old = fs::metadata(&target)?;
        if old.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        let mut file = NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
        file.write_all(text.as_bytes())?;
        fchown(file.as_file(), Some(old.uid()), Some(old.gid()))?;
        file.as_file().set_permissions(old.permissions())?;
        file.as_file().sync_all()?;
        Ok(Self { file, target })
    }

    /// Takes the file's place in one step, unless that would lose what somebody has saved since it was `expected`.
    fn replace(self, expected: &str) -> io::Result<()> {
        if !holds(&self.target, expected) {
            return Err(io::Error::other(OVERTAKEN));
        }
        Ok(self.file.persist(self.target).map(drop)?)
    }
}

/// The table of the plugin with this name, however the file spells it.
pub(crate) fn plugin_table<'a>(
    document: &'a mut DocumentMut,
    name: &str,
) -> Result<&'a mut dyn TableLike, HttpError> {
    let tables: Vec<&mut dyn TableLike> = match document.get_mut("plugins") {
        Some(Item::ArrayOfTables(tables)) => tables.iter_mut().map(|table| table as _).collect(),
        Some(Item::Value(toml_edit::Value::Array(values))) => {
            values.iter_mut().filter_map(|value| Some(value.as_inline_table_mut()? as _)).collect()
        }
        _ => Vec::new(),
    };
    let found = tables.into_iter().find(|table| table.get("name").and_then(Item::as_str) == Some(name));
    found.ok_or_else(|| missing(format!("plugin `{name}`")))
}
