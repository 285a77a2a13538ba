//! The layers in which training spends its time. Each has a kernel and its gradient for the CPU, and for a GPU either
//! the same or a formula of tensors.

mod autodiff;
mod batch_norm;
mod channels;
mod convolution;
mod cpu;
#[cfg(test)]
mod gpu_tests;
mod products;
#[cfg(test)]
mod tests;

use burn::nn::{LayerNorm, Linear};
use burn::tensor::Tensor;
use burn::tensor::activation::softmax;

use self::autodiff::{attach_backward, untrack};
pub use self::batch_norm::{normalise_batch, uses_batch_statistics};
pub use self::convolution::{Convolution, cast_to_single, max_pool};
pub use self::cpu::{Values, is_on_cpu};
use crate::gpu;
pub use crate::kernel::Activation;
use crate::kernel::attention::{Attended, Sizes};
use crate::kernel::dropout::DropoutMask;
use crate::kernel::lstm::Recurrence;
use crate::kernel::rows::{self, Normed};
use crate::kernel::{Finish, Matrix};

/// That of PyTorch's layer norms and of burn's, which keeps it private.
const EPSILON: f32 = 1e-5;

/// A layer that works on each row of `[rows, features]`. Use this rather than its own `forward`.
pub trait OnRows {
    fn apply(&self, rows: Tensor<2>) -> Tensor<2>;
}

impl OnRows for Linear {
    fn apply(&self, rows: Tensor<2>) -> Tensor<2> {
        activated(self, rows, Activation::None)
    }
}

impl OnRows for LayerNorm {
    fn apply(&self, rows: Tensor<2>) -> Tensor<2> {
        let Some(beta) = self.beta.as_ref().filter(|_| is_on_cpu(&rows)) else { return self.forward(rows) };
        cpu::run([rows.into(), self.gamma.val().into(), beta.val().into()], |[rows, gamma, beta]| {
            let (output, normed) = Normed::new(&rows, &gamma, &beta, EPSILON);
            (Values::new(output, rows.shape()), move |gradients: Values, _| normed.backward(&gradients, &gamma))
        })
    }
}

/// A linear layer and its activation.
pub fn activated(layer: &Linear, rows: Tensor<2>, activation: Activation) -> Tensor<2> {
    let weights = layer.weight.val();
    let bias = layer.bias.as_ref().map_or_else(|| no_bias(&weights), |bias| bias.val());
    affine(rows, weights, bias, activation)
}

/// The product of two matrices.
pub fn product(left: Tensor<2>, right: Tensor<2>) -> Tensor<2> {
    if is_on_cpu(&left) {
        affine(left, right.clone(), no_bias(&right), Activation::None)
    } else {
        products::multiply(left, right, None, Activation::None)
    }
}

/// The products of `[batch, rows, depth]` and `[batch, depth, columns]`.
pub fn multiply_batches(left: Tensor<3>, right: Tensor<3>) -> Tensor<3> {
    if is_on_cpu(&left) { left.matmul(right) } else { products::multiply(left, right, None, Activation::None) }
}

/// Zeroes each value with a `probability`, and scales the others up to match. The `seed` decides which, in the same way
/// on every device. Without one, as outside training, nothing changes.
pub fn dropout<const D: usize>(values: Tensor<D>, probability: f64, seed: Option<u64>) -> Tensor<D> {
    let Some(seed) = seed else { return values };
    let mask = DropoutMask::new(probability, seed);
    let apply_mask = move |tensor: Tensor<D>| {
        if !is_on_cpu(&tensor) {
            return gpu::apply_dropout(tensor, mask);
        }
        let mut values = Values::of(tensor);
        mask.apply(&mut values);
        values.into_tensor()
    };
    let output = apply_mask(untrack(&values));
    attach_backward(output, [Some(values.into())], move |gradient, _: [bool; 1]| [Some(apply_mask(gradient).into())])
}

fn no_bias(weights: &Tensor<2>) -> Tensor<1> {
    Tensor::zeros([weights.dims()[1]], &weights.device())
}

/// `rows` times `weights`, plus `bias`, through an activation.
pub fn affine(rows: Tensor<2>, weights: Tensor<2>, bias: Tensor<1>, activation: Activation) -> Tensor<2> {
    if !is_on_cpu(&rows) {
        return products::multiply(rows, weights, Some(bias), activation);
    }
    let shape @ [_, width] = [rows.dims()[0], weights.dims()[1]];
    cpu::run([rows.into(), weights.into(), bias.into()], |[rows, weights, bias]| {
        let finish = Finish { bias: Some(&bias), rectifies: activation == Activation::Relu, adds: false };
        let mut output = Values::new(rows.matrix().times(weights.matrix(), finish), shape);
        if activation == Activation::Tanh {
            rows::tanh_in_place(&mut output);
        }
        let kept = (activation != Activation::None).then(|| output.clone());
        let gradient = move |mut sums: Values, wanted: [bool; 3]| {
            match (activation, &kept) {
                (Activation::Relu, Some(output)) => {
                    rows::through_slope(&mut sums, output, |value| f32::from(value > 0.0))
                }
                (_, Some(output)) => rows::through_slope(&mut sums, output, |value| 1.0 - value * value),
                (_, None) => {}
            }
            let times =
                |wanted, left: Matrix, right| if wanted { left.times(right, Finish::default()) } else { Vec::new() };
            [
                times(wanted[0], sums.matrix(), weights.matrix().transposed()),
                times(wanted[1], rows.matrix().transposed(), sums.matrix()),
                if wanted[2] { rows::sum(&sums, width) } else { Vec::new() },
            ]
        };
        (output, gradient)
    })
}

/// Attention within each scene. The queries, keys, values and output are `[scenes * slots, width]`.
/// `bias` is `[scenes, heads, slots, slots]`; it is added to the scores, and is not learnt.
pub fn attention(inputs: [Tensor<2>; 3], bias: Tensor<4>) -> Tensor<2> {
    if !is_on_cpu(&bias) {
        return compute_attention_formula(inputs, bias);
    }
    let ([scenes, heads, slots, _], shape @ [_, width]) = (bias.dims(), inputs[0].dims());
    cpu::run(inputs.map(Into::into), |inputs| {
        let sizes = Sizes { scenes, slots, heads, width };
        let (output, attended) = Attended::new(sizes, inputs.each_ref().map(|input| &**input), &Values::of(bias));
        (Values::new(output, shape), move |gradients: Values, _| attended.backward(&gradients))
    })
}

fn compute_attention_formula(inputs: [Tensor<2>; 3], bias: Tensor<4>) -> Tensor<2> {
    let [scenes, heads, slots, _] = bias.dims();
    let [rows, width] = inputs[0].dims();
    let depth = width / heads;
    let [queries, keys, values] =
        inputs.map(|input| input.reshape([scenes, slots, heads, depth]).swap_dims(1, 2).flatten::<3>(0, 1));
    let scores = multiply_batches(queries, keys.swap_dims(1, 2)) / (depth as f32).sqrt();
    let weights = softmax(scores + bias.flatten(0, 1), 2);
    multiply_batches(weights, values).reshape([scenes, heads, slots, depth]).swap_dims(1, 2).reshape([rows, width])
}

/// An LSTM's states, `[frames, sequences, width]`, from what its inputs give its gates,
/// `[frames, sequences, 4 * width]`, and the `weights` of the state before.
pub fn recurrence(from_inputs: Tensor<3>, weights: Tensor<2>) -> Tensor<3> {
    if !is_on_cpu(&weights) {
        let (states, recurrence) = gpu::Recurrence::forward(untrack(&from_inputs), untrack(&weights));
        let inputs = [Some(from_inputs.into()), Some(weights.into())];
        return attach_backward(states, inputs, move |gradient, _: [bool; 2]| {
            let (input_gradient, weight_gradient) = recurrence.backward(gradient);
            [Some(input_gradient.into()), Some(weight_gradient.into())]
        });
    }
    let ([frames, sequences, _], [width, _]) = (from_inputs.dims(), weights.dims());
    cpu::run([from_inputs.into(), weights.into()], |[from_inputs, weights]| {
        let (states, recurrence) = Recurrence::new(from_inputs.to_vec(), weights.matrix(), sequences);
        let states = Values::new(states, [frames, sequences, width]);
        (states.clone(), move |mut gradients: Values, _| recurrence.backward(&mut gradients, &states, weights.matrix()))
    })
}
