//! Fixes that a suggestion may have swayed. Where it was a model's own, they flatter that model.

use serde::Serialize;

use crate::dataset::Dataset;
use crate::metrics::{Answer, Predictions, accuracy};
use crate::relabel::Labels;
use crate::words::{count, percent};

/// The fixes among some clips that were made with a suggestion on screen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Prompted {
    /// How many there are.
    pub fixes: usize,
    /// The accuracy with the dataset's own labels for those clips, and every other fix in place.
    pub accuracy_without: Option<f64>,
}

impl Prompted {
    /// Of the suggestions that decisions say were shown `by` someone, among the `clips` that have a prediction.
    pub fn new(
        by: &str,
        clips: impl Iterator<Item = usize>,
        dataset: &Dataset,
        labels: &Labels,
        predictions: &Predictions,
    ) -> Self {
        let clips = clips.filter(|&clip| predictions.row(clip).is_some());
        let (fixes, answers) = Self::without(by, clips, dataset, labels);
        Self { fixes, accuracy_without: accuracy(predictions, &answers) }
    }

    /// How many of the clips' fixes were so prompted, and each clip with its class as it is without those.
    pub(super) fn without(
        by: &str,
        clips: impl Iterator<Item = usize>,
        dataset: &Dataset,
        labels: &Labels,
    ) -> (usize, Vec<Answer>) {
        let is_prompted = |clip: usize| labels[clip].prompted_by.iter().any(|other| other == by);
        let label = |clip: usize| {
            if is_prompted(clip) { Some(dataset.clips()[clip].label) } else { labels[clip].usable_label() }
        };
        let answers = Vec::from_iter(clips.filter_map(|clip| Some((clip, label(clip)?.index()))));
        (answers.iter().filter(|&&(clip, _)| is_prompted(clip)).count(), answers)
    }

    /// A sentence about it, unless there are none. `whose` is such as "the queue's".
    pub fn describe(self, whose: &str) -> Option<String> {
        let (fixes, without) = (count(self.fixes, "fix"), percent(self.accuracy_without?));
        let (were, them) = if self.fixes == 1 { ("was", "it") } else { ("were", "them") };
        (self.fixes > 0).then(|| {
            format!(
                "{fixes} here {were} made with {whose} suggestion on screen; without {them} the accuracy is {without}"
            )
        })
    }
}
