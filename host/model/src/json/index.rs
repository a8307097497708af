//! Finds where each value starts and ends in text that is known to be valid JSON.

use std::borrow::Cow;

use super::JsonError;
use super::node::decode;

/// One value or key. Slots are in text order, and an object's children alternate key and value.
#[derive(Clone, Copy, Default)]
pub(super) struct Slot {
    pub(super) start: u32,
    pub(super) end: u32,
    /// The first slot that is not inside this one.
    pub(super) next: u32,
}

impl Slot {
    pub(super) fn text(self, text: &str) -> &str {
        text.get(self.start as usize..self.end as usize).unwrap_or_default()
    }
}

pub(super) fn build(text: &str, max_depth: usize) -> Result<Vec<Slot>, JsonError> {
    let bytes = text.as_bytes();
    let mut slots: Vec<Slot> = Vec::with_capacity(32);
    let mut open = Vec::new();
    let mut keys = Vec::new();
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        let end = match byte {
            b' ' | b'\t' | b'\r' | b'\n' | b',' | b':' => {
                at += 1;
                continue;
            }
            b'}' | b']' => {
                at += 1;
                let Some(closed): Option<usize> = open.pop() else { continue };
                (slots[closed].end, slots[closed].next) = (at as u32, slots.len() as u32);
                if byte == b'}' {
                    refuse_duplicate_keys(text, &slots, closed, &mut keys)?;
                }
                continue;
            }
            b'{' | b'[' if open.len() >= max_depth => return Err(JsonError::TooDeep(max_depth)),
            b'{' | b'[' => {
                open.push(slots.len());
                at + 1
            }
            b'"' => end_of_string(bytes, at),
            _ => at + bytes[at..].iter().take_while(|byte| !b",]} \t\r\n".contains(byte)).count(),
        };
        slots.push(Slot { start: at as u32, end: end as u32, next: slots.len() as u32 + 1 });
        at = end;
    }
    Ok(slots)
}

/// One past the closing quote: the first quote that follows an even number of backslashes.
fn end_of_string(bytes: &[u8], opening: usize) -> usize {
    let body = &bytes[opening + 1..];
    memchr::memchr_iter(b'"', body)
        .find(|&quote| body[..quote].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0)
        .map_or(bytes.len(), |quote| opening + quote + 2)
}

fn refuse_duplicate_keys<'a>(
    text: &'a str,
    slots: &[Slot],
    object: usize,
    keys: &mut Vec<Cow<'a, str>>,
) -> Result<(), JsonError> {
    keys.clear();
    let mut key = object + 1;
    while let Some(value) = slots.get(key + 1) {
        keys.push(decode(slots[key].text(text)));
        key = value.next as usize;
    }
    keys.sort_unstable();
    match keys.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(JsonError::DuplicateKey(pair[0].chars().take(64).collect())),
        None => Ok(()),
    }
}
