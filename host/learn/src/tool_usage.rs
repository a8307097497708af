//! What one agent's calls of one tool had in their arguments.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use wardpost_model::{Operation, OperationSource, Principal};
use wardpost_policy::Access;

use crate::evidence::Trust;
use crate::field::Field;
use crate::folders::{PathContext, PathUsage};
use crate::hosts::HostUsage;
use crate::names;
use crate::ranges::NumberUsage;

/// More fields of one kind than a real tool has. Keys that are data could otherwise fill the memory.
const MAX_FIELDS: usize = 32;

/// How a call was made, to make one like it in a case.
pub(crate) struct Sample {
    /// None if the configuration says what the tool does, or nobody does.
    pub(crate) claimed: Option<Operation>,
    pub(crate) delegated_by: Vec<Principal>,
}

#[derive(Default)]
pub(crate) struct ToolUsage {
    pub(crate) changes_files: bool,
    /// By the argument's name, since a rule's `args` finds a name at any depth.
    pub(crate) paths: BTreeMap<String, PathUsage>,
    /// The calls that had one of those arguments, not counting approved ones.
    pub(crate) calls_with_paths: u64,
    pub(crate) hosts: BTreeMap<Field, HostUsage>,
    pub(crate) numbers: BTreeMap<Field, NumberUsage>,
    /// The first call of a trusted run.
    pub(crate) sample: Option<Sample>,
}

/// The entry for `key`, unless it is new and `map` has `most` already.
pub(crate) fn bounded<K: Ord, V>(
    map: &mut BTreeMap<K, V>,
    most: usize,
    key: K,
    new: impl FnOnce() -> V,
) -> Option<&mut V> {
    (map.len() < most || map.contains_key(&key)).then(|| map.entry(key).or_insert_with(new))
}

impl ToolUsage {
    pub(crate) fn observe(
        &mut self,
        access: Access<'_>,
        chain: &[Principal],
        arguments: &Value,
        context: &PathContext<'_>,
    ) {
        let (trust, is_assumed) = (context.trust, access.operation_from.is_assumed());
        self.changes_files |=
            if is_assumed { names::names_change(access.tool) } else { access.operation != Operation::Read };
        if trust == Trust::Trusted && self.sample.is_none() {
            let is_claimed = !is_assumed && access.operation_from != OperationSource::Configuration;
            self.sample = Some(Sample {
                claimed: is_claimed.then_some(access.operation),
                delegated_by: chain.to_vec(),
            });
        }

        let mut has_path = false;
        for (field, values) in Field::values_in(arguments) {
            for (depth, name) in
                field.keys().enumerate().filter(|(_, name)| names::holds_paths(name).is_some())
            {
                let Some(usage) = bounded(&mut self.paths, MAX_FIELDS, name.to_owned(), PathUsage::default)
                else {
                    continue;
                };
                has_path = true;
                match depth {
                    0 => values.iter().for_each(|value| usage.observe(name, value, context)),
                    // A rule on `files` would take `files[].content` for a path too.
                    _ => usage.sightings.add_unusable(trust),
                }
            }
            if let Some(likelihood) = names::holds_hosts(field.name())
                && let Some(usage) = bounded(&mut self.hosts, MAX_FIELDS, field.clone(), HostUsage::default)
            {
                usage.observe(&values, likelihood, trust);
            }
            if (values.iter().any(|value| value.is_number()) || self.numbers.contains_key(&field))
                && let Some(kind) = names::number_kind(field.name())
                && let Some(usage) = bounded(&mut self.numbers, MAX_FIELDS, field, || NumberUsage::new(kind))
            {
                usage.observe(&values, trust);
            }
        }
        self.calls_with_paths += u64::from(has_path && trust != Trust::Approved);
    }

    /// Arguments for a case. They have only paths, hosts and quantities, so no secret or contents can be among them.
    pub(crate) fn example_arguments(&self) -> Value {
        let paths = self
            .paths
            .iter()
            .filter_map(|(name, usage)| Some((Field::named(name), json!(usage.example(name)?))));
        let hosts = self
            .hosts
            .iter()
            .filter_map(|(field, usage)| Some((field.clone(), json!(usage.example.as_ref()?))));
        let numbers =
            self.numbers.iter().filter_map(|(field, usage)| Some((field.clone(), usage.example()?)));
        let mut arguments = json!({});
        paths.chain(hosts).chain(numbers).for_each(|(field, value)| field.set(&mut arguments, value));
        arguments
    }
}
