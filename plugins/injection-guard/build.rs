//! Generates the table of letters that look like Latin ones, from Unicode's confusables (UTS #39).
//!
//! At run time the lookup would add Unicode's tables to the component, and a search of them to each letter.

use std::error::Error;
use std::fmt::Write;
use std::ops::RangeInclusive;
use std::path::Path;
use std::{env, fs};

/// The blocks whose letters are drawn much like Latin ones. Other scripts have a few that pass for `l` or `o`, and
/// folding those would only break up their own words.
const BLOCKS: [RangeInclusive<char>; 5] = [
    // Extended Latin, phonetic, Greek, Cyrillic and Armenian letters.
    '\u{180}'..='\u{58F}',
    // Cherokee.
    '\u{13A0}'..='\u{13FF}',
    // More phonetic letters, and Latin and Greek ones with accents.
    '\u{1D00}'..='\u{1FFF}',
    // Letter-like symbols and Roman numerals.
    '\u{2100}'..='\u{217F}',
    // Lisu.
    '\u{A4D0}'..='\u{A4FF}',
];

fn main() -> Result<(), Box<dyn Error>> {
    let mut table = String::from("match character {\n");
    // `ℹ` counts as a letter, and is used as an emoji.
    for character in BLOCKS.into_iter().flatten().filter(|&it| it.is_alphabetic() && it != 'ℹ') {
        // The guard ignores case, so `т` counts as `t` because `Т` passes for `T`.
        let other_cases = [single(character.to_uppercase()), single(character.to_lowercase())];
        if let Some(letter) = [Some(character)].into_iter().chain(other_cases).flatten().find_map(latin) {
            writeln!(table, "    '{}' => Some({letter:?}),", character.escape_unicode())?;
        }
    }
    println!("cargo::rerun-if-changed=build.rs");
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("look_alikes.rs"), table + "    _ => None,\n}\n")?)
}

/// The small ASCII letter that `character` passes for, apart from any accents.
fn latin(character: char) -> Option<char> {
    let is_accent = |mark: &char| ('\u{300}'..='\u{36F}').contains(mark);
    let text = character.to_string();
    match unicode_security::skeleton(&text).filter(|mark| !is_accent(mark)).collect::<Vec<_>>()[..] {
        // A skeleton has `l` for `I`, and `rn` for `m`.
        ['l'] if character.is_uppercase() => Some('i'),
        ['r', 'n'] => Some('m'),
        [letter] if letter.is_ascii_alphabetic() => Some(letter.to_ascii_lowercase()),
        _ => None,
    }
}

fn single(mut characters: impl Iterator<Item = char>) -> Option<char> {
    characters.next().filter(|_| characters.next().is_none())
}
