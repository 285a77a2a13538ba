//! Made-up clips and random backbones, for training a recipe without a dataset or a download.

use std::sync::Arc;

use anyhow::Result;
use burn::module::{Module, ModuleMapper, Param};
use burn::tensor::{Device, Tensor};
use glam::{UVec2, Vec2, vec2};
use image::RgbImage;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::dataset::{BoundingBox, ClipId, Label, Profile};
use crate::model::{Architecture, Backbone, BackboneConfig, FeatureRows, Figure, Picture, Scene};
use crate::progress::Progress;
use crate::train::device::Compute;
use crate::train::input::{Example, Feed, Shot, Take, certainly};
use crate::train::network::{self, Guess, Network, predict, seeded};
use crate::train::recipe::{Config, Keep, Stage};
use crate::train::trainer::{Lesson, Monitor};

const FRAME_SIZE: Vec2 = vec2(1280.0, 720.0);
const TRAINING_CLIP_COUNT: usize = 32;
const VALIDATION_CLIP_COUNT: usize = 8;

/// What a synthetic clip's players look like.
#[allow(clippy::large_enum_variant, reason = "a task has one")]
pub enum VisualSource {
    /// Boxes only.
    None,
    /// This many features of a frozen backbone.
    Features(usize),
    /// Pixels for this backbone, which is trained.
    Pixels(Backbone),
}

/// A recipe, with clips to train it on.
pub struct SyntheticTask {
    pub config: Config,
    profile: Arc<Profile>,
    source: VisualSource,
    /// The validation clips come first.
    clips: Vec<(Take, Label)>,
}

impl SyntheticTask {
    pub fn new(config: Config, profile: Arc<Profile>, source: VisualSource) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let labels = profile.labels().cycle().take(VALIDATION_CLIP_COUNT + TRAINING_CLIP_COUNT);
        let clips = labels.map(|label| (generate_take(&config, &profile, &source, &mut rng), label)).collect();
        Self { config, profile, source, clips }
    }

    /// Moves the clips' features into a GPU's memory, as a training does with cached ones.
    pub fn upload_features(&mut self, device: &Device) {
        let VisualSource::Features(width) = self.source else { return };
        let mut values = vec![0.0; width];
        let mut scenes = Vec::new();
        for Shot { scene, .. } in self.clips.iter_mut().flat_map(|(take, _)| &mut take.shots) {
            let first_row = values.len() / width;
            scene.players.iter_mut().for_each(|player| values.append(&mut player.features));
            scenes.push((scene, first_row));
        }
        let table = Arc::new(Tensor::<1>::from_data(values.as_slice(), device).reshape([-1, width as i32]));
        for (scene, first_row) in scenes {
            scene.feature_rows = Some(FeatureRows { table: table.clone(), first_row });
        }
    }

    /// An untrained network, with the same weights on every call.
    pub fn build_network(&self) -> Result<Box<dyn Network>> {
        let (feature_count, backbone) = match &self.source {
            VisualSource::None => (None, None),
            VisualSource::Features(count) => (Some(*count), None),
            VisualSource::Pixels(backbone) => (Some(backbone.channels()), Some(backbone.valid())),
        };
        let mut network = network::build(&self.config, &self.profile, feature_count, 0)?;
        network.swap_backbone(backbone);
        Ok(network)
    }

    /// Trains through one epoch of `step_count` steps of `stage`, and its validation.
    pub fn train(&self, network: &mut dyn Network, stage: &Stage, step_count: usize, compute: &Compute) -> Result<()> {
        let mut examples = self.clips.iter().map(|(take, label)| {
            let label = certainly(*label, &self.profile);
            Example { take, neighbours: [label.clone(), label.clone()], label }
        });
        let val = examples.by_ref().take(VALIDATION_CLIP_COUNT).collect();
        let train = examples.cycle().take(step_count * self.config.batch_size).collect();
        let stage = Stage { epochs: 1, patience: None, keep: Keep::Last, ..stage.clone() };
        let lesson = Lesson { stage, val, ..Lesson::quick(&self.profile, &self.config, 0, train) };
        network.fit(&lesson, compute, &Monitor::default()).map(drop)
    }

    /// For the validation clips.
    pub fn predict(&self, network: &dyn Network, compute: &Compute) -> Result<Vec<Guess>> {
        let mut network = network.duplicate();
        network.move_to(compute);
        let takes = Vec::from_iter(self.clips[..VALIDATION_CLIP_COUNT].iter().map(|(take, _)| take));
        let guesses = predict(&*network, &takes, Feed::Boxes, &self.config, &self.profile, &Progress::default())?;
        Ok(guesses.into_iter().flatten().collect())
    }
}

/// Its scenes carry their pixels or features, so they need no feed.
fn generate_take(config: &Config, profile: &Profile, source: &VisualSource, rng: &mut ChaCha8Rng) -> Take {
    let has_players = config.model.rung().is_none_or(|rung| rung.has_players());
    let player_count = if has_players { rng.random_range(10..=12) } else { 1 };
    let actions = Vec::from_iter(profile.player_actions());
    let players = Vec::from_iter((0..player_count).map(|number| {
        let size = vec2(rng.random_range(40.0..120.0), rng.random_range(100.0..250.0));
        let min = vec2(rng.random(), rng.random()) * (FRAME_SIZE - size);
        Figure::new(number, BoundingBox { min, size }, actions[rng.random_range(0..actions.len())])
    }));
    let [first, last] = config.test_frames.unwrap_or_default();
    let generate_shot = |offset| {
        let mut scene = Scene::new(players.clone(), FRAME_SIZE);
        match source {
            VisualSource::None => {}
            VisualSource::Features(count) => {
                for player in &mut scene.players {
                    player.features = (0..*count).map(|_| rng.random()).collect();
                }
            }
            VisualSource::Pixels(_) if config.model.rung().is_some() => {
                for player in &mut scene.players {
                    player.crop = Some(generate_picture(UVec2::splat(16), rng));
                }
            }
            VisualSource::Pixels(_) => scene.picture = Some(generate_picture(UVec2::new(40, 24), rng)),
        }
        Shot { offset, scene }
    };
    Take::new(ClipId { video: 0, frame: 0 }, (first..=last).map(generate_shot).collect(), &[])
}

/// Noise around a random colour.
pub fn generate_picture(size: UVec2, rng: &mut ChaCha8Rng) -> Picture {
    let colour: [u8; 3] = rng.random();
    RgbImage::from_fn(size.x, size.y, |_, _| colour.map(|level| level / 2 + rng.random::<u8>() / 2).into()).into()
}

/// A backbone of the usual size, with random weights whose activations stay within the range of f16.
pub fn init_backbone(architecture: Architecture) -> Backbone {
    /// With untrained batch norms, each residual block would otherwise double the variance.
    struct DampConvolutions;
    impl ModuleMapper for DampConvolutions {
        fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
            if D == 4 { param.map(|weights| weights * 0.7) } else { param }
        }
    }
    let backbone = seeded(0, |device| BackboneConfig::of(architecture).init(device));
    if architecture == Architecture::Vgg16 { backbone } else { backbone.map(&mut DampConvolutions) }
}
