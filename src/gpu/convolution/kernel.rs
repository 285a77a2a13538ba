//! The convolution kernel's main loop: tiles of both matrices go through shared memory into the accumulators.

use burn::cubecl;
use burn::cubecl::prelude::*;

use super::patches::{Geometry, Position, locate_chunk, locate_patch, read_chunk};
use super::products::{PlaneAccumulators, UnitAccumulators};
use super::tiling::{Pass, Tiling};
use crate::gpu::channels::apply_relu;
use crate::gpu::launch::Quad;
use crate::gpu::rounding::round_vector;

/// The product's size, and what is done to it before it is stored. The flags are run-time values,
/// so that one compiled kernel serves every layer.
#[derive(CubeLaunch, CubeType)]
pub struct Epilogue {
    row_count: usize,
    column_count: usize,
    has_bias: u32,
    has_shortcut: u32,
    has_relu: u32,
}

/// `C` is the scalar type of a chunk, and `O` that of the output. Each cube along z takes `step_count` tiles of the
/// reduction, which is `depth` long, and has an output matrix of its own.
#[cube(launch)]
pub fn convolution_kernel<C: Numeric, O: Float>(
    input: &[Quad<C>],
    right: &[Quad<C>],
    bias: &[Quad<f32>],
    shortcut: &[Quad<O>],
    output: &mut [Quad<O>],
    geometry: Geometry,
    epilogue: Epilogue,
    depth: usize,
    step_count: usize,
    #[comptime] tiling: Tiling,
    #[define(C, O)] _elements: [ElemType; 2],
) {
    let is_forward = comptime!(tiling.pass == Pass::Forward);
    let left_width = comptime!(tiling.get_left_width());
    let right_width = comptime!(tiling.get_right_width());
    // Each row of a shared tile has a spare chunk, which prevents bank conflicts.
    let left_stage_length = comptime!(tiling.get_left_height() * (left_width + 1));
    let right_stage_length = comptime!(tiling.depth * (right_width + 1));
    let left_row_step = comptime!(tiling.unit_count / left_width);
    let right_row_step = comptime!(tiling.unit_count / right_width);
    let left_load_count = comptime!(tiling.get_left_height() / left_row_step);
    let right_load_count = comptime!(tiling.depth / right_row_step);

    let tile = CUBE_POS_Y as usize * CUBE_COUNT_X as usize + CUBE_POS_X as usize;
    let column_tiles = epilogue.column_count.div_ceil(tiling.columns);
    let first_row = tile / column_tiles * tiling.rows;
    let first_column = tile % column_tiles * tiling.columns;
    let unit = UNIT_POS as usize;
    let left_row = unit / left_width;
    let left_column = unit % left_width;
    let right_row = unit / right_width;
    let right_column = unit % right_width;
    let right_chunks_per_row = epilogue.column_count / tiling.chunk_length;
    // Columns past the matrix repeat its last, and their sums are not stored.
    let right_chunk = (first_column / tiling.chunk_length + right_column).min(right_chunks_per_row - 1);

    // A unit reads the same pixels at every step of a forward pass, and the same tap at every step of the other.
    let mut corners = Sequence::<Position>::new();
    if is_forward {
        #[unroll]
        for load in 0..left_load_count {
            corners.push(locate_patch(&geometry, first_row + left_row + load * left_row_step));
        }
    }
    let fixed_displacement = locate_chunk(&geometry, first_row / tiling.chunk_length + left_column);

    // A forward pass visits all taps of a block of channels in turn, as they read nearly the same cache lines.
    let has_whole_blocks = geometry.chunks_per_pixel.is_multiple_of(left_width);
    let mut tap_count = 1usize;
    if is_forward {
        tap_count = select(has_whole_blocks, geometry.kernel_size * geometry.kernel_size, tap_count);
    }
    let mut tap = 0usize;
    let mut block_start = CUBE_POS_Z as usize * step_count * tiling.depth;

    let mut left_tile =
        Shared::<[Quad<C>]>::new_aligned_slice(comptime!(tiling.stage_count * left_stage_length), 16usize);
    let mut right_tile =
        Shared::<[Quad<C>]>::new_aligned_slice(comptime!(tiling.stage_count * right_stage_length), 16usize);
    let mut plane_sums = PlaneAccumulators::new(tiling);
    let mut unit_sums = UnitAccumulators::new(tiling);

    // Each iteration multiplies the previous iteration's tiles while its own loads are in flight.
    for step in 0..step_count + 1 {
        let start =
            select(step < step_count, block_start + tap * geometry.chunks_per_pixel * tiling.chunk_length, depth);
        tap += 1;
        if tap == tap_count {
            tap = 0;
            block_start += tiling.depth;
        }

        let mut left_chunks = Sequence::<Quad<C>>::new();
        if is_forward {
            let displacement = locate_chunk(&geometry, start / tiling.chunk_length + left_column);
            #[unroll]
            for load in 0..left_load_count {
                left_chunks.push(read_chunk(input, &geometry, &corners[load], &displacement));
            }
        } else {
            #[unroll]
            for load in 0..left_load_count {
                let corner = locate_patch(&geometry, start + left_row + load * left_row_step);
                left_chunks.push(read_chunk(input, &geometry, &corner, &fixed_displacement));
            }
        }
        let mut right_chunks = Sequence::<Quad<C>>::new();
        #[unroll]
        for load in 0..right_load_count {
            let row = start + right_row + load * right_row_step;
            let mut chunk = Quad::<C>::new(C::from_int(0));
            if row < depth {
                chunk = right[row * right_chunks_per_row + right_chunk];
            }
            right_chunks.push(chunk);
        }

        let stage = step % tiling.stage_count;
        if step > 0 {
            let filled = (step + 1) % tiling.stage_count;
            if comptime!(tiling.fragment_side > 0) {
                plane_sums.accumulate(
                    &left_tile,
                    filled * left_stage_length,
                    &right_tile,
                    filled * right_stage_length,
                    tiling,
                );
            } else {
                unit_sums.accumulate(
                    &left_tile,
                    filled * left_stage_length,
                    &right_tile,
                    filled * right_stage_length,
                    tiling,
                );
            }
        }
        if comptime!(tiling.stage_count == 1) {
            sync_cube();
        }
        #[unroll]
        for load in 0..left_load_count {
            let row = left_row + load * left_row_step;
            left_tile[stage * left_stage_length + row * (left_width + 1) + left_column] = left_chunks[load];
        }
        #[unroll]
        for load in 0..right_load_count {
            let row = right_row + load * right_row_step;
            right_tile[stage * right_stage_length + row * (right_width + 1) + right_column] = right_chunks[load];
        }
        sync_cube();
    }

    if comptime!(tiling.fragment_side > 0) {
        plane_sums.store((first_row, first_column), bias, shortcut, output, &epilogue, tiling);
    } else {
        unit_sums.store((first_row, first_column), bias, shortcut, output, &epilogue, tiling);
    }
}

/// Applies the epilogue to the sums of four columns from `column`, and stores them unless they are outside the product.
#[cube]
pub fn store_sums<O: Float>(
    sums: Quad<f32>,
    row: usize,
    column: usize,
    bias: &[Quad<f32>],
    shortcut: &[Quad<O>],
    output: &mut [Quad<O>],
    epilogue: &Epilogue,
) {
    if row < epilogue.row_count && column < epilogue.column_count {
        let index = (CUBE_POS_Z as usize * epilogue.row_count + row) * (epilogue.column_count / 4) + column / 4;
        let mut values = sums;
        if epilogue.has_bias == 1 {
            values += bias[column / 4];
        }
        if epilogue.has_shortcut == 1 {
            values += Quad::<f32>::cast_from(shortcut[index]);
        }
        if epilogue.has_relu == 1 {
            values = apply_relu(values);
        }
        output[index] = round_vector::<O, Const<4>>(values);
    }
}
