//! Finds what a configuration probably does not mean.

use std::collections::BTreeMap;
use std::path::PathBuf;

use wardpost_mcp::Catalog;
use wardpost_model::config::{Config, ToolGlob, nearest, pointer};
use wardpost_model::{DELEGATE_TO, HOOK_UPSTREAM, ToolName, cut, printable};
use wardpost_policy::{GrantList, Holder};

use crate::lint::known_tools::KnownTool;
use crate::lint::linter::Linter;

/// Room for any sentence of a plugin's.
const WARNING_BYTES: usize = 1024;

/// What can be seen without asking an upstream. `folders` are those that upstreams are given.
pub(crate) fn at_load(
    linter: &Linter<'_>,
    previous: Option<&Config>,
    folders: &[(String, PathBuf)],
) -> Vec<String> {
    let config = linter.policy.config();
    let mut warnings = Vec::new();
    let mut warn = |at: &str, text: String| {
        warnings.push(format!("{}: {}", config.source.location(at), printable(&text)))
    };

    for (index, (entry, plugin)) in linter.policy.plugins().enumerate() {
        for text in &plugin.ready().warnings {
            warn(&format!("/plugins/{index}"), format!("plugin `{}`: {text}", entry.name));
        }
        for (at, text) in &plugin.ready().diagnostics.warnings {
            let text = format!("plugin `{}`: {}", entry.name, cut(text, WARNING_BYTES));
            warn(&format!("/plugins/{index}/settings{at}"), text);
        }
    }
    for (at, text) in linter.idle_rules() {
        warn(&at, text);
    }
    for (name, folder) in folders {
        if let Some(ours) = linter.policy.protected_paths().first_inside(folder) {
            let (folder, ours) = (folder.display(), ours.display());
            let text = format!(
                "upstream `{name}` is given the folder {folder}, which contains Wardpost's own {ours}; \
                 calls that name it are denied, but it is safer elsewhere"
            );
            let hidden = config.upstreams.get(name).map(|upstream| upstream.expansion.hide(&text));
            warn(&pointer(&["upstreams", name]), hidden.unwrap_or(text));
        }
    }
    // With no upstreams at all, the tools are those of /v1/evaluate, which may be called anything.
    let names = || config.upstreams.keys().chain(linter.upstreams.keys()).map(String::as_str);
    for (at, glob) in linter.tool_globs().into_iter().filter(|_| names().next().is_some()) {
        if !names().chain([HOOK_UPSTREAM]).any(|name| ToolName::glob_may_match_upstream(glob, name))
            && glob != DELEGATE_TO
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
    if let Some(old) = previous.map(|previous| &previous.gateway) {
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

impl Linter<'_> {
    /// Every glob of full tool names in grants and plugins, each after the pointer to its place.
    fn tool_globs(&self) -> Vec<(String, &str)> {
        let mut globs = Vec::new();
        let config = self.policy.config();
        for holder in Holder::all(config) {
            let grants = GrantList::ALL.into_iter().flat_map(|list| holder.grants(config, list));
            globs.extend(grants.map(|written| (written.pointer(), written.grant.glob.as_str())));
        }
        for (index, (entry, plugin)) in self.policy.plugins().enumerate() {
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

    /// Logs each grant or rule that is meant for `upstream` and fits none of the tools in its `catalog`. It
    /// does nothing if the upstream is among those `compared` already.
    pub(crate) fn warn_about_unknown_tools(
        &self,
        upstream: &str,
        catalog: &Catalog,
        compared: &mut BTreeMap<String, Vec<KnownTool>>,
    ) {
        if compared.contains_key(upstream) {
            return;
        }
        let warn = |at: &str, text: &str| {
            tracing::warn!("{}: {}", self.policy.config().source.location(at), printable(text))
        };
        let (prefix, tools) = (ToolName::new(upstream, ""), self.known_tools(upstream, catalog));
        let known = || tools.iter().map(KnownTool::name);
        for (at, glob) in self.tool_globs().into_iter().filter(|(_, glob)| glob.starts_with(prefix.as_str()))
        {
            if ToolGlob::try_from(glob.to_owned()).is_ok_and(|glob| !known().any(|tool| glob.matches(tool))) {
                // With their common prefix, any two names would look alike.
                let names = known().filter_map(|tool| tool.strip_prefix(prefix.as_str()));
                let near = glob.strip_prefix(prefix.as_str()).and_then(|bare| nearest(bare, names));
                let hint = near.map(|name| format!("; did you mean `{prefix}{name}`?")).unwrap_or_default();
                warn(&at, &format!("`{glob}` matches no known tool of upstream `{upstream}`{hint}"));
            }
        }
        compared.insert(upstream.to_owned(), tools);
        self.rules_that_fit_no_tool(upstream, compared).iter().for_each(|(at, text)| warn(at, text));
    }
}
