//! A detector's boxes, joined up into tracks.

use std::collections::BTreeMap;
use std::path::Path;

use super::geometry::parse_box;
use super::ids::parse_number;
use super::tracks::{match_to_players, pair_up};
use super::{BoundingBox, Clip, MAX_PLAYERS, PlayerAction, Profile, Track};
use crate::files::{Problem, first_of_each, parse_lines};

/// A box, and its action if the detector names one.
type Detection = (BoundingBox, Option<PlayerAction>);

/// Each of the key frame's detections is followed both ways, from frame to frame, by overlap.
/// Its action is that of the annotated player whom it fits, else the detector's, else an idle one.
pub(super) fn read_detections(path: &Path, clip: &Clip, profile: &Profile, problems: &mut Vec<Problem>) -> Vec<Track> {
    let rows = parse_lines(path, problems, |words| parse_line(words, clip, profile));
    let frames = first_of_each(path, rows, |&(offset, _)| offset, |_| "this frame".into(), problems);
    let frames = BTreeMap::from_iter(frames.into_iter().map(|(_, frame)| frame));
    let idle = profile.player_actions().find(|&action| profile.is_idle(action));
    let start = |&(bounds, action): &Detection| {
        Some(Track { player: None, action: action.or(idle)?, takes_part: false, boxes: [(0, bounds)].into() })
    };
    let mut tracks = Vec::from_iter(frames.get(&0).into_iter().flatten().filter_map(start));
    match_to_players(&mut tracks, clip);
    for (&offset, found) in frames.range(1..).chain(frames.range(..0).rev()) {
        let latest = |track: &Track| {
            if offset > 0 { track.boxes.values().next_back().copied() } else { track.boxes.values().next().copied() }
        };
        let overlap = |track: usize, detection: usize| {
            latest(&tracks[track]).map_or(0.0, |latest| latest.overlap(found[detection].0))
        };
        for (track, detection) in pair_up(tracks.len(), found.len(), overlap) {
            tracks[track].boxes.insert(offset, found[detection].0);
        }
    }
    tracks
}

fn parse_line(words: &[&str], clip: &Clip, profile: &Profile) -> Result<(i32, Vec<Detection>), String> {
    let [frame, count, rest @ ..] = words else { return Err("expected a frame and its number of boxes".into()) };
    let offset = clip.id.parse_offset(frame, profile.frames.offsets())?;
    let (count, (boxes, left_over)) = (parse_number(count, "box")? as usize, rest.as_chunks::<6>());
    if boxes.len() != count || !left_over.is_empty() || count > MAX_PLAYERS {
        return Err(format!("expected {count} boxes, at most {MAX_PLAYERS}, each as x y width height score label"));
    }
    let detection = |&[x, y, width, height, _score, label]: &[&str; 6]| {
        Ok((parse_box([x, y, width, height])?, profile.parse_action(label).ok()))
    };
    Ok((offset, boxes.iter().map(detection).collect::<Result<_, String>>()?))
}
