//! Applies the exceptions in the store without spending one, and notes each objection that none covers.

use std::future::ready;

use futures_util::future::BoxFuture;
use uuid::Uuid;
use wardpost_model::json::{Json, Limits};
use wardpost_model::{Alarms, Call, HOOK_UPSTREAM, Origin, Remedy};
use wardpost_policy::{ExceptionQuery, Exceptions, Policy};
use wardpost_store::{Error, Exception, Store};

use crate::exceptions::matching::{alarm_of, applies};
use crate::fingerprint::call_hashes;

/// A plugin's denial or hold, for which a person could make an exception.
#[derive(Clone, PartialEq)]
pub struct Objection {
    /// The plugin's configured name.
    pub plugin: String,
    /// Its rule.
    pub rule: Option<String>,
    /// What it asks for.
    pub remedy: Remedy,
}

pub(super) struct ReadOnlyExceptions<'a> {
    store: Option<&'a Store>,
    in_force: Vec<Exception>,
    waived: &'a [Objection],
    /// Names the exceptions that took effect.
    pub(super) alarms: Option<Box<Alarms>>,
    pub(super) objections: Vec<Objection>,
}

impl<'a> ReadOnlyExceptions<'a> {
    /// Those for the text from `origin` of `call`. The `waived` objections are treated as if they had one too.
    pub(super) async fn load(
        store: Option<&'a Store>,
        policy: &Policy,
        call: &Call,
        origin: Origin,
        waived: &'a [Objection],
    ) -> Result<Self, Error> {
        let mut loaded = Self { store, in_force: Vec::new(), waived, alarms: None, objections: Vec::new() };
        let Some(store) = store else { return Ok(loaded) };
        let hashes = call_hashes(store, &[], call);
        loaded.in_force = store.exceptions_for(&hashes, &call.run.id).await?;
        loaded.in_force.retain(|it| applies(it, &hashes, origin) && !(it.is_single_use() && it.is_spent));
        if is_for_wrap(policy, call) {
            let all = store.exceptions().await?.into_iter();
            loaded.in_force.extend(all.filter(|it| it.origin == origin && shows_call(it, call)));
        }
        loaded.alarms = Some(Box::new(Alarms { hashes, raised: Vec::new(), exceptions: Vec::new() }));
        Ok(loaded)
    }
}

/// The hashes of a call through `wrap` cover its server's command, which only that process knows.
fn is_for_wrap(policy: &Policy, call: &Call) -> bool {
    let upstream = policy.config().upstream_of(&call.tool);
    call.chain.len() == 1
        && call.tool.upstream().is_some_and(|name| name != HOOK_UPSTREAM)
        && upstream.is_none_or(|(upstream, _)| upstream.command.is_none() && upstream.url.is_none())
}

fn shows_call(exception: &Exception, call: &Call) -> bool {
    let arguments = || Json::parse(exception.arguments.as_ref()?.get(), Limits::NONE).ok();
    exception.agent == call.principal.id()
        && exception.tool == call.tool.as_str()
        && arguments().is_some_and(|shown| shown.root().canonical() == call.arguments.root().canonical())
}

impl Exceptions for ReadOnlyExceptions<'_> {
    fn covering<'a>(&'a mut self, query: ExceptionQuery<'a>) -> BoxFuture<'a, Option<Uuid>> {
        let alarm = self.store.map(|store| alarm_of(store, &query));
        let covering = alarm.and_then(|alarm| self.in_force.iter().find(|it| it.alarms.contains(&alarm)));
        let mut id = covering.map(|exception| exception.id);
        let objection = Objection {
            plugin: query.plugin.into(),
            rule: query.rule.map(String::from),
            remedy: query.remedy,
        };
        if let Some((id, alarms)) = id.zip(self.alarms.as_mut()) {
            if !alarms.exceptions.contains(&id) {
                alarms.exceptions.push(id);
            }
        } else if self.waived.contains(&objection) {
            id = Some(Uuid::nil());
        } else if query.remedy >= Remedy::Hold && !self.objections.contains(&objection) {
            self.objections.push(objection);
        }
        Box::pin(ready(id))
    }
}
