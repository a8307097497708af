//! Compares `wit/` with the WIT that is decoded from each frozen component.

use std::collections::BTreeMap;
use std::fs;

use wit_parser::decoding::{DecodedWasm, decode};
use wit_parser::{Function, Handle, Resolve, Type, TypeDefKind, WorldId, WorldItem};

use super::{FROZEN, FROZEN_DIAGNOSTICS, FROZEN_GROUPS, FROZEN_HOOKS};

/// The structure of each type and function, by the side, interface and name that it has in a world.
type Contract = BTreeMap<(&'static str, String, String), String>;

fn contract(resolve: &Resolve, world: WorldId) -> Contract {
    let (world, mut contract) = (&resolve.worlds[world], Contract::new());
    for (side, items) in [("import", &world.imports), ("export", &world.exports)] {
        for item in items.values() {
            let WorldItem::Interface { id, .. } = item else { continue };
            // This drops the patch version, which the host ignores too.
            let name = resolve.canonicalized_id_of(*id).unwrap();
            let interface = &resolve.interfaces[*id];
            let types = interface.types.iter().map(|(name, id)| (name, structure(resolve, &Type::Id(*id))));
            let functions = interface.functions.iter().map(|(name, it)| (name, signature(resolve, it)));
            for (member, shape) in types.chain(functions) {
                contract.insert((side, name.clone(), member.clone()), shape);
            }
        }
    }
    contract
}

fn signature(resolve: &Resolve, function: &Function) -> String {
    let parameters: Vec<_> =
        function.params.iter().map(|it| format!("{}: {}", it.name, structure(resolve, &it.ty))).collect();
    let result = function.result.map(|result| structure(resolve, &result)).unwrap_or_default();
    format!("func {} ({}) -> {result}", function.kind.is_async(), parameters.join(", "))
}

fn structure(resolve: &Resolve, of: &Type) -> String {
    let Type::Id(id) = of else { return format!("{of:?}") };
    let inner = |of: &Type| structure(resolve, of);
    let optional = |of: &Option<Type>| of.as_ref().map(inner).unwrap_or_default();
    let definition = &resolve.types[*id];
    let parts: Vec<String> = match &definition.kind {
        TypeDefKind::Type(aliased) => return inner(aliased),
        TypeDefKind::Record(it) => {
            it.fields.iter().map(|it| format!("{}: {}", it.name, inner(&it.ty))).collect()
        }
        TypeDefKind::Variant(it) => {
            it.cases.iter().map(|it| format!("{}: {}", it.name, optional(&it.ty))).collect()
        }
        TypeDefKind::Enum(it) => it.cases.iter().map(|case| case.name.clone()).collect(),
        TypeDefKind::Result(it) => vec![optional(&it.ok), optional(&it.err)],
        TypeDefKind::List(it) | TypeDefKind::Option(it) => vec![inner(it)],
        TypeDefKind::Handle(Handle::Own(it) | Handle::Borrow(it)) => vec![inner(&Type::Id(*it))],
        TypeDefKind::Resource => definition.name.iter().cloned().collect(),
        // The frozen contract has no other kind, so the name alone makes it differ.
        _ => Vec::new(),
    };
    format!("{}<{}>", definition.kind.as_str(), parts.join(", "))
}

/// Each member that would keep `component` from loading under the WIT `source`.
fn breakages(component: &[u8], source: &str) -> Vec<String> {
    let Ok(DecodedWasm::Component(resolve, world)) = decode(component) else { panic!("not a component") };
    let frozen = contract(&resolve, world);
    let mut resolve = Resolve::new();
    let package = resolve.push_str("plugin.wit", source).unwrap();
    let current = contract(&resolve, resolve.select_world(&[package], Some("full-plugin")).unwrap());

    let changed = frozen.iter().filter(|&(key, shape)| current.get(key) != Some(shape));
    let demanded = current.iter().filter(|&(key, shape)| {
        let was_exported = frozen.keys().any(|known| known.0 == key.0 && known.1 == key.1);
        key.0 == "export" && was_exported && shape.starts_with("func") && !frozen.contains_key(key)
    });
    changed.chain(demanded).map(|((_, interface, member), _)| format!("{interface}#{member}")).collect()
}

/// All of `wit/` as one file.
fn source() -> String {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../wit")).unwrap();
    let texts: Vec<_> = files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let package = texts[0].lines().find(|line| line.starts_with("package ")).unwrap();
    format!("{package}\n{}", texts.concat().replace(package, ""))
}

fn edited(old: &str, new: &str) -> String {
    let source = source();
    assert!(source.contains(old), "the WIT has no {old:?}");
    source.replace(old, new)
}

#[test]
fn the_wit_still_fits_the_frozen_components() {
    for component in [FROZEN, FROZEN_DIAGNOSTICS, FROZEN_HOOKS, FROZEN_GROUPS] {
        assert_eq!(
            breakages(component, &source()),
            [""; 0],
            "see docs/plugin-contract.md for what may change"
        );
    }
}

#[test]
fn each_breaking_change_is_noticed() {
    for (old, new, member) in [
        ("record grounds {", "record grounds { score: u8,", "#grounds"),
        ("km: u32", "km: u64", "#lane"),
        ("can-call: bool", "is-able: bool", "#hop"),
        ("masks: bool,", "", "#ready"),
        ("enum remedy {", "enum remedy { ignore,", "#remedy"),
        ("info,\n        warn,", "warn,\n        info,", "#level"),
        ("variant window {", "variant window { days(u32),", "#window"),
        ("seconds(u32)", "seconds(u64)", "#window"),
        ("limit: u64, window", "limit: u64, cost: u64, window", "#reserve"),
        ("time: func() -> u64", "time: func() -> s64", "#[method]call.time"),
        ("run: func() -> string;", "", "#[method]call.run"),
        ("judge-result: func(call: borrow<call>)", "judge-result: func(call: call)", "#judge-result"),
        ("interface policy {", "interface policy { warm-up: func();", "#warm-up"),
        ("interface lifecycle {", "interface lifecycle { stop: func();", "#stop"),
        ("import log;", "", "#write"),
        ("export allocator;", "", "#allocate"),
        ("plugin@0.1.", "plugin@0.2.", "#configure"),
    ] {
        let found = breakages(FROZEN, &edited(old, new));
        assert!(found.iter().any(|it| it.ends_with(member)), "{old:?} to {new:?} gave {found:?}");
    }
}

#[test]
fn a_breaking_change_to_each_newer_import_is_noticed() {
    for (old, new, member) in [
        ("record rule-scope {", "record rule-scope { weight: u8,", "#rule-scope"),
        ("declare-rule: func(scope: rule-scope);", "", "#declare-rule"),
        ("func(label: string)", "func(label: list<string>)", "#declare-label"),
        ("import diagnostics;", "", "#warn"),
        ("assumed: func() -> bool", "assumed: func() -> u8", "#[method]call.operation-is-assumed"),
        ("working-folder: func() -> option<string>;", "", "#[method]call.working-folder"),
        ("server-folders: func()", "server-folders: func(tool: string)", "#[method]call.server-folders"),
        ("option<list<string>>", "list<string>", "#[method]call.follow-links"),
        ("func(verdict: verdict)", "func(verdict: verdict) -> bool", "#[method]call.add-verdict"),
    ] {
        let found = breakages(FROZEN_DIAGNOSTICS, &edited(old, new));
        assert!(found.iter().any(|it| it.ends_with(member)), "{old:?} to {new:?} gave {found:?}");
    }
}

#[test]
fn a_breaking_change_to_hooks_or_packed_leaves_is_noticed() {
    for (old, new, member) in [
        ("export hooks;", "", "#unused"),
        ("interface hooks {", "interface hooks { used: func();", "#used"),
        ("packed-argument-leaves: func() -> string;", "", "#[method]call.packed-argument-leaves"),
        (
            "packed-result-leaves: func()",
            "packed-result-leaves: func(start: u32)",
            "#[method]call.packed-result-leaves",
        ),
        ("packed-texts: func() -> string", "packed-texts: func() -> list<u8>", "#[method]call.packed-texts"),
    ] {
        let found = breakages(FROZEN_HOOKS, &edited(old, new));
        assert!(found.iter().any(|it| it.ends_with(member)), "{old:?} to {new:?} gave {found:?}");
    }
}

#[test]
fn additions_are_accepted() {
    for (old, new) in [
        ("resource call {", "resource call { added: func() -> string;"),
        ("interface counters {", "interface counters { record added { left: u64 } peek: func() -> added;"),
        ("world base {", "interface added { now: func() -> u64; } world base { import added;"),
        ("world full-plugin {", "interface added { judge: func(); } world full-plugin { export added;"),
        ("plugin@0.1.0", "plugin@0.1.9"),
    ] {
        for component in [FROZEN, FROZEN_DIAGNOSTICS, FROZEN_HOOKS] {
            assert_eq!(breakages(component, &edited(old, new)), [""; 0], "{new}");
        }
    }
}
