//! What is reported about models and labels: one run on one split, comparisons, audits, teamwork and releases.

mod audit;
mod compare;
mod course;
mod disagreement;
mod plots;
mod prompted;
mod release;
mod selftest;
mod table;
mod team;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;

pub use self::audit::Audit;
pub use self::compare::{Cell, Change, Comparison, Difference, Entrant, Estimate, Row, Score, TableFormat};
pub use self::course::{Course, Step, Turn};
pub use self::disagreement::{Differing, Disagreement};
pub use self::prompted::Prompted;
pub use self::release::write_release;
pub use self::selftest::SelfTestSummary;
pub use self::table::Table;
pub use self::team::{ClassAgreement, Pair, Person, Teamwork};
use crate::dataset::{Dataset, Label, Split};
use crate::metrics::{self, ClassScores, Predictions, Scores};
use crate::relabel::{CURRENT, ORIGINAL, Shown, Version, write_output};
use crate::svg::write_picture;
use crate::train::{Run, answers, predictions_csv};
use crate::words::count;

/// A run's scores on one split, against one version of the labels.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// What the run is called.
    pub run: String,
    /// The split.
    pub split: Split,
    /// The version's name.
    pub version: String,
    /// The version's fingerprint.
    pub fingerprint: String,
    /// The headline figures.
    #[serde(flatten)]
    pub scores: Scores,
    /// The share of clips whose likeliest label has the right side; none in a dataset without sides.
    pub side_accuracy: Option<f64>,
    /// The same for the play, whichever side.
    pub play_accuracy: Option<f64>,
    /// The share of annotated players whose action is predicted rightly; none if the model predicts no actions.
    pub action_accuracy: Option<f64>,
    /// How many players that is of.
    pub players: usize,
    /// In the profile's order.
    pub classes: Vec<ClassRow>,
    /// Counts of clips, by label and then by prediction.
    pub confusion: Vec<Vec<usize>>,
    /// Whether the run was trained or chosen on any of the videos that it is scored on.
    pub trained_on_these: bool,
    /// The fixes to these clips that were made with the run's own suggestion on screen.
    pub prompted: Prompted,
    /// Those made with the queue's, which has a model of its own behind it.
    pub prompted_by_queue: Prompted,
    /// What anyone who reads these figures should know.
    pub caveats: Vec<String>,
    /// Whether the predictions were decoded along the rally first.
    pub rally: bool,
    /// If they were, the figures from before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub without_rally: Option<Scores>,
    #[serde(skip)]
    cells: BTreeMap<(usize, usize), Vec<usize>>,
    #[serde(skip)]
    predictions: Predictions,
}

/// One label's line of the classification report.
#[derive(Clone, Debug, Serialize)]
pub struct ClassRow {
    /// The dataset's spelling.
    pub label: String,
    /// What people read.
    #[serde(skip)]
    pub name: String,
    /// Its figures.
    #[serde(flatten)]
    pub scores: ClassScores,
}

impl Report {
    /// `dataset` is the one that the run has predicted, and `decoded` predictions are scored in place of its own.
    /// None if the split has no clip with both a label and a prediction.
    pub fn new(
        dataset: &Dataset,
        run: &Run,
        decoded: Option<Predictions>,
        split: Split,
        version: &Version,
    ) -> Option<Self> {
        let (profile, answers) = (dataset.profile(), answers(dataset, &version.labels.usable(), split));
        let without_rally = decoded.as_ref().and_then(|_| metrics::scores(&run.predictions, &answers));
        let predictions = decoded.unwrap_or_else(|| run.predictions.clone());
        let (scores, labels) = (metrics::scores(&predictions, &answers)?, Vec::from_iter(profile.labels()));

        let mut cells = BTreeMap::<_, Vec<_>>::new();
        for &(clip, class) in &answers {
            predictions.best(clip).into_iter().for_each(|best| cells.entry((class, best)).or_default().push(clip));
        }
        let agreement = |is_alike: &dyn Fn(Label, Label) -> bool| {
            let alike = cells.iter().filter(|&(&(class, best), _)| is_alike(labels[class], labels[best]));
            profile.team_size.map(|_| alike.map(|(_, clips)| clips.len()).sum::<usize>() as f64 / scores.clips as f64)
        };
        let guessed = answers.iter().flat_map(|&(clip, _)| {
            run.actions[clip].iter().filter_map(move |(&player, &action)| {
                Some(dataset.clips()[clip].players.get(player)?.action.index() == action)
            })
        });
        let (players, right) =
            guessed.fold((0, 0), |(players, right), is_right| (players + 1, right + usize::from(is_right)));
        let row = |(&label, scores): (&Label, ClassScores)| ClassRow {
            label: profile.class(label).id.clone(),
            name: profile.class(label).name.clone(),
            scores,
        };
        let trained_on_these = run.has_seen_any(dataset, &answers);
        let flattery = trained_on_these
            .then(|| "the run was trained or chosen on these videos, so these scores flatter it".into());
        let [prompted, prompted_by_queue] = [&Shown::by_run(run.info.family()), Shown::BY_QUEUE]
            .map(|by| Prompted::new(by, dataset.clips_in(split), dataset, &version.labels, &predictions));
        let recast = version.dataset.recast_since(dataset).filter(|&clip| dataset.split(clip) == split).count();
        let other_boxes = (recast > 0)
            .then(|| format!("it predicted {} with other players than this version has", count(recast, "clip")));
        let swayed = [prompted.describe("its own"), prompted_by_queue.describe("the queue's")];
        Some(Self {
            prompted,
            prompted_by_queue,
            run: run.info.name.clone(),
            split,
            version: version.name.clone(),
            fingerprint: version.fingerprint.clone(),
            scores,
            side_accuracy: agreement(&|a, b| profile.class(a).side == profile.class(b).side),
            play_accuracy: agreement(&|a, b| profile.play(a) == profile.play(b)),
            action_accuracy: (players > 0).then(|| right as f64 / players as f64),
            players,
            classes: labels.iter().zip(metrics::by_class(&predictions, &answers)).map(row).collect(),
            confusion: (0..labels.len())
                .map(|class| (0..labels.len()).map(|best| cells.get(&(class, best)).map_or(0, Vec::len)).collect())
                .collect(),
            trained_on_these,
            caveats: flattery
                .into_iter()
                .chain(swayed.into_iter().flatten())
                .chain(other_boxes)
                .chain(run.caveats())
                .collect(),
            rally: without_rally.is_some(),
            without_rally,
            cells,
            predictions,
        })
    }

    /// The indices of the clips in a cell of the confusion matrix.
    pub fn clips_in(&self, class: usize, predicted: usize) -> &[usize] {
        self.cells.get(&(class, predicted)).map_or(&[], Vec::as_slice)
    }

    /// Which clips and labels its figures are about.
    pub fn scope(&self) -> String {
        let left_out = match self.scores.clips_without_prediction {
            0 => String::new(),
            clips => format!(" ({clips} more have no prediction)"),
        };
        let (clips, rally) = (
            count(self.scores.clips, &format!("{} clip", self.split)),
            if self.rally { ", decoded along the rally" } else { "" },
        );
        let labels = match self.version.to_lowercase().as_str() {
            built_in @ (CURRENT | ORIGINAL) => format!("the {built_in} labels"),
            _ => format!("the labels of version {}", self.version),
        };
        format!("{} on {clips}{left_out}, with {labels}{rally}", self.run)
    }

    /// The accuracies on parts of the label, by name.
    pub fn part_accuracies(&self) -> impl Iterator<Item = (&'static str, f64)> + use<> {
        let parts = [("Sides", self.side_accuracy), ("Plays", self.play_accuracy), ("Actions", self.action_accuracy)];
        parts.into_iter().filter_map(|(name, accuracy)| Some((name, accuracy?)))
    }

    /// As `eval --json` prints it.
    pub fn to_json(&self) -> Result<String> {
        Ok(serde_json::to_string_pretty(self)? + "\n")
    }

    /// Writes the JSON, each clip's probabilities, and the four plots as SVG and PNG.
    pub fn write(&self, dataset: &Dataset, folder: &Path) -> Result<()> {
        write_output(dataset, &folder.join("scores.json"), self.to_json()?.as_bytes())?;
        write_output(dataset, &folder.join("probabilities.csv"), &predictions_csv(&self.predictions, dataset)?)?;
        for (name, svg) in plots::all(self) {
            for ending in ["svg", "png"] {
                write_picture(dataset, &svg, &folder.join(format!("{name}.{ending}")))?;
            }
        }
        Ok(())
    }
}

/// A colour for each class: Okabe and Ito's, which stay apart in every kind of colour blindness, with grey for their black.
pub fn class_colour(class: usize) -> [u8; 3] {
    const COLOURS: [u32; 16] = [
        0x56B4E9, 0x0072B2, 0x009E73, 0x8C8C8C, 0xE69F00, 0xD55E00, 0xCC79A7, 0xC9BE2A, 0x7A5CD6, 0xC2185B, 0x8B5A2B,
        0x6B8E23, 0x00C2C7, 0xF48C8C, 0xB39DDB, 0x7FD08A,
    ];
    let [_, red, green, blue] = COLOURS[class % COLOURS.len()].to_be_bytes();
    [red, green, blue]
}
