//! Where the players, the ball and the camera are in any frame, between the script's beats.

use std::array;

use glam::{Vec2, Vec3};

use super::camera::Camera;
use super::pose::{Pose, Stance};
use super::script::{Beat, Match, PLAYERS, facing};
use crate::dataset::BoundingBox;

/// Metres per frame, per frame, at 25 frames a second.
const GRAVITY: f32 = 9.81 / (25.0 * 25.0);
/// A stance is taken up over this many frames, and left over as many.
const STANCE_FRAMES: f32 = 11.0;
/// Metres per frame at which a player is in full stride.
const RUNNING_SPEED: f32 = 0.09;

/// One frame of a match, in court coordinates.
pub struct Moment {
    pub camera: Camera,
    pub bodies: [Body; PLAYERS],
    pub ball: Option<Vec3>,
}

pub struct Body {
    /// The point on the floor beneath the player.
    pub spot: Vec2,
    pub pose: Pose,
    pub is_running: bool,
}

impl Body {
    /// The player's box in whole pixels, cut to the frame; none if the player is out of view.
    pub fn bounds(&self, camera: &Camera) -> Option<BoundingBox> {
        let padding = 0.15 * camera.scale_at(self.pose.pelvis);
        let pixels = self.pose.joints().map(|joint| camera.project(joint));
        let (min, max) = pixels.fold((Vec2::MAX, Vec2::MIN), |(min, max), pixel| (min.min(pixel), max.max(pixel)));
        let in_frame = |corner: Vec2| corner.clamp(Vec2::ZERO, camera.size.as_vec2()).round();
        let bounds = BoundingBox::from_corners(in_frame(min - padding), in_frame(max + padding));
        camera.sees(camera.project(self.pose.pelvis)).then_some(bounds)
    }
}

fn ease(amount: f32) -> f32 {
    let amount = amount.clamp(0.0, 1.0);
    amount * amount * (3.0 - 2.0 * amount)
}

impl Match {
    pub fn at(&self, frame: i32) -> Moment {
        let next = self.beats.partition_point(|beat| beat.frame <= frame).clamp(1, self.beats.len() - 1);
        let (from, to) = (&self.beats[next - 1], &self.beats[next]);
        let length = (to.frame - from.frame) as f32;
        let elapsed = ((frame - from.frame) as f32).clamp(0.0, length);
        let along = elapsed / length;
        let flight = |(start, end): (Vec3, Vec3)| {
            start.lerp(end, along) + Vec3::Z * GRAVITY / 2.0 * elapsed * (length - elapsed)
        };
        let nearby = &self.beats[next.saturating_sub(2)..(next + 2).min(self.beats.len())];
        Moment {
            camera: self.camera.panned(from.pan + (to.pan - from.pan) * ease(along)),
            ball: from.ball.zip(to.ball).map(flight),
            bodies: array::from_fn(|player| {
                // Half eased, so that players slow down at a beat without all stopping at once.
                let spot = from.spots[player].lerp(to.spots[player], along.midpoint(ease(along)));
                let speed = from.spots[player].distance(to.spots[player]) / length;
                self.body(player, frame, spot, speed * (0.5 + 3.0 * along * (1.0 - along)), nearby)
            }),
        }
    }

    fn body(&self, player: usize, frame: i32, spot: Vec2, speed: f32, nearby: &[Beat]) -> Body {
        let swing = (frame as f32 * 0.42 + player as f32 * 1.7).sin();
        let mut pose = Stance::Stand.pose().blend(Pose::running(swing), (speed / RUNNING_SPEED).min(1.0));
        let mut height = 0.0_f32;
        // Farthest beat first, so that at a beat its own stance is the one that shows.
        let mut beats: Vec<_> = nearby.iter().filter(|beat| beat.stances[player] != Stance::Stand).collect();
        beats.sort_by_key(|beat| -(beat.frame - frame).abs());
        for beat in beats {
            let (stance, away) = (beat.stances[player], (beat.frame - frame).abs() as f32);
            pose = pose.blend(stance.pose(), ease(1.3 * (1.0 - away / STANCE_FRAMES)));
            height = height.max(stance.jump() - GRAVITY / 2.0 * away * away);
        }
        let place = |joint: Vec3| spot.extend(height) + facing(player) * (joint * self.builds[player]);
        Body { spot, pose: pose.map(place), is_running: speed > 0.45 * RUNNING_SPEED }
    }
}
