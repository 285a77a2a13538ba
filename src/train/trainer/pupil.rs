//! One network in training: its optimisers, its random choices, and the steps that it takes.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use burn::module::{ParamGroup, ParamId};
use burn::optim::ModuleOptimizer;
use burn::tensor::Tensor;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use super::batches::StepInputs;
use super::gradients::{StepContext, StepGradients};
use super::history::Monitor;
use super::loss_scale::LossScale;
use super::resume::{Unfinished, load_module, read_part, save_module};
use super::{Lesson, optimiser};
use crate::files::write_whole;
use crate::model::{Loss, Model, Part};
use crate::train::device::Compute;
use crate::train::threads::prefetch;

/// Reading a loss stalls a GPU, so it is read only this often.
const STEPS_PER_READING: usize = 8;

/// Weights that learn at one rate, with one optimiser.
struct Group {
    weights: Vec<ParamId>,
    peak_rate: f64,
    optimiser: ModuleOptimizer,
}

pub struct Pupil<M> {
    pub model: M,
    pub rng: ChaCha8Rng,
    pub loss_scale: LossScale,
    groups: Vec<Group>,
    frozen: Vec<ParamId>,
    /// The model is on its first device.
    compute: Compute,
    /// Among the members. The first one's losses are the curve.
    number: usize,
}

impl<M: Model> Pupil<M> {
    /// At the start of a stage, or where an `earlier` training stopped in it.
    pub fn new(
        model: M,
        number: usize,
        earlier: Option<&Unfinished>,
        lesson: &Lesson,
        compute: &Compute,
    ) -> Result<Self> {
        let Lesson { config, stage, place, .. } = lesson;
        let mut rng = ChaCha8Rng::seed_from_u64(lesson.seed);
        rng.set_stream((number + (place << 16)) as u64);
        if let Some(&drawn) = earlier.and_then(|earlier| earlier.standing.drawn.get(number)) {
            rng.set_word_pos(drawn.into());
        }
        let file = |part: String| earlier.map(|earlier| earlier.snapshot.join(format!("{number}.{part}")));
        let model = file("model".into()).map_or(Ok(model.clone()), |file| load_module(model, &file))?;

        let muon_rate = config.muon_rate.filter(|&rate| rate > 0.0);
        let (hidden, mut frozen) = (muon_rate.map(|_| model.hidden_matrices()).unwrap_or_default(), Vec::new());
        let mut groups: Vec<((f64, bool), Vec<ParamId>)> = Vec::new();
        for part in Part::all(&model) {
            let kind = muon_rate
                .filter(|_| hidden.contains(&part.id))
                .map_or((stage.peak_rate(&part), false), |rate| (rate, true));
            match groups.iter_mut().find(|(other, _)| *other == kind) {
                _ if kind.0 == 0.0 => frozen.push(part.id),
                Some((_, weights)) => weights.push(part.id),
                None => groups.push((kind, vec![part.id])),
            }
        }
        let group = |(index, ((peak_rate, is_hidden), weights))| {
            let mut optimiser = if is_hidden { optimiser::muon(config.weight_decay) } else { optimiser::of(config) };
            if let Some(file) = file(format!("optimiser{index}")) {
                optimiser = optimiser.from_bytes(read_part(&file)?)?;
            }
            Ok(Group { weights, peak_rate, optimiser })
        };
        Ok(Self {
            groups: groups.into_iter().enumerate().map(group).collect::<Result<_>>()?,
            model: enable_training(model.fork(compute.device()), &frozen),
            rng,
            loss_scale: earlier
                .and_then(|earlier| earlier.standing.loss_scales.get(number).copied())
                .unwrap_or_default(),
            frozen,
            compute: compute.clone(),
            number,
        })
    }

    /// Writes its weights and its optimisers' state into `folder`.
    pub fn save(&self, folder: &Path) -> Result<()> {
        let file = |part: String| folder.join(format!("{}.{part}", self.number));
        for (index, group) in self.groups.iter().enumerate() {
            write_whole(&file(format!("optimiser{index}")), &group.optimiser.into_bytes()?)?;
        }
        save_module(self.model.valid(), &file("model".into()))
    }

    /// Goes through one epoch, counted from 0, of a stage that has `before` epochs before it, and gives its mean loss.
    pub fn study(
        mut self,
        epoch: usize,
        before: usize,
        loss: &Loss,
        lesson: &Lesson,
        monitor: &Monitor,
    ) -> Result<(Self, f64)> {
        let Lesson { config, train, stage, .. } = lesson;
        let batch_size = config.batch_size.min(train.len());
        let steps = train.len().div_ceil(batch_size);
        let mut order: Vec<_> = train.iter().collect();
        order.shuffle(&mut self.rng);
        // Every batch is full, so that no step's batch norms see only a few clips.
        order.extend_from_within(..steps * batch_size - train.len());

        let encoder = self.model.valid();
        let mut rng = ChaCha8Rng::deserialize_state(&self.rng.serialize_state());
        let batches = order.chunks(batch_size).map(|examples| StepInputs::load(examples, &encoder, lesson, &mut rng));
        let mut unread = Vec::new();
        let mut mean_loss = 0.0;
        let mut pupil = prefetch("Loading batches", batches, |batches| {
            for (index, inputs) in batches.enumerate() {
                let step = epoch * steps + index;
                let gradients = self.compute_gradients(&inputs?, loss, lesson, monitor)?;
                let gradients = gradients
                    .with_context(|| describe_divergence("a gradient", lesson, epoch) + ", or --precision single")?;
                for (group, gradients) in self.groups.iter_mut().zip(gradients.by_group) {
                    let rate = stage.rate(group.peak_rate, epoch, (step as f64 + 0.5) / (stage.epochs * steps) as f64);
                    self.model = group.optimiser.step_multi(rate, self.model, gradients);
                }
                if self.compute.devices.len() > 1 {
                    // burn shares the weights out among the devices to update them.
                    self.model = self.model.fork(&self.compute.device().clone().autodiff());
                }
                unread.push(gradients.loss);
                if step == 0 || unread.len() == STEPS_PER_READING || index + 1 == steps {
                    let losses = Tensor::cat(std::mem::take(&mut unread), 0).try_into_vec_as::<f32>()?;
                    let sum: f64 = losses.iter().copied().map(f64::from).sum();
                    ensure!(sum.is_finite(), describe_divergence("the loss", lesson, epoch));
                    mean_loss += sum / steps as f64;
                    if self.number == 0 {
                        monitor
                            .history()
                            .loss
                            .push([before as f64 + (step + 1) as f64 / steps as f64, sum / losses.len() as f64]);
                    }
                }
                monitor.progress.advance()?;
            }
            Ok(self)
        })?;
        pupil.rng = rng;
        Ok((pupil, mean_loss))
    }

    /// A step that overflows in mixed precision is repeated with a lower loss scale, so that none is skipped.
    /// Returns `None` if no scale gives finite gradients.
    fn compute_gradients(
        &mut self,
        inputs: &StepInputs,
        loss: &Loss,
        lesson: &Lesson,
        monitor: &Monitor,
    ) -> Result<Option<StepGradients>> {
        loop {
            let context = StepContext {
                inputs,
                lesson,
                loss,
                parameter_groups: self.groups.iter().map(|group| &group.weights[..]).collect(),
                compute: &self.compute,
                loss_scale: self.loss_scale,
                progress: &monitor.progress,
            };
            // A forward pass updates the running statistics, which a repeated step must not do twice.
            let backup = context.is_scaled().then(|| self.model.valid());
            let gradients = context.compute_gradients(&self.model)?;
            let Some(backup) = backup else { return Ok(gradients) };
            if gradients.is_some() {
                self.loss_scale.record_success();
                return Ok(gradients);
            }
            self.model = enable_training(backup, &self.frozen);
            if !self.loss_scale.record_overflow() {
                return Ok(None);
            }
        }
    }
}

fn enable_training<M: Model>(model: M, frozen: &[ParamId]) -> M {
    model.train().unfreeze().freeze_group(ParamGroup::from_ids(frozen.to_vec()))
}

fn describe_divergence(quantity: &str, lesson: &Lesson, epoch: usize) -> String {
    let setting = match lesson.config.stages {
        Some(_) => format!("rate in stages.{}.rates", lesson.stage.name),
        None => "learning_rate".into(),
    };
    format!("{quantity} is no longer a number, in epoch {}; try a lower {setting}", epoch + 1)
}
