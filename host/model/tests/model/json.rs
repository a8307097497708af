//! Indexing and editing agree with serde_json, and leave other bytes alone.

use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};
use wardpost_model::json::{Json, JsonError, Kind, Limits, Node};

use crate::documents::{document, parse, places, seeded, text, value, value_of};

/// The value as the index alone describes it.
fn rebuilt(node: Node<'_>) -> Value {
    match node.kind() {
        Kind::Null => Value::Null,
        Kind::Bool => (node.raw() == "true").into(),
        Kind::Number => Value::Number(node.raw().parse().unwrap()),
        Kind::String => node.as_str().unwrap().into(),
        Kind::Array => node.items().map(rebuilt).collect(),
        Kind::Object => node.members().map(|(key, value)| (key.as_str().unwrap(), rebuilt(value))).collect(),
    }
}

/// In the order of [`places`].
fn nodes(node: Node<'_>) -> Vec<Node<'_>> {
    let children = node.items().chain(node.members().map(|(_, value)| value));
    std::iter::once(node).chain(children.flat_map(nodes)).collect()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_index_describes_the_value((value, text) in document()) {
        let json = parse(&text);
        prop_assert_eq!(json.as_str(), &text);
        prop_assert_eq!(rebuilt(json.root()).to_string(), value.to_string());
        for (node, (_, expected)) in nodes(json.root()).into_iter().zip(places(&value)) {
            prop_assert_eq!(&value_of(node.raw()), expected);
            for (key, member) in expected.as_object().into_iter().flatten() {
                prop_assert_eq!(&rebuilt(node.get(key).unwrap()), member);
            }
        }
    }

    #[test]
    fn damaged_text_is_refused_or_read_as_serde_reads_it(
        (_, text) in document(),
        at: Index,
        byte in prop::sample::select(b"\"\\{}[],:0e- \xff".to_vec()),
    ) {
        let mut bytes = text.into_bytes();
        *at.get_mut(&mut bytes) = byte;
        match (Json::parse(bytes.clone(), Limits::default()), serde_json::from_slice::<Value>(&bytes)) {
            (Ok(json), Ok(value)) => prop_assert_eq!(rebuilt(json.root()), value),
            (Err(JsonError::DuplicateKey(_)), Ok(_)) | (Err(_), Err(_)) => {}
            (Err(error), Ok(_)) => prop_assert!(false, "refused valid JSON: {error}"),
            // The grammar allows these, though a `Value` cannot hold them.
            (Ok(_), Err(error)) => {
                let error = error.to_string();
                prop_assert!(["surrogate", "end of hex escape", "out of range"].iter().any(|cause| error.contains(cause)), "{error}");
            }
        }
    }

    #[test]
    fn a_replacement_changes_only_its_own_bytes((old, text) in document(), at: Index, new in value()) {
        let json = parse(&text);
        let node = *at.get(&nodes(json.root()));
        let edited = json.edit().replace(node, new.to_string()).finish().unwrap();
        let mut spliced = text.clone();
        spliced.replace_range(node.range(), &new.to_string());
        prop_assert_eq!(edited.as_str(), spliced);
        let mut expected = old.clone();
        *expected.pointer_mut(&at.get(&places(&old)).0).unwrap() = new;
        prop_assert_eq!(rebuilt(edited.root()), expected);
    }

    #[test]
    fn of_many_replacements_the_outermost_win((old, text) in document(), at: [Index; 3]) {
        let json = parse(&text);
        let (nodes, places) = (nodes(json.root()), places(&old));
        let mut edit = json.edit();
        let mut expected = old.clone();
        for index in at.map(|at| at.index(nodes.len())) {
            edit.replace(nodes[index], index.to_string());
            if let Some(place) = expected.pointer_mut(&places[index].0) {
                *place = index.into();
            }
        }
        prop_assert_eq!(&value_of(&edit.finish_text()), &expected);
        let edited = edit.finish().unwrap();
        let ranges = |json: &Json| self::nodes(json.root()).into_iter().map(Node::range).collect::<Vec<_>>();
        prop_assert_eq!(ranges(&edited), ranges(&parse(edited.as_str())));
    }

    #[test]
    fn members_are_set_in_place_or_at_the_end(
        (old, text) in document(),
        members in prop::collection::btree_map(text(), value(), 1..4),
    ) {
        let json = parse(&text);
        let objects = nodes(json.root()).into_iter().zip(places(&old)).filter(|(_, (_, old))| old.is_object());
        for (node, (pointer, _)) in objects {
            let mut edit = json.edit();
            let mut expected = old.clone();
            for (key, value) in &members {
                edit.set(node, key, &value.to_string());
                expected.pointer_mut(&pointer).unwrap()[key] = value.clone();
            }
            prop_assert_eq!(rebuilt(edit.finish().unwrap().root()).to_string(), expected.to_string());
        }
    }

    #[test]
    fn retaining_keeps_the_chosen_members_in_order((mut value, text) in document()) {
        let json = parse(&text);
        if let Some(members) = value.as_object_mut() {
            members.retain(|key, _| key.len() % 2 == 0);
            let edited = json.edit().retain(json.root(), |key| key.len() % 2 == 0).finish().unwrap();
            prop_assert_eq!(rebuilt(edited.root()).to_string(), value.to_string());
        }
    }
}

#[test]
fn duplicate_keys_are_refused_however_they_are_spelled() {
    for text in [r#"{"a":1,"a":1}"#, r#"{"a":1,"\u0061":2}"#, r#"[{"x":{"a":{"b":1},"c":[],"a":0}}]"#] {
        assert_eq!(Json::parse(text, Limits::default()).unwrap_err(), JsonError::DuplicateKey("a".into()));
    }
    assert_eq!(rebuilt(parse(r#"{"a":{"a":"a"},"A":"a"}"#).root()), json!({"a": {"a": "a"}, "A": "a"}));
}

#[test]
fn a_duplicate_is_found_among_any_number_of_keys() {
    for count in 1..20 {
        let members: String = (0..count).map(|key| format!(r#""{key}":{{"a":[]}},"#)).collect();
        assert!(Json::parse(format!(r#"{{{members}"x":0}}"#), Limits::default()).is_ok());
        let error = Json::parse(format!(r#"{{{members}"0":0}}"#), Limits::default()).unwrap_err();
        assert_eq!(error, JsonError::DuplicateKey("0".into()));
    }
}

#[test]
fn an_edit_cannot_bring_in_what_parsing_would_refuse() {
    let json = parse(r#"{"a":1,"b" :2}"#);
    let (key, value) = json.root().members().last().unwrap();
    for (node, raw) in [(key, r#""a""#), (value, r#"2,"a":3"#), (value, r#" {"c":1,"c":2}"#)] {
        assert!(matches!(json.edit().replace(node, raw).finish(), Err(JsonError::DuplicateKey(_))), "{raw}");
    }
    assert!(matches!(json.edit().replace(value, "\"").finish(), Err(JsonError::Malformed(_))));
}

#[test]
fn limits_admit_exactly_what_they_state() {
    let limits = Limits { bytes: 10, depth: 2 };
    assert!(Json::parse(r#"[["[[[["]]"#, limits).is_ok());
    assert_eq!(Json::parse(r#"[["[[[[["]]"#, limits).unwrap_err(), JsonError::TooLarge(10));
    assert_eq!(Json::parse("[[{}]]", limits).unwrap_err(), JsonError::TooDeep(2));
    let abyss = "[".repeat(1_000_000) + &"]".repeat(1_000_000);
    assert_eq!(Json::parse(abyss, Limits::default()).unwrap_err(), JsonError::TooDeep(128));
}

#[test]
fn what_is_not_one_json_text_is_refused() {
    assert_eq!(Json::parse(b"\"a\xff\"", Limits::default()).unwrap_err(), JsonError::NotUtf8(2));
    for text in ["", "{} {}", "[1,]", "\u{feff}{}", "\"\n\"", "NaN", "01"] {
        assert!(matches!(Json::parse(text, Limits::default()), Err(JsonError::Malformed(_))), "{text:?}");
    }
}

#[test]
fn numbers_keep_their_spelling_through_an_edit() {
    let json = parse(r#"{"big":123456789012345678901234567890, "odd":1.50E+0,"s":""}"#);
    let edited = json.edit().set(json.root(), "s", "null").finish_text();
    assert_eq!(edited, r#"{"big":123456789012345678901234567890, "odd":1.50E+0,"s":null}"#);
}

#[test]
fn the_first_value_set_for_a_key_stands_whether_or_not_the_key_is_new() {
    for text in ["{}", r#"{"a":0}"#] {
        let json = parse(text);
        assert_eq!(
            json.edit().set(json.root(), "a", "1").set(json.root(), "a", "2").finish_text(),
            r#"{"a":1}"#
        );
    }
}

#[test]
fn half_a_surrogate_pair_does_not_hide_the_text_around_it() {
    for text in [r#""a\ud83d\u0062""#, r#""a\ude00b""#, r#""a\ud83db""#] {
        let decoded = parse(text).root().as_str().unwrap().into_owned();
        assert!(decoded.contains('\u{fffd}') && decoded.replace('\u{fffd}', "") == "ab", "{decoded:?}");
    }
}
