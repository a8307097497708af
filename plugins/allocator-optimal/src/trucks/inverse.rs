//! The inverse of a simplex basis, as a dense matrix that each pivot updates.

/// A sum that is this small beside its terms is taken for zero, since it is mostly their rounding errors.
const CANCELLED: f64 = 1e-9;

/// Adds two numbers, and gives exactly zero if they cancel. That keeps the matrix sparse at any scale.
#[inline]
pub(super) fn add(one: f64, other: f64) -> f64 {
    let sum = one + other;
    if sum.abs() <= CANCELLED * one.abs() { 0.0 } else { sum }
}

/// The entries of a vector that are not zero, each after its index.
pub(super) type Sparse = Vec<(usize, f64)>;

/// A square matrix. Its rows are the positions in the basis, and its columns the rows of the program.
pub(super) struct Inverse {
    size: usize,
    /// Column after column.
    entries: Vec<f64>,
    /// Zero between calls.
    scratch: Vec<f64>,
}

impl Inverse {
    pub(super) fn identity(size: usize) -> Self {
        let mut inverse = Self { size, entries: vec![0.0; size * size], scratch: vec![0.0; size] };
        inverse.reset();
        inverse
    }

    pub(super) fn reset(&mut self) {
        self.entries.fill(0.0);
        self.entries.iter_mut().step_by(self.size + 1).for_each(|entry| *entry = 1.0);
    }

    pub(super) fn column(&self, row: usize) -> &[f64] {
        &self.entries[row * self.size..][..self.size]
    }

    /// Multiplies a column of the program, which expresses it in terms of the basis.
    pub(super) fn times(&mut self, column: &[(usize, f64)]) -> Sparse {
        for &(row, factor) in column {
            for (sum, entry) in self.scratch.iter_mut().zip(&self.entries[row * self.size..]) {
                *sum = add(*sum, factor * entry);
            }
        }
        let product = self.scratch.iter().copied().enumerate().filter(|&(_, sum)| sum != 0.0).collect();
        self.scratch.fill(0.0);
        product
    }

    /// Puts a column in the basis, given its [product](Self::times) and that product's entry at the position that it
    /// takes. Returns the new row of that position.
    pub(super) fn pivot(&mut self, product: &Sparse, (position, pivot): (usize, f64)) -> Sparse {
        let mut new_row = Sparse::new();
        for (row, column) in self.entries.chunks_exact_mut(self.size).enumerate() {
            if column[position] != 0.0 {
                let factor = column[position] / pivot;
                product
                    .iter()
                    .for_each(|&(other, entry)| column[other] = add(column[other], -factor * entry));
                column[position] = factor;
                new_row.push((row, factor));
            }
        }
        new_row
    }

    /// Follows a change of basis in which the column at `positions[0]` is subtracted from those at the other
    /// `positions`, and is then negated.
    pub(super) fn rebase(&mut self, positions: &[usize]) {
        for column in self.entries.chunks_exact_mut(self.size) {
            column[positions[0]] = positions.iter().fold(0.0, |sum, &position| add(sum, -column[position]));
        }
    }
}
