//! A compiled component that fits the plugin contract, and what it exports.

use std::sync::Arc;

use wardpost_model::sha256_hex;
use wasmtime::component::InstancePre;

use crate::bindings::{allocator, delegation_rules, injection_guard, lifecycle, policy, threat_feed};
use crate::sandbox::Sandbox;
use crate::{LoadError, Runtime};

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
pub struct Component(pub(crate) Arc<Linked>);

pub(crate) struct Linked {
    pub(crate) runtime: Runtime,
    pub(crate) pre: InstancePre<Sandbox>,
    pub(crate) lifecycle: lifecycle::GuestIndices,
    pub(crate) policy: Option<policy::GuestIndices>,
    pub(crate) delegation_rules: Option<delegation_rules::GuestIndices>,
    pub(crate) threat_feed: Option<threat_feed::GuestIndices>,
    pub(crate) injection_guard: Option<injection_guard::GuestIndices>,
    pub(crate) allocator: Option<allocator::GuestIndices>,
    interfaces: Vec<Interface>,
    sha256: String,
}

impl Component {
    pub(crate) fn new(runtime: Runtime, bytes: &[u8]) -> Result<Self, LoadError> {
        match bytes {
            [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => return Err(LoadError::CoreModule),
            [0, b'a', b's', b'm', ..] => {}
            _ => return Err(LoadError::NotWasm),
        }
        let (engine, sha256) = (&runtime.0.engine, sha256_hex(bytes));
        let code =
            runtime.0.cache.compile(engine, &sha256, bytes).map_err(|error| match format!("{error:#}") {
                cause if cause.contains("pooling allocator") || cause.contains("exceeds") => {
                    LoadError::Mismatch(cause)
                }
                _ => LoadError::Invalid(error.root_cause().to_string()),
            })?;
        let interfaces =
            probe(&code.component_type().exports(engine).map(|(name, _)| name).collect::<Vec<_>>())?;

        let link = || -> wasmtime::Result<Linked> {
            let pre = runtime.0.linker.instantiate_pre(&code)?;
            let has = |interface| interfaces.contains(&interface).then_some(&pre);
            Ok(Linked {
                lifecycle: lifecycle::GuestIndices::new(&pre)?,
                policy: has(Interface::Policy).map(policy::GuestIndices::new).transpose()?,
                delegation_rules: has(Interface::DelegationRules)
                    .map(delegation_rules::GuestIndices::new)
                    .transpose()?,
                threat_feed: has(Interface::ThreatFeed).map(threat_feed::GuestIndices::new).transpose()?,
                injection_guard: has(Interface::InjectionGuard)
                    .map(injection_guard::GuestIndices::new)
                    .transpose()?,
                allocator: has(Interface::Allocator).map(allocator::GuestIndices::new).transpose()?,
                runtime: runtime.clone(),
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

/// An interface of ours that we do not know is an error even beside one that we do: it would be a guard that
/// its author believes to be running.
fn probe(exports: &[&str]) -> Result<Vec<Interface>, LoadError> {
    let (mut interfaces, mut has_lifecycle) = (Vec::new(), false);
    for export in exports {
        let Some(ours) = export.strip_prefix(PACKAGE) else { continue };
        let name = ours.split_once("@0.1.").map(|(name, _)| name);
        match Interface::ALL.into_iter().find(|interface| Some(interface.name()) == name) {
            Some(interface) => interfaces.push(interface),
            None if name == Some("lifecycle") => has_lifecycle = true,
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
    Ok(interfaces)
}
