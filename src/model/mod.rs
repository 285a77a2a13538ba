//! The networks, as burn modules: tensors in, tensors out. Nothing here reads files or trains.
//!
//! Where a model comes from a paper, its fields carry the names of the authors' PyTorch modules.

mod backbone;
mod coords;
mod decompl;
mod folded;
mod formation;
mod ladder;
mod layers;
mod loss;
mod ops;
mod paths;
mod picture;
mod pool;
mod precision;
mod roi;
mod scene;
mod state_dict;
mod visual;

use burn::module::{Module, ParamId};
use burn::tensor::Tensor;

pub use self::backbone::{Architecture, Backbone, BackboneConfig, Frozen, average_pool};
pub use self::coords::CoordsConfig;
pub use self::decompl::{Decompl, DecomplConfig, HeadCost};
pub use self::formation::{Formation, FormationConfig};
pub use self::ladder::{BASELINE_SLOTS, Baseline, BaselineConfig, PlayerPool, Rung};
pub use self::loss::{Goal, Loss, Target, balancing_weights};
pub(crate) use self::ops::{Values, is_on_cpu};
pub use self::paths::Part;
pub use self::picture::Picture;
pub use self::pool::{Pooling, TeamPool};
pub use self::precision::Precision;
pub use self::roi::{Corners, resize_weights, roi_align};
pub use self::scene::{Batch, Encoded, FeatureRows, Figure, Looks, Scene, Slot};
pub use self::state_dict::StateDict;
pub use self::visual::VisualConfig;

/// A part of a model with its own input.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Branch {
    /// Reads the players' pixels.
    Visual,
    /// Reads the players' boxes.
    Coordinates,
}

/// How one branch weighs the players.
#[derive(Debug)]
pub struct Attention {
    /// Whose it is.
    pub branch: Branch,
    /// `[scenes, heads, slots]`
    pub weights: Tensor<3>,
    /// The slots are this many equal runs, and each run's weights sum to 1.
    pub pools: usize,
}

/// One branch's say in the group's label.
#[derive(Debug)]
pub struct Vote {
    /// Whose it is.
    pub branch: Branch,
    /// `[scenes, labels]`
    pub logits: Tensor<2>,
    /// What each label's logit is multiplied by before the votes are added, if anything.
    pub fusion: Option<Tensor<1>>,
}

/// What a model says about a batch. Classes are in the profile's order. A model that reads several
/// frames together says it once for each clip, not for each scene.
#[derive(Debug, Default)]
pub struct Output {
    /// Logits, `[scenes, labels]`; absent only if the batch's goal is the actions.
    pub group: Option<Tensor<2>>,
    /// What those are made from, `[scenes, features]`.
    pub embedding: Option<Tensor<2>>,
    /// Logits, `[scenes, 2]`.
    pub side: Option<Tensor<2>>,
    /// Logits, `[scenes, plays]`.
    pub play: Option<Tensor<2>>,
    /// Logits for the touches before and after, each `[scenes, labels]`.
    pub neighbours: Option<[Tensor<2>; 2]>,
    /// Logits, `[scenes * slots, actions]`.
    pub actions: Option<Tensor<2>>,
    /// Of each branch that pools by attention.
    pub attention: Vec<Attention>,
    /// Empty if the model has one branch.
    pub votes: Vec<Vote>,
}

impl Output {
    fn new(embedding: Tensor<2>, group: Tensor<2>, attention: Option<Attention>) -> Self {
        Self { group: Some(group), embedding: Some(embedding), attention: Vec::from_iter(attention), ..Self::default() }
    }
}

/// A model that labels players as a group.
pub trait Model: Module + Sync + 'static {
    /// Lines a scene's players up as this model wants them.
    fn encode(&self, scene: &Scene) -> Encoded;

    /// How many scenes in a row make one clip, if it reads them together.
    fn frames(&self) -> usize {
        1
    }

    /// The forward pass.
    fn forward(&self, batch: Batch) -> Output;

    /// What the layers that a retraining leaves alone make of each scene, if it has such layers.
    /// A batch that has this skips them.
    fn settle(&self, _: Batch) -> Option<Tensor<2>> {
        None
    }

    /// The weight matrices between hidden layers, which an optimiser may treat apart.
    fn hidden_matrices(&self) -> Vec<ParamId> {
        Vec::new()
    }

    /// The place for its backbone, if it reads pixels. With one there, it reads pictures;
    /// without, a frozen backbone's features.
    fn backbone(&mut self) -> Option<&mut Option<Backbone>> {
        None
    }
}
