//! Differentiable matrix products on a GPU.

use burn::tensor::Tensor;

use super::Activation;
use super::autodiff::{Operand, attach_backward, untrack};
use crate::gpu::{Summand, mask_relu_gradient, multiply_matrices, sum_rows};

/// `activation(left * right + bias)`, for `[batch, rows, depth]`, `[batch, depth, columns]` and `[columns]`;
/// or, if `D` is 2, without the batch axis.
pub fn multiply<const D: usize>(
    left: Tensor<D>,
    right: Tensor<D>,
    bias: Option<Tensor<1>>,
    activation: Activation,
) -> Tensor<D> {
    let left_values = untrack(&left);
    let right_values = untrack(&right);
    let output = multiply_matrices(left_values.clone(), right_values.clone(), bias.as_ref().map(untrack), activation);
    let activated = output.clone();
    let inputs = [Some(left.into()), Some(right.into()), bias.map(Operand::from)];
    attach_backward(output, inputs, move |gradient: Tensor<D>, is_needed: [bool; 3]| {
        let gradient = match activation {
            Activation::None => gradient,
            Activation::Relu => mask_relu_gradient(gradient, activated),
            Activation::Tanh => gradient * (1.0 - activated.square()),
        };
        let compute_product = |left, right| multiply_matrices(left, right, None, Activation::None).into();
        [
            is_needed[0].then(|| compute_product(gradient.clone(), right_values.transpose())),
            is_needed[1].then(|| compute_product(left_values.transpose(), gradient.clone())),
            is_needed[2].then(|| sum_rows(gradient.flatten(0, D - 2), Summand::Value, 1.0).into()),
        ]
    })
}
