//! A call's arguments as its records show them: with no secret, and of a bounded size.

use serde_json::value::RawValue;
use wardpost_model::credentials::Vault;
use wardpost_model::{Alteration, Payload, sha256_hex};
use wardpost_policy::Evaluation;
use wardpost_store::Approval;

use crate::audit::shorten::{shortened, shortened_to};

/// A call's arguments as each of its records shows them.
pub(crate) struct RecordedArguments {
    pub(crate) logged: ArgumentsView,
    pub(crate) sha256: Option<String>,
    /// What a person is shown of a held call, where the log has less.
    pub(crate) held: Option<ArgumentsView>,
}

/// Arguments as JSON, and why they are not what the agent sent.
pub(crate) struct ArgumentsView {
    pub(crate) value: Option<Box<RawValue>>,
    pub(crate) altered: Option<Alteration>,
}

impl RecordedArguments {
    pub(crate) fn new(arguments: &Payload, evaluation: &Evaluation, vault: &Vault) -> Self {
        let sent = arguments.root().raw();
        let secrets = evaluation.secrets();
        let masked =
            if secrets.is_empty() { Ok(arguments.message().clone()) } else { arguments.redact(&secrets) };
        // The agent may have a credential's value from elsewhere.
        let masked = masked.and_then(|masked| vault.scrub_json(arguments.root_in(&masked)));
        let Some(masked) = masked.ok().filter(|_| !evaluation.secrets_unknown) else {
            let logged = ArgumentsView { value: None, altered: Some(Alteration::Withheld) };
            return Self { logged, sha256: Some(sha256_hex(sent)), held: None };
        };
        let masked = arguments.root_in(&masked);
        let text = masked.raw();
        // A record is one line, and in JSON a line break can only be white space between values.
        let line = |json: &str| RawValue::from_string(json.replace(['\n', '\r'], " ")).ok();
        let show = |short: Option<String>| match short {
            Some(short) => ArgumentsView { value: line(&short), altered: Some(Alteration::Cut) },
            None => {
                ArgumentsView { value: line(text), altered: (text != sent).then_some(Alteration::Masked) }
            }
        };
        let short = shortened(masked);
        let sha256 = short.is_some().then(|| sha256_hex(text));
        let held = (short.is_some() && evaluation.is_held())
            .then(|| show(shortened_to(masked, Approval::ARGUMENT_BYTES)));
        Self { logged: show(short), sha256, held }
    }
}
