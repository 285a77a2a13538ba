//! Reads the im2col matrix of an input without storing it. Its rows are output pixels, and its columns are taps of the
//! kernel and then channels. Columns are counted in chunks, the units in which memory is loaded.

use burn::cubecl;
use burn::cubecl::prelude::*;

use crate::gpu::launch::Quad;

/// A row coordinate that is outside every image, even when it is added to another.
const OUTSIDE: usize = 1 << 30;

#[derive(CubeLaunch, CubeType)]
pub struct Geometry {
    pub height: usize,
    pub width: usize,
    pub chunks_per_pixel: usize,
    pub output_height: usize,
    pub output_width: usize,
    /// Of the output, over all images.
    pub pixel_count: usize,
    pub kernel_size: usize,
    pub stride: usize,
}

/// A position in the input, or a displacement from one. Negative values wrap around.
#[derive(CubeType)]
pub struct Position {
    row: usize,
    column: usize,
    /// In chunks from the start of the input.
    offset: usize,
}

/// The top left corner of an output pixel's patch.
#[cube]
pub fn locate_patch(geometry: &Geometry, pixel: usize) -> Position {
    let padding = geometry.kernel_size / 2;
    let line = pixel / geometry.output_width;
    let image = line / geometry.output_height;
    let row = (line - image * geometry.output_height) * geometry.stride - padding;
    let column = (pixel - line * geometry.output_width) * geometry.stride - padding;
    Position {
        row: select(pixel < geometry.pixel_count, row, OUTSIDE),
        column,
        offset: ((image * geometry.height + row) * geometry.width + column) * geometry.chunks_per_pixel,
    }
}

/// The displacement of a patch's `chunk` from its corner.
#[cube]
pub fn locate_chunk(geometry: &Geometry, chunk: usize) -> Position {
    let tap = chunk / geometry.chunks_per_pixel;
    let row = tap / geometry.kernel_size;
    Position {
        row: select(row < geometry.kernel_size, row, OUTSIDE),
        column: tap - row * geometry.kernel_size,
        offset: chunk + row * (geometry.width - geometry.kernel_size) * geometry.chunks_per_pixel,
    }
}

/// One chunk of one patch; zeros where it is padding.
#[cube]
pub fn read_chunk<C: Numeric>(
    input: &[Quad<C>],
    geometry: &Geometry,
    corner: &Position,
    displacement: &Position,
) -> Quad<C> {
    let mut chunk = Quad::<C>::new(C::from_int(0));
    let is_in_rows = corner.row + displacement.row < geometry.height;
    let is_in_columns = corner.column + displacement.column < geometry.width;
    if is_in_rows && is_in_columns {
        chunk = input[corner.offset + displacement.offset];
    }
    chunk
}
