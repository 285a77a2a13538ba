//! How to train: a recipe's settings and their limits.

mod overrides;
mod presets;
mod stage;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use self::presets::{ModelKind, Preset};
pub use self::stage::{Keep, Schedule, Stage};
use crate::dataset::Profile;
use crate::model::{Architecture, BackboneConfig, Goal, Loss, PlayerPool, Pooling, Rung};

/// A recipe. The presets explain each setting; one that a model does not have is `None`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The model that it is for.
    pub model: ModelKind,
    /// The stages, of a model that is trained in several. They have their own epochs and rates.
    pub stages: Option<Vec<Stage>>,
    /// Passes over the training clips.
    pub epochs: Option<usize>,
    /// Clips per step.
    pub batch_size: usize,
    /// The most clips in one pass through the model.
    pub micro_batch: Option<usize>,
    /// The peak of the schedule.
    pub learning_rate: Option<f64>,
    /// The epochs, from 1, at which the rate drops to a share of its peak. With none, the schedule is one cycle.
    pub rate_steps: Option<Vec<(usize, f64)>>,
    /// AdamW, if there is no choice.
    pub optimiser: Option<Optimiser>,
    /// The optimiser's decay.
    pub weight_decay: f32,
    /// Muon's peak rate for the hidden matrices.
    pub muon_rate: Option<f64>,
    /// Whether half of the clips are shown mirrored.
    pub mirror: Option<bool>,
    /// Whether predictions are averaged with those for the mirror image.
    pub mirror_at_test: Option<bool>,
    /// How strongly scenes are distorted in training.
    pub jitter: Option<f32>,
    /// How strongly crops' tones and hues are changed in training.
    pub colour_jitter: Option<[f32; 2]>,
    /// The share of each target that is spread over all classes.
    pub label_smoothing: Option<f32>,
    /// Whether each class is weighed by the inverse of its count.
    pub balance_classes: Option<bool>,
    /// Where the players' boxes come from.
    pub boxes: Option<Boxes>,
    /// The first and last frame from which training draws one.
    pub train_frames: Option<[i32; 2]>,
    /// The first and last of the frames that are read. A model without reads the key frame's annotation.
    pub test_frames: Option<[i32; 2]>,
    /// How many networks are trained and averaged.
    pub members: Option<usize>,
    /// The weight of the side and of the play in the loss.
    pub auxiliary_weight: Option<f32>,
    /// The weight of the players' actions in the loss.
    pub action_weight: Option<f32>,
    /// The weight of some actions against the others.
    pub action_class_weights: Option<BTreeMap<String, f32>>,
    /// The weight of each neighbouring touch's label in the loss.
    pub neighbour_weight: Option<f32>,
    /// A transformer's features per player.
    pub width: Option<usize>,
    /// A transformer's layers.
    pub layers: Option<usize>,
    /// A transformer's attention heads.
    pub heads: Option<usize>,
    /// What looks at the pixels.
    pub backbone: Option<BackboneSettings>,
    /// DECOMPL's parts after the backbone.
    pub head: Option<HeadSettings>,
    /// A baseline's parts after the backbone.
    pub sizes: Option<Sizes>,
    /// The run whose backbone is taken, in place of training one; empty for none.
    pub backbone_from: Option<String>,
}

/// What takes the steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Optimiser {
    /// Adam with decoupled weight decay.
    Adamw,
    /// Gradient descent with Nesterov momentum.
    Sgd,
}

/// Where the players' boxes come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Boxes {
    /// The annotated tracks.
    Tracks,
    /// A detector's.
    Detections,
}

/// A baseline's sizes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sizes {
    /// How it pools the players.
    pub pool: Option<PlayerPool>,
    /// The width of its first LSTM.
    pub lstm: Option<usize>,
    /// The width of its second.
    pub scene_lstm: Option<usize>,
    /// The width of its classifier's first layer.
    pub hidden: Option<usize>,
}

/// Which backbone, and how it is used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BackboneSettings {
    /// Its kind, unless the weights say.
    pub name: Architecture,
    /// Where its first weights come from.
    pub weights: String,
    /// Whether it stays as it is, so that its features can be cached. A baseline's stages say that.
    pub frozen: Option<bool>,
    /// How many of its stages are used.
    pub stages: usize,
    /// The height and width of its input.
    pub input: [u32; 2],
}

/// DECOMPL's ablations.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HeadSettings {
    /// Which branches it has.
    pub branches: Branches,
    /// How they pool the players.
    pub pooling: Pooling,
    /// Attention heads for each team.
    pub heads: usize,
    /// The share of each embedding that is dropped in training.
    pub dropout: f64,
    /// The rows and columns on which boxes are measured.
    pub grid: [usize; 2],
}

/// Which of DECOMPL's branches a model has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Branches {
    /// Both, fused.
    Both,
    /// No coordinates.
    Visual,
    /// No pixels.
    Coordinates,
}

impl Config {
    /// The most epochs that a run may have.
    pub const MAX_EPOCHS: usize = 100_000;

    /// The backbone's settings, if the model reads pixels.
    pub fn pixels(&self) -> Option<&BackboneSettings> {
        self.backbone.as_ref().filter(|_| self.head.is_none_or(|head| head.branches != Branches::Coordinates))
    }

    /// The run that it takes a trained backbone from.
    pub(super) fn borrowed_backbone(&self) -> Option<&str> {
        self.backbone_from.as_deref().filter(|run| !run.is_empty())
    }

    /// Whether it reads a clip's mirror image too.
    pub(super) fn reads_mirrored(&self, is_trained_on: bool) -> bool {
        self.mirror_at_test == Some(true) || (is_trained_on && self.mirror == Some(true))
    }

    /// The steps that all its members take in one pass over this many clips.
    pub(super) fn steps_per_epoch(&self, clips: usize) -> usize {
        self.members.unwrap_or(1) * clips.div_ceil(self.batch_size)
    }

    /// The recipe for one of its stages. That of a stage for another model is that model's own,
    /// on this one's backbone and boxes.
    pub(super) fn for_stage(&self, stage: &Stage, profile: &Profile) -> Self {
        let Some(other) = stage.model.map(|model| model.preset().config(profile)) else { return self.clone() };
        let usual = self.model.preset().config(profile);
        // What the user has changed holds for this stage too.
        fn pick<T: PartialEq>(own: T, usual: T, others: T) -> T {
            if own == usual { others } else { own }
        }
        Self {
            backbone: self.backbone.clone(),
            boxes: other.boxes.and(self.boxes),
            colour_jitter: self.colour_jitter,
            optimiser: self.optimiser,
            batch_size: pick(self.batch_size, usual.batch_size, other.batch_size),
            micro_batch: pick(self.micro_batch, usual.micro_batch, other.micro_batch),
            weight_decay: pick(self.weight_decay, usual.weight_decay, other.weight_decay),
            label_smoothing: pick(self.label_smoothing, usual.label_smoothing, other.label_smoothing),
            balance_classes: pick(self.balance_classes, usual.balance_classes, other.balance_classes),
            ..other
        }
    }

    /// The loss that it asks for.
    pub fn loss(&self, profile: &Profile) -> Result<Loss, String> {
        let mut action_classes = vec![1.0; profile.actions().len()];
        for (action, &weight) in self.action_class_weights.iter().flatten() {
            let action = profile.parse_action(action).map_err(|message| format!("action_class_weights: {message}"))?;
            action_classes[action.index()] = weight;
        }
        Ok(Loss {
            auxiliary: self.auxiliary_weight.unwrap_or(1.0),
            neighbour: self.neighbour_weight.unwrap_or(0.0),
            action: self.action_weight.unwrap_or(1.0),
            group_classes: vec![1.0; profile.labels().len()],
            smoothing: self.label_smoothing.unwrap_or(0.0),
            action_classes,
        })
    }

    /// Says which setting is out of range, if one is.
    pub fn check(&self) -> Result<(), String> {
        let within = |size: Option<usize>, most| size.is_none_or(|size| (1..=most).contains(&size));
        let weights =
            [self.muon_rate.map(|rate| rate as f32), self.auxiliary_weight, self.action_weight, self.neighbour_weight];
        let weights = weights.into_iter().flatten().chain([self.weight_decay]);
        let mut weights = weights.chain(self.action_class_weights.iter().flatten().map(|(_, &weight)| weight));
        let (backbone, head, sizes) = (self.backbone.as_ref(), self.head.as_ref(), self.sizes.unwrap_or_default());
        let stages = self.stages();
        let every = |holds: &dyn Fn(&Stage) -> bool| stages.iter().all(holds);
        let limits = [
            (every(&|stage| within(Some(stage.epochs), Self::MAX_EPOCHS)), "epochs must be from 1 to 100,000"),
            (
                within(Some(self.batch_size), 8192)
                    && within(self.micro_batch, 8192)
                    && every(&|stage| within(stage.micro_batch, 8192)),
                "batch_size and micro_batch must be from 1 to 8,192",
            ),
            (self.learning_rate.is_none_or(|rate| rate > 0.0), "learning_rate must be above 0"),
            (
                weights.all(|weight| weight.is_finite() && weight >= 0.0)
                    && every(&|stage| stage.rates.values().all(|&rate| rate >= 0.0)),
                "rates, weights and weight_decay must be 0 or more",
            ),
            (
                every(&|stage| {
                    stage.rate_steps.is_sorted_by_key(|step| step.0)
                        && stage.rate_steps.iter().all(|step| (0.0..=1.0).contains(&step.1))
                }),
                "rate_steps must be in the order of their epochs, with shares from 0 to 1",
            ),
            (
                stages.last().is_some_and(|last| last.model.is_none())
                    && every(&|stage| stages.iter().filter(|other| other.name == stage.name).count() == 1),
                "stages must have different names, and the last must train this model",
            ),
            (
                every(&|stage| stage.model.is_none_or(|model| matches!(model, ModelKind::B1 | ModelKind::B3))),
                "only b1 and b3 can be trained for their backbone",
            ),
            (
                every(&|stage| {
                    stage.goal != Some(Goal::Actions)
                        || stage.model.unwrap_or(self.model).rung().is_some_and(Rung::has_players)
                }),
                "a model of whole frames cannot learn actions",
            ),
            (
                [sizes.lstm, sizes.scene_lstm, sizes.hidden].into_iter().all(|size| within(size, 8192)),
                "sizes must be from 1 to 8,192",
            ),
            (
                self.test_frames.is_none_or(|[first, last]| [-100, first, last, 100].is_sorted())
                    && (!matches!(self.model, ModelKind::B1 | ModelKind::B3)
                        || self.test_frames.is_some_and(|[first, last]| first == last)),
                "test_frames must be a first and a last frame from -100 to 100, and the same one for b1 and b3",
            ),
            (
                self.label_smoothing
                    .iter()
                    .chain(self.colour_jitter.iter().flatten())
                    .all(|share| (0.0..=1.0).contains(share)),
                "label_smoothing and colour_jitter must be from 0 to 1",
            ),
            (
                every(&|stage| stage.patience.is_none() || stage.keep != Keep::Last),
                "a stage that keeps its last epoch cannot have patience",
            ),
            (
                self.batch_size.min(self.micro_batch.unwrap_or(usize::MAX)) >= self.model.least_clips_in_a_pass(),
                "this model's batch norms need a batch_size and a micro_batch of at least 2",
            ),
            (within(self.members, 32), "members must be from 1 to 32"),
            (self.jitter.is_none_or(|jitter| (0.0..=10.0).contains(&jitter)), "jitter must be from 0 to 10"),
            (
                within(self.width, 1024) && within(self.layers, 32),
                "width must be from 1 to 1,024, and layers from 1 to 32",
            ),
            (
                within(self.heads, 64)
                    && self.width.zip(self.heads).is_none_or(|(width, heads)| width.is_multiple_of(heads)),
                "heads must be from 1 to 64, and divide width",
            ),
            (
                self.train_frames
                    .zip(self.test_frames)
                    .is_none_or(|(train, test)| [test[0], train[0], train[1], test[1]].is_sorted()),
                "train_frames must be a first and a last frame, within test_frames",
            ),
            (
                backbone.is_none_or(|backbone| (2..=BackboneConfig::STAGES).contains(&backbone.stages)),
                "backbone.stages must be from 2 to 5",
            ),
            (
                backbone.is_none_or(|backbone| backbone.input.iter().all(|side| (32..=2048).contains(side))),
                "backbone.input must be from 32 to 2,048 each way",
            ),
            (within(head.map(|head| head.heads), 64), "head.heads must be from 1 to 64"),
            (head.is_none_or(|head| (0.0..1.0).contains(&head.dropout)), "head.dropout must be from 0 to below 1"),
            (
                head.is_none_or(|head| head.grid.iter().all(|cells| (1..=512).contains(cells))),
                "head.grid must be from 1 to 512 each way",
            ),
        ];
        limits.into_iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, message)| Err(message.into()))
    }
}
