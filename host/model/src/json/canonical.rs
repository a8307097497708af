//! The canonical form of a JSON value, which is the same for all texts that mean the same.

use super::node::{Kind, Node};
use super::string::quote;

impl Node<'_> {
    /// JSON with keys sorted, no white space and strings by value. Numbers stay verbatim: parsing could make two
    /// that a tool tells apart the same.
    pub fn canonical(self) -> String {
        let mut text = String::with_capacity(self.raw().len());
        self.write_canonical(&mut text);
        text
    }

    /// It recurses no deeper than the nesting limit that the message passed.
    fn write_canonical(self, text: &mut String) {
        let (open, close, children) = match self.kind() {
            Kind::Object => {
                let mut members: Vec<_> =
                    self.members().map(|(key, value)| (key.canonical() + ":", value)).collect();
                members.sort_by(|(one, _), (other, _)| one.cmp(other));
                ('{', '}', members)
            }
            Kind::Array => ('[', ']', self.items().map(|item| (String::new(), item)).collect()),
            _ => {
                // Every half of a surrogate pair decodes to U+FFFD, so a string with that keeps its own spelling.
                return match self.as_str().filter(|value| !value.contains(char::REPLACEMENT_CHARACTER)) {
                    Some(value) => text.push_str(&quote(&value)),
                    None => text.push_str(self.raw()),
                };
            }
        };
        text.push(open);
        for (index, (label, child)) in children.into_iter().enumerate() {
            text.extend([if index > 0 { "," } else { "" }, &label]);
            child.write_canonical(text);
        }
        text.push(close);
    }
}
