//! A run: a trained model in a folder, with how it was made and what it predicts.

mod checkpoint;
mod info;
mod outside;
mod predictions;
mod predictor;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

pub use self::info::{FORMAT_VERSION, INFO, Request, RunInfo, class_ids, name_of, new_id, this_second};
use self::predictions::read_rows;
pub use self::predictions::{predictions_csv, read_predictions};
pub use self::predictor::Predictor;
use super::device::Compute;
use super::input::Take;
use super::network::Guess;
use super::recipe::{Config, Keep};
use super::trainer::{History, write_events};
use crate::dataset::{ClipId, Dataset, Label, Profile, Split};
use crate::files::{read_json, write_folder, write_whole};
use crate::metrics::{Answer, Predictions};
use crate::progress::Progress;
use crate::words::percent;

const HISTORY: &str = "history.json";
const PREDICTIONS: &str = "predictions.csv";
const CLIPS: &str = "clips.json";

/// A clip's label, and the stamp of its players.
pub type Taught = (Label, u32);

/// A run, with its predictions for one dataset.
#[derive(Clone, Debug)]
pub struct Run {
    /// Where it is stored; for a PyTorch checkpoint or an outside model, that file.
    pub folder: PathBuf,
    /// How it was made.
    pub info: RunInfo,
    /// How training went.
    pub history: History,
    /// For every clip of the dataset, by index.
    pub predictions: Predictions,
    /// For every clip, the index of each player's likeliest action, by their number.
    pub actions: Arc<[BTreeMap<usize, usize>]>,
    /// For every clip, the label that it learnt with the stamp of the players then, if it learnt one.
    pub(super) learnt: Vec<Option<Taught>>,
    pub(super) shortfalls: Vec<String>,
}

/// What a run keeps about a clip, besides its probabilities.
#[derive(Serialize, Deserialize)]
struct Stored {
    /// Identifies all that the model read.
    inputs: String,
    /// Identifies the annotated boxes, which is all that can be checked where the frames are absent.
    boxes: String,
    actions: BTreeMap<usize, usize>,
    /// The index of the label that it learnt.
    learnt: Option<usize>,
    /// The stamp of the players that it learnt it from.
    #[serde(default)]
    players: u32,
}

impl Run {
    pub(super) fn new(
        folder: &Path,
        info: RunInfo,
        history: History,
        guesses: Vec<Option<Guess>>,
        takes: &[Take],
    ) -> Result<Self> {
        // A stored prediction makes up for frames that are absent here.
        let short = takes.iter().zip(&guesses).filter(|(take, guess)| guess.is_none() || !take.shots.is_empty());
        let shortfalls = Take::shortfalls(&Vec::from_iter(short.map(|(take, _)| take.clone())));
        let (rows, actions): (Vec<_>, Vec<_>) = guesses
            .into_iter()
            .map(|guess| guess.map(|guess| (Some(guess.probabilities), guess.actions)).unwrap_or_default())
            .unzip();
        let predictions = Predictions::of_rows(info.classes.len(), rows);
        Ok(Self { history, actions: actions.into(), ..Self::of_predictions(folder, info, predictions, shortfalls)? })
    }

    fn of_predictions(path: &Path, info: RunInfo, predictions: Predictions, shortfalls: Vec<String>) -> Result<Self> {
        let (clips, folder) = (predictions.rows().len(), std::path::absolute(path)?);
        let (actions, learnt) = (vec![BTreeMap::new(); clips].into(), vec![None; clips]);
        Ok(Self { folder, info, history: History::default(), predictions, actions, learnt, shortfalls })
    }

    /// The same, having learnt these labels of its training clips.
    pub(super) fn having_learnt(mut self, dataset: &Dataset, labels: &[Option<Label>]) -> Self {
        self.learnt = (0..labels.len())
            .map(|clip| Self::taught(dataset, labels, clip).filter(|_| self.learns_from(dataset, clip)))
            .collect();
        self
    }

    /// What training on a clip would teach.
    pub fn taught(dataset: &Dataset, labels: &[Option<Label>], clip: usize) -> Option<Taught> {
        Some((labels[clip]?, dataset.clips()[clip].players_stamp(dataset.profile())))
    }

    fn learns_from(&self, dataset: &Dataset, clip: usize) -> bool {
        let video = dataset.clips()[clip].id.video;
        !self.info.is_imported
            && self.info.request.as_ref().is_some_and(|request| request.split(dataset.profile(), video) == Split::Train)
    }

    /// The training clips whose label or players are not those that it learnt. A run from elsewhere has none.
    pub fn fixes_since(&self, dataset: &Dataset, labels: &[Option<Label>]) -> Vec<usize> {
        let training = dataset.video_ranges().filter(|clips| self.learns_from(dataset, clips.start)).flatten();
        training.filter(|&clip| Self::taught(dataset, labels, clip) != self.learnt[clip]).collect()
    }

    pub(super) fn save(&self, predictor: &Predictor, dataset: &Dataset, takes: &[Take]) -> Result<()> {
        let clips = takes.iter().zip(Take::key_frames(dataset)).zip(self.actions.iter().zip(&self.learnt));
        let stored = clips.map(|((take, annotated), (actions, learnt))| {
            let (learnt, players) = (learnt.map(|(label, _)| label.index()), learnt.map_or(0, |(_, stamp)| stamp));
            let (inputs, boxes) = (take.key.clone(), annotated.key);
            (take.clip, Stored { inputs, boxes, actions: actions.clone(), learnt, players })
        });
        write_folder(&self.folder, |staging| {
            predictor.save(staging)?;
            write_whole(&staging.join(PREDICTIONS), &predictions_csv(&self.predictions, dataset)?)?;
            write_whole(&staging.join(CLIPS), &serde_json::to_vec(&BTreeMap::from_iter(stored))?)?;
            write_whole(&staging.join(HISTORY), &serde_json::to_vec(&self.history)?)?;
            Ok(write_whole(&staging.join(INFO), &serde_json::to_vec_pretty(&self.info)?)?)
        })?;
        // In place, as TensorBoard may be following the file.
        Ok(write_events(&self.folder, &self.history)?)
    }

    /// Opens a run, a PyTorch checkpoint or an outside model's CSV, for use on any dataset of its profile. A clip's stored
    /// prediction serves unless its boxes or frames differ here; for the rest, the model is run, on the device that `compute` picks for its recipe.
    /// It is not run for clips that are not `wanted`, by index, which may then have no prediction.
    pub fn open(
        path: &Path,
        dataset: &Dataset,
        wanted: &dyn Fn(usize) -> bool,
        cache: &Path,
        compute: impl FnOnce(&Config) -> Result<Compute>,
        progress: &Progress,
    ) -> Result<Self> {
        if Self::is_outside(path) {
            return Self::open_outside(path, dataset);
        }
        let info = RunInfo::read(path, dataset.profile())?;
        let mut takes = Take::all(dataset, &info.request()?.config, progress)?;
        let mut stored: BTreeMap<ClipId, Stored> = read_json(&path.join(CLIPS)).unwrap_or_default();
        let learnt = Vec::from_iter(takes.iter().map(|take| {
            let stored = stored.get(&take.clip)?;
            Some((dataset.profile().labels().nth(stored.learnt?)?, stored.players))
        }));
        let mut rows = read_rows(&path.join(PREDICTIONS), info.classes.len());
        let mut guesses = Vec::from_iter(takes.iter().zip(dataset.clips()).map(|(take, clip)| {
            let Stored { inputs, boxes, actions, .. } = stored.remove(&take.clip)?;
            let holds =
                if take.shots.is_empty() { boxes == Take::of_key_frame(dataset, clip).key } else { inputs == take.key };
            Some(Guess { probabilities: rows.remove(&take.clip).filter(|_| holds)?, actions, embedding: Vec::new() })
        }));

        let missing = Vec::from_iter(
            (0..takes.len()).filter(|&clip| wanted(clip) && guesses[clip].is_none() && !takes[clip].shots.is_empty()),
        );
        if !missing.is_empty() {
            let mut unread = Vec::from_iter(missing.iter().map(|&clip| takes[clip].clone()));
            let mut predictor = Predictor::load(path, &info, dataset.profile(), cache)?;
            let fresh = predictor.predict(dataset, &mut unread, &compute(&info.request()?.config)?, progress)?;
            for ((clip, take), guess) in missing.into_iter().zip(unread).zip(fresh) {
                (takes[clip], guesses[clip]) = (take, guess);
            }
        }
        ensure!(guesses.iter().any(Option::is_some), "{} reads pixels, and these clips have no frames", path.display());
        let history = if info.is_imported { History::default() } else { read_json(&path.join(HISTORY))? };
        Ok(Self { learnt, ..Self::new(path, info, history, guesses, &takes)? })
    }

    /// Which epoch's weights these are, and why.
    pub fn describe_kept_epoch(&self) -> String {
        let Some(request) = &self.info.request else { return String::new() };
        let stages = request.config.stages();
        let upto = self.history.epochs.get(..self.info.kept_epoch).unwrap_or_default();
        let Some((kept, stage)) = upto.last().zip(stages.last()) else { return "Kept no epoch".into() };
        let number = upto.iter().filter(|epoch| epoch.stage == kept.stage).count();
        let place = if stages.len() > 1 {
            format!("epoch {number} of stage {}", kept.stage)
        } else {
            format!("epoch {number}")
        };
        match (stage.keep, kept.val_accuracy.zip(kept.val_macro_f1)) {
            (Keep::BestAccuracy, Some((accuracy, _))) => {
                format!("Kept {place}, the best on validation ({})", percent(accuracy))
            }
            (Keep::BestF1, Some((_, f1))) => format!("Kept {place}, the best on validation (macro F1 {})", percent(f1)),
            (Keep::Last, _) => "Kept the last epoch".into(),
            _ if request.with_val => "Kept the last epoch, as the validation clips were trained on".into(),
            _ => "Kept the last epoch, as there are no validation clips".into(),
        }
    }

    /// What anyone who reads its scores on this dataset should know.
    pub fn caveats(&self) -> Vec<String> {
        self.info.caveat().into_iter().chain(self.info.describe_gpu_fault()).chain(self.shortfalls.clone()).collect()
    }

    /// Its likeliest label for a clip, and how likely that is.
    pub fn says(&self, clip: usize, profile: &Profile) -> Option<(Label, f32)> {
        let (row, best) = self.predictions.row(clip).zip(self.predictions.best(clip))?;
        Some((profile.labels().nth(best)?, row[best]))
    }

    /// Whether it has seen the video of any of these clips that it predicts.
    pub fn has_seen_any(&self, dataset: &Dataset, answers: &[Answer]) -> bool {
        let video = |&(clip, _): &Answer| dataset.clips()[clip].id.video;
        let mut seen =
            answers.chunk_by(|a, b| video(a) == video(b)).filter(|answers| self.has_seen(video(&answers[0])));
        seen.any(|answers| self.predictions.left_out(answers) < answers.len())
    }

    /// Whether this video's labels shaped the run, so that its predictions there prove little.
    pub fn has_seen(&self, video: u32) -> bool {
        self.info.trained_videos.contains(&video) || self.info.validation_videos.contains(&video)
    }
}
