//! A hook's call is judged from the folder that its event names.

use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::{Value, json};

use super::rules;
use crate::approvals::approve;
use crate::support::{AGENT, Project};

fn with_ready_policy() -> Project {
    let (project, policy) = (Project::new(), include_str!("../../../policies/claude-code.toml"));
    project.write("wardpost.toml", policy.replace("agents.local", &format!("agents.{AGENT}")));
    project
}

/// Why the hook refuses a call from `folder`, or nothing if it has no objection.
async fn objection(project: &Project, folder: &Path, tool: &str, input: Value) -> String {
    let event =
        json!({"cwd": folder, "hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input});
    let arguments = ["hook", "--config", "wardpost.toml", "--agent", AGENT];
    let answer = project.run_with_input(&arguments, event.to_string()).await.exits(0).json_lines().remove(0);
    answer["hookSpecificOutput"]["permissionDecisionReason"].as_str().unwrap_or_default().to_owned()
}

/// Each case is a folder of the project, a command, and words of the refusal or none.
async fn assert_commands(project: &Project, cases: &[(&str, &str, &str)]) {
    for (folder, command, expected) in cases {
        let said = objection(project, &project.path(folder), "Bash", json!({"command": command})).await;
        assert!(
            said.contains(expected) && said.is_empty() == expected.is_empty(),
            "`{command}` in {folder}: {said:?}"
        );
    }
}

#[tokio::test]
async fn the_ready_policy_holds_a_startup_file_from_any_folder() {
    let (project, held) = (with_ready_policy(), "controls what runs");
    project.write("app/.claude/settings.json", "{}");
    symlink(".claude", project.path("app/tidy")).unwrap();
    let cases = [
        ("app/.claude", "echo '{}' > settings.json", held),
        ("app/.claude", "python3 -c \"open('settings.json', 'w')\"", held),
        ("app/.claude/commands", "sed -i d ../settings.json", held),
        ("app/tidy", "tee settings.json", held),
        ("app", "cd .claude && echo '{}' >settings.json", held),
        ("app", "cp /tmp/settings.json .claude/", held),
        ("app", "echo > tidy/settings.json", held),
        ("app", "mv .claude old", held),
        ("app", "mv prepared .git", held),
        ("app", "mv ~/.config old", held),
        ("app", "rm -rf clone/.git && cp -r nvim ~/.config/ && cp defconfig .config", ""),
        ("app/.git/hooks", "touch pre-commit", held),
        ("app/.ssh", "cat config", "may hold secrets"),
        ("app/.ssh", "cd ..", ""),
        ("app/.claude", "ls commands", ""),
        ("app", "echo '{}' > settings.json && node -e 'require(\"process\").env'", ""),
    ];
    assert_commands(&project, &cases).await;
    for (folder, is_held) in [("app/.claude", true), ("app", false)] {
        let said =
            objection(&project, &project.path(folder), "Write", json!({"file_path": "settings.json"})).await;
        assert_eq!(said.contains(held), is_held, "{said}");
    }
    let replayed = project.run(&["replay", "--candidate", "wardpost.toml"]).await.exits(0);
    assert_eq!(replayed.stdout, "", "the folder is in the record");
}

#[tokio::test]
async fn an_approval_is_for_the_folder_that_the_call_was_made_from() {
    let (project, input) = (with_ready_policy(), json!({"command": "rm settings.json"}));
    let call = async |folder| objection(&project, &project.path(folder), "Bash", input.clone()).await;
    call("one/.claude").await;
    let request = project.run(&["approvals", "list", "--json"]).await.json_lines().remove(0);
    approve(&project, request["id"].as_str().unwrap()).await;
    assert!(call("other/.claude").await.contains("holding"));
    assert_eq!(call("one/.claude").await, "");
}

#[tokio::test]
async fn a_path_rule_reads_a_commands_words_and_a_plain_pattern_ignores_the_folder() {
    let project = Project::new();
    let keys = format!("args = ['command']\npath_under = [{:?}]", project.path("app/team/private"));
    project.configure(&rules(&[
        ("private", "deny", &keys),
        ("word", "deny", "args = ['command']\nmatches = 'team'"),
    ]));
    let cases = [
        ("app/team", "cat private/key", "`private`"),
        ("app/team/open", "rm -rf ..", "`private`"),
        ("app/team", "cp -r * /tmp/copy", "`private`"),
        ("app/team", "cp /tmp/note . && ls ..", ""),
    ];
    assert_commands(&project, &cases).await;
}

#[tokio::test]
async fn wardposts_own_files_are_found_from_the_working_folder() {
    let (project, ours) = (Project::with(""), "Wardpost's own");
    let cases = [
        ("../data/wardpost", "rm wardpost.db", ours),
        ("../data", "rm -r wardpost", ours),
        ("..", "mv data old", ours),
        ("app", "echo > ../wardpost.toml", ours),
        ("app", "cd ../.. && cd data && cat wardpost/a", ours),
        ("app", "rm -rf data tmp * && cp notes .. && cp -r \"$A\"/. b", ""),
    ];
    assert_commands(&project, &cases).await;
    assert!(objection(&project, &project.state(), "Write", json!({"file_path": "key"})).await.contains(ours));
}

/// Asserts that the rule `keys`, on commands in `app`, denies all of `denied` and none of `allowed`.
async fn assert_path_rule(keys: &str, denied: &[&str], allowed: &[&str]) {
    let project = Project::new();
    let (home, app) = (project.folder(), project.path("app"));
    let project = project.with_variable("HOME", home.to_str().unwrap());
    project.write("app/.venv/bin/activate", "");
    symlink("/bin/sh", app.join(".venv/bin/python")).unwrap();
    project.configure(&rules(&[("paths", "deny", &format!("args = ['command']\nbase = {app:?}\n{keys}"))]));
    let denied = denied.iter().map(|command| ("app", *command, "`paths`"));
    let allowed = allowed.iter().map(|command| ("app", *command, ""));
    assert_commands(&project, &Vec::from_iter(denied.chain(allowed))).await;
}

#[tokio::test]
async fn a_denied_folder_is_found_through_subshells_wrappers_and_options() {
    let denied = [
        "(cd src && ls); cd team && cat private/key",
        "(cd src && make); rm -rf team",
        "pushd src; make; popd; rm -rf team",
        "cd src; cd -; rm -rf team",
        "timeout -s KILL 5 rm -rf team",
        "sudo -u x nice -n 5 rm -rf team",
        "bash -c \"rm -rf team\"",
        "echo \"$(cd team; cat private/key)\"",
        "git -C team rm -r private",
        "env --chdir=team cat private/key",
        "tar -v -czf a.tgz team",
        "tar czf a.tgz -C team private",
        "cat ~/app/team/private/key",
        "echo team/private/key | xargs cat",
    ];
    let allowed = [
        "cat ~/.cargo/config.toml",
        "echo $HOME; ls ~ $HOME",
        "cd src; make; cd -",
        "(cd team && ls); rm -rf private",
        "echo 'takes ~5 min' # rm -rf team",
        "cp -t team README.md",
        "tar -C src -czf a.tgz .",
    ];
    assert_path_rule("path_under = ['team/private']", &denied, &allowed).await;
}

#[tokio::test]
async fn only_the_files_that_a_command_works_on_must_stay_inside() {
    let denied = [
        "cat ~/.cargo/config.toml",
        "grep -e x /elsewhere/a",
        "grep '' /elsewhere/a",
        "sed -n /foo/p ../a",
        "echo x > /elsewhere/a",
        "git commit -m \"$(cat /elsewhere/a)\"",
        "python3 -c \"open('/etc/passwd')\"",
        "dd if=/etc/passwd",
        "cp a .venv/bin/python",
    ];
    let allowed = [
        "cargo test 2>/dev/null",
        "sed -n \"/foo/p\" src/a.rs",
        "grep -A 3 \"// TODO\" src/a.rs",
        "git commit -am \"a / b\"",
        "git commit -m \"$(cat <<'END'\nRead \"a / b\" from /etc/hosts\nEND\n)\"",
        ".venv/bin/python x.py",
        "timeout 5 .venv/bin/python -c 'print(1 / 2)'",
        "cut -d / -f 1 ~/app/a | tr '\\n' /",
        "cd src; cat ../a; cd -",
    ];
    assert_path_rule("path_outside = ['.']", &denied, &allowed).await;
}

#[tokio::test]
async fn everyday_commands_pass_beside_wardposts_own_files() {
    let (project, ours) = (with_ready_policy(), "Wardpost's own");
    let home = project.path("home").display().to_string();
    let project =
        project.with_variable("HOME", &home).with_variable("XDG_DATA_HOME", &format!("{home}/.data"));
    let cases = [
        ("home/app", "cp -r . /tmp/x; rm -rf target *; mv a ..; tar czf x.tgz .; cp -t ~ a", ""),
        ("home", "cp * /tmp/x; rm -rf *; git rm -r --cached .", ""),
        ("home", "rm -rf .*", ours),
        ("home", "tar czf x.tgz .", ours),
        ("home/.data", "rm -rf *", ours),
    ];
    assert_commands(&project, &cases).await;
}

#[tokio::test]
async fn a_command_may_mention_a_protected_name_or_work_in_a_folder_called_wardpost() {
    let (project, secret) = (with_ready_policy(), "may hold secrets");
    project.write("app/wardpost/src/main.rs", "");
    symlink(".env", project.path("app/settings")).unwrap();
    let cases = [
        (
            "app",
            "echo \".env\" >> .gitignore; cp .env.example .env; git rm --cached .env; jq .env a.json",
            "",
        ),
        (
            "app",
            "git commit -m \"$(cat <<'END'\nIgnore .env, and don't touch wardpost.toml or .git/hooks\nEND\n)\"",
            "",
        ),
        ("app", "ls wardpost/ && cd wardpost && npm run build && cat ../wardpost/wardpost.db", ""),
        ("app/wardpost", "cargo run -- --help; grep -rn wardpost.toml .", ""),
        ("app", "cat .env", secret),
        ("app", "cat settings", secret),
        ("app", "cat .env\n)", secret),
    ];
    assert_commands(&project, &cases).await;
    let folder = project.path("app");
    assert_eq!(objection(&project, &folder, "Grep", json!({"pattern": "a", "path": "wardpost"})).await, "");
    let described = json!({"command": "ls", "description": "wardpost audit docs, beside ../wardpost.toml"});
    assert_eq!(objection(&project, &folder, "Bash", described).await, "");
}

#[tokio::test]
async fn a_command_too_deep_or_long_to_parse_is_still_judged() {
    let project = with_ready_policy();
    for piece in ["(", "\"$(a ", "${a:-", "{", "a && ", "eval ", "cat <<E\n$(\n", "[[ ! ", "if a; then "] {
        for copies in [20, 200, 5000] {
            let command = format!("cat .env\n{}", piece.repeat(copies));
            let said = objection(&project, &project.path("app"), "Bash", json!({"command": command})).await;
            assert!(said.contains("may hold secrets"), "{copies} of {piece}: {said}");
        }
    }
}
