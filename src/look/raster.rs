//! Painting with egui onto a picture, with no window and no GPU.

use egui::epaint::{ImageData, Primitive, Vertex};
use egui::{Color32, Context, LayerId, Painter, Pos2, RawInput, Rect, Vec2, pos2, vec2};
use image::RgbaImage;

use super::theme;

pub struct Canvas {
    context: Context,
    /// egui's glyphs, and its width.
    atlas: (Vec<Color32>, usize),
}

impl Canvas {
    pub fn new() -> Self {
        let context = Context::default();
        theme::install(&context);
        Self { context, atlas: (Vec::new(), 1) }
    }

    /// Lets `draw` paint over `picture`, as if that were a window `width` points wide.
    pub fn paint(&mut self, picture: &mut RgbaImage, width: f32, draw: impl Fn(Painter)) {
        let scale = picture.width() as f32 / width;
        let screen = Rect::from_min_size(Pos2::ZERO, vec2(width, picture.height() as f32 / scale));
        let mut input = RawInput { screen_rect: Some(screen), ..RawInput::default() };
        input.viewports.values_mut().for_each(|viewport| viewport.native_pixels_per_point = Some(scale));
        let mut output =
            self.context.run_pass(input, |context| draw(Painter::new(context.clone(), LayerId::background(), screen)));
        for delta in output.textures_delta.set.drain().flat_map(|(_, deltas)| deltas) {
            let ImageData::Color(image) = delta.image;
            let Some([left, top]) = delta.pos else {
                self.atlas = (image.pixels().to_vec(), image.width());
                continue;
            };
            for (row, pixels) in image.pixels().chunks(image.width()).enumerate() {
                self.atlas.0[(top + row) * self.atlas.1 + left..][..pixels.len()].copy_from_slice(pixels);
            }
        }
        for clipped in self.context.tessellate(output.shapes, scale) {
            let Primitive::Mesh(mesh) = clipped.primitive else { continue };
            for corners in mesh.indices.as_chunks().0 {
                self.fill(picture, corners.map(|corner: u32| mesh.vertices[corner as usize]), scale);
            }
        }
    }

    /// egui has already feathered the edges and put the glyphs on whole pixels, so one sample a pixel will do.
    fn fill(&self, picture: &mut RgbaImage, corners: [Vertex; 3], scale: f32) {
        let places = corners.map(|corner| corner.pos * scale);
        let (bounds, cross) = (Rect::from_points(&places), |a: Vec2, b: Vec2| a.x * b.y - a.y * b.x);
        let area = cross(places[1] - places[0], places[2] - places[0]);
        let (atlas, size) = (&self.atlas.0, vec2(self.atlas.1 as f32, (self.atlas.0.len() / self.atlas.1) as f32));
        for y in bounds.min.y as u32..picture.height().min(bounds.max.y.ceil() as u32) {
            for x in bounds.min.x as u32..picture.width().min(bounds.max.x.ceil() as u32) {
                // Off the centre, so that no pixel lies on the edge that two triangles share.
                let point = pos2(x as f32 + 0.503, y as f32 + 0.5011);
                let shares = [(1, 2), (2, 0), (0, 1)]
                    .map(|(from, to)| cross(places[to] - places[from], point - places[from]) / area);
                if !shares.iter().all(|share| (0.0..=1.0).contains(share)) {
                    continue;
                }
                let mix = |value: &dyn Fn(&Vertex) -> f32| {
                    corners.iter().zip(shares).map(|(corner, share)| share * value(corner)).sum::<f32>()
                };
                let texel = (mix(&|corner| corner.uv.y) * size.y) as usize * self.atlas.1
                    + (mix(&|corner| corner.uv.x) * size.x) as usize;
                let texel = atlas.get(texel).copied().unwrap_or_default();
                let colour =
                    [0, 1, 2, 3].map(|part| mix(&|corner| corner.color[part].into()) * f32::from(texel[part]) / 255.0);
                for (under, over) in picture[(x, y)].0[..3].iter_mut().zip(colour) {
                    *under = (over + f32::from(*under) * (1.0 - colour[3] / 255.0)).round() as u8;
                }
            }
        }
    }
}
