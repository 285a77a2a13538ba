//! What a clip has besides its annotation: frames, tracks and ball. All of it may be absent.

use std::ops::RangeInclusive;

use glam::Vec2;

use super::detections::read_detections;
use super::pickled::PickledTracks;
use super::tracks::read_tracks;
use super::{BallPath, BoundingBox, Clip, ClipId, Dataset, MAX_FRAME_SIDE, Player, PlayerAction, Side, Track, teams};
use crate::files::Problem;

/// A clip's tracks and ball, and a list of its frames.
#[derive(Clone, Debug)]
pub struct Media {
    /// The size of its frames, which boxes and ball positions refer to.
    pub size: Vec2,
    /// The frames that exist, as ascending offsets from the key frame.
    pub frames: Vec<i32>,
    /// Empty where the dataset has none.
    pub tracks: Vec<Track>,
    /// Empty where the dataset has none.
    pub ball: BallPath,
    /// Players whose key-frame box is centred left of this x coordinate are the left team.
    /// Absent in a dataset without sides.
    pub dividing_line: Option<f32>,
    pub(super) holds_key_frame: bool,
    /// Those that a clip can have.
    pub(super) offsets: RangeInclusive<i32>,
    /// What could not be read.
    pub problems: Vec<Problem>,
}

/// A player's box, as it is to be shown in one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sighting {
    /// The player's place in the annotation line, from 0. Those who have only a track come after.
    pub number: usize,
    /// The player's track, as an index into [`Media::tracks`].
    pub track: Option<usize>,
    /// Where the player is, or last was.
    pub bounds: BoundingBox,
    /// The player's team.
    pub side: Option<Side>,
    /// What the player is doing in this clip.
    pub action: PlayerAction,
    /// How many frames away `bounds` was annotated; 0 if it belongs to this frame.
    pub age: u32,
}

impl Media {
    /// The offsets in which there is something to see.
    pub fn span(&self) -> RangeInclusive<i32> {
        let mut offsets = self.frames.clone();
        if offsets.is_empty() {
            offsets.extend(self.tracks.iter().flat_map(|track| track.boxes.keys()));
            offsets.extend(self.ball.stretches().concat().iter().map(|&(offset, _)| offset));
        }
        let (first, last) = offsets.iter().fold((0, 0), |(first, last), &offset| (offset.min(first), offset.max(last)));
        first..=last
    }

    /// The team of a player with this key-frame box.
    pub fn side_of(&self, bounds: BoundingBox) -> Option<Side> {
        teams::side_of(bounds, self.dividing_line)
    }

    /// A player's team: the one that they were given, else by where they stand.
    pub fn team_of(&self, player: &Player) -> Option<Side> {
        player.team.or(self.side_of(player.bounds))
    }

    /// Everyone's box in one frame: from their track if they have one, else from the key frame.
    pub fn sightings(&self, clip: &Clip, offset: i32) -> Vec<Sighting> {
        let mut strangers = clip.players.len()..;
        let tracked = self.tracks.iter().enumerate().filter_map(|(index, track)| {
            let (age, bounds) = track.nearest(offset)?;
            let (side, action) = match track.player.map(|index| clip.players[index]) {
                Some(player) => (self.team_of(&player), player.action),
                None => (self.side_of(track.nearest(0)?.1), track.action),
            };
            let number = track.player.or_else(|| strangers.next())?;
            Some(Sighting { number, track: Some(index), bounds, side, action, age })
        });
        let is_tracked = |index| self.tracks.iter().any(|track| track.player == Some(index));
        let untracked =
            clip.players.iter().enumerate().filter(|&(index, _)| !is_tracked(index)).map(|(number, player)| {
                let (bounds, age) = (player.bounds, if self.holds_key_frame { 0 } else { offset.unsigned_abs() });
                Sighting { number, track: None, bounds, side: self.team_of(player), action: player.action, age }
            });
        tracked.chain(untracked).collect()
    }
}

impl Dataset {
    /// Reads a clip's tracks and ball, and lists its frames.
    pub fn media(&self, clip: &Clip) -> Media {
        self.stored_media(clip).amended(clip)
    }

    /// The same, as the files have them.
    pub fn stored_media(&self, clip: &Clip) -> Media {
        let (clip, mut problems) = (&*clip.stored(), Vec::new());
        let frames = self.frames_of(clip.id);
        let size = self.size_of_frames(clip.id, &frames).unwrap_or_else(|| self.frame_size(clip.id.video)).as_vec2();
        if size.max_element() > MAX_FRAME_SIDE as f32 {
            let message = format!(
                "these frames are larger than the limit of {MAX_FRAME_SIDE} pixels a side; scale them and the boxes down"
            );
            problems.push(Problem::new(&self.layout.frames_folder(clip.id), message));
        }
        let tracks = self.tracks(clip, size, &mut problems);
        let ball = self.ball(clip.id, &mut problems);
        let dividing_line = teams::line_in(clip, &self.profile, size.x);
        Media {
            size,
            frames,
            tracks,
            ball,
            dividing_line,
            offsets: self.profile.frames.offsets(),
            holds_key_frame: self.profile.frames.holds_key_frame,
            problems,
        }
    }

    /// Whether a detector has run on a clip.
    pub fn has_detections(&self, clip: ClipId) -> bool {
        self.layout.detections_file(clip).is_some()
    }

    /// A clip's media, with a detector's boxes as the tracks; or with none, if it has not run on the clip.
    pub fn detected_media(&self, clip: &Clip) -> Media {
        let mut media = self.media(clip);
        let file = self.layout.detections_file(clip.id);
        media.tracks =
            file.map(|file| read_detections(&file, clip, &self.profile, &mut media.problems)).unwrap_or_default();
        media
    }

    /// From the clip's own file, else from the pickle of them all.
    fn tracks(&self, clip: &Clip, size: Vec2, problems: &mut Vec<Problem>) -> Vec<Track> {
        let file = self.layout.tracks_file(clip.id);
        if file.exists() {
            return read_tracks(&file, clip, &self.profile, problems);
        }
        let pickled = self.pickled_tracks.get_or_init(|| {
            let file = self.layout.pickled_tracks_file();
            if file.exists() { PickledTracks::read(&file) } else { Ok(PickledTracks::default()) }
        });
        let pickled = pickled.as_ref().map_err(Problem::clone);
        let tracks = pickled.and_then(|pickled| pickled.of(clip, size, self.profile.frames.offsets()));
        tracks.map_err(|problem| problems.push(problem)).unwrap_or_default()
    }

    /// Whether the dataset has ball positions for a clip.
    pub fn has_ball_file(&self, clip: ClipId) -> bool {
        self.layout.ball_file(clip).exists()
    }

    fn ball(&self, clip: ClipId, problems: &mut Vec<Problem>) -> BallPath {
        let file = self.layout.ball_file(clip);
        if file.exists() { BallPath::read(&file, self.profile.frames.reach, problems) } else { BallPath::default() }
    }
}
