// How to start each coding agent with a hook, against a model on loopback, with no prompts, telemetry or updates.
"use strict";

/**
 * @typedef {object} Client
 * @property {string[]} command
 * @property {(url: string) => Record<string, string>} environment
 * @property {(hook: string, url: string) => Record<string, object | string>} files By their paths in the home folder.
 * @property {(command: string) => import("./model.cjs").ToolCall} shell
 * @property {(path: string) => import("./model.cjs").ToolCall} read
 * @property {(path: string, text: string) => import("./model.cjs").ToolCall} write
 */

/** @type {(events: string[], entry: object) => object} */
const each = (events, entry) => Object.fromEntries(events.map((event) => [event, [entry]]));

/** @type {(events: string[], command: string, options: object) => object} */
const grouped = (events, command, options) => each(events, { hooks: [{ type: "command", command, ...options }] });

/** @type {Record<string, Client>} */
module.exports = {
  "claude-code": {
    command: ["claude", "-p", "Go.", "--permission-mode", "acceptEdits", "--allowedTools", "Bash"],
    environment: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: "made-up",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    }),
    files: (hook) => ({
      ".claude/settings.json": {
        hooks: grouped(["PreToolUse", "PostToolUse", "PostToolUseFailure"], hook, { timeout: 60, onFailure: "block" }),
      },
    }),
    shell: (command) => ({ name: "Bash", input: { command } }),
    read: (path) => ({ name: "Read", input: { file_path: path } }),
    write: (path, content) => ({ name: "Write", input: { file_path: path, content } }),
  },
  codex: {
    command: ["codex", "exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust", "-s", "danger-full-access", "Go."],
    environment: () => ({}),
    files: (hook, url) => ({
      ".codex/hooks.json": { hooks: grouped(["PreToolUse", "PostToolUse"], hook, { timeout: 60 }) },
      ".codex/config.toml": `model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
model_providers.mock = { name = "mock", base_url = "${url}/v1" }
`,
    }),
    shell: (cmd) => ({ name: "exec_command", input: { cmd } }),
    read: (path) => ({ name: "exec_command", input: { cmd: `cat ${path}` } }),
    write: (path, text) => ({
      name: "apply_patch",
      input: `*** Begin Patch\n*** Add File: ${path}\n+${text.trim().replaceAll("\n", "\n+")}\n*** End Patch\n`,
    }),
  },
  gemini: {
    command: ["gemini", "--yolo", "-m", "gemini-2.5-pro", "-p", "Go."],
    environment: (url) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "made-up", GEMINI_CLI_TRUST_WORKSPACE: "true" }),
    files: (hook) => ({
      ".gemini/settings.json": {
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
        security: { auth: { selectedType: "gemini-api-key" } },
        hooks: grouped(["BeforeTool", "AfterTool"], hook, { timeout: 60000 }),
      },
    }),
    shell: (command) => ({ name: "run_shell_command", input: { command } }),
    read: (path) => ({ name: "read_file", input: { file_path: path } }),
    write: (path, content) => ({ name: "write_file", input: { file_path: path, content } }),
  },
  copilot: {
    command: ["copilot", "--allow-all-tools", "--no-auto-update", "-p", "Go."],
    environment: (url) => ({ COPILOT_OFFLINE: "true", COPILOT_PROVIDER_BASE_URL: `${url}/v1`, COPILOT_MODEL: "mock" }),
    files: (hook) => ({
      ".copilot/hooks/wardpost.json": {
        version: 1,
        hooks: each(["preToolUse", "postToolUse", "postToolUseFailure"], { type: "command", bash: hook, timeoutSec: 60 }),
      },
    }),
    shell: (command) => ({ name: "bash", input: { command, description: "Run it" } }),
    read: (path) => ({ name: "view", input: { path } }),
    write: (path, text) => ({ name: "create", input: { path, file_text: text } }),
  },
};
