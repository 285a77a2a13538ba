//! Many trainings that belong in one table: recipes, by versions of the labels, by seeds, by folds.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Error, Result, ensure};
use sha2::{Digest, Sha256};

use super::folds::deal_videos;
use super::input::Take;
use super::recipe::{Config, ModelKind, Preset};
use super::run::{INFO, Request, Run, RunInfo};
use super::trainer::{Monitor, Unfinished};
use super::training::Bench;
use crate::dataset::{Dataset, Profile, Split};
use crate::progress::Progress;
use crate::relabel::Version;

/// The rows of DECOMPL's Tables 5 and 6, each with the setting that makes it.
const ABLATIONS: [(&str, &str); 7] = [
    ("Coordinates only", "head.branches=coordinates"),
    ("No coordinates", "head.branches=visual"),
    ("No auxiliary losses", "auxiliary_weight=0"),
    ("Max pooling", "head.pooling=max"),
    ("Mean pooling", "head.pooling=mean"),
    ("One attention head", "head.heads=1"),
    ("Four attention heads", "head.heads=4"),
];

/// A recipe, and what its row is called.
#[derive(Clone, Debug)]
pub struct Variant {
    /// What people read.
    pub name: String,
    /// The recipe.
    pub config: Config,
}

impl Variant {
    /// A preset as it is.
    pub fn of(preset: Preset, profile: &Profile) -> Self {
        Self { name: preset.to_string(), config: preset.config(profile) }
    }

    /// B1 and B3 to B8, as far as the dataset allows.
    pub fn ladder(profile: &Profile) -> Vec<Self> {
        Preset::offered(profile)
            .filter(|preset| preset.model().rung().is_some())
            .map(|preset| Self::of(preset, profile))
            .collect()
    }

    /// This DECOMPL, and then each of the paper's ablations that changes it.
    pub fn ablations(self, profile: &Profile) -> Result<Vec<Self>> {
        ensure!(self.config.model == ModelKind::Decompl, "the ablations are of decompl, not {}", self.config.model);
        let mut variants = vec![self.clone()];
        for (name, setting) in ABLATIONS {
            let config = self.config.with_setting(setting).map_err(Error::msg)?;
            // Without teams there is no coordinate branch, and no side or play to predict.
            if config != self.config
                && (profile.team_size.is_some() || setting.starts_with("head.") && config.pixels().is_some())
            {
                variants.push(Self { name: name.into(), config });
            }
        }
        Ok(variants)
    }
}

/// What to train for a comparison.
#[derive(Clone, Debug)]
pub struct Study {
    /// The first is the one that the others are held against.
    pub variants: Vec<Variant>,
    /// Each is trained with the seeds from 0 to below this.
    pub seeds: u64,
    /// Whether they train on the validation clips too.
    pub with_val: bool,
    /// Cross-validate by video with this many folds, in place of the dataset's splits.
    pub folds: Option<usize>,
}

/// One run of a study.
#[derive(Clone, Debug)]
pub struct Trial {
    /// Its variant's name.
    pub variant: String,
    /// The name of the version that it learnt.
    pub version: String,
    /// Its seed.
    pub seed: u64,
    /// The run.
    pub run: Run,
}

impl Study {
    /// The videos that each fold holds out; or a single absence, for the dataset's own splits.
    fn held_out(&self, dataset: &Dataset) -> Result<Vec<Option<BTreeSet<u32>>>> {
        let Some(folds) = self.folds else {
            ensure!(dataset.has_clips_in(Split::Test), "this dataset has no test clips; cross-validate instead");
            return Ok(vec![None]);
        };
        let videos = dataset.videos().map(|clips| clips[0].id.video);
        let videos = Vec::from_iter(videos.filter(|&video| dataset.profile().split(video) != Split::None));
        ensure!(folds > 1 && videos.len() > 1, "cross-validation takes at least two folds and two videos");
        Ok(deal_videos(&videos, folds).into_iter().map(Some).collect())
    }

    /// Trains every run that `folder` does not hold yet. So a study that was stopped goes on where it
    /// was, and after a fix only the runs that would learn from that clip are trained again.
    pub fn run(
        &self,
        bench: Bench,
        versions: &[Version],
        folder: &Path,
        progress: &Arc<Progress>,
    ) -> Result<Vec<Trial>> {
        let (folds, mut trials) = (self.held_out(bench.dataset)?, Vec::<Trial>::new());
        self.variants.iter().try_for_each(|variant| variant.config.check()).map_err(Error::msg)?;
        let total = self.variants.len() * versions.len() * self.seeds as usize * folds.len();
        for Variant { name, config } in &self.variants {
            for (version, seed) in versions.iter().flat_map(|version| (0..self.seeds).map(move |seed| (version, seed)))
            {
                let (dataset, labels) = (&version.dataset, &version.name);
                let takes = Take::all(dataset, config, progress)?;
                for held_out in &folds {
                    progress.within(format!("Run {} of {total}", trials.len() + 1));
                    let request = Request {
                        config: config.clone(),
                        seed,
                        with_val: self.with_val,
                        labels: labels.clone(),
                        held_out: held_out.clone(),
                    };
                    let request = request.borrowing_from(&trials, dataset.profile())?;
                    let place = request.place_in(folder, dataset, &takes, version)?;
                    let run = match place.join(INFO).exists() {
                        true => {
                            Run::open(&place, dataset, &|_| true, bench.cache, |_| Ok(bench.compute.clone()), progress)?
                        }
                        false => {
                            // It may have been begun under another name for the same labels.
                            let request = Unfinished::find(&place)?.map_or(request, |earlier| earlier.plan.request);
                            bench.train(&place, request, version, &Monitor::sharing(progress))?
                        }
                    };
                    trials.push(Trial { variant: name.clone(), version: labels.clone(), seed, run });
                }
            }
        }
        Ok(trials)
    }
}

impl Request {
    /// This, with the backbone of an earlier trial of the same labels, seed and fold, if it would train that model first.
    fn borrowing_from(self, trials: &[Trial], profile: &Profile) -> Result<Self> {
        let lender = self.config.lender();
        let lends = |trial: &&Trial| {
            trial.run.info.request.as_ref().is_some_and(|theirs| {
                (Some(theirs.config.model), &trial.version, theirs.seed, &theirs.held_out)
                    == (lender, &self.labels, self.seed, &self.held_out)
            })
        };
        let Some(trial) = trials.iter().find(lends) else { return Ok(self) };
        Ok(Self { config: self.config.borrowing(&trial.run.folder.to_string_lossy(), profile)?, ..self })
    }

    /// A folder whose name stands for all that the run depends on.
    fn place_in(&self, folder: &Path, dataset: &Dataset, takes: &[Take], version: &Version) -> Result<PathBuf> {
        let mut hash = Sha256::new_with_prefix(serde_json::to_vec(&Self { labels: String::new(), ..self.clone() })?);
        for (take, state) in takes.iter().zip(version.labels.iter()) {
            if matches!(self.split(dataset.profile(), take.clip.video), Split::Train | Split::Val) {
                hash.update(&take.key);
                hash.update([state.usable_label().map_or(u8::MAX, |label| label.index() as u8)]);
                hash.update(Vec::from_iter(take.players().iter().map(|player| player.action.index() as u8)));
            }
        }
        let name = format!("{}-{}", self.config.model, hex::encode(&hash.finalize()[..6]));
        let stored = RunInfo::read(&folder.join(&name), dataset.profile());
        // A run that should be trained again is not reused.
        Ok(folder.join(if stored.is_ok_and(|info| info.describe_gpu_fault().is_some()) { name + "-2" } else { name }))
    }
}
