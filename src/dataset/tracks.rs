//! Players' boxes over time, and which annotated player each track follows.

use std::collections::BTreeMap;
use std::path::Path;

use super::annotations::MAX_PLAYERS;
use super::geometry::parse_point;
use super::ids::parse_number;
use super::{BoundingBox, Clip, PlayerAction, Profile};
use crate::files::{Problem, first_of_each, parse_lines};

/// One player, followed through a clip.
#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    /// The annotated player that this is, as an index into [`Clip::players`].
    pub player: Option<usize>,
    /// The action that the tracking file gives.
    pub action: PlayerAction,
    /// Whether the player takes part in the group's play.
    pub takes_part: bool,
    /// Boxes by offset from the key frame. Frames where the player is out of view are absent.
    pub boxes: BTreeMap<i32, BoundingBox>,
}

impl Track {
    /// How many frames from `offset` its nearest box is, and that box.
    pub fn nearest(&self, offset: i32) -> Option<(u32, BoundingBox)> {
        self.boxes.iter().map(|(&at, &bounds)| (at.abs_diff(offset), bounds)).min_by_key(|&(age, _)| age)
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Row {
    id: u32,
    offset: i32,
    bounds: Option<BoundingBox>,
    takes_part: bool,
    action: PlayerAction,
}

pub(super) fn read_tracks(path: &Path, clip: &Clip, profile: &Profile, problems: &mut Vec<Problem>) -> Vec<Track> {
    let mut tracks = BTreeMap::<u32, Track>::new();
    let rows = parse_lines(path, problems, |words| parse_row(words, clip, profile));
    let about = |row: &Row| (row.id, row.offset);
    for (_, row) in first_of_each(path, rows, about, |row| format!("track {} in this frame", row.id), problems) {
        let fresh = || Track { player: None, action: row.action, takes_part: false, boxes: BTreeMap::new() };
        let track = tracks.entry(row.id).or_insert_with(fresh);
        track.takes_part |= row.takes_part;
        track.boxes.extend(row.bounds.map(|bounds| (row.offset, bounds)));
    }
    if tracks.len() > MAX_PLAYERS {
        problems.push(Problem::new(path, format!("{} tracks are more than the limit of {MAX_PLAYERS}", tracks.len())));
        return Vec::new();
    }
    let mut tracks: Vec<_> = tracks.into_values().collect();
    match_to_players(&mut tracks, clip);
    tracks
}

fn parse_row(words: &[&str], clip: &Clip, profile: &Profile) -> Result<Row, String> {
    let [id, x1, y1, x2, y2, frame, lost, grouping, _generated, action] = words else {
        return Err(format!(
            "expected id x1 y1 x2 y2 frame lost grouping generated action, but found {} values",
            words.len()
        ));
    };
    let flag = |word: &str, name: &str| match parse_number(word, name) {
        Ok(0) => Ok(false),
        Ok(1) => Ok(true),
        _ => Err(format!("{name} must be 0 or 1")),
    };
    let offset = clip.id.parse_offset(frame, -profile.frames.reach..=profile.frames.reach)?;
    let bounds = BoundingBox::from_corners(parse_point(x1, y1)?, parse_point(x2, y2)?);
    if bounds.size.min_element() < 0.0 && !flag(lost, "lost")? {
        return Err("x2 or y2 is less than x1 or y1; a track's box is two corners, not a width and a height".into());
    }
    Ok(Row {
        id: parse_number(id, "track")?,
        offset,
        bounds: (!flag(lost, "lost")?).then_some(bounds),
        takes_part: flag(grouping, "grouping")?,
        action: profile.parse_action(action)?,
    })
}

/// Track ids are not in annotation order, and real tracks fit the key-frame boxes best a few
/// frames early, so pairs are made by their best overlap near the key frame, best pair first.
/// Pairs that are already made stay.
pub(super) fn match_to_players(tracks: &mut [Track], clip: &Clip) {
    let taken = Vec::from_iter(tracks.iter().filter_map(|track| track.player));
    let overlap = |track: usize, player: usize| {
        if tracks[track].player.is_some() || taken.contains(&player) {
            return 0.0;
        }
        let near_key_frame = tracks[track].boxes.range(-4..=1);
        near_key_frame.map(|(_, bounds)| bounds.overlap(clip.players[player].bounds)).fold(0.0, f32::max)
    };
    for (track, player) in pair_up(tracks.len(), clip.players.len(), overlap) {
        tracks[track].player = Some(player);
    }
}

/// Pairs the members of two lists by index, greatest overlap first, each at most once.
pub(super) fn pair_up(firsts: usize, seconds: usize, overlap: impl Fn(usize, usize) -> f32) -> Vec<(usize, usize)> {
    const MIN_OVERLAP: f32 = 0.15;
    let all = (0..firsts).flat_map(|first| (0..seconds).map(move |second| (first, second)));
    let mut candidates =
        Vec::from_iter(all.map(|pair| (overlap(pair.0, pair.1), pair)).filter(|&(overlap, _)| overlap >= MIN_OVERLAP));
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut pairs: Vec<(usize, usize)> = Vec::new();
    for (_, (first, second)) in candidates {
        if pairs.iter().all(|pair| pair.0 != first && pair.1 != second) {
            pairs.push((first, second));
        }
    }
    pairs
}
