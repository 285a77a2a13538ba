//! Where to compute: on the CPU, or on GPUs that have passed a trial.

mod adapter;
mod child;
mod prober;

use std::sync::{Mutex, PoisonError};

use burn::tensor::Device;
use serde::{Deserialize, Serialize};

pub use self::child::{PROBE_COMMAND, answer_probe};
pub use self::prober::Prober;
use super::recipe::{Config, ModelKind, Stage};
use crate::model::Precision;
use crate::progress::Progress;

/// Where the user wants to compute.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
    strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum DeviceChoice {
    /// For each workload, a hardware GPU if one works and is faster than the CPU.
    #[default]
    Auto,
    /// A GPU for everything, even a software adapter.
    Gpu,
    /// The CPU.
    Cpu,
}

/// A kind of computation for which `auto` picks the faster device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Workload {
    /// Running or training a backbone, with whatever head is attached to it.
    Backbone,
    /// Training a model on boxes or on cached features.
    Head(ModelKind),
}

impl Config {
    /// The workloads of training with this recipe.
    pub fn list_workloads(&self) -> Vec<Workload> {
        let has_head_stage = !self.stages().last().is_some_and(Stage::trains_backbone);
        let backbone = self.pixels().map(|_| Workload::Backbone);
        backbone.into_iter().chain(has_head_stage.then_some(Workload::Head(self.model))).collect()
    }
}

/// The scenes, up to `max_size`, that a GPU's backbone can take at once if each has `pixel_count` pixels.
pub(super) fn fit_batch_size(max_size: usize, pixel_count: usize) -> usize {
    /// With 64 channels of f32 for each, VGG16's first maps stay below the 2 GiB that a buffer may have.
    const MAX_PIXELS: usize = 7_000_000;
    (MAX_PIXELS / pixel_count.max(1)).clamp(1, max_size)
}

/// A device that is ready to use.
#[derive(Clone, Debug)]
pub struct Compute {
    /// At least one. Training shares each step among them all; everything else uses the first.
    pub(super) devices: Vec<Device>,
    /// The adapter's name, or "CPU".
    pub name: String,
    /// That of a backbone.
    pub precision: Precision,
    /// Why this is not the device or the precision that was asked for.
    pub warning: Option<String>,
    /// The workloads for which it was timed to be faster than the CPU; `None` if it is to be used for all.
    faster_workloads: Option<Vec<Workload>>,
}

impl Compute {
    /// The CPU.
    pub fn cpu() -> Self {
        let devices = vec![Device::flex()];
        Self { devices, name: "CPU".into(), precision: Precision::Single, warning: None, faster_workloads: None }
    }

    /// burn's name for it.
    pub fn device(&self) -> &Device {
        &self.devices[0]
    }

    /// This and another, to train on together.
    pub fn and(self, other: Self) -> Self {
        Self {
            devices: [self.devices, other.devices].concat(),
            name: format!("{} and {}", self.name, other.name),
            ..self
        }
    }

    /// Whether its first device is a GPU.
    pub fn is_gpu(&self) -> bool {
        crate::gpu::is_gpu(self.device())
    }

    /// Where a workload runs: here, or on the CPU if `auto` has not found this device faster for it.
    pub fn select_for(&self, workload: Workload) -> Self {
        let is_faster = self.faster_workloads.as_ref().is_none_or(|workloads| workloads.contains(&workload));
        if is_faster { self.clone() } else { Self::cpu() }
    }

    /// The names of the devices on which these `workloads` run.
    pub(super) fn name_devices(&self, workloads: &[Workload]) -> String {
        let mut names = Vec::from_iter(workloads.iter().map(|&workload| self.select_for(workload).name));
        names.dedup();
        names.join(" and ")
    }

    /// Runs `enqueue` while no other thread's call to this adds work to a GPU's queue.
    /// Forward passes that were interleaved would all hold their activations at once.
    pub(super) fn enqueue_exclusively<T>(&self, enqueue: impl FnOnce() -> T) -> T {
        static QUEUE: Mutex<()> = Mutex::new(());
        let _guard = self.is_gpu().then(|| QUEUE.lock().unwrap_or_else(PoisonError::into_inner));
        enqueue()
    }

    /// Explains the wait for a stage's first step, where there is one.
    pub(super) fn announce_compilation(&self, progress: &Progress) {
        if self.is_gpu() {
            progress.begin_with("Preparing the GPU's kernels");
        }
    }
}
