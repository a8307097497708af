//! Compiles a component, checks it against the plugin contract and finds its exports.

use std::sync::Arc;

use wardpost_model::sha256_hex;
use wasmtime::component::InstancePre;

use crate::bindings::{allocator, delegation_rules, hooks, injection_guard, lifecycle, policy, threat_feed};
use crate::engine::Engine;
use crate::error::LoadError;
use crate::sandbox::Sandbox;

const PACKAGE: &str = "wardpost:plugin/";

/// An interface by which a plugin judges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "`wit/` documents each")]
pub enum Interface {
    Policy,
    DelegationRules,
    ThreatFeed,
    InjectionGuard,
    Allocator,
}

impl Interface {
    /// Every judging interface, in the order in which one plugin's are asked.
    pub const ALL: [Self; 5] =
        [Self::Policy, Self::DelegationRules, Self::ThreatFeed, Self::InjectionGuard, Self::Allocator];

    /// Its name in the WIT.
    pub fn name(self) -> &'static str {
        match self {
            Self::Policy => "policy",
            Self::DelegationRules => "delegation-rules",
            Self::ThreatFeed => "threat-feed",
            Self::InjectionGuard => "injection-guard",
            Self::Allocator => "allocator",
        }
    }
}

/// A plugin's code, compiled and linked but not yet configured. Clones share it.
#[derive(Clone)]
pub struct Component(pub(crate) Arc<LinkedComponent>);

/// A component that is ready to instantiate, with the index of each interface that it exports.
pub(crate) struct LinkedComponent {
    pub(crate) engine: Arc<Engine>,
    pub(crate) pre: InstancePre<Sandbox>,
    pub(crate) lifecycle: lifecycle::GuestIndices,
    pub(crate) hooks: Option<hooks::GuestIndices>,
    pub(crate) policy: Option<policy::GuestIndices>,
    pub(crate) delegation_rules: Option<delegation_rules::GuestIndices>,
    pub(crate) threat_feed: Option<threat_feed::GuestIndices>,
    pub(crate) injection_guard: Option<injection_guard::GuestIndices>,
    pub(crate) allocator: Option<allocator::GuestIndices>,
    interfaces: Vec<Interface>,
    sha256: String,
}

impl Component {
    pub(crate) fn new(engine: Arc<Engine>, bytes: &[u8]) -> Result<Self, LoadError> {
        match bytes {
            [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => return Err(LoadError::CoreModule),
            [0, b'a', b's', b'm', ..] => {}
            _ => return Err(LoadError::NotWasm),
        }
        let sha256 = sha256_hex(bytes);
        let code = engine.cache.compile(&engine.wasmtime, &sha256, bytes).map_err(|error| {
            match format!("{error:#}") {
                cause if cause.contains("pooling allocator") || cause.contains("exceeds") => {
                    LoadError::Mismatch(cause)
                }
                _ => LoadError::Invalid(error.root_cause().to_string()),
            }
        })?;
        let component_type = code.component_type();
        let exports: Vec<_> = component_type.exports(&engine.wasmtime).map(|(name, _)| name).collect();
        let (interfaces, has_hooks) = classify_exports(&exports)?;

        let link = || -> wasmtime::Result<LinkedComponent> {
            let pre = engine.linker.instantiate_pre(&code)?;
            let has = |interface| interfaces.contains(&interface).then_some(&pre);
            Ok(LinkedComponent {
                lifecycle: lifecycle::GuestIndices::new(&pre)?,
                hooks: has_hooks.then(|| hooks::GuestIndices::new(&pre)).transpose()?,
                policy: has(Interface::Policy).map(policy::GuestIndices::new).transpose()?,
                delegation_rules: has(Interface::DelegationRules)
                    .map(delegation_rules::GuestIndices::new)
                    .transpose()?,
                threat_feed: has(Interface::ThreatFeed).map(threat_feed::GuestIndices::new).transpose()?,
                injection_guard: has(Interface::InjectionGuard)
                    .map(injection_guard::GuestIndices::new)
                    .transpose()?,
                allocator: has(Interface::Allocator).map(allocator::GuestIndices::new).transpose()?,
                engine: Arc::clone(&engine),
                interfaces: interfaces.clone(),
                pre,
                sha256,
            })
        };
        link().map(|linked| Self(Arc::new(linked))).map_err(|error| LoadError::Mismatch(format!("{error:#}")))
    }

    /// The hash of the `.wasm` file.
    pub fn sha256(&self) -> &str {
        &self.0.sha256
    }

    /// The judging interfaces that it exports.
    pub fn interfaces(&self) -> &[Interface] {
        &self.0.interfaces
    }

    /// The name of everything that it imports.
    pub fn imports(&self) -> Vec<String> {
        let code = self.0.pre.component();
        code.component_type().imports(code.engine()).map(|(name, _)| name.to_owned()).collect()
    }
}

/// Returns the judging interfaces among `exports`, and whether `hooks` is one of the others.
///
/// An unknown interface of our package is an error even beside a known one: it would be a guard that its author
/// believes to be running.
fn classify_exports(exports: &[&str]) -> Result<(Vec<Interface>, bool), LoadError> {
    let (mut interfaces, mut has_lifecycle, mut has_hooks) = (Vec::new(), false, false);
    for export in exports {
        let Some(ours) = export.strip_prefix(PACKAGE) else { continue };
        let name = ours.split_once("@0.1.").map(|(name, _)| name);
        match Interface::ALL.into_iter().find(|interface| Some(interface.name()) == name) {
            Some(interface) => interfaces.push(interface),
            None if name == Some("lifecycle") => has_lifecycle = true,
            None if name == Some("hooks") => has_hooks = true,
            None => return Err(LoadError::UnknownInterface((*export).to_owned())),
        }
    }
    if interfaces.is_empty() || !has_lifecycle {
        return Err(LoadError::OtherWorld(if exports.is_empty() {
            "nothing".into()
        } else {
            exports.join(", ")
        }));
    }
    interfaces.sort();
    Ok((interfaces, has_hooks))
}
