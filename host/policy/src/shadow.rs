//! Finds where a plugin in shadow mode disagreed with those that enforce.

use wardpost_model::{PluginAnswer, PluginTrace};
use wardpost_runtime::Interface;

use crate::policy::Policy;

/// What an answer does to a call. Alerts do nothing to it, and a failure would deny it.
fn force(trace: &PluginTrace) -> u8 {
    match trace.answer {
        PluginAnswer::Allow | PluginAnswer::Alert => 0,
        PluginAnswer::Redact => 1,
        PluginAnswer::Hold => 2,
        PluginAnswer::Deny | PluginAnswer::Failed => 3,
    }
}

/// A shadow plugin disagrees if it is stricter than every enforcing plugin, or milder than an enforcing one of
/// its own kind: a guard that lets pass what a rule denied has not disagreed with anything.
pub(crate) fn mark_disagreements(policy: &Policy, traces: &mut [PluginTrace]) {
    let kinds = |trace: &PluginTrace| -> &[Interface] {
        let plugin = policy.plugins().find(|(entry, _)| entry.name == trace.name);
        plugin.map_or(&[], |(_, plugin)| plugin.component().interfaces())
    };
    for index in 0..traces.len() {
        let shadow = &traces[index];
        let enforcing = || traces.iter().filter(|trace| !trace.shadow);
        let is_alike = |other: &&PluginTrace| kinds(other).iter().any(|kind| kinds(shadow).contains(kind));
        traces[index].disagrees = shadow.shadow
            && (force(shadow) > enforcing().map(force).max().unwrap_or(0)
                || enforcing().filter(is_alike).any(|other| force(other) > force(shadow)));
    }
}
