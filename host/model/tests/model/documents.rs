//! Seeded random JSON, and the many ways in which one value can be spelled.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;
use wardpost_model::json::{Json, Limits};

pub(crate) fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

pub(crate) fn parse(text: &str) -> Json {
    Json::parse(text, Limits::default()).unwrap()
}

pub(crate) fn value_of(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

/// Rich in the characters that an indexer could take for structure.
pub(crate) fn text() -> impl Strategy<Value = String> {
    let characters: Vec<char> = "ab_\"\\\\/~{}[],: \n\0é€😀".chars().collect();
    prop::collection::vec(prop::sample::select(characters), 0..6).prop_map(String::from_iter)
}

pub(crate) fn value() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        1 => Just(Value::Null),
        1 => any::<bool>().prop_map(Value::from),
        1 => any::<i64>().prop_map(Value::from),
        1 => any::<i16>().prop_map(|eighths| Value::from(f64::from(eighths) / 8.0)),
        4 => text().prop_map(Value::from),
        2 => prop::sample::select(vec!["long é ", "other \" "]).prop_map(|word| word.repeat(20).into()),
    ];
    scalar.prop_recursive(4, 40, 5, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
            prop::collection::vec((text(), inner), 0..5).prop_map(Value::from_iter),
        ]
    })
}

/// A value, and a text for it with arbitrary spacing and escapes.
pub(crate) fn document() -> impl Strategy<Value = (Value, String)> {
    (value(), prop::collection::vec(0..6_usize, 1..12)).prop_map(|(value, choices)| {
        let text = spell(&value, &mut choices.into_iter().cycle());
        (value, text)
    })
}

fn spell(value: &Value, choices: &mut impl Iterator<Item = usize>) -> String {
    let space = ["", "", " ", "\t", "\r\n", "\n  "][choices.next().unwrap()];
    let body = match value {
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(|item| spell(item, choices)).collect();
            format!("[{}{space}]", items.join(","))
        }
        Value::Object(members) => {
            let members: Vec<_> = members
                .iter()
                .map(|(key, value)| {
                    format!("{}:{}", spell(&key.as_str().into(), choices), spell(value, choices))
                })
                .collect();
            format!("{{{}{space}}}", members.join(","))
        }
        Value::String(text) if choices.next() == Some(0) => {
            format!("\"{}\"", text.encode_utf16().map(|unit| format!("\\u{unit:04X}")).collect::<String>())
        }
        scalar => scalar.to_string(),
    };
    format!("{space}{body}{space}")
}

/// Every value inside `value`, itself first, with its JSON Pointer.
pub(crate) fn places(value: &Value) -> Vec<(String, &Value)> {
    let children: Vec<(String, &Value)> = match value {
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
        }
        Value::Object(members) => {
            members.iter().map(|(key, value)| (key.replace('~', "~0").replace('/', "~1"), value)).collect()
        }
        _ => Vec::new(),
    };
    let inner = children.into_iter().flat_map(|(step, child)| {
        places(child).into_iter().map(move |(rest, value)| (format!("/{step}{rest}"), value))
    });
    std::iter::once((String::new(), value)).chain(inner).collect()
}
