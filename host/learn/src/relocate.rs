//! Rewrites a configuration's relative paths in full, so that it means the same in any folder.

use std::path::{Path, PathBuf};

use toml_edit::{DocumentMut, Item, Value};
use wardpost_model::config::{Config, PluginSource, Upstream, VARIABLE_OPENING};

use crate::document::plain;
use crate::error::LearnError;

/// The settings that are paths. `*` stands for every member or item.
const PATHS: [&str; 8] = [
    "gateway.state_dir",
    "gateway.tls_cert",
    "gateway.tls_key",
    "upstreams.*.ca_file",
    "upstreams.*.cwd",
    "plugins.*.source",
    "plugins.*.files.*",
    "crisis.allocator",
];

/// Programs that run a project in their working folder, each with the file by which they find it.
const LAUNCHERS: [(&str, &str); 9] = [
    ("npm pnpm yarn bun", "package.json"),
    ("npx bunx", "node_modules"),
    ("uv poetry pdm hatch", "pyproject.toml"),
    ("deno", "deno.json"),
    ("cargo", "Cargo.toml"),
    ("go", "go.mod"),
    ("make", "Makefile"),
    ("bundle", "Gemfile"),
    ("docker docker-compose", "compose.yaml"),
];

/// The text of `config` for a file in another folder.
pub fn relocate(config: &Config) -> Result<String, LearnError> {
    let folder = config.source.folder();
    let tied = |setting| Err(LearnError::TiedToFolder { setting, folder: folder.to_owned() });
    // The paths of a command that has a `cwd` start from there, wherever the file is.
    let run_in_folder = || config.upstreams.iter().filter(|(_, upstream)| upstream.cwd.is_none());
    for (name, upstream) in run_in_folder() {
        if let Some(how) = dependence(upstream, folder) {
            return tied(format!("upstream `{name}` {how}"));
        }
    }
    for plugin in config.plugins.iter().filter(|plugin| matches!(plugin.source, PluginSource::File(_))) {
        if plugin.files.iter().any(|file| Path::new(&file.spelled).is_relative()) {
            return tied(format!("plugin `{}` knows its `files` by their relative paths", plugin.name));
        }
    }

    let mut document: DocumentMut = plain(config.source.text()).parse()?;
    let mut rewrite = |setting: &str, change: &mut dyn FnMut(&str) -> Option<String>| {
        rewrite_strings(document.as_item_mut(), &Vec::from_iter(setting.split('.')), change);
    };
    for setting in PATHS {
        rewrite(setting, &mut |path| {
            (!path.starts_with("builtin:") && !path.starts_with(VARIABLE_OPENING))
                .then(|| in_full(folder, path))
                .flatten()
        });
    }
    for (name, upstream) in run_in_folder() {
        // A program without a slash is looked for on PATH.
        rewrite(&format!("upstreams.{name}.command.*"), &mut |word| {
            let is_on_path = !word.contains('/')
                && upstream.command.iter().flatten().next().is_some_and(|first| first == word);
            let (flag, value) = word.split_at(word.find('=').map_or(0, |equals| equals + 1));
            (!is_on_path && is_relative_path(folder, value))
                .then(|| Some(flag.to_owned() + &in_full(folder, value)?))?
        });
        rewrite(&format!("upstreams.{name}.env.*"), &mut |value| {
            (value.contains(['/', '.']) && is_relative_path(folder, value)).then(|| in_full(folder, value))?
        });
    }
    Ok(document.to_string())
}

fn in_full(folder: &Path, path: &str) -> Option<String> {
    let full = || folder.join(path).components().collect::<PathBuf>().to_string_lossy().into_owned();
    Path::new(path).is_relative().then(full)
}

/// Whether `word` names something in `folder`, or something that could be made in one of its subfolders.
fn is_relative_path(folder: &Path, word: &str) -> bool {
    let first = word.split('/').next().unwrap_or_default();
    !first.is_empty() && folder.join(first).exists()
}

/// How the command of `upstream` depends on being run in `folder`, in a way that no rewriting mends.
fn dependence(upstream: &Upstream, folder: &Path) -> Option<String> {
    let words = upstream.command.as_deref()?;
    let program = words.first()?.rsplit('/').next()?;
    let launches = |(programs, file): &&(&str, &str)| {
        programs.split(' ').any(|one| one == program) && folder.join(file).exists()
    };
    if let Some((_, file)) = LAUNCHERS.iter().find(launches) {
        return Some(format!("runs `{program}`, which looks for {file} in the configuration's folder"));
    }
    for (flag, word) in words.iter().zip(words.iter().skip(1)) {
        let module = word.split('.').next().unwrap_or_default();
        if flag == "-m" && (is_relative_path(folder, module) || folder.join(format!("{module}.py")).exists())
        {
            return Some(format!("runs the module `{module}` from the configuration's folder"));
        }
        if program.ends_with("sh")
            && flag.starts_with('-')
            && flag.ends_with('c')
            && let Some(path) = wardpost_shell::fragments(word).find(|path| is_relative_path(folder, path))
        {
            return Some(format!("has the relative path `{path}` inside a shell command"));
        }
    }
    let mut lists = upstream.env.iter().filter(|(name, value)| name.ends_with("PATH") && value.contains(':'));
    let (name, _) = lists.find(|(_, value)| value.split(':').any(|entry| is_relative_path(folder, entry)))?;
    Some(format!("has a relative folder in `{name}`"))
}

/// Shows `change` each string at `keys` under `item`. What it returns replaces that string, and keeps its comments.
fn rewrite_strings(item: &mut Item, keys: &[&str], change: &mut dyn FnMut(&str) -> Option<String>) {
    let Some((key, rest)) = keys.split_first() else {
        if let Some(old) = item.as_value_mut()
            && let Some(new) = old.as_str().and_then(&mut *change)
        {
            let decor = old.decor().clone();
            *old = Value::from(new);
            *old.decor_mut() = decor;
        }
        return;
    };
    if let Some(table) = item.as_table_like_mut() {
        for (_, member) in table.iter_mut().filter(|(name, _)| *key == "*" || name.get() == *key) {
            rewrite_strings(member, rest, change);
        }
        return;
    }
    let mut index: usize = 0;
    while let Some(member) = item.get_mut(index) {
        rewrite_strings(member, rest, change);
        index += 1;
    }
}
