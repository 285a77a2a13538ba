//! The per-channel passes that several layers share, on either device. They take untracked tensors.

use burn::tensor::Tensor;

use super::{Values, is_on_cpu};
use crate::gpu::{self, Summand};
use crate::kernel::channels;

/// `factor` times the sum of a `summand` over the rows of `[rows, channels]`.
pub fn sum_rows(rows: Tensor<2>, summand: Summand, factor: f32) -> Tensor<1> {
    if !is_on_cpu(&rows) {
        return gpu::sum_rows(rows, summand, factor);
    }
    let [_, channel_count] = rows.dims();
    let rows = Values::of(rows);
    let sums = match summand {
        Summand::Value => channels::sum_rows(&rows, &rows, &vec![0.0; channel_count], |value, _, _| value),
        Summand::SquaredDeviation { mean } => {
            channels::sum_rows(&rows, &rows, &Values::of(mean), |value, _, mean| (value - mean) * (value - mean))
        }
        Summand::ProductWithDeviation { other, mean } => {
            channels::sum_rows(&rows, &Values::of(other), &Values::of(mean), |value, other, mean| {
                value * (other - mean)
            })
        }
    };
    Values::new(sums.into_iter().map(|sum| sum * factor).collect(), [channel_count]).into_tensor()
}

/// See [`gpu::combine_channels`].
pub fn combine_channels(
    rows: Tensor<2>,
    scale: Tensor<1>,
    other: Option<Tensor<2>>,
    other_scale: Option<Tensor<1>>,
    shift: Tensor<1>,
    has_relu: bool,
) -> Tensor<2> {
    if !is_on_cpu(&rows) {
        return gpu::combine_channels(rows, scale, other, other_scale, shift, has_relu);
    }
    let other_scale = other_scale.unwrap_or_else(|| scale.full_like(f32::from(other.is_some())));
    let rows = Values::of(rows);
    let other = other.map_or_else(|| rows.clone(), Values::of);
    let coefficients = [scale, other_scale, shift].map(Values::of);
    let output = channels::combine_channels(&rows, &other, coefficients.each_ref().map(|values| &**values), has_relu);
    Values::new(output, rows.shape()).into_tensor()
}

/// The gradient before a ReLU, given its `output`; without one, there was no ReLU.
pub fn mask_relu_gradient<const D: usize>(gradient: Tensor<D>, output: Option<Tensor<D>>) -> Tensor<D> {
    let Some(output) = output else { return gradient };
    if !is_on_cpu(&gradient) {
        return gpu::mask_relu_gradient(gradient, output);
    }
    let mut gradient = Values::of(gradient);
    channels::mask_relu_gradient(&mut gradient, &Values::of(output));
    gradient.into_tensor()
}
