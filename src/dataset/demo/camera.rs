//! From metres on the court to pixels in the frame.
//!
//! The court's x runs along its length with the net at 0, y away from the camera, and z up.

use glam::{UVec2, Vec2, Vec3, vec2, vec3};

/// How far the camera pans either way, as a share of the frame's width.
const PAN_REACH: f32 = 0.2;

/// A camera in the stands. It pans by sliding its picture, as a long lens nearly does,
/// which lets the arena be drawn once per video.
#[derive(Clone, Copy, Debug)]
pub struct Camera {
    pub size: UVec2,
    pub position: Vec3,
    view_from_court: glam::Mat4,
    focal: f32,
    /// Pixels to the right of the resting view.
    pan: f32,
}

impl Camera {
    pub fn new(size: UVec2, position: Vec3, zoom: f32) -> Self {
        let view_from_court = glam::camera::rh::view::look_at_mat4(position, vec3(0.0, 0.0, 2.2), Vec3::Z);
        Self { size, position, view_from_court, focal: zoom * size.x as f32, pan: 0.0 }
    }

    /// The camera turned by `amount`, from -1 (fully left) to 1.
    pub fn panned(self, amount: f32) -> Self {
        Self { pan: (amount.clamp(-1.0, 1.0) * self.margin() as f32).round(), ..self }
    }

    /// How many pixels of panorama lie either side of the resting view.
    pub fn margin(&self) -> u32 {
        (PAN_REACH * self.size.x as f32) as u32
    }

    /// The column of the panorama at which this view starts.
    pub fn left_edge(&self) -> usize {
        (self.margin() as f32 + self.pan) as usize
    }

    /// A camera that sees everything that this one can pan to.
    pub fn panorama(self) -> Self {
        Self { size: self.size + UVec2::X * 2 * self.margin(), pan: 0.0, ..self }
    }

    pub fn project(&self, point: Vec3) -> Vec2 {
        let seen = self.view_from_court.transform_point3(point);
        self.size.as_vec2() / 2.0 + vec2(seen.x, -seen.y) * self.scale_at(point) - Vec2::X * self.pan
    }

    /// Pixels per metre at a point's distance.
    pub fn scale_at(&self, point: Vec3) -> f32 {
        self.focal / -self.view_from_court.transform_point3(point).z
    }

    pub fn sees(&self, pixel: Vec2) -> bool {
        pixel.cmpge(Vec2::ONE).all() && pixel.cmplt(self.size.as_vec2()).all()
    }
}
