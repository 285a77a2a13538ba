//! `tracks_normalized.pkl`, the tracks that DECOMPL and DIN train on.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;

use glam::{Vec2, vec2};

use super::pickle::{Id, Pickle, Value};
use super::tracks::match_to_players;
use super::{BoundingBox, Clip, ClipId, MAX_PLAYERS, Track};
use crate::files::{Problem, read_bytes};
use crate::words::number;

/// Five times the real one.
const MAX_BYTES: u64 = 256 << 20;
/// Of all clips together. A pickle can name one dict of frames any number of times.
const MAX_FRAMES: usize = 500_000;

/// A box as `y1 x1 y2 x2`, in fractions of the frame.
type Row = [f32; 4];

/// Every clip's boxes, by frame. A player has the same row in each of a clip's frames.
#[derive(Debug, Default)]
pub(super) struct PickledTracks(BTreeMap<ClipId, Result<BTreeMap<i64, Vec<Row>>, Problem>>);

impl PickledTracks {
    pub fn read(path: &Path) -> Result<Self, Problem> {
        let bytes = read_bytes(path, MAX_BYTES)?;
        let pickle = Pickle::read(&bytes).map_err(|why| Problem::new(path, format!("not a readable pickle: {why}")))?;
        let expected = "expected {(video, clip): {frame: array}}, with rows of y1 x1 y2 x2 as fractions";
        let clips = pairs(&pickle, pickle.root).ok_or_else(|| Problem::new(path, expected))?;
        let frames = clips.iter().map(|&[_, frames]| pairs(&pickle, frames).map_or(0, <[_]>::len).max(1));
        if frames.sum::<usize>() > MAX_FRAMES {
            return Err(Problem::new(path, format!("it has more than the limit of {} frames", number(MAX_FRAMES))));
        }
        let clip = |&[key, frames]: &[Id; 2]| {
            let id = clip_id(&pickle, key).ok_or_else(|| Problem::new(path, expected))?;
            let boxes = boxes_by_frame(&pickle, frames);
            Ok((id, boxes.ok_or_else(|| Problem::new(path, format!("clip {id}: {expected}")))))
        };
        clips.iter().map(clip).collect::<Result<_, _>>().map(Self)
    }

    /// The tracks that follow a clip's annotated players, in frames of this size and with these offsets.
    pub fn of(&self, clip: &Clip, size: Vec2, offsets: RangeInclusive<i32>) -> Result<Vec<Track>, Problem> {
        let (Some(frames), Some(anyone)) = (self.0.get(&clip.id), clip.players.first()) else { return Ok(Vec::new()) };
        let frames = frames.as_ref().map_err(Problem::clone)?;
        let track = |row: usize| {
            let boxes = frames.iter().filter_map(|(&frame, rows)| {
                let [y1, x1, y2, x2] = *rows.get(row)?;
                let offset = i32::try_from(frame.checked_sub(clip.id.frame.into())?)
                    .ok()
                    .filter(|offset| offsets.contains(offset))?;
                Some((offset, BoundingBox::from_corners(vec2(x1, y1) * size, vec2(x2, y2) * size)))
            });
            Track { player: None, action: anyone.action, takes_part: false, boxes: boxes.collect() }
        };
        let mut tracks: Vec<_> = (0..frames.values().map(Vec::len).max().unwrap_or(0)).map(track).collect();
        match_to_players(&mut tracks, clip);
        // The file has no actions, so a track says nothing without its player.
        let with_action = |track: Track| Some(Track { action: clip.players[track.player?].action, ..track });
        Ok(tracks.into_iter().filter_map(with_action).collect())
    }
}

/// A dict's keys and values.
fn pairs<'a>(pickle: &'a Pickle, dict: Id) -> Option<&'a [[Id; 2]]> {
    let (pairs, rest) = pickle.items(dict)?.as_chunks();
    rest.is_empty().then_some(pairs)
}

fn clip_id(pickle: &Pickle, key: Id) -> Option<ClipId> {
    let [video, frame] = <[Id; 2]>::try_from(pickle.items(key)?).ok()?.map(|part| pickle.int(part)?.try_into().ok());
    Some(ClipId { video: video?, frame: frame? })
}

fn boxes_by_frame(pickle: &Pickle, frames: Id) -> Option<BTreeMap<i64, Vec<Row>>> {
    pairs(pickle, frames)?.iter().map(|&[frame, array]| Some((pickle.int(frame)?, rows(pickle, array)?))).collect()
}

/// A NumPy array of floats, from what it is pickled as.
fn rows(pickle: &Pickle, array: Id) -> Option<Vec<Row>> {
    /// How far outside the frame a box may lie. Beyond it, these are pixels and not fractions.
    const MOST: f32 = 4.0;
    const MAX_BYTES: usize = MAX_PLAYERS * size_of::<[f64; 4]>();
    let (shape, order, data) = match *pickle.items(array)? {
        [_version, shape, _type, order, data] => (shape, order, data),
        // Protocol 5
        [data, _type, shape, order] => (shape, order, data),
        _ => return None,
    };
    let by_columns = matches!(pickle.get(order), Value::Bool(true) | Value::Text(b"F"));
    let count = match Vec::from_iter(pickle.items(shape)?.iter().take(3).map(|&size| pickle.int(size)))[..] {
        [Some(0), ..] => return Some(Vec::new()),
        [Some(count), Some(4)] => usize::try_from(count).ok().filter(|&count| count <= MAX_PLAYERS)?,
        _ => return None,
    };
    // Protocol 2 has no bytes, and gives them as text to be encoded in Latin-1.
    let bytes: Vec<u8> = match *pickle.get(pickle.items(data).and_then(|call| call.first().copied()).unwrap_or(data)) {
        Value::Bytes(bytes) if bytes.len() <= MAX_BYTES => bytes.into(),
        Value::Text(text) if text.len() <= 2 * MAX_BYTES => {
            str::from_utf8(text).ok()?.chars().map(|letter| letter as u8).collect()
        }
        _ => return None,
    };
    let values: Vec<f32> = match bytes.len() / (4 * count) {
        4 => bytes.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value)).collect(),
        8 => bytes.as_chunks().0.iter().map(|&value| f64::from_le_bytes(value) as f32).collect(),
        _ => return None,
    };
    let row =
        |row| std::array::from_fn(|column| values[if by_columns { column * count + row } else { 4 * row + column }]);
    values.iter().all(|value| value.abs() <= MOST).then(|| (0..count).map(row).collect())
}
