//! Runs a plugin natively, on calls that are built in memory.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use serde_json::{Value, json};

use crate::call::Source;
use crate::leaf::pointer_step;
use crate::packed::PackedLeaves;
use crate::{Call, Configure, Hop, Leaf, Rejection, Setup, Verdict, Window, configure};

/// Loads a plugin from its settings as the gateway would.
pub fn load<P: Configure>(settings: Value) -> Result<P, Rejection> {
    load_with(settings, &mut Setup::default())
}

/// Like [`load`], for a test that hands the plugin files or checks what it declares.
pub fn load_with<P: Configure>(settings: Value, setup: &mut Setup) -> Result<P, Rejection> {
    configure::load(settings, setup)
}

/// Starts a call of `tool`: a `write` with no arguments, by the agent `local` in the run `run`, at time 0.
pub fn call(tool: impl Into<String>) -> CallBuilder {
    CallBuilder {
        agent: "local".into(),
        groups: Vec::new(),
        tool: tool.into(),
        operation: None,
        arguments: json!({}),
        result: None,
        chain: Vec::new(),
        run: "run".into(),
        labels: Vec::new(),
        time: 0,
        counters: Counters::default(),
        working_folder: None,
        links: HashMap::new(),
        added: AddedVerdicts::default(),
    }
}

/// Every string value in `value`, in order: the texts to give a guard.
pub fn leaves(value: &Value) -> Vec<Leaf> {
    leaves_under("", value)
}

fn leaves_under(path: &str, value: &Value) -> Vec<Leaf> {
    let under = |key: &str, inner| leaves_under(&format!("{path}{}", pointer_step(key)), inner);
    match value {
        Value::String(text) => vec![Leaf::new(path, text)],
        Value::Array(items) => {
            items.iter().enumerate().flat_map(|(index, item)| under(&index.to_string(), item)).collect()
        }
        Value::Object(members) => members.iter().flat_map(|(key, member)| under(key, member)).collect(),
        _ => Vec::new(),
    }
}

/// Budgets that several calls share. Unlike the gateway's, they are never given back.
#[derive(Clone, Debug, Default)]
pub struct Counters(Rc<RefCell<HashMap<CounterKey, Counter>>>);

/// The run, if the budget is one run's, and the budget's key.
type CounterKey = (Option<String>, String);

#[derive(Debug)]
struct Counter {
    taken: u64,
    ends: u64,
}

/// What a plugin has given to [`Call::add_verdict`].
#[derive(Clone, Debug, Default)]
pub struct AddedVerdicts(Rc<RefCell<Vec<Verdict>>>);

impl AddedVerdicts {
    /// Those given since this was last called.
    pub fn take(&self) -> Vec<Verdict> {
        self.0.take()
    }
}

/// A call in the making; see [`call`].
#[derive(Clone, Debug)]
#[must_use]
pub struct CallBuilder {
    agent: String,
    groups: Vec<String>,
    tool: String,
    operation: Option<String>,
    arguments: Value,
    result: Option<Value>,
    chain: Vec<Hop>,
    run: String,
    labels: Vec<String>,
    time: u64,
    counters: Counters,
    working_folder: Option<String>,
    links: HashMap<String, String>,
    added: AddedVerdicts,
}

impl CallBuilder {
    /// Sets the caller.
    pub fn agent(self, agent: impl Into<String>) -> Self {
        Self { agent: agent.into(), ..self }
    }

    /// Puts the caller in a group.
    pub fn group(mut self, group: impl Into<String>) -> Self {
        self.groups.push(group.into());
        self
    }

    /// Sets the operation: `read`, `write`, `delete` or `execute`.
    pub fn operation(self, operation: impl Into<String>) -> Self {
        Self { operation: Some(operation.into()), ..self }
    }

    /// Sets the arguments.
    pub fn arguments(self, arguments: Value) -> Self {
        Self { arguments, ..self }
    }

    /// Sets what the tool answered.
    pub fn result(self, result: Value) -> Self {
        Self { result: Some(result), ..self }
    }

    /// Sets the whole chain. Its last agent becomes the caller.
    pub fn chain(self, hops: impl IntoIterator<Item = Hop>) -> Self {
        let chain = Vec::from_iter(hops);
        Self { agent: chain.last().map_or(self.agent, |hop| hop.agent.clone()), chain, ..self }
    }

    /// Sets the run.
    pub fn run(self, run: impl Into<String>) -> Self {
        Self { run: run.into(), ..self }
    }

    /// Sets the labels that the run has.
    pub fn labels(self, labels: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { labels: labels.into_iter().map(Into::into).collect(), ..self }
    }

    /// Sets when the call arrived, which also decides whether a budget's window has ended.
    pub fn unix_milliseconds(self, time: u64) -> Self {
        Self { time, ..self }
    }

    /// Shares budgets with the other calls that are given `counters`.
    pub fn counters(self, counters: &Counters) -> Self {
        Self { counters: counters.clone(), ..self }
    }

    /// Sets the absolute folder that the call is made from.
    pub fn working_folder(self, folder: impl Into<String>) -> Self {
        Self { working_folder: Some(folder.into()), ..self }
    }

    /// Makes the absolute `path`, spelled just so, lead to `real` by a symbolic link.
    pub fn link(mut self, path: impl Into<String>, real: impl Into<String>) -> Self {
        self.links.insert(path.into(), real.into());
        self
    }

    /// Collects the verdicts that the plugin adds to the one that it returns.
    pub fn added_verdicts(self, added: &AddedVerdicts) -> Self {
        Self { added: added.clone(), ..self }
    }

    /// The call, ready to be judged.
    pub fn build(self) -> Call<'static> {
        Call(Box::new(self))
    }
}

impl Source for CallBuilder {
    fn agent(&self) -> String {
        self.agent.clone()
    }

    fn tool(&self) -> String {
        self.tool.clone()
    }

    fn operation(&self) -> String {
        self.operation.clone().unwrap_or_else(|| "write".into())
    }

    fn arguments(&self) -> String {
        self.arguments.to_string()
    }

    fn argument_leaves(&self) -> Vec<Leaf> {
        leaves(&self.arguments)
    }

    fn result(&self) -> Option<String> {
        self.result.as_ref().map(Value::to_string)
    }

    fn result_leaves(&self) -> Vec<Leaf> {
        self.result.as_ref().map(leaves).unwrap_or_default()
    }

    fn packed_argument_leaves(&self) -> PackedLeaves {
        self.argument_leaves().as_slice().into()
    }

    fn packed_result_leaves(&self) -> PackedLeaves {
        self.result_leaves().as_slice().into()
    }

    fn chain(&self) -> Vec<Hop> {
        if self.chain.is_empty() {
            return vec![Hop { may_call: vec!["*".into()], can_call: true, ..Hop::new(&self.agent) }];
        }
        self.chain.clone()
    }

    fn run(&self) -> String {
        self.run.clone()
    }

    fn labels(&self) -> Vec<String> {
        self.labels.clone()
    }

    fn time(&self) -> u64 {
        self.time
    }

    fn operation_is_assumed(&self) -> bool {
        self.operation.is_none()
    }

    fn working_folder(&self) -> Option<String> {
        self.working_folder.clone()
    }

    fn groups(&self) -> Vec<String> {
        self.groups.clone()
    }

    fn server_folders(&self) -> Vec<String> {
        Vec::new()
    }

    fn follow_links(&self, path: &str) -> Option<Vec<String>> {
        Some(self.links.get(path).cloned().into_iter().collect())
    }

    fn add_verdict(&self, verdict: Verdict) {
        self.added.0.borrow_mut().push(verdict);
    }

    fn reserve(&self, key: &str, limit: u64, window: Window) -> bool {
        self.reserve_amount(key, 1, limit, window)
    }

    fn reserve_amount(&self, key: &str, amount: u64, limit: u64, window: Window) -> bool {
        let (run, ends) = match window {
            Window::Run => (Some(self.run.clone()), u64::MAX),
            Window::Seconds(seconds) => (None, self.time.saturating_add(u64::from(seconds) * 1000)),
        };
        let mut counters = self.counters.0.borrow_mut();
        let counter = counters.entry((run, key.into())).or_insert(Counter { taken: 0, ends });
        if self.time >= counter.ends {
            *counter = Counter { taken: 0, ends };
        }
        let total = counter.taken.checked_add(amount).filter(|total| *total <= limit);
        counter.taken = total.unwrap_or(counter.taken);
        total.is_some()
    }
}
