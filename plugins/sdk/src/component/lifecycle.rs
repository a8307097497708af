//! Exports `lifecycle` and `hooks`: configures the instance's one plugin, and keeps it.

use std::any::Any;
use std::cell::Cell;
use std::marker::PhantomData;

use super::bindings::exports::wardpost::plugin::{hooks, lifecycle as wit};
use super::bindings::wardpost::plugin::diagnostics;
use super::convert::detail_text;
use crate::{Configure, File, Hook, Origin, Rejection, RuleScope, Setup, configure, log};

thread_local! {
    static PLUGIN: Cell<Option<&'static dyn Any>> = const { Cell::new(None) };
    static UNUSED_HOOKS: Cell<Vec<Hook>> = const { Cell::new(Vec::new()) };
    static READS_PACKED_TEXTS: Cell<bool> = const { Cell::new(false) };
}

/// Implements the generated traits on behalf of the plugin `P`.
pub struct Exports<P>(PhantomData<P>);

#[expect(clippy::expect_used, reason = "a host that judges before it configures deserves a trap")]
pub(super) fn plugin<P: 'static>() -> &'static P {
    PLUGIN.get().and_then(<dyn Any>::downcast_ref).expect("the plugin was not configured")
}

pub(super) fn reads_packed_texts() -> bool {
    READS_PACKED_TEXTS.get()
}

impl<P: Configure + 'static> wit::Guest for Exports<P> {
    fn configure(settings: String, files: Vec<wit::File>) -> Result<wit::Ready, wit::Rejection> {
        std::panic::set_hook(Box::new(|panic| log::error(panic)));

        let files = files.into_iter().map(|file| File::new(file.name, file.contents)).collect();
        let mut setup = Setup { files, ..Setup::default() };
        let plugin: P = serde_json::from_str(&settings)
            .map_err(Rejection::new)
            .and_then(|settings| configure::load(settings, &mut setup))
            .map_err(reject)?;
        // It lives as long as the instance.
        PLUGIN.set(Some(Box::leak(Box::new(plugin))));
        UNUSED_HOOKS.set(setup.unused_hooks);
        READS_PACKED_TEXTS.set(setup.reads_packed_texts);

        for RuleScope { setting, name, agents, tools, operations, labels, arguments } in setup.rules {
            let scope =
                diagnostics::RuleScope { setting, name, agents, tools, operations, labels, arguments };
            diagnostics::declare_rule(&scope);
        }
        setup.labels.iter().for_each(|label| diagnostics::declare_label(label));
        setup.groups.iter().for_each(|(setting, group)| diagnostics::declare_group(setting, group));
        setup.setting_warnings.iter().for_each(|(setting, message)| diagnostics::warn(setting, message));

        let patterns = setup.tool_patterns.into_iter();
        Ok(wit::Ready {
            masks: setup.masks,
            warnings: setup.warnings,
            tool_patterns: patterns.map(|(setting, glob)| wit::ToolPattern { setting, glob }).collect(),
            detail: detail_text(setup.detail),
        })
    }
}

fn reject(Rejection { message, setting, offset }: Rejection) -> wit::Rejection {
    if let Some(offset) = offset {
        diagnostics::point_at(offset as u32);
    }
    wit::Rejection { message, setting }
}

impl<P> hooks::Guest for Exports<P> {
    fn unused() -> Vec<String> {
        let texts = reads_packed_texts().then_some("scan-texts");
        UNUSED_HOOKS.take().into_iter().map(hook_name).chain(texts).map(str::to_owned).collect()
    }
}

/// The name by which `wit/lifecycle.wit` knows `hook`.
fn hook_name(hook: Hook) -> &'static str {
    match hook {
        Hook::JudgeCall => "judge-call",
        Hook::JudgeResult => "judge-result",
        Hook::MatchCall => "match-call",
        Hook::MatchResult => "match-result",
        Hook::Scan(Origin::Arguments) => "scan-arguments",
        Hook::Scan(Origin::Result) => "scan-result",
        Hook::Scan(Origin::Description) => "scan-description",
        Hook::Scan(Origin::Request) => "scan-request",
    }
}
