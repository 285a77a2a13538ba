//! A run's score along the history of fixes, and the clips that the fixes turned.

use anyhow::Result;
use jiff::Timestamp;

use crate::dataset::{Dataset, Label, Split};
use crate::metrics::Predictions;
use crate::relabel::Journal;
use crate::sheet::{as_text_cell, csv_with};

/// What a fix made of a prediction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Turn {
    /// It counts as right, and did not.
    Right,
    /// It counts as wrong, and did not.
    Wrong,
    /// It no longer counts.
    Excluded,
}

/// An action that changed the label of a scored clip.
#[derive(Clone, Debug)]
pub struct Step {
    /// When, by its annotator's clock.
    pub time: Timestamp,
    /// Its annotator.
    pub by: String,
    /// What it was, in words.
    pub action: String,
    /// The accuracy after it; none if it left no clip to score.
    pub accuracy: Option<f64>,
    /// The clips that it turned, by index.
    pub turned: Vec<(usize, Turn)>,
}

/// The same predictions, marked against the labels after each action in turn.
#[derive(Clone, Debug)]
pub struct Course {
    /// The accuracy on the original labels.
    pub start: Option<f64>,
    /// Oldest first.
    pub steps: Vec<Step>,
    /// The clips that count otherwise now than at the start, by ascending index.
    pub turned: Vec<(usize, Turn)>,
}

impl Course {
    /// On the clips of a split that have a prediction. No clip is named whose answer is hidden.
    pub fn new(dataset: &Dataset, journal: &Journal, predictions: &Predictions, split: Split) -> Self {
        let is_scored = Vec::from_iter(
            (0..dataset.clips().len()).map(|clip| dataset.split(clip) == split && predictions.row(clip).is_some()),
        );
        let outcome = |clip: usize, label: Option<Label>| match label {
            Some(label) if predictions.best(clip) == Some(label.index()) => Turn::Right,
            Some(_) => Turn::Wrong,
            None => Turn::Excluded,
        };
        let original = Vec::from_iter(dataset.clips().iter().map(|clip| Some(clip.label)));
        let scored = (0..original.len()).filter(|&clip| is_scored[clip]);
        let (mut labels, mut counts) = (original.clone(), [0_u32; 3]);
        scored.clone().for_each(|clip| counts[outcome(clip, labels[clip]) as usize] += 1);
        let accuracy =
            |[right, wrong, _]: [u32; 3]| (right + wrong > 0).then(|| f64::from(right) / f64::from(right + wrong));

        let is_hidden = |clip: usize| journal.hides_any(dataset.clips()[clip].id);
        let (start, mut steps) = (accuracy(counts), Vec::new());
        journal.replay(dataset, |action, touched, now| {
            let changed =
                touched.iter().copied().filter(|&clip| is_scored[clip] && now[clip].usable_label() != labels[clip]);
            let (changed, mut turned) = (Vec::from_iter(changed), Vec::new());
            for &clip in &changed {
                let before = outcome(clip, std::mem::replace(&mut labels[clip], now[clip].usable_label()));
                let after = outcome(clip, labels[clip]);
                counts[before as usize] -= 1;
                counts[after as usize] += 1;
                turned.extend((before != after && !is_hidden(clip)).then_some((clip, after)));
            }
            if !changed.is_empty() {
                let text = match changed[..] {
                    [only] if is_hidden(only) => "An answer that is hidden from you".into(),
                    _ => journal.describe(action, dataset.profile()),
                };
                steps.push(Step {
                    time: action.time,
                    by: action.by.clone(),
                    action: text,
                    accuracy: accuracy(counts),
                    turned,
                });
            }
        });
        let turned = scored
            .map(|clip| (clip, outcome(clip, labels[clip])))
            .filter(|&(clip, now)| now != outcome(clip, original[clip]) && !is_hidden(clip));
        Self { start, steps, turned: turned.collect() }
    }

    /// A row for the start, and one for each step.
    pub fn to_csv(&self, dataset: &Dataset) -> Result<Vec<u8>> {
        let mut csv = csv_with("step,time,annotator,action,accuracy,turned_right,turned_wrong,excluded")?;
        csv.serialize((0, ["", "", "The original labels"], self.start, [""; 3]))?;
        for (number, step) in (1..).zip(&self.steps) {
            let clips = [Turn::Right, Turn::Wrong, Turn::Excluded].map(|wanted| {
                let turned = step.turned.iter().filter(|&&(_, turn)| turn == wanted);
                Vec::from_iter(turned.map(|&(clip, _)| dataset.clips()[clip].id.to_string())).join(" ")
            });
            csv.serialize((number, step.time, as_text_cell(&step.by), &step.action, step.accuracy, clips))?;
        }
        Ok(csv.into_inner()?)
    }
}
