//! One JSON-RPC message, kept as the bytes that it arrived in.

use std::borrow::Cow;
use std::sync::Arc;

use bytes::Bytes;
use serde_json::{Value, json};
use wardpost_model::json::{Edit, Json, JsonError, Kind, Limits, Node, Position, quote};

use crate::id::MAX_ID_BYTES;
use crate::id_scanner::IdScanner;
use crate::invalid_message::InvalidMessage;
use crate::protocol::{code, meta};

const ENVELOPE_KEYS: [&str; 6] = ["jsonrpc", "id", "method", "params", "result", "error"];
const PARAMS_KEYS: [&str; 8] =
    ["name", "arguments", "uri", "_meta", "taskId", "requestId", "requestState", "inputResponses"];

/// The kind of a JSON-RPC message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It has a method and an id.
    Request,
    /// It has a method and no id.
    Notification,
    /// It has a result or an error.
    Response,
}

/// A JSON-RPC message that every parser reads the same way. Clones share it.
#[derive(Clone, Debug)]
pub struct Message {
    json: Json,
    role: Role,
    id: Option<Position>,
    method: Option<Position>,
}

/// A message's text alone, for keeping a long time: the index of a [`Message`] can take six times as much memory.
#[derive(Clone, Debug)]
pub struct StoredMessage(Arc<str>);

impl StoredMessage {
    /// The message again.
    pub fn parse(&self) -> Result<Message, InvalidMessage> {
        Message::parse(self.0.as_bytes(), Limits::NONE)
    }
}

impl InvalidMessage {
    /// The error response that tells the sender.
    pub fn to_response(&self) -> Message {
        Message::error(self.id.as_deref().unwrap_or("null"), self.code, &self.reason, None)
    }
}

impl Message {
    /// Checks bytes from a peer, without copying them if they are a `Vec`.
    pub fn parse(bytes: impl Into<Vec<u8>>, limits: Limits) -> Result<Self, InvalidMessage> {
        let json = Json::parse_or_return(bytes.into(), limits)
            .map_err(|(error, bytes)| InvalidMessage::unreadable(error, IdScanner::of(&bytes)))?;
        match role_of(json.root()) {
            Ok(role) => Ok(Self::new(json, role)),
            Err(reason) => Err(InvalidMessage::invalid(reason, IdScanner::of(json.as_ref()))),
        }
    }

    fn new(json: Json, role: Role) -> Self {
        let [id, method] = ["id", "method"].map(|key| json.root().get(key).map(Node::position));
        Self { json, role, id, method }
    }

    /// A request of Wardpost's own.
    pub fn request(id: &str, method: &str, params: &Value) -> Self {
        let value = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        Self::new(Json::from_value(&value), Role::Request)
    }

    /// A notification of Wardpost's own. `params` is JSON text.
    pub fn notification(method: &str, params: &str) -> Self {
        Self::own(Role::Notification, &format!(r#""method":{},"params":{params}"#, quote(method)))
    }

    /// A successful response. `id` and `result` are JSON text.
    pub fn result(id: &str, result: &str) -> Self {
        Self::own(Role::Response, &format!(r#""id":{id},"result":{result}"#))
    }

    /// An error response. `id` is JSON text.
    pub fn error(id: &str, code: i32, message: &str, data: Option<Value>) -> Self {
        let mut error = json!({"code": code, "message": message});
        if let Some(data) = data {
            error["data"] = data;
        }
        Self::own(Role::Response, &format!(r#""id":{id},"error":{error}"#))
    }

    fn own(role: Role, members: &str) -> Self {
        match Json::parse(format!(r#"{{"jsonrpc":"2.0",{members}}}"#), Limits::NONE) {
            Ok(json) => Self::new(json, role),
            Err(error) => Self::error("null", code::INTERNAL_ERROR, &error.to_string(), None),
        }
    }

    /// This message as `json` has it, which must be an edit that left the envelope's keys alone.
    pub fn rewritten(&self, json: Json) -> Self {
        if json.is_same(&self.json) { Self { json, ..*self } } else { Self::new(json, self.role) }
    }

    /// This message after `change`, which is given the root.
    pub fn edited(&self, change: impl for<'a> FnOnce(&mut Edit<'a>, Node<'a>)) -> Result<Self, JsonError> {
        let mut edit = self.json.edit();
        change(&mut edit, self.json.root());
        edit.finish().map(|json| self.rewritten(json))
    }

    /// This message with the JSON text `raw` in the place of the value at `path`, if there is one.
    pub fn replacing(&self, path: &[&str], raw: &str) -> Result<Self, JsonError> {
        self.edited(|edit, root| {
            if let Some(old) = root.at(path).filter(|old| old.raw() != raw) {
                edit.replace(old, raw);
            }
        })
    }

    /// This message without those members of the object at `path` that are `unwanted`.
    pub fn removing(&self, path: &[&str], unwanted: impl Fn(&str) -> bool) -> Result<Self, JsonError> {
        self.edited(|edit, root| {
            if let Some(object) = root.at(path)
                && object.members().any(|(key, _)| unwanted(&key.as_str().unwrap_or_default()))
            {
                edit.retain(object, |key| !unwanted(key));
            }
        })
    }

    /// The whole message.
    pub fn json(&self) -> &Json {
        &self.json
    }

    /// A copy of the text, for keeping.
    pub fn to_stored(&self) -> StoredMessage {
        StoredMessage(self.json.as_str().into())
    }

    /// The text on one line. In valid JSON a line break can only be white space, and left there it would let a
    /// reader of lines find a second message inside the one that was judged.
    pub(crate) fn to_line(&self) -> Bytes {
        let bytes = self.json.as_str().as_bytes();
        if memchr::memchr2(b'\n', b'\r', bytes).is_none() {
            return self.json.to_bytes();
        }
        let on_one_line = |&byte| if matches!(byte, b'\n' | b'\r') { b' ' } else { byte };
        self.json.guarded(bytes.trim_ascii().iter().map(on_one_line).collect())
    }

    /// A response's result or its error, and failing both, the whole message.
    pub fn body(&self) -> Node<'_> {
        self.at(&["result"]).or_else(|| self.at(&["error"])).unwrap_or(self.json.root())
    }

    /// Whether it is a request, a notification or a response.
    pub fn role(&self) -> Role {
        self.role
    }

    /// The value reached from the envelope by these keys.
    pub fn at(&self, path: &[&str]) -> Option<Node<'_>> {
        self.json.root().at(path)
    }

    /// The decoded string reached from the envelope by these keys.
    pub fn text(&self, path: &[&str]) -> Option<Cow<'_, str>> {
        self.at(path)?.as_str()
    }

    /// The JSON text of the id: `null` if there is none.
    pub fn id(&self) -> &str {
        self.id.map_or("null", |id| self.json.node(id).raw())
    }

    /// The method: empty for a response.
    pub fn method(&self) -> Cow<'_, str> {
        self.method.and_then(|method| self.json.node(method).as_str()).unwrap_or_default()
    }

    /// One entry of `params._meta`.
    pub fn meta(&self, key: &str) -> Option<Node<'_>> {
        self.at(&["params", "_meta", key])
    }

    /// Whether this request describes itself, as from 2026-07-28.
    pub fn is_modern(&self) -> bool {
        self.meta(meta::VERSION).is_some()
    }

    /// The code, if this is an error response.
    pub fn error_code(&self) -> Option<i32> {
        self.at(&["error", "code"])?.raw().parse().ok()
    }
}

fn role_of(root: Node<'_>) -> Result<Role, String> {
    match root.kind() {
        Kind::Object => {}
        Kind::Array => return Err("a JSON-RPC batch is not accepted; send each message by itself".into()),
        _ => return Err("a JSON-RPC message must be an object".into()),
    }
    let [version, id, method, params, result, error] = reserved_members(root, &ENVELOPE_KEYS)?;
    if version.and_then(Node::as_str).as_deref() != Some("2.0") {
        return Err("the message's jsonrpc member must be the string 2.0".into());
    }
    let usable =
        |id: Node<'_>| matches!(id.kind(), Kind::String | Kind::Number) && id.raw().len() <= MAX_ID_BYTES;
    match (method, result, error) {
        (None, Some(_), None) | (None, None, Some(_)) => Ok(Role::Response),
        (Some(method), None, None) if method.kind() == Kind::String => {
            if let Some(params) = params {
                if !matches!(params.kind(), Kind::Object | Kind::Null) {
                    return Err("the message's params must be an object".into());
                }
                reserved_members(params, &PARAMS_KEYS)?;
            }
            match id {
                None => Ok(Role::Notification),
                Some(id) if usable(id) => Ok(Role::Request),
                Some(_) => Err(format!("an id must be a string or number of at most {MAX_ID_BYTES} bytes")),
            }
        }
        _ => Err("a message must have exactly one of a method name, a result and an error".into()),
    }
}

/// The values of the `reserved` keys of `object`. A key that differs from one only by letter case is refused:
/// Go's JSON decoder matches keys without regard to case, so it could act on a member that was never judged.
fn reserved_members<'a, const N: usize>(
    object: Node<'a>,
    reserved: &[&str; N],
) -> Result<[Option<Node<'a>>; N], String> {
    let fold = |letter: char| match letter {
        '\u{17f}' => 's',
        '\u{212a}' => 'k',
        '\u{130}' | '\u{131}' => 'i',
        _ => letter.to_ascii_lowercase(),
    };
    let mut values = [None; N];
    for (key, value) in object.members() {
        let key = key.as_str().unwrap_or_default();
        if let Some(index) = reserved.iter().position(|name| *name == key) {
            values[index] = Some(value);
        } else if let Some(name) =
            reserved.iter().find(|name| key.chars().map(fold).eq(name.chars().map(fold)))
        {
            return Err(format!(
                "the message has a key that differs from {name} only by letter case: {key:?}"
            ));
        }
    }
    Ok(values)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Message, InvalidMessage> {
        Message::parse(text.as_bytes(), Limits::default())
    }

    #[test]
    fn refuses_what_parsers_could_read_differently() {
        for (members, cause) in [
            (r#""method":"ping","Method":"tools/call""#, "letter case"),
            (r#""method":"tools/call","params":{"name":"a","NAME":"b"}"#, "letter case"),
            (r#""method":"tools/call","params":{"argument\u017f":{}}"#, "letter case"),
            (r#""method":"ping","\u006dethod":"tools/call""#, "duplicate"),
            (r#""method":"tools/call","params":["a",{}]"#, "params must be an object"),
            (r#""method":"tools/call","result":{}"#, "exactly one"),
        ] {
            let invalid = parse(&format!(r#"{{"jsonrpc":"2.0",{members},"id":"7"}}"#)).unwrap_err();
            assert!(invalid.reason.contains(cause), "{members}: {invalid}");
            assert_eq!((invalid.code, invalid.id.as_deref()), (code::INVALID_REQUEST, Some(r#""7""#)));
        }
        assert!(parse(r#"[{"jsonrpc":"2.0","method":"ping","id":1}]"#).unwrap_err().reason.contains("batch"));
        assert_eq!(parse("{nope").unwrap_err().code, code::PARSE_ERROR);
    }

    #[test]
    fn an_edit_keeps_every_other_byte() {
        let text = r#"{ "id" : 0, "jsonrpc":"2.0","result":{"n":9007199254740993,"x":1.10} }"#;
        let edited = parse(text).unwrap().replacing(&["id"], r#""0""#).unwrap();
        assert_eq!(edited.json().as_str(), text.replace(": 0,", r#": "0","#));
    }

    #[test]
    fn a_failure_does_not_quote_the_upstream() {
        let invalid = parse(r#"{"jsonrpc":"2.0","id":1,"result":{"obey me":1,"obey me":2}}"#).unwrap_err();
        let sentence = crate::UpstreamError::from(invalid).to_string();
        assert!(sentence.contains("duplicate key") && !sentence.contains("obey"), "{sentence}");
    }
}
