//! Converts weights between PyTorch's layout and the convolution kernel's.

use burn::cubecl;
use burn::cubecl::prelude::*;
use burn::tensor::{DType, Tensor};
use burn_cubecl::tensor::CubeTensor;

use crate::gpu::launch::{allocate, bind, count_cubes, get_cube_dim, get_element_type, into_strided, into_tensor};
use crate::gpu::rounding::round_value;

/// `[outputs, inputs, kernel, kernel]` in f32 to `[kernel, kernel, inputs, outputs]` in `dtype`.
/// If `is_flipped`, each kernel is rotated by half a turn.
pub fn pack_weights(weights: Tensor<4>, is_flipped: bool, dtype: DType) -> CubeTensor {
    let [output_channels, input_channels, kernel_size, _] = weights.dims();
    let weights = into_strided(weights);
    let packed = allocate(&weights, [kernel_size, kernel_size, input_channels, output_channels], dtype);
    pack_kernel::launch(
        &weights.client,
        count_cubes(&weights, input_channels * output_channels),
        get_cube_dim(),
        weights.clone().into_tensor_arg(),
        bind(&packed),
        is_flipped,
        get_element_type(&packed),
    );
    packed
}

#[cube(launch)]
fn pack_kernel<E: Float>(
    weights: &cubecl::prelude::Tensor<f32>,
    packed: &mut [E],
    #[comptime] is_flipped: bool,
    #[define(E)] _element: ElemType,
) {
    let output_channels = weights.shape(0);
    let pair_count = output_channels * weights.shape(1);
    let kernel_size = weights.shape(2);
    let tap_count = kernel_size * kernel_size;
    if ABSOLUTE_POS < pair_count {
        let base =
            ABSOLUTE_POS % output_channels * weights.stride(0) + ABSOLUTE_POS / output_channels * weights.stride(1);
        for tap in 0..tap_count {
            let weight = weights[base + tap / kernel_size * weights.stride(2) + tap % kernel_size * weights.stride(3)];
            let packed_tap = if is_flipped { tap_count - 1 - tap } else { tap };
            packed[packed_tap * pair_count + ABSOLUTE_POS] = round_value::<E>(weight);
        }
    }
}

/// Adds up `[splits, kernel * kernel * inputs, outputs]` into `shape`, which is `[outputs, inputs, kernel, kernel]`.
pub fn unpack_sums(sums: &CubeTensor, shape: [usize; 4]) -> Tensor<4> {
    let weights = allocate(sums, shape, DType::F32);
    unpack_sums_kernel::launch(
        &sums.client,
        count_cubes(sums, weights.meta.num_elements()),
        get_cube_dim(),
        bind(sums),
        bind(&weights),
        shape[0],
        shape[1],
        shape[2] * shape[3],
    );
    into_tensor(weights)
}

#[cube(launch)]
fn unpack_sums_kernel(
    sums: &[f32],
    weights: &mut [f32],
    output_channels: usize,
    input_channels: usize,
    tap_count: usize,
) {
    if ABSOLUTE_POS < weights.len() {
        let mut sum = 0.0f32;
        for index in range_stepped(ABSOLUTE_POS, sums.len(), weights.len()) {
            sum += sums[index];
        }
        let output = ABSOLUTE_POS % output_channels;
        let input = ABSOLUTE_POS / output_channels % input_channels;
        let tap = ABSOLUTE_POS / output_channels / input_channels;
        weights[(output * input_channels + input) * tap_count + tap] = sum;
    }
}
