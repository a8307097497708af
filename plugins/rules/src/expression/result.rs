//! The variable `result`. What an MCP server wraps in `content` is unwrapped, so that `result.balance` means the same
//! on every frontend.

use std::borrow::Cow;

use cel::common::types::{CelBool, CelMap, CelMapKey};
use cel::common::value::Val;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::json::{Converter, Fields, Selection, string};
use crate::members::Members;

const STRUCTURED: &str = "structuredContent";

/// One item of an MCP result's `content`.
#[derive(Deserialize)]
struct Block<'a> {
    #[serde(rename = "type")]
    kind: String,
    #[serde(borrow)]
    text: Option<&'a RawValue>,
    #[serde(borrow)]
    resource: Option<Resource<'a>>,
}

#[derive(Deserialize)]
struct Resource<'a> {
    #[serde(borrow)]
    text: Option<&'a RawValue>,
}

/// The result of an MCP tool.
struct ToolResult<'a> {
    members: Members<&'a RawValue>,
    blocks: Vec<Block<'a>>,
}

impl<'a> ToolResult<'a> {
    fn parse(json: &'a RawValue) -> Option<Self> {
        #[derive(Deserialize)]
        struct Content<'a> {
            #[serde(borrow)]
            content: Vec<Block<'a>>,
        }
        let Content { content: blocks } = parse(json)?;
        Some(Self { members: parse(json)?, blocks })
    }

    /// The text of all its blocks, with a line break between them.
    fn text(&self) -> String {
        let texts =
            self.blocks.iter().filter_map(|block| block.text.or_else(|| block.resource.as_ref()?.text));
        Vec::from_iter(texts.map(|json| parse(json).unwrap_or_else(|| json.get().to_owned()))).join("\n")
    }

    /// Its own fields, and then those of its structured content and of the JSON in its text. The first of a name wins,
    /// so that no data can stand in for `text` or `isError`.
    fn fields(&self, selection: &Selection) -> Result<Fields, String> {
        let converter = Converter::new("result");
        let mut fields = converter.fields(self.members.iter(), selection)?;
        fields.entry("isError".into()).or_insert_with(|| Box::new(CelBool::from(false)));
        if selection.field("text").is_some() {
            fields.insert("text".into(), string(self.text()));
        }
        if !selection.goes_beyond(|name| has(&fields, name)) {
            return Ok(fields);
        }
        let text = self.text();
        let in_text = serde_json::from_str::<&RawValue>(&text).ok();
        let structured = self.members.get(STRUCTURED).filter(|json| json.get() != "null");
        if let (None, Some(json), Some(inner)) = (structured, in_text, selection.field(STRUCTURED)) {
            fields.insert(STRUCTURED.into(), converter.value(json, inner)?);
        }
        for members in [structured, in_text].into_iter().flatten().filter_map(parse::<Members<&RawValue>>) {
            let added = members.iter().filter(|(name, _)| !has(&fields, name));
            let added = converter.fields(added, selection)?;
            fields.extend(added);
        }
        Ok(fields)
    }
}

fn has(fields: &Fields, name: &str) -> bool {
    fields.contains_key(&CelMapKey::from(name.to_owned()))
}

fn parse<'a, T: Deserialize<'a>>(json: &'a RawValue) -> Option<T> {
    serde_json::from_str(json.get()).ok()
}

/// A hook reports an MCP tool's result as the bare list of its blocks. This puts `content` back around that.
fn with_envelope(json: &RawValue) -> Cow<'_, RawValue> {
    let is_text = |block: &Block| block.kind == "text" && block.text.is_some();
    let is_content = parse::<Vec<Block>>(json).is_some_and(|blocks| blocks.iter().any(is_text));
    let wrapped = is_content.then(|| RawValue::from_string(format!(r#"{{"content":{json}}}"#)).ok());
    wrapped.flatten().map_or(Cow::Borrowed(json), Cow::Owned)
}

/// The parts of the result `json` that are in `selection`.
pub(super) fn value(json: &RawValue, selection: &Selection) -> Result<Box<dyn Val>, String> {
    if let Some(result) = ToolResult::parse(&with_envelope(json)) {
        return Ok(Box::new(CelMap::from(result.fields(selection)?)));
    }
    // A string whose fields are read may hold JSON.
    let text = selection.names().next().and_then(|_| parse::<String>(json));
    let in_text = text.as_deref().and_then(|text| serde_json::from_str::<&RawValue>(text).ok());
    Converter::new("result").value(in_text.unwrap_or(json), selection)
}

/// What `result.contains(…)` and the like search: a string itself, or the text of an MCP result.
pub(super) fn text(json: &RawValue) -> Result<Box<dyn Val>, String> {
    let text = parse::<String>(json).or_else(|| Some(ToolResult::parse(&with_envelope(json))?.text()));
    text.map(string).ok_or_else(|| "`result` is neither a string nor the content of an MCP tool".into())
}
