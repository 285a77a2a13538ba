//! What the fixes bought: models, by the labels that they learnt, against the labels that they are marked with.

mod caveats;
mod entrants;
mod tables;

use serde::Serialize;

pub use self::entrants::Entrant;
pub use self::tables::TableFormat;
use crate::dataset::{Dataset, Split};
use crate::metrics::{Resampler, paired_p_value};
use crate::relabel::Version;
use crate::words::count;

/// With fewer, a resampled interval is too narrow to trust.
const ENOUGH_VIDEOS: usize = 10;
const FEW_VIDEOS: &str = "So few videos say little of how much a score varies. Cross-validation uses them all.";
const HAS_SEEN: &str = "* Trained or chosen on videos that it is scored on, which flatters it.";

/// An accuracy, or the difference of two.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    /// The mean over the seeds.
    pub value: f64,
    /// From resampling the videos; none if there is only one.
    pub interval: Option<[f64; 2]>,
}

/// One row's accuracy against one version.
#[derive(Clone, Debug)]
pub struct Score {
    /// The figure.
    pub estimate: Estimate,
    /// The worst and the best of the seeds.
    pub spread: [f64; 2],
    /// How many clips are right in each video, as a mean over the seeds.
    by_video: Vec<f64>,
}

/// One model, trained on one version of the labels.
#[derive(Clone, Debug)]
pub struct Row {
    /// The model's name.
    pub model: String,
    /// Empty if that is not known.
    pub trained_on: String,
    /// How many runs, or sets of folds, it stands for.
    pub seeds: usize,
    /// Whether any of them, or its backbone, was trained or chosen on videos that it is scored on.
    pub has_seen: bool,
    /// By version.
    pub scores: Vec<Score>,
}

/// What differs between two scores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Change {
    /// The labels that the same predictions are marked against.
    Rescoring,
    /// The labels that the model learnt.
    Retraining,
    /// Both of those.
    Both,
    /// The model.
    Model,
}

/// A place in the table: a row, and a version.
pub type Cell = (usize, usize);

/// One score less another.
#[derive(Clone, Debug)]
pub struct Difference {
    /// What sets them apart.
    pub change: Change,
    /// The score that is subtracted.
    pub from: Cell,
    /// The one that it is subtracted from.
    pub to: Cell,
    /// The figure.
    pub estimate: Estimate,
    /// Of a paired test by video.
    pub p_value: f64,
}

/// Accuracies and their differences, all on the same clips.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The names of the versions that scores are marked against.
    pub versions: Vec<String>,
    /// In the entrants' order.
    pub rows: Vec<Row>,
    /// Those worth asking about.
    pub differences: Vec<Difference>,
    /// How many clips have a label in every version and a prediction from every run.
    pub clips: usize,
    /// How many more are excluded in some version.
    pub excluded: usize,
    /// How many more lack some run's prediction.
    pub unpredicted: usize,
    /// Which clips and labels it is about, and what its figures mean.
    pub notes: Vec<String>,
    /// What flatters or weakens them.
    pub caveats: Vec<String>,
}

impl Comparison {
    /// On a split or, with none, on every clip that is in one. None if that leaves no clip to compare on.
    pub fn new(dataset: &Dataset, entrants: &[Entrant], versions: &[Version], split: Option<Split>) -> Option<Self> {
        let in_scope = (0..dataset.clips().len())
            .filter(|&clip| split.map_or(dataset.split(clip) != Split::None, |split| dataset.split(clip) == split));
        let (labelled, excluded): (Vec<_>, Vec<_>) =
            in_scope.partition(|&clip| versions.iter().all(|version| version.labels[clip].usable_label().is_some()));
        let (clips, unpredicted): (Vec<_>, Vec<_>) =
            labelled.into_iter().partition(|&clip| entrants.iter().all(|entrant| entrant.predicts(dataset, clip)));
        let videos =
            Vec::from_iter(clips.chunk_by(|&a, &b| dataset.clips()[a].id.video == dataset.clips()[b].id.video));
        if entrants.is_empty() || videos.is_empty() {
            return None;
        }
        let resampler = Resampler::new(&Vec::from_iter(videos.iter().map(|video| video.len())));
        let estimate = |by_video: &[f64]| Estimate {
            value: by_video.iter().sum::<f64>() / clips.len() as f64,
            interval: resampler.interval(by_video),
        };

        let score = |entrant: &Entrant, version: &Version| {
            let by_seed = Vec::from_iter(entrant.seeds.iter().map(|folds| {
                let is_right =
                    |&&clip: &&usize| Entrant::is_right(folds, dataset, (clip, version.labels[clip].label.index()));
                Vec::from_iter(videos.iter().map(|video| video.iter().filter(is_right).count() as f64))
            }));
            let accuracies = by_seed.iter().map(|by_video| by_video.iter().sum::<f64>() / clips.len() as f64);
            let by_video = Vec::from_iter(
                (0..videos.len())
                    .map(|video| by_seed.iter().map(|seed| seed[video]).sum::<f64>() / by_seed.len() as f64),
            );
            Score {
                estimate: estimate(&by_video),
                spread: [accuracies.clone().fold(1.0, f64::min), accuracies.fold(0.0, f64::max)],
                by_video,
            }
        };
        let rows = Vec::from_iter(entrants.iter().map(|entrant| Row {
            model: entrant.model.clone(),
            trained_on: entrant.trained_on.clone(),
            seeds: entrant.seeds.len(),
            has_seen: videos.iter().any(|video| entrant.has_seen(dataset, video[0])),
            scores: versions.iter().map(|version| score(entrant, version)).collect(),
        }));
        let names = Vec::from_iter(versions.iter().map(|version| version.name.clone()));
        let difference = |(change, from, to): (Change, Cell, Cell)| {
            let [before, after] = [from, to].map(|(row, version)| &rows[row].scores[version].by_video);
            let by_video = Vec::from_iter(after.iter().zip(before).map(|(after, before)| after - before));
            Difference { change, from, to, estimate: estimate(&by_video), p_value: paired_p_value(&by_video) }
        };

        let noun = split.map_or("clip".into(), |split| format!("{split} clip"));
        let folds = match split {
            Some(_) => String::new(),
            None => format!(", cross-validated by video in {}", count(entrants[0].seeds[0].len(), "fold")),
        };
        let left_out =
            [(excluded.len(), "excluded in some version"), (unpredicted.len(), "without some run's prediction")];
        let left_out = left_out
            .iter()
            .filter(|(clips, _)| *clips > 0)
            .map(|(clips, why)| format!(" Left out as {why}: {}.", count(*clips, "clip")));
        let labels = Vec::from_iter(versions.iter().map(|version| format!("{} {}", version.name, version.fingerprint)))
            .join(", ");
        let intervals = if videos.len() > 1 {
            "In brackets is a 95% interval from resampling the videos"
        } else {
            "One video gives no interval"
        };
        let notes = vec![
            format!(
                "Accuracy in % on the same {} of {}{folds}.{}",
                count(clips.len(), &noun),
                count(videos.len(), "video"),
                String::from_iter(left_out)
            ),
            format!("{intervals}, and p is from a paired test by video. Labels: {labels}."),
        ];
        let caveats = [
            rows.iter().any(|row| row.has_seen).then_some(HAS_SEEN),
            (split.is_some() && videos.len() < ENOUGH_VIDEOS).then_some(FEW_VIDEOS),
        ];
        let caveats = caveats.into_iter().flatten().map(String::from);
        let caveats = caveats.chain(caveats::all(dataset, entrants, versions, &clips)).collect();
        Some(Self {
            differences: pairs(&rows, &names).into_iter().map(difference).collect(),
            versions: names,
            rows,
            clips: clips.len(),
            excluded: excluded.len(),
            unpredicted: unpredicted.len(),
            notes,
            caveats,
        })
    }
}

/// Each version is held against the first, each later training of a model against its first, and each model against the first.
fn pairs(rows: &[Row], versions: &[String]) -> Vec<(Change, Cell, Cell)> {
    let own_version = |row: usize| versions.iter().position(|name| *name == rows[row].trained_on);
    let mut pairs = Vec::new();
    for (row, Row { model, trained_on, .. }) in rows.iter().enumerate() {
        pairs.extend((1..versions.len()).map(|version| (Change::Rescoring, (row, 0), (row, version))));
        if let Some(first) = rows[..row].iter().position(|other| other.model == *model) {
            pairs.extend((0..versions.len()).map(|version| (Change::Retraining, (first, version), (row, version))));
            pairs.extend(
                own_version(first).zip(own_version(row)).map(|(from, to)| (Change::Both, (first, from), (row, to))),
            );
        }
        if *model != rows[0].model {
            let rival = rows.iter().position(|other| other.model == rows[0].model && other.trained_on == *trained_on);
            let version = own_version(row).filter(|_| rival.is_some()).unwrap_or(versions.len() - 1);
            pairs.push((Change::Model, (rival.unwrap_or(0), version), (row, version)));
        }
    }
    pairs.sort_by_key(|&(change, ..)| change as u8);
    pairs
}
