//! How a dataset's labellers went wrong, learnt from the dataset itself.
//!
//! With some probability, their *habit*, they name the main player's pose and not the play.
//! Whichever they meant, they may then slip. In a corrected dataset both come out near zero,
//! which is why its queue is short.

use crate::dataset::{Label, Play, Profile, Slips};

/// What is known about a clip's labelling.
#[derive(Clone, Copy, Debug)]
pub struct Labelling {
    /// The label that the dataset gives.
    pub given: Label,
    /// The play that the main player's pose looks like, if poses are annotated.
    pub looks_like: Option<Play>,
}

/// Chances or counts, by the play that was meant, and then by the play that was written:
/// first on the right side, then on the wrong one. Both sides share them.
type Table = Vec<Vec<f64>>;

#[derive(Clone, Debug)]
pub struct Labeller {
    habit: f64,
    slips: Table,
    /// The profile's chances, as counts.
    prior: Table,
}

/// The expected counts from which a better [`Labeller`] follows.
pub struct Tally {
    slips: Table,
    /// Clips whose pose looks like another play, and how many of them were named for the pose.
    misleading: f64,
    misled: f64,
}

fn chances(counts: &Table) -> Table {
    counts.iter().map(|row| row.iter().map(|count| count / row.iter().sum::<f64>()).collect()).collect()
}

impl Labeller {
    pub fn new(profile: &Profile, slips: Slips) -> Self {
        let plays = profile.plays();
        let is_touch = |play: usize| !profile.rally.points.contains(&plays[play]);
        let row = |meant: usize| {
            let chance = |column: usize| match (column % plays.len(), column >= plays.len()) {
                (written, false) if written == meant => 0.0,
                (written, true) if written == meant => slips.side,
                (written, false) if is_touch(written) && is_touch(meant) => slips.play,
                _ => slips.other,
            };
            let mut row: Vec<_> = (0..2 * plays.len()).map(chance).collect();
            row[meant] = 1.0 - row.iter().sum::<f64>();
            row.into_iter().map(|chance| chance * slips.strength).collect()
        };
        let prior: Table = (0..plays.len()).map(row).collect();
        Self { habit: 0.5, slips: chances(&prior), prior }
    }

    /// Whether the labellers mostly went by the pose.
    pub fn follows_poses(&self) -> bool {
        self.habit > 0.5
    }

    /// The two ways to the given label if `truth` is right: by naming the play, and by naming
    /// the pose. Each is its cell in the table, and its chance.
    fn ways(
        &self,
        Labelling { given, looks_like }: Labelling,
        truth: Label,
        profile: &Profile,
    ) -> [((usize, usize), f64); 2] {
        let is_flipped = profile.class(given).side != profile.class(truth).side;
        let column = profile.play(given).index() + usize::from(is_flipped) * self.slips.len();
        let play = profile.play(truth);
        let pose = looks_like.filter(|_| profile.is_touch(truth)).unwrap_or(play);
        [(play, 1.0 - self.habit), (pose, self.habit)]
            .map(|(meant, chance)| ((meant.index(), column), chance * self.slips[meant.index()][column]))
    }

    /// The chance of the given label, if `truth` is right.
    pub fn likelihood(&self, labelling: Labelling, truth: Label, profile: &Profile) -> f64 {
        self.ways(labelling, truth, profile).iter().map(|(_, chance)| chance).sum()
    }

    pub fn start_tally(&self) -> Tally {
        Tally { slips: self.prior.clone(), misleading: 1.0, misled: 0.5 }
    }

    /// Counts a clip, whose true label has these probabilities.
    pub fn count(&self, tally: &mut Tally, labelling: Labelling, probabilities: &[f64], profile: &Profile) {
        for (truth, &probability) in profile.labels().zip(probabilities) {
            let [(play, by_play), (pose, by_pose)] = self.ways(labelling, truth, profile);
            let named_pose = probability * by_pose / (by_play + by_pose);
            tally.slips[play.0][play.1] += probability - named_pose;
            tally.slips[pose.0][pose.1] += named_pose;
            if play != pose {
                tally.misleading += probability;
                tally.misled += named_pose;
            }
        }
    }

    pub fn learn(&mut self, tally: &Tally) {
        (self.habit, self.slips) = (tally.misled / tally.misleading, chances(&tally.slips));
    }
}
