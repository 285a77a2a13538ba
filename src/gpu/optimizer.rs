//! The optimiser's passes over a parameter, as one kernel each.

use burn::cubecl;
use burn::cubecl::prelude::*;
use burn::tensor::{Device, Tensor};
use burn_cubecl::tensor::CubeTensor;

use super::launch::{allocate_like, bind, count_cubes, get_cube_dim, into_contiguous, into_tensor};
use crate::kernel::adam::Step;

/// The exponent bits of an f32. They are all set in an infinity and in a NaN.
const EXPONENT_MASK: u32 = f32::INFINITY.to_bits();

/// Returns the weights and AdamW's two moments after one step.
pub fn step_adamw<const D: usize>(step: Step, gradient: Tensor<D>, state: [Tensor<D>; 3]) -> [Tensor<D>; 3] {
    let gradient = into_contiguous(gradient);
    let inputs = state.map(into_contiguous);
    // The inputs may be shared with a checkpoint of the best epoch, so they are not overwritten.
    let outputs = inputs.each_ref().map(allocate_like);
    let [mean_correction, square_correction] = step.compute_bias_corrections();
    adamw_kernel::launch(
        &gradient.client,
        count_cubes(&gradient, gradient.meta.num_elements()),
        get_cube_dim(),
        bind(&gradient),
        bind(&inputs[0]),
        bind(&inputs[1]),
        bind(&inputs[2]),
        bind(&outputs[0]),
        bind(&outputs[1]),
        bind(&outputs[2]),
        CoefficientsLaunch::new(
            step.betas[0],
            step.betas[1],
            step.rate * mean_correction,
            square_correction,
            step.epsilon,
            1.0 - step.rate * step.decay,
        ),
    );
    outputs.map(into_tensor)
}

#[derive(CubeLaunch, CubeType)]
struct Coefficients {
    mean_beta: f32,
    square_beta: f32,
    corrected_rate: f32,
    square_correction: f32,
    epsilon: f32,
    decay_factor: f32,
}

#[cube(launch)]
fn adamw_kernel(
    gradients: &[f32],
    weights: &[f32],
    means: &[f32],
    squares: &[f32],
    new_weights: &mut [f32],
    new_means: &mut [f32],
    new_squares: &mut [f32],
    coefficients: Coefficients,
) {
    let index = ABSOLUTE_POS;
    if index < gradients.len() {
        let gradient = gradients[index];
        let mean = means[index] * coefficients.mean_beta + gradient * (1.0f32 - coefficients.mean_beta);
        let square =
            squares[index] * coefficients.square_beta + gradient * gradient * (1.0f32 - coefficients.square_beta);
        let deviation = (square * coefficients.square_correction).sqrt() + coefficients.epsilon;
        new_weights[index] =
            weights[index] * coefficients.decay_factor - mean * coefficients.corrected_rate / deviation;
        new_means[index] = mean;
        new_squares[index] = square;
    }
}

/// Records on the device whether any gradient that it unscaled was infinite or NaN.
pub struct OverflowFlag(CubeTensor);

impl OverflowFlag {
    /// A flag that is not set.
    pub fn new(device: &Device) -> Self {
        Self(into_contiguous(Tensor::<1>::zeros([1], device)))
    }

    /// Divides `gradient` by `loss_scale`, and sets the flag if any of its values is not finite.
    pub fn unscale<const D: usize>(&self, gradient: Tensor<D>, loss_scale: f32) -> Tensor<D> {
        let gradient = into_contiguous(gradient);
        let unscaled = allocate_like(&gradient);
        unscale_kernel::launch(
            &gradient.client,
            count_cubes(&gradient, gradient.meta.num_elements()),
            get_cube_dim(),
            bind(&gradient),
            bind(&unscaled),
            bind(&self.0),
            loss_scale.recip(),
        );
        into_tensor(unscaled)
    }

    /// Waits for the device, and reads the flag.
    pub fn is_set(&self) -> anyhow::Result<bool> {
        Ok(into_tensor::<1>(self.0.clone()).try_into_scalar::<f32>()? != 0.0)
    }
}

#[cube(launch)]
fn unscale_kernel(gradients: &[f32], unscaled: &mut [f32], overflow_flag: &mut [f32], factor: f32) {
    if ABSOLUTE_POS < gradients.len() {
        let gradient = gradients[ABSOLUTE_POS];
        // A shader compiler may assume that floats are finite, so the bits are tested.
        if u32::reinterpret(gradient) & EXPONENT_MASK == EXPONENT_MASK {
            overflow_flag[0usize] = 1.0f32;
        }
        unscaled[ABSOLUTE_POS] = gradient * factor;
    }
}
