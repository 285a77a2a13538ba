//! The attention view as a picture for a paper: an SVG, or a PNG drawn from it.

use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use glam::vec2;
use jpeg_encoder::{ColorType, Encoder};

use super::{Explanation, HEAT, Lens, Map, SPOT_REACH, place_tags};
use crate::dataset::{Clip, Dataset, Side};
use crate::metrics::likeliest;
use crate::svg::{FONT, escaped, write_picture};

const WIDTH: f32 = 1280.0;
const FOOT: f32 = 84.0;

/// One run's part of a picture.
#[derive(Clone, Debug)]
pub struct Panel {
    /// What the caption calls the model.
    pub run: String,
    /// What it made of the clip.
    pub explanation: Arc<Explanation>,
    /// The one of its maps to draw.
    pub map: Map,
}

/// Draws panels beneath each other into a `.png` or `.svg` file, each on the frame nearest to `offset` that its model reads.
pub fn write_figure(dataset: &Dataset, panels: &[Panel], offset: i32, path: &Path) -> Result<()> {
    let (mut drawn, mut top) = (String::new(), 0.0);
    for (id, panel) in panels.iter().enumerate() {
        let size = panel.explanation.media.size;
        let height = (WIDTH * size.y / size.x).round();
        write!(drawn, r#"<g transform="translate(0 {top})">{}</g>"#, draw(dataset, (id, panel), offset, height)?)?;
        top += height + FOOT;
    }
    let svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{top}" font-family="{FONT}">{drawn}</svg>"#
    );
    write_picture(dataset, &svg, path)
}

/// Its gradients are named by `id`.
fn draw(dataset: &Dataset, (id, panel): (usize, &Panel), offset: i32, height: f32) -> Result<String> {
    let Panel { run, explanation, map } = panel;
    let clip = &dataset.clips()[dataset.index_of(explanation.clip).context("the clip is another dataset's")?];
    let (frame, mut svg) = (explanation.nearest_frame(offset), String::new());
    let (media, offset, profile) = (&explanation.media, explanation.frames[frame], dataset.profile());
    write!(svg, r##"<rect width="{WIDTH}" height="{height}" fill="#242832"/>"##)?;
    if media.frames.contains(&offset) {
        let (picture, mut jpeg) = (dataset.frame(clip.id, offset)?, Vec::new());
        let [columns, rows] = [picture.width(), picture.height()].map(|side| side as u16);
        Encoder::new(&mut jpeg, 92).encode(&picture, columns, rows, ColorType::Rgba)?;
        let jpeg = BASE64_STANDARD.encode(jpeg);
        write!(
            svg,
            r#"<image width="{WIDTH}" height="{height}" opacity="0.7" href="data:image/jpeg;base64,{jpeg}"/>"#
        )?;
    }
    svg += &players(id, panel, frame, clip)?;

    let best = likeliest(&explanation.probabilities);
    let label = escaped(profile.labels().nth(best).map_or("", |label| &profile.class(label).name));
    let run = escaped(run);
    let (percent, number) = (100.0 * explanation.probabilities[best], i64::from(clip.id.frame) + i64::from(offset));
    write!(
        svg,
        r##"<g transform="translate(0 {height})" fill="#1B1E26" font-size="17"><rect width="{WIDTH}" height="{FOOT}" fill="white"/>
<text x="20" y="35" font-size="22" font-weight="600">Predicted: {label}, {percent:.0}%</text>
<text x="20" y="63" fill="#5C6474">{} of {run}. Clip {}, frame {number}.</text>{}</g>"##,
        if map.lens == Lens::LeftOut { "Reliance on each player".into() } else { map.lens.to_string() },
        clip.id,
        legend(id, map)?
    )?;
    Ok(svg)
}

/// A gradient's stop, with the colour for a share of the scale.
fn stop(place: f32, heat: f32, is_opaque: bool) -> String {
    let position = heat.clamp(0.0, 1.0) * (HEAT.len() - 1) as f32;
    let (below, above) = (HEAT[position as usize], HEAT[position.ceil() as usize]);
    let [red, green, blue, alpha] = std::array::from_fn(|part| {
        f32::from(below[part]) + position.fract() * (f32::from(above[part]) - f32::from(below[part]))
    });
    let opacity = if is_opaque { 1.0 } else { alpha / 255.0 };
    format!(
        r#"<stop offset="{place:.2}" stop-color="rgb({red:.0},{green:.0},{blue:.0})" stop-opacity="{opacity:.2}"/>"#
    )
}

fn players(id: usize, Panel { explanation, map, .. }: &Panel, frame: usize, clip: &Clip) -> Result<String> {
    let media = &explanation.media;
    let (sightings, zoom) = (media.sightings(clip, explanation.frames[frame]), WIDTH / media.size.x);
    let mut marked = Vec::from_iter(explanation.people.iter().zip(&map.marks[frame]).filter_map(|(person, mark)| {
        Some((mark.as_ref()?.value, sightings.iter().find(|seen| seen.number == person.number)?))
    }));
    // The heaviest on top.
    marked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut glows, mut boxes, mut tags) = (String::new(), String::new(), String::new());
    let places =
        place_tags(marked.iter().map(|(_, seen)| {
            (vec2(seen.bounds.centre().x, seen.bounds.min.y) * zoom - vec2(0.0, 2.0), vec2(46.0, 22.0))
        }));
    for ((value, seen), tag) in marked.into_iter().zip(places) {
        let (heat, number) = (value / map.scale(), seen.number);
        let ([x, y], [width, height]) = ((seen.bounds.min * zoom).to_array(), (seen.bounds.size * zoom).to_array());
        let falloff =
            (0..=10).map(|step| step as f32 / 10.0).map(|out| stop(out, heat * (1.0 - out * out).powi(2), false));
        write!(glows, r#"<radialGradient id="heat{id}-{number}">{}</radialGradient>"#, String::from_iter(falloff))?;
        let (middle, centre) = (x + width / 2.0, y + height / 2.0);
        write!(
            glows,
            r#"<ellipse cx="{middle}" cy="{centre}" rx="{}" ry="{}" fill="url(#heat{id}-{number})"/>"#,
            SPOT_REACH[0] * width,
            SPOT_REACH[1] * height
        )?;
        let (line, opacity) = (1.5 + 1.5 * heat.max(0.0), 0.75 + 0.25 * heat.max(0.0));
        let team = if seen.side == Some(Side::Right) { "#F0A830" } else { "#56B4E9" };
        write!(
            boxes,
            r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="2" stroke="{team}" stroke-width="{line}" opacity="{opacity}"/>"#
        )?;
        let (fill, ink) = if heat >= 0.5 { ("#FCFDBF", "#0E1014") } else { ("#0E1014", "white") };
        write!(
            tags,
            r#"<g transform="translate({middle} {})"><rect x="-23" y="-22" width="46" height="22" rx="4" fill="{fill}" opacity="0.9"/><text y="-5.5" fill="{ink}">{}</text></g>"#,
            tag.max().y,
            map.lens.format(value)
        )?;
    }
    Ok(format!(
        r#"{glows}<g fill="none">{boxes}</g><g font-size="15" font-weight="600" text-anchor="middle">{tags}</g>"#
    ))
}

fn legend(id: usize, map: &Map) -> Result<String> {
    const LENGTH: f32 = 360.0;
    let ramp = String::from_iter(
        (0..HEAT.len()).map(|step| step as f32 / (HEAT.len() - 1) as f32).map(|heat| stop(heat, heat, true)),
    );
    let mut legend = format!(
        r#"<g transform="translate({} 0)" font-size="15"><text y="26">{}</text><linearGradient id="ramp{id}">{ramp}</linearGradient>
<rect y="35" width="{LENGTH}" height="14" rx="3" fill="url(#ramp{id})"/><text y="68">0</text><text x="{LENGTH}" y="68" text-anchor="end">{}</text>"#,
        WIDTH - LENGTH - 20.0,
        map.legend(),
        map.lens.format(map.scale())
    );
    if let Some(x) = map.chance().map(|chance| LENGTH * chance / map.scale()).filter(|&x| x < 0.8 * LENGTH) {
        write!(
            legend,
            r#"<rect x="{x}" y="35" width="2" height="14" fill="white"/><text x="{}" y="68" text-anchor="middle">chance</text>"#,
            x.max(44.0)
        )?;
    }
    Ok(legend + "</g>")
}
