//! The gradients of one step, accumulated over its micro-batches on one or more devices.

use std::ops::Range;

use anyhow::Result;
use burn::module::ParamId;
use burn::optim::{GradientsAccumulator, GradientsParams, MultiGradientsParams};
use burn::tensor::{Device, Tensor};

use super::Lesson;
use super::batches::StepInputs;
use super::loss_scale::LossScale;
use crate::gpu::OverflowFlag;
use crate::model::{Batch, Loss, Model, Precision, Scene};
use crate::progress::Progress;
use crate::train::device::Compute;
use crate::train::threads::on_threads;

/// All that a step's gradients depend on, besides the model.
pub struct StepContext<'a> {
    pub inputs: &'a StepInputs,
    pub lesson: &'a Lesson<'a>,
    pub loss: &'a Loss,
    /// The parameters of each optimiser.
    pub parameter_groups: Vec<&'a [ParamId]>,
    pub compute: &'a Compute,
    pub loss_scale: LossScale,
    pub progress: &'a Progress,
}

pub struct StepGradients {
    /// For each parameter group, its gradients on each device.
    pub by_group: Vec<MultiGradientsParams>,
    /// On the first device.
    pub loss: Tensor<1>,
}

struct DeviceGradients {
    by_group: Vec<GradientsParams>,
    losses: Vec<Tensor<1>>,
    has_overflowed: bool,
}

impl StepContext<'_> {
    /// Returns `None` if a gradient overflowed in mixed precision. `model` is on the first device.
    pub fn compute_gradients<M: Model>(&self, model: &M) -> Result<Option<StepGradients>> {
        let micro_batches = self.split_into_micro_batches();
        let devices = &self.compute.devices[..self.compute.devices.len().min(micro_batches.len())];
        let results = if devices.len() == 1 {
            vec![self.accumulate(model, 0, &micro_batches)?]
        } else {
            // Only the first device's batch norms keep their running statistics, as in PyTorch.
            let replicas = devices[1..].iter().map(|device| model.valid().train().fork(&device.clone().autodiff()));
            let replicas = [model.clone()].into_iter().chain(replicas).enumerate().collect();
            on_threads("Training on a device", replicas, |(index, replica)| {
                self.accumulate(&replica, index, &micro_batches)
            })?
        };
        if results.iter().any(|result| result.has_overflowed) {
            return Ok(None);
        }

        let mut by_group = Vec::from_iter(self.parameter_groups.iter().map(|_| MultiGradientsParams::default()));
        let mut loss = Tensor::zeros([1], &devices[0]);
        for (result, device) in results.into_iter().zip(devices) {
            for (group, gradients) in by_group.iter_mut().zip(result.by_group) {
                group.grads.push((gradients, device.clone().autodiff()));
            }
            for part in result.losses {
                loss = loss + part.to_device(&devices[0]);
            }
        }
        Ok(Some(StepGradients { by_group, loss }))
    }

    /// Whether the loss is scaled on any device.
    pub fn is_scaled(&self) -> bool {
        self.compute.devices.iter().any(|device| self.is_scaled_on(device))
    }

    /// Whether the step runs a backbone in f16 on `device`.
    fn is_scaled_on(&self, device: &Device) -> bool {
        self.compute.precision.resolve(device) == Precision::Mixed && self.inputs.scenes.iter().any(Scene::has_pictures)
    }

    /// Ranges of the step's clips.
    fn split_into_micro_batches(&self) -> Vec<Range<usize>> {
        let Lesson { config, stage, .. } = self.lesson;
        let max_size = stage.micro_batch.into_iter().chain(config.micro_batch).min().unwrap_or(usize::MAX);
        let clip_count = self.inputs.targets.len();
        let max_count = (clip_count / config.model.least_clips_in_a_pass()).max(1);
        let count = clip_count.div_ceil(max_size).max(self.compute.devices.len()).min(max_count);
        (0..count).map(|index| index * clip_count / count..(index + 1) * clip_count / count).collect()
    }

    /// Runs the micro-batches that fall to the device at `device_index`, where `model` is.
    fn accumulate<M: Model>(
        &self,
        model: &M,
        device_index: usize,
        micro_batches: &[Range<usize>],
    ) -> Result<DeviceGradients> {
        let StepInputs { scenes, encoded, targets, dropout_seed } = self.inputs;
        let device = &self.compute.devices[device_index];
        let is_scaled = self.is_scaled_on(device);
        let mut accumulators = Vec::from_iter(self.parameter_groups.iter().map(|_| GradientsAccumulator::new()));
        let mut losses = Vec::new();
        for (index, clips) in micro_batches.iter().enumerate().skip(device_index).step_by(self.compute.devices.len()) {
            self.progress.check()?;
            let scene_range = clips.start * model.frames()..clips.end * model.frames();
            let batch = Batch {
                goal: self.lesson.stage.goal,
                noise: dropout_seed.map(|seed| seed.wrapping_add(index as u64)),
                precision: self.compute.precision,
                ..Batch::new(&scenes[scene_range.clone()], &encoded[scene_range], &device.clone().autodiff())
            };
            let terms = self.loss.terms(model.forward(batch), &targets[clips.clone()], targets);
            // A micro-batch may have no target for the layers that learn: no players, say.
            let Some(loss) = terms.into_iter().reduce(|sum, term| sum + term) else { continue };
            let scaled_loss = if is_scaled { loss.clone() * self.loss_scale.factor } else { loss.clone() };
            let mut gradients = scaled_loss.backward();
            for (accumulator, parameters) in accumulators.iter_mut().zip(&self.parameter_groups) {
                accumulator.accumulate(model, GradientsParams::from_params(&mut gradients, model, parameters));
            }
            losses.push(loss.inner());
        }

        let mut by_group = Vec::from_iter(accumulators.iter_mut().map(GradientsAccumulator::grads));
        let mut has_overflowed = false;
        if is_scaled {
            let overflow = OverflowFlag::new(device);
            by_group.iter_mut().for_each(|gradients| self.loss_scale.unscale(model, gradients, &overflow));
            has_overflowed = overflow.is_set()?;
        }
        Ok(DeviceGradients { by_group, losses, has_overflowed })
    }
}
