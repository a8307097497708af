//! Finds what a configuration probably does not mean.

use std::path::PathBuf;

use wardpost_mcp::Catalog;
use wardpost_model::config::{ToolGlob, pointer, suggestion};
use wardpost_model::{DELEGATE_TO, cut, printable};

use super::Generation;
use super::known_tools::KnownTool;

/// Room for any sentence of a plugin's.
const WARNING_BYTES: usize = 1024;

/// What can be seen without asking an upstream. `folders` are those that upstreams are given.
pub(super) fn at_load(
    generation: &Generation,
    previous: Option<&Generation>,
    folders: &[(String, PathBuf)],
) -> Vec<String> {
    let config = &generation.config;
    let mut warnings = Vec::new();
    let mut warn = |at: &str, text: String| {
        warnings.push(format!("{}: {}", config.source.location(at), printable(&text)))
    };

    for (index, (entry, plugin)) in generation.plugins().enumerate() {
        for text in &plugin.ready().warnings {
            warn(&format!("/plugins/{index}"), format!("plugin `{}`: {text}", entry.name));
        }
        for (at, text) in &plugin.ready().diagnostics.warnings {
            let text = format!("plugin `{}`: {}", entry.name, cut(text, WARNING_BYTES));
            warn(&format!("/plugins/{index}/settings{at}"), text);
        }
    }
    for (at, text) in generation.idle_rules() {
        warn(&at, text);
    }
    for (name, folder) in folders {
        if let Some(ours) = generation.protected.first_inside(folder) {
            let (folder, ours) = (folder.display(), ours.display());
            let text = format!(
                "upstream `{name}` is given the folder {folder}, which contains Wardpost's own {ours}; \
                 calls that name it are denied, but it is safer elsewhere"
            );
            warn(&pointer(&["upstreams", name]), text);
        }
    }
    // With no upstreams at all, the tools are those of /v1/evaluate, which may be called anything.
    let names = || config.upstreams.keys().chain(generation.upstreams.keys()).map(String::as_str);
    for (at, glob) in generation.tool_globs().into_iter().filter(|_| names().next().is_some()) {
        if !names().chain([crate::hook::UPSTREAM]).any(|name| could_match(glob, name)) && glob != DELEGATE_TO
        {
            let upstreams =
                names().collect::<std::collections::BTreeSet<_>>().into_iter().collect::<Vec<_>>();
            let text = format!(
                "`{glob}` matches no known tool; tools are named <upstream>__<tool>, and the upstreams are {}",
                upstreams.join(", ")
            );
            warn(&at, text);
        }
    }
    if let Some(old) = previous.map(|previous| &previous.config.gateway) {
        for (key, changed) in [
            ("listen", old.listen != config.gateway.listen),
            ("state_dir", old.state_dir != config.gateway.state_dir),
            ("store_url_env", old.store_url_env != config.gateway.store_url_env),
            ("tls_cert", old.tls_cert != config.gateway.tls_cert),
            ("tls_key", old.tls_key != config.gateway.tls_key),
            ("survive_power_loss", old.survive_power_loss != config.gateway.survive_power_loss),
        ] {
            if changed {
                warn(
                    &format!("/gateway/{key}"),
                    format!("a change of `{key}` takes effect at the next start"),
                );
            }
        }
    }
    warnings
}

/// Whether `glob` could match a tool of `upstream`.
pub(super) fn could_match(glob: &str, upstream: &str) -> bool {
    let (literal, prefix) =
        (glob.split(['*', '?', '[', '{']).next().unwrap_or_default(), format!("{upstream}__"));
    literal.starts_with(&prefix) || (literal != glob && prefix.starts_with(literal))
}

impl Generation {
    /// Every glob of full tool names in grants and plugins, each after the pointer to its place.
    fn tool_globs(&self) -> Vec<(String, &str)> {
        let mut globs = Vec::new();
        for (id, agent) in &self.config.agents {
            for (key, grants) in [("may_call", &agent.may_call), ("may_delegate", &agent.may_delegate)] {
                let at = pointer(&["agents", id, key]);
                globs.extend(
                    grants.iter().enumerate().map(|(index, it)| (format!("{at}/{index}"), it.glob.as_str())),
                );
            }
        }
        for (index, (entry, plugin)) in self.plugins().enumerate() {
            for (key, list) in [("tools", entry.tools.as_ref()), ("except_tools", Some(&entry.except_tools))]
            {
                let list = list.into_iter().flat_map(|list| list.iter());
                globs.extend(list.map(|glob| (format!("/plugins/{index}/{key}"), glob.as_str())));
            }
            let patterns = plugin.ready().tool_patterns.iter();
            globs
                .extend(patterns.map(|(at, glob)| (format!("/plugins/{index}/settings{at}"), glob.as_str())));
        }
        globs
    }

    /// Logs each grant or rule that is meant for `upstream` and fits none of the tools in its `catalog`. Each
    /// generation does so once.
    pub(crate) fn warn_about_unknown_tools(&self, upstream: &str, catalog: &Catalog) {
        let mut compared = self.compared.lock();
        if compared.contains_key(upstream) {
            return;
        }
        let warn =
            |at: &str, text: &str| tracing::warn!("{}: {}", self.config.source.location(at), printable(text));
        let (prefix, tools) = (format!("{upstream}__"), self.known_tools(upstream, catalog));
        let known = || tools.iter().map(KnownTool::name);
        for (at, glob) in self.tool_globs().into_iter().filter(|(_, glob)| glob.starts_with(&prefix)) {
            if ToolGlob::try_from(glob.to_owned()).is_ok_and(|glob| !known().any(|tool| glob.matches(tool))) {
                let hint = suggestion(glob, known());
                warn(&at, &format!("`{glob}` matches no known tool of upstream `{upstream}`{hint}"));
            }
        }
        compared.insert(upstream.to_owned(), tools);
        self.rules_that_fit_no_tool(upstream, &compared).iter().for_each(|(at, text)| warn(at, text));
    }
}
