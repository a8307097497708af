//! The texts of `shapes.txt` and `ordinary.txt`, each as every tool shows it.

use super::generated::{Generator, views};
use super::*;

fn texts(file: &str) -> impl Iterator<Item = String> {
    let lines = file.lines().filter(|line| !line.is_empty() && !line.starts_with("// "));
    lines.map(|line| line.replace('⏎', "\n").replace('⇥', "\t"))
}

#[test]
fn a_secret_is_found_exactly_in_every_shape_and_view() {
    let (mut generator, mut rule, mut wrong) = (Generator::new(), String::new(), Vec::new());
    for shape in texts(include_str!("shapes.txt")) {
        let Some((before, rest)) = shape.split_once('‹') else {
            rule = shape.trim_matches(['[', ']']).to_owned();
            continue;
        };
        let (kind, after) = rest.split_once('›').unwrap();
        for style in 0..4 {
            let secret = generator.value(kind, style);
            for text in views(&format!("{before}{secret}{after}")) {
                let found = found_in("", &text);
                if found != [(rule.clone(), secret.clone())] {
                    wrong.push(format!("{found:?} in {text:?}"));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn ordinary_texts_are_left_alone_in_every_view() {
    for text in texts(include_str!("ordinary.txt")).flat_map(|text| views(&text)) {
        assert_eq!(found_in("", &text), [], "in {text:?}");
    }
}

#[test]
fn every_start_and_end_of_a_shape_is_searched_without_a_panic() {
    for shape in texts(include_str!("shapes.txt")) {
        let text = shape.replace('‹', "Hq83kLmZé");
        for (before, after) in (0..text.len()).filter_map(|at| text.split_at_checked(at)) {
            assert!(
                [before, after].iter().flat_map(|part| found_in("", part)).all(|(_, one)| !one.is_empty())
            );
        }
    }
}

#[test]
fn the_fields_of_a_message_are_read_with_their_neighbours() {
    let mut generator = Generator::new();
    let [first, second, encoded] = [generator.token(16), generator.token(16), generator.value("base64", 0)];
    let message = json!({
        "env": [{"name": "DB_PASSWORD", "value": first}, {"value": generator.token(16), "name": "BUILD"},
                {"value": second, "name": "API_KEY"}],
        "jar": {"name": "sessionid", "value": generator.token(32)},
        "object": {"data": {"user": "YWRtaW4=", "smtp": encoded}, "kind": "Secret"},
        "token": generator.token(32), "progressToken": generator.token(32),
    });
    let (leaves, findings) = (testing::leaves(&message), scan(&json!({}), Origin::Result, &message));
    let paths: Vec<_> = findings.iter().map(|one| &leaves[one.text].path).collect();
    assert_eq!(paths, ["/env/0/value", "/env/2/value", "/jar/value", "/object/data/smtp"]);
}
