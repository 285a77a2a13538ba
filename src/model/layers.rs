//! Building blocks that the models share.

use burn::module::{Initializer, Module};
use burn::nn::{Linear, LinearConfig};
use burn::tensor::{Device, Tensor};

use super::ops::{Activation, OnRows, activated};

/// A linear layer that starts as PyTorch's do.
pub fn linear(inputs: usize, outputs: usize, device: &Device) -> Linear {
    LinearConfig::new(inputs, outputs).init(device)
}

/// One that starts as DECOMPL's do: normal weights of variance 2 / inputs, and a bias of 0.
pub fn kaiming_linear(inputs: usize, outputs: usize, device: &Device) -> Linear {
    let normal = Initializer::Normal { mean: 0.0, std: (2.0 / inputs as f64).sqrt() };
    let layer = LinearConfig::new(inputs, outputs).with_initializer(normal).init(device);
    Linear { bias: Some(Initializer::Zeros.init([outputs], device)), ..layer }
}

/// Two linear layers. PyTorch calls them `0` and `2`.
#[derive(Module, Debug)]
pub struct TwoLayers {
    pub first: Linear,
    pub second: Linear,
}

impl TwoLayers {
    pub fn new([inputs, hidden, outputs]: [usize; 3], device: &Device) -> Self {
        Self::of(kaiming_linear(inputs, hidden, device), kaiming_linear(hidden, outputs, device))
    }

    pub fn of(first: Linear, second: Linear) -> Self {
        Self { first, second }
    }

    /// `[rows, inputs]` to `[rows, outputs]`, with a ReLU between the layers.
    pub fn forward(&self, rows: Tensor<2>) -> Tensor<2> {
        self.second.apply(activated(&self.first, rows, Activation::Relu))
    }
}
