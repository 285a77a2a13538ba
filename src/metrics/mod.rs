//! Scores from predictions and labels: plain functions.

mod agreement;
mod doubt;
mod predicted;

use std::sync::Arc;

use serde::Serialize;

pub use self::agreement::{cohens_kappa, krippendorffs_alpha};
pub use self::doubt::{Resampler, paired_p_value, wilson_interval};
pub use self::predicted::{Predicted, SEEN};
use crate::words::percent;

/// A model's probability for each class of each clip. A model on pixels has none for a clip without frames.
#[derive(Clone, Debug, PartialEq)]
pub struct Predictions {
    classes: usize,
    /// Rows laid end to end, with zeros for a clip that has none.
    values: Arc<[f32]>,
    /// By clip.
    bests: Arc<[Option<u8>]>,
}

impl Predictions {
    /// From rows of `classes` probabilities, laid end to end.
    pub fn new(classes: usize, probabilities: Vec<f32>) -> Self {
        Self::of_rows(classes, probabilities.chunks(classes).map(|row| Some(row.to_vec())))
    }

    /// From each clip's row, if it has one.
    pub fn of_rows(classes: usize, rows: impl IntoIterator<Item = Option<Vec<f32>>>) -> Self {
        let (mut values, mut bests) = (Vec::new(), Vec::new());
        for row in rows {
            bests.push(row.as_deref().map(|row| likeliest(row) as u8));
            values.extend(row.unwrap_or_else(|| vec![0.0; classes]));
            assert_eq!(values.len(), bests.len() * classes, "predictions come in whole rows");
        }
        Self { classes, values: values.into(), bests: bests.into() }
    }

    /// How many probabilities each clip has.
    pub fn classes(&self) -> usize {
        self.classes
    }

    /// One clip's probabilities.
    pub fn row(&self, clip: usize) -> Option<&[f32]> {
        self.bests[clip].map(|_| &self.values[clip * self.classes..][..self.classes])
    }

    /// Every clip's probabilities.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Option<&[f32]>> {
        (0..self.bests.len()).map(|clip| self.row(clip))
    }

    /// The likeliest class of a clip.
    pub fn best(&self, clip: usize) -> Option<usize> {
        self.bests[clip].map(usize::from)
    }

    /// How many of the answers' clips have no prediction, and so are left out of every score.
    pub fn left_out(&self, answers: &[Answer]) -> usize {
        answers.iter().filter(|&&(clip, _)| self.bests[clip].is_none()).count()
    }
}

/// The place of the greatest probability; the first, if several tie.
pub fn likeliest(row: &[f32]) -> usize {
    (0..row.len()).fold(0, |best, class| if row[class] > row[best] { class } else { best })
}

/// A clip to score, and its right class.
pub type Answer = (usize, usize);

/// The headline figures, as fractions.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Scores {
    /// How many clips were scored.
    pub clips: usize,
    /// How many more were left out, as the model has no prediction for them.
    pub clips_without_prediction: usize,
    /// The share of clips whose likeliest class is right.
    pub accuracy: f64,
    /// Recall, averaged over the classes that have clips.
    pub mean_class_accuracy: f64,
    /// F1, averaged over the classes that have clips or were predicted.
    pub macro_f1: f64,
    /// Average precision, averaged over the classes that have clips.
    pub map: f64,
    /// The mean cross-entropy, with no class weights and no smoothing.
    pub loss: f64,
}

impl Scores {
    /// Each figure's name, and its value as people read it.
    pub fn headlines(self) -> [(&'static str, String); 5] {
        [
            ("Accuracy", percent(self.accuracy)),
            ("Mean class accuracy", percent(self.mean_class_accuracy)),
            ("Macro F1", percent(self.macro_f1)),
            ("mAP", percent(self.map)),
            ("Loss", format!("{:.3}", self.loss)),
        ]
    }
}

/// One class's figures. Each is absent where it would be 0 divided by 0.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ClassScores {
    /// How many clips have this class.
    pub clips: usize,
    /// The share of those predicted as it that have it.
    pub precision: Option<f64>,
    /// The share of its clips that are predicted as it.
    pub recall: Option<f64>,
    /// Their harmonic mean.
    pub f1: Option<f64>,
    /// Average precision.
    pub ap: Option<f64>,
    /// Recall and precision at each threshold on its probability, from the highest down.
    #[serde(skip)]
    pub curve: Vec<[f64; 2]>,
}

impl ClassScores {
    /// Precision, recall, F1 and AP.
    pub fn figures(&self) -> [Option<f64>; 4] {
        [self.precision, self.recall, self.f1, self.ap]
    }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (count, sum) = values.fold((0_u32, 0.0), |(count, sum), value| (count + 1, sum + value));
    (count > 0).then(|| sum / f64::from(count))
}

/// The share of answers that the predictions get right; none if there are no answers.
pub fn accuracy(predictions: &Predictions, answers: &[Answer]) -> Option<f64> {
    mean(answers.iter().filter_map(|&(clip, class)| Some(f64::from(predictions.best(clip)? == class))))
}

/// Each class's figures, on the answers that have a prediction.
pub fn by_class(predictions: &Predictions, answers: &[Answer]) -> Vec<ClassScores> {
    let rows = Vec::from_iter(
        answers.iter().filter_map(|&(clip, class)| Some((predictions.row(clip)?, predictions.best(clip)?, class))),
    );
    let ratio = |part: usize, whole: usize| (whole > 0).then(|| part as f64 / whole as f64);
    let class = |class: usize| {
        let count = |holds: &dyn Fn(usize, usize) -> bool| {
            rows.iter().filter(|&&(_, best, answer)| holds(best, answer)).count()
        };
        let (clips, predicted) = (count(&|_, answer| answer == class), count(&|best, _| best == class));
        let hits = count(&|best, answer| best == class && answer == class);
        let curve = precision_curve(rows.iter().map(|&(row, _, answer)| (row[class], answer == class)).collect());
        ClassScores {
            clips,
            precision: ratio(hits, predicted),
            recall: ratio(hits, clips),
            f1: ratio(2 * hits, clips + predicted),
            ap: area(&curve),
            curve,
        }
    };
    (0..predictions.classes).map(class).collect()
}

/// The headline scores; none if no answer has a prediction. They follow scikit-learn's definitions.
pub fn scores(predictions: &Predictions, answers: &[Answer]) -> Option<Scores> {
    let classes = by_class(predictions, answers);
    let over_classes = |figure: fn(&ClassScores) -> Option<f64>| mean(classes.iter().filter_map(figure));
    let surprises = answers
        .iter()
        .filter_map(|&(clip, class)| Some(-f64::from(predictions.row(clip)?[class].max(f32::EPSILON)).ln()));
    Some(Scores {
        clips: classes.iter().map(|class| class.clips).sum(),
        clips_without_prediction: predictions.left_out(answers),
        accuracy: accuracy(predictions, answers)?,
        mean_class_accuracy: over_classes(|class| class.recall)?,
        macro_f1: over_classes(|class| class.f1)?,
        map: over_classes(|class| class.ap)?,
        loss: mean(surprises)?,
    })
}

/// Average precision of `(score, is positive)` pairs; none if nothing is positive.
pub fn average_precision(ranked: Vec<(f32, bool)>) -> Option<f64> {
    area(&precision_curve(ranked))
}

/// Recall and precision, with tied scores taken together. It starts at no recall, and is empty if nothing is positive.
fn precision_curve(mut ranked: Vec<(f32, bool)>) -> Vec<[f64; 2]> {
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let positives = |pairs: &[(f32, bool)]| pairs.iter().filter(|(_, positive)| *positive).count() as f64;
    let (all, mut seen, mut hits) = (positives(&ranked), 0.0, 0.0);
    let points = ranked.chunk_by(|a, b| a.0 == b.0).map(|tied| {
        (seen, hits) = (seen + tied.len() as f64, hits + positives(tied));
        [hits / all, hits / seen]
    });
    [[0.0, 1.0]].into_iter().chain(points).filter(|_| all > 0.0).collect()
}

fn area(curve: &[[f64; 2]]) -> Option<f64> {
    (!curve.is_empty()).then(|| curve.windows(2).map(|pair| (pair[1][0] - pair[0][0]) * pair[1][1]).sum())
}
