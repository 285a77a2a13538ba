//! Measuring a drawing's texts, and writing it as it is or as a PNG.

use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result, bail};
use glam::{Vec2, vec2};
use image::{ImageFormat, RgbaImage};
use resvg::{tiny_skia, usvg};

use crate::dataset::{BoundingBox, Dataset};
use crate::fonts;
use crate::relabel::write_output;

/// For an SVG's `font-family`.
pub const FONT: &str = "Inter, Helvetica, Arial, sans-serif";
/// A PNG is this many pixels wide.
const PNG_WIDTH: f32 = 1920.0;

/// Someone's text, to stand between an SVG's tags.
pub fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace(char::is_control, " ")
}

/// Writes a `.svg` or a `.png`, as the name says.
pub fn write_picture(dataset: &Dataset, svg: &str, path: &Path) -> Result<()> {
    match path.extension().map(|extension| extension.to_ascii_lowercase()) {
        Some(extension) if extension == "svg" => write_output(dataset, path, svg.as_bytes()),
        Some(extension) if extension == "png" => write_output(dataset, path, &png(svg)?),
        _ => bail!("a picture's name must end in .png or .svg"),
    }
}

/// The fonts in the program, so that a picture is the same on every machine.
struct OwnFonts;

impl usvg::FontResolver for OwnFonts {
    fn select_font(&self, font: &usvg::Font) -> Option<usvg::FontKey> {
        Some(usvg::FontKey(u64::from(font.weight() > 500)))
    }

    fn select_fallback(&self, _: char, _: &usvg::Font, _: &[usvg::FontKey]) -> Option<usvg::FontKey> {
        None
    }

    fn load(&self, key: usvg::FontKey) -> Option<usvg::FontData> {
        Some(usvg::FontData::new(if key.0 == 0 { fonts::REGULAR } else { fonts::SEMIBOLD }, 0))
    }
}

fn png(svg: &str) -> Result<Vec<u8>> {
    let mut png = Cursor::new(Vec::new());
    rasterised(svg, PNG_WIDTH)?.write_to(&mut png, ImageFormat::Png)?;
    Ok(png.into_inner())
}

fn parsed(svg: &str) -> Result<usvg::Tree> {
    let resolvers = usvg::Resolvers { font: &OwnFonts, ..Default::default() };
    Ok(usvg::Tree::from_str(svg, &usvg::Options::default(), &resolvers)?)
}

/// A drawing's size, and the place of each text in it.
pub fn places_of_texts(svg: &str) -> Result<(Vec2, Vec<BoundingBox>)> {
    fn within(group: &usvg::Group) -> Vec<BoundingBox> {
        let of_node = |node: &usvg::Node| match node {
            usvg::Node::Group(group) => within(group),
            usvg::Node::Text(text) => {
                let place = text.abs_bounding_box();
                vec![BoundingBox { min: vec2(place.x(), place.y()), size: vec2(place.width(), place.height()) }]
            }
            _ => Vec::new(),
        };
        group.children().iter().flat_map(of_node).collect()
    }
    let tree = parsed(svg)?;
    Ok((vec2(tree.size().width(), tree.size().height()), within(tree.root())))
}

/// The width of the widest of some texts, at a font size.
pub fn widest<'a>(texts: impl IntoIterator<Item = &'a str>, size: f32) -> f32 {
    let texts = String::from_iter(texts.into_iter().map(|text| format!("<text>{}</text>", escaped(text))));
    let svg =
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1" font-size="{size}">{texts}</svg>"#);
    places_of_texts(&svg).iter().flat_map(|(_, places)| places).map(|place| place.size.x).fold(0.0, f32::max)
}

/// A drawing as a picture that is this many pixels wide.
pub fn rasterised(svg: &str, width: f32) -> Result<RgbaImage> {
    let tree = parsed(svg)?;
    let scale = width / tree.size().width();
    let [width, height] = [tree.size().width(), tree.size().height()].map(|side| (side * scale).round() as u32);
    let mut pixmap = tiny_skia::Pixmap::new(width, height).context("the frame has no area")?;
    resvg::render(&tree, tiny_skia::Transform::from_scale(scale, scale), &mut pixmap.as_mut());
    RgbaImage::from_raw(width, height, pixmap.take_demultiplied()).context("the picture is too large")
}
