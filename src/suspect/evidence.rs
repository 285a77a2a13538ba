//! What speaks about each clip by itself: its main player's pose, the ball, and models.
//! Each gives a likelihood for every label, of which only the ratios matter.

use std::sync::Arc;

use rayon::prelude::*;

use super::touches::{Arrival, Departure, KeyTouch, key_touch};
use crate::dataset::{ByPlay, Clip, Dataset, Label, PlayerAction, Profile, Side};
use crate::metrics::Predictions;
use crate::progress::{Cancelled, Progress};

/// A model on boxes repeats much of what the poses say, so beside them its word counts for half.
const WEIGHT_BESIDE_POSES: f64 = 0.5;
/// No model is trusted to rule a label out.
const MODEL_FLOOR: f64 = 0.005;

/// The evidence that takes time to gather. A queue works with any part of it.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    /// By clip; empty until the ball files have been read.
    pub ball: Vec<Option<KeyTouch>>,
    /// Models' predictions.
    pub models: Vec<Arc<Opinion>>,
}

/// Finds the key touch of every clip that has a ball file.
pub fn read_ball(dataset: &Dataset, progress: &Progress) -> Result<Vec<Option<KeyTouch>>, Cancelled> {
    progress.begin("Following the ball", dataset.clips().len());
    dataset.clips().par_iter().map(|clip| progress.advance().map(|()| read_ball_of(dataset, clip))).collect()
}

/// The same for one clip, whose ball may also have been placed by hand.
pub fn read_ball_of(dataset: &Dataset, clip: &Clip) -> Option<KeyTouch> {
    (dataset.has_ball_file(clip.id) || !clip.amendments().is_empty())
        .then(|| key_touch(clip, &dataset.media(clip)))
        .flatten()
}

/// A model's predictions, for the clips that it may judge.
#[derive(Clone, Debug)]
pub struct Opinion {
    /// What a reason calls it.
    pub name: String,
    predictions: Predictions,
    judges: Vec<bool>,
    /// How often it predicts each label. Dividing by that leaves what the clip itself adds.
    shares: Vec<f64>,
}

impl Opinion {
    /// `judges` says, by index, which clips the model has never seen the label of.
    pub fn new(name: String, predictions: Predictions, judges: impl Fn(usize) -> bool) -> Self {
        let clips = predictions.rows().len();
        let predicted = predictions.rows().flatten().count().max(1) as f64;
        let share =
            |class: usize| predictions.rows().flatten().map(|row| f64::from(row[class])).sum::<f64>() / predicted;
        let shares = (0..predictions.classes()).map(share).collect();
        Self { name, judges: (0..clips).map(judges).collect(), shares, predictions }
    }

    /// The same, with no word on these clips.
    pub fn abstaining(mut self, clips: impl Iterator<Item = usize>) -> Self {
        clips.for_each(|clip| self.judges[clip] = false);
        self
    }

    pub(super) fn probability(&self, clip: usize, label: Label) -> Option<f64> {
        self.predictions.row(clip).filter(|_| self.judges[clip]).map(|row| row[label.index()].into())
    }

    pub(super) fn likelihood(&self, clip: usize, label: Label) -> Option<f64> {
        Some((self.probability(clip, label)? + MODEL_FLOOR) / (self.shares[label.index()] + MODEL_FLOOR))
    }
}

impl Evidence {
    pub(super) fn key_touch(&self, clip: usize) -> Option<KeyTouch> {
        self.ball.get(clip).copied().flatten()
    }

    pub(super) fn likelihood(&self, clip: usize, label: Label, profile: &Profile) -> f64 {
        let opinions = self.models.iter().filter_map(|opinion| opinion.likelihood(clip, label));
        // Models err alike, so several share one model's weight.
        let (count, product) =
            opinions.fold((0_u32, 1.0), |(count, product), likelihood| (count + 1, product * likelihood));
        let ball = self.key_touch(clip).map_or(1.0, |touch| touch.likelihood(label, profile));
        let weight = if profile.cues.poses.is_empty() { 1.0 } else { WEIGHT_BESIDE_POSES };
        ball * f64::powf(product, weight / f64::from(count.max(1)))
    }
}

/// A table's percentage for a label's play, as a fraction.
fn share(table: &ByPlay, label: Label, profile: &Profile) -> f64 {
    table.get(&profile.class(label).play).map_or(1.0, |percent| percent / 100.0)
}

impl KeyTouch {
    pub(super) fn likelihood(self, label: Label, profile: &Profile) -> f64 {
        let cues = &profile.cues.ball;
        let arrival = self.arrival.map(|arrival| match arrival {
            Arrival::Opponent => &cues.from_opponent,
            Arrival::Teammate => &cues.from_teammate,
        });
        let departure = self.departure.map(|departure| match departure {
            Departure::Stays => &cues.stays,
            Departure::Lofted => &cues.lofted,
            Departure::Driven => &cues.driven,
        });
        let course: f64 =
            [arrival, departure].into_iter().flatten().map(|table| share(table, label, profile)).product();
        // If the toucher was mistaken, so is the course, which is told from their side of the net.
        let by_chance = 0.5_f64.powi(i32::from(arrival.is_some()) + i32::from(departure.is_some()));
        let is_own = profile.class(label).side == Some(self.side);
        share(&cues.touched, label, profile) * if is_own { course } else { by_chance * cues.by_other_side / 100.0 }
    }
}

/// The player that a clip is about, as its annotated actions show.
#[derive(Clone, Copy, Debug)]
pub struct MainPlayer {
    pub action: PlayerAction,
    /// An index into the profile's poses.
    pose: usize,
    /// From the left.
    zone: usize,
}

impl MainPlayer {
    pub fn of(clip: &Clip, profile: &Profile) -> Option<Self> {
        let (pose, posing) = profile.cues.poses.iter().enumerate().find_map(|(index, pose)| {
            let posing: Vec<_> =
                clip.players.iter().filter(|player| profile.action_name(player.action) == pose.action).collect();
            (!posing.is_empty()).then_some((index, posing))
        })?;
        let mut xs: Vec<_> = clip.players.iter().map(|player| player.bounds.centre().x).collect();
        xs.sort_by(f32::total_cmp);
        let median = xs[(xs.len() - 1) / 2].midpoint(xs[xs.len() / 2]);
        let height = clip.players.iter().map(|player| player.bounds.size.y).sum::<f32>() / xs.len() as f32;
        let x = posing.iter().map(|player| player.bounds.centre().x).sum::<f32>() / posing.len() as f32;
        let zone = profile.cues.zone_edges.partition_point(|&edge| edge * height < x - median);
        let zone = match posing[0].team {
            Some(Side::Left) => zone.min(1),
            Some(Side::Right) => zone.max(2),
            None => zone,
        };
        Some(Self { action: posing[0].action, pose, zone })
    }

    /// The half of the court that the player seems to be in.
    pub fn side(self) -> Side {
        Side::BOTH[self.zone / 2]
    }

    /// The name of the play that the pose, or the lack of one, looks like.
    pub fn looks_like(player: Option<Self>, profile: &Profile) -> &str {
        player.map_or(&profile.cues.no_pose.looks_like, |player| &profile.cues.poses[player.pose].looks_like)
    }

    pub fn likelihood(player: Option<Self>, label: Label, profile: &Profile) -> f64 {
        let Some(Self { pose, zone, .. }) = player else { return share(&profile.cues.no_pose.share, label, profile) };
        let class = profile.class(label);
        let zone = if class.side == Some(Side::Left) { zone } else { 3 - zone };
        profile.cues.poses[pose].zones.get(&class.play).map_or(1.0, |zones| zones[zone] / 100.0)
    }
}
