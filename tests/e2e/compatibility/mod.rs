//! What was built or stored earlier, and components in another language, keep working.

mod frozen;
mod frozen_diagnostics;
mod frozen_groups;
mod frozen_hooks;
mod python;
mod saved;
mod wit;

/// Built against the first release of the WIT, and never again.
pub(crate) const FROZEN: &[u8] = include_bytes!("../../plugins/frozen/frozen-0.1.0.wasm");

/// Built once the WIT had `diagnostics` and five more methods on `call`, and never again.
const FROZEN_DIAGNOSTICS: &[u8] = include_bytes!("../../plugins/frozen/frozen-0.1.0-diagnostics.wasm");

/// Built once the WIT had `hooks` and packed leaves, and never again.
const FROZEN_HOOKS: &[u8] = include_bytes!("../../plugins/frozen/frozen-0.1.0-hooks.wasm");

/// Built once the WIT had groups, amounts and offsets, and never again.
const FROZEN_GROUPS: &[u8] = include_bytes!("../../plugins/frozen/frozen-0.1.0-groups.wasm");
