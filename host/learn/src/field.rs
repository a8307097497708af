//! The place of a value in a call's arguments, and the CEL that tests it there.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::{Value, json};

use crate::text::is_bare_key;

/// Real tools nest their arguments less deeply and name them more briefly. The rest is data.
const MAX_STEPS: usize = 6;
const KEY_BYTES: usize = 64;

/// Words that CEL reserves.
const RESERVED: &str = "as break const continue else false for function if import in let loop namespace null package \
                        return true var void while";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Key(String),
    /// Every item of an array.
    Each,
}

/// Such as `amount`, or `items[].price` for that member of every item.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Field(Vec<Step>);

impl Field {
    /// The argument `name`.
    pub(crate) fn named(name: &str) -> Self {
        Self(vec![Step::Key(name.to_owned())])
    }

    /// The strings, numbers and booleans in `arguments`, by field.
    pub(crate) fn values_in(arguments: &Value) -> BTreeMap<Self, Vec<&Value>> {
        let mut found = BTreeMap::new();
        if arguments.is_object() {
            Self::default().collect(arguments, &mut found);
        }
        found
    }

    fn collect<'a>(&mut self, value: &'a Value, found: &mut BTreeMap<Self, Vec<&'a Value>>) {
        match value {
            _ if self.0.len() > MAX_STEPS => {}
            Value::Null => {}
            Value::Array(items) => {
                self.0.push(Step::Each);
                items.iter().for_each(|item| self.collect(item, found));
                self.0.pop();
            }
            Value::Object(members) => {
                for (key, value) in
                    members.iter().filter(|(key, _)| key.len() <= KEY_BYTES && is_bare_key(key))
                {
                    self.0.push(Step::Key(key.clone()));
                    self.collect(value, found);
                    self.0.pop();
                }
            }
            scalar => found.entry(self.clone()).or_default().push(scalar),
        }
    }

    /// Its keys, from the innermost outward.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .rev()
            .filter_map(|step| if let Step::Key(key) = step { Some(key.as_str()) } else { None })
    }

    /// Its innermost key.
    pub(crate) fn name(&self) -> &str {
        self.keys().next().unwrap_or_default()
    }

    /// CEL that is true if the field has a value for which `test` is. An argument that is absent or null has none.
    pub(crate) fn condition(&self, test: impl Fn(&str) -> String) -> String {
        let (mut opening, mut closing, mut place) = (String::new(), String::new(), "args".to_owned());
        for step in &self.0 {
            match step {
                Step::Key(key) if is_identifier(key) => {
                    place = format!("{place}.{key}");
                    opening += &format!("has({place}) && {place} != null && ");
                }
                Step::Key(key) => {
                    opening += &format!("\"{key}\" in {place} && {place}[\"{key}\"] != null && ");
                    place = format!("{place}[\"{key}\"]");
                }
                Step::Each => {
                    let item =
                        if closing.is_empty() { "item".into() } else { format!("item{}", closing.len() + 1) };
                    opening += &format!("{place}.exists({item}, ");
                    closing.push(')');
                    place = item;
                }
            }
        }
        opening + &test(&place) + &closing
    }

    /// Sets this field in `arguments`, and makes what leads to it.
    pub(crate) fn set(&self, arguments: &mut Value, value: Value) {
        let mut place = arguments;
        for step in &self.0 {
            place = match step {
                Step::Key(key) => {
                    if !place.is_object() {
                        *place = json!({});
                    }
                    &mut place[key]
                }
                Step::Each => {
                    if place.get(0).is_none() {
                        *place = json!([null]);
                    }
                    &mut place[0]
                }
            };
        }
        *place = value;
    }
}

fn is_identifier(key: &str) -> bool {
    !key.contains('-')
        && !key.starts_with(|first: char| first.is_ascii_digit())
        && !RESERVED.split(' ').any(|word| word == key)
}

impl fmt::Display for Field {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(index, step)| match step {
            Step::Key(key) => write!(formatter, "{}{key}", if index == 0 { "" } else { "." }),
            Step::Each => formatter.write_str("[]"),
        })
    }
}
