//! The demo match: simulated rallies, generated from a seed, in the real on-disk layout.
//!
//! [`script`] decides who plays the ball when, [`motion`] fills in the frames between,
//! [`camera`] turns metres into pixels, [`paint`] draws, and [`write`] annotates.

mod arena;
mod camera;
mod motion;
mod paint;
mod pose;
mod script;
mod write;

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use image::RgbaImage;
use lru::LruCache;
use serde::{Deserialize, Serialize};

use self::paint::Painter;
use self::script::Match;
pub use self::write::write_demo;
use super::{Profile, Split};
use crate::files::{Problem, read_json};

/// The file in a dataset's root that marks it as a demo and says how it was made.
pub(super) const RECIPE_FILE: &str = "demo.json";

/// The most clips that a demo video may have.
pub const MAX_CLIPS: u32 = 100_000;

/// Where a demo's frames come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DemoFrames {
    /// JPEG files, as in a real dataset.
    Files,
    /// Sideout draws each frame when it is needed.
    OnDemand,
    /// There are none.
    None,
}

/// Everything that determines a demo match.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Recipe {
    /// The same seed gives the same match.
    pub seed: u64,
    /// The number of videos; three or more give all three splits.
    pub videos: u32,
    /// The number of clips in each video.
    pub clips: u32,
    /// Where the frames come from.
    pub frames: DemoFrames,
}

impl Default for Recipe {
    fn default() -> Self {
        Self { seed: 1, videos: 8, clips: 75, frames: DemoFrames::OnDemand }
    }
}

impl Recipe {
    /// Video numbers, dealt from the profile's splits so that a few videos cover all of them.
    fn video_numbers(&self, profile: &Profile) -> Vec<u32> {
        use Split::{Test, Train, Val};
        let mut splits = [Train, Val, Test].map(|split| (split, profile.videos_in(split).iter().copied()));
        let listed: usize = splits.iter().map(|(_, videos)| videos.len()).sum();
        let deal = |wanted| splits.iter_mut().find(|(split, _)| *split == wanted)?.1.next();
        let dealt =
            [Train, Test, Val, Train, Train, Test, Train, Train].into_iter().cycle().filter_map(deal).take(listed);
        let unlisted = (0..).filter(|&video| profile.split(video) == Split::None);
        dealt.chain(unlisted).take(self.videos as usize).collect()
    }
}

/// A demo that was found on disk, ready to draw its frames.
pub(super) struct Demo {
    recipe: Recipe,
    profile: Arc<Profile>,
    painters: Mutex<LruCache<u32, Arc<Painter>>>,
}

impl Demo {
    pub(super) fn open(root: &Path, profile: &Arc<Profile>) -> Result<Option<Self>, Problem> {
        const PAINTERS_KEPT: NonZeroUsize = NonZeroUsize::new(8).unwrap();
        let path = root.join(RECIPE_FILE);
        if !path.exists() {
            return Ok(None);
        }
        let recipe: Recipe = read_json(&path)?;
        if recipe.clips > MAX_CLIPS {
            return Err(Problem::new(&path, format!("a demo video has at most {MAX_CLIPS} clips")));
        }
        Ok(Some(Self { recipe, profile: profile.clone(), painters: Mutex::new(LruCache::new(PAINTERS_KEPT)) }))
    }

    pub(super) fn paints_on_demand(&self) -> bool {
        self.recipe.frames == DemoFrames::OnDemand
    }

    /// All that its frames depend on.
    pub(super) fn stamp(&self) -> String {
        format!("{:?} {}", self.recipe, env!("CARGO_PKG_VERSION"))
    }

    pub(super) fn paint(&self, video: u32, frame: i32) -> RgbaImage {
        let new = || Arc::new(Painter::new(Match::new(&self.recipe, video, &self.profile)));
        let painter = self.painters.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(video, new).clone();
        painter.paint(frame)
    }
}
