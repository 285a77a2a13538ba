//! Making a run: from a request and labels, stage by stage, to a finished folder.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use anyhow::{Context, Error, Result, ensure};
use rayon::prelude::*;

use super::device::{Compute, Workload};
use super::input::{
    Example, FeatureCache, Feed, FrameLoader, Framing, ResidentFeatures, Take, query_cache_capacity, with_mirror_image,
};
use super::network::{self, Network};
use super::recipe::{Boxes, Config, Stage};
use super::run::{FORMAT_VERSION, Predictor, Request, Run, RunInfo, class_ids, name_of, new_id, this_second};
use super::trainer::{Diary, Lesson, Monitor, Plan, Unfinished};
use super::weights::{BACKBONE, read_backbone};
use crate::dataset::{Dataset, Label, Profile, Split};
use crate::files::{check_writable, is_absent_or_empty, sweep_staging};
use crate::model::{Backbone, BackboneConfig, Rung};
use crate::progress::Progress;
use crate::relabel::Version;

/// What training and predicting work with.
#[derive(Clone, Copy)]
pub struct Bench<'a> {
    /// The dataset.
    pub dataset: &'a Arc<Dataset>,
    /// The device.
    pub compute: &'a Compute,
    /// The user's cache folder, for features.
    pub cache: &'a Path,
}

/// What [`Bench::fill_features`] did.
#[derive(Clone, Copy, Debug)]
pub struct Filled {
    /// The shard's clips that have frames, which are now all in the cache.
    pub clips: usize,
    /// Those of them that were not there before.
    pub computed: usize,
    /// The shard's other clips.
    pub without_frames: usize,
}

/// A training under way.
struct Course<'a> {
    bench: Bench<'a>,
    folder: &'a Path,
    plan: Plan,
    labels: Vec<Option<Label>>,
    earlier: Option<Unfinished>,
    monitor: &'a Monitor,
    snapshot_due: Mutex<Instant>,
}

impl Bench<'_> {
    /// Trains on a version of the labels, and saves the run in `folder`. If that holds the same
    /// training unfinished, it goes on from there, with the labels that it began with.
    pub fn train(self, folder: &Path, request: Request, version: &Version, monitor: &Monitor) -> Result<Run> {
        let bench = Bench { dataset: &version.dataset, ..self };
        let (earlier, name, profile) = (Unfinished::find(folder)?, folder.display(), bench.dataset.profile());
        sweep_staging(folder);
        let unlike = earlier.as_ref().map(|earlier| earlier.plan.request.differences(&request)).unwrap_or_default();
        ensure!(
            unlike.is_empty(),
            "{name} holds an unfinished run with other settings ({}); give the same ones to finish it, or name a new folder",
            unlike[..unlike.len().min(3)].join(", ")
        );
        ensure!(
            earlier.is_some() || is_absent_or_empty(folder),
            "{name} is not an empty folder; name a new one for the run"
        );
        // So that a folder which cannot be written is found before the training, not after.
        check_writable(folder)?;
        request.config.check().and(request.config.loss(profile)).map_err(Error::msg)?;

        let mut takes = Take::all(bench.dataset, &request.config, &monitor.progress)?;
        let seen = Vec::from_iter(
            (0..takes.len())
                .filter(|&clip| matches!(request.split(profile, takes[clip].clip.video), Split::Train | Split::Val)),
        );
        let backbone = bench.first_backbone(&request, earlier.as_ref(), &takes, monitor)?;
        let source = request.config.backbone_source(profile);
        monitor.notices().extend(source.iter().flat_map(|source| doubts_about(source, &request, profile)));
        let mut plan = Plan {
            request,
            dataset: bench.dataset.root().to_string_lossy().into(),
            inputs: Take::fingerprint(seen.iter().map(|&clip| &takes[clip])),
            labels: seen.iter().map(|&clip| version.labels[clip].usable_label().map(Label::index)).collect(),
            labels_fingerprint: version.fingerprint.clone(),
            is_gpu_safe: true,
            lent_videos: source.map(|source| [source.trained_videos, source.validation_videos]).unwrap_or_default(),
        };
        if let Some(earlier) = &earlier {
            ensure!(
                earlier.plan.inputs == plan.inputs,
                "the clips have changed since {name} was begun; name a new folder"
            );
            plan = Plan { request: plan.request, ..earlier.plan.clone() };
            monitor.history().clone_from(earlier.history());
        }
        let mut labels = vec![None; takes.len()];
        for (&clip, label) in seen.iter().zip(&plan.labels) {
            labels[clip] = label.and_then(|label| profile.labels().nth(label));
        }
        monitor.notices().extend(Take::shortfalls(&takes));

        bench.check_stages(&plan.request, backbone.as_ref())?;
        let course = Course { bench, folder, plan, labels, earlier, monitor, snapshot_due: Diary::first_due().into() };
        let (mut predictor, kept_epoch) = course.follow(backbone, &mut takes)?;
        let guesses = predictor.predict(bench.dataset, &mut takes, bench.compute, &monitor.progress)?;
        let run = Run::new(folder, course.info(kept_epoch, &takes)?, monitor.history().clone(), guesses, &takes)?
            .having_learnt(bench.dataset, &course.labels);
        run.save(&predictor, bench.dataset, &takes)?;
        Unfinished::delete_snapshots(folder)?;
        Ok(run)
    }

    /// Finds now whatever a later stage would fail on.
    fn check_stages(self, Request { config, seed, .. }: &Request, backbone: Option<&Backbone>) -> Result<()> {
        let profile = self.dataset.profile();
        for stage in config.stages.iter().flat_map(|_| config.stages()) {
            let mut network =
                network::build(&config.for_stage(&stage, profile), profile, backbone.map(Backbone::channels), *seed)?;
            network.swap_backbone(backbone.cloned());
            stage.check_against(&network.parts())?;
        }
        Ok(())
    }

    /// The backbone that training starts with, or goes on with.
    fn first_backbone(
        self,
        request: &Request,
        earlier: Option<&Unfinished>,
        takes: &[Take],
        monitor: &Monitor,
    ) -> Result<Option<Backbone>> {
        let Request { config, seed, .. } = request;
        let is_seen = |clip: usize| request.split(self.dataset.profile(), takes[clip].clip.video) == Split::Train;
        let has_detections = || takes.iter().any(|take| self.dataset.has_detections(take.clip));
        ensure!(
            config.boxes != Some(Boxes::Detections) || has_detections(),
            "boxes is detections, and this dataset has no volleyball-detections"
        );
        let mut training = (0..takes.len()).filter(|&clip| is_seen(clip)).peekable();
        ensure!(training.peek().is_some(), "this dataset has no clips in the training split");
        ensure!(
            training.any(|clip| !takes[clip].shots.is_empty()),
            "{} reads pixels, and no training clip has frames; formation needs none",
            config.model
        );
        if let Some(file) = earlier.map(|earlier| earlier.snapshot.join(BACKBONE)).filter(|file| file.exists()) {
            return read_backbone(&file, BackboneConfig::STAGES).map(Some);
        }
        if let Some(other) = config.lender() {
            monitor.notices().push(format!(
                "{} needs the backbone of {other}, so that is trained first; name a {other} run to skip this",
                config.model
            ));
        }
        config.load_backbone(*seed, &monitor.progress)
    }

    /// Puts the features of a recipe's backbone into the cache, plain and mirrored, for every
    /// `shards`th clip from the one at index `shard`.
    pub fn fill_features(
        self,
        Request { config, seed, .. }: &Request,
        (shard, shards): (usize, usize),
        progress: &Progress,
    ) -> Result<Filled> {
        config.check().map_err(Error::msg)?;
        ensure!(config.pixels().is_some(), "{} reads no pixels here, so it has no features", config.model);
        ensure!(
            config.stages.is_none() || !config.stages().iter().any(Stage::trains_backbone),
            "{} trains its backbone first, so its features are not known yet; for b4 to b8, name a run with --backbone",
            config.model
        );
        let clips = Vec::from_iter(self.dataset.clips().iter().skip(shard).step_by(shards));
        let mut takes = Take::of_clips(self.dataset, &clips, config, progress)?;
        let with_frames = |takes: &[Take]| takes.iter().filter(|take| !take.shots.is_empty()).count();
        ensure!(shards > 1 || with_frames(&takes) > 0, "no clip of this dataset has frames");
        let mut computed = 0;
        if with_frames(&takes) > 0 {
            let features = config
                .feature_cache(config.load_backbone(*seed, progress)?, self.cache)?
                .context("it has no backbone")?;
            computed = features.fill(self.dataset, &mut takes, |_| config.mirror.is_some(), self.compute, progress)?;
        }
        Ok(Filled { clips: with_frames(&takes), computed, without_frames: takes.len() - with_frames(&takes) })
    }
}

/// What speaks against taking a backbone from `source`.
fn doubts_about(source: &RunInfo, request @ Request { config, .. }: &Request, profile: &Profile) -> Vec<String> {
    let (Some(Request { config: theirs, .. }), name) = (&source.request, &source.name) else { return Vec::new() };
    let sight =
        |config: &Config| (config.model.rung().map(Rung::has_players), config.pixels().map(|backbone| backbone.input));
    let doubts = [
        (
            source.trained_videos.iter().any(|&video| request.split(profile, video) == Split::Val),
            format!("{name} was trained on the validation videos, so the scores on those flatter this run"),
        ),
        (
            sight(theirs).0 != sight(config).0,
            format!("the backbone of {name} learnt on other kinds of picture than {} reads", config.model),
        ),
        (
            sight(theirs).1 != sight(config).1,
            format!("the backbone of {name} learnt on another backbone.input than this run's"),
        ),
    ];
    doubts.into_iter().filter_map(|(holds, doubt)| holds.then_some(doubt)).chain(source.describe_gpu_fault()).collect()
}

impl Course<'_> {
    /// Goes through the stages that are left, and gives the model with the number of its kept epoch.
    fn follow(&self, mut backbone: Option<Backbone>, takes: &mut [Take]) -> Result<(Predictor, usize)> {
        let (Request { config, seed, .. }, Bench { dataset, cache, .. }) = (&self.plan.request, self.bench);
        let (stages, mut kept_epoch) = (config.stages(), 0);
        let mut current: Option<(Config, Box<dyn Network>)> = None;
        let first = self.earlier.as_ref().map_or(0, |earlier| earlier.standing.stage);
        for (place, stage) in stages.iter().enumerate().skip(first) {
            let recipe = config.for_stage(stage, dataset.profile());
            let mut network = match current.take().filter(|(other, _)| other.model == recipe.model) {
                Some((_, network)) => network,
                None => network::build(&recipe, dataset.profile(), backbone.as_ref().map(Backbone::channels), *seed)?,
            };
            let mut others = stage.model.map(|_| Take::all(dataset, &recipe, &self.monitor.progress)).transpose()?;
            // A backbone that is never to learn again looks at each frame only once.
            let features = match stages[place..].iter().any(Stage::trains_backbone) {
                true => network.swap_backbone(backbone.take()).and(None),
                false => recipe.feature_cache(backbone.clone(), cache)?,
            };
            let takes = others.as_deref_mut().unwrap_or(takes);
            kept_epoch = self.teach(&mut *network, place, stage, &recipe, features.as_ref(), takes)?;
            backbone = network.swap_backbone(None).or(backbone);
            current = Some((recipe, network));
        }
        let (_, network) = current.context("the recipe has no stage")?;
        let features = config.feature_cache(backbone, cache)?;
        Ok((Predictor { network, features, config: config.clone() }, kept_epoch))
    }

    /// Trains through one stage, and says which epoch was kept.
    fn teach(
        &self,
        network: &mut dyn Network,
        place: usize,
        stage: &Stage,
        config: &Config,
        features: Option<&FeatureCache>,
        takes: &mut [Take],
    ) -> Result<usize> {
        let (Bench { dataset, compute, .. }, progress) = (self.bench, &self.monitor.progress);
        let framing = if config.model.rung().is_some() { Framing::PlayerCrops } else { Framing::WholeFrame };
        let backbone_input = config.pixels().filter(|_| features.is_none()).map(|backbone| backbone.input);
        let loader = backbone_input.map(|input| FrameLoader::new(dataset, framing, input, query_cache_capacity()));
        if let Some(features) = features {
            let [train, _] = self.split_up(takes);
            let is_mirrored = |clip| config.reads_mirrored(train.binary_search(&clip).is_ok());
            features.fill(dataset, takes, is_mirrored, compute, progress)?;
        } else if let Some(loader) = &loader {
            progress.begin("Checking the frames", takes.len());
            takes.par_iter_mut().zip(&self.labels).try_for_each(|(take, label)| {
                if label.is_some() {
                    let is_trained_on = self.plan.request.split(dataset.profile(), take.clip.video) == Split::Train;
                    take.check_frames(loader, config.train_frames.filter(|_| is_trained_on));
                }
                progress.advance()
            })?;
        }
        let [train, val] = self.split_up(takes);
        ensure!(!train.is_empty(), "no training clip is left that has a label and can be read");
        let compute =
            &compute.select_for(if loader.is_some() { Workload::Backbone } else { Workload::Head(config.model) });
        let resident = match features.filter(|_| compute.is_gpu()) {
            Some(features) => {
                let list_files = |clips: &[usize], is_trained_on| {
                    Vec::from_iter(
                        clips.iter().flat_map(|&clip| with_mirror_image(clip, config.reads_mirrored(is_trained_on))),
                    )
                };
                let files = [list_files(&train, true), list_files(&val, false)].concat();
                let files = Vec::from_iter(files.into_iter().map(|(clip, is_mirrored)| (&takes[clip], is_mirrored)));
                ResidentFeatures::upload(features, &files, compute.device())?
            }
            None => None,
        };
        let feeds =
            [resident.as_ref().map(Feed::Resident), features.map(Feed::Features), loader.as_ref().map(Feed::Frames)];
        let (earlier, backbone) = (self.earlier.as_ref(), features.map(|features| &features.backbone));
        let lesson = Lesson {
            profile: dataset.profile(),
            config,
            stage: stage.clone(),
            place,
            seed: self.plan.request.seed,
            feed: feeds.into_iter().flatten().next().unwrap_or(Feed::Boxes),
            train: Example::of_labels(dataset, takes, &train, &self.labels),
            val: Example::of_labels(dataset, takes, &val, &self.labels),
            diary: Some(Diary { folder: self.folder, plan: &self.plan, earlier, backbone, due: &self.snapshot_due }),
        };
        let done = earlier
            .filter(|earlier| earlier.standing.stage == place)
            .map_or(0, |earlier| earlier.epochs_done() - earlier.standing.start);
        let stages = self.plan.request.config.stages().len();
        let title =
            if stages > 1 { format!("Stage {} of {stages} ({}):", place + 1, stage.name) } else { "Training".into() };
        progress.begin(title, stage.epochs.saturating_sub(done) * config.steps_per_epoch(train.len()));
        compute.announce_compilation(progress);
        network.fit(&lesson, compute, self.monitor)
    }

    /// The clips to learn from, and those to choose the epoch on. Neither ever has a test clip.
    fn split_up(&self, takes: &[Take]) -> [Vec<usize>; 2] {
        let usable = (0..takes.len()).filter(|&clip| self.labels[clip].is_some() && !takes[clip].shots.is_empty());
        let (train, val) = usable.partition(|&clip| {
            self.plan.request.split(self.bench.dataset.profile(), takes[clip].clip.video) == Split::Train
        });
        [train, val]
    }

    fn info(&self, kept_epoch: usize, takes: &[Take]) -> Result<RunInfo> {
        let (profile, [train, val]) = (self.bench.dataset.profile(), self.split_up(takes));
        let [trained, validated] = self.plan.lent_videos.clone();
        let videos = |clips: &[usize], more: BTreeSet<u32>| {
            clips.iter().map(|&clip| takes[clip].clip.video).chain(more).collect()
        };
        Ok(RunInfo {
            format_version: FORMAT_VERSION,
            id: new_id(),
            retrained_from: None,
            finished: this_second()?,
            request: Some(self.plan.request.clone()),
            labels_fingerprint: self.plan.labels_fingerprint.clone(),
            profile: profile.name.clone(),
            classes: class_ids(profile),
            trained_videos: videos(&train, trained),
            validation_videos: videos(&val, validated),
            trained_clips: train.len(),
            kept_epoch,
            device: self.bench.compute.name_devices(&self.plan.request.config.list_workloads()),
            precision: self.plan.is_gpu_safe.then_some(self.bench.compute.precision),
            is_imported: false,
            name: name_of(self.folder),
        })
    }
}
