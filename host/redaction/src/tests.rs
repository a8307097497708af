//! Hidden text goes back to its own place or the change is refused. In these texts, `<…>` is a secret.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use wardpost_model::json::Json;

use crate::edit::{Edit, apply_edits};
use crate::error::WriteError;
use crate::masked::{Masked, Span};
use crate::output_schema::fit_output;
use crate::reply_mask::ReplyMask;
use crate::write::{overwrite, stand_ins};

const MARKER: &str = "[REDACTED — x]";

fn file(text: &str) -> Masked {
    let ranges =
        text.match_indices('<').zip(text.match_indices('>')).map(|((start, _), (end, _))| start..end + 1);
    Masked::new(text, ranges.map(|range| Span { range, marker: MARKER.into(), is_secret: true }).collect())
}

/// `@` is the marker.
fn marked(text: &str) -> String {
    text.replace('@', MARKER)
}

fn write(old: &str, new: &str) -> Result<String, WriteError> {
    overwrite(&file(&marked(old)), &marked(new)).map(|new| new.reveal().replace(MARKER, "@"))
}

/// What a tool that replaces the first match makes of the edit that it is sent.
fn edit(old: &str, search: &str, replacement: &str, is_global: bool) -> Result<String, WriteError> {
    let edits = [Edit { search: marked(search), replacement: marked(replacement), is_global }];
    let (new, instead) = apply_edits(&file(old), &edits, 1 << 20)?;
    let Edit { search, replacement, is_global } = instead.as_ref().unwrap_or(&edits[0]);
    assert_eq!(old.replacen(search, replacement, if *is_global { usize::MAX } else { 1 }), new.reveal());
    Ok(new.reveal().replace(MARKER, "@"))
}

#[test]
fn a_write_keeps_each_secret_in_its_place() {
    for (old, new, expected) in [
        ("A=1\nP=<p>\n", "A=2\nP=@\nB=3\n", "A=2\nP=<p>\nB=3\n"),
        ("P=<p>\nQ=<q>\n", "Q=@\nP=@\n", "Q=<q>\nP=<p>\n"),
        ("P=<p>\r\n", "export P=\"@\" # mine\n", "export P=\"<p>\" # mine\n"),
        ("{\n\"p\": \"<p>\"\n}", "{\n  \"p\": \"@\",\n  \"n\": 1\n}", "{\n  \"p\": \"<p>\",\n  \"n\": 1\n}"),
        (
            "a:\n p: <a>\nb:\n p: <b>\n",
            "c:\n p: @\n n: 1\nb:\n p: @ # b\n",
            "c:\n p: <a>\n n: 1\nb:\n p: <b> # b\n",
        ),
        (
            r#"{"a":{"p":"<a>"},"b":{"p":"<b>"},"n":1}"#,
            r#"{"a":{"p":"@"},"b":{"p":"@"},"n":2}"#,
            r#"{"a":{"p":"<a>"},"b":{"p":"<b>"},"n":2}"#,
        ),
        ("P=<p>\n", "COPY=@\nP=@\n", "COPY=@\nP=<p>\n"),
        ("# shown as @\nP=<p>\n", "P=@\n# shown as @\n", "P=<p>\n# shown as @\n"),
        ("<key\nlines>\n", "# mine\n@\n", "# mine\n<key\nlines>\n"),
        ("P=<p>\n", "A=1\nP=<p>\n", "A=1\nP=<p>\n"),
    ] {
        assert_eq!(write(old, new).as_deref(), Ok(expected));
    }
}

#[test]
fn a_write_that_loses_a_secret_or_leaves_its_place_in_doubt_is_refused() {
    for (old, new) in [
        ("A=1\nP=<p>\n", "A=2\n"),
        ("A=1\nP=<p>\n", "A=2\nP=********\n"),
        ("A=1\nP=<p>\n", "A=2\nP=[REDACTED]\n"),
        ("A=1\nP=<p>\n", "A=2\nNOTE=@\n"),
        ("A=1\nP=<p>\n", "P=@\nP=@\n"),
        ("# as @\nP=<p>\n", "# as @\n"),
        ("a:\n p: <a>\nb:\n p: <b>\n", "b:\n p: @\na:\n p: @\n"),
        ("a:\n p: <a>\nb:\n p: <b>\n", "b:\n p: @\nc:\n p: @\n"),
        ("- name: a\n  p: <a>\n- name: b\n  p: <b>\n", "- name: 'b'\n  p: @\n- name: 'a'\n  p: @\n"),
        ("#\nA=x://1/app:<a>\nB=x://1/app:<b>\n", "B=x://2/app:@\nA=x://2/app:@\n"),
    ] {
        assert!(matches!(write(old, new), Err(WriteError::Lost { line: 2, .. })), "{new}");
    }
}

#[test]
fn a_marker_in_place_of_visible_text_is_noticed() {
    let found = |old: &str, new: &str| {
        let (old, new) = (file(old), marked(new));
        stand_ins(&old, &overwrite(&old, &new).unwrap()).into_iter().map(|(line, _)| line).collect::<Vec<_>>()
    };
    assert_eq!(found("A=1\nP=shown\n", "A=2\nP=@\n"), [2]);
    assert_eq!(found("P=shown\n", "P=${credential:p}\n"), [1]);
    assert!(found("- todo\n", "- @\n").is_empty());
    assert!(found("A=1\nP=<p>\n", "A=2\nP=@\nQ=@\n").is_empty());
}

#[test]
fn an_edit_works_on_the_text_that_the_agent_sees() {
    let old = "A=1\nP=<k81>\nB=8\n";
    for (search, replacement, expected) in [
        ("A=1", "A=2", "A=2\nP=<k81>\nB=8\n"),
        ("8", "9", "A=1\nP=<k81>\nB=9\n"),
        ("A=1\nP=@", "A=2\nP=@", "A=2\nP=<k81>\nB=8\n"),
        ("P=@", "Q=@", "A=1\nQ=<k81>\nB=8\n"),
        ("P=@", "P=@\nCOPY=@", "A=1\nP=<k81>\nCOPY=@\nB=8\n"),
        ("P=@\n", "", "A=1\nB=8\n"),
        ("P=<k81>", "P=env", "A=1\nP=env\nB=8\n"),
    ] {
        assert_eq!(edit(old, search, replacement, false).as_deref(), Ok(expected));
    }
    assert_eq!(edit(old, "1", "2", true).as_deref(), Ok("A=2\nP=<k81>\nB=8\n"));
    assert_eq!(edit("A=1\r\nP=<p>\r\n", "A=1\nP=@", "A=2\nP=@", false).as_deref(), Ok("A=2\r\nP=<p>\r\n"));
}

#[test]
fn a_marked_line_is_moved_whole_or_not_at_all() {
    let apply = |edits: &[(&str, &str)]| {
        let edit = |(search, replacement): &(&str, &str)| Edit {
            search: marked(search),
            replacement: marked(replacement),
            is_global: false,
        };
        apply_edits(&file("A=1\nP=<p>\nB=1\n"), &Vec::from_iter(edits.iter().map(edit)), 1 << 20)
            .map(|(new, _)| new.reveal())
    };
    let (cut, paste) = (("P=@\nB", "B"), ("A=1", "P=@\nA=1"));
    for edits in [[cut, paste], [paste, cut]] {
        assert_eq!(apply(&edits).as_deref(), Ok("P=<p>\nA=1\nB=1\n"));
    }
    for edits in [&[paste][..], &[cut, ("A=1", "Q=@")], &[("P=@", "P=[REDACTED - x]")]] {
        assert_eq!(apply(edits), Err(WriteError::Hollow));
    }
}

#[test]
fn a_search_matches_no_part_of_a_secret_or_of_its_marker() {
    for search in ["P=<k", "P=<z", "81>", "REDACTED", "P=[RED"] {
        assert_eq!(edit("P=<k81>\n", search, "", false), Err(WriteError::NotFound(1)));
    }
    assert_eq!(edit("P=<p>\nQ=<q>\n", "@", "", false), Err(WriteError::Ambiguous(1)));
    assert_eq!(edit("p: <a>\np: <b>\n", "p: @\np: @", "p: @", false), Err(WriteError::Ambiguous(1)));
}

#[test]
fn a_reply_loses_each_hidden_line_and_no_guess() {
    let file = file("P=<hunter22>\r\n<first line\r\nsecond line\r\nlast>\r\n");
    let mask = ReplyMask::new([&file], &Default::default()).unwrap().unwrap();
    let diff = "-P=<hunter22>\n second line\n last>\n+guess <hunter22>\n+P=<hunter22>...\n";
    assert_eq!(mask.mask(diff), marked("-P=@\n @\n @\n+guess <hunter22>\n+P=<hunter22>...\n"));
}

fn fitted(schema: Value, value: &str) -> Value {
    let result = Json::from_value(&json!({"content": [], "structuredContent": {"it": [value]}}));
    let schema = json!({"properties": {"it": {"items": {"$ref": "#/$defs/it"}}}, "$defs": {"it": schema}});
    serde_json::from_str(fit_output(result.root(), &schema).unwrap().as_str()).unwrap()
}

#[test]
fn a_marker_gives_way_to_what_its_schema_allows() {
    let url = format!("postgres://app:{MARKER}@db/x");
    for (schema, value, expected) in [
        (json!({"type": "string"}), MARKER, MARKER),
        (json!({"format": "uri"}), &url, "postgres://app:redacted.invalid@db/x"),
        (json!({"format": "uri"}), MARKER, "https://redacted.invalid/"),
        (
            json!({"anyOf": [{"format": "email", "pattern": "^(?!\\.)"}, {"type": "null"}]}),
            MARKER,
            "redacted@redacted.invalid",
        ),
        (json!({"pattern": "^\\d{3}-\\d{2}$"}), MARKER, "000-00"),
        (json!({"pattern": "^k_[a-z]+$", "minLength": 4}), MARKER, "k_xxxx"),
        (json!({"maxLength": 11, "minLength": 11}), MARKER, "[REDACTED]*"),
    ] {
        assert_eq!(fitted(schema, value)["structuredContent"]["it"][0], expected);
    }
}

#[test]
fn a_result_that_cannot_fit_becomes_an_error_with_the_masked_text() {
    for schema in [json!({"enum": ["a"]}), json!({"type": "number"}), json!({"$ref": "#/$defs/it"})] {
        let result = fitted(schema, MARKER);
        assert_eq!((&result["isError"], result.get("structuredContent")), (&json!(true), None));
        assert!(result["content"][0]["text"].as_str().unwrap().contains(MARKER));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 256, rng_seed: RngSeed::Fixed(14), failure_persistence: None, ..Default::default() })]

    #[test]
    fn an_unchanged_view_gives_the_same_bytes(text in "(<[a-c\n]{1,3}>|[abé= ,\r\n]|\\[REDACTED — x\\]){0,24}") {
        let old = file(&text);
        prop_assert_eq!(overwrite(&old, old.view()).map(|new| new.reveal()), Ok(text));
    }

    #[test]
    fn no_write_loses_or_copies_a_secret(lines in prop::collection::vec("[ab]=@?", 1..8), new in "([ab]=@?\n){0,8}") {
        let old: String = lines.iter().enumerate().map(|(index, line)| line.replace('@', &format!("<{index}>")) + "\n").collect();
        if let Ok(written) = write(&old, &new) {
            for (index, line) in lines.iter().enumerate().filter(|(_, line)| line.contains('@')) {
                prop_assert_eq!(written.matches(&line.replace('@', &format!("<{index}>"))).count(), 1);
            }
        }
    }

    #[test]
    fn the_edit_that_is_sent_does_what_the_agent_saw(old in "(<[ab]{1,2}>|[ab\n]){0,12}", search in "[ab@\n]{1,3}", replacement in "[ab@\n]{0,3}", is_global: bool) {
        if let Ok(edited) = edit(&old, &search, &replacement, is_global) {
            let secrets = |text: &str| text.matches('<').count();
            prop_assert!(secrets(&edited) <= secrets(&old));
            prop_assert!(search.contains('@') || secrets(&edited) == secrets(&old));
        }
    }
}
