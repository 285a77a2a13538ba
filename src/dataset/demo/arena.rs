//! The hall: its colours, stands, floor and net, and a canvas that draws in metres.

use glam::{Vec2, Vec3, vec3};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use tiny_skia::{Color, FillRule, LineCap, LineJoin, Paint, Path, PathBuilder, Pixmap, Rect, Stroke, Transform};

use super::camera::Camera;

/// Red, green, blue and opacity, as `0xRRGGBBAA`.
pub type Rgba = u32;

pub const SKINS: [Rgba; 5] = [0xF1C7A3FF, 0xD9A273FF, 0x8D5B3AFF, 0xEBB98FFF, 0x6B4430FF];

/// The colours of one video.
#[derive(Clone, Copy)]
pub struct Look {
    surround: Rgba,
    court: Rgba,
    front_zone: Rgba,
    boards: Rgba,
    /// Shirt and shorts, for the left and the right team.
    pub kits: [[Rgba; 2]; 2],
    pub libero: [Rgba; 2],
}

impl Look {
    #[rustfmt::skip]
    pub fn numbered(number: u64) -> Self {
        const LOOKS: [Look; 3] = [
            Look { surround: 0x23486BFF, court: 0xD8A468FF, front_zone: 0xC98D4EFF, boards: 0x16304DFF, kits: [[0xB8323AFF, 0x2A1B22FF], [0xF6F7F9FF, 0x23486BFF]], libero: [0x22252BFF, 0x2FA37FFF] },
            Look { surround: 0x2B6F66FF, court: 0xCFA877FF, front_zone: 0xBF9059FF, boards: 0x1C3F3DFF, kits: [[0x27356BFF, 0xEEF1F5FF], [0xF5F5F0FF, 0xB8323AFF]], libero: [0xF2C94CFF, 0xB8323AFF] },
            Look { surround: 0x1F7480FF, court: 0xDE8E6BFF, front_zone: 0xD2744AFF, boards: 0x173F66FF, kits: [[0xF6F7F9FF, 0x27356BFF], [0x1D2740FF, 0xE8EBF0FF]], libero: [0xB8323AFF, 0xF2C94CFF] },
        ];
        LOOKS[(number % LOOKS.len() as u64) as usize]
    }
}

/// `colour` with its brightness multiplied by `factor`, which is at most 1.
pub fn shade(colour: Rgba, factor: f32) -> Rgba {
    let [red, green, blue, alpha] = colour.to_be_bytes();
    let dim = |channel: u8| (f32::from(channel) * factor) as u8;
    Rgba::from_be_bytes([dim(red), dim(green), dim(blue), alpha])
}

/// A picture and the camera that it is seen through. Positions and widths are in metres.
pub struct Canvas {
    pub pixmap: Pixmap,
    pub camera: Camera,
}

impl Canvas {
    pub fn new(camera: Camera) -> Self {
        Self { pixmap: Pixmap::new(camera.size.x, camera.size.y).expect("frames have an area"), camera }
    }

    fn paint(colour: Rgba) -> Paint<'static> {
        let [red, green, blue, alpha] = colour.to_be_bytes();
        let mut paint = Paint::default();
        paint.set_color(Color::from_rgba8(red, green, blue, alpha));
        paint
    }

    fn path(&self, points: &[Vec3]) -> Option<Path> {
        let mut path = PathBuilder::new();
        for Vec2 { x, y } in points.iter().map(|&point| self.camera.project(point)) {
            if path.is_empty() { path.move_to(x, y) } else { path.line_to(x, y) }
        }
        path.finish()
    }

    fn fill(&mut self, path: Option<Path>, colour: Rgba) {
        if let Some(path) = path {
            self.pixmap.fill_path(&path, &Self::paint(colour), FillRule::Winding, Transform::identity(), None);
        }
    }

    /// The parallelogram at `corner` with sides `a` and `b`.
    pub fn panel(&mut self, corner: Vec3, a: Vec3, b: Vec3, colour: Rgba) {
        self.fill(self.path(&[corner, corner + a, corner + a + b, corner + b]), colour);
    }

    pub fn line(&mut self, points: &[Vec3], width: f32, colour: Rgba) {
        let width = width * self.camera.scale_at(points[0]);
        let stroke = Stroke { width, line_cap: LineCap::Round, line_join: LineJoin::Round, ..Stroke::default() };
        if let Some(path) = self.path(points) {
            self.pixmap.stroke_path(&path, &Self::paint(colour), &stroke, Transform::identity(), None);
        }
    }

    /// An ellipse that faces the camera.
    pub fn oval(&mut self, centre: Vec3, radii: Vec2, colour: Rgba) {
        let (pixel, radii) = (self.camera.project(centre), radii * self.camera.scale_at(centre));
        let bounds = Rect::from_xywh(pixel.x - radii.x, pixel.y - radii.y, 2.0 * radii.x, 2.0 * radii.y);
        self.fill(bounds.and_then(PathBuilder::from_oval), colour);
    }

    pub fn disc(&mut self, centre: Vec3, radius: f32, colour: Rgba) {
        self.oval(centre, Vec2::splat(radius), colour);
    }
}

/// Half the length of the hall that any camera can see.
const HALL: f32 = 30.0;
const BACK_WALL: f32 = 8.5;

/// Everything that never moves, as wide as the camera pans.
pub fn panorama(camera: Camera, look: Look, seed: u64) -> Pixmap {
    let mut canvas = Canvas::new(camera.panorama());
    canvas.pixmap.fill(Color::from_rgba8(15, 19, 28, 255));
    stands(&mut canvas, look, &mut ChaCha8Rng::seed_from_u64(seed));
    floor(&mut canvas, look);
    boards(&mut canvas, look);
    canvas.pixmap
}

fn stands(canvas: &mut Canvas, look: Look, rng: &mut ChaCha8Rng) {
    let shirts = [look.kits[0][0], look.kits[1][0], look.libero[0], look.libero[1], 0x7C8AA0FF, 0x4E6E9EFF, 0x3A4152FF];
    for row in (0..13).rev() {
        let (y, z) = (BACK_WALL + 1.8 + 0.85 * row as f32, 0.7 + 0.42 * row as f32);
        // The crowd fades with distance, so that the ball stands out against it.
        let light = 0.52 - 0.028 * row as f32;
        canvas.panel(vec3(-HALL, y, z - 0.9), Vec3::X * 2.0 * HALL, Vec3::Z * 0.9, shade(0x39445AFF, light + 0.1));
        for seat in (-46..=46_i32).filter(|seat| seat.rem_euclid(16) != 8) {
            let seat = vec3(seat as f32 * 0.62, y, z);
            canvas.line(&[seat - Vec3::X * 0.1, seat + Vec3::X * 0.1], 0.3, shade(look.surround, light));
            if rng.random_bool(0.8) {
                let body = seat + vec3(rng.random_range(-0.08..0.08), 0.0, rng.random_range(-0.04..0.06));
                canvas.line(
                    &[body, body + Vec3::Z * 0.16],
                    0.42,
                    shade(shirts[rng.random_range(0..shirts.len())], light),
                );
                canvas.disc(body + Vec3::Z * 0.49, 0.115, shade(SKINS[rng.random_range(0..SKINS.len())], light));
            }
        }
    }
}

fn floor(canvas: &mut Canvas, look: Look) {
    const WHITE: Rgba = 0xF4F4EEFF;
    const BANDS: u8 = 40;
    // Lit from above the court: bands that brighten from the back wall to the camera.
    for band in 0..BANDS {
        let y = BACK_WALL - 0.2 * f32::from(band);
        let colour = shade(look.surround, 0.68 + 0.32 * f32::from(band) / f32::from(BANDS - 1));
        canvas.panel(vec3(-HALL, -10.0, 0.0), Vec3::X * 2.0 * HALL, Vec3::Y * (y + 10.0), colour);
    }
    canvas.panel(vec3(-9.0, -4.5, 0.0), Vec3::X * 18.0, Vec3::Y * 9.0, look.court);
    canvas.panel(vec3(-3.0, -4.5, 0.0), Vec3::X * 6.0, Vec3::Y * 9.0, look.front_zone);
    for x in [-9.0, -3.0, 0.0, 3.0, 9.0] {
        canvas.panel(vec3(x - 0.035, -4.5, 0.0), Vec3::X * 0.07, Vec3::Y * 9.0, WHITE);
    }
    for y in [-4.5_f32, 4.5] {
        canvas.panel(vec3(-9.035, y - 0.05, 0.0), Vec3::X * 18.07, Vec3::Y * 0.1, WHITE);
        for (x, dash) in [-3.0, 3.0].into_iter().flat_map(|x| (1..5).map(move |dash| (x, dash as f32))) {
            canvas.panel(vec3(x - 0.035, y + y.signum() * 0.4 * dash - 0.1, 0.0), Vec3::X * 0.07, Vec3::Y * 0.2, WHITE);
        }
    }
}

fn boards(canvas: &mut Canvas, look: Look) {
    for board in -6..6 {
        let corner = vec3(5.0 * board as f32, BACK_WALL, 0.0);
        canvas.panel(
            corner,
            Vec3::X * 5.02,
            Vec3::Z * 1.05,
            shade(look.boards, if board % 2 == 0 { 1.0 } else { 0.8 }),
        );
        for stripe in 0..5 {
            let colour = if board % 2 == 0 { 0xFFFFFF30 } else { look.front_zone & 0xFFFFFF90 };
            canvas.panel(
                corner + vec3(1.3 + 0.48 * stripe as f32, 0.0, 0.3),
                Vec3::X * 0.26,
                vec3(0.25, 0.0, 0.45),
                colour,
            );
        }
    }
    canvas.panel(vec3(-HALL, BACK_WALL, 1.02), Vec3::X * 2.0 * HALL, Vec3::Z * 0.05, 0xFFFFFF50);
}

/// The post on the far (1) or near (-1) side.
pub fn post(canvas: &mut Canvas, end: f32) {
    let foot = vec3(0.0, 5.3 * end, 0.0);
    canvas.oval(foot, Vec2::new(0.26, 0.08), 0x00000040);
    canvas.line(&[foot, foot + Vec3::Z * 2.55], 0.08, 0xD5DAE2FF);
    canvas.line(&[foot + Vec3::Z * 0.08, foot + Vec3::Z * 1.55], 0.22, 0x1F4E9EFF);
}

pub fn net(canvas: &mut Canvas) {
    const TOP: f32 = 2.43;
    const BOTTOM: f32 = 1.43;
    let at = |y: f32, z: f32| vec3(0.0, y, z);
    canvas.panel(at(-4.9, BOTTOM), Vec3::Y * 9.8, Vec3::Z * (TOP - BOTTOM), 0x10141C38);
    for strand in -8..=8 {
        let y = strand as f32 * 0.6;
        canvas.line(&[at(y, BOTTOM), at(y, TOP)], 0.012, 0x10141C90);
    }
    for strand in 1..6 {
        let z = BOTTOM + strand as f32 / 6.0;
        canvas.line(&[at(-4.9, z), at(4.9, z)], 0.01, 0x10141C90);
    }
    for (z, width) in [(TOP, 0.06), (BOTTOM, 0.035)] {
        canvas.line(&[at(5.3, z), at(-5.3, z)], width, 0xF4F4EEFF);
    }
    for (y, band) in [4.5, -4.5].into_iter().flat_map(|y| (0..9).map(move |band| (y, band))) {
        let z = BOTTOM + 0.2 * band as f32;
        canvas.line(&[at(y, z), at(y, z + 0.2)], 0.03, if band % 2 == 0 { 0xD83A3AFF } else { 0xFFFFFFFF });
    }
}
