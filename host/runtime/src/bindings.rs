//! The host's side of `wit/`, generated.

wasmtime::component::bindgen!({
    path: "../../wit",
    world: "full-plugin",
    ownership: Borrowing { duplicate_if_necessary: true },
    imports: { "wardpost:plugin/counters": async | trappable, default: trappable },
    exports: { default: async },
});

pub(crate) use exports::wardpost::plugin::{
    allocator, delegation_rules, injection_guard, lifecycle, policy, threat_feed,
};
pub(crate) use wardpost::plugin::{counters, diagnostics, log, logistics, types};
