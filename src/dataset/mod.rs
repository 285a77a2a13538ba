//! Profiles, clips, boxes, tracks, ball and frames, read from disk; and the demo match.
//!
//! Nothing here knows about decisions, and nothing here writes to an opened dataset.

mod amend;
mod annotations;
mod ball;
mod check;
pub mod demo;
mod detections;
mod frames;
mod geometry;
mod ids;
mod layout;
mod media;
mod oddities;
mod own_profile;
mod people;
mod pickle;
mod pickled;
mod priors;
mod profile;
mod rules;
mod spelling;
mod teams;
mod tracks;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use glam::UVec2;
use rayon::prelude::*;

pub use self::amend::{Amendments, Part, PlayerId, Value};
pub use self::annotations::{Clip, MAX_PLAYERS, Player, read_annotations};
pub use self::ball::BallPath;
pub use self::check::Survey;
pub use self::frames::MAX_FRAME_SIDE;
pub use self::geometry::BoundingBox;
pub use self::ids::{ClipId, Label, Play, PlayerAction, Rule, Side, Split};
pub use self::layout::{ANNOTATIONS, CORRECTED_ANNOTATIONS, Layout};
pub use self::media::{Media, Sighting};
pub use self::own_profile::PROFILE;
use self::pickled::PickledTracks;
pub use self::priors::{
    BallCues, ByPlay, CueProfile, Link, Moment, NoPose, PoseCue, RallyProfile, Slips, Timing, Whose,
};
pub use self::profile::{Class, DecomplProfile, Frames, Profile};
pub use self::rules::{Correction, RuleInfo};
pub use self::tracks::Track;
use crate::files::Problem;

/// An opened dataset. Its annotations are in memory; the rest is read when asked for.
///
/// Clips are sorted by video and then time. Whatever has one entry per clip, anywhere in
/// Sideout, is in this order, and "a clip's index" is its place in [`Dataset::clips`].
#[derive(Clone)]
pub struct Dataset {
    profile: Arc<Profile>,
    layout: Layout,
    clips: Vec<Clip>,
    problems: Vec<Problem>,
    has_corrections: bool,
    frame_sizes: Arc<BTreeMap<u32, OnceLock<Option<UVec2>>>>,
    pickled_tracks: Arc<OnceLock<Result<PickledTracks, Problem>>>,
    demo: Option<Arc<demo::Demo>>,
}

impl std::fmt::Debug for Dataset {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Dataset").field(&self.root()).finish()
    }
}

impl Dataset {
    /// Reads the annotations. Fails only if `folder` holds no dataset at all;
    /// bad lines and files are left out and listed in [`Dataset::problems`].
    pub fn open(folder: &Path) -> Result<Self, Problem> {
        let layout = Layout::find(folder)?;
        let profile = layout.profile.clone();
        let has_originals = layout.has(ANNOTATIONS);
        let file_name = if has_originals { ANNOTATIONS } else { CORRECTED_ANNOTATIONS };
        let reader = if has_originals && !profile.files.person_codes.is_empty() {
            people::read_people
        } else {
            read_annotations
        };
        let read = |(&video, folder): (&u32, &std::path::PathBuf)| {
            let mut problems = Vec::new();
            let file = folder.join(file_name);
            let clips = if file.exists() { reader(&file, video, &profile, &mut problems) } else { Vec::new() };
            // A corrected file is empty if all its clips are excluded.
            if clips.is_empty() && problems.is_empty() && (has_originals || !file.exists()) {
                let message = "this is missing or has no clips, so the video is left out; download it again";
                problems.push(Problem::new(&file, message));
            }
            (clips, problems)
        };
        let (clips, problems): (Vec<_>, Vec<_>) = layout.videos.par_iter().map(read).unzip();
        let mut problems = [layout.left_out.clone(), problems.concat()].concat();
        if clips.iter().all(Vec::is_empty) && problems.iter().any(|problem| problem.line.is_some()) {
            let message = format!(
                "no line has the classes and actions of {}; another sport lists its own in a {PROFILE} here",
                profile.name
            );
            problems.insert(0, Problem::new(&layout.root, message));
        }
        let demo = demo::Demo::open(&layout.root, &profile).unwrap_or_else(|problem| {
            problems.push(problem);
            None
        });
        Ok(Self {
            clips: clips.into_iter().flatten().collect(),
            problems,
            has_corrections: has_originals && layout.has(CORRECTED_ANNOTATIONS),
            frame_sizes: Arc::new(layout.videos.keys().map(|&video| (video, OnceLock::new())).collect()),
            pickled_tracks: Arc::default(),
            demo: demo.map(Arc::new),
            layout,
            profile,
        })
    }

    /// Its classes, splits and rules.
    pub fn profile(&self) -> &Arc<Profile> {
        &self.profile
    }

    /// Where its files lie.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The folder that holds it.
    pub fn root(&self) -> &Path {
        &self.layout.root
    }

    /// What to call it on screen.
    pub fn name(&self) -> String {
        match self.root().file_name() {
            _ if self.is_demo() => "Demo match".into(),
            name => name.unwrap_or_default().to_string_lossy().into_owned(),
        }
    }

    /// Whether it is a generated match.
    pub fn is_demo(&self) -> bool {
        self.demo.is_some()
    }

    fn painter(&self) -> Option<&demo::Demo> {
        self.demo.as_deref().filter(|demo| demo.paints_on_demand())
    }

    /// Whether corrected annotations lie beside the dataset's own, and could be imported.
    pub fn has_corrections(&self) -> bool {
        self.has_corrections
    }

    /// What could not be read on opening.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// All clips, by video and then time.
    pub fn clips(&self) -> &[Clip] {
        &self.clips
    }

    /// The clips of each video that has any.
    pub fn videos(&self) -> impl Iterator<Item = &[Clip]> {
        self.video_ranges().map(|range| &self.clips[range])
    }

    /// Their indices.
    pub fn video_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.layout.videos.keys().map(|&video| self.video_range(video)).filter(|range| !range.is_empty())
    }

    /// A clip's index, if the dataset has it.
    pub fn index_of(&self, id: ClipId) -> Option<usize> {
        self.clips.binary_search_by_key(&id, |clip| clip.id).ok()
    }

    /// The indices of one video's clips.
    pub fn video_range(&self, video: u32) -> Range<usize> {
        self.clips.partition_point(|clip| clip.id.video < video)
            ..self.clips.partition_point(|clip| clip.id.video <= video)
    }

    /// The split that a clip is in.
    pub fn split(&self, index: usize) -> Split {
        self.profile.split(self.clips[index].id.video)
    }

    /// The indices of a split's clips.
    pub fn clips_in(&self, split: Split) -> impl Iterator<Item = usize> {
        let videos = self.layout.videos.keys().filter(move |&&video| self.profile.split(video) == split);
        videos.flat_map(|&video| self.video_range(video))
    }

    /// Whether any clip is in a split.
    pub fn has_clips_in(&self, split: Split) -> bool {
        self.profile.videos_in(split).iter().any(|&video| !self.video_range(video).is_empty())
    }

    /// The number of frames since the clip before, if that is in the same video.
    pub fn gap_before(&self, index: usize) -> Option<u32> {
        let (before, clip) = (self.clips.get(index.checked_sub(1)?)?.id, self.clips.get(index)?.id);
        (before.video == clip.video).then(|| clip.frame - before.frame)
    }

    /// The clip before, if it is close enough to be the previous touch.
    pub fn previous_touch(&self, index: usize) -> Option<usize> {
        self.gap_before(index).filter(|&gap| gap <= self.profile.rally.touch_gap).map(|_| index - 1)
    }

    /// The indices of the clips in the same rally as this one.
    pub fn rally(&self, index: usize) -> Range<usize> {
        let starts_rally = |&index: &usize| self.gap_before(index).is_none_or(|gap| gap > self.profile.rally.rally_gap);
        let start = (0..=index).rev().find(starts_rally).unwrap_or(0);
        start..(index + 1..self.clips.len()).find(starts_rally).unwrap_or(self.clips.len())
    }
}
