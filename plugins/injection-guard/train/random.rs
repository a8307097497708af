//! Seeded random numbers, so that training gives the same weights each time.

/// An xorshift generator.
pub(crate) struct Random(pub(crate) u32);

impl Random {
    pub(crate) fn pick<'a, T>(&mut self, choices: &'a [T]) -> &'a T {
        &choices[(self.next() * choices.len() as f32) as usize % choices.len()]
    }

    /// From 0 to 1.
    pub(crate) fn next(&mut self) -> f32 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 17;
        self.0 ^= self.0 << 5;
        self.0 as f32 / u32::MAX as f32
    }
}
