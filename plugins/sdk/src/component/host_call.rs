//! A [`Call`] whose getters ask the host.

use super::bindings::wardpost::plugin::{counters, types};
use super::convert;
use crate::call::Source;
use crate::packed::PackedLeaves;
use crate::{Call, Hop, Leaf, Verdict, Window};

pub(super) fn borrow(call: &types::Call) -> Call<'_> {
    Call(Box::new(HostCall(call)))
}

pub(super) fn leaves(leaves: Vec<types::Leaf>) -> Vec<Leaf> {
    leaves.into_iter().map(|types::Leaf { path, text }| Leaf { path, text }).collect()
}

/// The host's `call` resource, as a [`Source`].
struct HostCall<'host>(&'host types::Call);

impl Source for HostCall<'_> {
    fn agent(&self) -> String {
        self.0.agent()
    }

    fn groups(&self) -> Vec<String> {
        self.0.groups()
    }

    fn tool(&self) -> String {
        self.0.tool()
    }

    fn operation(&self) -> String {
        self.0.operation()
    }

    fn arguments(&self) -> String {
        self.0.arguments()
    }

    fn argument_leaves(&self) -> Vec<Leaf> {
        leaves(self.0.argument_leaves())
    }

    fn result(&self) -> Option<String> {
        self.0.result()
    }

    fn result_leaves(&self) -> Vec<Leaf> {
        leaves(self.0.result_leaves())
    }

    fn packed_argument_leaves(&self) -> PackedLeaves {
        PackedLeaves(self.0.packed_argument_leaves())
    }

    fn packed_result_leaves(&self) -> PackedLeaves {
        PackedLeaves(self.0.packed_result_leaves())
    }

    fn chain(&self) -> Vec<Hop> {
        let hop = |types::Hop { agent, may_call, may_delegate, can_call, can_delegate }| Hop {
            agent,
            may_call,
            may_delegate,
            can_call,
            can_delegate,
        };
        self.0.chain().into_iter().map(hop).collect()
    }

    fn run(&self) -> String {
        self.0.run()
    }

    fn labels(&self) -> Vec<String> {
        self.0.labels()
    }

    fn time(&self) -> u64 {
        self.0.time()
    }

    fn operation_is_assumed(&self) -> bool {
        self.0.operation_is_assumed()
    }

    fn working_folder(&self) -> Option<String> {
        self.0.working_folder()
    }

    fn server_folders(&self) -> Vec<String> {
        self.0.server_folders()
    }

    fn follow_links(&self, path: &str) -> Option<Vec<String>> {
        self.0.follow_links(path)
    }

    fn add_verdict(&self, verdict: Verdict) {
        self.0.add_verdict(&convert::verdict(verdict));
    }

    fn reserve(&self, key: &str, limit: u64, window: Window) -> bool {
        counters::reserve(key, limit, host_window(window))
    }

    fn reserve_amount(&self, key: &str, amount: u64, limit: u64, window: Window) -> bool {
        counters::reserve_amount(key, amount, limit, host_window(window))
    }
}

fn host_window(window: Window) -> counters::Window {
    match window {
        Window::Run => counters::Window::Run,
        Window::Seconds(seconds) => counters::Window::Seconds(seconds),
    }
}
