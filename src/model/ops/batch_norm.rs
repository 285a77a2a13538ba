//! Batch normalisation in training, with PyTorch's running statistics.
//!
//! burn's own layer keeps a biased running variance, and averages the updates of different threads.

use burn::module::RunningState;
use burn::nn::BatchNorm;
use burn::tensor::Tensor;

use super::OnRows;
use super::autodiff::{Operand, attach_backward, untrack};
use super::channels::{combine_channels, mask_relu_gradient, sum_rows};
use crate::gpu::Summand;

impl OnRows for BatchNorm {
    fn apply(&self, rows: Tensor<2>) -> Tensor<2> {
        if uses_batch_statistics(self) { normalise_batch(self, rows, None, false) } else { self.forward(rows) }
    }
}

/// Whether the layer is in a model that is being trained, and is not frozen.
pub fn uses_batch_statistics(norm: &BatchNorm) -> bool {
    norm.training.is_enabled() && norm.gamma.val().is_autodiff()
}

/// Normalises `[rows, channels]` by its own statistics, adds the `shortcut`, and applies a ReLU if `has_relu`.
/// It updates the running statistics.
pub fn normalise_batch(norm: &BatchNorm, rows: Tensor<2>, shortcut: Option<Tensor<2>>, has_relu: bool) -> Tensor<2> {
    let row_count = rows.dims()[0] as f32;
    let gamma = norm.gamma.val();
    let beta = norm.beta.val();
    let input = untrack(&rows);
    let mean = sum_rows(input.clone(), Summand::Value, row_count.recip());
    let variance = sum_rows(input.clone(), Summand::SquaredDeviation { mean: mean.clone() }, row_count.recip());
    let bessel_correction = f64::from(row_count / (row_count - 1.0).max(1.0));
    update_running_state(&norm.running_mean, mean.clone() * norm.momentum, norm.momentum);
    update_running_state(&norm.running_var, variance.clone() * (norm.momentum * bessel_correction), norm.momentum);

    let deviation = (variance + norm.epsilon).sqrt();
    let scale = untrack(&gamma) / deviation.clone();
    let shift = untrack(&beta) - mean.clone() * scale.clone();
    let output = combine_channels(input.clone(), scale.clone(), shortcut.as_ref().map(untrack), None, shift, has_relu);

    let relu_output = has_relu.then(|| output.clone());
    let inputs = [Some(rows.into()), Some(gamma.into()), Some(beta.into()), shortcut.map(Operand::from)];
    attach_backward(output, inputs, move |gradient: Tensor<2>, is_needed: [bool; 4]| {
        let gradient = mask_relu_gradient(gradient, relu_output);
        let beta_gradient = sum_rows(gradient.clone(), Summand::Value, 1.0);
        let product = Summand::ProductWithDeviation { other: input.clone(), mean: mean.clone() };
        let gamma_gradient = sum_rows(gradient.clone(), product, 1.0) / deviation.clone();
        // scale * (gradient - mean(gradient) - normalised * mean(gradient * normalised)), collected by term.
        let input_gradient = is_needed[0].then(|| {
            let row_scale = scale.clone() / -row_count;
            let input_scale = row_scale.clone() * gamma_gradient.clone() / deviation;
            let shift = row_scale * beta_gradient.clone() - mean * input_scale.clone();
            combine_channels(gradient.clone(), scale, Some(input), Some(input_scale), shift, false).into()
        });
        [input_gradient, Some(gamma_gradient.into()), Some(beta_gradient.into()), Some(gradient.into())]
    })
}

fn update_running_state(state: &RunningState<Tensor<1>>, weighted_value: Tensor<1>, momentum: f64) {
    state.update(Tensor::from_inner(untrack(&state.value()) * (1.0 - momentum) + weighted_value));
    // Until this call the update is pending, and only for this thread.
    state.value_sync();
}
