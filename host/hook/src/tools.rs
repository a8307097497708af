//! The coding agents' own tools, under the names that Claude Code gives them.

use wardpost_model::Operation;

use crate::client::Client;

/// A tool's name in the policy, and what other clients call a tool that does the same.
const SYNONYMS: [(&str, &[&str]); 13] = [
    (
        "Bash",
        &[
            "bash",
            "write_bash",
            "Shell",
            "shell",
            "shell_command",
            "local_shell",
            "exec_command",
            "write_stdin",
            "run_shell_command",
            "run_in_terminal",
            "runTerminalCommand",
            "send_to_terminal",
            "create_and_run_task",
        ],
    ),
    ("PowerShell", &["powershell", "write_powershell"]),
    (
        "BashOutput",
        &["read_bash", "read_powershell", "read_background_output", "get_terminal_output", "get_task_output"],
    ),
    ("Read", &["read_file", "read_many_files", "view", "view_image"]),
    ("Write", &["write_file", "create", "create_file", "createFile"]),
    (
        "Edit",
        &[
            "apply_patch",
            "ApplyPatch",
            "edit",
            "editFiles",
            "replace",
            "StrReplace",
            "str_replace_editor",
            "replace_string_in_file",
            "multi_replace_string_in_file",
            "insert_edit_into_file",
        ],
    ),
    ("NotebookEdit", &["edit_notebook_file"]),
    ("Delete", &["delete_file", "deleteFile"]),
    ("LS", &["list_directory", "list_dir"]),
    ("Glob", &["glob", "file_search"]),
    ("Grep", &["grep", "rg", "grep_files", "grep_search", "search_file_content", "semantic_search"]),
    ("WebFetch", &["web_fetch", "fetch_webpage"]),
    ("WebSearch", &["web_search", "google_web_search"]),
];

/// Any other tool is a `write`, unless the configuration says otherwise.
const OPERATIONS: [(Operation, &[&str]); 3] = [
    (
        Operation::Read,
        &["Read", "Glob", "Grep", "LS", "NotebookRead", "WebFetch", "WebSearch", "BashOutput", "TaskOutput"],
    ),
    (Operation::Execute, &["Bash", "PowerShell", "Monitor"]),
    (Operation::Delete, &["Delete"]),
];

/// With these, Codex and Gemini CLI ask an MCP server for its resources.
const RESOURCE_TOOLS: [&str; 3] = ["read_mcp_resource", "list_mcp_resources", "list_mcp_resource_templates"];

/// What the coding agent's own `tool` is known to do, by its name in the policy.
pub fn operation_of(tool: &str) -> Option<Operation> {
    OPERATIONS.iter().find(|(_, tools)| tools.contains(&tool)).map(|(operation, _)| *operation)
}

/// The name in the policy of the tool that a client calls `sent`.
pub(crate) fn common_name(sent: &str) -> &str {
    SYNONYMS.iter().find(|(_, others)| others.contains(&sent)).map_or(sent, |(name, _)| name)
}

/// Whether `client` has the tool `sent` from an MCP server that the user has configured.
pub(crate) fn is_mcp(client: Client, sent: &str) -> bool {
    sent.starts_with("mcp__")
        || match client {
            Client::ClaudeCode => false,
            Client::Codex => RESOURCE_TOOLS.contains(&sent),
            Client::Cursor => sent.starts_with("MCP:"),
            Client::Gemini => sent.starts_with("mcp_") || RESOURCE_TOOLS.contains(&sent),
            // VS Code has a prefix, and the CLI writes `server-tool`. Its own GitHub server cannot be wrapped.
            Client::Copilot => {
                sent.starts_with("mcp_") || (sent.contains('-') && !sent.starts_with("github-mcp-server-"))
            }
        }
}
