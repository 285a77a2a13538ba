//! What the ball says: where it was touched, by whom, and where it came from and went to.
//!
//! Distances are in player heights and times in frames, so that nothing depends on the zoom.

use glam::{Vec2, vec2};

use crate::dataset::{Clip, Media, Side, Sighting, Track};

/// Velocities are taken over this many frames, as annotated positions wobble by a few pixels.
const SPAN: usize = 3;
/// Gravity, for players 1.9 m tall at 25 frames a second.
const GRAVITY: f32 = 9.81 / 1.9 / (25.0 * 25.0);
/// The least change of velocity that counts as a touch: about 4.5 m/s.
const MIN_KICK: f32 = 0.095;
/// How far from a player's box the ball may be when they touch it.
const REACH: f32 = 0.45;
/// Key frames are picked by eye, and miss their touch by a few frames.
const KEY_TOUCH_FRAMES: u32 = 6;
/// Slower than this towards or away from the net could be the camera's doing.
const MIN_DRIFT: f32 = 0.02;
/// The net's place is known only roughly.
const NET_MARGIN: f32 = 0.35;
/// Faster than this, and not rising, a ball has been attacked.
const DRIVEN: f32 = 0.12;

/// A sudden turn of the ball, next to a player.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Touch {
    /// Frames from the key frame.
    pub offset: i32,
    /// The ball's place in that frame, in pixels.
    pub position: Vec2,
    /// The player who made it, as an index into [`Media::sightings`].
    pub player: usize,
    /// That player's team.
    pub side: Side,
}

/// Where the ball came from, as the player who touches it sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    /// From across the net.
    Opponent,
    /// From their own side.
    Teammate,
}

/// Where the ball went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Departure {
    /// It stayed on their side.
    Stays,
    /// Over the net, in an arc.
    Lofted,
    /// At the net or over it, fast and flat or downwards.
    Driven,
}

/// The touch that a clip is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyTouch {
    /// Who made it.
    pub side: Side,
    /// Absent where the clip does not show it.
    pub arrival: Option<Arrival>,
    /// Absent where the clip does not show it.
    pub departure: Option<Departure>,
}

/// The ball's path with the camera's pan taken out, in player heights, and with x from the net.
struct Flight {
    stretches: Vec<Vec<(i32, Vec2)>>,
    height: f32,
}

fn median(mut values: Vec<f32>) -> Option<f32> {
    values.sort_by(f32::total_cmp);
    values.get(values.len() / 2).copied()
}

impl Flight {
    fn new(clip: &Clip, media: &Media) -> Option<Self> {
        let height =
            median(clip.players.iter().map(|player| player.bounds.size.y).collect()).filter(|&height| height > 0.0)?;
        let net = media.dividing_line?;
        let steady = |(offset, pixel): (i32, Vec2)| (offset, (pixel - vec2(net + pan(media, offset), 0.0)) / height);
        let stretches = media.ball.stretches().into_iter().map(|stretch| stretch.into_iter().map(steady).collect());
        Some(Self { stretches: stretches.collect(), height })
    }

    fn between(&self, first: i32, last: i32) -> Vec<(i32, Vec2)> {
        self.stretches.iter().flatten().copied().filter(|(offset, _)| (first..=last).contains(offset)).collect()
    }
}

/// How far the picture has slid since the key frame. Players move every way, so what most of
/// them seem to do together is the camera.
fn pan(media: &Media, offset: i32) -> f32 {
    let slide = |track: &Track| Some(track.nearest(offset)?.1.centre().x - track.boxes.get(&0)?.centre().x);
    median(media.tracks.iter().filter_map(slide).collect()).unwrap_or(0.0)
}

fn velocity(path: &[(i32, Vec2)]) -> Option<Vec2> {
    let ((start, from), (end, to)) = (path.first()?, path.last()?);
    (end > start).then(|| (*to - *from) / (end - start) as f32)
}

/// The touches in a clip, in order.
pub fn find_touches(clip: &Clip, media: &Media) -> Vec<Touch> {
    let Some(flight) = Flight::new(clip, media) else { return Vec::new() };
    let mut touches = Vec::new();
    for stretch in &flight.stretches {
        let kick = |window: &[(i32, Vec2)]| {
            let change = velocity(&window[SPAN..])? - velocity(&window[..=SPAN])? - Vec2::Y * GRAVITY * SPAN as f32;
            Some((window[SPAN].0, change.length()))
        };
        let kicks: Vec<_> = stretch.windows(2 * SPAN + 1).filter_map(kick).collect();
        for &(offset, strength) in kicks.iter().filter(|(_, strength)| *strength >= MIN_KICK) {
            let is_stronger = |&(other, rival): &(i32, f32)| {
                offset.abs_diff(other) as usize <= SPAN && (rival, offset) > (strength, other)
            };
            if !kicks.iter().any(is_stronger) {
                touches.extend(touch_at(offset, clip, media, flight.height));
            }
        }
    }
    touches
}

/// None if nobody is near: the ball has met the floor or the net.
fn touch_at(offset: i32, clip: &Clip, media: &Media, height: f32) -> Option<Touch> {
    /// How far a player may have run per frame since their box was last known.
    const RUN: f32 = 0.02;
    let position = media.ball.at(offset)?;
    let sightings = media.sightings(clip, offset);
    let gap = |seen: &Sighting| {
        position.distance(position.clamp(seen.bounds.min, seen.bounds.max().max(seen.bounds.min))) / height
    };
    // Boxes overlap, so among those in reach, it is whoever's hands are nearest: at the top or the middle.
    let unlikeliness = |seen: &Sighting| {
        let to_hands = position
            .distance(seen.bounds.centre())
            .min(position.distance(seen.bounds.centre().with_y(seen.bounds.min.y)));
        gap(seen) + 0.5 * to_hands / height
    };
    let in_reach = sightings
        .iter()
        .enumerate()
        .filter(|(_, seen)| gap(seen) <= REACH + RUN * seen.age as f32 && position.y < seen.bounds.max().y);
    let (player, seen) = in_reach.min_by(|a, b| unlikeliness(a.1).total_cmp(&unlikeliness(b.1)))?;
    Some(Touch { offset, position, player, side: seen.side? })
}

/// The place among a clip's touches of the one that its key frame is about.
pub fn nearest_to_key(touches: &[Touch]) -> Option<usize> {
    let distance = |&place: &usize| touches[place].offset.unsigned_abs();
    (0..touches.len()).filter(|place| distance(place) <= KEY_TOUCH_FRAMES).min_by_key(distance)
}

/// The touch at a clip's key frame, if the ball shows one.
pub fn key_touch(clip: &Clip, media: &Media) -> Option<KeyTouch> {
    let (flight, touches) = (Flight::new(clip, media)?, find_touches(clip, media));
    let place = nearest_to_key(&touches)?;
    let (touch, previous, next) = (touches[place], touches[..place].last(), touches.get(place + 1));
    // Positive on the toucher's side of the net, and for moving away from it.
    let depth = |point: Vec2| if touch.side == Side::Left { -point.x } else { point.x };
    let is_across = |path: &[(i32, Vec2)]| path.iter().any(|&(_, point)| depth(point) < -NET_MARGIN);

    let before = flight.between(previous.map_or(i32::MIN, |previous| previous.offset), touch.offset);
    let arrival = match velocity(&before).map(depth) {
        _ if is_across(&before) => Some(Arrival::Opponent),
        Some(drift) if drift > 2.0 * MIN_DRIFT => Some(Arrival::Opponent),
        Some(drift) if drift < -MIN_DRIFT => Some(Arrival::Teammate),
        _ => None,
    };

    let after = flight.between(touch.offset, next.map_or(i32::MAX, |next| next.offset));
    let departure = velocity(&after[..after.len().min(SPAN + 2)]).and_then(|first| match velocity(&after) {
        _ if depth(first) < -DRIVEN && first.y > depth(first) / 2.0 => Some(Departure::Driven),
        _ if is_across(&after) => Some(Departure::Lofted),
        Some(_) if after.len() > 3 * SPAN => Some(Departure::Stays),
        _ => None,
    });
    Some(KeyTouch { side: touch.side, arrival, departure })
}
