//! Predictions for every clip by models that have not seen its video.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;

use super::device::Compute;
use super::input::{Example, Feed, Take};
use super::network::{self, predict};
use super::recipe::{Config, Preset};
use super::threads::share_out;
use super::trainer::{Lesson, Monitor};
use crate::dataset::{Dataset, Profile};
use crate::metrics::Predictions;
use crate::progress::Progress;

const FOLDS: usize = 6;
/// Each fold trains for about this many steps, so the wait is the same for a dataset of any size.
const STEPS: usize = 800;
/// A few dozen clips are learnt long before that.
const MAX_EPOCHS: usize = 150;

/// A light `formation`: it only has to be a second opinion, and be ready soon.
pub fn fold_config(clips: usize, profile: &Profile) -> Config {
    let preset = Preset::Formation.config(profile);
    let epochs = STEPS.div_ceil(clips.div_ceil(preset.batch_size).max(1)).min(MAX_EPOCHS);
    Config { layers: Some(2), heads: Some(2), members: Some(1), epochs: Some(epochs), ..preset }
}

/// Deals videos into `folds` sets in turn, or into fewer if there are too few.
pub fn deal_videos(videos: &[u32], folds: usize) -> Vec<BTreeSet<u32>> {
    (0..folds.min(videos.len())).map(|fold| videos.iter().copied().skip(fold).step_by(folds).collect()).collect()
}

/// Deals the videos into folds, and predicts each fold with a model trained on the `targets` of
/// all the others. None if there is only one video. Such small models are trained on the CPU.
pub fn out_of_fold(
    dataset: &Dataset,
    targets: &Predictions,
    seed: u64,
    progress: &Arc<Progress>,
) -> Result<Option<Predictions>> {
    let (profile, videos) = (dataset.profile(), Vec::from_iter(dataset.videos().map(|clips| clips[0].id.video)));
    if videos.len() < 2 {
        return Ok(None);
    }
    let folds = deal_videos(&videos, FOLDS).into_iter().map(|fold| {
        let (held_out, rest): (Vec<_>, Vec<_>) =
            (0..dataset.clips().len()).partition(|&clip| fold.contains(&dataset.clips()[clip].id.video));
        (held_out, fold_config(rest.len(), profile), rest)
    });
    let folds: Vec<_> = folds.collect();
    progress.begin(
        "Training the queue's model",
        folds.iter().map(|(_, config, rest)| config.most_epochs() * config.steps_per_epoch(rest.len())).sum(),
    );

    let takes = Take::key_frames(dataset);
    let rows = share_out("Training a fold", &folds, rayon::current_num_threads(), |(held_out, config, rest)| {
        let train = Example::all(dataset, &takes, rest, |clip| targets.row(clip).map(<[f32]>::to_vec));
        let mut network = network::build(config, profile, None, seed)?;
        network.fit(&Lesson::quick(profile, config, seed, train), &Compute::cpu(), &Monitor::sharing(progress))?;
        let held_out_takes = Vec::from_iter(held_out.iter().map(|&clip| &takes[clip]));
        let guesses = predict(&*network, &held_out_takes, Feed::Boxes, config, profile, progress)?;
        Ok(Vec::from_iter(held_out.iter().copied().zip(guesses.into_iter().map(|guess| Some(guess?.probabilities)))))
    })?;
    let mut rows = rows.concat();
    rows.sort_by_key(|&(clip, _)| clip);
    Ok(Some(Predictions::of_rows(profile.labels().len(), rows.into_iter().map(|(_, row)| row))))
}
