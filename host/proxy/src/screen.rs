//! Has the engine judge the messages that are not calls or their results, in either direction.

use serde_json::Value;
use wardpost_engine::{Caller, Screened};
use wardpost_mcp::{Message, outgoing, readable};
use wardpost_model::config::Config;
use wardpost_model::json::{JsonError, Node};
use wardpost_model::{Origin, Payload};
use wardpost_policy::{Policy, Target};

use crate::classify::NonCall;
use crate::error::ProxyError;
use crate::frontend::Frontend;
use crate::reply::{ClientBound, without_own_keys};

/// A client's message that is not a call, and may go to an upstream.
pub(crate) struct UpstreamBound(Message);

impl UpstreamBound {
    /// `message` as it is, if the operator has listed its method in the `pass_methods` of `upstream`.
    pub(crate) fn passed(message: &NonCall, config: &Config, upstream: &str) -> Option<Self> {
        let (method, settings) = (message.message().method(), config.upstreams.get(upstream)?);
        settings.pass_methods.iter().any(|passed| *passed == method).then(|| Self(message.message().clone()))
    }

    /// A response that Wardpost has made itself, for a server.
    pub(crate) fn own(response: ClientBound) -> Self {
        Self(response.into())
    }

    /// A request that Wardpost has made itself, with nothing of a client's in it.
    pub(crate) fn own_request(method: &str, params: &Value) -> Self {
        Self(Message::request("wardpost", method, params))
    }

    /// This message with Wardpost's own JSON text `raw` in the place of the value at `path`.
    pub(crate) fn replacing(&self, path: &[&str], raw: &str) -> Result<Self, JsonError> {
        self.0.replacing(path, raw).map(Self)
    }

    pub(crate) fn message(&self) -> &Message {
        &self.0
    }
}

/// Judges text for one caller under one policy.
#[derive(Clone, Copy)]
pub(crate) struct Screener<'a> {
    pub(crate) frontend: &'a Frontend,
    pub(crate) policy: &'a Policy,
    pub(crate) caller: &'a Caller,
}

impl Screener<'_> {
    /// An upstream's response to a request that is not a call.
    pub(crate) async fn response(
        self,
        target: &Target,
        origin: Origin,
        response: &Message,
    ) -> Result<ClientBound, ProxyError> {
        let response = without_own_keys(response)?;
        Ok(ClientBound::screened(&response, self.readable(target, origin, response.body()).await?).0)
    }

    /// A server's own request or notification.
    pub(crate) async fn server_message(
        self,
        target: &Target,
        message: &Message,
    ) -> Result<ClientBound, ProxyError> {
        match ClientBound::without_params(message) {
            Ok(message) => Ok(message),
            Err(text) => {
                Ok(ClientBound::screened(message, self.readable(target, Origin::Request, text).await?).0)
            }
        }
    }

    /// A client's message on its way to a server.
    pub(crate) async fn client_message(
        self,
        target: &Target,
        message: &NonCall,
    ) -> Result<UpstreamBound, ProxyError> {
        let message = message.message();
        let payload = outgoing::other(message, self.policy.config().limits)?;
        if payload.texts().len() == 0 {
            return Ok(UpstreamBound(message.clone()));
        }
        Ok(UpstreamBound(
            message.rewritten(self.payload(target, Origin::Request, payload).await?.into_parts().0),
        ))
    }

    /// The strings under `text` that a model may read.
    pub(crate) async fn readable(
        self,
        target: &Target,
        origin: Origin,
        text: Node<'_>,
    ) -> Result<Screened, ProxyError> {
        self.payload(target, origin, readable::payload(text, self.policy.config().limits)?).await
    }

    async fn payload(self, target: &Target, origin: Origin, text: Payload) -> Result<Screened, ProxyError> {
        let screened =
            self.frontend.engine().screen_text(self.policy, self.caller, target, origin, text).await;
        screened.map_err(|refusal| self.frontend.note_refusal(refusal))
    }
}
