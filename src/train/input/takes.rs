//! Which frames of each clip a model reads, and where the players are in them.

use glam::Vec2;
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::frames::FrameLoader;
use crate::dataset::{BoundingBox, Clip, ClipId, Dataset, Media, Sighting};
use crate::files::Problem;
use crate::model::{BASELINE_SLOTS, Figure, Scene};
use crate::progress::{Cancelled, Progress};
use crate::train::recipe::{Boxes, Config};
use crate::words::{self, count};

/// One frame of a clip, without its pixels.
#[derive(Clone, Debug)]
pub struct Shot {
    /// From the key frame.
    pub offset: i32,
    /// Its players.
    pub scene: Scene,
}

/// Why a model reads less of a clip than its recipe asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Lack {
    Tracks,
    SomeFrames,
}

/// All that a model reads of one clip.
#[derive(Clone, Debug)]
pub struct Take {
    /// The clip.
    pub clip: ClipId,
    /// In order. None, if the model reads pixels and the clip has no frames.
    pub shots: Vec<Shot>,
    lack: Option<Lack>,
    problems: Vec<Problem>,
    /// Changes with any of its boxes or frames, and with no label.
    pub(in crate::train) key: String,
}

impl Take {
    /// `stamps` identify the pictures, if those are read.
    pub(in crate::train) fn new(clip: ClipId, shots: Vec<Shot>, stamps: &[u8]) -> Self {
        let mut hash = Sha256::new_with_prefix(clip.to_string());
        for Shot { offset, scene } in &shots {
            hash.update([*offset, scene.players.len() as i32].map(i32::to_le_bytes).as_flattened());
            hash.update(Vec::from_iter(scene.players.iter().filter_map(|player| Some(player.team? as u8))));
            for point in
                scene.players.iter().flat_map(|player| [player.bounds.min, player.bounds.size]).chain([scene.size])
            {
                hash.update(point.to_array().map(f32::to_le_bytes).as_flattened());
            }
        }
        let key = hex::encode(&hash.chain_update(stamps).finalize()[..12]);
        Self { clip, shots, lack: None, problems: Vec::new(), key }
    }

    /// A clip's key frame, as it is annotated.
    pub(in crate::train) fn of_key_frame(dataset: &Dataset, clip: &Clip) -> Self {
        let teams = if has_told_teams(clip) { dataset.teams(clip) } else { vec![None; clip.players.len()] };
        let players = clip.players.iter().zip(teams).enumerate();
        let players = players
            .map(|(number, (player, team))| Figure { team, ..Figure::new(number, player.bounds, player.action) });
        let scene = Scene::new(players.collect(), dataset.frame_size(clip.id.video).as_vec2());
        Self::new(clip.id, vec![Shot { offset: 0, scene }], &[])
    }

    /// What a model with this recipe reads of a clip.
    pub fn of(dataset: &Dataset, clip: &Clip, config: &Config) -> Self {
        let Some([first, last]) = config.test_frames else { return Self::of_key_frame(dataset, clip) };
        let (mut media, frames, rung) = (config.media(dataset, clip), &dataset.profile().frames, config.model.rung());
        let window = Vec::from_iter(frames.offsets().filter(|offset| (first..=last).contains(offset)));
        let needs_no_track = frames.holds_key_frame || rung.is_some_and(|rung| !rung.has_players());
        let is_known =
            |offset: &i32| needs_no_track || media.tracks.iter().any(|track| track.boxes.contains_key(offset));
        let mut offsets = Vec::from_iter(window.iter().copied().filter(is_known));
        let mut lack =
            (offsets.is_empty() && window != [0] && config.boxes != Some(Boxes::Detections)).then_some(Lack::Tracks);
        if offsets.is_empty() {
            offsets.push(0);
        }

        // A clip on which the detector has not run cannot be read at all.
        if config.boxes == Some(Boxes::Detections) && !dataset.has_detections(clip.id) {
            offsets.clear();
        }

        let mut stamps = Vec::new();
        if config.pixels().is_some() {
            offsets.retain(|offset| media.frames.contains(offset));
            offsets.retain(|&offset| {
                let stamp = dataset.frame_stamp(clip.id, offset);
                stamp.map(|stamp| stamps.extend(stamp)).map_err(|problem| media.problems.push(problem)).is_ok()
            });
            // DECOMPL leaves out a video's last clip where its frames run out.
            if frames.holds_key_frame && offsets.len() < window.len() {
                offsets.clear();
            }
        }
        lack = lack.or((offsets.len() < window.len()).then_some(Lack::SomeFrames)).filter(|_| !offsets.is_empty());

        let mut shots = Vec::from_iter(offsets.iter().map(|&offset| {
            // A player whose track is lost is out of view. One with no track stays where the key frame has them.
            let seen = config.sightings(&media, clip, offset).filter(|seen| seen.age == 0 || seen.track.is_none());
            let mut players = Vec::from_iter(seen.map(|seen| Figure {
                team: seen.side.filter(|_| has_told_teams(clip)),
                ..Figure::new(seen.number, seen.bounds, seen.action)
            }));
            players.sort_by_key(|player| player.number);
            Shot { offset, scene: Scene::new(players, media.size) }
        }));
        if let Some(rung) = rung.filter(|_| !shots.is_empty()) {
            let cast = if rung.has_players() { cast(&shots) } else { whole_frame(dataset, &media) };
            shots = (first..=last).map(|offset| in_sequence(&shots, offset, &cast, rung.has_players())).collect();
        }
        Self { lack, problems: media.problems, ..Self::new(clip.id, shots, &stamps) }
    }

    /// Every clip's, by its index.
    pub fn all(dataset: &Dataset, config: &Config, progress: &Progress) -> Result<Vec<Self>, Cancelled> {
        Self::of_clips(dataset, &Vec::from_iter(dataset.clips()), config, progress)
    }

    /// Those of some clips.
    pub fn of_clips(
        dataset: &Dataset,
        clips: &[&Clip],
        config: &Config,
        progress: &Progress,
    ) -> Result<Vec<Self>, Cancelled> {
        progress.begin("Reading the boxes", clips.len());
        clips.par_iter().map(|clip| progress.advance().map(|()| Self::of(dataset, clip, config))).collect()
    }

    /// Every clip's key frame, by its index.
    pub fn key_frames(dataset: &Dataset) -> Vec<Self> {
        dataset.clips().iter().map(|clip| Self::of_key_frame(dataset, clip)).collect()
    }

    /// Identifies all that a model reads of these.
    pub fn fingerprint<'a>(takes: impl IntoIterator<Item = &'a Self>) -> String {
        hex::encode(&takes.into_iter().fold(Sha256::new(), |hash, take| hash.chain_update(&take.key)).finalize()[..8])
    }

    /// Those of the shot that is nearest to the key frame.
    pub fn players(&self) -> &[Figure] {
        nearest(&self.shots, 0).map_or(&[], |shot| &shot.scene.players)
    }

    /// The number of boxes in the shots before the one at index `shot`.
    pub(super) fn count_boxes_before(&self, shot: usize) -> usize {
        self.shots[..shot].iter().map(|shot| shot.scene.players.len()).sum()
    }

    /// Loads its frames once, so that a bad one is not first met in the middle of an epoch.
    /// The loader keeps those from the first to the last of `reused_frames`, or with none all.
    pub(in crate::train) fn check_frames(&mut self, loader: &FrameLoader, reused_frames: Option<[i32; 2]>) {
        let is_reused = |shot: &Shot| reused_frames.is_none_or(|[first, last]| (first..=last).contains(&shot.offset));
        if let Some(problem) =
            self.shots.iter().find_map(|shot| loader.load_pictures(self, shot, is_reused(shot)).err())
        {
            self.give_up(problem);
        }
    }

    /// Leaves the clip out, as one of its frames cannot be read after all.
    pub(super) fn give_up(&mut self, problem: Problem) {
        (self.shots, self.lack) = (Vec::new(), None);
        self.problems.push(problem);
    }

    /// How these fall short of what the recipe asks for, in a sentence each.
    pub(in crate::train) fn shortfalls<'a>(takes: impl IntoIterator<Item = &'a Self> + Copy) -> Vec<String> {
        let lacking = |lack| takes.into_iter().filter(|take| take.lack == Some(lack)).count();
        let counts = [
            ("left out for want of frames", takes.into_iter().filter(|take| take.shots.is_empty()).count()),
            ("read on the annotated key frame alone, for want of tracks", lacking(Lack::Tracks)),
            ("read on fewer frames than the recipe asks for", lacking(Lack::SomeFrames)),
        ];
        let mut problems = Vec::from_iter(takes.into_iter().flat_map(|take| &take.problems));
        problems.dedup();
        let unread =
            (!problems.is_empty()).then(|| format!("some files could not be read:\n{}", words::list(&problems)));
        counts
            .into_iter()
            .filter(|&(_, clips)| clips > 0)
            .map(|(how, clips)| format!("{how}: {}", count(clips, "clip")))
            .chain(unread)
            .collect()
    }
}

fn has_told_teams(clip: &Clip) -> bool {
    clip.players.iter().any(|player| player.team.is_some())
}

fn nearest(shots: &[Shot], offset: i32) -> Option<&Shot> {
    shots.iter().min_by_key(|shot| shot.offset.abs_diff(offset))
}

/// Whom a baseline follows through a clip: those of the key frame whose box has some area in it, and of too many the tallest.
fn cast(shots: &[Shot]) -> Vec<Figure> {
    let scene = nearest(shots, 0).map(|shot| &shot.scene);
    let mut players = Vec::from_iter(scene.into_iter().flat_map(|scene| {
        scene.players.iter().filter(|player| player.bounds.within(scene.size).size.min_element() >= 1.0).cloned()
    }));
    players.sort_by(|a, b| b.bounds.size.y.total_cmp(&a.bounds.size.y));
    players.truncate(BASELINE_SLOTS);
    players.sort_by_key(|player| player.number);
    players
}

/// A baseline of whole frames has the frame as its one player, whose action is never looked at.
fn whole_frame(dataset: &Dataset, media: &Media) -> Vec<Figure> {
    let frame = |action| Figure::new(0, BoundingBox { min: Vec2::ZERO, size: media.size }, action);
    dataset.profile().player_actions().take(1).map(frame).collect()
}

/// A baseline needs every frame of its window, with the same players in each. The nearest
/// frame stands in for one that is missing, and the key frame's box for a player who is lost.
fn in_sequence(shots: &[Shot], offset: i32, cast: &[Figure], moves: bool) -> Shot {
    let shot = nearest(shots, offset).unwrap_or(&shots[0]);
    let placed = |player: &Figure| {
        let now = shot.scene.players.iter().find(|other| moves && other.number == player.number);
        let bounds = now.unwrap_or(player).bounds;
        Figure { bounds: bounds.within(shot.scene.size), ..player.clone() }
    };
    Shot { offset: shot.offset, scene: Scene::new(cast.iter().map(placed).collect(), shot.scene.size) }
}

impl Config {
    /// A clip's media, with the tracks that this recipe follows.
    pub fn media(&self, dataset: &Dataset, clip: &Clip) -> Media {
        if self.boxes == Some(Boxes::Detections) { dataset.detected_media(clip) } else { dataset.media(clip) }
    }

    /// Detections are never helped out with annotated boxes.
    fn sightings(&self, media: &Media, clip: &Clip, offset: i32) -> impl Iterator<Item = Sighting> + use<> {
        let only_tracked = self.boxes == Some(Boxes::Detections);
        media.sightings(clip, offset).into_iter().filter(move |seen| seen.track.is_some() || !only_tracked)
    }
}
