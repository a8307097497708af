//! Encodes a payload's strings in the packed form that `wit/types.wit` describes.
//!
//! A list of leaves costs the guest two allocations and a whole path for each string. The packed form is one
//! allocation, and front-codes the paths: each has only what differs from the one before.

use wardpost_model::{Leaf, PointerBuffer};

/// What a leaf usually takes beyond its JSON: three numbers, and the end of its path.
const HEADER_BYTES: usize = 10;

/// Packs `leaves`, which are those of a JSON value of about `json_bytes`.
pub(crate) fn pack<'a>(leaves: impl Iterator<Item = Leaf<'a>>, json_bytes: usize) -> String {
    // Sized once, since a buffer that doubles leaves as much again behind as garbage.
    let mut packed = String::with_capacity(json_bytes + HEADER_BYTES * leaves.size_hint().1.unwrap_or(0));
    let (mut pointer, mut digits) = (PointerBuffer::default(), itoa::Buffer::new());
    for Leaf { path, text } in leaves {
        let kept = pointer.move_to(path);
        let added = pointer.as_str().get(kept..).unwrap_or_default();
        for number in [kept, added.len(), text.len()] {
            packed.push_str(digits.format(number));
            packed.push(':');
        }
        packed.push_str(added);
        packed.push_str(text);
    }
    packed
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};
    use wardpost_model::Payload;
    use wardpost_model::json::{Json, Limits};

    use super::pack;

    fn packed(value: &Value) -> String {
        let json = Json::from_value(value);
        pack(Payload::new(json.root(), Limits::default()).unwrap().leaves(), 0)
    }

    #[test]
    fn a_path_has_only_what_differs_from_the_one_before() {
        assert_eq!(packed(&json!({"to": ["a", "bc"]})), "0:5:1:/to/0a4:1:2:1bc");
        // The two keys start with the same byte, which is half a character.
        assert_eq!(packed(&json!({"é": "", "è": "1:"})), "0:3:0:/é1:2:2:è1:");
    }

    #[test]
    fn a_long_key_over_many_strings_is_packed_once() {
        let value = json!({ "k".repeat(10_000): vec!["a"; 3000] });
        assert!(packed(&value).len() < 3 * value.to_string().len());
    }
}
