//! Element-wise operations and reductions on tensors whose last axis is their channels. All compute in f32.

use burn::cubecl;
use burn::cubecl::prelude::*;
use burn::tensor::{DType, Tensor};

use super::launch::{
    CUBE_SIZE, allocate, allocate_like, bind, choose_vector_size, count_cubes, get_cube_dim, get_element_type,
    into_contiguous, into_tensor,
};
use super::rounding::round_vector;

/// A reduction's cube is a square with this many columns and interleaved rows.
const REDUCTION_SIDE: usize = CUBE_SIZE.isqrt();
/// A reduction is split among cubes when it has more rows than this.
const ROWS_PER_CUBE: usize = 32 * REDUCTION_SIDE;

/// What [`sum_rows`] adds up for each value `x`.
#[allow(clippy::large_enum_variant, reason = "it is only passed as an argument")]
pub enum Summand {
    /// `x`
    Value,
    /// `(x - mean)²`, with a mean for each channel.
    SquaredDeviation { mean: Tensor<1> },
    /// `x * (other - mean)`, where `other` has the shape and element type of the values.
    ProductWithDeviation { other: Tensor<2>, mean: Tensor<1> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum SummandKind {
    Value,
    SquaredDeviation,
    ProductWithDeviation,
}

/// `factor` times the sum over the rows of `[rows, channels]`, in f32.
pub fn sum_rows(values: Tensor<2>, summand: Summand, factor: f32) -> Tensor<1> {
    let [row_count, channel_count] = values.dims();
    let values = into_contiguous(values);
    let vector_size = choose_vector_size(channel_count);
    let block_count = row_count.div_ceil(ROWS_PER_CUBE).min(ROWS_PER_CUBE);
    let sums = allocate(&values, [block_count, channel_count], DType::F32);
    // A binding that the kernel does not read still needs a buffer.
    let (kind, other, mean) = match summand {
        Summand::Value => (SummandKind::Value, values.clone(), sums.clone()),
        Summand::SquaredDeviation { mean } => (SummandKind::SquaredDeviation, values.clone(), into_contiguous(mean)),
        Summand::ProductWithDeviation { other, mean } => {
            (SummandKind::ProductWithDeviation, into_contiguous(other), into_contiguous(mean))
        }
    };
    let column_count = channel_count / vector_size;
    sum_rows_kernel::launch(
        &values.client,
        CubeCount::Static(column_count.div_ceil(REDUCTION_SIDE) as u32, block_count as u32, 1),
        get_cube_dim(),
        vector_size,
        bind(&values),
        bind(&other),
        bind(&mean),
        bind(&sums),
        row_count,
        column_count,
        factor,
        kind,
        get_element_type(&values),
    );
    let sums = into_tensor::<2>(sums);
    if block_count == 1 { sums.reshape([channel_count]) } else { sum_rows(sums, Summand::Value, 1.0) }
}

#[cube(launch)]
fn sum_rows_kernel<E: Float, N: Size>(
    values: &[Vector<E, N>],
    other: &[Vector<E, N>],
    mean: &[Vector<f32, N>],
    sums: &mut [Vector<f32, N>],
    row_count: usize,
    column_count: usize,
    factor: f32,
    #[comptime] kind: SummandKind,
    #[define(E)] _element: ElemType,
) {
    let unit = UNIT_POS as usize;
    let column = CUBE_POS_X as usize * REDUCTION_SIDE + unit % REDUCTION_SIDE;
    let first_row = CUBE_POS_Y as usize * REDUCTION_SIDE + unit / REDUCTION_SIDE;
    let mut sum = Vector::<f32, N>::new(0.0f32);
    if column < column_count {
        for row in range_stepped(first_row, row_count, CUBE_COUNT_Y as usize * REDUCTION_SIDE) {
            let index = row * column_count + column;
            let value = Vector::<f32, N>::cast_from(values[index]);
            if comptime!(kind == SummandKind::Value) {
                sum += value;
            } else if comptime!(kind == SummandKind::SquaredDeviation) {
                let deviation = value - mean[column];
                sum += deviation * deviation;
            } else {
                sum += value * (Vector::<f32, N>::cast_from(other[index]) - mean[column]);
            }
        }
    }
    let mut partial_sums = Shared::<[Vector<f32, N>]>::new_slice(CUBE_SIZE);
    partial_sums[unit] = sum;
    sync_cube();
    if unit < REDUCTION_SIDE && column < column_count {
        for row in 1..REDUCTION_SIDE {
            sum += partial_sums[row * REDUCTION_SIDE + unit];
        }
        sums[CUBE_POS_Y as usize * column_count + column] = sum * Vector::new(factor);
    }
}

/// `values * scale + other * other_scale + shift` on `[rows, channels]`, with f32 coefficients for each channel, and
/// then a ReLU if `has_relu`. An absent `other` is 0, and an absent `other_scale` is 1.
pub fn combine_channels(
    values: Tensor<2>,
    scale: Tensor<1>,
    other: Option<Tensor<2>>,
    other_scale: Option<Tensor<1>>,
    shift: Tensor<1>,
    has_relu: bool,
) -> Tensor<2> {
    let [row_count, channel_count] = values.dims();
    let values = into_contiguous(values);
    let scale = into_contiguous(scale);
    let other = other.map(into_contiguous);
    let other_scale = other_scale.map(into_contiguous);
    let output = allocate_like(&values);
    let vector_size = choose_vector_size(channel_count);
    combine_channels_kernel::launch(
        &values.client,
        count_cubes(&values, row_count * channel_count / vector_size),
        get_cube_dim(),
        vector_size,
        bind(&values),
        bind(&scale),
        bind(other.as_ref().unwrap_or(&values)),
        bind(other_scale.as_ref().unwrap_or(&scale)),
        bind(&into_contiguous(shift)),
        bind(&output),
        other.is_some(),
        other_scale.is_some(),
        has_relu,
        get_element_type(&values),
    );
    into_tensor(output)
}

#[cube(launch)]
fn combine_channels_kernel<E: Float, N: Size>(
    values: &[Vector<E, N>],
    scale: &[Vector<f32, N>],
    other: &[Vector<E, N>],
    other_scale: &[Vector<f32, N>],
    shift: &[Vector<f32, N>],
    output: &mut [Vector<E, N>],
    #[comptime] has_other: bool,
    #[comptime] has_other_scale: bool,
    #[comptime] has_relu: bool,
    #[define(E)] _element: ElemType,
) {
    if ABSOLUTE_POS < output.len() {
        let column = ABSOLUTE_POS % scale.len();
        let mut result = Vector::<f32, N>::cast_from(values[ABSOLUTE_POS]) * scale[column] + shift[column];
        if has_other {
            let mut term = Vector::<f32, N>::cast_from(other[ABSOLUTE_POS]);
            if has_other_scale {
                term *= other_scale[column];
            }
            result += term;
        }
        if has_relu {
            result = apply_relu(result);
        }
        output[ABSOLUTE_POS] = round_vector::<E, N>(result);
    }
}

/// Unlike `max(values, 0)`, it keeps a NaN, which the trainer then reports.
#[cube]
pub fn apply_relu<N: Size>(values: Vector<f32, N>) -> Vector<f32, N> {
    let zero = Vector::<f32, N>::new(0.0f32);
    select_many(values.less_than(&zero), zero, values)
}

/// The gradient of a ReLU's input, from the `gradient` of its `output`.
pub fn mask_relu_gradient<const D: usize>(gradient: Tensor<D>, output: Tensor<D>) -> Tensor<D> {
    let gradient = into_contiguous(gradient);
    let masked = allocate_like(&gradient);
    let length = gradient.meta.num_elements();
    let vector_size = choose_vector_size(length);
    mask_relu_gradient_kernel::launch(
        &gradient.client,
        count_cubes(&gradient, length / vector_size),
        get_cube_dim(),
        vector_size,
        bind(&gradient),
        bind(&into_contiguous(output)),
        bind(&masked),
        get_element_type(&gradient),
    );
    into_tensor(masked)
}

#[cube(launch)]
fn mask_relu_gradient_kernel<E: Float, N: Size>(
    gradient: &[Vector<E, N>],
    output: &[Vector<E, N>],
    masked: &mut [Vector<E, N>],
    #[define(E)] _element: ElemType,
) {
    if ABSOLUTE_POS < masked.len() {
        let zero = Vector::<E, N>::new(E::new(0.0f32));
        masked[ABSOLUTE_POS] = select_many(output[ABSOLUTE_POS].greater_than(&zero), gradient[ABSOLUTE_POS], zero);
    }
}
