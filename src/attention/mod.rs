//! Whom a model looks at: its attention on each player, and what it loses without them.

mod explainer;
mod figure;
mod summary;

use std::fmt;

use glam::{Vec2, vec2};

pub use self::explainer::Explainer;
pub use self::figure::{Panel, write_figure};
pub use self::summary::{Focus, Share, Summary};
use crate::dataset::{BoundingBox, ClipId, Media, PlayerAction, Side};
use crate::model::Branch;
use crate::words::capitalised;

/// The heat map's colours, from no weight to the most, with their opacity. They run from dark to
/// light, so that their order is plain in every kind of colour blindness and in print.
pub const HEAT: [[u8; 4]; 5] = [
    [0x3B, 0x0F, 0x70, 0],
    [0x8C, 0x29, 0x81, 120],
    [0xDE, 0x49, 0x68, 150],
    [0xFE, 0x9F, 0x6D, 165],
    [0xFC, 0xFD, 0xBF, 175],
];

/// How far a player's spot on the heat map reaches from their box's centre, in its widths and heights.
pub const SPOT_REACH: [f32; 2] = [1.3, 0.9];

/// Where the weights' tags go, given the middle of each one's lower edge and its size.
/// The last keeps its place, and each before it rises until it covers no other.
pub fn place_tags(wanted: impl DoubleEndedIterator<Item = (Vec2, Vec2)>) -> Vec<BoundingBox> {
    let mut tags: Vec<BoundingBox> = Vec::new();
    for (foot, size) in wanted.rev() {
        let mut tag = BoundingBox { min: foot - size * vec2(0.5, 1.0), size };
        while let Some(other) = tags.iter().find(|other| other.overlap(tag) > 0.0) {
            tag.min.y = other.min.y - size.y - 1.0;
        }
        tags.push(tag);
    }
    tags.into_iter().rev().collect()
}

/// One way of weighing the players.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lens {
    /// A branch's attention: that of one head, counted from 0, or the mean of its heads.
    Attention(Branch, Option<usize>),
    /// How far the predicted label's probability falls when the player is left out.
    LeftOut,
}

impl fmt::Display for Lens {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Attention(branch, None) => write!(f, "{} attention", capitalised(branch)),
            Self::Attention(branch, Some(head)) => write!(f, "{} attention, head {}", capitalised(branch), head + 1),
            Self::LeftOut => write!(f, "Leaving each player out"),
        }
    }
}

impl Lens {
    /// One of its values, as people read it.
    pub fn format(self, value: f32) -> String {
        let percent = (100.0 * value).round() as i32;
        match self {
            Self::Attention(..) => format!("{percent}%"),
            Self::LeftOut => percent.to_string().replace('-', "−"),
        }
    }
}

/// Someone in a clip.
#[derive(Clone, Copy, Debug)]
pub struct Person {
    /// As in [`crate::dataset::Sighting::number`].
    pub number: usize,
    /// What they are doing.
    pub action: PlayerAction,
    /// Their team, if there are teams.
    pub team: Option<Side>,
    /// Whether the tracks mark them as taking part in the group's play.
    pub takes_part: bool,
    /// Whether they touch the ball at the key frame.
    pub touches_ball: bool,
}

/// A weight on one person in one frame.
#[derive(Clone, Copy, Debug)]
pub struct Mark {
    /// The weight, or the fall in probability.
    pub value: f32,
    /// The weight if everyone in the pool had the same.
    pub chance: Option<f32>,
    /// The team that the person was pooled with, where a model pools by team. It goes by rank from the left.
    pub pool: Option<Side>,
}

/// A clip's people through one lens.
#[derive(Clone, Debug)]
pub struct Map {
    /// The lens.
    pub lens: Lens,
    /// By frame, and then in the order of [`Explanation::people`]; none where the model does not see someone.
    pub marks: Vec<Vec<Option<Mark>>>,
    /// Each person's value for the clip as a whole.
    pub overall: Vec<Option<f32>>,
}

impl Map {
    fn all_marks(&self) -> impl Iterator<Item = &Mark> {
        self.marks.iter().flatten().flatten()
    }

    /// The usual weight, if attention were spread evenly.
    pub fn chance(&self) -> Option<f32> {
        let chances = Vec::from_iter(self.all_marks().filter_map(|mark| mark.chance));
        (!chances.is_empty()).then(|| chances.iter().sum::<f32>() / chances.len() as f32)
    }

    /// That weight in words. It is a range where the pools differ in size.
    pub fn describe_chance(&self) -> Option<String> {
        let chances = || self.all_marks().filter_map(|mark| mark.chance);
        let [least, most] =
            [chances().reduce(f32::min)?, chances().reduce(f32::max)?].map(|chance| self.lens.format(chance));
        Some(if least == most { most } else { format!("{}–{most}", least.trim_end_matches('%')) })
    }

    /// The value that gets the hottest colour. It has a floor, so that a flat map does not look hot.
    pub fn scale(&self) -> f32 {
        let floor = self.chance().map_or(0.2, |chance| (3.0 * chance).min(1.0));
        self.all_marks().map(|mark| mark.value).chain(self.overall.iter().flatten().copied()).fold(floor, f32::max)
    }

    /// What its numbers mean.
    pub fn legend(&self) -> &'static str {
        match self.lens {
            Lens::LeftOut => "Points of probability lost without the player",
            _ if self.all_marks().any(|mark| mark.pool.is_some()) => "Share of the attention within each team",
            _ => "Share of the attention",
        }
    }
}

/// One branch's say in a clip's label.
#[derive(Clone, Debug)]
pub struct Vote {
    /// The branch.
    pub branch: Branch,
    /// By label, if only this branch's part of the logits counted.
    pub probabilities: Vec<f32>,
    /// By label, what its logits are multiplied by.
    pub fusion: Option<Vec<f32>>,
}

/// How a model came to its prediction for one clip.
#[derive(Clone, Debug)]
pub struct Explanation {
    /// The clip.
    pub clip: ClipId,
    /// The frames that the model reads, as ascending offsets from the key frame.
    pub frames: Vec<i32>,
    /// With the tracks that the model follows, which may be detections.
    pub media: Media,
    /// From left to right.
    pub people: Vec<Person>,
    /// By label.
    pub probabilities: Vec<f32>,
    /// Empty if the model has one branch.
    pub votes: Vec<Vote>,
    /// In the order of their lenses.
    pub maps: Vec<Map>,
}

impl Explanation {
    /// The columns of [`Explanation::write_rows`].
    pub const COLUMNS: [&str; 8] = ["video", "clip", "frame", "player", "team", "branch", "head", "weight"];

    /// The map through a lens, else the first.
    pub fn map(&self, lens: Option<Lens>) -> Option<&Map> {
        self.maps.iter().find(|map| Some(map.lens) == lens).or(self.maps.first())
    }

    /// The lenses that differ from one another: a branch's only head is the same as its mean.
    pub fn lenses(&self) -> Vec<Lens> {
        let has = |lens| self.maps.iter().any(|map| map.lens == lens);
        let differs =
            |lens: &Lens| !matches!(*lens, Lens::Attention(branch, Some(_)) if !has(Lens::Attention(branch, Some(1))));
        self.maps.iter().map(|map| map.lens).filter(differs).collect()
    }

    /// The place among `frames` of the one nearest to an offset.
    pub fn nearest_frame(&self, offset: i32) -> usize {
        (0..self.frames.len()).min_by_key(|&frame| self.frames[frame].abs_diff(offset)).unwrap_or(0)
    }

    /// A row for each head, frame and person. Players and heads are counted from 1.
    pub fn write_rows(&self, csv: &mut csv::Writer<impl std::io::Write>) -> csv::Result<()> {
        for map in &self.maps {
            let (branch, head) = match map.lens {
                Lens::Attention(_, None) => continue,
                Lens::Attention(branch, Some(head)) => (branch.to_string(), Some(head + 1)),
                Lens::LeftOut => ("left-out".into(), None),
            };
            // One frame may stand in for several.
            let mut frames = Vec::from_iter(self.frames.iter().zip(&map.marks));
            frames.dedup_by_key(|(offset, _)| *offset);
            for (&offset, marks) in frames {
                for (person, mark) in
                    self.people.iter().zip(marks).filter_map(|(person, mark)| Some((person, (*mark)?)))
                {
                    let (frame, team) = (i64::from(self.clip.frame) + i64::from(offset), mark.pool.or(person.team));
                    let place =
                        (self.clip.video, self.clip.frame, frame, person.number + 1, team.map(|team| team.to_string()));
                    csv.serialize((place, &branch, head, format!("{:.6}", mark.value)))?;
                }
            }
        }
        Ok(())
    }
}
