//! What the name of an argument or a tool says about its values.

use wardpost_sdk::heuristics::{names_deletion, without_upstream};

/// How much a name alone shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Likelihood {
    /// Its values are of this kind.
    Sure,
    /// They are if they look it: a `target` may be a path, a URL or a branch.
    Possible,
}

/// What a number stands for, if a range on it makes sense.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NumberKind {
    /// Money, or how many of something.
    Quantity,
    /// How much to return or how long to wait, which honest calls vary widely.
    Size,
    /// The name does not say.
    Unknown,
}

const PATHS: &str = "path filepath pathname filename dir dirname directory directories cwd workdir";
const POSSIBLE_PATHS: &str = "file folder source src destination dest dst target uri root repo repository location from to input output";
const FOLDERS: &str = "dir dirname directory directories folder cwd workdir root repo repository";
const HOSTS: &str = "url host hostname domain";
const POSSIBLE_HOSTS: &str =
    "uri href link endpoint webhook site website address origin remote repo repository source target";
const MONEY: &str = "amount price total cost fee cent usd eur dollar budget discount refund credit";
const QUANTITIES: &str = "quantity qty replica percent percentage copies seat unit";
const SIZES: &str =
    "limit max maximum count size length depth timeout top k result day hour minute second ms";

/// Words for a number that points at something and measures nothing.
const POSITIONS: &str = "id uid gid pid uuid line lineno page offset index idx cursor start end from to before after since \
    until at skip head tail column col row position pos x y z lat latitude lon lng longitude time timestamp ts epoch \
    date year month port version revision seq sequence seed code status key ref zip phone pin otp cvv card token \
    password secret range coordinate tab";

/// The same, only as a name's last word: an `order` is one's id, and `order_weight` is not.
const ENTITIES: &str =
    "number num no nr issue ticket order user customer account invoice pr project milestone";

const CHANGING_VERBS: &str =
    "write edit create move copy rename save append upload put update replace patch mkdir";

/// The words of a name in `snake_case`, `kebab-case` or `camelCase`.
fn words(name: &str) -> impl Iterator<Item = &[u8]> {
    let runs = name.as_bytes().split(|byte| !byte.is_ascii_alphabetic());
    runs.flat_map(|run| run.chunk_by(|one, next| one.is_ascii_uppercase() || next.is_ascii_lowercase()))
}

/// Whether `word` is in the space-separated `list`, or is the plural of one that is.
fn is_in(word: &[u8], list: &str) -> bool {
    let singular = word.strip_suffix(b"s").unwrap_or(word);
    let mut listed = list.as_bytes().split(|byte| *byte == b' ');
    listed.any(|one| word.eq_ignore_ascii_case(one) || singular.eq_ignore_ascii_case(one))
}

fn has_word(name: &str, list: &str) -> bool {
    words(name).any(|word| is_in(word, list))
}

fn ends_in(name: &str, list: &str) -> bool {
    words(name).last().is_some_and(|word| is_in(word, list))
}

fn likelihood(name: &str, sure: &str, possible: &str) -> Option<Likelihood> {
    if ends_in(name, sure) {
        Some(Likelihood::Sure)
    } else {
        ends_in(name, possible).then_some(Likelihood::Possible)
    }
}

pub(crate) fn holds_paths(name: &str) -> Option<Likelihood> {
    // These lead through a document and not through folders.
    likelihood(name, PATHS, POSSIBLE_PATHS).filter(|_| !has_word(name, "json xml key field property"))
}

/// Whether it is one end of a move or a copy.
pub(crate) fn is_end_of_move(name: &str) -> bool {
    ends_in(name, "source src destination dest dst")
}

/// Whether the path in the argument `name` of `tool` is a folder, as far as the two names show.
pub(crate) fn holds_folders(tool: &str, name: &str) -> bool {
    has_word(name, FOLDERS)
        || has_word(without_upstream(tool), "dir directory folder ls list tree glob search")
}

pub(crate) fn holds_hosts(name: &str) -> Option<Likelihood> {
    likelihood(name, HOSTS, POSSIBLE_HOSTS)
}

pub(crate) fn number_kind(name: &str) -> Option<NumberKind> {
    if ends_in(name, MONEY) || ends_in(name, QUANTITIES) {
        Some(NumberKind::Quantity)
    } else if has_word(name, POSITIONS) || ends_in(name, ENTITIES) {
        None
    } else if has_word(name, MONEY) {
        Some(NumberKind::Quantity)
    } else {
        Some(if has_word(name, SIZES) { NumberKind::Size } else { NumberKind::Unknown })
    }
}

/// Whether the name of an undescribed tool says that it changes something.
pub(crate) fn names_change(tool: &str) -> bool {
    names_deletion(tool) || has_word(without_upstream(tool), CHANGING_VERBS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_that_point_at_something_get_no_range() {
        for name in
            ["id", "userIDs", "start_line", "page", "issue_number", "created_at", "order", "price_id", "head"]
        {
            assert_eq!(number_kind(name), None, "{name}");
        }
        for name in ["amount", "amountCents", "line_total", "order_quantity", "replicas"] {
            assert_eq!(number_kind(name), Some(NumberKind::Quantity), "{name}");
        }
        assert_eq!(number_kind("maxResults"), Some(NumberKind::Size));
    }

    #[test]
    fn contents_and_patterns_are_not_paths() {
        for name in ["content", "file_text", "pattern", "json_path", "profile", "xpath"] {
            assert_eq!(holds_paths(name), None, "{name}");
        }
        for name in ["path", "paths", "filePath", "repo_path"] {
            assert_eq!(holds_paths(name), Some(Likelihood::Sure), "{name}");
        }
    }
}
