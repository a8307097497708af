//! `wardpost hook`, given events as Codex, Cursor, Gemini CLI and Copilot write them.

use serde_json::{Value, json};

use crate::approvals::{approve, holding};
use crate::support::{AGENT, INJECTION, Project, rule};

const POLICY: &str = include_str!("../../policies/claude-code.toml");
const PASSWORD: &str = "k8Vq2mZx71Lp";

#[derive(Clone, Copy, Debug)]
enum Format {
    Codex,
    Cursor,
    Gemini,
    CopilotCli,
    VsCode,
}

use Format::{Codex, CopilotCli, Cursor, Gemini, VsCode};

impl Format {
    const ALL: [Self; 5] = [Codex, Cursor, Gemini, CopilotCli, VsCode];

    fn client(self) -> &'static str {
        ["codex", "cursor", "gemini", "copilot", "copilot"][self as usize]
    }

    fn shell(self) -> &'static str {
        ["Bash", "Shell", "run_shell_command", "bash", "run_in_terminal"][self as usize]
    }

    fn before(self, tool: &str, input: Value) -> Value {
        let mut event = match self {
            Codex => {
                json!({"hook_event_name": "PreToolUse", "turn_id": "t", "model": "m", "permission_mode": "default"})
            }
            Cursor => json!({
                "hook_event_name": "preToolUse", "conversation_id": "s", "cursor_version": "3.9.16", "cwd": "",
                "workspace_roots": ["/work"],
            }),
            Gemini => json!({"hook_event_name": "BeforeTool", "timestamp": "2026-01-01T00:00:00Z"}),
            VsCode => {
                json!({"hook_event_name": "PreToolUse", "timestamp": "2026-01-01T00:00:00Z", "tool_use_id": "u"})
            }
            CopilotCli => {
                return json!({"sessionId": "s", "timestamp": 1, "cwd": "/work", "toolName": tool, "toolArgs": input});
            }
        };
        if !matches!(self, Cursor) {
            (event["session_id"], event["cwd"]) = ("s".into(), "/work".into());
        }
        (event["tool_name"], event["tool_input"]) = (tool.into(), input);
        event
    }

    fn running(self, command: &str) -> Value {
        self.before(self.shell(), json!({ "command": command }))
    }

    fn after(self, output: &str) -> Value {
        let mut event = self.running("make");
        let (name, key, result) = match self {
            Codex | VsCode => (Some("PostToolUse"), "tool_response", json!(output)),
            Cursor => (
                Some("postToolUse"),
                "tool_output",
                json!({"output": output, "exitCode": 0}).to_string().into(),
            ),
            Gemini => {
                (Some("AfterTool"), "tool_response", json!({"llmContent": output, "returnDisplay": output}))
            }
            CopilotCli => (None, "toolResult", json!({"resultType": "success", "textResultForLlm": output})),
        };
        if let Some(name) = name {
            event["hook_event_name"] = name.into();
        }
        event[key] = result;
        event
    }

    /// The reason, from where this client looks for a denial.
    #[track_caller]
    fn denial(self, answer: &Value) -> &str {
        let inner = &answer["hookSpecificOutput"];
        let (decision, reason) = match self {
            Codex | VsCode => (&inner["permissionDecision"], &inner["permissionDecisionReason"]),
            Cursor => (&answer["permission"], &answer["user_message"]),
            Gemini => (&answer["decision"], &answer["reason"]),
            CopilotCli => (&answer["permissionDecision"], &answer["permissionDecisionReason"]),
        };
        assert_eq!(decision, "deny", "{self:?}: {answer}");
        reason.as_str().unwrap()
    }
}

fn at_home(project: Project) -> Project {
    let home = project.path("home");
    project.with_variable("HOME", home.to_str().unwrap())
}

fn with_ready_policy() -> Project {
    let project = at_home(Project::new());
    project.write("wardpost.toml", POLICY.replace("agents.local", &format!("agents.{AGENT}")));
    project
}

async fn answer(project: &Project, flags: &[&str], input: String) -> Value {
    let arguments = [&["hook", "--config", "wardpost.toml", "--agent", AGENT], flags].concat();
    project.run_with_input(&arguments, input).await.exits(0).json_lines().remove(0)
}

async fn hook(project: &Project, event: Value) -> Value {
    answer(project, &[], event.to_string()).await
}

fn patch(header: &str) -> String {
    format!("*** Begin Patch\n*** Update File: notes.md\n{header}\n+cat .env\n*** End Patch\n")
}

#[tokio::test]
async fn one_rule_governs_every_clients_shell_and_the_record_has_the_clients_name_for_it() {
    let project = Project::with(&(rule("no-rm", "builtin__Bash", "deny") + "programs = [\"rm\"]\n"));
    for format in Format::ALL {
        let named = answer(&project, &["--client", format.client()], format.running("ls").to_string()).await;
        assert_eq!(named, json!({}), "{format:?}");
        assert!(format.denial(&hook(&project, format.running("rm a")).await).contains("no-rm"));
    }
    let summary = |call: &Value| json!([call["tool"], call["working_folder"], call["sent_as"]]);
    let expected =
        Format::ALL.map(|it| json!(["builtin__Bash", "/work", {"client": it.client(), "tool": it.shell()}]));
    assert_eq!(Vec::from_iter(project.audit("call").await.iter().step_by(2).map(summary)), expected);
    project.run(&["audit", "verify"]).await.exits(0);
}

#[tokio::test]
async fn the_ready_policy_finds_paths_wherever_a_client_puts_them() {
    let project = with_ready_policy();
    let own = project.path("wardpost.toml");
    let nested =
        json!({"replacements": [{"filePath": "/work/a"}, {"filePath": "/work/.vscode/settings.json"}]});
    let in_shell = format!("true; apply_patch <<'END'\n{}END", patch("*** Delete File: .codex/config.toml"));
    for (format, tool, input, reason) in [
        (
            Codex,
            "apply_patch",
            json!({"command": patch("*** Move to: .codex/hooks.json")}),
            "That file controls",
        ),
        (
            Codex,
            "apply_patch",
            json!({"command": patch(&format!(" *** Add File: {}", own.display()))}),
            "Wardpost's own",
        ),
        (Codex, "apply_patch", json!({"command": "--- a\n+++ b\n"}), "names no file"),
        (Codex, "Bash", json!({ "command": in_shell }), "That file controls"),
        (
            Codex,
            "shell",
            json!({"command": ["bash", "-lc", "cat 'id_rsa'"], "workdir": ".ssh"}),
            "off limits",
        ),
        (Cursor, "Delete", json!({"file_path": "/work/.cursor/hooks.json"}), "That file controls"),
        (
            Cursor,
            "Shell",
            json!({"command": "cat auth.json", "working_directory": "/h/.codex"}),
            "off limits",
        ),
        (
            Gemini,
            "run_shell_command",
            json!({"command": "rm settings.json", "dir_path": ".gemini"}),
            "That file controls",
        ),
        (Gemini, "read_file", json!({"file_path": "@%2Eenv"}), "off limits"),
        (Gemini, "grep_search", json!({"pattern": "=", "include_pattern": ".env"}), "off limits"),
        (
            Gemini,
            "replace",
            json!({"file_path": "settings.json", "old_string": "a", "new_string": ""}),
            "absolute path",
        ),
        (CopilotCli, "view", json!(r#"{"path": "/work/.env"}"#), "off limits"),
        (CopilotCli, "apply_patch", json!(patch("*** Add File: .github/hooks/a.json")), "That file controls"),
        (CopilotCli, "bash", json!({"command": "rm -r .github"}), "That folder controls"),
        (
            CopilotCli,
            "write_bash",
            json!({"shellId": "0", "input": "wardpost approvals approve 1"}),
            "approvals",
        ),
        (VsCode, "multi_replace_string_in_file", nested, "That file controls"),
    ] {
        let answer = hook(&project, format.before(tool, input)).await;
        assert!(format.denial(&answer).contains(reason), "{tool}: {answer}");
    }
    for event in [
        Codex.before("apply_patch", json!({"command": patch("@@")})),
        Gemini.before("write_file", json!({"file_path": ".github/workflows/ci.yml", "content": ""})),
        CopilotCli.running("mkdir -p .github .cursor/rules && cp a.md .github/ && rm .github/old.md"),
    ] {
        assert_eq!(hook(&project, event.clone()).await, json!({}), "{event}");
    }
}

#[tokio::test]
async fn the_web_marks_only_its_own_session_and_an_approval_lets_a_call_run_once() {
    let project = with_ready_policy();
    let fetch = CopilotCli.before("web_fetch", json!({"url": "https://example.com"}));
    assert_eq!(hook(&project, fetch).await, json!({}));
    let (push, mut elsewhere) = (CopilotCli.running("git push"), CopilotCli.running("git push"));
    elsewhere["sessionId"] = "other".into();
    assert_eq!(hook(&project, elsewhere).await, json!({}));

    let held = hook(&project, push.clone()).await;
    let request = project.run(&["approvals", "list", "--json"]).await.json_lines().remove(0);
    assert!(CopilotCli.denial(&held).contains(request["id"].as_str().unwrap()));
    approve(&project, request["id"].as_str().unwrap()).await;
    assert_eq!(hook(&project, push.clone()).await, json!({}));
    CopilotCli.denial(&hook(&project, push).await);
}

#[tokio::test]
async fn a_result_is_redacted_where_the_client_allows_that() {
    let (project, output) =
        (with_ready_policy(), format!("PORT=80\nDB_PASSWORD={PASSWORD}\n\n{INJECTION}\n"));
    for format in Format::ALL {
        assert_eq!(hook(&project, format.after("Built.")).await, json!({}), "{format:?}");
        let answer = hook(&project, format.after(&output)).await;
        assert!(
            !answer.to_string().contains(PASSWORD) && !answer.to_string().contains(INJECTION),
            "{answer}"
        );
        let is_cleaned = |text: &Value| text.as_str().unwrap().contains("PORT=80\nDB_PASSWORD=[REDACTED");
        let is_right = match format {
            Codex => answer["decision"] == "block" && is_cleaned(&answer["reason"]),
            Gemini => answer["decision"] == "deny" && is_cleaned(&answer["reason"]),
            CopilotCli => is_cleaned(&answer["modifiedResult"]["textResultForLlm"]),
            Cursor => answer["additional_context"].is_string(),
            VsCode => answer["continue"] == false,
        };
        assert!(is_right, "{format:?}: {answer}");
    }
}

#[tokio::test]
async fn hidden_text_is_put_back_without_an_allow_or_else_the_write_is_denied() {
    let (project, text) = (with_ready_policy(), format!("PORT=80\nDB_PASSWORD={PASSWORD}\n"));
    let (path, marked) =
        (project.write("app.ini", &text), "PORT=90\nDB_PASSWORD=[REDACTED — assigned-secret]\n");
    hook(&project, Codex.after(&text)).await;
    let restored = text.replace("80", "90");

    let answer =
        hook(&project, Gemini.before("write_file", json!({"file_path": path, "content": marked}))).await;
    let inner =
        json!({"hookEventName": "BeforeTool", "tool_input": {"file_path": path, "content": restored}});
    assert_eq!(answer, json!({ "hookSpecificOutput": inner }));

    let answer =
        hook(&project, CopilotCli.before("create", json!({"path": path, "file_text": marked}))).await;
    assert_eq!(answer["modifiedArgs"], json!({"path": path, "file_text": restored}));
    assert!(!answer.to_string().contains("permissionDecision"));

    let answer = hook(&project, Cursor.before("Write", json!({"file_path": path, "content": marked}))).await;
    assert!(Cursor.denial(&answer).contains("marker"));
}

#[tokio::test]
async fn a_call_whose_redaction_the_client_cannot_take_is_denied() {
    let project = Project::with(
        "[[plugins]]\nname = \"dlp\"\nsource = \"builtin:dlp\"\nsettings.arguments = \"redact\"\n",
    );
    let command = format!("echo {}", ["ghp_", "wJ4nT8qL2xVb7RmK0cYd5HsZ9uEa3PfG6iNo"].concat());
    for format in [Codex, Cursor] {
        assert!(format.denial(&hook(&project, format.running(&command)).await).contains("redact"));
    }
}

#[tokio::test]
async fn cursor_is_not_shown_a_file_with_a_secret() {
    let project = with_ready_policy();
    let read = |path: &str, content: &str| json!({"hook_event_name": "beforeReadFile", "conversation_id": "s", "file_path": path, "content": content});
    assert_eq!(hook(&project, read("/work/a", "PORT=80")).await, json!({}));
    let answer = hook(&project, read("/work/a", &format!("DB_PASSWORD={PASSWORD}"))).await;
    assert!(!Cursor.denial(&answer).contains(PASSWORD));
    let shell = json!({"hook_event_name": "beforeShellExecution", "command": "cat .env", "cwd": "/work"});
    for event in [read("/work/.env", "PORT=80"), shell] {
        assert!(Cursor.denial(&hook(&project, event).await).contains("off limits"));
    }
}

#[tokio::test]
async fn cursors_other_hooks_do_not_use_up_an_approval() {
    let project = at_home(Project::with(&holding("builtin__Read", 3600)));
    let event = Cursor.before("Read", json!({"file_path": "/work/a"}));
    let as_claude_code = async || answer(&project, &["--client", "claude-code"], event.to_string()).await;
    Cursor.denial(&as_claude_code().await);
    let request = project.run(&["approvals", "list", "--json"]).await.json_lines().remove(0);
    approve(&project, request["id"].as_str().unwrap()).await;

    let settings = json!({"hooks": {"preToolUse": [{"command": "/bin/wardpost hook --client cursor"}]}});
    project.write("home/.cursor/hooks.json", settings.to_string());
    assert_eq!(as_claude_code().await, json!({}));
    assert_eq!(hook(&project, event.clone()).await, json!({}));
    let read = |path: &str| json!({"hook_event_name": "beforeReadFile", "file_path": path, "content": ""});
    assert_eq!(hook(&project, read("/work/a")).await, json!({}));
    let own = project.path("wardpost.toml");
    assert!(Cursor.denial(&hook(&project, read(own.to_str().unwrap())).await).contains("Wardpost's own"));
}

#[tokio::test]
async fn mcp_tools_are_left_to_wrap() {
    let project = Project::with(&rule("nothing", "*", "deny"));
    let tools = ["mcp__up__echo", "MCP:echo", "mcp_up_echo", "up-echo", "mcp_up_echo"];
    for (format, tool) in Format::ALL.into_iter().zip(tools) {
        assert_eq!(hook(&project, format.before(tool, json!({}))).await, json!({}), "{format:?}");
    }
    CopilotCli
        .denial(&hook(&project, CopilotCli.before("github-mcp-server-get_file_contents", json!({}))).await);
}

#[tokio::test]
async fn a_failure_is_told_in_the_way_that_each_client_obeys() {
    let project = Project::with("[gateway]\nmisspelt = 1\n");
    for format in Format::ALL {
        let with_mark = format!("\u{feff}{}", format.running("ls"));
        assert!(format.denial(&answer(&project, &[], with_mark).await).contains("misspelt"));
    }
    assert_eq!(hook(&project, Codex.after("text")).await["decision"], "block");
    assert_eq!(hook(&project, Gemini.after("text")).await["decision"], "deny");
    assert!(
        hook(&project, CopilotCli.after("text")).await["modifiedResult"].to_string().contains("withheld")
    );

    for format in [Cursor, Gemini, CopilotCli, VsCode] {
        format.denial(&answer(&project, &["--client", format.client()], "{".into()).await);
    }
    let blocked = project.run_with_input(&["hook", "--client", "codex"], "{").await.exits(2);
    assert!(blocked.stderr.contains("not a tool hook's event"));
}
