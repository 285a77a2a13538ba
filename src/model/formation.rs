//! `formation`: a small transformer over the players' boxes, with attention per player.

use burn::module::{Module, ParamId};
use burn::nn::{LayerNorm, LayerNormConfig, Linear};
use burn::tensor::{Device, Tensor};
use glam::{Vec2, vec2};

use super::layers::{TwoLayers, linear};
use super::ops::{OnRows, attention};
use super::pool::attend;
use super::{Attention, Batch, Branch, Encoded, Model, Output, Scene, Slot};

const SLOTS: usize = 12;
const FEATURES: usize = 11;
/// The most sharply that a head prefers near players, in logits per player height.
const MAX_SLOPE: f32 = 2.0;

/// The model's sizes.
#[derive(Clone, Copy, Debug)]
pub struct FormationConfig {
    /// The number of group labels.
    pub labels: usize,
    /// The number of players' actions.
    pub actions: usize,
    /// Features per player; a multiple of `heads`.
    pub width: usize,
    /// Transformer layers.
    pub layers: usize,
    /// Attention heads in each.
    pub heads: usize,
}

impl FormationConfig {
    /// A model with random weights.
    pub fn init(&self, device: &Device) -> Formation {
        let width = self.width;
        let linear = |inputs, outputs| linear(inputs, outputs, device);
        let norm = || LayerNormConfig::new(width).init(device);
        let layer = |_| Layer {
            attention_norm: norm(),
            query: linear(width, width),
            key: linear(width, width),
            value: linear(width, width),
            output: linear(width, width),
            mlp_norm: norm(),
            mlp: TwoLayers::of(linear(width, 2 * width), linear(2 * width, width)),
        };
        Formation {
            embed: TwoLayers::of(linear(FEATURES, width), linear(width, width)),
            layers: (0..self.layers).map(layer).collect(),
            norm: norm(),
            pool: linear(width, 1),
            group: linear(width, self.labels),
            previous: linear(width, self.labels),
            next: linear(width, self.labels),
            action: linear(width, self.actions),
            heads: self.heads,
        }
    }
}

/// The model `formation`.
#[derive(Module, Debug)]
pub struct Formation {
    embed: TwoLayers,
    layers: Vec<Layer>,
    norm: LayerNorm,
    pool: Linear,
    group: Linear,
    previous: Linear,
    next: Linear,
    action: Linear,
    heads: usize,
}

impl Model for Formation {
    /// Each player's place and shape, relative to the players' mean place and height, so that
    /// the camera's pan and zoom matter little. The constants bring each feature near unit size.
    fn encode(&self, scene: &Scene) -> Encoded {
        let mut lineup = scene.lineup(SLOTS);
        lineup.retain(|&player| !scene.players[player].is_left_out);
        let players = Vec::from_iter(lineup.iter().map(|&player| &scene.players[player]));
        // In frame heights, from the frame's centre.
        let feet: Vec<_> = players
            .iter()
            .map(|player| (vec2(player.bounds.centre().x, player.bounds.max().y) - scene.size / 2.0) / scene.size.y)
            .collect();
        let sizes: Vec<_> = players.iter().map(|player| player.bounds.size.max(Vec2::ONE) / scene.size.y).collect();
        let count = players.len() as f32;
        let middle = feet.iter().sum::<Vec2>() / count;
        let height = sizes.iter().map(|size| size.y).sum::<f32>() / count;
        let mean_log_width = sizes.iter().map(|size| (size.x / height).ln()).sum::<f32>() / count;

        let mut features = Vec::with_capacity(SLOTS * FEATURES);
        for (&foot, &size) in feet.iter().zip(&sizes) {
            let (place, shape) = ((foot - middle) / height, size / height);
            let (log_width, log_height) = (shape.x.ln(), shape.y.ln());
            let rank =
                feet.iter().filter(|other| other.x != foot.x).map(|other| (foot.x - other.x).signum()).sum::<f32>()
                    / count;
            let player: [f32; FEATURES] = [
                0.5 * place.x,
                1.5 * place.y,
                1.5 * (place.y - shape.y + 1.0),
                4.0 * (log_width - mean_log_width),
                5.0 * log_height,
                3.0 * (log_width - log_height + 0.75),
                1.7 * rank,
                2.5 * foot.x,
                6.0 * foot.y,
                4.0 * (height.ln() + 1.7),
                0.5 * (count - SLOTS as f32),
            ];
            features.extend(player.map(|feature| feature.clamp(-20.0, 20.0)));
        }
        features.resize(SLOTS * FEATURES, 0.0);
        Encoded { geometry: features, slots: Slot::filled(scene, &lineup, SLOTS) }
    }

    fn forward(&self, Batch { geometry: features, padding, .. }: Batch) -> Output {
        let [scenes, slots, _] = features.dims();
        let bias = self.nearness(features.clone(), padding.clone().float()); // [B, heads, 12, 12]
        let players = self.embed.forward(features.reshape([scenes * slots, FEATURES])); // [B * 12, width]
        let players = self.layers.iter().fold(players, |players, layer| layer.forward(players, bias.clone()));
        let players = self.norm.apply(players);
        let (pooled, weights) = attend(self.pool.apply(players.clone()), players.clone(), padding); // [B, width], [B, 1, 12]
        let attention = Attention { branch: Branch::Coordinates, weights, pools: 1 };
        Output {
            neighbours: Some([self.previous.apply(pooled.clone()), self.next.apply(pooled.clone())]),
            actions: Some(self.action.apply(players)),
            ..Output::new(pooled.clone(), self.group.apply(pooled), Some(attention))
        }
    }

    fn hidden_matrices(&self) -> Vec<ParamId> {
        let of_layers = self.layers.iter().flat_map(|layer| {
            [&layer.query, &layer.key, &layer.value, &layer.output, &layer.mlp.first, &layer.mlp.second]
        });
        of_layers.chain([&self.embed.second]).map(|linear| linear.weight.id).collect()
    }
}

impl Formation {
    /// What is added to the attention scores. The first head sees everyone alike, and each further
    /// one leans more towards players who are near on the court; none sees padding.
    fn nearness(&self, features: Tensor<3>, padding: Tensor<2>) -> Tensor<4> {
        let [scenes, slots, _] = features.dims();
        let squared_gaps = |feature: usize, scale: f32| {
            let values = features.clone().narrow(2, feature, 1) * scale;
            (values.clone() - values.swap_dims(1, 2)).square()
        };
        // Back in player heights. Depth counts double, as the camera foreshortens it.
        let distance = (squared_gaps(0, 2.0) + squared_gaps(1, 2.0 / 1.5)).sqrt().reshape([scenes, 1, slots, slots]);
        let slope = |head: usize| if head == 0 { 0.0 } else { -MAX_SLOPE / 2_f32.powi((self.heads - 1 - head) as i32) };
        let slopes = Tensor::<1>::from_data(Vec::from_iter((0..self.heads).map(slope)).as_slice(), &features.device());
        distance * slopes.reshape([1, self.heads, 1, 1]) - padding.reshape([scenes, 1, 1, slots]) * 1e4
    }
}

/// A pre-norm transformer layer. Players stay flattened to rows, which is faster on a CPU.
#[derive(Module, Debug)]
struct Layer {
    attention_norm: LayerNorm,
    query: Linear,
    key: Linear,
    value: Linear,
    output: Linear,
    mlp_norm: LayerNorm,
    mlp: TwoLayers,
}

impl Layer {
    fn forward(&self, players: Tensor<2>, bias: Tensor<4>) -> Tensor<2> {
        let normed = self.attention_norm.apply(players.clone());
        let heard = attention([&self.query, &self.key, &self.value].map(|linear| linear.apply(normed.clone())), bias);
        let players = players + self.output.apply(heard);
        players.clone() + self.mlp.forward(self.mlp_norm.apply(players))
    }
}
