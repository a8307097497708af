//! The parts of a call, each fetched at most once, and only if a rule asks.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use serde_json::value::RawValue;
use wardpost_sdk::Call;
use wardpost_sdk::packed::PackedLeaves;
use wardpost_sdk::path::Folder;
use wardpost_sdk::scalars::Scalars;
use wardpost_shell::Script;

use crate::members::Members;

/// A cache of a call's getters, since each of those is a call to the host.
pub(crate) struct CallFacts<'a> {
    pub(crate) call: &'a Call<'a>,
    agent: OnceCell<String>,
    groups: OnceCell<Vec<String>>,
    tool: OnceCell<String>,
    operation: OnceCell<String>,
    labels: OnceCell<Vec<String>>,
    arguments: OnceCell<Option<Members<Box<RawValue>>>>,
    result: OnceCell<Option<Box<RawValue>>>,
    result_strings: OnceCell<PackedLeaves>,
    strings: OnceCell<PackedLeaves>,
    scalars: OnceCell<Scalars>,
    working_folder: OnceCell<Option<Folder>>,
    /// The command that was parsed last. Most calls have only one.
    script: RefCell<Option<(String, Rc<Script>)>>,
}

impl<'a> CallFacts<'a> {
    pub(crate) fn new(call: &'a Call<'a>) -> Self {
        Self {
            call,
            agent: OnceCell::new(),
            groups: OnceCell::new(),
            tool: OnceCell::new(),
            operation: OnceCell::new(),
            labels: OnceCell::new(),
            arguments: OnceCell::new(),
            result: OnceCell::new(),
            result_strings: OnceCell::new(),
            strings: OnceCell::new(),
            scalars: OnceCell::new(),
            working_folder: OnceCell::new(),
            script: RefCell::new(None),
        }
    }

    pub(crate) fn agent(&self) -> &str {
        self.agent.get_or_init(|| self.call.agent())
    }

    pub(crate) fn groups(&self) -> &[String] {
        self.groups.get_or_init(|| self.call.groups())
    }

    pub(crate) fn tool(&self) -> &str {
        self.tool.get_or_init(|| self.call.tool())
    }

    pub(crate) fn operation(&self) -> &str {
        self.operation.get_or_init(|| self.call.operation())
    }

    pub(crate) fn labels(&self) -> &[String] {
        self.labels.get_or_init(|| self.call.labels())
    }

    /// `None` if they are not an object.
    pub(crate) fn arguments(&self) -> Option<&Members<Box<RawValue>>> {
        self.arguments.get_or_init(|| self.call.arguments().ok()).as_ref()
    }

    pub(crate) fn result(&self) -> Option<&RawValue> {
        self.result.get_or_init(|| self.call.result().ok().flatten()).as_deref()
    }

    pub(crate) fn result_strings(&self) -> &PackedLeaves {
        self.result_strings.get_or_init(|| self.call.packed_result_leaves())
    }

    pub(crate) fn strings(&self) -> &PackedLeaves {
        self.strings.get_or_init(|| self.call.packed_argument_leaves())
    }

    pub(crate) fn scalars(&self) -> &Scalars {
        self.scalars.get_or_init(|| Scalars::of(self.call))
    }

    /// `command` as a shell reads it.
    pub(crate) fn script(&self, command: &str) -> Rc<Script> {
        let mut last = self.script.borrow_mut();
        last.take_if(|(text, _)| text != command);
        Rc::clone(&last.get_or_insert_with(|| (command.into(), Rc::new(wardpost_shell::parse(command)))).1)
    }

    pub(crate) fn working_folder(&self) -> Option<&Folder> {
        self.working_folder.get_or_init(|| self.call.working_folder()).as_ref()
    }
}
