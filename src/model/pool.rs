//! Reducing a set of players to one feature.

use burn::module::Module;
use burn::nn::Linear;
use burn::tensor::activation::softmax;
use burn::tensor::{Bool, Device, Tensor};
use serde::{Deserialize, Serialize};

use super::layers::{TwoLayers, kaiming_linear};
use super::ops::{Activation, OnRows, activated, multiply_batches};

/// Stands in for minus infinity, which would give NaN for a pool with nobody in it.
const NEVER: f32 = -1e9;

/// How players are pooled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pooling {
    /// A mean with learnt weights (Ilse et al., 2018), as in DECOMPL's paper.
    Softmax,
    /// Each feature's greatest value.
    Max,
    /// The plain mean.
    Mean,
    /// What DECOMPL's release computes: it takes each score's softmax alone, so every weight is 1.
    /// Only its checkpoints are run so.
    #[serde(skip)]
    Sum,
}

/// One pool, with one head.
#[derive(Module, Debug)]
pub struct Pool {
    attention: Option<TwoLayers>,
    #[module(skip)]
    pooling: Pooling,
}

impl Pool {
    pub fn new(pooling: Pooling, width: usize, hidden: usize, device: &Device) -> Self {
        Self { attention: (pooling == Pooling::Softmax).then(|| TwoLayers::new([width, hidden, 1], device)), pooling }
    }

    /// `[scenes, slots, width]` to `[scenes, width]`, and the weights `[scenes, 1, slots]` if they are learnt.
    pub fn forward(&self, players: Tensor<3>, padding: Tensor<2, Bool>) -> (Tensor<2>, Option<Tensor<3>>) {
        let [scenes, slots, width] = players.dims();
        let Some(TwoLayers { first, second }) = &self.attention else {
            return (plain_pool(self.pooling, players, padding), None);
        };
        let players = players.reshape([scenes * slots, width]);
        let (pooled, weights) =
            attend(second.apply(activated(first, players.clone(), Activation::Tanh)), players, padding);
        (pooled, Some(weights))
    }
}

/// `[scenes, slots, width]` to `[scenes, width]`, with no learnt weights. A pool of nobody is all zeros.
pub fn plain_pool(pooling: Pooling, players: Tensor<3>, padding: Tensor<2, Bool>) -> Tensor<2> {
    let [scenes, slots, width] = players.dims();
    let real = padding.bool_not().float().reshape([scenes, slots, 1]);
    let (count, players) = (real.clone().sum_dim(1), players * real.clone());
    let pooled = match pooling {
        Pooling::Max => (players - (real - 1.0) * NEVER).max_dim(1) * count.clamp_max(1.0),
        Pooling::Mean | Pooling::Softmax => players.sum_dim(1) / count.clamp_min(1.0),
        Pooling::Sum => players.sum_dim(1),
    };
    pooled.reshape([scenes, width])
}

/// Several pools of the same players, projected back to one feature's width.
#[derive(Module, Debug)]
pub struct TeamPool {
    msa: Vec<Pool>,
    fc: Option<Linear>,
}

impl TeamPool {
    /// With random weights. Max and mean pooling have nothing to learn, and so one head.
    pub fn new(pooling: Pooling, heads: usize, width: usize, hidden: usize, device: &Device) -> Self {
        let is_plain = matches!(pooling, Pooling::Max | Pooling::Mean);
        Self {
            msa: (0..if is_plain { 1 } else { heads }).map(|_| Pool::new(pooling, width, hidden, device)).collect(),
            fc: (!is_plain).then(|| kaiming_linear(heads * width, width, device)),
        }
    }

    /// `[scenes, slots, width]` to `[scenes, width]`, and the weights `[scenes, heads, slots]` if they are learnt.
    pub fn forward(&self, players: Tensor<3>, padding: Tensor<2, Bool>) -> (Tensor<2>, Option<Tensor<3>>) {
        let (pooled, weights): (Vec<_>, Vec<_>) =
            self.msa.iter().map(|head| head.forward(players.clone(), padding.clone())).unzip();
        (self.fc.iter().fold(Tensor::cat(pooled, 1), |pooled, fc| fc.apply(pooled)), joined(weights, 1))
    }
}

/// Several pools' weights, joined along `dim`; none if they have none.
pub fn joined(weights: Vec<Option<Tensor<3>>>, dim: usize) -> Option<Tensor<3>> {
    Some(Tensor::cat(weights.into_iter().collect::<Option<_>>()?, dim))
}

/// The mean of each scene's players, weighted by the softmax of their scores; and the weights,
/// `[scenes, 1, slots]`. `scores` is `[scenes * slots, 1]`, and `players` `[scenes * slots, width]`.
pub fn attend(scores: Tensor<2>, players: Tensor<2>, padding: Tensor<2, Bool>) -> (Tensor<2>, Tensor<3>) {
    let ([scenes, slots], [_, width]) = (padding.dims(), players.dims());
    let weights = softmax(scores.reshape([scenes, slots]).mask_fill(padding.clone(), NEVER), 1);
    let weights = weights.mask_fill(padding, 0.0).reshape([scenes, 1, slots]);
    (multiply_batches(weights.clone(), players.reshape([scenes, slots, width])).reshape([scenes, width]), weights)
}
