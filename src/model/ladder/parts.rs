//! The pieces that the baselines share.

use std::cell::Cell;

use burn::module::{Flag, Initializer, Module, Param};
use burn::nn::conv::{Conv1d, Conv1dConfig};
use burn::nn::{BatchNorm, BatchNormConfig, LayerNorm, LayerNormConfig, Linear, Relu};
use burn::tensor::{Bool, Device, Tensor};

use super::{BaselineConfig, PlayerPool};
use crate::model::layers::linear;
use crate::model::ops::{Activation, OnRows, affine, dropout, product, recurrence};
use crate::model::pool::{Pooling, plain_pool};

/// Gives each dropout of a forward pass its own seed; none outside training.
pub struct Noise(Cell<Option<u64>>);

impl Noise {
    pub fn new(seed: Option<u64>) -> Self {
        Self(Cell::new(seed))
    }

    fn next(&self) -> Option<u64> {
        self.0.replace(self.0.get().map(|seed| seed.wrapping_add(1 << 32)))
    }
}

/// It is off in a frozen part.
#[derive(Module, Debug)]
pub struct Dropout {
    share: f64,
    training: Param<Flag>,
}

impl Dropout {
    pub fn new(share: f64) -> Self {
        Self { share, training: Param::from_bool(true) }
    }

    pub fn forward<const D: usize>(&self, values: Tensor<D>, noise: &Noise) -> Tensor<D> {
        dropout(values, self.share, noise.next().filter(|_| self.training.is_enabled()))
    }
}

/// One layer of what PyTorch calls a `Sequential`. In a list, each has the same index as there.
#[derive(Module, Debug)]
pub enum Layer {
    Linear(Linear),
    /// Its kernel is as long as its input, so it leaves a length of 1.
    Conv(Conv1d),
    Norm(LayerNorm),
    BatchNorm(BatchNorm),
    Relu(Relu),
    Dropout(Dropout),
}

impl Layer {
    pub fn linear(inputs: usize, outputs: usize, device: &Device) -> Self {
        Self::Linear(linear(inputs, outputs, device))
    }

    pub fn dropout(share: f64) -> Self {
        Self::Dropout(Dropout::new(share))
    }

    /// A linear layer, a layer norm and a ReLU.
    pub fn normed(inputs: usize, outputs: usize, device: &Device) -> Vec<Self> {
        vec![
            Self::linear(inputs, outputs, device),
            Self::Norm(LayerNormConfig::new(outputs).init(device)),
            Self::Relu(Relu),
        ]
    }
}

/// Passes `[rows, inputs]` through the layers.
pub fn through(layers: &[Layer], rows: Tensor<2>, noise: &Noise) -> Tensor<2> {
    layers.iter().fold(rows, |rows, layer| match layer {
        Layer::Linear(linear) => linear.apply(rows),
        Layer::Conv(conv) => {
            // The rows are few, and so quicker to transpose than the weights.
            let rows = product(conv.weight.val().flatten(1, 2), rows.swap_dims(0, 1)).swap_dims(0, 1);
            conv.bias.iter().fold(rows, |rows, bias| rows + bias.val().unsqueeze())
        }
        Layer::Norm(norm) => norm.apply(rows),
        Layer::BatchNorm(norm) => norm.apply(rows),
        Layer::Relu(relu) => relu.forward(rows),
        Layer::Dropout(dropout) => dropout.forward(rows, noise),
    })
}

/// The classifier of B3 and B4.
pub fn two_layers([inputs, hidden, outputs]: [usize; 3], dropout: f64, device: &Device) -> Vec<Layer> {
    vec![
        Layer::linear(inputs, hidden, device),
        Layer::Relu(Relu),
        Layer::dropout(dropout),
        Layer::linear(hidden, outputs, device),
    ]
}

/// Layers of these widths, each after a dropout, with a norm and a ReLU between them.
pub fn mlp(widths: &[usize], dropout: f64, device: &Device) -> Vec<Layer> {
    let layer = |pair: &[usize]| [vec![Layer::dropout(dropout)], Layer::normed(pair[0], pair[1], device)].concat();
    let mut layers = Vec::from_iter(widths.windows(2).flat_map(layer));
    layers.truncate(layers.len() - 2);
    layers
}

impl BaselineConfig {
    /// The classifier of B5 to B8.
    pub(super) fn classifier(&self, inputs: usize, device: &Device) -> Vec<Layer> {
        mlp(&[inputs, self.hidden, (self.hidden / 2).max(1), self.labels], 0.2, device)
    }

    /// The width of a pool of features that are `width` wide.
    pub(super) fn pooled(&self, width: usize) -> usize {
        if self.pool == PlayerPool::Concat { 2 * width } else { width }
    }

    /// The width of what [`fuse`] gives, after an LSTM of this width.
    pub(super) fn fused(width: usize) -> usize {
        (width / 4).max(1)
    }

    /// The convolutions of [`fuse`].
    pub(super) fn conv_projection(&self, width: usize, device: &Device) -> Vec<Layer> {
        let normed = |inputs, outputs, kernel| {
            vec![
                Layer::Conv(Conv1dConfig::new(inputs, outputs, kernel).init(device)),
                Layer::BatchNorm(BatchNormConfig::new(outputs).init(device)),
            ]
        };
        let half = (width / 2).max(1);
        [normed(width, half, 2 * self.frames), vec![Layer::Relu(Relu)], normed(half, Self::fused(width), 1)].concat()
    }
}

impl PlayerPool {
    /// `[clips, frames, players, width]` to `[clips, frames, pooled width]`, without those who are `left_out`.
    pub(super) fn apply(self, players: Tensor<4>, left_out: Tensor<2, Bool>) -> Tensor<3> {
        let [clips, frames, slots, width] = players.dims();
        let players = players.reshape([clips * frames, slots, width]);
        let left_out = left_out.reshape([clips, 1, slots]).repeat_dim(1, frames).reshape([clips * frames, slots]);
        let ways: &[Pooling] = match self {
            Self::Max => &[Pooling::Max],
            Self::Mean => &[Pooling::Mean],
            Self::Concat => &[Pooling::Max, Pooling::Mean],
        };
        let pooled = ways.iter().map(|&pooling| plain_pool(pooling, players.clone(), left_out.clone()));
        Tensor::cat(pooled.collect(), 1).reshape([clips, frames, ways.len() * width])
    }
}

/// `[clips, frames, players, width]` to `[clips * players, frames, width]`.
pub fn tracks(players: Tensor<4>) -> Tensor<3> {
    let [clips, frames, slots, width] = players.dims();
    players.swap_dims(1, 2).reshape([clips * slots, frames, width])
}

/// Of `[sequences, frames, width]`.
pub fn last_frame(sequences: Tensor<3>) -> Tensor<2> {
    let [count, frames, width] = sequences.dims();
    sequences.narrow(1, frames - 1, 1).reshape([count, width])
}

/// Applies a linear layer to each frame of `[sequences, frames, inputs]`, in one product.
pub fn each_frame(linear: &Linear, sequences: Tensor<3>) -> Tensor<3> {
    let [count, frames, inputs] = sequences.dims();
    linear.apply(sequences.reshape([count * frames, inputs])).reshape([count, frames, linear.weight.dims()[1]])
}

/// One layer, forwards only, with PyTorch's weights. burn's has four gates with weights of their own.
#[derive(Module, Debug)]
pub struct Lstm {
    weight_ih_l0: Param<Tensor<2>>,
    weight_hh_l0: Param<Tensor<2>>,
    bias_ih_l0: Param<Tensor<1>>,
    bias_hh_l0: Param<Tensor<1>>,
}

impl Lstm {
    pub fn new(inputs: usize, width: usize, device: &Device) -> Self {
        let bound = 1.0 / (width as f64).sqrt();
        let uniform = Initializer::Uniform { min: -bound, max: bound };
        Self {
            weight_ih_l0: uniform.init([inputs, 4 * width], device),
            weight_hh_l0: uniform.init([width, 4 * width], device),
            bias_ih_l0: uniform.init([4 * width], device),
            bias_hh_l0: uniform.init([4 * width], device),
        }
    }

    /// `[sequences, frames, inputs]` to the state after each frame, `[sequences, frames, width]`.
    pub fn forward(&self, sequences: Tensor<3>) -> Tensor<3> {
        let ([count, frames, inputs], [width, _]) = (sequences.dims(), self.weight_hh_l0.dims());
        let by_frame = sequences.swap_dims(0, 1).reshape([frames * count, inputs]);
        let bias = self.bias_ih_l0.val() + self.bias_hh_l0.val();
        let from_inputs = affine(by_frame, self.weight_ih_l0.val(), bias, Activation::None);
        recurrence(from_inputs.reshape([frames, count, 4 * width]), self.weight_hh_l0.val()).swap_dims(0, 1)
    }
}

/// Sums up `[sequences, frames, inputs]`: an LSTM's states and a projection of the inputs are
/// stacked along time, and convolutions reduce all of that to one step.
pub fn fuse(lstm: &Lstm, project: &Linear, convolutions: &[Layer], sequences: Tensor<3>, noise: &Noise) -> Tensor<2> {
    let stacked = Tensor::cat(vec![lstm.forward(sequences.clone()), each_frame(project, sequences)], 1); // [N, 2T, H]
    through(convolutions, stacked.swap_dims(1, 2).flatten(1, 2), noise)
}
