//! A dataset's clips, as models are trained and scored on them.

use super::takes::Take;
use crate::dataset::{Dataset, Label, Profile, Split};
use crate::metrics::Answer;
use crate::model::{Scene, Slot, Target};

/// A probability for each label, in the profile's order.
pub type Belief = Vec<f32>;

/// A label that is certain.
pub fn certainly(label: Label, profile: &Profile) -> Belief {
    profile.labels().map(|other| f32::from(other == label)).collect()
}

/// A number for each label, as it is for the mirror image.
pub fn in_mirror(by_label: &[f32], profile: &Profile) -> Vec<f32> {
    profile.labels().map(|label| by_label[profile.mirror(label).index()]).collect()
}

/// A clip with what is to be learnt about it.
#[derive(Clone, Debug)]
pub struct Example<'a> {
    pub take: &'a Take,
    pub label: Belief,
    /// Those of the touches before and after; all zeros where there is none.
    pub neighbours: [Belief; 2],
}

impl<'a> Example<'a> {
    /// The examples for `clips`. `label` gives a clip's label, or none to leave it out.
    pub fn all(
        dataset: &Dataset,
        takes: &'a [Take],
        clips: &[usize],
        label: impl Fn(usize) -> Option<Belief>,
    ) -> Vec<Self> {
        let example = |&clip: &usize| {
            let neighbours = [dataset.previous_touch(clip), dataset.previous_touch(clip + 1).map(|_| clip + 1)];
            let neighbours = neighbours
                .map(|other| other.and_then(&label).unwrap_or_else(|| vec![0.0; dataset.profile().labels().len()]));
            Some(Self { take: &takes[clip], label: label(clip)?, neighbours })
        };
        clips.iter().filter_map(example).collect()
    }

    /// The same, for labels that are certain.
    pub fn of_labels(dataset: &Dataset, takes: &'a [Take], clips: &[usize], labels: &[Option<Label>]) -> Vec<Self> {
        Self::all(dataset, takes, clips, |clip| Some(certainly(labels[clip]?, dataset.profile())))
    }

    /// What a model should say about one of its scenes, whose players it has put in `slots`.
    pub fn target(&self, scene: &Scene, slots: &[Slot], mirrored: bool, profile: &Profile) -> Target {
        let as_shown = |belief: &Belief| if mirrored { in_mirror(belief, profile) } else { belief.clone() };
        let (group, mut side, mut play) = (as_shown(&self.label), vec![0.0; 2], vec![0.0; profile.plays().len()]);
        for (label, probability) in profile.labels().zip(&group) {
            if let Some(own) = profile.class(label).side {
                side[own as usize] += probability;
            }
            play[profile.play(label).index()] += probability;
        }
        let actions = slots.iter().map(|slot| Some(scene.players[slot.player()?].action.index())).collect();
        Target { group, side, play, neighbours: self.neighbours.each_ref().map(as_shown), actions }
    }
}

/// The clips of a split that have a label, with its class.
pub fn answers(dataset: &Dataset, labels: &[Option<Label>], split: Split) -> Vec<Answer> {
    dataset.clips_in(split).filter_map(|clip| Some((clip, labels[clip]?.index()))).collect()
}
