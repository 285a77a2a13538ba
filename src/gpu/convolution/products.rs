//! The two ways of multiplying the shared tiles: by planes with cooperative matrices, and by single units.
//!
//! The left tile has a row for each pixel, so the weight gradient reads it transposed.

use burn::cubecl;
use burn::cubecl::cmma::{self, Matrix, MatrixIdent, MatrixLayout};
use burn::cubecl::prelude::*;
use half::f16;

use super::kernel::{Epilogue, store_sums};
use super::tiling::{Pass, Tiling};
use crate::gpu::launch::Quad;

/// A plane's block of the product, as cooperative matrices in row-major order. It is empty for a tiling without them.
///
/// The cube is sized for the device's widest planes. If the driver chooses narrower ones, the spare planes only load.
#[derive(CubeType)]
pub struct PlaneAccumulators {
    fragments: Sequence<Matrix<f32>>,
}

#[cube]
impl PlaneAccumulators {
    pub fn new(#[comptime] tiling: Tiling) -> Self {
        let side = comptime!(tiling.fragment_side);
        let fragment_count =
            comptime!((tiling.block_rows * tiling.block_columns).checked_div(side * side).unwrap_or(0));
        let mut fragments = Sequence::<Matrix<f32>>::new();
        #[unroll]
        for _ in 0..fragment_count {
            fragments.push(Matrix::<f32>::from_value(
                MatrixIdent::Accumulator,
                side,
                side,
                side,
                MatrixLayout::Undefined,
                0.0f32,
            ));
        }
        PlaneAccumulators { fragments }
    }

    pub fn accumulate<C: Numeric>(
        &mut self,
        left_tile: &Shared<[Quad<C>]>,
        left_start: usize,
        right_tile: &Shared<[Quad<C>]>,
        right_start: usize,
        #[comptime] tiling: Tiling,
    ) {
        let side = comptime!(tiling.fragment_side);
        let left_stride = comptime!(tiling.get_left_width() + 1);
        let right_stride = comptime!(tiling.get_right_width() + 1);
        let fragment_columns = comptime!(tiling.block_columns / side);
        let plane_columns = comptime!(tiling.columns / tiling.block_columns);
        let block_row = PLANE_POS as usize / plane_columns * tiling.block_rows;
        let block_column = PLANE_POS as usize % plane_columns * tiling.block_columns;
        if block_row < tiling.rows {
            #[unroll]
            for slice in 0..comptime!(tiling.depth / side) {
                let mut right_fragments = Sequence::<Matrix<f16>>::new();
                #[unroll]
                for column in 0..fragment_columns {
                    let offset = slice * side * right_stride + (block_column + column * side) / tiling.chunk_length;
                    right_fragments.push(load_fragment(
                        right_tile,
                        right_start + offset,
                        right_stride,
                        MatrixIdent::B,
                        MatrixLayout::RowMajor,
                        side,
                    ));
                }
                #[unroll]
                for row in 0..comptime!(tiling.block_rows / side) {
                    let tile_row = block_row + row * side;
                    let left = if comptime!(tiling.pass == Pass::Forward) {
                        let offset = tile_row * left_stride + slice * side / tiling.chunk_length;
                        load_fragment(
                            left_tile,
                            left_start + offset,
                            left_stride,
                            MatrixIdent::A,
                            MatrixLayout::RowMajor,
                            side,
                        )
                    } else {
                        let offset = slice * side * left_stride + tile_row / tiling.chunk_length;
                        load_fragment(
                            left_tile,
                            left_start + offset,
                            left_stride,
                            MatrixIdent::A,
                            MatrixLayout::ColMajor,
                            side,
                        )
                    };
                    #[unroll]
                    for column in 0..fragment_columns {
                        let sums = &self.fragments[comptime!(row * fragment_columns + column)];
                        cmma::execute(&left, &right_fragments[column], sums, sums);
                    }
                }
            }
        }
    }

    /// Which unit holds which element of a cooperative matrix is unspecified, so each goes through shared memory.
    pub fn store<O: Float>(
        &self,
        tile_corner: (usize, usize),
        bias: &[Quad<f32>],
        shortcut: &[Quad<O>],
        output: &mut [Quad<O>],
        epilogue: &Epilogue,
        #[comptime] tiling: Tiling,
    ) {
        let (first_row, first_column) = tile_corner;
        let side = comptime!(tiling.fragment_side);
        let quads_per_row = comptime!(side / 4);
        let quad_count = comptime!(side * quads_per_row);
        let fragment_columns = comptime!(tiling.block_columns / side);
        let plane_columns = comptime!(tiling.columns / tiling.block_columns);
        let plane_count = comptime!(tiling.rows / tiling.block_rows * plane_columns);
        let mut scratch = Shared::<[Quad<f32>]>::new_aligned_slice(comptime!(plane_count * quad_count), 16usize);
        let plane = PLANE_POS as usize;
        if plane < plane_count {
            let scratch_start = plane * quad_count;
            let block_row = first_row + plane / plane_columns * tiling.block_rows;
            let block_column = first_column + plane % plane_columns * tiling.block_columns;
            #[unroll]
            for fragment in 0..self.fragments.len() {
                let destination = &mut scratch[scratch_start..scratch_start + quad_count];
                cmma::store(destination, &self.fragments[fragment], comptime!(side as u32), MatrixLayout::RowMajor);
                sync_plane();
                for quad in range_stepped(UNIT_POS_PLANE as usize, quad_count, PLANE_DIM as usize) {
                    let row = block_row + fragment / fragment_columns * side + quad / quads_per_row;
                    let column = block_column + fragment % fragment_columns * side + quad % quads_per_row * 4;
                    store_sums(scratch[scratch_start + quad], row, column, bias, shortcut, output, epilogue);
                }
                sync_plane();
            }
        }
    }
}

/// `offset` and `stride` are in chunks.
#[cube]
fn load_fragment<C: Numeric>(
    tile: &Shared<[Quad<C>]>,
    offset: usize,
    #[comptime] stride: usize,
    #[comptime] role: MatrixIdent,
    #[comptime] layout: MatrixLayout,
    #[comptime] side: usize,
) -> Matrix<f16> {
    let mut fragment = Matrix::<f16>::from_value(role, side, side, side, layout, f16::from_int(0));
    cmma::load(&mut fragment, &tile[offset..offset + side * stride], comptime!(4 * stride as u32));
    fragment
}

/// A unit's block of the product: four columns of several rows. It is empty for a tiling with cooperative matrices.
#[derive(CubeType)]
pub struct UnitAccumulators {
    rows: Array<Quad<f32>>,
}

#[cube]
impl UnitAccumulators {
    pub fn new(#[comptime] tiling: Tiling) -> Self {
        let row_count = comptime!(if tiling.fragment_side == 0 { tiling.block_rows } else { 1 });
        let mut rows = Array::<Quad<f32>>::new(row_count);
        #[unroll]
        for row in 0..row_count {
            rows[row] = Quad::<f32>::new(0.0f32);
        }
        UnitAccumulators { rows }
    }

    pub fn accumulate<C: Numeric>(
        &mut self,
        left_tile: &Shared<[Quad<C>]>,
        left_start: usize,
        right_tile: &Shared<[Quad<C>]>,
        right_start: usize,
        #[comptime] tiling: Tiling,
    ) {
        let is_forward = comptime!(tiling.pass == Pass::Forward);
        let left_stride = comptime!(tiling.get_left_width() + 1);
        let right_width = comptime!(tiling.get_right_width());
        let block_row = UNIT_POS as usize / right_width * tiling.block_rows;
        let column_chunk = UNIT_POS as usize % right_width;
        // Each iteration multiplies a few 4 by 4 blocks of the left tile by one of the right.
        for depth_chunk in 0..comptime!(tiling.depth / 4) {
            let mut right_rows = Sequence::<Quad<f32>>::new();
            #[unroll]
            for step in 0..4usize {
                let index = right_start + (4 * depth_chunk + step) * (right_width + 1) + column_chunk;
                right_rows.push(Quad::<f32>::cast_from(right_tile[index]));
            }
            #[unroll]
            for row_chunk in 0..comptime!(tiling.block_rows / 4) {
                #[unroll]
                for line in 0..4usize {
                    let offset = if is_forward {
                        (block_row + 4 * row_chunk + line) * left_stride + depth_chunk
                    } else {
                        (4 * depth_chunk + line) * left_stride + block_row / 4 + row_chunk
                    };
                    let left = Quad::<f32>::cast_from(left_tile[left_start + offset]);
                    #[unroll]
                    for element in 0..4usize {
                        let row = comptime!(4 * row_chunk + if is_forward { line } else { element });
                        let right = right_rows[comptime!(if is_forward { element } else { line })];
                        self.rows[row] = fma(Quad::<f32>::new(left.extract(element)), right, self.rows[row]);
                    }
                }
            }
        }
    }

    pub fn store<O: Float>(
        &self,
        tile_corner: (usize, usize),
        bias: &[Quad<f32>],
        shortcut: &[Quad<O>],
        output: &mut [Quad<O>],
        epilogue: &Epilogue,
        #[comptime] tiling: Tiling,
    ) {
        let (first_row, first_column) = tile_corner;
        let right_width = comptime!(tiling.get_right_width());
        let block_row = first_row + UNIT_POS as usize / right_width * tiling.block_rows;
        let column = first_column + UNIT_POS as usize % right_width * 4;
        #[unroll]
        for row in 0..tiling.block_rows {
            store_sums(self.rows[row], block_row + row, column, bias, shortcut, output, epilogue);
        }
    }
}
