//! The macro that makes a type the component's plugin.

/// Exports a type as the plugin, under the interfaces named: `export!(Mine: Policy)`, or
/// `export!(Mine: Policy + ThreatFeed)`. Use it once, in a crate whose `crate-type` has `cdylib`.
///
/// Off `wasm32` it only checks that the type implements them, so the crate still links for `cargo test`.
#[macro_export]
macro_rules! export {
    ($plugin:ty: $first:ident $(+ $more:ident)*) => {
        const _: fn() = || {
            fn implements<P: $crate::Configure + $crate::$first $(+ $crate::$more)*>() {}
            implements::<$plugin>();
        };

        #[cfg(target_arch = "wasm32")]
        const _: () = {
            type WardpostExports = $crate::component::Exports<$plugin>;
            $crate::component::bindings::export!(WardpostExports with_types_in $crate::component::bindings);
            $crate::component::worlds::$first::export!(
                WardpostExports with_types_in $crate::component::worlds::$first
            );
            $($crate::component::worlds::$more::export!(
                WardpostExports with_types_in $crate::component::worlds::$more
            );)*
        };
    };
}
