//! The policy's two questions: what becomes of a call, and what becomes of text that comes back.
//!
//! Live calls and dry runs both come here, and differ only in the budgets and exceptions that they bring.

use std::sync::Arc;

use wardpost_model::{Call, Grounds, Origin, Payload, Remedy};
use wardpost_runtime::LinkCache;

use crate::budgets::sources::Budgets;
use crate::evaluation::Evaluation;
use crate::exceptions::Exceptions;
use crate::policy::Policy;
use crate::{host_checks, plugin_chain};

impl Policy {
    /// Evaluates a call: the host's checks, and then each plugin in turn.
    ///
    /// `objection` denies it for a cause outside the policy, such as a suspension. With `searches_file`, a guard's
    /// objection to an edit's search text is deferred until the file has been read.
    pub async fn evaluate_call(
        &self,
        call: &Arc<Call>,
        objection: Option<Grounds>,
        searches_file: bool,
        budgets: &Budgets,
        exceptions: Option<&mut dyn Exceptions>,
    ) -> Evaluation {
        let links = LinkCache::default();
        let objection = objection.or_else(|| host_checks::objection(self, call, &links));
        let mut evaluation = Evaluation::new(Origin::Arguments, objection);
        if searches_file {
            evaluation.defer_searches();
        }
        if let Some((upstream, tool)) = self.config().upstream_of(&call.tool) {
            evaluation.labels = upstream.labels_for(tool);
        }
        plugin_chain::ask_plugins(self, &mut evaluation, call, None, budgets, &links, exceptions).await;
        if let Some(grounds) =
            host_checks::own_command(call).or_else(|| host_checks::unknown_delegate(self, call))
        {
            evaluation.add_answer(None, Remedy::Deny, grounds);
        }
        evaluation.check_label_limit(&call.run);
        evaluation
    }

    /// Evaluates `text`, which is the result of `call` or other text that belongs to its tool.
    pub async fn evaluate_text(
        &self,
        call: &Arc<Call>,
        origin: Origin,
        text: &Arc<Payload>,
        objection: Option<Grounds>,
        budgets: &Budgets,
        exceptions: Option<&mut dyn Exceptions>,
    ) -> Evaluation {
        let mut evaluation = Evaluation::new(origin, objection);
        let links = LinkCache::default();
        plugin_chain::ask_plugins(self, &mut evaluation, call, Some(text), budgets, &links, exceptions).await;
        evaluation.check_label_limit(&call.run);
        evaluation
    }

    /// Asks only the plugins that find secrets, about arguments that are recorded without being judged.
    pub async fn find_secrets(&self, call: &Arc<Call>, budgets: &Budgets) -> Evaluation {
        let mut evaluation = Evaluation::new(Origin::Arguments, Some(Grounds::default()));
        if call.arguments.texts().len() > 0 {
            plugin_chain::ask_plugins(
                self,
                &mut evaluation,
                call,
                None,
                budgets,
                &LinkCache::default(),
                None,
            )
            .await;
        }
        evaluation
    }
}
