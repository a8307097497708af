//! The host's bindings for `wit/`, which wasmtime generates.

wasmtime::component::bindgen!({
    path: "../../wit",
    world: "full-plugin",
    ownership: Borrowing { duplicate_if_necessary: true },
    imports: { "wardpost:plugin/counters": async | trappable, default: trappable },
    exports: { default: async },
});

pub(crate) use exports::wardpost::plugin::{
    allocator, delegation_rules, hooks, injection_guard, lifecycle, policy, threat_feed,
};
pub(crate) use wardpost::plugin::{counters, diagnostics, log, logistics, types};
