//! DECOMPL's coordinate branch (Demirel and Ozkan, 2023): the group's label from how each
//! player's box differs from every other's.

use burn::module::Module;
use burn::nn::conv::{Conv1d, Conv1dConfig};
use burn::nn::{BatchNorm, BatchNormConfig, Linear, PaddingConfig1d};
use burn::tensor::{Bool, Device, Tensor};

use super::folded::Chain;
use super::layers::{TwoLayers, kaiming_linear};
use super::ops::{Activation, OnRows, affine, product};
use super::pool::Pool;
use super::{Attention, Branch, Corners, DecomplConfig, Output};

pub const SLOTS: usize = 12;

/// The coordinate branch's sizes. The default is the paper's.
#[derive(Clone, Copy, Debug)]
pub struct CoordsConfig {
    /// After each convolution.
    pub channels: [usize; 6],
    /// Of a player's feature.
    pub width: usize,
    /// Of the layer that scores a player.
    pub hidden: usize,
    /// Of each classifier's hidden layer.
    pub head: usize,
}

impl Default for CoordsConfig {
    fn default() -> Self {
        Self { channels: [32, 64, 128, 128, 128, 128], width: 128, hidden: 512, head: 64 }
    }
}

impl CoordsConfig {
    pub(super) fn init(&self, model: &DecomplConfig, plays: usize, device: &Device) -> Coords {
        let head = |classes| TwoLayers::new([self.width, self.head, classes], device);
        Coords {
            spatial_block: SpatialBlock::new(self, device),
            batchnorm: BatchNormConfig::new(SLOTS).init(device),
            shared_attention: Pool::new(model.pooling, self.width, self.hidden, device),
            fc_activities_spat: head(model.labels),
            fc_activities_side_spat: head(2),
            fc_activities_team_spat: head(plays),
        }
    }
}

#[derive(Module, Debug)]
pub struct Coords {
    spatial_block: SpatialBlock,
    batchnorm: BatchNorm,
    shared_attention: Pool,
    fc_activities_spat: TwoLayers,
    fc_activities_side_spat: TwoLayers,
    fc_activities_team_spat: TwoLayers,
}

/// Every difference between two of the boxes, scaled together to span -1 to 1.
pub fn differences(boxes: &[Corners]) -> Vec<f32> {
    let pairs = boxes.iter().flat_map(|a| boxes.iter().map(move |b| (a, b)));
    let differences: Vec<f32> = pairs.flat_map(|(a, b)| (0..4).map(|corner| a[corner] - b[corner])).collect();
    // Each difference occurs with both signs, so the least is minus the greatest.
    let greatest = differences.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    differences.into_iter().map(|difference| difference / greatest).collect()
}

impl Coords {
    /// `differences` is `[scenes, 12, 48]`, with the players from left to right.
    /// It gives the formation's features, and the attention behind them.
    pub fn pool(&self, differences: Tensor<3>, padding: Tensor<2, Bool>) -> (Tensor<2>, Option<Attention>) {
        let [scenes, slots, length] = differences.dims();
        let players = self.spatial_block.forward(differences.reshape([scenes * slots, length])); // [B * 12, 128]
        let [_, width] = players.dims();
        // The norm's channels are the twelve ranks from the left, not the features.
        let by_rank = players.reshape([scenes, slots, width]).swap_dims(1, 2).reshape([scenes * width, slots]);
        let players = self.batchnorm.apply(by_rank).reshape([scenes, width, slots]).swap_dims(1, 2); // [B, 12, 128]
        let (pooled, weights) = self.shared_attention.forward(players, padding); // [B, 128], [B, 1, 12]
        (pooled, weights.map(|weights| Attention { branch: Branch::Coordinates, weights, pools: 1 }))
    }

    pub fn classify(&self, (pooled, attention): (Tensor<2>, Option<Attention>)) -> Output {
        Output {
            side: Some(self.fc_activities_side_spat.forward(pooled.clone())),
            play: Some(self.fc_activities_team_spat.forward(pooled.clone())),
            ..Output::new(pooled.clone(), self.fc_activities_spat.forward(pooled), attention)
        }
    }
}

/// Reads one player's differences from the others. Its only non-linear steps are two max-pools.
#[derive(Module, Debug)]
struct SpatialBlock {
    conv1: Conv1d,
    conv2: Conv1d,
    conv3: Conv1d,
    conv4: Conv1d,
    conv5: Conv1d,
    conv6: Conv1d,
    fc: Linear,
}

impl SpatialBlock {
    fn new(&CoordsConfig { channels, width, .. }: &CoordsConfig, device: &Device) -> Self {
        let [conv2, conv3, conv4, conv5, conv6] = std::array::from_fn(|layer| {
            let config = Conv1dConfig::new(channels[layer], channels[layer + 1], 3);
            config.with_padding(PaddingConfig1d::Explicit(1, 1)).init(device)
        });
        let conv1 = Conv1dConfig::new(1, channels[0], 4).with_stride(4).init(device);
        Self { conv1, conv2, conv3, conv4, conv5, conv6, fc: kaiming_linear(channels[5] * SLOTS / 4, width, device) }
    }

    /// `[rows, 48]` to `[rows, 128]`.
    fn forward(&self, rows: Tensor<2>) -> Tensor<2> {
        let [count, _] = rows.dims();
        // `conv1` takes each player's four differences at once, so they are its channels.
        let rows = rows.reshape([count, SLOTS, 4]).swap_dims(1, 2).reshape([count, 4 * SLOTS]);
        let conv1 =
            Chain::new(self.conv1.weight.val().swap_dims(1, 2), self.conv1.bias.as_ref().map(|bias| bias.val()), SLOTS);
        let rows = conv1.then(&self.conv2).apply_and_pool(rows); // [rows, 64 * 6]
        let rows = Chain::of(&self.conv3, SLOTS / 2).then(&self.conv4).then(&self.conv5).apply_and_pool(rows); // [rows, 128 * 3]
        let (conv6, offset) = Chain::of(&self.conv6, SLOTS / 4).affine(0, 1);
        let weights = product(conv6, self.fc.weight.val());
        affine(rows, weights, self.fc.apply(offset.unsqueeze()).flatten(0, 1), Activation::None)
    }
}
