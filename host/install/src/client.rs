//! The clients that Wardpost can be installed in, and the files in which each keeps its servers and hooks.

use std::env;
use std::path::{self, PathBuf};
use std::str::FromStr;

use etcetera::BaseStrategy;
use serde_json::Value;
use wardpost_model::config::{pointer, suggestion};

use crate::error::InstallError;

/// A coding agent or another MCP client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Client {
    /// Claude Code.
    ClaudeCode,
    /// Codex.
    Codex,
    /// Cursor.
    Cursor,
    /// Gemini CLI.
    Gemini,
    /// GitHub Copilot CLI.
    Copilot,
    /// Claude Desktop, which has no hooks.
    ClaudeDesktop,
    /// Visual Studio Code, which reads Copilot's hooks.
    VsCode,
}

/// Whose settings are meant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Those of the user.
    User,
    /// Those of the project in this folder.
    Project(PathBuf),
}

/// One of a client's files, and what it holds.
pub(crate) struct SettingsFile {
    pub(crate) path: PathBuf,
    servers: Servers,
    pub(crate) has_hooks: bool,
}

/// Where a file has its servers.
enum Servers {
    None,
    Under(&'static str),
    /// Claude Code's own file has the user's servers, and those that the user has added to each project.
    UserAndProjects,
    OneProject(PathBuf),
}

impl SettingsFile {
    fn servers(path: PathBuf, servers: Servers) -> Self {
        Self { path, servers, has_hooks: false }
    }

    fn hooks(path: PathBuf) -> Self {
        Self { path, servers: Servers::None, has_hooks: true }
    }

    /// Whether a header's value can move into an entry's `env`, and be named in its `args`. Copilot, which also reads a
    /// project's `.mcp.json`, would fill it in there, and so put it into the process list.
    pub(crate) fn can_hide_headers(&self, client: Client) -> bool {
        matches!(client, Client::ClaudeCode | Client::Codex | Client::Gemini)
            && !self.path.ends_with(".mcp.json")
    }

    /// The JSON Pointer of each object that may hold servers by name, with the project that it is for.
    pub(crate) fn server_lists(&self, settings: &Value) -> Vec<(String, Option<String>)> {
        let of_project =
            |folder: &str| (pointer(&["projects", folder, "mcpServers"]), Some(folder.to_owned()));
        match &self.servers {
            Servers::None => Vec::new(),
            Servers::Under(key) => vec![(pointer(&[key]), None)],
            Servers::OneProject(folder) => vec![of_project(&folder.to_string_lossy())],
            Servers::UserAndProjects => {
                let projects =
                    settings["projects"].as_object().into_iter().flat_map(|projects| projects.keys());
                [("/mcpServers".to_owned(), None)]
                    .into_iter()
                    .chain(projects.map(|it| of_project(it)))
                    .collect()
            }
        }
    }
}

impl Client {
    pub(crate) const ALL: [Self; 7] = [
        Self::ClaudeCode,
        Self::Codex,
        Self::Cursor,
        Self::Gemini,
        Self::Copilot,
        Self::ClaudeDesktop,
        Self::VsCode,
    ];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Cursor => "cursor",
            Self::Gemini => "gemini",
            Self::Copilot => "copilot",
            Self::ClaudeDesktop => "claude-desktop",
            Self::VsCode => "vscode",
        }
    }

    /// The name of its hook format, for `wardpost hook --client`.
    pub(crate) fn hook_format(self) -> &'static str {
        if self == Self::VsCode { Self::Copilot.name() } else { self.name() }
    }

    /// Its files in `scope`, whether or not they exist.
    pub(crate) fn files(self, scope: &Scope) -> Result<Vec<SettingsFile>, InstallError> {
        let base = etcetera::choose_base_strategy().map_err(|_| InstallError::NoHome)?;
        let home = base.home_dir();
        let folder = |variable: &str, name: &str| match scope {
            Scope::User => folder_in(variable).unwrap_or_else(|| home.join(name)),
            Scope::Project(project) => project.join(name),
        };
        let servers = |path| SettingsFile::servers(path, Servers::Under("mcpServers"));
        let hooks = SettingsFile::hooks;
        let claude_state = folder_in("CLAUDE_CONFIG_DIR").unwrap_or_else(|| home.into()).join(".claude.json");
        let copilot_hooks = match scope {
            Scope::User => folder("COPILOT_HOME", ".copilot").join("hooks/wardpost.json"),
            Scope::Project(project) => project.join(".github/hooks/wardpost.json"),
        };
        let root = match scope {
            Scope::User => home,
            Scope::Project(project) => project,
        };
        Ok(match (self, scope) {
            (Self::ClaudeCode, Scope::User) => vec![
                SettingsFile::servers(claude_state, Servers::UserAndProjects),
                hooks(folder("CLAUDE_CONFIG_DIR", ".claude").join("settings.json")),
            ],
            (Self::ClaudeCode, Scope::Project(_)) => vec![
                servers(root.join(".mcp.json")),
                SettingsFile::servers(claude_state, Servers::OneProject(root.into())),
                // The hook has this machine's paths, so it goes into the file that is not shared.
                hooks(root.join(".claude/settings.local.json")),
            ],
            (Self::Codex, _) => {
                let folder = folder("CODEX_HOME", ".codex");
                let config = SettingsFile::servers(folder.join("config.toml"), Servers::Under("mcp_servers"));
                vec![config, hooks(folder.join("hooks.json"))]
            }
            (Self::Cursor, _) => {
                vec![servers(root.join(".cursor/mcp.json")), hooks(root.join(".cursor/hooks.json"))]
            }
            (Self::Gemini, _) => {
                let moved = folder_in("GEMINI_CLI_HOME").filter(|_| *scope == Scope::User);
                let path = moved.as_deref().unwrap_or(root).join(".gemini/settings.json");
                vec![SettingsFile { has_hooks: true, ..servers(path) }]
            }
            (Self::Copilot, Scope::User) => {
                vec![
                    servers(folder("COPILOT_HOME", ".copilot").join("mcp-config.json")),
                    hooks(copilot_hooks),
                ]
            }
            (Self::Copilot, Scope::Project(_)) => {
                vec![
                    servers(root.join(".mcp.json")),
                    servers(root.join(".github/mcp.json")),
                    hooks(copilot_hooks),
                ]
            }
            (Self::ClaudeDesktop, Scope::User) => {
                vec![servers(base.config_dir().join("Claude/claude_desktop_config.json"))]
            }
            (Self::ClaudeDesktop, Scope::Project(_)) => {
                return Err(InstallError::NoProjectSettings(self.name()));
            }
            (Self::VsCode, _) => {
                let folder = match scope {
                    Scope::User => base.config_dir().join("Code/User"),
                    Scope::Project(_) => root.join(".vscode"),
                };
                vec![
                    SettingsFile::servers(folder.join("mcp.json"), Servers::Under("servers")),
                    hooks(copilot_hooks),
                ]
            }
        })
    }
}

fn folder_in(variable: &str) -> Option<PathBuf> {
    path::absolute(env::var_os(variable)?).ok()
}

impl FromStr for Client {
    type Err = String;

    fn from_str(given: &str) -> Result<Self, String> {
        let plain = given.to_lowercase().replace(['-', '_', ' '], "");
        Ok(match plain.strip_suffix("cli").unwrap_or(&plain) {
            "claudecode" | "claude" => Self::ClaudeCode,
            "codex" | "openaicodex" => Self::Codex,
            "cursor" | "cursoragent" => Self::Cursor,
            "gemini" => Self::Gemini,
            "copilot" | "githubcopilot" => Self::Copilot,
            "claudedesktop" => Self::ClaudeDesktop,
            "vscode" | "code" => Self::VsCode,
            _ => {
                let names = Self::ALL.map(Self::name);
                return Err(format!("the clients are {}{}", names.join(", "), suggestion(given, names)));
            }
        })
    }
}
