//! Decodes frames into the pictures that a backbone reads, and keeps those in memory for later epochs.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use glam::{UVec2, Vec2};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use super::takes::{Shot, Take};
use crate::dataset::{BoundingBox, Dataset};
use crate::files::Problem;
use crate::model::{Picture, Scene};

/// What a backbone reads of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    WholeFrame,
    PlayerCrops,
}

/// A dataset's frames, for a backbone with one size of input.
pub struct FrameLoader<'a> {
    dataset: &'a Dataset,
    framing: Framing,
    input_size: UVec2,
    cache: Mutex<Cache>,
}

/// It evicts nothing. Every epoch reads all frames in a random order, so a replacement would gain no hits.
struct Cache {
    /// By a take's key and a frame's offset.
    pictures: HashMap<(String, i32), Vec<Picture>>,
    free_bytes: u64,
}

/// The memory that a training may fill with pictures: half of what is available now.
pub fn query_cache_capacity() -> u64 {
    let Ok(system) =
        System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()))
    else {
        return 0;
    };
    let container_limit = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory);
    system.available_memory().min(container_limit) / 2
}

impl<'a> FrameLoader<'a> {
    /// It keeps up to `cache_capacity` bytes of pixels.
    pub fn new(dataset: &'a Dataset, framing: Framing, [height, width]: [u32; 2], cache_capacity: u64) -> Self {
        let cache = Mutex::new(Cache { pictures: HashMap::new(), free_bytes: cache_capacity });
        Self { dataset, framing, input_size: UVec2::new(width, height), cache }
    }

    /// Gives `scene`, which is the `shot` of `take` or its mirror image, its pictures.
    pub fn attach_pictures(
        &self,
        take: &Take,
        shot: &Shot,
        is_mirrored: bool,
        scene: &mut Scene,
    ) -> Result<(), Problem> {
        let pictures = self.load_pictures(take, shot, true)?.into_iter();
        let mut pictures = pictures.map(|picture| Picture { is_mirrored, ..picture });
        match self.framing {
            Framing::WholeFrame => scene.picture = pictures.next(),
            Framing::PlayerCrops => scene.players.iter_mut().for_each(|player| player.crop = pictures.next()),
        }
        Ok(())
    }

    /// The pixels that a backbone reads of each of a take's frames.
    pub(super) fn count_pixels(&self, take: &Take) -> usize {
        let picture_count = if self.framing == Framing::WholeFrame { 1 } else { take.players().len() };
        picture_count * self.input_size.element_product() as usize
    }

    /// The shot's frame, or a crop for each of its players. They are cached if `is_reused` and there is room.
    pub(super) fn load_pictures(&self, take: &Take, shot: &Shot, is_reused: bool) -> Result<Vec<Picture>, Problem> {
        let key = (take.key.clone(), shot.offset);
        if let Some(pictures) = self.lock_cache().pictures.get(&key) {
            return Ok(pictures.clone());
        }
        let frame = self.dataset.frame(take.clip, shot.offset)?;
        let frame_size = UVec2::from(frame.dimensions());
        let regions = match self.framing {
            Framing::WholeFrame => vec![[UVec2::ZERO, frame_size]],
            Framing::PlayerCrops => shot
                .scene
                .players
                .iter()
                .map(|player| round_to_pixels(player.bounds, shot.scene.size, frame_size))
                .collect(),
        };
        let pictures = Vec::from_iter(regions.into_iter().map(|region| Picture::crop(&frame, region, self.input_size)));

        let byte_count: u64 = pictures.iter().map(|picture| picture.pixels.len() as u64).sum();
        let mut cache = self.lock_cache();
        if is_reused && byte_count <= cache.free_bytes && cache.pictures.insert(key, pictures.clone()).is_none() {
            cache.free_bytes -= byte_count;
        }
        Ok(pictures)
    }

    fn lock_cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The corners, at least one pixel apart and within the frame, of `bounds` in a scene of `scene_size`.
fn round_to_pixels(bounds: BoundingBox, scene_size: Vec2, frame_size: UVec2) -> [UVec2; 2] {
    // Boxes are in the pixels of the clip's first frame, and another frame may have another size.
    let frame_size = frame_size.as_vec2();
    let scale = frame_size / scene_size;
    let min = (bounds.min * scale).round().clamp(Vec2::ZERO, frame_size - 1.0);
    let max = (bounds.max() * scale).round().clamp(min + 1.0, frame_size);
    [min.as_uvec2(), max.as_uvec2()]
}

#[cfg(test)]
mod tests {
    use image::RgbaImage;

    use super::*;
    use crate::dataset::demo::{DemoFrames, Recipe, write_demo};
    use crate::train::Preset;

    #[test]
    fn a_crop_has_no_pixel_from_outside_its_box() {
        let is_inside = |x: u32, y: u32| (10..20).contains(&x) && (10..20).contains(&y);
        let frame = RgbaImage::from_fn(30, 30, |x, y| [if is_inside(x, y) { 7 } else { 255 }; 4].into());
        let crop = Picture::crop(&frame, [UVec2::splat(10), UVec2::splat(20)], UVec2::new(4, 64));
        assert_eq!(crop.pixels.dimensions(), (4, 10));
        assert!(crop.pixels.iter().all(|&value| value == 7));
    }

    #[test]
    fn frames_within_the_capacity_are_decoded_once() {
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path().join("demo");
        let recipe = Recipe { videos: 1, clips: 1, frames: DemoFrames::Files, ..Recipe::default() };
        write_demo(&root, &recipe, &Default::default()).unwrap();
        let dataset = Dataset::open(&root).unwrap();
        let take = Take::of(&dataset, &dataset.clips()[0], &Preset::Decompl.config(dataset.profile()));
        let loader = FrameLoader::new(&dataset, Framing::WholeFrame, [32, 32], 3 * (32 * 32 * 3));
        let count_loadable =
            || take.shots.iter().filter(|shot| loader.load_pictures(&take, shot, true).is_ok()).count();
        assert_eq!(count_loadable(), 10);
        std::fs::remove_dir_all(&root).unwrap();
        assert_eq!(count_loadable(), 3);
    }
}
