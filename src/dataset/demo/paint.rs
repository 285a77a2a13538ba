//! Drawing one frame of a match.

use glam::{Vec3, vec2, vec3};
use image::RgbaImage;
use tiny_skia::Pixmap;

use super::arena::{self, Canvas, Look, Rgba, SKINS, shade};
use super::motion::Body;
use super::script::{BALL_RADIUS, Match, PLAYERS, facing, outwards, side_of};

/// A match with its arena already drawn.
pub struct Painter {
    video: Match,
    look: Look,
    panorama: Pixmap,
}

impl Painter {
    pub fn new(video: Match) -> Self {
        let look = Look::numbered(video.look);
        Self { panorama: arena::panorama(video.camera, look, video.look), look, video }
    }

    pub fn paint(&self, frame: i32) -> RgbaImage {
        let moment = self.video.at(frame);
        let camera = moment.camera;
        let mut canvas = Canvas::new(camera);
        let (start, length) = (4 * camera.left_edge(), 4 * camera.size.x as usize);
        let panorama_rows = self.panorama.data().chunks(4 * self.panorama.width() as usize);
        for (row, wide) in canvas.pixmap.data_mut().chunks_mut(length).zip(panorama_rows) {
            row.copy_from_slice(&wide[start..start + length]);
        }

        for body in &moment.bodies {
            canvas.oval(body.spot.extend(0.0), vec2(0.46, 0.13), 0x00000038);
        }
        if let Some(ball) = moment.ball {
            canvas.oval(ball.with_z(0.0), vec2(0.15, 0.05), 0x00000038);
        }
        // The team beyond the net, the net, then the team on the camera's side; each far to near.
        let mut players: Vec<usize> = (0..PLAYERS).collect();
        players.sort_by(|&a, &b| moment.bodies[b].spot.y.total_cmp(&moment.bodies[a].spot.y));
        let (near, far): (Vec<_>, Vec<_>) =
            players.into_iter().partition(|&player| outwards(side_of(player)) * camera.position.x > 0.0);
        arena::post(&mut canvas, 1.0);
        far.into_iter().for_each(|player| self.player(&mut canvas, player, &moment.bodies[player]));
        arena::net(&mut canvas);
        near.into_iter().for_each(|player| self.player(&mut canvas, player, &moment.bodies[player]));
        arena::post(&mut canvas, -1.0);
        if let Some(centre) = moment.ball {
            ball(&mut canvas, centre, frame);
        }
        RgbaImage::from_raw(camera.size.x, camera.size.y, canvas.pixmap.take())
            .expect("the canvas has the frame's size")
    }

    fn player(&self, canvas: &mut Canvas, player: usize, Body { pose, .. }: &Body) {
        const HAIRS: [Rgba; 4] = [0x2A1E18FF, 0x14110FFF, 0x6B4423FF, 0xB58A4AFF];
        let side = side_of(player) as usize;
        let [shirt, shorts] = self.look.kits[side];
        let shirt = if player % (PLAYERS / 2) == 4 { self.look.libero[side] } else { shirt };
        let skin = SKINS[(player * 3 + side) % SKINS.len()];
        let (forwards, left) = (facing(player) * Vec3::X, facing(player) * Vec3::Y);
        let chest = pose.neck.lerp(pose.pelvis, 0.16);

        let leg = |canvas: &mut Canvas, limb: usize, light: f32| {
            let outward = if limb == 0 { left } else { -left };
            let (hip, knee, foot) = (pose.pelvis + outward * 0.09, pose.knees[limb], pose.feet[limb]);
            canvas.line(&[hip, knee], 0.16, shade(skin, light));
            canvas.line(&[knee, foot], 0.115, shade(skin, light));
            canvas.line(&[hip, hip.lerp(knee, 0.45)], 0.21, shade(shorts, light));
            canvas.line(&[knee, knee.lerp(foot, 0.12)], 0.14, shade(0x2A2E38FF, light));
            canvas.line(&[foot.lerp(knee, 0.2), foot, foot + forwards * 0.14], 0.11, shade(0xF2F2F2FF, light));
        };
        let arm = |canvas: &mut Canvas, limb: usize, light: f32| {
            let shoulder = chest + if limb == 0 { left } else { -left } * 0.18;
            canvas.line(&[shoulder, pose.elbows[limb], pose.hands[limb]], 0.095, shade(skin, light));
            canvas.line(&[shoulder, shoulder.lerp(pose.elbows[limb], 0.35)], 0.135, shade(shirt, 0.93 * light));
        };
        let (far, near) = if left.y > 0.0 { (0, 1) } else { (1, 0) };
        arm(canvas, far, 0.82);
        leg(canvas, far, 0.82);
        leg(canvas, near, 1.0);
        let waist = pose.pelvis.lerp(pose.neck, 0.22);
        canvas.line(&[pose.neck, pose.head()], 0.1, shade(skin, 0.88));
        canvas.line(&[waist, chest], 0.29, shirt);
        canvas.line(&[chest.lerp(waist, 0.25), chest.lerp(waist, 0.12)], 0.34, shirt);
        canvas.disc(pose.head() + Vec3::Z * 0.02 - forwards * 0.015, 0.118, HAIRS[player % HAIRS.len()]);
        canvas.disc(pose.head() - Vec3::Z * 0.015 + forwards * 0.025, 0.098, skin);
        arm(canvas, near, 1.0);
    }
}

fn ball(canvas: &mut Canvas, centre: Vec3, frame: i32) {
    canvas.disc(centre, BALL_RADIUS + 0.012, 0x10141CA0);
    canvas.disc(centre, BALL_RADIUS, 0xFFD83DFF);
    for panel in 0..3 {
        let spoke = |turn: f32, length: f32| {
            let angle = frame as f32 * 0.3 + panel as f32 * std::f32::consts::TAU / 3.0 + turn;
            centre + vec3(angle.cos(), 0.0, angle.sin()) * BALL_RADIUS * length
        };
        canvas.line(&[spoke(0.0, 0.25), spoke(0.5, 0.6), spoke(1.0, 0.82)], 0.04, 0x2050B0FF);
    }
}
