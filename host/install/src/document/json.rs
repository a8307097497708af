//! JSON, with the comments and trailing commas that editors allow.

use std::collections::HashMap;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstLeafNode, CstNode, CstObject, CstRootNode};
use serde_json::{Map, Value};

use super::delta::{Delta, MemberEdit};

const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub(super) fn read(text: &str) -> Result<Value, String> {
    match jsonc_parser::parse_to_serde_value(text, &SYNTAX) {
        Ok(Value::Null) => Ok(Map::new().into()),
        Ok(object @ Value::Object(_)) => Ok(object),
        Ok(_) => Err("it is not a JSON object".to_owned()),
        Err(error) => Err(format!("line {} is not valid JSON: {}", error.line_display(), error.kind())),
    }
}

pub(super) fn edit(text: &str, delta: &Delta<'_>) -> Option<String> {
    let root = CstRootNode::parse(text, &SYNTAX).ok()?;
    apply(root.object_value_or_set().into(), delta)?;
    Some(root.to_string())
}

fn apply(node: CstNode, delta: &Delta<'_>) -> Option<()> {
    match delta {
        Delta::Replace(value) => replace(node, value)?,
        Delta::Object(edits) => edit_members(&node.as_object()?, edits)?,
        Delta::Array { changed, at, removed, inserted } => {
            let array = node.as_array()?;
            let items = array.elements();
            changed.iter().try_for_each(|(index, delta)| apply(items.get(*index)?.clone(), delta))?;
            let padding = || array.child_at_index(1).and_then(|node| node.as_whitespace());
            let was_padded = padding().is_some();
            items.into_iter().skip(*at).take(*removed).for_each(CstNode::remove);
            // The library leaves the space that followed a removed first item.
            if let Some(space) = padding().filter(|_| !was_padded) {
                space.set_value(String::new());
            }
            for (index, value) in (*at..).zip(*inserted) {
                drop_doubled_space(&array.insert(index, input(value)));
            }
        }
    }
    Some(())
}

fn edit_members(object: &CstObject, edits: &[MemberEdit<'_>]) -> Option<()> {
    // Of a key that is written twice, the last counts, as it does for the client.
    let members: HashMap<_, _> =
        object.properties().into_iter().filter_map(|member| Some((member.decoded_name()?, member))).collect();
    for edit in edits {
        match *edit {
            MemberEdit::Change(key, Delta::Replace(value)) => members.get(key)?.set_value(input(value)),
            MemberEdit::Change(key, ref delta) => apply(members.get(key)?.value()?, delta)?,
            MemberEdit::Rename { from, to, value } => {
                let member = members.get(from)?;
                member.name()?.as_string_lit()?.set_raw_value(Value::from(to).to_string());
                member.set_value(input(value));
            }
            MemberEdit::Remove(key) => members.get(key)?.clone().remove(),
            MemberEdit::Add { index, key, value } => drop(object.insert(index, key, input(value))),
        }
    }
    Some(())
}

/// The library puts a space after a new item's comma, even where there is one.
fn drop_doubled_space(item: &CstNode) {
    let mut following = item.next_siblings().skip(1).map(|node| node.as_whitespace());
    if let (Some(Some(added)), Some(Some(_))) = (following.next(), following.next()) {
        added.set_value(String::new());
    }
}

/// Of the items of an array, only strings and numbers are ever replaced.
fn replace(node: CstNode, value: &Value) -> Option<()> {
    match node {
        CstNode::Leaf(CstLeafNode::StringLit(text)) => text.replace_with(input(value)).map(drop),
        CstNode::Leaf(CstLeafNode::NumberLit(number)) => number.replace_with(input(value)).map(drop),
        _ => None,
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}
