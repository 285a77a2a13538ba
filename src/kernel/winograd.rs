//! 3x3 convolutions in a quarter of the multiplications: F(4x4, 3x3) of Lavin and Gray (2016).
//!
//! Each 6x6 tile of the input, and the kernel, are carried into a basis in which convolving is 36
//! separate matrix products over the channels. Their results are carried back to 4x4 cells.

use rayon::prelude::*;

use super::lanes::*;
use super::maps::{Maps, Storage, locate_pixel};
use super::matmul::{BLOCK, Packed};
use super::{Finish, Matrix};

const CELLS: usize = 4;
const SIDE: usize = 6;

/// The paper's G.
const KERNEL_BASIS: [[f32; 3]; SIDE] = [
    [1.0 / 4.0, 0.0, 0.0],
    [-1.0 / 6.0, -1.0 / 6.0, -1.0 / 6.0],
    [-1.0 / 6.0, 1.0 / 6.0, -1.0 / 6.0],
    [1.0 / 24.0, 1.0 / 12.0, 1.0 / 6.0],
    [1.0 / 24.0, -1.0 / 12.0, 1.0 / 6.0],
    [0.0, 0.0, 1.0],
];

/// The weights for each of a tile's 36 points.
#[derive(Clone, Debug)]
pub struct Winograd(Vec<Packed>);

/// Some tiles' channels, at each of the 36 points.
struct Planes {
    values: Vec<Stored>,
    stride: usize,
}

impl Planes {
    fn new(tiles: usize, channels: usize) -> Self {
        // An odd stride, or the 36 would all compete for the same place in the cache.
        let stride = (tiles * channels / LANES) | 1;
        Self { values: vec![[0.0; LANES]; SIDE * SIDE * stride], stride }
    }
}

impl Winograd {
    pub fn suits(kernel: usize, stride: usize, channels: [usize; 2]) -> bool {
        (kernel, stride) == (3, 1) && channels.iter().all(|channels| channels.is_multiple_of(LANES))
    }

    /// `weights` is `[3, 3, inputs, outputs]`.
    pub fn new(weights: &[f32], outputs: usize) -> Self {
        let point = |point: usize| {
            let (down, across) = (KERNEL_BASIS[point / SIDE], KERNEL_BASIS[point % SIDE]);
            let shares: [f32; 9] = std::array::from_fn(|place| down[place / 3] * across[place % 3]);
            let mut sums = vec![0.0; weights.len() / 9];
            for (share, weights) in shares.iter().zip(weights.chunks(sums.len())).filter(|(share, _)| **share != 0.0) {
                sums.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += share * weight);
            }
            Matrix::new(&sums, outputs).packed()
        };
        Self((0..SIDE * SIDE).into_par_iter().map(point).collect())
    }

    pub fn apply(&self, maps: &Maps<impl Storage>, output: &mut Maps<&mut [f32]>, finish: Finish) {
        let maps = &Maps { values: &*maps.values, size: maps.size };
        let ([images, rows, columns, inputs], outputs) = (maps.size, output.size[3]);
        let grid = [images, rows.div_ceil(CELLS), columns.div_ceil(CELLS), 1];
        let tiles: usize = grid.iter().product();
        // Many at once where the weights are too large for the cache, and few where the tiles themselves can stay in it.
        let at_once = (inputs.min(outputs) / 16 * 6).clamp(6, BLOCK).min(tiles);
        let (mut before, mut after) = (Planes::new(at_once, inputs), Planes::new(at_once, outputs));
        for first in (0..tiles).step_by(at_once) {
            let corners = Vec::from_iter((first..tiles.min(first + at_once)).map(|tile| {
                let [image, row, column] = locate_pixel(tile, grid);
                [image, row * CELLS, column * CELLS]
            }));
            vectorised!(simd => carry_in(simd, maps, &corners, &mut before));
            let planes = before.values.chunks(before.stride).zip(after.values.chunks_mut(after.stride));
            for ((before, after), weights) in planes.zip(&self.0) {
                let (before, after) = (before.as_flattened(), after.as_flattened_mut());
                Matrix::new(&before[..corners.len() * inputs], inputs).times_packed(
                    weights,
                    &mut after[..corners.len() * outputs],
                    Finish::default(),
                );
            }
            vectorised!(simd => carry_out(simd, &after, &corners, output, finish));
        }
    }
}

#[inline(always)]
fn carry_in<S: Simd>(simd: S, maps: &Maps<&[f32]>, corners: &[[usize; 3]], planes: &mut Planes) {
    let ([_, rows, columns, channels], zero) = (maps.size, splat(simd, 0.0));
    let (groups, padding) = (channels / LANES, vec![0.0; channels]);
    let mut half = [[zero; SIDE]; SIDE];
    for (tile, &[image, top, left]) in corners.iter().enumerate() {
        let cells: [&[Stored]; SIDE * SIDE] = std::array::from_fn(|point| {
            let (row, column) = ((top + point / SIDE).wrapping_sub(1), (left + point % SIDE).wrapping_sub(1));
            let is_inside = row < rows && column < columns;
            if is_inside { &maps.values[maps.get_offset([image, row, column])..] } else { &padding }.as_chunks().0
        });
        for group in 0..groups {
            for row in 0..SIDE {
                let mut line = [zero; SIDE];
                for (value, cell) in line.iter_mut().zip(&cells[row * SIDE..]) {
                    *value = fetch(simd, &cell[group]);
                }
                for (half, value) in half.iter_mut().zip(into_basis(line)) {
                    half[row] = value;
                }
            }
            for (column, &line) in half.iter().enumerate() {
                for (row, value) in into_basis(line).into_iter().enumerate() {
                    value
                        .store_array(&mut planes.values[(row * SIDE + column) * planes.stride + tile * groups + group]);
                }
            }
        }
    }
}

#[inline(always)]
fn carry_out<S: Simd>(simd: S, planes: &Planes, corners: &[[usize; 3]], output: &mut Maps<&mut [f32]>, finish: Finish) {
    let ([_, rows, columns, channels], zero) = (output.size, splat(simd, 0.0));
    let (groups, mut half) = (channels / LANES, [[zero; SIDE]; CELLS]);
    for (tile, &[image, top, left]) in corners.iter().enumerate() {
        for group in 0..groups {
            for column in 0..SIDE {
                let mut line = [zero; SIDE];
                for (row, value) in line.iter_mut().enumerate() {
                    *value = fetch(simd, &planes.values[(row * SIDE + column) * planes.stride + tile * groups + group]);
                }
                for (half, value) in half.iter_mut().zip(out_of_basis(line)) {
                    half[column] = value;
                }
            }
            for (row, &line) in (top..rows).zip(&half) {
                for (column, value) in (left..columns).zip(out_of_basis(line)) {
                    let start = output.get_offset([image, row, column]);
                    finish.write(simd, value, group * LANES, &mut output.values[start..]);
                }
            }
        }
    }
}

/// Times the paper's B, transposed.
#[inline(always)]
fn into_basis<S: Simd>([a, b, c, d, e, f]: [Lanes<S>; SIDE]) -> [Lanes<S>; SIDE] {
    let (near_even, near_odd, far_even, far_odd) = (c.mul_add(-4.0, e), b.mul_add(-4.0, d), e - c, d - b);
    [
        a.mul_add(4.0, near_even - c),
        near_even + near_odd,
        near_even - near_odd,
        far_odd.mul_add(2.0, far_even),
        far_odd.mul_add(-2.0, far_even),
        far_odd.mul_add(-4.0, f - d),
    ]
}

/// Times the paper's A, transposed.
#[inline(always)]
fn out_of_basis<S: Simd>([a, b, c, d, e, f]: [Lanes<S>; SIDE]) -> [Lanes<S>; CELLS] {
    let (near_even, near_odd, far_even, far_odd) = (b + c, b - c, d + e, d - e);
    [
        a + near_even + far_even,
        far_odd.mul_add(2.0, near_odd),
        far_even.mul_add(4.0, near_even),
        far_odd.mul_add(8.0, near_odd) + f,
    ]
}
