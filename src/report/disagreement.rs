//! The clips that two runs label differently.

use anyhow::Result;

use crate::dataset::{Dataset, Label, Split};
use crate::relabel::Labels;
use crate::sheet::csv_with;
use crate::train::Run;
use crate::words::{count, number};

/// A clip on which two runs differ.
#[derive(Clone, Copy, Debug)]
pub struct Differing {
    /// Its index.
    pub clip: usize,
    /// Its label.
    pub label: Label,
    /// What each run says, and with what probability.
    pub says: [(Label, f32); 2],
}

/// Where two runs differ, among the clips of a split that have a label and that both predict.
#[derive(Clone, Debug)]
pub struct Disagreement {
    /// The runs' names.
    pub runs: [String; 2],
    /// How many clips were compared.
    pub compared: usize,
    /// In the dataset's order.
    pub clips: Vec<Differing>,
    /// Whether each run was trained or chosen on some of those.
    has_seen: [bool; 2],
    split: Split,
}

impl Disagreement {
    /// Compares two runs' likeliest labels.
    pub fn new(dataset: &Dataset, labels: &Labels, runs: [&Run; 2], split: Split) -> Self {
        let says = |run: &Run, clip: usize| run.says(clip, dataset.profile());
        let both = |clip: usize| {
            Some(Differing {
                clip,
                label: labels[clip].usable_label()?,
                says: [says(runs[0], clip)?, says(runs[1], clip)?],
            })
        };
        let mut clips = Vec::from_iter(dataset.clips_in(split).filter_map(both));
        let compared = clips.len();
        let has_seen = runs.map(|run| clips.iter().any(|both| run.has_seen(dataset.clips()[both.clip].id.video)));
        clips.retain(|Differing { says: [first, second], .. }| first.0 != second.0);
        Self { runs: runs.map(|run| run.info.name.clone()), compared, clips, has_seen, split }
    }

    /// How many there are, and who is right on them.
    pub fn summary(&self) -> String {
        let [first, second] = &self.runs;
        let right = [0, 1].map(|run| self.clips.iter().filter(|clip| clip.says[run].0 == clip.label).count());
        let compared = count(self.compared, &format!("{} clip", self.split));
        if self.clips.is_empty() {
            return format!("{first} and {second} agree on all {compared} that both predict");
        }
        let [all, by_first, by_second, by_neither] =
            [self.clips.len(), right[0], right[1], self.clips.len() - right[0] - right[1]].map(number);
        format!(
            "{first} and {second} differ on {all} of {compared}: {first} is right on {by_first}, {second} on {by_second}, and neither on {by_neither}"
        )
    }

    /// What makes that unfair, if anything does.
    pub fn caveats(&self) -> impl Iterator<Item = String> {
        let flattered = self.runs.iter().zip(self.has_seen).filter(|(_, has_seen)| *has_seen);
        flattered.map(|(run, _)| format!("{run} was trained or chosen on some of these clips, which flatters it"))
    }

    /// A row for each clip.
    pub fn to_csv(&self, dataset: &Dataset) -> Result<Vec<u8>> {
        let mut csv = csv_with("video,clip,label,first,first_probability,second,second_probability")?;
        for &Differing { clip, label, says: [first, second] } in &self.clips {
            let (id, name) = (dataset.clips()[clip].id, |label| &dataset.profile().class(label).id);
            csv.serialize((id.video, id.frame, name(label), name(first.0), first.1, name(second.0), second.1))?;
        }
        Ok(csv.into_inner()?)
    }
}
