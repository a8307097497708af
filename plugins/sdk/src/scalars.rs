//! The numbers and booleans in a call's arguments, as they were written. The bundled plugins share this; it is no part
//! of the SDK's interface.
//!
//! They are found in the JSON text, because a parsed value has lost a number's spelling, and a pointer for each item
//! of a long list would cost more than the list.

use std::borrow::Cow;
use std::ops::Range;

use crate::Call;

/// Every number and boolean in one JSON text.
pub struct Scalars {
    json: String,
    /// Every key's place in the text, with its quotes, after the index of the key that it stands under.
    keys: Vec<(Option<usize>, Range<usize>)>,
    /// Every value's place in the text, after the index of the key that it stands under.
    values: Vec<(Option<usize>, Range<usize>)>,
}

impl Scalars {
    /// Those in the arguments of `call`.
    pub fn of(call: &Call) -> Self {
        Self::new(call.0.arguments())
    }

    /// The host has checked that `json` is valid.
    fn new(json: String) -> Self {
        let (bytes, mut keys, mut values) = (json.as_bytes(), Vec::new(), Vec::new());
        // For each open object or array, the key that it stands under.
        let mut open: Vec<Option<usize>> = Vec::new();
        let (mut at, mut key, mut last_string) = (0, None, 0..0);
        while let Some(byte) = bytes.get(at) {
            let start = at;
            at += 1;
            match byte {
                b'{' | b'[' => open.push(key),
                b'}' | b']' => key = open.pop().flatten(),
                b'"' => {
                    while let Some(byte) = bytes.get(at).filter(|&&byte| byte != b'"') {
                        at += if *byte == b'\\' { 2 } else { 1 };
                    }
                    at += 1;
                    last_string = start..at;
                }
                b':' => {
                    key = Some(keys.len());
                    keys.push((open.last().copied().flatten(), last_string.clone()));
                }
                b't' | b'f' | b'-' | b'0'..=b'9' => {
                    while bytes
                        .get(at)
                        .is_some_and(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
                    {
                        at += 1;
                    }
                    values.push((key, start..at));
                }
                _ => {}
            }
        }
        Self { json, keys, values }
    }

    /// All of them.
    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.values.iter().filter_map(|(_, place)| self.json.get(place.clone()))
    }

    /// Those that stand, at any depth, under a key that is `wanted`.
    pub fn under(&self, wanted: impl Fn(&str) -> bool) -> Vec<&str> {
        if self.values.is_empty() {
            return Vec::new();
        }
        let mut chosen = Vec::with_capacity(self.keys.len());
        for (parent, place) in &self.keys {
            let is_wanted = || wanted(&unquote(self.json.get(place.clone()).unwrap_or_default()));
            chosen.push(parent.is_some_and(|parent| chosen[parent]) || is_wanted());
        }
        let values = self.values.iter().filter(|(key, _)| key.is_some_and(|key| chosen[key]));
        values.filter_map(|(_, place)| self.json.get(place.clone())).collect()
    }
}

/// The text of a JSON string.
fn unquote(quoted: &str) -> Cow<'_, str> {
    match quoted.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(plain) if !plain.contains('\\') => plain.into(),
        _ => serde_json::from_str::<String>(quoted).unwrap_or_default().into(),
    }
}

/// The value of a number that has a fraction or an exponent, in plain digits: `50000` for `5e4` and `50000.0`. It is
/// rounded as the servers that read it as a double would round it.
pub fn plain_number(written: &str) -> Option<String> {
    let value: f64 = written.parse().ok().filter(|_| written.contains(['.', 'e', 'E']) || written == "-0")?;
    // Adding zero turns -0 into 0.
    Some((value.clamp(f64::MIN, f64::MAX) + 0.0).to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_found_under_their_keys_and_never_inside_strings() {
        let json =
            r#"{"\u0061": [1, {"b": 5e4}, -2.0, null], "c": "3 \" 4\\", "d": {"a": true}, "e": false}"#;
        let scalars = Scalars::new(json.into());
        assert_eq!(Vec::from_iter(scalars.all()), ["1", "5e4", "-2.0", "true", "false"]);
        assert_eq!(scalars.under(|key| key == "a"), ["1", "5e4", "-2.0", "true"]);
        assert_eq!(scalars.under(|key| key == "b"), ["5e4"]);
    }

    #[test]
    fn a_number_has_one_plain_form() {
        for written in ["5e4", "5E+4", "50000.0", "0.5e5", "500000e-1", "49999.99999999999999999"] {
            assert_eq!(plain_number(written).unwrap(), "50000");
        }
        assert_eq!(["50000", "true", "false"].map(plain_number), [None, None, None]);
        assert_eq!(plain_number("1e999").unwrap().len(), 309);
    }
}
