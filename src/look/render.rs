//! A clip with its overlays, as a picture or an animation.

use std::path::Path;

use anyhow::{Result, bail};
use egui::emath::RectTransform;
use egui::{Painter, Pos2, Rect, vec2};
use image::codecs::gif::{GifEncoder, Repeat};
use image::{Delay, Frame, ImageFormat, Rgba, RgbaImage};

use super::overlay::{Overlay, paint_plate};
use super::raster::Canvas;
use super::theme::{self, DARK, GAP};
use crate::dataset::{Clip, Dataset, Media};
use crate::progress::Progress;
use crate::relabel::write_output;
use crate::suspect::find_touches;

/// Lines and text are as large as in a viewer this many points wide.
const POINTS: f32 = 960.0;
/// A GIF of whole frames would be too large to send to anyone.
const GIF_WIDTH: u32 = 960;

/// Writes a clip's key frame as a `.png`, or all its frames as a `.gif`, with `captions` at the top left.
pub fn render(dataset: &Dataset, clip: &Clip, captions: &[String], path: &Path, progress: &Progress) -> Result<()> {
    let (media, mut canvas, mut bytes) = (dataset.media(clip), Canvas::new(), Vec::new());
    let mut draw = |offset: i32, width: Option<u32>| -> Result<RgbaImage> {
        let (on_footage, size) = (media.frames.contains(&offset), media.size.as_uvec2());
        let mut picture = if on_footage {
            dataset.frame(clip.id, offset)?
        } else {
            RgbaImage::from_pixel(size.x, size.y, Rgba(DARK.raised.to_array()))
        };
        if let Some(width) = width.filter(|&width| width < size.x) {
            picture = image::imageops::resize(
                &picture,
                width,
                (size.y * width / size.x).max(1),
                image::imageops::FilterType::Triangle,
            );
        }
        canvas.paint(&mut picture, POINTS, |painter| {
            overlays(painter, (dataset, clip, &media), offset, on_footage, captions)
        });
        Ok(picture)
    };
    match ImageFormat::from_path(path) {
        Ok(ImageFormat::Png) => draw(0, None)?.write_to(&mut std::io::Cursor::new(&mut bytes), ImageFormat::Png)?,
        Ok(ImageFormat::Gif) => {
            let delay = Delay::from_saturating_duration(std::time::Duration::from_secs_f32(
                1.0 / dataset.profile().frames.per_second + 0.001,
            ));
            let mut gif = GifEncoder::new_with_speed(&mut bytes, 20);
            gif.set_repeat(Repeat::Infinite)?;
            progress.begin("Drawing", media.span().count());
            for offset in media.span() {
                gif.encode_frame(Frame::from_parts(draw(offset, Some(GIF_WIDTH))?, 0, 0, delay))?;
                progress.advance()?;
            }
        }
        _ => bail!("name a .png for the key frame, or a .gif for the whole clip"),
    }
    write_output(dataset, path, &bytes)
}

fn overlays(
    painter: Painter,
    (dataset, clip, media): (&Dataset, &Clip, &Media),
    offset: i32,
    on_footage: bool,
    captions: &[String],
) {
    let (frame, touches) =
        (Rect::from_min_size(Pos2::ZERO, vec2(media.size.x, media.size.y)), find_touches(clip, media));
    let overlay =
        Overlay { screen_from_image: RectTransform::from_to(frame, painter.clip_rect()), painter, on_footage };
    overlay.players(&media.sightings(clip, offset), &touches, offset, None, dataset.profile());
    overlay.flight(&media.ball, &touches, offset);
    captions.iter().fold(Pos2::new(GAP, GAP), |corner, caption| {
        paint_plate(
            &overlay.painter,
            corner,
            overlay.painter.layout_no_wrap(caption.clone(), theme::strong(), DARK.text),
        )
        .left_bottom()
            + vec2(0.0, 2.0)
    });
}
