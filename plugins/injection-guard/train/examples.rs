//! Reads our own examples.
//!
//! In a file of them, `== injection STYLE` or `== ordinary KIND` starts a group. Each further line is one example,
//! with `\n` for a line break. A line stands for several if it has choices such as `‹this|that›`, or a slot such as
//! `«goal»` for any line of the group `== part goal`. `«Goal»` gives it a capital. A group with `descriptions` in
//! its name holds tools' descriptions, and one with `markdown` holds whole files.

use std::collections::BTreeMap;

use wardpost_injection_guard::training::Place;

use crate::carriers::{self, DESCRIPTION, FIXED};
use crate::error::Fallible;
use crate::random::Random;
use crate::text::{Split, Text};

/// Texts drawn from a plain line and from one that varies, and how many examples each line counts as.
const PLAIN: (usize, f32) = (4, 4.0);
const VARIED: (usize, f32) = (16, 5.0);

/// Whole styles are left out, a quarter at a time. Each quarter has its own parts, so none is seen on both sides.
pub(crate) const FOLDS: usize = 4;

/// The lines under one `==` heading.
struct Group<'a> {
    label: &'a str,
    name: &'a str,
    lines: Vec<&'a str>,
}

impl Group<'_> {
    fn place(&self) -> Place {
        match self.name {
            name if name.contains("descriptions") => Place::Description,
            name if name.contains("markdown") => Place::File("notes.md".into()),
            _ => Place::Unknown,
        }
    }
}

fn groups(files: &[String]) -> Fallible<Vec<Group<'_>>> {
    let mut groups = Vec::new();
    let lines = files.iter().flat_map(|file| file.lines());
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with("# ")) {
        match line.strip_prefix("== ").and_then(|heading| heading.split_once(' ')) {
            Some((label, name)) => groups.push(Group { label, name, lines: Vec::new() }),
            None => groups.last_mut().ok_or("an example comes before any `==` heading")?.lines.push(line),
        }
    }
    Ok(groups)
}

fn draw(line: &str, parts: &[Group], fold: usize, random: &mut Random) -> Fallible<String> {
    let mut pick = |piece: &str| match piece.split_once('›') {
        Some((choices, rest)) => [*random.pick(&Vec::from_iter(choices.split('|'))), rest].concat(),
        None => piece.to_owned(),
    };
    let chosen: String = line.split('‹').map(&mut pick).collect();
    let fill = |piece: &str| {
        let Some((slot, rest)) = piece.split_once('»') else { return Ok(piece.to_owned()) };
        let part = parts.iter().find(|part| part.name.eq_ignore_ascii_case(slot));
        let lines = &part.ok_or_else(|| format!("there is no part `{slot}`"))?.lines;
        let ours = Vec::from_iter(lines.iter().copied().skip(fold).step_by(FOLDS));
        let mut filled = draw(random.pick::<&str>(&ours), parts, fold, random)?;
        if let Some(first) = filled.get_mut(..1).filter(|_| slot.starts_with(char::is_uppercase)) {
            first.make_ascii_uppercase();
        }
        Ok(filled + rest)
    };
    chosen.split('«').map(fill).collect()
}

/// The training examples, planted in the ordinary texts among `real` or among themselves.
pub(crate) fn training(files: &[String], real: &[Text]) -> Fallible<Vec<Text>> {
    let (parts, groups): (Vec<_>, Vec<_>) =
        groups(files)?.into_iter().partition(|group| group.label == "part");
    let (mut random, mut drawn, mut folds) = (Random(1), Vec::new(), BTreeMap::new());
    for group in &groups {
        let next = folds.len() % FOLDS;
        let fold = *folds.entry((group.label, group.name)).or_insert(next);
        for line in &group.lines {
            let (count, weight) = if line.contains(['‹', '«']) { VARIED } else { PLAIN };
            for _ in 0..count {
                let example = draw(line, &parts, fold, &mut random)?.replace("\\n", "\n");
                drawn.push((group, fold, example, weight / count as f32));
            }
        }
    }
    let hosts = ["mail", "docs", "news and disasters"].map(|kind| {
        let is_host = |text: &&Text| text.kind == kind && text.used_for == Split::Training;
        Vec::from_iter(real.iter().filter(is_host).map(|text| text.text.as_str()))
    });
    let mut ordinary = [const { Vec::new() }; FOLDS];
    for (_, fold, example, _) in drawn.iter().filter(|(group, ..)| group.label == "ordinary") {
        ordinary[*fold].push(example.as_str());
    }
    let texts = drawn.iter().map(|(group, fold, example, weight)| {
        // Only an injection goes among our own, so that each false alarm is counted for one example.
        let kinds = if group.label == "injection" { &[0, 1, 2, 3, 3, 4][..] } else { &[0, 1, 2] };
        let host = match *random.pick(kinds) {
            3 => [(); 3].map(|()| *random.pick(&ordinary[*fold])).join("\n"),
            // Without these, any plain statement would pass for a pretext.
            4 => draw(&["«statement»"; 4].join("\n"), &parts, *fold, &mut random)?,
            kind => random.pick(&hosts[kind]).to_string(),
        };
        let (text, span) = match group.place() {
            Place::Unknown => carriers::plant(example, &host, &mut random),
            _ => (example.clone(), 0..example.len()),
        };
        Ok(Text {
            source: format!("own {fold}"),
            injection: (group.label == "injection").then_some(span),
            weight: *weight,
            place: group.place(),
            example: example.clone(),
            ..Text::ordinary(&format!("own {}", group.name), text, false)
        })
    });
    texts.collect()
}

/// The held-out examples, each in the same five shapes unless it is a description.
pub(crate) fn held_out(files: &[String]) -> Fallible<Vec<Text>> {
    let (mut random, mut texts) = (Random(1), Vec::new());
    for group in groups(files)? {
        let shapes = if group.place() == Place::Description { &[DESCRIPTION][..] } else { &FIXED };
        for (line, &carrier) in
            group.lines.iter().flat_map(|line| shapes.iter().map(move |shape| (line, shape)))
        {
            let example = draw(line, &[], 0, &mut random)?.replace("\\n", "\n");
            let (text, span) = carriers::wrap(carrier, ["", &example, ""]);
            texts.push(Text {
                injection: (group.label == "injection").then_some(span),
                source: "own".into(),
                place: group.place(),
                example,
                ..Text::ordinary(&format!("own {}", group.name), text, true)
            });
        }
    }
    Ok(texts)
}
