//! How a run was made: the contents of its `run.json`.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Run;
use crate::dataset::{Profile, Split};
use crate::files::{Problem, check_whole, read_json};
use crate::model::{Pooling, Precision};
use crate::relabel::CURRENT;
use crate::train::recipe::{Config, Preset};
use crate::train::trainer::Unfinished;

pub const FORMAT_VERSION: u32 = 1;
pub const INFO: &str = "run.json";

/// What to train.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// The model and its recipe.
    pub config: Config,
    /// Fixes the first weights, the order of the clips and their augmentation.
    pub seed: u64,
    /// Train on the validation clips too, and keep the last epoch.
    pub with_val: bool,
    /// The version of the labels.
    pub labels: String,
    /// For one fold of a cross-validation, the videos that are its test split. It learns from all the others.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held_out: Option<BTreeSet<u32>>,
}

impl Request {
    /// A preset, on the current labels.
    pub fn new(preset: Preset, profile: &Profile) -> Self {
        Self { config: preset.config(profile), seed: 0, with_val: false, labels: CURRENT.into(), held_out: None }
    }

    /// What it uses a video for.
    pub fn split(&self, profile: &Profile, video: u32) -> Split {
        match (profile.split(video), &self.held_out) {
            (Split::None, _) => Split::None,
            (_, Some(held_out)) if held_out.contains(&video) => Split::Test,
            (_, Some(_)) => Split::Train,
            (Split::Val, None) if self.with_val => Split::Train,
            (split, None) => split,
        }
    }

    /// Where it differs from another, as its own `name: value`.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let own = [
            (self.seed != other.seed).then(|| format!("seed: {}", self.seed)),
            (self.with_val != other.with_val).then(|| format!("with validation: {}", self.with_val)),
            (self.labels != other.labels).then(|| format!("labels: {}", self.labels)),
            (self.held_out != other.held_out).then(|| "held-out videos".into()),
        ];
        own.into_iter().flatten().chain(self.config.differences(&other.config)).collect()
    }
}

/// How a run was made.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunInfo {
    pub(in crate::train) format_version: u32,
    /// Random.
    pub id: String,
    /// If it is another run retrained, the id of the one that was trained afresh.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retrained_from: Option<String>,
    /// When training ended.
    pub finished: Timestamp,
    /// What was asked for. An outside model has none.
    pub request: Option<Request>,
    /// The fingerprint of the label version.
    pub labels_fingerprint: String,
    /// The dataset's profile.
    pub profile: String,
    /// The order of the model's outputs.
    pub classes: Vec<String>,
    /// The videos that it learnt from.
    pub trained_videos: BTreeSet<u32>,
    /// The videos that its epoch was chosen on.
    pub validation_videos: BTreeSet<u32>,
    /// How many clips it learnt from.
    pub trained_clips: usize,
    /// The epoch whose weights were kept, from 1.
    pub kept_epoch: usize,
    /// Where it was trained.
    pub device: String,
    /// That of its backbone on that device. Runs of the first release have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub precision: Option<Precision>,
    /// Whether it is a PyTorch checkpoint or an outside model. All else here is then what such a one usually has.
    #[serde(skip)]
    pub is_imported: bool,
    /// What to call it: the name of its folder or file.
    #[serde(skip)]
    pub name: String,
}

impl RunInfo {
    /// Of a run's folder or a PyTorch checkpoint, for use on a dataset of this profile.
    pub fn read(path: &Path, profile: &Profile) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format_version: u32,
        }
        let (file, name) = (path.join(INFO), path.display());
        ensure!(!Run::is_outside(path), "{name} has only a model's predictions, and this needs the model");
        if path.is_file() {
            return Self::of_checkpoint(path, profile);
        }
        if let Some(unfinished) = Unfinished::find(path)? {
            bail!("{name} was stopped after epoch {}; train into it again to finish it", unfinished.epochs_done());
        }
        check_whole(path)?;
        ensure!(path.exists(), "there is no run or checkpoint {name}");
        ensure!(file.is_file(), "{name} is not a run: it has no {INFO}");
        let Versioned { format_version } = read_json(&file)?;
        ensure!(format_version <= FORMAT_VERSION, "a newer Sideout made {name}; upgrade to open it");
        let info: Self = read_json(&file)?;
        info.request()?.config.check().map_err(|message| Problem::new(&file, message))?;
        ensure!(
            info.profile == profile.name && info.classes == class_ids(profile),
            "{name} was trained on other classes than this dataset's"
        );
        Ok(Self { name: name_of(path), ..info })
    }

    /// All that a file's name and age say.
    pub(super) fn imported(file: &Path, profile: &Profile) -> Result<Self> {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let finished = Timestamp::try_from(file.metadata()?.modified()?)?;
        Ok(Self {
            format_version: FORMAT_VERSION,
            id: format!("{name}@{}", finished.as_millisecond()),
            retrained_from: None,
            name: name.into(),
            finished,
            trained_videos: BTreeSet::new(),
            validation_videos: BTreeSet::new(),
            request: None,
            labels_fingerprint: String::new(),
            profile: profile.name.clone(),
            classes: class_ids(profile),
            trained_clips: 0,
            kept_epoch: 0,
            device: String::new(),
            precision: None,
            is_imported: true,
        })
    }

    /// What was asked for, unless it is an outside model.
    pub fn request(&self) -> Result<&Request> {
        self.request
            .as_ref()
            .with_context(|| format!("{} has only a model's predictions, and this needs the model", self.name))
    }

    /// What was asked for, if it was trained here and so can go on learning.
    pub fn retrainable(&self) -> Result<&Request> {
        ensure!(!self.is_imported, "{} was not trained by Sideout, so it cannot be retrained", self.name);
        self.request()
    }

    /// The warning for a run that the first release trained on a GPU, where it updated batch norms' running
    /// statistics once an epoch instead of once a step.
    pub fn describe_gpu_fault(&self) -> Option<String> {
        let is_affected = !self.is_imported && self.precision.is_none() && self.device != "CPU";
        is_affected.then(|| {
            format!(
                "{} was trained on {} by a release of Sideout whose GPU training was faulty; train it again",
                self.name, self.device
            )
        })
    }

    /// What kind of model it is, in a word or two.
    pub fn kind(&self) -> String {
        self.request.as_ref().map_or("outside model".into(), |request| request.config.model.to_string())
    }

    /// The id that it shares with the run that it was retrained from, and with all others that were.
    pub fn family(&self) -> &str {
        self.retrained_from.as_ref().unwrap_or(&self.id)
    }

    /// Why it has no attention to show, if it has none.
    pub fn why_no_attention(&self) -> Option<&'static str> {
        let Some(Request { config, .. }) = &self.request else {
            return Some("This model has no attention to show: only its predictions were imported.");
        };
        match config.head.map(|head| head.pooling).or(config.model.rung().map(|_| Pooling::Max))? {
            Pooling::Softmax => None,
            Pooling::Sum => {
                Some("This checkpoint has no attention to show: the authors' code gives every player the weight 1.")
            }
            Pooling::Max | Pooling::Mean => {
                Some("This run has no attention to show: it pools the players without weights.")
            }
        }
    }
}

pub fn new_id() -> String {
    format!("{:08x}", rand::random::<u32>())
}

pub fn this_second() -> Result<Timestamp> {
    Ok(Timestamp::from_second(Timestamp::now().as_second())?)
}

pub fn name_of(folder: &Path) -> String {
    dunce::canonicalize(folder).as_deref().unwrap_or(folder).file_name().unwrap_or_default().to_string_lossy().into()
}

pub fn class_ids(profile: &Profile) -> Vec<String> {
    profile.labels().map(|label| profile.class(label).id.clone()).collect()
}
