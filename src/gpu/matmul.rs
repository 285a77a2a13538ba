//! Batched f32 matrix products of operands with any strides, for the models' heads.

use burn::cubecl;
use burn::cubecl::prelude::*;
use burn::tensor::{DType, Tensor};

use super::launch::{
    CUBE_SIZE, Quad, allocate, bind, count_cubes, get_cube_dim, into_contiguous, into_strided, into_tensor,
};
use crate::kernel::Activation;

/// A cube is a square of units with this side, and takes this many steps of the reduction between barriers.
const SIDE: usize = CUBE_SIZE.isqrt();
/// The rows and columns of the output that one cube computes.
const TILE: usize = 4 * SIDE;
/// The quads in a row of a shared tile. The spare one prevents bank conflicts.
const SHARED_STRIDE: usize = SIDE + 1;
/// With fewer cubes than this, a long reduction is split among several.
const TARGET_CUBE_COUNT: usize = 256;
/// The shortest part of a split reduction.
const MIN_SPLIT_DEPTH: usize = 128;

/// An operand's layout. Its outer axis is the left operand's rows, or the right one's columns.
#[derive(CubeLaunch, CubeType)]
struct Layout {
    outer_length: usize,
    batch_stride: usize,
    outer_stride: usize,
    depth_stride: usize,
}

/// `activation(left * right + bias)`, for `[batch, rows, depth]`, `[batch, depth, columns]` and `[columns]`;
/// or, if `D` is 2, without the batch axis.
pub fn multiply_matrices<const D: usize>(
    left: Tensor<D>,
    right: Tensor<D>,
    bias: Option<Tensor<1>>,
    activation: Activation,
) -> Tensor<D> {
    const { assert!(D == 2 || D == 3) };
    let mut shape = left.dims();
    let depth = std::mem::replace(&mut shape[D - 1], right.dims()[D - 1]);
    let batch_size = if D == 3 { shape[0] } else { 1 };
    let row_count = shape[D - 2];
    let column_count = shape[D - 1];
    let left = into_strided(left);
    let right = into_strided(right);
    let bias = bias.map(into_contiguous);
    let tile_count = batch_size * row_count.div_ceil(TILE) * column_count.div_ceil(TILE);
    let split_count = (TARGET_CUBE_COUNT / tile_count).min(depth / MIN_SPLIT_DEPTH).max(1);
    let is_split = split_count > 1;
    let output = allocate(&left, shape, DType::F32);
    let sums =
        if is_split { allocate(&left, [split_count, shape.iter().product()], DType::F32) } else { output.clone() };
    let left_strides = left.meta.strides();
    let right_strides = right.meta.strides();
    multiply_kernel::launch(
        &left.client,
        count_cubes(&left, split_count * tile_count * CUBE_SIZE),
        get_cube_dim(),
        bind(&left),
        bind(&right),
        bind(bias.as_ref().unwrap_or(&right)),
        bind(&sums),
        LayoutLaunch::new(row_count, left_strides[0], left_strides[D - 2], left_strides[D - 1]),
        LayoutLaunch::new(column_count, right_strides[0], right_strides[D - 1], right_strides[D - 2]),
        batch_size,
        depth,
        depth.div_ceil(split_count).next_multiple_of(SIDE),
        bias.is_some() && !is_split,
        if is_split { Activation::None } else { activation },
    );
    if !is_split {
        return into_tensor(output);
    }
    add_splits_kernel::launch(
        &left.client,
        count_cubes(&left, output.meta.num_elements()),
        get_cube_dim(),
        bind(&sums),
        bind(bias.as_ref().unwrap_or(&right)),
        bind(&output),
        column_count,
        bias.is_some(),
        activation,
    );
    into_tensor(output)
}

#[cube(launch)]
fn multiply_kernel(
    left: &[f32],
    right: &[f32],
    bias: &[f32],
    output: &mut [f32],
    left_layout: Layout,
    right_layout: Layout,
    batch_size: usize,
    depth: usize,
    split_depth: usize,
    #[comptime] has_bias: bool,
    #[comptime] activation: Activation,
) {
    let row_count = left_layout.outer_length;
    let column_count = right_layout.outer_length;
    let row_tiles = row_count.div_ceil(TILE);
    let column_tiles = column_count.div_ceil(TILE);
    let first_column = CUBE_POS % column_tiles * TILE;
    let first_row = CUBE_POS / column_tiles % row_tiles * TILE;
    let matrix = CUBE_POS / column_tiles / row_tiles;
    let batch = matrix % batch_size;
    let start = matrix / batch_size * split_depth;
    let end = depth.min(start + split_depth);
    let unit_row = UNIT_POS as usize / SIDE;
    let unit_column = UNIT_POS as usize % SIDE;

    let mut left_tile = Shared::<[Quad<f32>]>::new_slice(SIDE * SHARED_STRIDE);
    let mut right_tile = Shared::<[Quad<f32>]>::new_slice(SIDE * SHARED_STRIDE);
    let mut sums = Array::<Quad<f32>>::new(4usize);
    #[unroll]
    for row in 0..4usize {
        sums[row] = Quad::<f32>::new(0.0f32);
    }
    for tile_start in range_stepped(start, end, SIDE) {
        load_tile(left, &left_layout, batch, first_row, tile_start, end, &mut left_tile);
        load_tile(right, &right_layout, batch, first_column, tile_start, end, &mut right_tile);
        sync_cube();
        #[unroll]
        for step in 0..SIDE {
            let left_values = left_tile[step * SHARED_STRIDE + unit_row];
            let right_values = right_tile[step * SHARED_STRIDE + unit_column];
            #[unroll]
            for row in 0..4usize {
                sums[row] = fma(Quad::<f32>::new(left_values.extract(row)), right_values, sums[row]);
            }
        }
        sync_cube();
    }

    #[unroll]
    for row_offset in 0..4usize {
        #[unroll]
        for column_offset in 0..4usize {
            let row = first_row + 4 * unit_row + row_offset;
            let column = first_column + 4 * unit_column + column_offset;
            let index = (matrix * row_count + row) * column_count + column;
            if row < row_count && column < column_count && index < output.len() {
                let sum = sums[row_offset].extract(column_offset);
                output[index] = finish_sum(sum, bias, column, has_bias, activation);
            }
        }
    }
}

/// Copies a tile of `operand` into shared memory, by depth and then by outer index, with zeros outside the operand.
#[cube]
fn load_tile(
    operand: &[f32],
    layout: &Layout,
    batch: usize,
    first_outer: usize,
    start: usize,
    end: usize,
    tile: &mut Shared<[Quad<f32>]>,
) {
    // Neighbouring units read along the contiguous axis.
    let slow = UNIT_POS as usize / SIDE;
    let fast = UNIT_POS as usize % SIDE;
    let step = select(layout.depth_stride == 1, fast, slow);
    let quad = select(layout.depth_stride == 1, slow, fast);
    let base = batch * layout.batch_stride + (start + step) * layout.depth_stride;
    let mut values = Quad::<f32>::new(0.0f32);
    #[unroll]
    for offset in 0..4usize {
        let outer = first_outer + 4 * quad + offset;
        if start + step < end && outer < layout.outer_length {
            values.insert(offset, operand[base + outer * layout.outer_stride]);
        }
    }
    tile[step * SHARED_STRIDE + quad] = values;
}

#[cube(launch)]
fn add_splits_kernel(
    sums: &[f32],
    bias: &[f32],
    output: &mut [f32],
    column_count: usize,
    #[comptime] has_bias: bool,
    #[comptime] activation: Activation,
) {
    if ABSOLUTE_POS < output.len() {
        let mut sum = 0.0f32;
        for index in range_stepped(ABSOLUTE_POS, sums.len(), output.len()) {
            sum += sums[index];
        }
        output[ABSOLUTE_POS] = finish_sum(sum, bias, ABSOLUTE_POS % column_count, has_bias, activation);
    }
}

#[cube]
fn finish_sum(
    sum: f32,
    bias: &[f32],
    column: usize,
    #[comptime] has_bias: bool,
    #[comptime] activation: Activation,
) -> f32 {
    let mut value = sum;
    if has_bias {
        value += bias[column];
    }
    if comptime!(activation == Activation::Relu) {
        value = select(value < 0.0f32, 0.0f32, value);
    } else if comptime!(activation == Activation::Tanh) {
        value = compute_tanh(value);
    }
    value
}

/// Some drivers' own `tanh` overflows to NaN for large arguments.
#[cube]
pub fn compute_tanh(value: f32) -> f32 {
    let limited = select(value > 15.0f32, 15.0f32, select(value < -15.0f32, -15.0f32, value));
    limited.tanh()
}
