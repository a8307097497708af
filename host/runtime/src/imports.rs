//! The host functions that a guest imports: the current call or problem, the log, counters and diagnostics.

use std::path::PathBuf;
use std::sync::Arc;

use wardpost_model::Payload;
use wardpost_model::logistics::{Problem, Urgency};
use wasmtime::component::Resource;
use wasmtime::{Result, bail, format_err};

use crate::answers;
use crate::bindings::{counters, diagnostics, log, logistics, types};
use crate::diagnostics::RuleScope;
use crate::packed::pack;
use crate::sandbox::Sandbox;
use crate::subject::{Charge, Subject, Window};

/// Each reservation is a write to the store.
const RESERVATIONS_PER_JUDGEMENT: u32 = 64;
const COUNTER_KEY_BYTES: usize = 512;

/// Twice the holds that a person is ever shown for one call.
const ADDED_VERDICTS: usize = 64;

impl Sandbox {
    fn subject(&self) -> Result<&Subject> {
        self.invocation.subject.as_ref().ok_or_else(|| format_err!("no call is being judged"))
    }

    fn problem(&self) -> Result<&Problem> {
        self.invocation.problem.as_deref().ok_or_else(|| format_err!("no problem is being solved"))
    }
}

impl log::Host for Sandbox {
    fn write(&mut self, level: log::Level, message: String) -> Result<()> {
        self.log.write(level, &message);
        Ok(())
    }
}

impl diagnostics::Host for Sandbox {
    fn declare_rule(&mut self, scope: diagnostics::RuleScope) -> Result<()> {
        let diagnostics::RuleScope { setting, name, agents, tools, operations, labels, arguments } = scope;
        if let Some(diagnostics) = &mut self.diagnostics {
            diagnostics.add_rule(RuleScope { setting, name, agents, tools, operations, labels, arguments });
        }
        Ok(())
    }

    fn declare_label(&mut self, label: String) -> Result<()> {
        if let Some(diagnostics) = &mut self.diagnostics {
            diagnostics.add_label(label);
        }
        Ok(())
    }

    fn warn(&mut self, setting: String, message: String) -> Result<()> {
        if let Some(diagnostics) = &mut self.diagnostics {
            diagnostics.add_warning(setting, message);
        }
        Ok(())
    }

    fn declare_group(&mut self, setting: String, group: String) -> Result<()> {
        if let Some(diagnostics) = &mut self.diagnostics {
            diagnostics.add_group(setting, group);
        }
        Ok(())
    }

    fn point_at(&mut self, offset: u32) -> Result<()> {
        if let Some(diagnostics) = &mut self.diagnostics {
            diagnostics.rejected_offset = Some(offset as usize);
        }
        Ok(())
    }
}

impl counters::Host for Sandbox {
    async fn reserve(&mut self, key: String, limit: u64, window: counters::Window) -> Result<bool> {
        self.reserve_amount(key, 1, limit, window).await
    }

    async fn reserve_amount(
        &mut self,
        key: String,
        amount: u64,
        limit: u64,
        window: counters::Window,
    ) -> Result<bool> {
        self.invocation.reservations += 1;
        if self.invocation.reservations > RESERVATIONS_PER_JUDGEMENT || key.len() > COUNTER_KEY_BYTES {
            bail!(
                "a judgement may reserve {RESERVATIONS_PER_JUDGEMENT} times, with keys of {COUNTER_KEY_BYTES} bytes"
            );
        }
        let window = match window {
            counters::Window::Run => Window::Run,
            counters::Window::Seconds(seconds) => Window::Seconds(seconds),
        };
        let counters = Arc::clone(&self.subject()?.counters);
        counters
            .reserve(&self.log.plugin, &key, Charge { amount, limit, window })
            .await
            .map_err(wasmtime::Error::msg)
    }
}

fn leaves(payload: &Payload) -> Vec<types::LeafResult> {
    payload
        .leaves()
        .map(|leaf| types::LeafResult { path: leaf.path.to_string(), text: leaf.text.into() })
        .collect()
}

fn path_strings(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| path.to_string_lossy().into_owned()).collect()
}

fn packed_leaves(payload: &Payload) -> String {
    pack(payload.leaves(), payload.root().raw().len())
}

type CallHandle = Resource<types::Call>;

impl types::Host for Sandbox {}

impl types::HostCall for Sandbox {
    fn agent(&mut self, _: CallHandle) -> Result<String> {
        Ok(self.subject()?.call.principal.id().to_owned())
    }

    fn groups(&mut self, _: CallHandle) -> Result<Vec<String>> {
        Ok(self.subject()?.call.groups.clone())
    }

    fn tool(&mut self, _: CallHandle) -> Result<String> {
        Ok(self.subject()?.call.tool.as_str().to_owned())
    }

    fn operation(&mut self, _: CallHandle) -> Result<String> {
        Ok(self.subject()?.call.operation.as_str().into())
    }

    fn arguments(&mut self, _: CallHandle) -> Result<String> {
        Ok(self.subject()?.call.arguments.root().raw().into())
    }

    fn argument_leaves(&mut self, _: CallHandle) -> Result<Vec<types::LeafResult>> {
        Ok(leaves(&self.subject()?.call.arguments))
    }

    fn result(&mut self, _: CallHandle) -> Result<Option<String>> {
        Ok(self.subject()?.result.as_ref().map(|result| result.root().raw().into()))
    }

    fn result_leaves(&mut self, _: CallHandle) -> Result<Vec<types::LeafResult>> {
        Ok(self.subject()?.result.as_deref().map(leaves).unwrap_or_default())
    }

    fn chain(&mut self, _: CallHandle) -> Result<Vec<types::Hop>> {
        let hops = self.subject()?.call.chain.iter().cloned().map(|hop| types::Hop {
            agent: hop.agent,
            may_call: hop.may_call,
            may_delegate: hop.may_delegate,
            can_call: hop.can_call,
            can_delegate: hop.can_delegate,
        });
        Ok(hops.collect())
    }

    fn run(&mut self, _: CallHandle) -> Result<String> {
        Ok(self.subject()?.call.run.id.clone())
    }

    fn labels(&mut self, _: CallHandle) -> Result<Vec<String>> {
        Ok(self.subject()?.call.run.labels.clone())
    }

    fn time(&mut self, _: CallHandle) -> Result<u64> {
        Ok(self.subject()?.call.time.as_millisecond().try_into().unwrap_or_default())
    }

    fn operation_is_assumed(&mut self, _: CallHandle) -> Result<bool> {
        Ok(self.subject()?.call.operation_from.is_assumed())
    }

    fn working_folder(&mut self, _: CallHandle) -> Result<Option<String>> {
        Ok(self.subject()?.call.working_folder.clone())
    }

    fn server_folders(&mut self, _: CallHandle) -> Result<Vec<String>> {
        Ok(path_strings(self.subject()?.server_folders.as_deref().unwrap_or_default()))
    }

    fn follow_links(&mut self, _: CallHandle, path: String) -> Result<Option<Vec<String>>> {
        if self.subject()?.server_folders.is_none() {
            return Ok(Some(Vec::new()));
        }
        if path == "~" {
            return Ok(Some(path_strings(std::env::home_dir().as_slice())));
        }
        let path = match path.strip_prefix("~/").zip(std::env::home_dir()) {
            Some((rest, home)) => home.join(rest.trim_start_matches('/')),
            None => path.into(),
        };
        if path.is_relative() {
            return Ok(Some(Vec::new()));
        }
        let cache = self.subject()?.links.clone();
        let resolution = self.invocation.links.get_or_insert_with(|| cache.resolver()).follow(&path);
        Ok((!resolution.is_uncertain).then(|| path_strings(&resolution.paths)))
    }

    fn add_verdict(&mut self, _: CallHandle, verdict: types::Verdict) -> Result<()> {
        let Some(added) =
            self.invocation.added_verdicts.as_mut().filter(|added| added.len() < ADDED_VERDICTS)
        else {
            bail!("only a policy may add verdicts, and at most {ADDED_VERDICTS} in a judgement");
        };
        added.push(answers::verdict(verdict, answers::POLICY_REASON)?);
        Ok(())
    }

    fn packed_argument_leaves(&mut self, _: CallHandle) -> Result<String> {
        Ok(packed_leaves(&self.subject()?.call.arguments))
    }

    fn packed_result_leaves(&mut self, _: CallHandle) -> Result<String> {
        Ok(self.subject()?.result.as_deref().map(packed_leaves).unwrap_or_default())
    }

    fn packed_texts(&mut self, _: CallHandle) -> Result<String> {
        let payload = self.subject()?.payload();
        Ok(pack(payload.texts(), payload.root().raw().len()))
    }

    fn drop(&mut self, _: CallHandle) -> Result<()> {
        Ok(())
    }
}

type ProblemHandle = Resource<logistics::Problem>;

impl logistics::Host for Sandbox {}

impl logistics::HostProblem for Sandbox {
    fn resource_count(&mut self, _: ProblemHandle) -> Result<u32> {
        Ok(self.problem()?.resources.len().try_into()?)
    }

    fn depots(&mut self, _: ProblemHandle) -> Result<Vec<logistics::Depot>> {
        Ok(self
            .problem()?
            .depots
            .iter()
            .map(|depot| logistics::Depot { stock: depot.stock.clone() })
            .collect())
    }

    fn incidents(&mut self, _: ProblemHandle) -> Result<Vec<logistics::Incident>> {
        let incidents = self.problem()?.incidents.iter().map(|incident| logistics::Incident {
            severity: match incident.severity {
                Urgency::Critical => logistics::Urgency::Critical,
                Urgency::High => logistics::Urgency::High,
                Urgency::Moderate => logistics::Urgency::Moderate,
                Urgency::Low => logistics::Urgency::Low,
                Urgency::Unknown => logistics::Urgency::Unknown,
            },
            population: incident.population.unwrap_or(0),
            need: incident.need.clone(),
        });
        Ok(incidents.collect())
    }

    fn lanes(&mut self, _: ProblemHandle) -> Result<Vec<logistics::Lane>> {
        let lanes = self.problem()?.lanes.iter();
        Ok(lanes.map(|lane| logistics::Lane { depot: lane.0, incident: lane.1, km: lane.2 }).collect())
    }

    fn floor_steps_pct(&mut self, _: ProblemHandle) -> Result<Vec<u32>> {
        Ok(self.problem()?.policy.floor_steps_pct.clone())
    }

    fn capacities(&mut self, _: ProblemHandle) -> Result<Vec<logistics::Capacity>> {
        self.invocation.has_read_capacities = true;
        let capacities = self.problem()?.depots.iter().map(|depot| depot.capacity);
        Ok(capacities.map(|it| logistics::Capacity { kg: it.kg, m3: it.m3 }).collect())
    }

    fn unit_loads(&mut self, _: ProblemHandle) -> Result<Vec<logistics::Load>> {
        Ok(self.problem()?.unit_loads.iter().map(|it| logistics::Load { kg: it.kg, m3: it.m3 }).collect())
    }

    fn drop(&mut self, _: ProblemHandle) -> Result<()> {
        Ok(())
    }
}
