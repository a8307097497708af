//! Parses the STIX patterns that are alternatives joined by `OR`, each one comparison or several joined by `AND`.

/// A property that `=`, `IN` or `ISSUBSET` compares with its values.
pub(super) struct Comparison {
    /// Without quotes, such as `file:hashes.SHA-256`.
    pub(super) property: String,
    pub(super) values: Vec<String>,
}

/// None if the pattern says anything more, such as `NOT`, `WITHIN`, an `OR` inside an `AND`, or two observations at once.
pub(super) fn alternatives(pattern: &str) -> Option<Vec<Vec<Comparison>>> {
    let mut alternatives = vec![Vec::new()];
    let (mut depth, mut deepest_or, mut shallowest_and) = (0_usize, 0, usize::MAX);
    let mut rest = pattern;
    loop {
        depth += brackets(&mut rest, "[(").len();
        alternatives.last_mut()?.push(comparison(&mut rest)?);
        let closed = brackets(&mut rest, "])");
        depth = depth.checked_sub(closed.len())?;
        if rest.is_empty() {
            return (deepest_or <= shallowest_and).then_some(alternatives);
        } else if let Some(after) = rest.strip_prefix("OR") {
            (rest, deepest_or) = (after, deepest_or.max(depth));
            alternatives.push(Vec::new());
        } else if closed.contains(']') {
            return None;
        } else {
            (rest, shallowest_and) = (rest.strip_prefix("AND")?, shallowest_and.min(depth));
        }
    }
}

/// Takes spaces and the `wanted` brackets from the front of `rest`, and returns the brackets.
fn brackets(rest: &mut &str, wanted: &str) -> String {
    let end = rest.find(|letter: char| !letter.is_whitespace() && !wanted.contains(letter));
    let (taken, after) = rest.split_at(end.unwrap_or(rest.len()));
    *rest = after;
    taken.split_whitespace().collect()
}

fn comparison(rest: &mut &str) -> Option<Comparison> {
    let (property, after) = rest.split_at(rest.find(|letter: char| letter.is_whitespace() || letter == '=')?);
    if property.contains(['!', '<', '>']) {
        return None;
    }
    let operand =
        ["=", "IN", "ISSUBSET"].iter().find_map(|operator| after.trim_start().strip_prefix(operator))?;
    let list = operand.trim_start().strip_prefix('(');
    *rest = list.unwrap_or(operand);
    let mut values = vec![literal(rest)?];
    if list.is_some() {
        while let Some(more) = rest.trim_start().strip_prefix(',') {
            *rest = more;
            values.push(literal(rest)?);
        }
        *rest = rest.trim_start().strip_prefix(')')?;
    }
    Some(Comparison { property: property.replace('\'', ""), values })
}

/// A string, a time such as `t'2031-03-25T12:00:00Z'`, or a number.
fn literal(rest: &mut &str) -> Option<String> {
    let text = rest.trim_start();
    let Some(quoted) = text.strip_prefix("t'").or(text.strip_prefix('\'')) else {
        let (number, after) =
            text.split_at(text.find(|letter: char| !letter.is_ascii_digit() && letter != '.')?);
        *rest = after;
        return (!number.is_empty()).then(|| number.into());
    };
    let (mut letters, mut value) = (quoted.chars(), String::new());
    loop {
        match letters.next()? {
            '\'' => break,
            '\\' => value.push(letters.next()?),
            letter => value.push(letter),
        }
    }
    *rest = letters.as_str();
    Some(value)
}
