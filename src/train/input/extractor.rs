//! Runs a frozen backbone on a clip's frames, for the feature cache.

use anyhow::{Result, ensure};
use burn::tensor::Tensor;
use half::f16;
use half::slice::HalfFloatSliceExt;
use rayon::prelude::*;

use super::feed::{Feed, View};
use super::frames::FrameLoader;
use super::takes::Take;
use crate::model::{Frozen, Precision, Scene, average_pool, roi_align};
use crate::progress::Progress;
use crate::train::device::{Compute, fit_batch_size};

/// Frames per pass on a GPU. A CPU takes one at a time on each core.
const GPU_FRAME_BATCH_SIZE: usize = 10;
/// Crops per pass on a CPU: enough to share the cost of fetching the weights, and few enough for its cache.
const CPU_CROP_BATCH_SIZE: usize = 4;

pub struct Extractor<'a> {
    pub backbone: Frozen,
    /// For RoI align. With none, each player's crop goes through the backbone alone.
    pub grid: Option<[usize; 2]>,
    pub loader: FrameLoader<'a>,
    pub compute: Compute,
    pub progress: &'a Progress,
}

impl Extractor<'_> {
    /// The contents of the take's cache file for each of `mirror_flags`, which say whether it is mirrored.
    /// Each frame is decoded once.
    pub fn extract_take(&self, take: &Take, mirror_flags: &[bool]) -> Result<Vec<Vec<u8>>> {
        let views = Vec::from_iter(View::all(take, false));
        // One frame may stand in for several.
        let repeats = Vec::from_iter(views.chunk_by(|a, b| take.shots[a.shot].offset == take.shots[b.shot].offset));
        let run_pass = |repeats: &[&[View]]| -> Result<Vec<Vec<u8>>> {
            let scenes = Feed::Frames(&self.loader).scenes(&Vec::from_iter(repeats.iter().map(|views| views[0])))?;
            let extract_file = |&is_mirrored: &bool| {
                self.progress.check()?;
                let scenes = Vec::from_iter(
                    scenes.iter().map(|scene| if is_mirrored { scene.mirrored() } else { scene.clone() }),
                );
                let parts = self.extract_scenes(&scenes)?.into_iter().zip(repeats);
                Ok(Vec::from_iter(parts.map(|(bytes, views)| bytes.repeat(views.len()))).concat())
            };
            mirror_flags.iter().map(extract_file).collect()
        };
        let frames_per_pass = if self.compute.is_gpu() {
            fit_batch_size(GPU_FRAME_BATCH_SIZE, self.loader.count_pixels(take))
        } else {
            1
        };
        let passes = repeats.par_chunks(frames_per_pass).map(run_pass).collect::<Result<Vec<_>>>()?;
        Ok((0..mirror_flags.len())
            .map(|file| Vec::from_iter(passes.iter().map(|pass| &pass[file][..])).concat())
            .collect())
    }

    /// Each scene's part of a cache file.
    fn extract_scenes(&self, scenes: &[Scene]) -> Result<Vec<Vec<u8>>> {
        let slot_count = scenes.iter().map(|scene| scene.players.len()).max().unwrap_or(0);
        if slot_count == 0 {
            return Ok(vec![Vec::new(); scenes.len()]);
        }
        let features = self.compute.enqueue_exclusively(|| self.compute_features(scenes, slot_count));
        let [_, width] = features.dims();
        let mut features = features.try_into_vec_as::<f32>()?;
        let advice = if self.compute.precision == Precision::Mixed { "; try --precision single" } else { "" };
        ensure!(features.iter().all(|value| value.is_finite()), "the backbone's output is not a number{advice}");

        let limit = f16::MAX.to_f32();
        features.iter_mut().for_each(|value| *value = value.clamp(-limit, limit));
        let encode_scene = |(scene, features): (&Scene, &[f32])| {
            let mut values = vec![f16::ZERO; scene.players.len() * width];
            values.convert_from_f32_slice(&features[..scene.players.len() * width]);
            Vec::from_iter(values.into_iter().map(f16::to_le_bytes)).into_flattened()
        };
        Ok(scenes.iter().zip(features.chunks(slot_count * width)).map(encode_scene).collect())
    }

    /// `[scenes * slot_count, channels]`
    fn compute_features(&self, scenes: &[Scene], slot_count: usize) -> Tensor<2> {
        let Some(grid) = self.grid else {
            // A baseline's scenes all have the same players.
            let crops =
                Vec::from_iter(scenes.iter().flat_map(|scene| &scene.players).filter_map(|player| player.crop.clone()));
            let passes = crops.chunks(if self.compute.is_gpu() { crops.len() } else { CPU_CROP_BATCH_SIZE });
            return Tensor::cat(passes.map(|crops| average_pool(self.backbone.compute_maps(crops))).collect(), 0);
        };
        let mut boxes = Vec::new();
        for scene in scenes {
            boxes.extend(
                (0..slot_count)
                    .map(|slot| if slot < scene.players.len() { scene.corners(slot, grid) } else { [0.0; 4] }),
            );
        }
        let pictures = Vec::from_iter(scenes.iter().filter_map(|scene| scene.picture.clone()));
        roi_align(self.backbone.compute_maps(&pictures), &boxes, grid).flatten(0, 1)
    }
}
