//! The generated bindings. Public only because [`export!`](crate::export) expands in the author's crate.
#![allow(missing_docs, unsafe_code, reason = "generated code")]

mod allocator;
mod convert;
mod host_call;
mod judges;
mod lifecycle;

pub use lifecycle::Exports;

/// What every plugin has, and the types that the judging interfaces share.
pub mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        inline: "package wardpost:sdk; world shared {
            include wardpost:plugin/base@0.1.0;
            import wardpost:plugin/types@0.1.0;
            export wardpost:plugin/hooks@0.1.0;
        }",
        generate_all,
        generate_unused_types: true,
        pub_export_macro: true,
    });
}

/// A world for each interface, so that a component declares only those that it implements. The linker
/// merges them. Each module has its trait's name, by which `export!` finds it.
#[expect(non_snake_case, reason = "named after the traits")]
pub mod worlds {
    macro_rules! judging_world {
        ($name:ident, $wit:tt) => {
            pub mod $name {
                wit_bindgen::generate!({
                    path: "../../wit",
                    inline: $wit,
                    with: { "wardpost:plugin/types@0.1.0": crate::component::bindings::wardpost::plugin::types },
                    generate_all,
                    pub_export_macro: true,
                });
            }
        };
    }

    judging_world!(Policy, "package wardpost:sdk; world policy { export wardpost:plugin/policy@0.1.0; }");
    judging_world!(
        DelegationRules,
        "package wardpost:sdk; world delegation { export wardpost:plugin/delegation-rules@0.1.0; }"
    );
    judging_world!(
        ThreatFeed,
        "package wardpost:sdk; world feed { export wardpost:plugin/threat-feed@0.1.0; }"
    );
    judging_world!(
        InjectionGuard,
        "package wardpost:sdk; world guard { export wardpost:plugin/injection-guard@0.1.0; }"
    );

    pub mod Allocator {
        wit_bindgen::generate!({
            path: "../../wit",
            inline: "package wardpost:sdk; world allocator { export wardpost:plugin/allocator@0.1.0; }",
            generate_all,
            pub_export_macro: true,
        });
    }
}
