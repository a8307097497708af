//! Finds and spends the exceptions for one evaluation, and notes the alarms that are raised in it.

use futures_util::future::BoxFuture;
use uuid::Uuid;
use wardpost_model::{Alarm, Alarms, Call, MAX_ALARMS, Origin, RaisedAlarm, Remedy};
use wardpost_policy::{Evaluation, ExceptionQuery, Exceptions};
use wardpost_store::{Exception, Store};

use crate::engine::Engine;
use crate::exceptions::matching::{alarm_of, applies, has_taken_effect, is_echo};

/// How many findings of one result are compared with its call's arguments, which may be large.
const ECHO_CHECKS: usize = 64;

/// The exceptions for one evaluation. It does nothing until a plugin objects.
pub(crate) struct ExceptionLookup<'a> {
    engine: &'a Engine,
    call: &'a Call,
    origin: Origin,
    loaded: Option<Box<Loaded>>,
}

struct Loaded {
    /// Those for the call or its file, whichever of their texts they are for.
    related: Vec<Exception>,
    alarms: Alarms,
    /// The single-use ones that this evaluation has spent.
    spent: Vec<Uuid>,
    echo_checks: usize,
}

/// The single-use exceptions that an evaluation has spent.
pub(crate) struct SpentExceptions(Vec<Uuid>);

impl<'a> ExceptionLookup<'a> {
    pub(crate) fn new(engine: &'a Engine, call: &'a Call, origin: Origin) -> Self {
        Self { engine, call, origin, loaded: None }
    }

    /// Tells `evaluation` of the alarms that were raised in it.
    pub(crate) fn finish(self, evaluation: &mut Evaluation) -> SpentExceptions {
        let Some(loaded) = self.loaded else { return SpentExceptions(Vec::new()) };
        evaluation.alarms = Some(Box::new(loaded.alarms));
        SpentExceptions(loaded.spent)
    }

    /// If the store cannot say, there are no exceptions.
    async fn load(&self) -> Box<Loaded> {
        let hashes = self.engine.hashes_of(self.call);
        let related = self.engine.store.exceptions_for(&hashes, &self.call.run.id).await.unwrap_or_default();
        let alarms = Alarms { hashes, raised: Vec::new(), exceptions: Vec::new() };
        Box::new(Loaded { related, alarms, spent: Vec::new(), echo_checks: 0 })
    }
}

impl Exceptions for ExceptionLookup<'_> {
    fn covering<'a>(&'a mut self, query: ExceptionQuery<'a>) -> BoxFuture<'a, Option<Uuid>> {
        Box::pin(async move {
            let loaded = match self.loaded.take() {
                Some(loaded) => loaded,
                None => self.load().await,
            };
            let (loaded, store) = (self.loaded.insert(loaded), &self.engine.store);
            let alarm = alarm_of(store, &query);
            let mut id = loaded.claim(store, &alarm, self.origin).await;
            if id.is_none() && self.origin == Origin::Result {
                id = loaded.for_echo(&query, self.call);
            }
            if let Some(id) = id.filter(|id| !loaded.alarms.exceptions.contains(id)) {
                loaded.alarms.exceptions.push(id);
            }
            if id.is_none_or(|id| loaded.spent.contains(&id)) {
                // There is nobody to ask about text that has already come back.
                let is_withheld = query.remedy == Remedy::Hold && self.origin != Origin::Arguments;
                let remedy = if is_withheld { Remedy::Deny } else { query.remedy };
                loaded.note(RaisedAlarm { alarm, remedy, is_text: query.is_text, is_covered: id.is_some() });
            }
            id
        })
    }
}

impl Loaded {
    /// Finds an exception for `alarm`. A single-use one is spent at once, so that no call beside this one gets it too.
    async fn claim(&mut self, store: &Store, alarm: &Alarm, origin: Origin) -> Option<Uuid> {
        for exception in &mut self.related {
            if !applies(exception, &self.alarms.hashes, origin) || !exception.alarms.contains(alarm) {
                continue;
            }
            if !exception.is_single_use() || self.spent.contains(&exception.id) {
                return Some(exception.id);
            }
            if !std::mem::replace(&mut exception.is_spent, true)
                && store.spend_exception(exception.id).await.unwrap_or(false)
            {
                self.spent.push(exception.id);
                return Some(exception.id);
            }
        }
        None
    }

    /// A call that needed an exception often has its own text sent back, as in a diff. That needs no second one.
    fn for_echo(&mut self, query: &ExceptionQuery<'_>, call: &Call) -> Option<Uuid> {
        let is_for_plugin =
            |exception: &Exception| exception.alarms.iter().any(|it| it.plugin == query.plugin);
        let exception =
            self.related.iter().find(|it| query.is_text && has_taken_effect(it) && is_for_plugin(it))?;
        self.echo_checks += 1;
        (self.echo_checks <= ECHO_CHECKS && is_echo(&query.subject, call)).then_some(exception.id)
    }

    fn note(&mut self, new: RaisedAlarm) {
        let raised = &mut self.alarms.raised;
        if raised.len() > MAX_ALARMS {
            return;
        }
        match raised.iter_mut().find(|known| known.alarm == new.alarm) {
            Some(known) => known.remedy = known.remedy.max(new.remedy),
            None => raised.push(new),
        }
    }
}

impl SpentExceptions {
    /// Gives them back unless the call or text goes ahead.
    pub(crate) async fn settle(self, store: &Store, goes_ahead: bool) {
        for id in self.0.into_iter().filter(|_| !goes_ahead) {
            if let Err(error) = Box::pin(store.refund_exception(id)).await {
                tracing::error!("exception {id} is used up, though its call did not go ahead: {error}");
            }
        }
    }
}
