//! What a profile knows about how its sport is played and labelled. The `suspect` module turns
//! these tables into probabilities; `datasets/volleyball.yaml` explains each field.

use std::collections::BTreeMap;

use serde::Deserialize;

/// Whose touch another one is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Whose {
    /// The same side's.
    Own,
    /// The other side's.
    Opponent,
}

/// How clips follow one another.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RallyProfile {
    /// What people call a run of clips that belong together.
    pub name: String,
    /// Clips at most this many frames apart are usually consecutive touches.
    pub touch_gap: u32,
    /// Clips further apart than this belong to different rallies.
    pub rally_gap: u32,
    /// The plays that end a rally, and in which nobody touches the ball.
    #[serde(default)]
    pub points: Vec<String>,
    /// The upper ends of the bands into which gaps within a rally are sorted, up to `rally_gap`.
    #[serde(default)]
    pub gap_bands: Vec<u32>,
    /// The grammar's states, which each side has.
    pub moments: Vec<Moment>,
    /// What follows what within a rally.
    pub links: Vec<Link>,
    /// Added between any two moments, as anything can happen.
    pub any_link: Timing,
}

/// A play in one role, such as a pass that is a side's first touch.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Moment {
    /// What links call it.
    pub name: String,
    /// The play that it is labelled as.
    pub play: String,
    /// The weight of its being a rally's last clip, against those of its links.
    pub ends: f64,
    /// How often the next rally's first clip is this, on each side, in percent.
    pub opens: f64,
    /// The same, after a point.
    pub opens_after_point: f64,
}

/// One moment following another.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Link {
    /// The earlier moment's name.
    pub from: String,
    /// Whose the later one is.
    pub by: Whose,
    /// The later moment's name.
    pub to: String,
    /// How often, and how soon.
    pub timing: Timing,
}

/// How often a link occurs, in percent; its median gap in frames; and how narrowly gaps gather
/// around that (the shape of a log-logistic distribution).
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Timing(pub f64, pub f64, pub f64);

/// A number for each play, by its name.
pub type ByPlay<T = f64> = BTreeMap<String, T>;

/// What speaks for or against a label, besides the rally.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CueProfile {
    /// The actions that mark a clip's main player. The first that is present counts.
    pub poses: Vec<PoseCue>,
    /// A clip in which nobody has one of them.
    pub no_pose: NoPose,
    /// The edges between the four zones of the court, in player heights from the median player.
    pub zone_edges: [f32; 3],
    /// How labellers go wrong, besides naming the pose.
    pub slips: Slips,
    /// The same, for a dataset whose players' actions say nothing.
    pub slips_without_poses: Slips,
    /// How the ball moves in each play.
    pub ball: BallCues,
}

impl CueProfile {
    /// Its tables of one percentage for each play.
    pub(super) fn by_play(&self) -> impl Iterator<Item = &ByPlay> {
        let BallCues { touched, from_opponent, from_teammate, stays, lofted, driven, by_other_side: _ } = &self.ball;
        [&self.no_pose.share, touched, from_opponent, from_teammate, stays, lofted, driven].into_iter()
    }
}

/// One action of a main player.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PoseCue {
    /// The action.
    pub action: String,
    /// The play that a labeller who goes by the pose writes.
    pub looks_like: String,
    /// The percentage of a play's clips with this pose in each zone, from its own back court on.
    pub zones: ByPlay<[f64; 4]>,
}

/// The absence of a main player.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoPose {
    /// The play that a labeller who goes by the pose writes.
    pub looks_like: String,
    /// The percentage of a play's clips.
    pub share: ByPlay,
}

/// The chances of each wrong label, before they are fitted to a dataset.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Slips {
    /// Another touch of the same side.
    pub play: f64,
    /// The same play on the other side.
    pub side: f64,
    /// Anything else.
    pub other: f64,
    /// How many clips these chances count for, against the dataset's own.
    pub strength: f64,
}

/// The percentage of a play's clips in which the ball does each thing.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BallCues {
    /// It is touched at the key frame.
    pub touched: ByPlay,
    /// The touch seems to be the other side's, whatever the play.
    pub by_other_side: f64,
    /// It comes from across the net.
    pub from_opponent: ByPlay,
    /// It comes from the same side.
    pub from_teammate: ByPlay,
    /// It stays on the same side.
    pub stays: ByPlay,
    /// It goes over in an arc.
    pub lofted: ByPlay,
    /// It is hit hard at the other side.
    pub driven: ByPlay,
}
