//! Turns XML into the tree that JSON makes: elements by their local names, attributes after an `@`.

use encoding_rs::{Encoding, UTF_8};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use serde_json::{Map, Value};

use crate::tools::fields::{TEXT, decode, quote};

/// The limit on nesting. A signed alert inside a feed is about ten deep.
const MAX_DEPTH: usize = 64;

#[derive(Default)]
struct Element {
    name: String,
    members: Map<String, Value>,
    text: String,
}

pub(super) fn tree(bytes: &[u8]) -> Result<Value, String> {
    let text = decode(bytes, declared(bytes).unwrap_or(UTF_8))?;
    let mut reader = Reader::from_str(&text);
    reader.config_mut().expand_empty_elements = true;
    elements(&mut reader).map_err(|cause| {
        let line = text.bytes().take(reader.buffer_position() as usize).filter(|it| *it == b'\n').count() + 1;
        format!("its XML cannot be read at line {line}: {}", quote(&cause.to_string()))
    })
}

fn declared(bytes: &[u8]) -> Option<&'static Encoding> {
    match Reader::from_reader(bytes.trim_ascii_start()).read_event().ok()? {
        // What could be read as ASCII this far is not UTF-16, whatever it says.
        Event::Decl(declaration) => declaration.encoder().map(Encoding::output_encoding),
        _ => None,
    }
}

fn elements(reader: &mut Reader<&[u8]>) -> Result<Value, Box<dyn std::error::Error>> {
    let (mut open, mut around) = (Element::default(), Vec::new());
    loop {
        match reader.read_event()? {
            Event::Start(_) if around.len() == MAX_DEPTH => Err(format!("it is more than {MAX_DEPTH} deep"))?,
            Event::Start(tag) => around.push(std::mem::replace(&mut open, Element::new(&tag)?)),
            Event::End(_) => {
                let closed = std::mem::replace(&mut open, around.pop().ok_or("an end tag has no start")?);
                open.add_child(closed);
            }
            Event::Text(text) => open.text += &text.xml10_content(),
            Event::CData(text) => open.text += &text.xml10_content(),
            Event::GeneralRef(name) => {
                open.text += &quick_xml::escape::unescape(&format!("&{};", name.xml10_content()))?;
            }
            Event::Eof if around.is_empty() => return Ok(open.members.into()),
            Event::Eof => Err("it is cut short")?,
            _ => {}
        }
    }
}

impl Element {
    fn new(tag: &BytesStart) -> Result<Self, quick_xml::Error> {
        let mut members = Map::new();
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute?;
            if attribute.key.as_namespace_binding().is_none() {
                let value = attribute.normalized_value(XmlVersion::Implicit1_0)?;
                members.insert(format!("@{}", attribute.key.local_name().into_inner()), value.into());
            }
        }
        Ok(Self { name: tag.local_name().into_inner().into(), members, text: String::new() })
    }

    fn add_child(&mut self, Self { name, mut members, text }: Self) {
        let mut child = Value::from(text.trim());
        if !members.is_empty() {
            members.insert(TEXT.into(), child);
            child = members.into();
        }
        match self.members.entry(name).or_insert(Value::Null) {
            absent @ Value::Null => *absent = child,
            Value::Array(siblings) => siblings.push(child),
            only => *only = vec![only.take(), child].into(),
        }
    }
}
