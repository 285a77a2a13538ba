//! Teaching a finished run the fixes that were made since, in a small part of the time that it took.
//!
//! The head goes on from its last weights, on the fixed clips and a sample of the others. The
//! backbone stays as it is, and so does DECOMPL's coordinate branch where there is a visual one.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use super::device::{Compute, Workload};
use super::input::{Example, Take, View, with_mirror_image};
use super::network::Guess;
use super::recipe::{Config, Keep, ModelKind, Schedule, Stage};
use super::run::{Predictor, Request, Run, RunInfo, name_of, new_id, this_second};
use super::threads::share_out;
use super::trainer::{Lesson, Monitor};
use super::training::Bench;
use crate::dataset::{Dataset, Split};
use crate::files::is_absent_or_empty;
use crate::progress::Progress;
use crate::relabel::Version;

/// A retraining shows at most this share of the clips that the run's whole training showed.
const EFFORT: f64 = 1.0 / 16.0;
/// It is at full strength once this share of the training labels is new, and never below `LEAST_STRENGTH`.
/// One fix should not shake the model as hundreds must.
const MANY_FIXES: f64 = 0.05;
const LEAST_STRENGTH: f64 = 0.25;
/// How many more times a fixed clip is shown than the others, as the model has its old label to forget.
const REPEATS: usize = 3;

/// A run's clips, read once for any number of retrainings.
pub struct Retrainer {
    dataset: Arc<Dataset>,
    takes: Vec<Take>,
    request: Request,
    /// What its results are called until they are saved.
    name: String,
    compute: Compute,
}

/// A run as it is after some retrainings, or none. Until it is saved, it has predictions only for the test split.
#[derive(Clone)]
pub struct Retrained {
    /// What it has learnt, and what it predicts.
    pub run: Run,
    predictor: Predictor,
}

impl Retrainer {
    /// Those that may run on a GPU. Any head but a baseline's is retrained on the CPU before a GPU would be open.
    pub fn list_workloads(config: &Config) -> Vec<Workload> {
        let head = config.model.rung().map(|_| Workload::Head(config.model));
        config.pixels().map(|_| Workload::Backbone).into_iter().chain(head).collect()
    }

    /// Loads a run and all that it reads, and gives it back to start from.
    pub fn new(run: &Run, bench: Bench, progress: &Progress) -> Result<(Self, Retrained)> {
        let (Bench { dataset, compute, cache }, request) = (bench, run.info.retrainable()?.clone());
        let mut predictor = Predictor::load(&run.folder, &run.info, dataset.profile(), cache)?;
        let (config, mut takes) = (&request.config, Take::all(dataset, &request.config, progress)?);
        let split = |clip: usize| request.split(dataset.profile(), dataset.clips()[clip].id.video);
        let is_mirrored = |clip| config.reads_mirrored(split(clip) == Split::Train);
        if let Some(features) = &predictor.features {
            features.fill(dataset, &mut takes, is_mirrored, compute, progress)?;
        }
        let wanted = (0..takes.len()).filter(|&clip| matches!(split(clip), Split::Train | Split::Test));
        let wanted = Vec::from_iter(wanted.map(|clip| (clip, is_mirrored(clip))));
        settle(&predictor, &mut takes, &wanted, progress)?;
        let head = Workload::Head(config.model);
        let compute =
            if Self::list_workloads(config).contains(&head) { compute.select_for(head) } else { Compute::cpu() };
        predictor.network.move_to(&compute);
        let name = format!("{}, retrained", run.info.name);
        Ok((
            Self { dataset: dataset.clone(), takes, request, compute, name },
            Retrained { run: run.clone(), predictor },
        ))
    }

    /// Goes on from `last` with the labels of a version. The same start and labels give the same result.
    pub fn retrain(&self, last: &Retrained, version: &Version, progress: &Arc<Progress>) -> Result<Retrained> {
        let (dataset, profile, labels) = (&*self.dataset, self.dataset.profile(), version.labels.usable());
        let is_in = |split, clip: usize| {
            self.request.split(profile, self.takes[clip].clip.video) == split && !self.takes[clip].shots.is_empty()
        };
        let train =
            Vec::from_iter((0..labels.len()).filter(|&clip| is_in(Split::Train, clip) && labels[clip].is_some()));
        ensure!(!train.is_empty(), "no training clip is left that has a label and can be read");
        let fixes = last.run.fixes_since(dataset, &labels);
        let (config, stage, shown) = self.recipe(&train, &fixes)?;
        let examples = Example::of_labels(dataset, &self.takes, &shown, &labels);
        let lesson = Lesson {
            stage,
            feed: last.predictor.feed(),
            ..Lesson::quick(profile, &config, self.request.seed, examples)
        };
        progress.begin("Retraining", config.steps_per_epoch(shown.len()));
        let mut predictor = last.predictor.clone();
        predictor.network.fit(&lesson, &self.compute, &Monitor::sharing(progress))?;
        predictor.network.move_to(&self.compute);

        let info = RunInfo {
            id: new_id(),
            retrained_from: Some(last.run.info.family().into()),
            finished: this_second()?,
            request: Some(Request { labels: version.name.clone(), ..self.request.clone() }),
            labels_fingerprint: version.fingerprint.clone(),
            trained_videos: &last.run.info.trained_videos
                | &train.iter().map(|&clip| self.takes[clip].clip.video).collect(),
            trained_clips: train.len(),
            name: self.name.clone(),
            ..last.run.info.clone()
        };
        let guesses = self.predict(&predictor, |clip| is_in(Split::Test, clip), progress)?;
        let run = Run::new(&last.run.folder, info, last.run.history.clone(), guesses, &self.takes)?;
        Ok(Retrained { run: run.having_learnt(dataset, &labels), predictor })
    }

    /// The settings of one retraining, and the clips that it shows, some of them several times.
    fn recipe(&self, train: &[usize], fixes: &[usize]) -> Result<(Config, Stage, Vec<usize>)> {
        let mut config = self.request.config.clone();
        let last = config.stages().pop().context("the recipe has no stage")?;
        // The most clips to show, which two cores do in about two seconds; and the share of the recipe's rates.
        let (most, share) = match config.model {
            ModelKind::Formation => (5000.0, 0.4),
            // The paper's rate is for a backbone, and far too slow for a head alone.
            ModelKind::Decompl => (3500.0, 0.003 / config.learning_rate.unwrap_or(1.0)),
            ModelKind::DecomplCoords => (3500.0, 0.1),
            _ => (3500.0, 1.0),
        };
        let strength = (LEAST_STRENGTH + fixes.len() as f64 / (MANY_FIXES * train.len() as f64)).min(1.0);
        let count = (strength * f64::min(most, EFFORT * (train.len() * config.most_epochs()) as f64)) as usize;
        let (count, share) = (count.max(config.batch_size), share * strength);
        config.batch_size = config.batch_size.max(32);
        config.micro_batch = config.micro_batch.filter(|_| config.model.rung().is_some());
        config.muon_rate = config.muon_rate.map(|rate| rate * share);
        let rates = last.rates.iter().map(|(group, rate)| (group.clone(), rate * share)).collect();
        let stage = Stage {
            epochs: 1,
            rates,
            schedule: Schedule::OneCycle,
            rate_steps: Vec::new(),
            patience: None,
            keep: Keep::Last,
            ..last
        };

        let fixed = fixes.iter().copied().filter(|clip| train.binary_search(clip).is_ok());
        let mut shown = Vec::from_iter(Vec::from_iter(fixed).repeat(REPEATS).into_iter().take(count / 2));
        let mut others = train.to_vec();
        others.shuffle(&mut ChaCha8Rng::seed_from_u64(fixes.iter().map(|&clip| clip as u64).sum()));
        shown.extend(others.into_iter().cycle().take(count - shown.len()));
        Ok((config, stage, shown))
    }

    fn predict(
        &self,
        predictor: &Predictor,
        is_wanted: impl Fn(usize) -> bool,
        progress: &Progress,
    ) -> Result<Vec<Option<Guess>>> {
        let wanted =
            Vec::from_iter((0..self.takes.len()).filter(|&clip| is_wanted(clip)).map(|clip| &self.takes[clip]));
        let mut guesses = predictor.guesses(&wanted, self.dataset.profile(), progress)?.into_iter();
        Ok((0..self.takes.len()).map(|clip| is_wanted(clip).then(|| guesses.next().flatten()).flatten()).collect())
    }

    /// Makes a run of its own of a retrained one, with predictions for every clip.
    pub fn save(&self, Retrained { run, predictor }: &Retrained, folder: &Path, progress: &Progress) -> Result<Run> {
        ensure!(is_absent_or_empty(folder), "{} is not an empty folder; name a new one for the run", folder.display());
        progress.begin("Predicting", 0);
        let info = RunInfo { name: name_of(folder), ..run.info.clone() };
        let guesses = self.predict(predictor, |_| true, progress)?;
        let saved = Run::new(folder, info, run.history.clone(), guesses, &self.takes)?;
        let saved = Run { learnt: run.learnt.clone(), ..saved };
        saved.save(predictor, &self.dataset, &self.takes).map(|()| saved)
    }
}

/// Runs the layers that are to stay as they are on some takes, each perhaps with its mirror image.
fn settle(predictor: &Predictor, takes: &mut [Take], wanted: &[(usize, bool)], progress: &Progress) -> Result<()> {
    const CLIPS_AT_ONCE: usize = 32;
    let chunks = Vec::from_iter(wanted.chunks(CLIPS_AT_ONCE));
    progress.begin("Getting ready to retrain", chunks.len());
    let settled = share_out("Getting ready to retrain", &chunks, rayon::current_num_threads(), |chunk| {
        let sides = chunk.iter().flat_map(|&(clip, both)| with_mirror_image(clip, both));
        let views = sides.flat_map(|(clip, mirrored)| View::all(&takes[clip], mirrored).map(move |view| (clip, view)));
        let (places, scenes): (Vec<_>, Vec<_>) =
            views.map(|(clip, view)| ((clip, view.shot, view.mirrored), view.boxes())).unzip();
        progress.advance()?;
        Ok(Vec::from_iter(places.into_iter().zip(predictor.network.settle(&scenes)?)))
    })?;
    for ((clip, shot, mirrored), features) in settled.into_iter().flatten() {
        takes[clip].shots[shot].scene.settled[usize::from(mirrored)] = Some(features);
    }
    Ok(())
}
