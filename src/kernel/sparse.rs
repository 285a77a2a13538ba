//! Matrix products that skip the zeros of the left matrix. After a ReLU, half or more of its values are zeros.

use super::Finish;
use super::lanes::*;

/// The columns that are summed at once. They fill eight of AVX2's registers, which hides the latency of its additions.
const PANEL_WIDTH: usize = 64;
/// The rows of a panel, which stays in the first-level cache. It is a power of two, so masking replaces a bounds check.
const PANEL_DEPTH: usize = 64;

type PanelRow = [Stored; PANEL_WIDTH / LANES];

/// The right side of a product, by blocks of rows and then by blocks of columns.
#[derive(Clone, Debug)]
pub struct SparsePanels {
    panels: Vec<[AlignedRow; PANEL_DEPTH]>,
    depth: usize,
    column_count: usize,
}

/// A load that spans two cache lines takes twice as long, and every multiply-add here has a load.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct AlignedRow(PanelRow);

/// For each 8-bit mask, the indices of its set bits, as the bytes of an integer.
const SET_BIT_INDICES: [u64; 256] = {
    let mut table = [0; 256];
    let mut mask = 1;
    while mask < table.len() {
        table[mask] = table[mask & (mask - 1)] << 8 | mask.trailing_zeros() as u64;
        mask += 1;
    }
    table
};

/// One row of the left matrix, within one panel's depth.
#[derive(Clone)]
struct CompressedRow {
    values: [f32; PANEL_DEPTH],
    /// Those of its values that are not zero. It has room for a last write of eight.
    indices: [u8; PANEL_DEPTH + 8],
    index_count: usize,
}

impl SparsePanels {
    /// Whether skipping zeros pays for finding them.
    pub fn supports_column_count(column_count: usize) -> bool {
        column_count.is_multiple_of(PANEL_WIDTH) && column_count > PANEL_WIDTH
    }

    /// Packs a row-major matrix.
    pub fn new(values: &[f32], column_count: usize) -> Self {
        let mut panels = Vec::new();
        for rows in values.chunks(PANEL_DEPTH * column_count) {
            for first_column in (0..column_count).step_by(PANEL_WIDTH) {
                let mut panel = [AlignedRow([[0.0; LANES]; _]); PANEL_DEPTH];
                for (panel_row, row) in panel.iter_mut().zip(rows.chunks(column_count)) {
                    panel_row.0.as_flattened_mut().copy_from_slice(&row[first_column..][..PANEL_WIDTH]);
                }
                panels.push(panel);
            }
        }
        Self { panels, depth: values.len() / column_count, column_count }
    }

    /// Writes the product of the row-major matrix `left` and this one into `output`.
    pub fn multiply(&self, left: &[f32], output: &mut [f32], finish: Finish) {
        let row_count = left.len() / self.depth;
        let empty_row = CompressedRow { values: [0.0; _], indices: [0; _], index_count: 0 };
        let mut rows = vec![empty_row; row_count];
        for (start, panels) in (0..).step_by(PANEL_DEPTH).zip(self.panels.chunks(self.column_count / PANEL_WIDTH)) {
            let end = self.depth.min(start + PANEL_DEPTH);
            let finish =
                Finish { adds: finish.adds || start > 0, ..if end == self.depth { finish } else { Finish::default() } };
            vectorised!(simd => {
                for (row, values) in rows.iter_mut().zip(left.chunks(self.depth)) {
                    row.compress_values(simd, &values[start..end]);
                }
                for (first_column, panel) in (0..).step_by(PANEL_WIDTH).zip(panels) {
                    for (row, output) in rows.iter().zip(output.chunks_mut(self.column_count)) {
                        finish.write_span(simd, row.multiply_panel(simd, panel), first_column, output);
                    }
                }
            });
        }
    }
}

impl CompressedRow {
    /// It has no branch on the values, which would be unpredictable.
    #[inline(always)]
    fn compress_values<S: Simd>(&mut self, simd: S, values: &[f32]) {
        let mut count = 0;
        for start in (0..values.len()).step_by(LANES) {
            let lanes = load(simd, &values[start..]);
            store(lanes, &mut self.values[start..]);
            let masks = (!lanes.simd_eq(0.0).to_bitmask() as u16).to_le_bytes();
            for (first_index, mask) in [start, start + 8].into_iter().zip(masks) {
                let indices = SET_BIT_INDICES[usize::from(mask)] + u64::from_le_bytes([first_index as u8; 8]);
                self.indices[count..][..8].copy_from_slice(&indices.to_le_bytes());
                count += mask.count_ones() as usize;
            }
        }
        self.index_count = count;
    }

    #[inline(always)]
    fn multiply_panel<S: Simd>(&self, simd: S, panel: &[AlignedRow; PANEL_DEPTH]) -> [Lanes<S>; PANEL_WIDTH / LANES] {
        let mut sums = [splat(simd, 0.0); _];
        for &index in &self.indices[..self.index_count] {
            let index = usize::from(index) % PANEL_DEPTH;
            for (sum, weights) in sums.iter_mut().zip(&panel[index].0) {
                *sum = fetch(simd, weights).mul_add(self.values[index], *sum);
            }
        }
        sums
    }
}
