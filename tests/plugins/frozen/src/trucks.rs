//! The source of `frozen-0.1.0-trucks.wasm`: an allocator that fills the first lane's trucks with the first resource.
#![cfg(target_arch = "wasm32")]
#![no_std]
#![allow(missing_docs, unsafe_code, reason = "generated bindings, and memory without std")]

extern crate alloc;

mod memory;

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use exports::wardpost::plugin::{allocator, lifecycle};
use wardpost::plugin::logistics::Problem;

wit_bindgen::generate!({ path: "../../../wit", world: "allocator-plugin" });

struct Frozen;

export!(Frozen);

impl lifecycle::Guest for Frozen {
    fn configure(_: String, _: Vec<lifecycle::File>) -> Result<lifecycle::Ready, lifecycle::Rejection> {
        let (warnings, tool_patterns, detail) = Default::default();
        Ok(lifecycle::Ready { masks: false, warnings, tool_patterns, detail })
    }
}

impl allocator::Guest for Frozen {
    fn allocate(problem: &Problem) -> Result<allocator::Plan, String> {
        let plan = || {
            let (lane, unit) = (*problem.lanes().first()?, *problem.unit_loads().first()?);
            let capacity = *problem.capacities().get(lane.depot as usize)?;
            let quantity = ((capacity.kg? / unit.kg) as u64).min((capacity.m3? / unit.m3) as u64);
            let (depot, incident) = (lane.depot, lane.incident);
            let shipments = vec![allocator::Shipment { depot, incident, resource: 0, quantity }];
            Some(allocator::Plan { shipments, reasoning: Vec::new() })
        };
        plan().ok_or_else(|| "no trucks".into())
    }
}
