//! Searches that read sixteen bytes at a time. Only they touch every byte of a text.

use wide::u8x16;

pub(super) const BLOCK: usize = 16;

/// `N` bytes from `start` on, with zeros in place of those past the end.
#[inline(always)]
pub(super) fn window<const N: usize>(text: &[u8], start: usize) -> [u8; N] {
    let rest = text.get(start..).unwrap_or_default();
    rest.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; N];
        padded[..rest.len()].copy_from_slice(rest);
        padded
    })
}

#[inline(always)]
fn is_between(block: u8x16, first: u8, last: u8) -> u8x16 {
    (block - u8x16::splat(first)).simd_le(u8x16::splat(last - first))
}

/// Where the first run of `length` letters, digits, `_` or `-` from `from` on starts. `length` exceeds a block.
pub(super) fn long_word(text: &[u8], from: usize, length: usize) -> Option<usize> {
    let mut carried = 0;
    for start in (from..text.len()).step_by(BLOCK) {
        let block = u8x16::from_array(window(text, start));
        let in_word = is_between(block | u8x16::splat(0x20), b'a', b'z')
            | is_between(block, b'0', b'9')
            | block.simd_eq(u8x16::splat(b'_'))
            | block.simd_eq(u8x16::splat(b'-'));
        let bits = in_word.to_bitmask() as u16;
        if carried + bits.trailing_ones() as usize >= length {
            return Some(start - carried);
        }
        carried = bits.leading_ones() as usize + if bits == u16::MAX { carried } else { 0 };
    }
    None
}

/// Where the first two digits in a row from `from` on are, or with `three` set, the first three.
pub(super) fn digits(text: &[u8], from: usize, three: bool) -> Option<usize> {
    (from..text.len()).step_by(BLOCK - 2).find_map(|start| {
        let bits = is_between(u8x16::from_array(window(text, start)), b'0', b'9').to_bitmask();
        let starts = bits & bits >> 1 & if three { bits >> 2 } else { u32::MAX };
        (starts != 0).then(|| start + starts.trailing_zeros() as usize)
    })
}
