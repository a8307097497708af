//! Edits the text of a configuration, and keeps all else in it as the user wrote it.

use toml_edit::{Array, Document, DocumentMut, Item, RawString, TableLike, Value};
use wardpost_policy::Holder;

use crate::error::LearnError;
use crate::grants::NewList;
use crate::rule::NamedRule;
use crate::text::{MARK, comment, quoted};

const PLUGIN_COMMENT: &str = "Rules proposed by `wardpost learn`. They have a plugin of their own, so that no `allow` among \
                              your other rules skips them. Edit them freely: learning again keeps them.";

/// `text` with no byte-order mark, and with Unix line endings.
pub(crate) fn plain(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

/// `text` with the line endings of `original`.
pub(crate) fn with_line_endings_of(original: &str, text: String) -> String {
    if original.contains("\r\n") { text.replace('\n', "\r\n") } else { text }
}

/// `text` with these `lists` in place of the present ones.
pub(crate) fn with_grants(text: &str, lists: &[NewList<'_>]) -> Result<String, LearnError> {
    let mut document: DocumentMut = text.parse()?;
    for list in lists {
        let (table, name) = match list.holder {
            Holder::Agent(id) => ("agents", id),
            Holder::Group(name) => ("groups", name),
        };
        let holder = document.get_mut(table).and_then(|table| table.as_table_like_mut()?.get_mut(name));
        if let Some(holder) = holder.and_then(Item::as_table_like_mut) {
            replace_list(holder, list)?;
        }
    }
    Ok(document.to_string())
}

fn replace_list(table: &mut dyn TableLike, new: &NewList<'_>) -> Result<(), LearnError> {
    let old = table.get(new.list.key()).and_then(Item::as_array);
    let mut lines: Vec<String> = old.map(users_comments).unwrap_or_default();
    if new.grants.is_empty() {
        if old.is_none_or(Array::is_empty) {
            return Ok(());
        }
        lines.push(match new.holder {
            Holder::Agent(_) => format!("{MARK} It needed no grant of its own."),
            Holder::Group(_) => format!("{MARK} Its members had no need in common."),
        });
    }
    lines.extend(new.grants.iter().map(|(spelling, grant)| {
        let is_implied = grant.evidence.count == 0 && grant.evidence.is_trusted;
        let grounds = if is_implied { "for delegated work".into() } else { grant.evidence.describe("call") };
        format!("{}, {MARK} {grounds}", quoted(spelling))
    }));
    let mut list: Value = format!("[\n  {}\n]", lines.join("\n  ")).parse()?;
    if let Some(old) = old {
        *list.decor_mut() = old.decor().clone();
    }
    *table.entry(new.list.key()).or_insert(Item::None) = Item::Value(list);
    Ok(())
}

/// The comments between the brackets of `list`, less those of an earlier `learn`.
fn users_comments(list: &Array) -> Vec<String> {
    let around = list.iter().flat_map(|entry| [entry.decor().prefix(), entry.decor().suffix()]);
    let gaps = around.flatten().chain([list.trailing()]).filter_map(RawString::as_str);
    let lines = gaps.flat_map(str::lines).map(str::trim);
    lines.filter(|line| line.starts_with('#') && !line.starts_with(MARK)).map(str::to_owned).collect()
}

/// `text` with one more plugin, the last, which has `rules`.
pub(crate) fn with_rules(text: String, plugin: &str, rules: &[NamedRule]) -> Result<String, LearnError> {
    if rules.is_empty() {
        return Ok(text);
    }
    let document = Document::parse(text.as_str())?;
    let mut edited = text.clone();
    if let Some((key, Item::Value(Value::Array(inline)))) = document.as_table().get_key_value("plugins")
        && let (Some(key), Some(span)) = (key.span(), inline.span())
    {
        // An array in brackets cannot be continued by a [[plugins]] table.
        if !inline.is_empty() || text.get(span.clone()).is_some_and(|written| written.contains('#')) {
            edited.insert_str(span.end - 1, &as_inline_table(plugin, rules));
            let last = inline.iter().last().and_then(Value::span).filter(|_| !inline.trailing_comma());
            last.into_iter().for_each(|last| edited.insert(last.end, ','));
            return Ok(edited);
        }
        edited.replace_range(key.start..span.end, "");
    }
    let (head, name) = (comment("#", PLUGIN_COMMENT), quoted(plugin));
    edited =
        format!("{}\n\n{head}[[plugins]]\nname = {name}\nsource = \"builtin:rules\"\n", edited.trim_end());
    for (comment, keys) in rules.iter().map(NamedRule::toml) {
        edited += &format!("\n{comment}[[plugins.settings.rule]]\n{}\n", keys.join("\n"));
    }
    Ok(edited)
}

fn as_inline_table(plugin: &str, rules: &[NamedRule]) -> String {
    let rules: String = rules
        .iter()
        .map(NamedRule::toml)
        .map(|(comment, keys)| format!("{comment}{{ {} }},\n", keys.join(", ")))
        .collect();
    let (head, name) = (comment("#", PLUGIN_COMMENT), quoted(plugin));
    format!("\n{head}{{ name = {name}, source = \"builtin:rules\", settings.rule = [\n{rules}] }},\n")
}

/// `text` under `heading`, which replaces that of an earlier `learn`. An editor's `#:schema` line stays first.
pub(crate) fn with_heading(text: &str, heading: &str) -> String {
    let (mut directives, mut kept) = (String::new(), String::new());
    let mut lines = text.split_inclusive('\n').peekable();
    while let Some(line) = lines.next_if(|line| line.starts_with('#') || line.trim().is_empty()) {
        if line.starts_with("#:") && kept.is_empty() {
            directives += line;
        } else if !line.starts_with(MARK) {
            kept += line;
        }
    }
    kept.extend(lines);
    format!("{directives}{heading}\n{}", kept.trim_start_matches('\n'))
}
