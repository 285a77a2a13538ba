//! Compares what a GPU computes with what the CPU does.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use burn::store::{ModuleStore, SafetensorsStore, bridge};
use glam::UVec2;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use super::report::{Check, Quantity};
use super::synthetic::{SyntheticTask, VisualSource, generate_picture};
use crate::dataset::Profile;
use crate::model::{Architecture, Backbone, BackboneConfig, Picture, Precision};
use crate::train::device::Compute;
use crate::train::network::{Guess, Network, seeded};
use crate::train::recipe::{Config, Optimiser, Preset, Schedule, Sizes, Stage};

const MEMORY_STEP_COUNT: usize = 200;

/// A network's tensors by name.
type Tensors = BTreeMap<String, Vec<f32>>;

/// The largest value that passes. Rounding flips a few ReLUs, most of all in f16, and Adam turns the rounding noise in a
/// gradient of 0 into steps of full size; so training differs between devices far more than a forward pass does.
fn get_limit(quantity: Quantity, precision: Precision) -> f64 {
    let [single, mixed] = match quantity {
        Quantity::ForwardPass => [1e-4, 5e-3],
        Quantity::Gradients => [3e-2, 0.5],
        Quantity::Weights => [0.2, 0.6],
        Quantity::RunningStatistics => [0.1; 2],
        Quantity::Predictions => [2e-2, 4e-2],
        Quantity::MemoryGrowthMb => [100.0; 2],
    };
    if precision == Precision::Mixed { mixed } else { single }
}

/// Compares a narrow version of `preset`: its forward pass, its gradients, and its state after `step_count` steps.
pub fn check_preset(preset: Preset, step_count: usize, gpu: &Compute) -> Result<Vec<Check>> {
    let mut task = build_narrow_task(preset);
    let stages = Vec::from_iter(task.config.stages().into_iter().filter(|stage| stage.model.is_none()));
    let precision = if stages.iter().any(Stage::trains_backbone) { gpu.precision } else { Precision::Single };
    let build_check = |quantity, value| Check::new(preset, quantity, value, get_limit(quantity, precision));
    let devices = [gpu, &Compute::cpu()];

    let untrained = task.build_network()?;
    let initial = read_tensors(&*untrained)?;
    let [actual, expected] = devices.map(|compute| task.predict(&*untrained, compute));
    let [actual, expected] = [actual?, expected?].map(|guesses| concatenate(&guesses, |guess| &guess.embedding));
    let forward = build_check(Quantity::ForwardPass, compute_relative_error(&actual, &expected));

    let [actual, expected] = devices.map(|compute| -> Result<_> {
        let mut network = untrained.duplicate();
        for stage in &stages {
            task.train(&mut *network, stage, step_count.div_ceil(stages.len()), compute)?;
        }
        let probabilities = concatenate(&task.predict(&*network, compute)?, |guess| &guess.probabilities);
        Ok((read_tensors(&*network)?, probabilities))
    });
    let (actual, actual_probabilities) = actual?;
    let (expected, expected_probabilities) = expected?;
    let [actual_update, expected_update] = [&actual, &expected]
        .map(|trained| Vec::from_iter(subtract_parameters(trained, &initial).into_values().flatten()));
    let weights = build_check(Quantity::Weights, compute_relative_error(&actual_update, &expected_update));
    let statistics =
        compute_statistics_error(&actual, &expected).map(|error| build_check(Quantity::RunningStatistics, error));
    let differences = actual_probabilities
        .iter()
        .zip(expected_probabilities)
        .map(|(actual, expected)| f64::from(actual - expected).abs());
    let predictions = build_check(Quantity::Predictions, find_maximum(differences).unwrap_or(f64::NAN));

    // One step of plain gradient descent changes each parameter in proportion to its gradient.
    task.config = Config { optimiser: Some(Optimiser::Sgd), muon_rate: None, weight_decay: 0.0, ..task.config };
    let mut gradient_errors = Vec::new();
    for stage in &stages {
        let rates =
            stage.rates.iter().map(|(group, &rate)| (group.clone(), if rate > 0.0 { 0.01 } else { 0.0 })).collect();
        let stage = Stage { rates, schedule: Schedule::Constant, ..stage.clone() };
        let [actual, expected] = devices.map(|compute| -> Result<_> {
            let mut network = untrained.duplicate();
            task.train(&mut *network, &stage, 1, compute)?;
            Ok(subtract_parameters(&read_tensors(&*network)?, &initial))
        });
        gradient_errors.push(compute_worst_gradient_error(&actual?, &expected?));
    }
    let gradients = build_check(Quantity::Gradients, find_maximum(gradient_errors).unwrap_or(f64::NAN));
    Ok([forward, gradients, weights].into_iter().chain(statistics).chain([predictions]).collect())
}

/// Compares a frozen backbone's feature maps, of a picture as it is and of one that is enlarged and mirrored.
pub fn check_features(architecture: Architecture, backbone: &Backbone, gpu: &Compute) -> Result<Check> {
    let size = UVec2::new(64, 32);
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let pictures =
        [generate_picture(size, &mut rng), Picture { size, ..generate_picture(size / 2, &mut rng).mirror() }];
    let [actual, expected] = [gpu, &Compute::cpu()].map(|compute| {
        backbone.freeze_for(compute.device(), compute.precision).compute_maps(&pictures).try_into_vec_as::<f32>()
    });
    let error = compute_relative_error(&actual?, &expected?);
    Ok(Check::new(architecture, Quantity::ForwardPass, error, get_limit(Quantity::ForwardPass, gpu.precision)))
}

/// Measures how much memory grows over many steps of a model with a backbone and batch norms, after a few.
pub fn check_memory_growth(gpu: &Compute) -> Result<Check> {
    let task = build_narrow_task(Preset::B1);
    let stage = task.config.stages().pop().context("the recipe has no stage")?;
    let mut network = task.build_network()?;
    task.train(&mut *network, &stage, MEMORY_STEP_COUNT / 10, gpu)?;
    let before = measure_memory(gpu)?;
    task.train(&mut *network, &stage, MEMORY_STEP_COUNT, gpu)?;
    let growth_mb = measure_memory(gpu)?.saturating_sub(before) as f64 / 1e6;
    let subject = format!("{MEMORY_STEP_COUNT} steps");
    Ok(Check::new(subject, Quantity::MemoryGrowthMb, growth_mb, get_limit(Quantity::MemoryGrowthMb, gpu.precision)))
}

/// The bytes of this process's resident set and of the GPU's memory pools.
fn measure_memory(gpu: &Compute) -> Result<u64> {
    let pid = sysinfo::Pid::from_u32(std::process::id());
    let mut system = System::new()?;
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[pid]),
        true,
        ProcessRefreshKind::nothing().with_memory(),
    );
    let pool_bytes = gpu.device().memory_pool_usage().map_or(0, |usage| usage.bytes_reserved);
    Ok(system.process(pid).context("could not measure this process's memory")?.memory() + pool_bytes)
}

/// The preset with its own optimiser, rates and stages, but narrow layers, few frames and small batches.
fn build_narrow_task(preset: Preset) -> SyntheticTask {
    const WIDTH: usize = 32;
    let profile = Profile::built_in().iter().find(|profile| Preset::of_profile(profile) == Some(preset));
    let profile = profile.cloned().unwrap_or_else(Profile::volleyball);
    let config = preset.config(&profile);
    let limit_frames = |[first, last]: [i32; 2]| [first.max(-1), last.min(1)];
    let narrow = |size: Option<usize>| size.and(Some(WIDTH));
    let config = Config {
        batch_size: 8,
        members: config.members.and(Some(1)),
        layers: config.layers.and(Some(2)),
        train_frames: config.train_frames.map(limit_frames),
        test_frames: config.test_frames.map(limit_frames),
        sizes: config.sizes.map(|sizes| Sizes {
            lstm: narrow(sizes.lstm),
            scene_lstm: narrow(sizes.scene_lstm),
            hidden: narrow(sizes.hidden),
            ..sizes
        }),
        ..config
    };
    let trains_backbone = config.stages().iter().any(|stage| stage.model.is_none() && stage.trains_backbone());
    let source = match config.pixels() {
        None => VisualSource::None,
        Some(_) if !trains_backbone => VisualSource::Features(WIDTH),
        Some(settings) => {
            let sizes = match settings.name {
                Architecture::Vgg16 => BackboneConfig::Vgg(vec![vec![16, 16], vec![16, WIDTH]]),
                _ => BackboneConfig::Resnet { width: 8, blocks: vec![1; 4], bottleneck: true },
            };
            VisualSource::Pixels(seeded(0, |device| sizes.init(device)))
        }
    };
    SyntheticTask::new(config, profile, source)
}

fn read_tensors(network: &dyn Network) -> Result<Tensors> {
    let mut store = SafetensorsStore::from_bytes(Some(network.weights()?));
    let tensors = store.get_all_tensors()?.iter();
    tensors.map(|(name, tensor)| Ok((name.clone(), bridge::to_data(tensor)?.iter::<f32>().collect()))).collect()
}

fn is_running_statistic(name: &str) -> bool {
    name.ends_with("running_mean") || name.ends_with("running_var")
}

/// How far each parameter is from its `initial` value.
fn subtract_parameters(trained: &Tensors, initial: &Tensors) -> Tensors {
    let subtract =
        |name: &String| trained[name].iter().zip(&initial[name]).map(|(after, before)| after - before).collect();
    initial.keys().filter(|name| !is_running_statistic(name)).map(|name| (name.clone(), subtract(name))).collect()
}

fn concatenate(guesses: &[Guess], get_values: impl Fn(&Guess) -> &Vec<f32>) -> Vec<f32> {
    guesses.iter().flat_map(get_values).copied().collect()
}

/// Some gradients are 0 but for rounding, such as that of a bias before a batch norm. So each error is relative to its
/// own parameter's gradient plus a small part of the whole model's.
fn compute_worst_gradient_error(actual: &Tensors, expected: &Tensors) -> f64 {
    let floor = 1e-3 * compute_norm(expected.values().flatten().copied());
    let errors = expected
        .iter()
        .map(|(name, values)| compute_distance(&actual[name], values) / (compute_norm(values.iter().copied()) + floor));
    find_maximum(errors).unwrap_or(f64::NAN)
}

/// `None` if there is no batch norm. A running mean may be near 0, so its error is relative to the standard deviation.
fn compute_statistics_error(actual: &Tensors, expected: &Tensors) -> Option<f64> {
    let layers = expected.keys().filter_map(|name| name.strip_suffix("running_var"));
    find_maximum(layers.flat_map(|layer| {
        let [mean, variance] = ["running_mean", "running_var"].map(|name| format!("{layer}{name}"));
        let deviation = compute_norm(expected[&variance].iter().map(|variance| variance.sqrt()));
        [
            compute_distance(&actual[&mean], &expected[&mean]) / deviation,
            compute_relative_error(&actual[&variance], &expected[&variance]),
        ]
    }))
}

fn compute_relative_error(actual: &[f32], expected: &[f32]) -> f64 {
    match compute_distance(actual, expected) {
        0.0 if !expected.is_empty() => 0.0,
        distance => distance / compute_norm(expected.iter().copied()),
    }
}

fn compute_distance(actual: &[f32], expected: &[f32]) -> f64 {
    if actual.len() != expected.len() {
        return f64::NAN;
    }
    compute_norm(actual.iter().zip(expected).map(|(actual, expected)| actual - expected))
}

fn compute_norm(values: impl Iterator<Item = f32>) -> f64 {
    values.map(|value| f64::from(value).powi(2)).sum::<f64>().sqrt()
}

/// Of values that are not negative. Unlike `f64::max`, it lets no NaN pass.
fn find_maximum(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    values.into_iter().map(f64::abs).max_by(f64::total_cmp)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nan_or_a_missing_value_fails_a_check() {
        let passes = |value| Check::new("subject", Quantity::Weights, value, 0.1).passed;
        assert!(passes(compute_relative_error(&[1.0, 2.1], &[1.0, 2.0])));
        assert!(!passes(compute_relative_error(&[1.0, 2.5], &[1.0, 2.0])));
        assert!(!passes(compute_relative_error(&[1.0, f32::NAN], &[1.0, 2.0])));
        assert!(!passes(compute_relative_error(&[1.0], &[1.0, 2.0])));
        assert!(!passes(compute_relative_error(&[], &[])));
        assert!(!passes(find_maximum([0.0, -f64::NAN, 0.01]).unwrap()));
    }
}
