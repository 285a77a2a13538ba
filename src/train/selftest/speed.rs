//! Times backbones for the self-test, and workloads for the choice of a device.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use glam::UVec2;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::report::Throughput;
use super::synthetic::{SyntheticTask, VisualSource, generate_picture, init_backbone};
use crate::dataset::Profile;
use crate::model::{Architecture, Backbone, Frozen, Picture, average_pool};
use crate::train::device::{Compute, Workload};
use crate::train::recipe::{ModelKind, Preset};

/// Passes are repeated for at least this long.
const MIN_DURATION: Duration = Duration::from_millis(500);
/// A larger input is not tried if one pass would take longer than this.
const MAX_PASS_SECONDS: f64 = 2.0;

/// The seconds that the same amount of a workload took on each device.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Timing {
    pub workload: Workload,
    gpu_seconds: f64,
    cpu_seconds: f64,
}

impl Timing {
    pub fn is_gpu_faster(&self) -> bool {
        self.gpu_seconds < self.cpu_seconds
    }
}

pub fn time_workload(gpu: &Compute, workload: Workload) -> Result<Timing> {
    let [gpu_seconds, cpu_seconds] = match workload {
        Workload::Backbone => {
            let backbone = init_backbone(Architecture::Resnet18);
            let time_frame =
                |compute| Ok(measure_throughput(Architecture::Resnet18, &backbone, compute)?.tflops.recip());
            [gpu, &Compute::cpu()].map(time_frame)
        }
        Workload::Head(model) => {
            let mut task = build_head_task(model);
            let cpu_seconds = time_training_step(&task, &Compute::cpu());
            task.upload_features(gpu.device());
            [time_training_step(&task, gpu), cpu_seconds]
        }
    };
    Ok(Timing { workload, gpu_seconds: gpu_seconds?, cpu_seconds: cpu_seconds? })
}

/// The model's own preset, at its full size.
fn build_head_task(model: ModelKind) -> SyntheticTask {
    let profile = Profile::volleyball();
    let mut config = model.preset().config(&profile);
    let source = match config.pixels() {
        None => VisualSource::None,
        Some(_) if model.rung().is_some() => VisualSource::Features(2048),
        Some(_) => {
            config = Preset::DecomplLight.config(&profile);
            VisualSource::Features(512)
        }
    };
    SyntheticTask::new(config, profile, source)
}

/// The difference between a short and a longer epoch, which cancels moving the model and validating it.
fn time_training_step(task: &SyntheticTask, compute: &Compute) -> Result<f64> {
    const EXTRA_STEP_COUNT: usize = 12;
    let stage = task.config.stages().pop().context("the recipe has no stage")?;
    let mut network = task.build_network()?;
    let mut time_epoch = |step_count| -> Result<f64> {
        let start = Instant::now();
        task.train(&mut *network, &stage, step_count, compute)?;
        Ok(start.elapsed().as_secs_f64())
    };
    // The first epoch compiles the kernels.
    let short_seconds = time_epoch(2)?.min(time_epoch(2)?);
    let long_seconds = time_epoch(2 + EXTRA_STEP_COUNT)?;
    Ok((long_seconds - short_seconds).max(0.0) / EXTRA_STEP_COUNT as f64)
}

/// Times the largest of several inputs, up to that of the backbone's preset, that the device runs quickly enough.
pub fn measure_throughput(architecture: Architecture, backbone: &Backbone, compute: &Compute) -> Result<Throughput> {
    let (full_input, full_batch_size) = match architecture {
        Architecture::Vgg16 | Architecture::Resnet18 => ([360, 640], 10),
        Architecture::Resnet50 | Architecture::Resnet101 => ([224, 224], 108),
    };
    let frozen = backbone.freeze_for(compute.device(), compute.precision);
    let count_teraflop = |input| 2e-12 * backbone.count_multiply_adds(input) as f64;
    let measure = |input: [usize; 2], batch_size: usize| -> Result<Throughput> {
        let picture = generate_picture(UVec2::new(input[1] as u32, input[0] as u32), &mut ChaCha8Rng::seed_from_u64(0));
        let frames_per_second = measure_frame_rate(&frozen, &vec![picture; batch_size], compute)?;
        let tflops = frames_per_second * count_teraflop(input);
        Ok(Throughput { backbone: architecture, input, batch_size, frames_per_second, tflops })
    };
    let mut throughput = measure([64, 64], 2)?;
    for batch_size in [2, full_batch_size] {
        if batch_size as f64 * count_teraflop(full_input) / throughput.tflops <= MAX_PASS_SECONDS {
            throughput = measure(full_input, batch_size)?;
        }
    }
    Ok(throughput)
}

fn measure_frame_rate(backbone: &Frozen, pictures: &[Picture], compute: &Compute) -> Result<f64> {
    let run_pass = || -> Result<()> {
        // As in filling the feature cache, a CPU takes separate pictures on its cores.
        let chunk_size = if compute.is_gpu() { pictures.len() } else { 1 };
        pictures.par_chunks(chunk_size).try_for_each(|pictures| {
            average_pool(backbone.compute_maps(pictures)).try_into_vec_as::<f32>()?;
            Ok(())
        })
    };
    run_pass()?;
    let start = Instant::now();
    let mut frame_count = 0;
    while start.elapsed() < MIN_DURATION {
        run_pass()?;
        frame_count += pictures.len();
    }
    Ok(frame_count as f64 / start.elapsed().as_secs_f64())
}
