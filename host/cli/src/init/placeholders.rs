//! Rewrites the `${…}` placeholders of MCP clients as Wardpost's own. It reads the value of no variable.

use std::path::{Path, PathBuf};

use wardpost_model::config::{VARIABLE_OPENING, is_variable_name};

const HOME: &str = "${env:HOME}";

/// The project that a client's file belongs to: the folder that has the file, or its `.vscode` or the like. For a file
/// that holds a user's settings for all projects, it is the working folder.
pub(super) fn workspace_of(file: &Path) -> PathBuf {
    let working = std::env::current_dir().unwrap_or_default();
    let folder = working.join(file).parent().and_then(|it| it.canonicalize().ok()).unwrap_or(working.clone());
    let is_hidden =
        |folder: &Path| folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let project = folder.parent().filter(|_| is_hidden(&folder)).unwrap_or(&folder);
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    let is_personal = home.is_some_and(|home| project == home || project.starts_with(home.join(".config")));
    if is_personal { working } else { project.to_owned() }
}

/// Rewrites the texts of one server, and notes what the user should be told.
pub(super) struct Rewriter<'a> {
    workspace: &'a Path,
    pub(super) has_used_workspace: bool,
    /// Whether a placeholder had to be left as it is, since this was last reset.
    pub(super) has_unknown: bool,
}

impl<'a> Rewriter<'a> {
    pub(super) fn new(workspace: &'a Path) -> Self {
        Self { workspace, has_used_workspace: false, has_unknown: false }
    }

    /// `text` in Wardpost's syntax. A `${NAME}` for which `is_servers_own` holds is left for the server to expand.
    pub(super) fn text(&mut self, text: &str, is_servers_own: impl Fn(&str) -> bool) -> String {
        let text = self.with_folders(text);
        let mut parts = text.split("${");
        let mut rewritten = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let inside = part.split_once('}').map_or("", |(inside, _)| inside);
            let name = inside.split_once(":-").map_or(inside, |(name, _)| name);
            let opening = match name.strip_prefix("env:") {
                None if is_servers_own(name) => "${",
                None if is_variable_name(name) => VARIABLE_OPENING,
                Some(_) => "${",
                None => {
                    self.has_unknown = true;
                    "${"
                }
            };
            rewritten.extend([opening, part]);
        }
        rewritten
    }

    /// The same for the value of a variable or header, which in Gemini CLI's file may also be `$NAME` or `Bearer $NAME`.
    pub(super) fn value(&mut self, text: &str) -> String {
        let is_name = |name: &str| is_variable_name(name) && name == name.to_ascii_uppercase();
        match text.split_once('$') {
            Some((before @ ("" | "Bearer "), name)) if is_name(name) => {
                format!("{before}{VARIABLE_OPENING}{name}}}")
            }
            _ => self.text(text, |_| false),
        }
    }

    /// The same for a working folder, which a client takes from its project.
    pub(super) fn folder(&mut self, text: &str) -> String {
        let folder = self.text(text, |_| false);
        match folder.strip_prefix('~') {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => format!("{HOME}{rest}"),
            _ if folder.starts_with(['/', '$']) => folder,
            _ => {
                self.has_used_workspace = true;
                self.workspace.join(folder).components().collect::<PathBuf>().to_string_lossy().into_owned()
            }
        }
    }

    /// Replaces the placeholders that VS Code and Cursor define themselves.
    fn with_folders(&mut self, text: &str) -> String {
        let (path, name) = (self.workspace.to_string_lossy(), self.workspace.file_name().unwrap_or_default());
        let rewritten = text
            .replace("${workspaceFolder}", &path)
            .replace("${workspaceRoot}", &path)
            .replace("${workspaceFolderBasename}", &name.to_string_lossy());
        self.has_used_workspace |= rewritten != text;
        rewritten.replace("${userHome}", HOME).replace("${pathSeparator}", "/").replace("${/}", "/")
    }
}
