//! Showing a clip a little differently each time.

use std::sync::Arc;

use glam::{Vec2, Vec3, vec2, vec3};
use image::RgbImage;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use crate::dataset::BoundingBox;
use crate::model::{Figure, Scene};

/// Makes a scene as another camera and another labeller might have had it.
pub fn jitter_boxes(scene: &mut Scene, strength: f32, rng: &mut ChaCha8Rng) {
    const DROPPED: f32 = 0.05;
    scene.players.retain(|_| rng.random::<f32>() >= (DROPPED * strength).min(0.5));
    let mut noise = |x: f32, y: f32| {
        strength * vec2(x * rng.sample::<f32, _>(StandardNormal), y * rng.sample::<f32, _>(StandardNormal))
    };
    let frame = scene.size;
    let (stretch, shear, shift) = (noise(0.08, 0.12).exp(), noise(0.15, 0.02), noise(0.08, 0.04) * frame.y);
    let Vec2 { x: zoom, y: girth } = noise(0.1, 0.05).exp();
    for Figure { bounds, .. } in &mut scene.players {
        let foot = vec2(bounds.centre().x, bounds.max().y) - frame / 2.0;
        let foot = (foot * stretch + shear * vec2(foot.y, foot.x) + noise(0.05, 0.05) * bounds.size.y) * zoom
            + shift
            + frame / 2.0;
        let size = bounds.size * zoom * vec2(girth, 1.0) * noise(0.05, 0.035).exp();
        *bounds = BoundingBox { min: foot - size * vec2(0.5, 1.0), size };
    }
}

/// Scales each crop's brightness, contrast and saturation by up to `tone` either way,
/// and turns its hue by up to `hue` of the circle.
pub fn jitter_colours(scenes: &mut [Scene], [tone, hue]: [f32; 2], rng: &mut ChaCha8Rng) {
    let crops = scenes.iter_mut().flat_map(|scene| &mut scene.players).filter_map(|player| player.crop.as_mut());
    let drawn =
        Vec::from_iter(crops.map(|crop| (crop, [tone, tone, tone, hue].map(|most| rng.random_range(-most..=most)))));
    drawn.into_par_iter().for_each(|(crop, changes)| recolour(Arc::make_mut(&mut crop.pixels), changes));
}

fn recolour(crop: &mut RgbImage, [brightness, contrast, saturation, hue]: [f32; 4]) {
    let colour =
        |pixel: &image::Rgb<u8>| (Vec3::from(pixel.0.map(f32::from)) * (1.0 + brightness)).min(Vec3::splat(255.0));
    let grey = |colour: Vec3| Vec3::splat(colour.dot(vec3(0.299, 0.587, 0.114)));
    let mean = crop.pixels().map(|pixel| grey(colour(pixel))).sum::<Vec3>() / crop.pixels().len() as f32;
    for pixel in crop.pixels_mut() {
        let contrasted = mean.lerp(colour(pixel), 1.0 + contrast);
        pixel.0 = grey(contrasted).lerp(contrasted, 1.0 + saturation).to_array().map(|value| value.round() as u8);
    }
    image::imageops::colorops::huerotate_in_place(crop, (360.0 * hue).round() as i32);
}
