//! How a convolution's matrix product is divided among cubes, planes and units.

use burn::cubecl::ir::features::MmaConfig;
use burn::cubecl::prelude::*;
use burn::tensor::DType;
use burn_cubecl::tensor::CubeTensor;
use half::f16;

use crate::gpu::launch::{CUBE_SIZE, get_element_type};

/// Which product the kernel computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pass {
    /// The patches times the weights.
    Forward,
    /// The transposed patches times the output's gradient.
    WeightGradient,
}

/// The kernel's compile-time parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tiling {
    pub pass: Pass,
    /// The rows of the product that a cube computes.
    pub rows: usize,
    /// The columns of the product that a cube computes.
    pub columns: usize,
    /// The length of the reduction that is in shared memory at once.
    pub depth: usize,
    /// With two stages of shared memory, one is filled while the other is read, which saves a barrier.
    pub stage_count: usize,
    pub unit_count: usize,
    /// The elements that a unit loads at once.
    pub chunk_length: usize,
    /// The side of a cooperative matrix; 0 if the units multiply by themselves.
    pub fragment_side: usize,
    /// The rows that a plane computes, or without cooperative matrices a unit.
    pub block_rows: usize,
    /// The columns that a plane computes, or without cooperative matrices a unit.
    pub block_columns: usize,
}

impl Tiling {
    /// For a product with `column_count` columns, whose left matrix comes from `input`.
    pub fn choose(input: &CubeTensor, pass: Pass, column_count: usize) -> Self {
        let plane_size = input.client.properties().hardware.plane_size_max as usize;
        let cooperative =
            find_fragment_side(input).and_then(|side| Self::for_planes(pass, column_count, side, plane_size));
        cooperative.unwrap_or(Self::for_units(pass))
    }

    fn for_units(pass: Pass) -> Self {
        Self {
            pass,
            rows: 128,
            columns: 64,
            depth: 16,
            stage_count: 1,
            unit_count: CUBE_SIZE,
            chunk_length: 4,
            fragment_side: 0,
            block_rows: 8,
            block_columns: 4,
        }
    }

    /// Returns `None` if the tiles cannot be divided evenly among the units of such planes.
    fn for_planes(pass: Pass, column_count: usize, fragment_side: usize, plane_size: usize) -> Option<Self> {
        let [rows, columns, block_rows, block_columns, depth, stage_count] = match (fragment_side, column_count) {
            // Only software drivers have these, and they take minutes to compile a large block.
            (8, _) => [32, 32, 16, 16, 16, 2],
            (_, ..=64) => [128, 64, 32, 64, 32, 1],
            _ => [128, 128, 64, 64, 32, 1],
        };
        let tiling = Self {
            pass,
            rows,
            columns,
            depth,
            stage_count,
            unit_count: (rows / block_rows) * (columns / block_columns) * plane_size,
            chunk_length: 8,
            fragment_side,
            block_rows,
            block_columns,
        };
        tiling.has_whole_loads().then_some(tiling)
    }

    /// Whether the units cover whole rows of each shared tile, and all load the same number of chunks.
    fn has_whole_loads(&self) -> bool {
        let tiles = [[self.get_left_height(), self.get_left_width()], [self.depth, self.get_right_width()]];
        tiles.iter().all(|[height, width]| {
            self.unit_count.is_multiple_of(*width) && (height * width).is_multiple_of(self.unit_count)
        })
    }

    pub fn count_tiles(&self, row_count: usize, column_count: usize) -> usize {
        row_count.div_ceil(self.rows) * column_count.div_ceil(self.columns)
    }

    /// The scalar type of a chunk, which is a vector of four. Eight f16 values are loaded as four u32, as SPIR-V
    /// has no longer vectors and lets a cooperative matrix be read from memory of any type.
    pub fn get_chunk_type(&self, input: &CubeTensor) -> ElemType {
        if self.chunk_length == 4 { get_element_type(input) } else { u32::elem_type_native() }
    }

    /// The chunks in a row of the shared tile of patches.
    pub fn get_left_width(&self) -> usize {
        (if self.pass == Pass::Forward { self.depth } else { self.rows }) / self.chunk_length
    }

    /// The pixels in the shared tile of patches.
    pub fn get_left_height(&self) -> usize {
        if self.pass == Pass::Forward { self.rows } else { self.depth }
    }

    /// The chunks in a row of the shared tile of the right matrix.
    pub fn get_right_width(&self) -> usize {
        self.columns / self.chunk_length
    }
}

/// The side of the device's square cooperative matrices that multiply f16 and accumulate in f32, if `input` can use them.
fn find_fragment_side(input: &CubeTensor) -> Option<usize> {
    let is_supported = |&side: &u32| {
        let half = f16::elem_type_native();
        let config =
            MmaConfig { a_type: half, b_type: half, cd_type: f32::elem_type_native(), m: side, n: side, k: side };
        input.client.properties().features.matmul.cmma.contains(&config)
    };
    let is_eligible = input.dtype == DType::F16 && input.client.name().contains("spirv");
    [16, 8].into_iter().find(is_supported).filter(|_| is_eligible).map(|side| side as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_planes_get_cooperative_matrices_and_planes_too_wide_for_a_tile_do_not() {
        for pass in [Pass::Forward, Pass::WeightGradient] {
            assert!(Tiling::for_units(pass).has_whole_loads());
            for column_count in [64, 512] {
                for (fragment_side, plane_size, is_usable) in
                    [(16, 32, true), (16, 64, true), (8, 8, true), (8, 32, false)]
                {
                    assert_eq!(Tiling::for_planes(pass, column_count, fragment_side, plane_size).is_some(), is_usable);
                }
            }
            assert_eq!(Tiling::for_planes(pass, 64, 16, 128), None);
        }
    }
}
