//! The announcement of a new request for approval, in the form that each chat service accepts.

use http::Uri;
use serde_json::{Value, json};
use wardpost_model::{Person, cut};
use wardpost_store::{Approval, HeldCall};

/// Longer than any real tool's name.
const NAME_BYTES: usize = 128;

/// It looks like a full stop, and makes no host name, which some services link even inside code.
const ONE_DOT_LEADER: &str = "\u{2024}";

/// What is behind a webhook's URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Receiver {
    Slack,
    /// Refuses a member that it does not know.
    GoogleChat,
    /// Wants `content`.
    Discord,
    /// Wants an Adaptive Card. The same URLs may lead to any other flow, which reads the usual members.
    Teams,
    /// A program, or a service such as Mattermost, which shows `text` and links nothing inside code.
    Other,
}

impl Receiver {
    /// Knows a service by its host, or by a path that only it has.
    pub(crate) fn at(url: &str) -> Self {
        let url: Uri = url.parse().unwrap_or_default();
        let host = format!(".{}", url.host().unwrap_or_default().to_ascii_lowercase());
        let is_in = |domains: &[&str]| domains.iter().any(|domain| host.ends_with(domain));
        let is_discord = is_in(&[".discord.com", ".discordapp.com"]);
        match url.path().trim_matches('/').split('/').collect::<Vec<_>>().as_slice() {
            [.., "slack"] if is_discord => Self::Slack,
            _ if is_discord => Self::Discord,
            _ if is_in(&[".hooks.slack.com", ".hooks.slack-gov.com"]) => Self::Slack,
            ["v1", "spaces", _, "messages"] => Self::GoogleChat,
            ["webhookb2", ..] | [.., "triggers", "manual", "paths", "invoke"] => Self::Teams,
            _ => Self::Other,
        }
    }

    /// The bodies to try, in order. None has the call's arguments: they may be the very data that the hold keeps from leaving.
    pub(crate) fn bodies(self, request: &Approval) -> Vec<String> {
        let Approval { id, expires, call: HeldCall { agent, person, tool, holds, .. }, .. } = request;
        let caller = match person {
            None => inert(agent),
            Some(person) if person.id() == *agent => inert_person(person),
            Some(person) => format!("{} for {}", inert(agent), inert_person(person)),
        };
        let line = |dot: &str| {
            let [tool, caller] = [&inert(tool), &caller].map(|name| name.replace('.', dot));
            format!(
                "Wardpost is holding a call of {tool} by {caller} as request {id}. To see it and decide, run `wardpost approvals list`."
            )
        };
        let holds: Vec<Value> =
            holds.iter().map(|hold| json!({ "plugin": hold.plugin, "rule": hold.rule })).collect();
        let whole = |text: &str| {
            let mut body = json!({ "text": text, "id": id, "agent": agent, "tool": tool, "holds": holds, "expires": expires });
            if let Some(Person { sub, name, .. }) = person {
                body["person"] = json!({ "sub": sub, "name": name });
            }
            body
        };
        let text = line(ONE_DOT_LEADER);
        let (bare, discord) =
            (json!({ "text": text }), json!({ "content": text, "allowed_mentions": {"parse": []} }));
        let bodies = match self {
            Self::Slack => vec![whole(&text), bare],
            Self::GoogleChat => vec![bare],
            Self::Discord => vec![discord],
            Self::Teams => vec![with_card(whole(&text), &text)],
            // A relay may hide a service that is strict.
            Self::Other => vec![whole(&line(".")), bare, discord],
        };
        bodies.iter().map(Value::to_string).collect()
    }
}

/// Unlike a `TextBlock`, a `TextRun` is not read as Markdown.
fn with_card(mut body: Value, text: &str) -> Value {
    let block = json!({"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": text}]});
    let card = json!({
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": [block],
    });
    body["type"] = "message".into();
    body["attachments"] = json!([{"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": null, "content": card}]);
    body
}

/// A person may choose their name, so it is kept [inert] too.
fn inert_person(Person { sub, name, .. }: &Person) -> String {
    let name = name.replace(|letter: char| !letter.is_alphanumeric() && !" _-.".contains(letter), "?");
    format!("`{name}` (person {})", inert(sub))
}

/// An agent chooses the tool's name, which must not become a link, a mention or markup in anyone's chat.
fn inert(name: &str) -> String {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "_-./".contains(character);
    format!("`{}`", cut(name, NAME_BYTES).replace(|character| !is_plain(character), "?"))
}

#[cfg(test)]
mod tests {
    use super::Receiver;

    #[test]
    fn a_service_is_known_by_its_url() {
        for (url, receiver) in [
            ("https://hooks.slack.com/services/T0/B0/key", Receiver::Slack),
            ("https://chat.googleapis.com/v1/spaces/AAA/messages?key=k&token=t", Receiver::GoogleChat),
            ("https://ptb.Discord.com/api/v10/webhooks/1/key?wait=true", Receiver::Discord),
            ("https://discord.com/api/webhooks/1/key/slack", Receiver::Slack),
            ("https://corp.webhook.office.com/webhookb2/a@b/IncomingWebhook/c/d", Receiver::Teams),
            (
                "https://prod-1.westeurope.logic.azure.com:443/workflows/a/triggers/manual/paths/invoke?sig=s",
                Receiver::Teams,
            ),
            ("https://chat.example.com/hooks/key", Receiver::Other),
            ("https://notdiscord.com/api/webhooks/1/key", Receiver::Other),
        ] {
            assert_eq!(Receiver::at(url), receiver, "{url}");
        }
    }
}
