//! A pool of warm instances of one plugin. It starts with one, and grows in the background while calls wait.
//!
//! Taking an idle instance and returning it each take one lock and allocate nothing. An agent may hold half of the
//! pool's capacity, and agents that wait are served in rotation. The pool keeps nothing about an agent that neither
//! holds an instance nor waits for one.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::error::{Failure, LoadError};
use crate::instance::{Instance, InstanceFactory};
use crate::thread_index;

/// While all instances of all plugins hold this much, no pool grows past two.
const TOTAL_MEMORY: usize = 1 << 30;

/// The capacity for a plugin that reserves from budgets. Its guests use no processor while they wait for the store, and
/// the more of them wait at once, the more reservations share a commit.
const MAX_CAPACITY: usize = 32;

/// A keyed hash of an agent's id, which spares each lease a copy of the id. Two agents with one hash would only share
/// a quota.
type AgentKey = u64;

/// What a waiting call receives: an instance, or the reason why there is none and none can be made.
type Handover = Result<Box<Instance>, Failure>;

/// The instances of one plugin, and the calls that wait for one.
pub(crate) struct Pool {
    pub(crate) factory: InstanceFactory,
    agent_hasher: RandomState,
    state: Mutex<State>,
}

/// While an instance is idle, every waiting agent has used up its quota. [`State::dispatch`] keeps that true.
struct State {
    /// The most instances: at first twice the cores, so that guests which are suspended leave enough for the rest.
    capacity: usize,
    /// Each idle instance, after the index of the thread that last ran it.
    idle: Vec<(usize, Box<Instance>)>,
    /// The agent of each leased instance.
    holders: Vec<AgentKey>,
    /// The waiting calls of each agent that has any, in order of arrival.
    queues: VecDeque<(AgentKey, VecDeque<oneshot::Sender<Handover>>)>,
    is_growing: bool,
}

impl State {
    fn live(&self) -> usize {
        self.idle.len() + self.holders.len()
    }

    fn is_under_quota(&self, agent: AgentKey) -> bool {
        self.holders.iter().filter(|&&holder| holder == agent).count() < self.capacity / 2
    }

    /// The position of the first queue whose agent may take another instance.
    fn next_queue(&self) -> Option<usize> {
        self.queues.iter().position(|(agent, _)| self.is_under_quota(*agent))
    }

    /// Takes an idle instance, preferring one that this thread ran, whose memory is in this core's cache.
    fn take_idle(&mut self, agent: AgentKey) -> Option<Box<Instance>> {
        let last = self.idle.len().checked_sub(1).filter(|_| self.is_under_quota(agent))?;
        let thread = thread_index::current();
        let position = self.idle.iter().rposition(|(ran_on, _)| *ran_on == thread).unwrap_or(last);
        self.holders.push(agent);
        Some(self.idle.remove(position).1)
    }

    fn enqueue(&mut self, agent: AgentKey) -> oneshot::Receiver<Handover> {
        let (sender, receiver) = oneshot::channel();
        match self.queues.iter_mut().find(|(waiting, _)| *waiting == agent) {
            Some((_, queue)) => queue.push_back(sender),
            None => self.queues.push_back((agent, VecDeque::from([sender]))),
        }
        receiver
    }

    /// Hands idle instances to waiting calls. An agent that has been served goes to the back.
    fn dispatch(&mut self) {
        while let Some(position) = self.next_queue()
            && let Some((thread, instance)) = self.idle.pop()
            && let Some((agent, mut queue)) = self.queues.remove(position)
        {
            let mut unclaimed = Some(instance);
            while let Some(instance) = unclaimed.take_if(|_| !queue.is_empty())
                && let Some(waiter) = queue.pop_front()
            {
                // A call that was cancelled gives the instance straight back.
                unclaimed = waiter.send(Ok(instance)).err().and_then(Result::ok);
            }
            match unclaimed {
                Some(instance) => self.idle.push((thread, instance)),
                None => self.holders.push(agent),
            }
            if !queue.is_empty() {
                self.queues.push_back((agent, queue));
            }
        }
    }
}

impl Pool {
    pub(crate) fn new(factory: InstanceFactory, first: Box<Instance>) -> Arc<Self> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let capacity = (cores * 2).clamp(8, MAX_CAPACITY);
        let state = State {
            capacity,
            idle: vec![(thread_index::current(), first)],
            holders: Vec::with_capacity(capacity),
            queues: VecDeque::new(),
            is_growing: false,
        };
        Arc::new(Self { factory, agent_hasher: RandomState::new(), state: Mutex::new(state) })
    }

    /// Waits for an instance that `agent` may use.
    pub(crate) async fn lease(self: &Arc<Self>, agent: &str) -> Result<(Box<Instance>, Lease<'_>), Failure> {
        let agent = self.agent_hasher.hash_one(agent);
        let mut waiter = {
            let mut state = self.state.lock();
            if let Some(instance) = state.take_idle(agent) {
                return Ok((instance, Lease { pool: self, agent, returned: None }));
            }
            let receiver = state.enqueue(agent);
            self.grow_if_needed(&mut state);
            Waiter { pool: self, agent, receiver }
        };
        let handover = (&mut waiter.receiver).await;
        let instance = handover.map_err(|_| Failure::GaveUp("it has no instance".into()))??;
        Ok((instance, Lease { pool: self, agent, returned: None }))
    }

    /// Lets the pool grow further, because its guests wait for the store.
    pub(crate) fn expect_reservations(self: &Arc<Self>) {
        let mut state = self.state.lock();
        state.capacity = MAX_CAPACITY;
        state.dispatch();
        self.grow_if_needed(&mut state);
    }

    /// Ends one lease of `agent`. Without its `instance` the pool shrinks, and grows again if it must.
    fn release(self: &Arc<Self>, agent: AgentKey, instance: Option<Box<Instance>>) {
        let mut state = self.state.lock();
        if let Some(position) = state.holders.iter().position(|&holder| holder == agent) {
            state.holders.swap_remove(position);
        }
        state.idle.extend(instance.map(|instance| (thread_index::current(), instance)));
        state.dispatch();
        self.grow_if_needed(&mut state);
    }

    /// Starts to create an instance if there is none, or if a call waits for one and there is room.
    fn grow_if_needed(self: &Arc<Self>, state: &mut State) {
        let live = state.live();
        if state.is_growing || (live > 0 && state.next_queue().is_none()) {
            return;
        }
        let memory = self.factory.component.0.engine.memory.load(Ordering::Relaxed);
        if live >= 2 && (live >= state.capacity || memory >= TOTAL_MEMORY) {
            return;
        }
        if let Ok(executor) = tokio::runtime::Handle::try_current() {
            state.is_growing = true;
            executor.spawn(Arc::clone(self).grow());
        }
    }

    /// Creates one instance, and hands it to a waiting call if there is one.
    async fn grow(self: Arc<Self>) {
        let created = self.factory.instantiate().await;
        let mut state = self.state.lock();
        state.is_growing = false;
        match created {
            Ok((instance, ..)) => {
                state.idle.push((thread_index::current(), instance));
                state.dispatch();
                self.grow_if_needed(&mut state);
            }
            // Calls can go on waiting for the instances that there are.
            Err(_) if state.live() > 0 => {}
            Err(error) => {
                let failure = match error {
                    LoadError::Failed(failure) => failure,
                    other => Failure::GaveUp(other.to_string()),
                };
                for waiter in state.queues.drain(..).flat_map(|(_, queue)| queue) {
                    let _ = waiter.send(Err(failure.clone()));
                }
            }
        }
    }
}

/// A call's place in a queue. If the call is cancelled just after it was handed an instance, this returns that.
struct Waiter<'a> {
    pool: &'a Arc<Pool>,
    agent: AgentKey,
    receiver: oneshot::Receiver<Handover>,
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        self.receiver.close();
        if let Ok(Ok(instance)) = self.receiver.try_recv() {
            self.pool.release(self.agent, Some(instance));
        }
    }
}

/// A guard that counts one instance against an agent's quota. If it is dropped without [`Lease::give_back`], as after
/// a failure or when its call is cancelled midway, the pool replaces the instance.
pub(crate) struct Lease<'a> {
    pool: &'a Arc<Pool>,
    agent: AgentKey,
    returned: Option<Box<Instance>>,
}

impl Lease<'_> {
    /// Returns `instance` to the pool, unless it has grown too much or the plugin wants a fresh one each time.
    pub(crate) fn give_back(mut self, instance: Box<Instance>) {
        self.returned = Some(instance).filter(|it| !it.is_inflated() && !self.pool.factory.setup.fresh);
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.pool.release(self.agent, self.returned.take());
    }
}

#[cfg(test)]
mod tests;
