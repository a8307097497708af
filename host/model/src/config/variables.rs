//! The `${env:NAME}` syntax in an upstream's settings.

use std::fmt;

/// How a placeholder starts. With another `$` in front, it is text.
pub const VARIABLE_OPENING: &str = "${env:";

/// A shorter value, such as a port or `true`, is no secret, and occurs in any log by chance.
const SHORTEST_HIDDEN: usize = 6;

/// One `${env:NAME}` or `${env:NAME:-default}`.
pub(super) struct Placeholder<'a> {
    pub(super) name: &'a str,
    pub(super) default: Option<&'a str>,
}

/// Whether a placeholder can name the variable `name`.
pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_')
}

/// `text` with each placeholder replaced by its `value`, which is not itself searched. An error is a cause for the user.
pub(super) fn substitute(
    text: &str,
    mut value: impl FnMut(Placeholder<'_>) -> Result<String, String>,
) -> Result<String, String> {
    let (mut expanded, mut rest) = (String::with_capacity(text.len()), text);
    while let Some((before, after)) = rest.split_once(VARIABLE_OPENING) {
        if let Some(before) = before.strip_suffix('$') {
            expanded.extend([before, VARIABLE_OPENING]);
            rest = after;
            continue;
        }
        let (inside, after) = after.split_once('}').ok_or("a `${env:` has no closing `}`")?;
        let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, it)| (name, Some(it)));
        if !is_variable_name(name) {
            return Err("a `${env:` is not followed by a variable's name".into());
        }
        if default.is_some_and(|default| default.contains("${")) {
            return Err(format!("the default of `{name}` holds another placeholder"));
        }
        expanded.extend([before, &value(Placeholder { name, default })?]);
        rest = after;
    }
    Ok(expanded + rest)
}

/// What came of expanding the variables in one upstream's settings.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Expansion {
    /// Each value that was put in, and the name of its variable.
    values: Vec<(String, String)>,
    /// Why the settings cannot be used, if they cannot. It holds no value.
    pub fault: Option<String>,
}

impl Expansion {
    pub(super) fn record(&mut self, name: &str, value: &str) {
        let lines = value.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_HIDDEN);
        self.values.extend(lines.map(|line| (line.to_owned(), name.to_owned())));
        // One value may be a part of another.
        self.values.sort_by_key(|(value, _)| std::cmp::Reverse(value.len()));
    }

    /// `text`, which is bound for a log or an error, with its placeholder in place of each value.
    pub fn hide(&self, text: &str) -> String {
        let hide = |text: String, (value, name): &(String, String)| {
            text.replace(value, &format!("{VARIABLE_OPENING}{name}}}"))
        };
        self.values.iter().fold(text.to_owned(), hide)
    }
}

/// The values may be secrets.
impl fmt::Debug for Expansion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Expansion").field("fault", &self.fault).finish_non_exhaustive()
    }
}
