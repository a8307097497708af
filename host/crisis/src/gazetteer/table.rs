//! The bundled table of places. It is sorted by name and compressed in blocks, each inflated when first needed.

use std::collections::HashSet;
use std::io::Read;
use std::sync::{LazyLock, OnceLock};

use flate2::bufread::GzDecoder;

use super::entry::{Ambiguity, Divisions, Entry};
use crate::{Extent, Point};

static TABLE: LazyLock<Table> = LazyLock::new(|| Table::open(include_bytes!("places.tsv.gz")));

struct Table {
    divisions: Vec<Divisions>,
    /// The outlines of the regions, compressed.
    outlines: &'static [u8],
    /// People's given names, compressed.
    given_names: &'static [u8],
    blocks: Vec<Block>,
}

struct Block {
    first_key: String,
    compressed: &'static [u8],
    entries: OnceLock<Vec<Entry>>,
}

/// Takes one gzip member off the front of `bytes`.
#[expect(clippy::expect_used, reason = "the table is compiled in, and a test reads all of it")]
fn inflate(bytes: &mut &[u8]) -> String {
    let mut text = String::new();
    GzDecoder::new(bytes).read_to_string(&mut text).expect("the table of places is gzip");
    text
}

impl Table {
    fn open(mut bytes: &'static [u8]) -> Self {
        let index = inflate(&mut bytes);
        let mut members = index.lines().filter_map(|line| {
            let (first_key, length) = line.split_once('\t')?;
            let compressed = bytes.split_off(..length.parse().ok()?)?;
            Some(Block { first_key: first_key.into(), compressed, entries: OnceLock::new() })
        });
        let mut next = || members.next().map(|member| member.compressed).unwrap_or_default();
        let (mut divisions, outlines, given_names) = (next(), next(), next());
        let divisions = inflate(&mut divisions).leak().lines().map(|line| {
            let mut names = line.split('\t').map(|name| Some(name).filter(|name| !name.is_empty()));
            let mut next = || names.next().flatten().map(Into::into);
            Divisions { country: next(), province: next(), district: next() }
        });
        Self { divisions: divisions.collect(), outlines, given_names, blocks: members.collect() }
    }
}

impl Block {
    fn entries(&self) -> &[Entry] {
        self.entries.get_or_init(|| inflate(&mut { self.compressed }).lines().filter_map(entry).collect())
    }
}

fn entry(line: &str) -> Option<Entry> {
    let mut fields = line.split('\t');
    let (key, name) = (fields.next()?, fields.next()?);
    let level = fields.next()?;
    let extent = match level {
        "t" | "T" => Extent::Town,
        "d" => Extent::District,
        "s" => Extent::Subregion,
        "p" => Extent::Province,
        "r" => Extent::Region,
        _ => Extent::Country,
    };
    let mut number = || fields.next()?.parse::<i32>().ok();
    let mut name = String::from(if name.is_empty() { key } else { name });
    name.get_mut(..1).map(str::make_ascii_uppercase);
    Some(Entry {
        key: key.into(),
        name,
        extent,
        words: number()?.try_into().ok()?,
        ambiguity: *[Ambiguity::Distinct, Ambiguity::NameOrRareWord, Ambiguity::CommonWord, Ambiguity::Code]
            .get(number()? as usize)?,
        weight: number()?,
        divisions: TABLE.divisions.get(number()? as usize)?.clone(),
        point: Point::new(f64::from(number()?) / 100.0, f64::from(number()?) / 100.0)?,
        is_added: false,
        is_capital: level == "T",
    })
}

/// The entries from the first whose key is not before `key`, to the end of its block.
pub(super) fn from(key: &str) -> &'static [Entry] {
    let index = TABLE.blocks.partition_point(|block| block.first_key.as_str() <= key).saturating_sub(1);
    let mut rests = TABLE.blocks[index..].iter().map(|block| super::entry::from(block.entries(), key));
    rests.find(|rest| !rest.is_empty()).unwrap_or_default()
}

/// Every entry. A place appears once for each of its names.
pub(super) fn all() -> impl Iterator<Item = &'static Entry> {
    TABLE.blocks.iter().flat_map(Block::entries)
}

/// The text of the regions' outlines, one on each line.
pub(super) fn outlines() -> String {
    inflate(&mut { TABLE.outlines })
}

/// Whether this folded word is a common given name.
pub(crate) fn is_given_name(key: &str) -> bool {
    static NAMES: LazyLock<HashSet<&str>> =
        LazyLock::new(|| inflate(&mut { TABLE.given_names }).leak().lines().collect());
    NAMES.contains(key)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_read_and_in_order() {
        let rows: usize = TABLE.blocks.iter().map(|it| inflate(&mut { it.compressed }).lines().count()).sum();
        assert!(rows > 200_000);
        assert_eq!(all().count(), rows);
        assert!(all().map(|entry| &entry.key).is_sorted());
    }
}
