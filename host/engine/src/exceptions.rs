//! Looks up and spends the exceptions that people have made with `wardpost allow`.

use futures_util::future::BoxFuture;
use uuid::Uuid;
use wardpost_model::{Alarm, Alarms, Call, MAX_ALARMS, Origin, RaisedAlarm, Remedy};
use wardpost_policy::{Evaluation, Exceptions, Objection};
use wardpost_redaction::FileCall;
use wardpost_store::{Exception, Store};

use crate::fingerprint::identity;

/// The exceptions for one evaluation. It does nothing until a plugin objects.
pub(crate) struct ExceptionLookup<'a> {
    store: &'a Store,
    call: &'a Call,
    origin: Origin,
    /// Set if the call writes a file.
    file: Option<FileCall>,
    loaded: Option<Box<Loaded>>,
}

struct Loaded {
    in_force: Vec<Exception>,
    alarms: Alarms,
    spent: Vec<Uuid>,
}

/// The single-use exceptions that an evaluation has spent.
pub(crate) struct SpentExceptions(Vec<Uuid>);

impl<'a> ExceptionLookup<'a> {
    pub(crate) fn new(store: &'a Store, call: &'a Call, origin: Origin, file: Option<FileCall>) -> Self {
        Self { store, call, origin, file, loaded: None }
    }

    /// Tells `evaluation` of the alarms that were raised in it.
    pub(crate) fn finish(self, evaluation: &mut Evaluation) -> SpentExceptions {
        let Some(loaded) = self.loaded else { return SpentExceptions(Vec::new()) };
        evaluation.alarms = Some(Box::new(loaded.alarms));
        SpentExceptions(loaded.spent)
    }

    /// If the store cannot say, there are no exceptions.
    async fn load(&self) -> Box<Loaded> {
        let Self { store, call, origin, file, .. } = *self;
        let hash = |scope: &str, identity: String| store.keyed_hash(&[scope, origin.as_str(), &identity]);
        let exact = hash("call", identity(call, |_| true));
        let file = file.map(|file| hash("file", identity(call, |key| file.locates(key))));
        let bindings = [exact.clone(), file.clone().unwrap_or_default()];
        let in_force = store.exceptions_for(bindings, &call.run.id).await.unwrap_or_default();
        let alarms = Alarms { call: exact, file, raised: Vec::new(), exceptions: Vec::new() };
        Box::new(Loaded { in_force, alarms, spent: Vec::new() })
    }
}

impl Exceptions for ExceptionLookup<'_> {
    fn covering<'a>(&'a mut self, objection: Objection<'a>) -> BoxFuture<'a, Option<Uuid>> {
        Box::pin(async move {
            let loaded = match self.loaded.take() {
                Some(loaded) => loaded,
                None => self.load().await,
            };
            let loaded = self.loaded.insert(loaded);
            let Objection { plugin, rule, remedy, subject, is_text } = objection;
            let digest = self.store.keyed_hash(&[if is_text { "text" } else { "verdict" }, &subject]);
            let alarm = Alarm { plugin: plugin.into(), rule: rule.map(String::from), digest };
            let id = loaded.claim(self.store, &alarm).await;
            if id.is_none_or(|id| loaded.spent.contains(&id)) {
                // There is nobody to ask about text that has already come back.
                let is_withheld = remedy == Remedy::Hold && self.origin != Origin::Arguments;
                let remedy = if is_withheld { Remedy::Deny } else { remedy };
                loaded.note(RaisedAlarm { alarm, remedy, is_text, is_covered: id.is_some() });
            }
            id
        })
    }
}

impl Loaded {
    /// Finds an exception for `alarm`. A single-use one is spent at once, so that no call beside this one gets it too.
    async fn claim(&mut self, store: &Store, alarm: &Alarm) -> Option<Uuid> {
        loop {
            let position = self.in_force.iter().position(|exception| exception.alarms.contains(alarm))?;
            let (id, is_single_use) = (self.in_force[position].id, self.in_force[position].is_single_use());
            if self.alarms.exceptions.contains(&id) {
                return Some(id);
            }
            if !is_single_use || store.spend_exception(id).await.unwrap_or(false) {
                self.alarms.exceptions.push(id);
                self.spent.extend(is_single_use.then_some(id));
                return Some(id);
            }
            self.in_force.remove(position);
        }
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
