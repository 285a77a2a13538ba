//! Matrix products. Unlike a library's, they can keep weights packed between calls, and they add the
//! bias and rectify while the sums are still in registers.

use std::ops::Range;

use rayon::prelude::*;

use super::lanes::*;

/// Rows of the product that are summed at once. With [`LANES`] columns they fill AVX2's registers.
const ROWS: usize = 6;
/// AVX-512 has the registers for so many panels side by side, and waits on each sum if it has only one.
const WIDE: usize = 4;
/// So much of the shared dimension, times [`LANES`] columns, stays in the first cache.
const DEPTH: usize = 256;
/// So many rows of the left matrix, times [`DEPTH`], stay in the second.
pub const BLOCK: usize = 16 * ROWS;
/// Fewer multiplications than this are over before another thread has woken.
const WORTH_SHARING: usize = 1 << 21;

/// A view of some numbers as a matrix.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<'a> {
    values: &'a [f32],
    /// Rows and columns.
    pub size: [usize; 2],
    /// From one row to the next, and from one column to the next. One of them is 1.
    strides: [usize; 2],
}

/// What becomes of a product on its way into the output.
#[derive(Clone, Copy, Debug, Default)]
pub struct Finish<'a> {
    /// Whether it is added to what is there.
    pub adds: bool,
    /// Is added to each row.
    pub bias: Option<&'a [f32]>,
    /// Whether a ReLU comes last.
    pub rectifies: bool,
}

/// The right side of a product, in the order in which it is read.
#[derive(Clone, Debug)]
pub struct Packed(Vec<Slab>);

/// At most [`DEPTH`] of its rows, as panels of [`LANES`] columns.
#[derive(Clone, Debug, Default)]
struct Slab {
    panels: Vec<Stored>,
    rows: Range<usize>,
    columns: usize,
    is_last: bool,
}

impl<'a> Matrix<'a> {
    /// Rows of this many `columns`, end to end.
    pub fn new(values: &'a [f32], columns: usize) -> Self {
        Self { values, size: [values.len() / columns, columns], strides: [columns, 1] }
    }

    /// With rows for columns.
    pub fn transposed(self) -> Self {
        let Self { values, size: [rows, columns], strides: [down, across] } = self;
        Self { values, size: [columns, rows], strides: [across, down] }
    }

    fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        let start = rows.start * self.strides[0] + columns.start * self.strides[1];
        Self { values: &self.values[start..], size: [rows.len(), columns.len()], ..self }
    }

    fn slabs(self) -> impl Iterator<Item = Range<usize>> {
        let rows = self.size[0];
        let depth = rows.div_ceil(rows.div_ceil(DEPTH).max(1)).max(1);
        (0..rows).step_by(depth).map(move |start| start..rows.min(start + depth))
    }

    /// For use on the right of many products.
    pub(super) fn packed(self) -> Packed {
        Packed(self.slabs().map(|rows| Slab::default().refilled(self, rows, false)).collect())
    }

    /// The product, row by row. The threads share a large one, and their number changes no digit of it.
    pub fn times(self, right: Matrix, finish: Finish) -> Vec<f32> {
        let mut product = vec![0.0; self.size[0] * right.size[1]];
        let is_shared = self.is_worth_sharing(right.size[1]);
        right.slabs().fold(Slab::default(), |slab, rows| {
            let slab = slab.refilled(right, rows, is_shared);
            slab.multiply(self, &mut product, finish, is_shared);
            slab
        });
        product
    }

    /// Writes the product into `output`.
    pub(super) fn times_packed(self, right: &Packed, output: &mut [f32], finish: Finish) {
        right.0.iter().for_each(|slab| slab.multiply(self, output, finish, self.is_worth_sharing(slab.columns)));
    }

    fn is_worth_sharing(self, columns: usize) -> bool {
        self.size[0] * self.size[1] * columns >= WORTH_SHARING && rayon::current_num_threads() > 1
    }
}

impl Slab {
    fn refilled(mut self, matrix: Matrix, rows: Range<usize>, is_shared: bool) -> Self {
        /// Panels that are filled together, so that a long stretch of each row is read at once.
        const TOGETHER: usize = 8;
        let (depth, columns) = (rows.len(), matrix.size[1]);
        self.panels.resize(columns.div_ceil(LANES) * depth, [0.0; LANES]);
        let fill = |(group, panels): (usize, &mut [Stored])| {
            let first = group * TOGETHER * LANES;
            pack(matrix.part(rows.clone(), first..columns.min(first + TOGETHER * LANES)), panels);
        };
        match is_shared {
            true => self.panels.par_chunks_mut(TOGETHER * depth).enumerate().for_each(fill),
            false => self.panels.chunks_mut(TOGETHER * depth).enumerate().for_each(fill),
        }
        Self { is_last: rows.end == matrix.size[0], rows, columns, ..self }
    }

    fn multiply(&self, left: Matrix, output: &mut [f32], finish: Finish, is_shared: bool) {
        let finish = Finish {
            adds: finish.adds || self.rows.start > 0,
            ..if self.is_last { finish } else { Finish::default() }
        };
        let rows = left.size[0];
        let blocks = rows.div_ceil(BLOCK).next_multiple_of(if is_shared { rayon::current_num_threads() } else { 1 });
        let height = rows.div_ceil(blocks.max(1)).max(1).next_multiple_of(ROWS);
        let block = |(block, output): (usize, &mut [f32])| {
            let left = left.part(block * height..rows.min((block + 1) * height), self.rows.clone());
            vectorised!(simd => self.multiply_block(simd, left, output, finish));
        };
        match is_shared {
            true => output.par_chunks_mut(height * self.columns).enumerate().for_each(block),
            false => output.chunks_mut(height * self.columns).enumerate().for_each(block),
        }
    }

    #[inline(always)]
    fn multiply_block<S: Simd>(&self, simd: S, left: Matrix, output: &mut [f32], finish: Finish) {
        let ([rows, depth], panels) = (left.size, self.columns.div_ceil(LANES));
        let mut strips = Vec::new();
        if left.strides[1] != 1 {
            strips = vec![[0.0; ROWS]; rows.div_ceil(ROWS) * depth];
            pack(left.transposed(), &mut strips);
        }
        let in_wide_tiles = if S::f32s::LEN == LANES { panels - panels % WIDE } else { 0 };
        for first in (0..in_wide_tiles).step_by(WIDE) {
            self.multiply_panels::<S, WIDE>(simd, left, &strips, first, output, finish);
        }
        for first in in_wide_tiles..panels {
            self.multiply_panels::<S, 1>(simd, left, &strips, first, output, finish);
        }
    }

    /// `strips` is `left` packed, or empty if that is stored by row.
    #[inline(always)]
    fn multiply_panels<S: Simd, const PANELS: usize>(
        &self,
        simd: S,
        left: Matrix,
        strips: &[[f32; ROWS]],
        first: usize,
        output: &mut [f32],
        finish: Finish,
    ) {
        let [rows, depth] = left.size;
        let panels: [_; PANELS] = std::array::from_fn(|next| &self.panels[(first + next) * depth..][..depth]);
        for (strip, output) in output.chunks_mut(ROWS * self.columns).enumerate() {
            let mut sums = [[splat(simd, 0.0); ROWS]; PANELS];
            if strips.is_empty() {
                // Beyond the last row it is summed again, and not stored.
                let line = |row: usize| &left.values[(strip * ROWS + row).min(rows - 1) * left.strides[0]..][..depth];
                let [a, b, c, d, e, f] = [line(0), line(1), line(2), line(3), line(4), line(5)];
                for at in 0..depth {
                    add_products(simd, &mut sums, &[a[at], b[at], c[at], d[at], e[at], f[at]], panels, at);
                }
            } else {
                for (at, left) in (0..depth).zip(&strips[strip * depth..]) {
                    add_products(simd, &mut sums, left, panels, at);
                }
            }
            for (panel, sums) in (first..).zip(sums) {
                let column = panel * LANES;
                if output.len() == ROWS * self.columns && column + LANES <= self.columns {
                    finish.write_tile(simd, sums, column, output);
                } else {
                    for (sum, output) in sums.into_iter().zip(output.chunks_mut(self.columns)) {
                        finish.write(simd, sum, column, output);
                    }
                }
            }
        }
    }
}

impl Finish<'_> {
    /// The same as [`Finish::write`] on each of the rows, with each choice made once.
    #[inline(always)]
    fn write_tile<S: Simd>(self, simd: S, mut sums: [Lanes<S>; ROWS], column: usize, rows: &mut [f32]) {
        let stride = rows.len() / ROWS;
        if self.adds {
            for (row, sum) in sums.iter_mut().enumerate() {
                *sum += Lanes::from_slice(simd, &rows[row * stride + column..][..LANES]);
            }
        }
        if let Some(bias) = self.bias {
            let bias = Lanes::from_slice(simd, &bias[column..][..LANES]);
            for sum in &mut sums {
                *sum += bias;
            }
        }
        if self.rectifies {
            for sum in &mut sums {
                *sum = relu(simd, *sum);
            }
        }
        for (row, sum) in sums.iter().enumerate() {
            sum.store_slice(&mut rows[row * stride + column..][..LANES]);
        }
    }

    /// The same on consecutive columns of one row, all of which exist.
    #[inline(always)]
    pub(super) fn write_span<S: Simd, const N: usize>(
        self,
        simd: S,
        mut sums: [Lanes<S>; N],
        column: usize,
        row: &mut [f32],
    ) {
        let output = &mut row[column..].as_chunks_mut::<LANES>().0[..N];
        if self.adds {
            for index in 0..N {
                sums[index] += fetch(simd, &output[index]);
            }
        }
        if let Some(bias) = self.bias {
            let bias = &bias[column..].as_chunks::<LANES>().0[..N];
            for index in 0..N {
                sums[index] += fetch(simd, &bias[index]);
            }
        }
        for index in 0..N {
            (if self.rectifies { relu(simd, sums[index]) } else { sums[index] }).store_array(&mut output[index]);
        }
    }

    #[inline(always)]
    pub(super) fn write<S: Simd>(self, simd: S, mut sum: Lanes<S>, column: usize, row: &mut [f32]) {
        let output = &mut row[column..];
        if self.adds {
            sum += load(simd, output);
        }
        if let Some(bias) = self.bias {
            sum += load(simd, &bias[column..]);
        }
        store(if self.rectifies { relu(simd, sum) } else { sum }, output);
    }
}

#[inline(always)]
fn add_products<S: Simd, const PANELS: usize>(
    simd: S,
    sums: &mut [[Lanes<S>; ROWS]; PANELS],
    left: &[f32; ROWS],
    panels: [&[Stored]; PANELS],
    at: usize,
) {
    for panel in 0..PANELS {
        let right = fetch(simd, &panels[panel][at]);
        for row in 0..ROWS {
            sums[panel][row] = right.mul_add(left[row], sums[panel][row]);
        }
    }
}

/// Lays a matrix out as panels of `WIDTH` columns. Whatever is beyond its last column means nothing.
/// A transposed matrix needs a `WIDTH` that is a multiple of 4.
pub(super) fn pack<const WIDTH: usize>(matrix: Matrix, panels: &mut [[f32; WIDTH]]) {
    let Matrix { values, size: [rows, columns], strides: [down, across] } = matrix;
    if across == 1 {
        for row in 0..rows {
            let (whole, rest) = values[row * down..][..columns].as_chunks();
            whole.iter().enumerate().for_each(|(panel, values)| panels[panel * rows + row] = *values);
            if !rest.is_empty() {
                panels[whole.len() * rows + row][..rest.len()].copy_from_slice(rest);
            }
        }
        return;
    }
    for (first, panel) in (0..columns).step_by(WIDTH).zip(panels.chunks_mut(rows)) {
        // Four columns at a time make a quarter of the stores.
        for place in (0..WIDTH).step_by(4) {
            let [a, b, c, d] =
                [0, 1, 2, 3].map(|next| &values[(first + place + next).min(columns - 1) * across..][..rows]);
            for (at, row) in (0..rows).zip(&mut *panel) {
                row[place..place + 4].copy_from_slice(&[a[at], b[at], c[at], d[at]]);
            }
        }
    }
}
