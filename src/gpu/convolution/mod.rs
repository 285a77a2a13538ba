//! Convolutions of `[images, height, width, channels]` as implicit matrix products, which need no im2col buffer.
//!
//! A convolution is square, and padded by half its kernel. Activations and packed weights are f16 or f32; sums, biases
//! and weight gradients are always f32.

mod kernel;
mod patches;
mod products;
mod tiling;
mod weights;

use burn::cubecl::prelude::*;
use burn::tensor::{DType, Tensor};
use burn_cubecl::tensor::CubeTensor;

use self::kernel::{EpilogueLaunch, convolution_kernel};
use self::patches::GeometryLaunch;
use self::tiling::{Pass, Tiling};
use super::launch::{allocate, bind, get_element_type, into_contiguous, into_tensor};

/// Every channel count must be a multiple of this, so that a 16-byte load never spans two pixels.
pub const CHANNEL_ALIGNMENT: usize = 8;

/// A weight gradient's reduction over pixels is split until there are about this many cubes.
const TARGET_CUBE_COUNT: usize = 512;
/// The fewest pixels in a part of that reduction.
const MIN_SPLIT_LENGTH: usize = 512;

/// A convolution's weights, in the layout that the kernel reads.
#[derive(Clone, Debug)]
pub struct Filter {
    /// `[kernel, kernel, inputs, outputs]`
    weights: CubeTensor,
    bias: Option<CubeTensor>,
    stride: usize,
}

impl Filter {
    /// Packs f32 `weights`, `[outputs, inputs, kernel, kernel]`, for activations of `dtype`.
    pub fn new(weights: Tensor<4>, bias: Option<Tensor<1>>, stride: usize, dtype: DType) -> Self {
        Self { weights: weights::pack_weights(weights, false, dtype), bias: bias.map(into_contiguous), stride }
    }

    /// The filter that maps a stride-1 convolution's output gradient to its input gradient.
    pub fn transpose(weights: Tensor<4>, dtype: DType) -> Self {
        Self { weights: weights::pack_weights(weights.swap_dims(0, 1), true, dtype), bias: None, stride: 1 }
    }

    /// Convolves `input`, adds the bias and the `shortcut`, and applies a ReLU if `has_relu`.
    pub fn convolve(&self, input: Tensor<4>, shortcut: Option<Tensor<4>>, has_relu: bool) -> Tensor<4> {
        let [kernel_size, _, _, output_channels] = self.weights.meta.shape().dims();
        let problem = Problem { input_shape: input.dims(), output_channels, kernel_size, stride: self.stride };
        let input = into_contiguous(input);
        let shortcut = shortcut.map(into_contiguous);
        let output = allocate(&input, problem.get_output_shape(), input.dtype);
        let tiling = Tiling::choose(&input, Pass::Forward, output_channels);
        let operands = Operands { input: &input, right: &self.weights, output: &output };
        problem.launch(operands, tiling, 1, self.bias.as_ref(), shortcut.as_ref(), has_relu);
        into_tensor(output)
    }
}

/// The f32 gradient of a convolution's weights, `[outputs, inputs, kernel, kernel]`.
pub fn compute_weight_gradient(
    input: Tensor<4>,
    output_gradient: Tensor<4>,
    kernel_size: usize,
    stride: usize,
) -> Tensor<4> {
    let [.., input_channels] = input.dims();
    let [.., output_channels] = output_gradient.dims();
    let problem = Problem { input_shape: input.dims(), output_channels, kernel_size, stride };
    let input = into_contiguous(input);
    let patch_length = problem.get_patch_length();
    let tiling = Tiling::choose(&input, Pass::WeightGradient, output_channels);
    let tile_count = tiling.count_tiles(patch_length, output_channels);
    let split_count = (TARGET_CUBE_COUNT / tile_count).min(problem.count_pixels() / MIN_SPLIT_LENGTH).max(1);
    let sums = allocate(&input, [split_count, patch_length, output_channels], DType::F32);
    let operands = Operands { input: &input, right: &into_contiguous(output_gradient), output: &sums };
    problem.launch(operands, tiling, split_count, None, None, false);
    weights::unpack_sums(&sums, [output_channels, input_channels, kernel_size, kernel_size])
}

/// The sizes of one convolution.
#[derive(Clone, Copy)]
struct Problem {
    input_shape: [usize; 4],
    output_channels: usize,
    kernel_size: usize,
    stride: usize,
}

/// The patches of `input` are the left matrix of the product.
#[derive(Clone, Copy)]
struct Operands<'a> {
    input: &'a CubeTensor,
    right: &'a CubeTensor,
    output: &'a CubeTensor,
}

impl Problem {
    fn get_output_shape(&self) -> [usize; 4] {
        let [image_count, height, width, _] = self.input_shape;
        [image_count, height.div_ceil(self.stride), width.div_ceil(self.stride), self.output_channels]
    }

    fn count_pixels(&self) -> usize {
        self.get_output_shape()[..3].iter().product()
    }

    fn get_patch_length(&self) -> usize {
        self.kernel_size * self.kernel_size * self.input_shape[3]
    }

    fn launch(
        &self,
        Operands { input, right, output }: Operands,
        tiling: Tiling,
        split_count: usize,
        bias: Option<&CubeTensor>,
        shortcut: Option<&CubeTensor>,
        has_relu: bool,
    ) {
        let [_, height, width, input_channels] = self.input_shape;
        let [_, output_height, output_width, output_channels] = self.get_output_shape();
        assert!(
            input_channels.is_multiple_of(CHANNEL_ALIGNMENT) && output_channels.is_multiple_of(CHANNEL_ALIGNMENT),
            "a convolution has {input_channels} and {output_channels} channels; expected multiples of {CHANNEL_ALIGNMENT}"
        );
        let (row_count, depth) = match tiling.pass {
            Pass::Forward => (self.count_pixels(), self.get_patch_length()),
            Pass::WeightGradient => (self.get_patch_length(), self.count_pixels()),
        };
        let [tiles_x, tiles_y] = spread_tiles(tiling.count_tiles(row_count, output_channels));
        convolution_kernel::launch(
            &input.client,
            CubeCount::Static(tiles_x, tiles_y, split_count as u32),
            CubeDim::new_1d(tiling.unit_count as u32),
            bind(input),
            bind(right),
            // The epilogue's flags keep the kernel from reading these stand-ins.
            bind(bias.unwrap_or(right)),
            bind(shortcut.unwrap_or(right)),
            bind(output),
            GeometryLaunch::new(
                height,
                width,
                input_channels / tiling.chunk_length,
                output_height,
                output_width,
                self.count_pixels(),
                self.kernel_size,
                self.stride,
            ),
            EpilogueLaunch::new(
                row_count,
                output_channels,
                bias.is_some().into(),
                shortcut.is_some().into(),
                has_relu.into(),
            ),
            depth,
            depth.div_ceil(tiling.depth).div_ceil(split_count),
            tiling,
            [tiling.get_chunk_type(input), get_element_type(output)],
        );
    }
}

/// Cube counts along two axes whose product is at least `tile_count`.
fn spread_tiles(tile_count: usize) -> [u32; 2] {
    const MAX_CUBES_PER_AXIS: usize = u16::MAX as usize;
    let tiles_y = tile_count.div_ceil(MAX_CUBES_PER_AXIS);
    [tile_count.div_ceil(tiles_y) as u32, tiles_y as u32]
}
