//! Finds where a byte of a string's value is written, past the quotes and escapes of its TOML literal.

use toml::de::DeTable;

/// The position in `member`, which is `key = "literal"`, of the byte at `offset` in the literal's value.
pub(super) fn position(member: &str, offset: usize) -> Option<usize> {
    let table = DeTable::parse(member).ok()?;
    let start = table.get_ref().values().next()?.span().start;
    let literal = member.get(start..)?;
    let quotes = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quotes| literal.starts_with(quotes))?;
    // The parser says how much of the value each beginning of the literal spells. None spells more than its own length.
    let spelled = |end: usize| {
        let value: toml::Value = format!("{}{quotes}", literal.get(..end)?).parse().ok()?;
        Some((end, value.as_str()?.len()))
    };
    let ends = quotes.len() + offset..=literal.len().checked_sub(quotes.len())?;
    let (end, _) = ends.filter_map(spelled).take_while(|(_, length)| *length <= offset).last()?;
    Some(start + end)
}

#[cfg(test)]
mod tests {
    use super::position;

    #[test]
    fn finds_a_byte_in_every_kind_of_literal() {
        for (member, offset, rest) in [
            (r#"when = "a > b""#, 0, r#"a > b""#),
            (r#"when = "a > b""#, 5, r#"""#),
            (r#""when"='a\n > b'"#, 4, "> b'"),
            (r#"when = "\"é\u00e9\" > b""#, 7, r#"> b""#),
            ("when = '''\na &&\n  b'''", 0, "a &&\n  b'''"),
            ("when = '''\na &&\n  b'''", 7, "b'''"),
            ("when = \"\"\"a \\\n   && b\"\"\"", 2, "&& b\"\"\""),
        ] {
            assert_eq!(member.get(position(member, offset).unwrap()..), Some(rest), "{member}");
        }
        assert_eq!([position("when = 'a'", 9), position("when = 1", 0)], [None, None]);
    }
}
