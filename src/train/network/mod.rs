//! Making, saving and running a model of any kind. A new model gets an arm in [`build`].

mod reading;

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, ensure};
use burn::module::{Module, ModuleVisitor, Param};
use burn::store::{ModuleSnapshot, SafetensorsStore};
use burn::tensor::{Device, Tensor};

pub use self::reading::{Ballot, Guess, Judgement, Reading, Viewing, Weight, judge, mean, predict, softmax};
use super::device::{Compute, fit_batch_size};
use super::recipe::{Branches, Config, ModelKind};
use super::trainer::{self, Lesson, Monitor};
use crate::dataset::Profile;
use crate::model::{
    Backbone, BaselineConfig, Batch, CoordsConfig, DecomplConfig, FormationConfig, Model, Part, PlayerPool, Pooling,
    Rung, Scene, VisualConfig,
};

/// Scenes per forward pass when predicting from boxes or features, and from pictures.
const SCENES_AT_ONCE: usize = 64;
const CPU_PICTURE_BATCH_SIZE: usize = 5;
const GPU_PICTURE_BATCH_SIZE: usize = 20;

/// A model whose kind is known only at run time.
pub trait Network: Send + Sync {
    /// Trains it, and says which epoch was kept.
    fn fit(&mut self, lesson: &Lesson, compute: &Compute, monitor: &Monitor) -> Result<usize>;
    fn move_to(&mut self, compute: &Compute);
    /// What each of its members makes of each scene, by scene.
    fn read(&self, scenes: &[Scene]) -> Result<Vec<Vec<Reading>>>;
    /// [`Model::settle`] for each scene; empty if it has no such layers.
    fn settle(&self, scenes: &[Scene]) -> Result<Vec<Arc<[f32]>>>;
    fn is_on_gpu(&self) -> bool;
    fn duplicate(&self) -> Box<dyn Network>;
    /// Gives it a backbone of its own, or none, in return for the one that it had.
    fn swap_backbone(&mut self, backbone: Option<Backbone>) -> Option<Backbone>;
    fn parts(&self) -> Vec<Part>;
    /// Its weights as a safetensors file.
    fn weights(&self) -> Result<Vec<u8>>;
    fn load_weights(&mut self, bytes: Vec<u8>) -> Result<()>;
}

impl Clone for Box<dyn Network> {
    fn clone(&self) -> Self {
        self.duplicate()
    }
}

/// An untrained model, for a backbone with this many `features` if it reads pixels.
/// A seed gives the same weights whatever device it then trains on.
pub fn build(config: &Config, profile: &Profile, features: Option<usize>, seed: u64) -> Result<Box<dyn Network>> {
    let labels = profile.labels().len();
    let actions = profile.actions().len();
    if let Some(rung) = config.model.rung() {
        ensure!(rung != Rung::B8 || profile.team_size.is_some(), "b8 needs two teams, and this dataset has none");
        let (sizes, [first, last]) = (config.sizes.unwrap_or_default(), config.test_frames.unwrap_or_default());
        let [features, lstm, scene_lstm, hidden] =
            [features, sizes.lstm, sizes.scene_lstm, sizes.hidden].map(|size| size.unwrap_or(1));
        let (frames, pool) = ((first..=last).count(), sizes.pool.unwrap_or(PlayerPool::Max));
        let sizes =
            BaselineConfig { rung, labels, actions: Some(actions), features, frames, pool, lstm, scene_lstm, hidden };
        return Ok(ensemble(config, seed, |device| sizes.init(device)));
    }
    if config.model == ModelKind::Formation {
        let [width, layers, heads] = [config.width, config.layers, config.heads].map(|size| size.unwrap_or(1));
        return Ok(ensemble(config, seed, |device| {
            FormationConfig { labels, actions, width, layers, heads }.init(device)
        }));
    }
    let sizes = decompl_sizes(config, profile, features)?;
    Ok(ensemble(config, seed, |device| sizes.init(device)))
}

/// The sizes of a DECOMPL that has this recipe, on a backbone with this many `features`.
pub fn decompl_sizes(config: &Config, profile: &Profile, features: Option<usize>) -> Result<DecomplConfig> {
    let (head, has_teams) = (config.head, profile.team_size.is_some());
    let has_coords = head.is_none_or(|head| head.branches != Branches::Visual);
    ensure!(
        has_teams || !has_coords,
        "DECOMPL's coordinate branch needs two teams, and this dataset has none; use decompl with head.branches=visual"
    );
    let visual = head.zip(features).map(|(head, features)| VisualConfig {
        heads: head.heads,
        dropout: head.dropout,
        ..VisualConfig::on(features)
    });
    ensure!(has_coords || visual.is_some(), "the visual branch needs a backbone");
    Ok(DecomplConfig {
        labels: profile.labels().len(),
        plays: has_teams.then(|| profile.plays().len()),
        actions: profile.actions().len(),
        grid: head.map_or(DecomplConfig::GRID, |head| head.grid),
        pooling: head.map_or(Pooling::Softmax, |head| head.pooling),
        visual,
        coords: has_coords.then(CoordsConfig::default),
    })
}

/// A checkpoint's head, as a network.
pub fn imported(model: impl Model) -> Box<dyn Network> {
    Box::new(Ensemble::on(vec![model], &Compute::cpu()))
}

fn ensemble<M: Model>(config: &Config, seed: u64, init: impl Fn(&Device) -> M) -> Box<dyn Network> {
    let members = seeded(seed, |device| Vec::from_iter((0..config.members.unwrap_or(1)).map(|_| init(device))));
    Box::new(Ensemble::on(members, &Compute::cpu()))
}

/// A module on the CPU, with random weights that the seed decides.
pub fn seeded<M: Module>(seed: u64, init: impl FnOnce(&Device) -> M) -> M {
    // burn has one generator per process, and draws each weight only when it is first read.
    static GENERATOR: Mutex<()> = Mutex::new(());
    struct ReadAll;
    impl ModuleVisitor for ReadAll {
        fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
            param.val();
        }
    }
    let _turn = GENERATOR.lock().unwrap_or_else(PoisonError::into_inner);
    let device = Device::flex();
    device.seed(seed);
    let module = init(&device);
    module.visit(&mut ReadAll);
    module
}

/// Networks of one kind, whose probabilities are averaged.
pub struct Ensemble<M> {
    pub members: Vec<M>,
    compute: Compute,
}

impl<M: Model> Ensemble<M> {
    /// Of members that are on `compute` already.
    pub fn on(members: Vec<M>, compute: &Compute) -> Self {
        Self { members, compute: compute.clone() }
    }
}

impl<M: Model> Network for Ensemble<M> {
    fn fit(&mut self, lesson: &Lesson, compute: &Compute, monitor: &Monitor) -> Result<usize> {
        let epoch;
        (self.members, epoch) = trainer::fit(std::mem::take(&mut self.members), lesson, compute, monitor)?;
        self.move_to(&Compute::cpu());
        Ok(epoch)
    }

    fn move_to(&mut self, compute: &Compute) {
        *self = Self::on(self.members.valid().fork(compute.device()), compute);
    }

    fn read(&self, scenes: &[Scene]) -> Result<Vec<Vec<Reading>>> {
        let at_once = match scenes.iter().map(Scene::count_pixels).max() {
            None | Some(0) => SCENES_AT_ONCE,
            Some(pixel_count) if self.is_on_gpu() => fit_batch_size(GPU_PICTURE_BATCH_SIZE, pixel_count),
            Some(_) => CPU_PICTURE_BATCH_SIZE,
        };
        let frames = self.members[0].frames();
        let at_once = at_once.next_multiple_of(frames);
        let mut readings = vec![Vec::new(); scenes.len()];
        for (scenes, readings) in scenes.chunks(at_once).zip(readings.chunks_mut(at_once)) {
            let encoded = Vec::from_iter(scenes.iter().map(|scene| self.members[0].encode(scene)));
            let batch =
                Batch { precision: self.compute.precision, ..Batch::new(scenes, &encoded, self.compute.device()) };
            for member in &self.members {
                let output = self.compute.enqueue_exclusively(|| member.forward(batch.clone()));
                let read = Reading::of_batch(output, scenes, &encoded, frames)?;
                readings.iter_mut().zip(read).for_each(|(readings, reading)| readings.push(reading));
            }
        }
        Ok(readings)
    }

    fn settle(&self, scenes: &[Scene]) -> Result<Vec<Arc<[f32]>>> {
        // A scene has room for one member's.
        let ([member], [_, ..]) = (&self.members[..], scenes) else { return Ok(Vec::new()) };
        let encoded = Vec::from_iter(scenes.iter().map(|scene| member.encode(scene)));
        let Some(rows) = member.settle(Batch::new(scenes, &encoded, self.compute.device())) else {
            return Ok(Vec::new());
        };
        let [_, width] = rows.dims();
        Ok(rows.try_into_vec_as::<f32>()?.chunks(width).map(Arc::from).collect())
    }

    fn is_on_gpu(&self) -> bool {
        self.compute.is_gpu()
    }

    fn duplicate(&self) -> Box<dyn Network> {
        // Clones would share their batch norms' running statistics.
        Box::new(Self::on(self.members.valid().fork(self.compute.device()), &self.compute))
    }

    fn swap_backbone(&mut self, backbone: Option<Backbone>) -> Option<Backbone> {
        std::mem::replace(self.members.first_mut()?.backbone()?, backbone)
    }

    fn parts(&self) -> Vec<Part> {
        self.members.iter().flat_map(Part::all).collect()
    }

    fn weights(&self) -> Result<Vec<u8>> {
        let mut store = SafetensorsStore::from_bytes(None).clear_metadata();
        self.members.save_into(&mut store)?;
        Ok(store.get_bytes()?)
    }

    fn load_weights(&mut self, bytes: Vec<u8>) -> Result<()> {
        let result = self.members.load_from(&mut SafetensorsStore::from_bytes(Some(bytes)))?;
        ensure!(result.unused.is_empty(), "these weights are another model's");
        Ok(())
    }
}
