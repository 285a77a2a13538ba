//! The small types that name things in a dataset.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::files::{quoted, stored_as_text};

/// A clip's key. Clip numbers repeat between videos, so both parts are needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ClipId {
    /// The video's number.
    pub video: u32,
    /// The number of the clip's key frame in that video.
    pub frame: u32,
}

impl ClipId {
    /// Reads the two parts as files and spreadsheets write them: `20525`, `20525.jpg`, `20525.0`.
    pub fn from_parts(video: &str, clip: &str) -> Result<Self, String> {
        Ok(Self { video: parse_number(video, "video")?, frame: parse_number(clip, "clip")? })
    }

    /// Reads a frame's number as its offset from the key frame, which must be among `offsets`.
    pub(super) fn parse_offset(self, frame: &str, offsets: RangeInclusive<i32>) -> Result<i32, String> {
        let offset = i32::try_from(i64::from(parse_number(frame, "frame")?) - i64::from(self.frame)).ok();
        offset.filter(|offset| offsets.contains(offset)).ok_or_else(|| format!("frame {frame} is not in clip {self}"))
    }
}

pub(super) fn parse_number(text: &str, what: &str) -> Result<u32, String> {
    let text = text.trim();
    let is_harmless = |end: &str| end.eq_ignore_ascii_case("jpg") || matches!(end, "0" | "00");
    let digits = match text.split_once(['.', ',']) {
        Some((digits, end)) if is_harmless(end) => digits,
        _ => text,
    };
    digits.parse().map_err(|_| format!("{} is not a {what} number", quoted(text)))
}

impl FromStr for ClipId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (video, clip) = text
            .split_once(['/', '\\'])
            .ok_or_else(|| format!("{} is not a clip; write VIDEO/CLIP, such as 10/20525", quoted(text)))?;
        Self::from_parts(video, clip)
    }
}

impl fmt::Display for ClipId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}/{}", self.video, self.frame))
    }
}

stored_as_text!(ClipId);

macro_rules! profile_index {
    ($(#[$doc:meta] $name:ident),*) => {$(
        #[$doc]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(super) u8);

        impl $name {
            /// Its place in the profile's list.
            pub fn index(self) -> usize {
                self.0.into()
            }
        }
    )*};
}

profile_index! {
    /// One of a profile's group activities, such as a left pass.
    Label,
    /// A group activity without its side, such as a pass.
    Play,
    /// What one player is doing.
    PlayerAction,
    /// One of a profile's reasons for changing a label.
    Rule
}

/// A half of the court, as the camera sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Side {
    /// Left of the net.
    Left,
    /// Right of the net.
    Right,
}

impl Side {
    /// Both sides, left first.
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    /// The side across the net.
    pub fn opposite(self) -> Self {
        match self {
            Self::Left => Self::Right,
            Self::Right => Self::Left,
        }
    }
}

/// What a video is used for.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(ascii_case_insensitive)]
pub enum Split {
    /// Models learn from it.
    #[strum(to_string = "train", serialize = "training")]
    Train,
    /// The best epoch is chosen on it.
    #[strum(to_string = "val", serialize = "validation")]
    Val,
    /// Scores are reported on it.
    #[strum(to_string = "test")]
    Test,
    /// Reviewed and exported, but not trained or scored on.
    #[strum(to_string = "none")]
    None,
}

impl Split {
    /// What people read.
    pub fn name(self) -> &'static str {
        match self {
            Self::Train => "Training split",
            Self::Val => "Validation split",
            Self::Test => "Test split",
            Self::None => "In no split",
        }
    }
}
