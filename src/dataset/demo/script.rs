//! The script of a video: who plays the ball when and how, and where everyone stands.

use std::array;

use glam::{Quat, Vec2, Vec3, vec2, vec3};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::Recipe;
use super::camera::Camera;
use super::pose::Stance;
use crate::dataset::{Profile, Side};

/// Players 0 to 5 are the left team. In each team, 0 sets, 1 to 3 hit, and 4 and 5 defend.
pub const PLAYERS: usize = 12;
const TEAM: usize = PLAYERS / 2;
pub const BALL_RADIUS: f32 = 0.13;

/// Places for one team: metres from the net, and from the court's long axis.
type Formation = [(f32, f32); TEAM];
const RECEIVE: Formation = [(1.6, 0.8), (5.4, -3.0), (2.2, -1.0), (5.0, 3.1), (7.0, -0.8), (7.2, 1.6)];
const APPROACH: Formation = [(1.5, 0.7), (3.4, -3.7), (2.2, -0.7), (3.3, 3.6), (5.6, -1.2), (6.0, 1.6)];
const COVER: Formation = [(1.6, 0.4), (2.4, -3.2), (1.0, -0.5), (2.4, 3.2), (3.8, -1.2), (4.8, 1.2)];
const DEFEND: Formation = [(4.8, 3.0), (0.7, -2.2), (0.6, 0.0), (0.7, 2.2), (5.2, -3.0), (7.4, 0.0)];
const HUDDLE: Formation = [(3.1, 0.0), (3.5, -0.9), (4.4, -0.9), (3.5, 0.9), (4.9, 0.0), (4.4, 0.9)];

/// What happens at a beat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Serve,
    Pass,
    Set,
    Spike,
    /// The ball rebounds from the block.
    Block,
    /// The ball meets the floor.
    Land,
    /// The winners gather.
    Cheer,
    /// Nothing; it lets the motion run on.
    Rest,
}

/// A moment of the script. Everything between two beats is interpolated.
#[derive(Clone, Debug)]
pub struct Beat {
    pub frame: i32,
    pub event: Event,
    pub side: Side,
    /// Who plays the ball.
    pub toucher: Option<usize>,
    pub ball: Option<Vec3>,
    pub spots: [Vec2; PLAYERS],
    pub stances: [Stance; PLAYERS],
    pub pan: f32,
    /// The labeller's right and given `(side, play)`, if this beat has a clip.
    pub clip: Option<[(Side, &'static str); 2]>,
}

/// One video.
pub struct Match {
    pub camera: Camera,
    /// Picks the colours of the hall and the teams.
    pub look: u64,
    /// Each player's size, relative to the poses'.
    pub builds: [f32; PLAYERS],
    pub beats: Vec<Beat>,
}

pub fn side_of(player: usize) -> Side {
    Side::BOTH[player / TEAM]
}

fn team(side: Side) -> std::ops::Range<usize> {
    side as usize * TEAM..(side as usize + 1) * TEAM
}

/// The direction along x in which a side's half lies.
pub fn outwards(side: Side) -> f32 {
    if side == Side::Left { -1.0 } else { 1.0 }
}

/// Players face the net, each turned a little so that both arms show.
pub fn facing(player: usize) -> Quat {
    let turn = [0.5, -0.4, 0.3, 0.45, -0.35, 0.3][player % TEAM];
    Quat::from_rotation_z(if side_of(player) == Side::Left { turn } else { std::f32::consts::PI - turn })
}

impl Match {
    pub fn new(recipe: &Recipe, video: u32, profile: &Profile) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(recipe.seed);
        rng.set_stream(video.into());
        let off_centre = rng.random_range(1.6..2.6) * if rng.random() { 1.0 } else { -1.0 };
        let position = vec3(off_centre, rng.random_range(-20.0..-18.5), rng.random_range(6.8..7.8));
        let camera = Camera::new(profile.frame_size(video), position, rng.random_range(1.08..1.16));
        let builds = array::from_fn(|_| rng.random_range(0.95..1.06));
        let look = recipe.seed.wrapping_add(video.into());
        let mut writer = Writer { rng, builds, beats: Vec::new(), clips_left: recipe.clips };
        while writer.clips_left > 0 || writer.beats.is_empty() {
            writer.rally();
        }
        Self { camera, look, builds, beats: writer.beats }
    }
}

struct Writer {
    rng: ChaCha8Rng,
    builds: [f32; PLAYERS],
    beats: Vec<Beat>,
    clips_left: u32,
}

impl Writer {
    fn chance(&mut self, probability: f64) -> bool {
        self.rng.random_bool(probability)
    }

    /// Real key frames are multiples of five.
    fn frames(&mut self, least: i32, most: i32) -> i32 {
        5 * self.rng.random_range(least / 5..=most / 5)
    }

    fn rally(&mut self) {
        let mut side = if self.chance(0.5) { Side::Left } else { Side::Right };
        self.play(Event::Serve, side, Stance::Spike, (300, 700));
        side = side.opposite();
        let mut flight = (30, 35);
        loop {
            let stance = match self.rng.random_range(0..100) {
                0..13 => Stance::Overhand,
                13..28 if flight.1 <= 20 => Stance::Dive,
                _ => Stance::Bump,
            };
            self.play(Event::Pass, side, stance, flight);
            if !self.build_attack(side) {
                (side, flight) = (side.opposite(), (40, 50));
                continue;
            }
            match self.rng.random_range(0..100) {
                0..42 => return self.end_point(side),
                42..54 => {
                    self.play(Event::Block, side.opposite(), Stance::Block, (5, 5));
                    if self.chance(0.35) {
                        return self.end_point(side.opposite());
                    }
                    flight = (15, 25);
                }
                _ => (side, flight) = (side.opposite(), (10, 20)),
            }
        }
    }

    /// Plays the rest of a possession, and says whether it ended in a spike or a free ball.
    fn build_attack(&mut self, side: Side) -> bool {
        match self.rng.random_range(0..100) {
            0..6 => return false,
            6..14 => {
                self.play(Event::Pass, side, Stance::Bump, (35, 50));
                let stance = if self.chance(0.25) { Stance::Roll } else { Stance::Bump };
                self.play(Event::Pass, side, stance, (35, 50));
                return false;
            }
            14..19 => {}
            _ => {
                let stance = if self.chance(0.19) { Stance::Bump } else { Stance::Overhand };
                self.play(Event::Set, side, stance, (30, 50));
            }
        }
        let stance = if self.chance(0.06) { Stance::Tip } else { Stance::Spike };
        self.play(Event::Spike, side, stance, (25, 40));
        true
    }

    fn end_point(&mut self, winner: Side) {
        self.play(Event::Land, winner.opposite(), Stance::Ready, (10, 10));
        self.play(Event::Rest, winner, Stance::Stand, (30, 30));
        self.play(Event::Cheer, winner, Stance::Cheer, (40, 70));
        self.play(Event::Rest, winner, Stance::Stand, (40, 40));
    }

    /// Adds a beat, some frames after the last.
    fn play(&mut self, event: Event, side: Side, stance: Stance, (least, most): (i32, i32)) {
        const RUN_PER_FRAME: f32 = 0.11;
        let frames = self.frames(least, most);
        let last = self.beats.last().cloned();
        let toucher = self.choose_toucher(event, side, last.as_ref());
        let (mut spots, mut stances) = self.arrange(event, side, toucher, last.as_ref());
        if let Some(last) = last.as_ref().filter(|_| event != Event::Serve) {
            for (spot, from) in spots.iter_mut().zip(last.spots) {
                *spot = from.move_towards(*spot, RUN_PER_FRAME * frames as f32);
            }
        }
        let ball = match (toucher, last.as_ref()) {
            (Some(player), _) => {
                stances[player] = stance;
                let hand = stance.pose().hands[1] * self.builds[player] + Vec3::Z * (stance.jump() + BALL_RADIUS);
                Some(spots[player].extend(0.0) + facing(player) * hand)
            }
            (None, Some(last)) => self.loose_ball(event, side, last),
            (None, None) => None,
        };
        let aim = ball.map_or(outwards(side) * 4.0, |ball| ball.x) / 6.5;
        let pan = last.as_ref().map_or(aim, |last| {
            let turn = 0.02 * frames as f32;
            last.pan + (aim.clamp(-1.0, 1.0) - last.pan).clamp(-turn, turn)
        });
        let frame = last.map_or(1000, |last| last.frame) + frames;
        let clip = self.label(event, side, stance);
        self.beats.push(Beat { frame, event, side, toucher, ball, spots, stances, pan, clip });
    }

    fn choose_toucher(&mut self, event: Event, side: Side, last: Option<&Beat>) -> Option<usize> {
        let roles: &[usize] = match event {
            Event::Serve => &[5],
            Event::Pass if last.is_some_and(|last| last.event == Event::Serve) => &[1, 3, 4, 5],
            Event::Pass => &[4, 5],
            Event::Set => &[0],
            Event::Spike => &[1, 1, 2, 3],
            Event::Block => {
                return team(side).find(|&player| last.is_some_and(|last| last.stances[player] == Stance::Block));
            }
            Event::Land | Event::Cheer | Event::Rest => return None,
        };
        let players = roles.iter().map(|role| team(side).start + role);
        let rested: Vec<_> = players.filter(|&player| last.is_none_or(|last| last.toucher != Some(player))).collect();
        Some(rested[self.rng.random_range(0..rested.len())])
    }

    /// Where everyone wants to be at a beat, and in what stance.
    fn arrange(
        &mut self,
        event: Event,
        side: Side,
        toucher: Option<usize>,
        last: Option<&Beat>,
    ) -> ([Vec2; PLAYERS], [Stance; PLAYERS]) {
        let (own, other) = match (event, last) {
            (Event::Block, Some(last)) => return (last.spots, last.stances),
            (Event::Land, Some(last)) => return (last.spots, [Stance::Stand; PLAYERS]),
            (Event::Serve, _) => (DEFEND, RECEIVE),
            (Event::Set, _) => (APPROACH, DEFEND),
            (Event::Spike, _) => (COVER, DEFEND),
            (Event::Cheer | Event::Rest, _) => (HUDDLE, RECEIVE),
            _ => (RECEIVE, DEFEND),
        };
        let mut stances = [Stance::Stand; PLAYERS];
        let mut spots: [Vec2; PLAYERS] = array::from_fn(|player| {
            let is_own = side_of(player) == side;
            let (depth, across) = if is_own { own } else { other }[player % TEAM];
            let stray = if is_own && own == HUDDLE { 0.25 } else { (0.3 * depth).min(0.9) };
            let depth = depth + self.rng.random_range(-stray..stray);
            stances[player] = match event {
                Event::Cheer if is_own && self.chance(0.7) => Stance::Cheer,
                Event::Set if !is_own && depth < 1.0 && self.chance(0.6) => Stance::Wait,
                Event::Set | Event::Spike if is_own && player % TEAM == 2 && self.chance(0.2) => Stance::Decoy,
                Event::Spike if depth > 3.0 => Stance::Ready,
                Event::Pass if is_own && depth > 4.0 && self.chance(0.4) => Stance::Ready,
                _ => Stance::Stand,
            };
            vec2(outwards(side_of(player)) * depth, across + self.rng.random_range(-0.6..0.6))
        });
        match (event, toucher) {
            (Event::Serve, Some(server)) => spots[server].x = outwards(side) * 9.4,
            (Event::Set, Some(setter)) => spots[setter].x += outwards(side) * self.rng.random_range(0.0..1.2),
            (Event::Spike, Some(hitter)) => {
                spots[hitter].x = outwards(side) * self.rng.random_range(0.9..1.4);
                let wing = if spots[hitter].y < 0.0 { 1 } else { 3 };
                for (role, aside) in [(wing, 0.3), (2, -0.45)] {
                    let blocker = team(side.opposite()).start + role;
                    spots[blocker] = vec2(-outwards(side) * 0.42, spots[hitter].y + aside * spots[hitter].y.signum());
                    stances[blocker] = Stance::Block;
                }
            }
            _ => {}
        }
        (spots, stances)
    }

    /// The ball when nobody has it: it lands, bounces away, and is gone.
    fn loose_ball(&mut self, event: Event, side: Side, last: &Beat) -> Option<Vec3> {
        match (event, last.event) {
            (Event::Land, _) => Some(vec3(
                outwards(side) * self.rng.random_range(3.5..7.0),
                self.rng.random_range(-3.5..3.5),
                BALL_RADIUS,
            )),
            (_, Event::Land) => last.ball.map(|ball| ball + Vec3::X * ball.x.signum() * 11.0),
            _ => None,
        }
    }

    /// Labels a beat as the real dataset's labellers did: mostly by the main player's pose,
    /// now and then on the wrong side, and not every touch.
    fn label(&mut self, event: Event, side: Side, stance: Stance) -> Option<[(Side, &'static str); 2]> {
        let (play, annotated) = match event {
            Event::Pass => ("pass", 0.9),
            Event::Set => ("set", 0.95),
            Event::Spike => ("spike", 0.95),
            Event::Cheer => ("win point", 0.9),
            _ => return None,
        };
        if self.clips_left == 0 || !self.chance(annotated) {
            return None;
        }
        self.clips_left -= 1;
        let by_pose = match stance {
            Stance::Bump | Stance::Dive => "pass",
            Stance::Overhand | Stance::Tip => "set",
            Stance::Spike | Stance::Roll => "spike",
            _ => play,
        };
        let given_play = if self.chance(0.85) { by_pose } else { play };
        let given_side = if self.chance(0.006) { side.opposite() } else { side };
        Some([(side, play), (given_side, given_play)])
    }
}
