//! Finds where each value starts and ends in text that is known to be valid JSON.

use std::ops::Range;

use super::limits::JsonError;
use super::string::decode;

/// Enough for an ordinary call or result, so that indexing one allocates once.
const USUAL_SLOTS: usize = 32;

/// Up to this many keys are compared pair by pair, which is quicker than sorting them.
const FEW_KEYS: usize = 12;

/// The location of one value or key. Slots are in text order, and an object's children alternate key and value.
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

/// The location of every value and key in one text.
#[derive(Default)]
pub(super) struct Index {
    pub(super) slots: Vec<Slot>,
    /// If not, a key can be looked up by its bytes.
    pub(super) has_escaped_keys: bool,
}

impl Index {
    pub(super) fn build(text: &str, max_depth: usize) -> Result<Self, JsonError> {
        let bytes = text.as_bytes();
        let mut index = Self { slots: Vec::with_capacity(USUAL_SLOTS), has_escaped_keys: false };
        // The innermost open array or object. Until it closes, its `next` holds the one around it.
        let (mut open, mut depth, mut at) = (0, 0, 0);
        while let Some(&byte) = bytes.get(at) {
            let position = index.slots.len() as u32;
            let (end, next) = match byte {
                b' ' | b'\t' | b'\r' | b'\n' | b',' | b':' => {
                    at += 1;
                    continue;
                }
                b'}' | b']' => {
                    (at, depth) = (at + 1, depth - 1);
                    let (closed, slot) = (open, &mut index.slots[open as usize]);
                    (open, slot.end, slot.next) = (slot.next, at as u32, position);
                    if byte == b'}' {
                        index.check_keys(text, closed as usize)?;
                    }
                    continue;
                }
                b'{' | b'[' if depth >= max_depth => return Err(JsonError::TooDeep(max_depth)),
                b'{' | b'[' => {
                    depth += 1;
                    (at + 1, std::mem::replace(&mut open, position))
                }
                b'"' => (end_of_string(bytes, at), position + 1),
                _ => (end_of_scalar(bytes, at), position + 1),
            };
            index.reserve(end, bytes.len());
            index.slots.push(Slot { start: at as u32, end: end as u32, next });
            at = end;
        }
        Ok(index)
    }

    /// Makes room for a slot, once `read` of `total` bytes are indexed. A large index grows to the size that the
    /// text so far predicts, since doubling would leave as much again behind as garbage.
    fn reserve(&mut self, read: usize, total: usize) {
        let slots = self.slots.len();
        if slots == self.slots.capacity() && slots >= 4096 {
            let predicted = (total - read) / (read / slots).max(1);
            self.slots.reserve_exact(predicted.max(slots / 2) + USUAL_SLOTS);
        }
    }

    /// Refuses a duplicate key in the object that has just closed, and notes whether any key has an escape.
    fn check_keys(&mut self, text: &str, object: usize) -> Result<(), JsonError> {
        let slots = &self.slots;
        let positions =
            std::iter::successors(Some(object + 1), |key| Some(slots.get(key + 1)?.next as usize));
        let keys = || positions.clone().map_while(|key| slots.get(key)).map(|key| key.text(text));
        let duplicate = |key: &str| JsonError::DuplicateKey(key.chars().take(64).collect());

        let is_escaped = keys().any(|key| key.bytes().any(|byte| byte == b'\\'));
        self.has_escaped_keys |= is_escaped;
        if !is_escaped && keys().nth(FEW_KEYS).is_none() {
            let mut earlier = [""; FEW_KEYS];
            for (count, key) in keys().enumerate() {
                if earlier[..count].contains(&key) {
                    return Err(duplicate(&decode(key)));
                }
                earlier[count] = key;
            }
            return Ok(());
        }
        let mut keys: Vec<_> = keys().map(decode).collect();
        keys.sort_unstable();
        keys.windows(2).find(|pair| pair[0] == pair[1]).map_or(Ok(()), |pair| Err(duplicate(&pair[0])))
    }

    /// The index of the text in which each range, which holds a scalar value, is replaced by a scalar of the given
    /// length. The ranges are in order.
    pub(super) fn shifted<'a>(&self, replaced: impl Iterator<Item = (&'a Range<usize>, usize)>) -> Self {
        let mut shift = 0u32;
        let mut shift_from = |(range, length): (&Range<usize>, usize)| {
            shift = shift.wrapping_add(length as u32).wrapping_sub(range.len() as u32);
            (range.end as u32, shift)
        };
        let shifts: Vec<_> = std::iter::once((0, 0)).chain(replaced.map(&mut shift_from)).collect();
        let moved = |at: u32| at.wrapping_add(shifts[shifts.partition_point(|(from, _)| *from <= at) - 1].1);
        let slots =
            self.slots.iter().map(|slot| Slot { start: moved(slot.start), end: moved(slot.end), ..*slot });
        Self { slots: slots.collect(), has_escaped_keys: self.has_escaped_keys }
    }
}

/// One past the closing quote: the first quote that follows an even number of backslashes.
fn end_of_string(bytes: &[u8], opening: usize) -> usize {
    let body = &bytes[opening + 1..];
    memchr::memchr_iter(b'"', body)
        .find(|&quote| body[..quote].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0)
        .map_or(bytes.len(), |quote| opening + quote + 2)
}

/// One past the end of a number, `true`, `false` or `null`.
fn end_of_scalar(bytes: &[u8], start: usize) -> usize {
    let is_end = |byte: &u8| matches!(byte, b',' | b']' | b'}' | b' ' | b'\t' | b'\r' | b'\n');
    bytes[start..].iter().position(is_end).map_or(bytes.len(), |length| start + length)
}
