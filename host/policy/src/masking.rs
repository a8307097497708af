//! Works out what a read of a text would hide, without a read and without a record.

use std::sync::Arc;

use serde_json::json;
use wardpost_model::config::{self, Mode, OnError};
use wardpost_model::credentials::Vault;
use wardpost_model::json::{Json, Limits};
use wardpost_model::{Call, Grounds, Origin, Payload, Remedy, reason};
use wardpost_redaction::{Masked, ReplyMask, Span};
use wardpost_runtime::{Interface, LinkCache, Plugin, Subject};

use crate::budgets::memory::MemoryReservations;
use crate::exceptions::{self, Exceptions};
use crate::policy::Policy;

impl Policy {
    /// Whether a read could have anything hidden from it, by a guard or as a value in `vault`.
    pub fn may_hide(&self, vault: &Vault) -> bool {
        self.enforcing_guards().next().is_some() || vault.has_values()
    }

    /// The mask for what `read` would hide in these versions of a file. None if it would hide nothing.
    pub async fn reply_mask(
        &self,
        vault: &Vault,
        read: &Arc<Call>,
        versions: &[&str],
    ) -> Result<Option<ReplyMask>, Grounds> {
        let mut files = Vec::new();
        for text in versions {
            files.push(self.mask(vault, read, text, None).await?);
        }
        Ok(ReplyMask::new(&files, vault)?)
    }

    /// The plugins whose findings change a result.
    fn enforcing_guards(&self) -> impl Iterator<Item = (&config::Plugin, &Plugin)> {
        self.plugins().filter(|(entry, plugin)| {
            entry.mode != Mode::Shadow && plugin.component().interfaces().contains(&Interface::InjectionGuard)
        })
    }

    /// `text` as the result of `read` would show it. What would have the result withheld is hidden too, and
    /// what `exceptions` cover is not.
    pub async fn mask(
        &self,
        vault: &Vault,
        read: &Arc<Call>,
        text: &str,
        mut exceptions: Option<&mut dyn Exceptions>,
    ) -> Result<Masked, Grounds> {
        let echo = |(range, marker): (_, &str)| Span { range, marker: marker.to_owned(), is_secret: true };
        let echoes: Vec<_> = vault.echoes_in(text).into_iter().map(echo).collect();
        // As in a result, plugins see the placeholders and never the values.
        let scrubbed = Masked::new(text, echoes.clone());
        let result = Json::from_value(&json!({"content": [{"text": scrubbed.view()}]}));
        let result = Payload::new(result.root(), Limits::NONE)
            .map_err(|error| Grounds::of_host(reason::TOO_LARGE, error.to_string()))?;
        let counters = MemoryReservations::open(&Arc::default(), read);
        let subject = Subject {
            call: Arc::clone(read),
            result: Some(Arc::new(result)),
            counters,
            server_folders: self.server_folders().of(read),
            links: LinkCache::default(),
        };

        let mut spans = Vec::new();
        for (entry, plugin) in self.enforcing_guards().filter(|(entry, _)| entry.applies_to(&read.tool)) {
            let mut findings = match plugin.scan(&subject, Origin::Result).await {
                Ok(findings) => findings,
                Err(_) if entry.on_error == OnError::Allow => continue,
                Err(failure) => {
                    let message = format!("plugin `{}` failed on the file: {failure}", entry.name);
                    return Err(Grounds::of_host(reason::PLUGIN_FAILURE, message));
                }
            };
            if let Some(exceptions) = exceptions.as_deref_mut() {
                exceptions::apply(exceptions, &entry.name, subject.payload(), &mut [], &mut findings).await;
            }
            let hiding = findings.into_iter().filter(|finding| finding.remedy >= Remedy::Redact);
            let is_secret = plugin.ready().masks;
            spans.extend(hiding.map(|finding| Span {
                range: finding.span,
                marker: finding.replacement,
                is_secret,
            }));
        }
        scrubbed.reveal_spans(&mut spans);
        spans.extend(echoes);
        Ok(Masked::new(text, spans))
    }
}
