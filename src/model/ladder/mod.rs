//! The ladder of baselines after Ibrahim et al. (2016). Each is a head on a ResNet's pooled
//! features, of whole frames or of each player's crop.

mod b1;
mod b3;
mod b4;
mod b5;
mod b6;
mod b7;
mod checkpoint;
mod parts;

use burn::module::Module;
use burn::tensor::{Bool, Device, Int, Tensor, s};
use serde::{Deserialize, Serialize};

use super::{Backbone, Batch, Encoded, Goal, Looks, Model, Output, Scene, Slot, average_pool};
use crate::dataset::Side;

/// The most players that a baseline reads.
pub const BASELINE_SLOTS: usize = 13;

/// Which baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rung {
    /// One whole frame.
    B1,
    /// One frame's players, pooled.
    B3,
    /// An LSTM over whole frames.
    B4,
    /// An LSTM along each player, and then a pool.
    B5,
    /// A pool in each frame, and then an LSTM.
    B6,
    /// An LSTM along each player, a pool in each frame, and a second LSTM.
    B7,
    /// B7 with a pool for each team.
    B8,
}

impl Rung {
    /// Whether it reads players' crops rather than whole frames.
    pub fn has_players(self) -> bool {
        !matches!(self, Self::B1 | Self::B4)
    }
}

/// How a baseline pools its players.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum PlayerPool {
    /// Each feature's greatest value.
    Max,
    /// The mean.
    Mean,
    /// Both, joined.
    Concat,
}

/// A baseline's sizes. One that a rung has no use for is ignored.
#[derive(Clone, Copy, Debug)]
pub struct BaselineConfig {
    /// Which baseline.
    pub rung: Rung,
    /// The number of group labels.
    pub labels: usize,
    /// The number of players' actions; none for a checkpoint that has lost that head.
    pub actions: Option<usize>,
    /// The backbone's channels.
    pub features: usize,
    /// The frames of a clip that it reads together.
    pub frames: usize,
    /// How it pools the players.
    pub pool: PlayerPool,
    /// The width of its first LSTM.
    pub lstm: usize,
    /// The width of its second.
    pub scene_lstm: usize,
    /// The width of its classifier's first layer.
    pub hidden: usize,
}

impl BaselineConfig {
    /// A model with random weights and no backbone.
    pub fn init(&self, device: &Device) -> Baseline {
        let head = match self.rung {
            Rung::B1 => Head::B1(b1::B1::new(self, device)),
            Rung::B3 => Head::B3(b3::B3::new(self, device)),
            Rung::B4 => Head::B4(b4::B4::new(self, device)),
            Rung::B5 => Head::B5(b5::B5::new(self, device)),
            Rung::B6 => Head::B6(b6::B6::new(self, device)),
            Rung::B7 | Rung::B8 => Head::B7(b7::B7::new(self, device)),
        };
        Baseline { backbone: None, head, config: *self }
    }
}

/// The models `b1` and `b3` to `b8`.
#[derive(Module, Debug)]
pub struct Baseline {
    backbone: Option<Backbone>,
    head: Head,
    /// How it was built.
    #[module(skip)]
    pub config: BaselineConfig,
}

#[derive(Module, Debug)]
#[allow(clippy::large_enum_variant, reason = "a run has one")]
enum Head {
    B1(b1::B1),
    B3(b3::B3),
    B4(b4::B4),
    B5(b5::B5),
    B6(b6::B6),
    B7(b7::B7),
}

/// What a head is given. A model of whole frames has the frame as its one player.
struct Clips {
    /// `[clips, frames, players, features]`
    features: Tensor<4>,
    /// `[clips, players]`, true where there is no player.
    padding: Tensor<2, Bool>,
    /// The same on the host.
    host_padding: Vec<bool>,
    /// `[clips, players]`: 0 on the left, 1 on the right, and -1 for padding.
    teams: Tensor<2>,
    pool: PlayerPool,
    goal: Option<Goal>,
    noise: parts::Noise,
}

impl Clips {
    /// The embedding that a classifier reads, and its logits.
    fn classify(&self, classifier: &[parts::Layer], embedding: Tensor<2>) -> [Tensor<2>; 2] {
        [embedding.clone(), parts::through(classifier, embedding, &self.noise)]
    }

    /// Computes the logits that are asked for. Batch norms would learn from the others too.
    /// `group` gives the embedding, and then the logits.
    fn answer(&self, group: impl FnOnce() -> [Tensor<2>; 2], actions: impl FnOnce() -> Option<Tensor<2>>) -> Output {
        let (embedding, group) = (self.goal != Some(Goal::Actions)).then(group).map(<(_, _)>::from).unzip();
        Output {
            group,
            embedding,
            actions: (self.goal != Some(Goal::Group)).then(actions).flatten(),
            ..Output::default()
        }
    }
}

impl Model for Baseline {
    /// The players stay in the order of their tracks. The left half of them by box centre is team 0.
    fn encode(&self, scene: &Scene) -> Encoded {
        let slots = if self.config.rung.has_players() { BASELINE_SLOTS } else { 1 };
        let players = Vec::from_iter(0..scene.players.len().min(slots));
        let (mut from_left, mut geometry) = (players.clone(), vec![-1.0; slots]);
        from_left.sort_by(|&a, &b| scene.players[a].bounds.centre().x.total_cmp(&scene.players[b].bounds.centre().x));
        for (rank, &player) in from_left.iter().enumerate().filter(|(_, player)| !scene.players[**player].is_left_out) {
            geometry[player] = f32::from(
                scene.players[player].team.map_or(rank >= (players.len() / 2).max(1), |team| team == Side::Right),
            );
        }
        Encoded { slots: Slot::filled(scene, &players, slots), geometry }
    }

    fn frames(&self) -> usize {
        self.config.frames
    }

    fn forward(&self, Batch { geometry, padding, host_padding, precision, looks, goal, noise, .. }: Batch) -> Output {
        let BaselineConfig { frames, features: width, pool, .. } = self.config;
        let ([scenes, slots], device) = (padding.dims(), padding.device());
        let features = match (looks, &self.backbone) {
            (Looks::Features(features), _) => features.reshape([scenes * slots, width]),
            (Looks::Crops { images, rows }, Some(backbone)) => {
                let seen = Tensor::cat(
                    vec![
                        Tensor::zeros([1, width], &device),
                        average_pool(backbone.compute_maps(&images, precision, &device)),
                    ],
                    0,
                );
                seen.select(0, Tensor::<1, Int>::from_data(rows.as_slice(), &device))
            }
            _ => Tensor::zeros([scenes * slots, width], &device),
        };
        let count = scenes / frames;
        let padding = padding.reshape([count, frames, slots]).narrow(1, frames / 2, 1).reshape([count, slots]);
        let key_frames = Vec::from_iter(host_padding.chunks(slots).skip(frames / 2).step_by(frames));
        // The slots after the last that any clip fills are left out.
        let used = (1..slots).rfind(|&slot| key_frames.iter().any(|padding| !padding[slot])).map_or(1, |last| last + 1);
        let clips = Clips {
            features: features.reshape([count, frames, slots, width]).narrow(2, 0, used),
            padding: padding.narrow(1, 0, used),
            host_padding: key_frames.iter().flat_map(|padding| &padding[..used]).copied().collect(),
            teams: geometry.reshape([count, frames, slots]).slice(s![.., frames / 2, ..used]).reshape([count, used]),
            pool,
            goal,
            noise: parts::Noise::new(noise),
        };
        let output = match &self.head {
            Head::B1(head) => head.forward(&clips),
            Head::B3(head) => head.forward(&clips),
            Head::B4(head) => head.forward(&clips),
            Head::B5(head) => head.forward(&clips),
            Head::B6(head) => head.forward(&clips),
            Head::B7(head) => head.forward(&clips),
        };
        let in_all_slots = |actions: Tensor<2>| {
            let [_, kinds] = actions.dims();
            let all = Tensor::zeros([count, slots, kinds], &device);
            all.slice_assign(s![.., ..used], actions.reshape([count, used, kinds])).reshape([count * slots, kinds])
        };
        Output { actions: output.actions.map(in_all_slots), ..output }
    }

    fn backbone(&mut self) -> Option<&mut Option<Backbone>> {
        Some(&mut self.backbone)
    }
}
