//! What a frozen backbone saw in each player's box, kept on disk.
//!
//! A folder's name stands for the weights and the preprocessing, and a file's for one clip's frames
//! and boxes, plain or mirrored. No label is part of either. Files appear whole or not at all, so
//! filling can stop anywhere, and any number of processes can share the work.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use burn::store::ModuleSnapshot;
use half::f16;
use half::slice::HalfFloatSliceExt;
use sha2::{Digest, Sha256};

use super::extractor::Extractor;
use super::feed::View;
use super::frames::{FrameLoader, Framing};
use super::takes::Take;
use crate::dataset::Dataset;
use crate::files::{Problem, write_whole};
use crate::model::{Backbone, Scene};
use crate::progress::Progress;
use crate::train::device::{Compute, Workload};
use crate::train::threads::share_out;

/// Goes up when the same weights and settings would give other features than they did.
const VERSION: u32 = 2;

/// One backbone's features.
#[derive(Clone)]
pub struct FeatureCache {
    folder: PathBuf,
    pub(in crate::train) backbone: Backbone,
    input: [u32; 2],
    /// For RoI align. With none, each box is cut out and looked at alone.
    grid: Option<[usize; 2]>,
}

impl FeatureCache {
    /// The folder, within the user's `cache` folder, of every backbone's features.
    pub fn root(cache: &Path) -> PathBuf {
        cache.join("features")
    }

    /// The bytes that all backbones' features take.
    pub fn size(cache: &Path) -> u64 {
        let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
        let files = entries(Self::root(cache)).flat_map(|folder| entries(folder.path()));
        files.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
    }

    /// Deletes them all.
    pub fn clear(cache: &Path) -> Result<(), Problem> {
        let root = Self::root(cache);
        if root.exists() { fs::remove_dir_all(&root).map_err(|error| Problem::new(&root, error)) } else { Ok(()) }
    }

    pub(in crate::train) fn new(
        cache: &Path,
        backbone: Backbone,
        input: [u32; 2],
        grid: Option<[usize; 2]>,
    ) -> Result<Self> {
        let mut hash = Sha256::new_with_prefix(format!("{VERSION} {input:?} {grid:?}"));
        for tensor in backbone.collect(None, None, false) {
            hash.update(&*tensor.to_bytes()?);
        }
        let key = hex::encode(&hash.finalize()[..12]);
        Ok(Self { folder: Self::root(cache).join(key), backbone, input, grid })
    }

    /// It holds little-endian half floats: by shot, then player, then channel.
    fn file(&self, take: &Take, mirrored: bool) -> PathBuf {
        self.folder.join(format!("{}{}.f16", take.key, if mirrored { "-mirrored" } else { "" }))
    }

    /// Where a shot starts in its file.
    fn position(&self, take: &Take, shot: usize) -> usize {
        take.count_boxes_before(shot) * self.backbone.channels() * size_of::<f16>()
    }

    fn has(&self, take: &Take, mirrored: bool) -> bool {
        let wanted = self.position(take, take.shots.len()) as u64;
        wanted == 0 || fs::metadata(self.file(take, mirrored)).is_ok_and(|file| file.len() == wanted)
    }

    /// Computes whatever is missing of these takes, and of the mirror images of those that
    /// `with_mirror` picks by index. A take with a frame that cannot be decoded loses its shots.
    /// Says how many takes were computed.
    pub(in crate::train) fn fill(
        &self,
        dataset: &Dataset,
        takes: &mut [Take],
        with_mirror: impl Fn(usize) -> bool,
        compute: &Compute,
        progress: &Progress,
    ) -> Result<usize> {
        let list_missing_files = |clip: usize| {
            let mirror_flags = [false].into_iter().chain(with_mirror(clip).then_some(true));
            (clip, Vec::from_iter(mirror_flags.filter(|&is_mirrored| !self.has(&takes[clip], is_mirrored))))
        };
        let missing = Vec::from_iter(
            (0..takes.len()).map(list_missing_files).filter(|(_, mirror_flags)| !mirror_flags.is_empty()),
        );
        if missing.is_empty() {
            return Ok(0);
        }
        let compute = compute.select_for(Workload::Backbone);
        progress.begin("Computing features", missing.len());
        compute.announce_compilation(progress);
        let framing = if self.grid.is_some() { Framing::WholeFrame } else { Framing::PlayerCrops };
        let extractor = Extractor {
            grid: self.grid,
            backbone: self.backbone.freeze_for(compute.device(), compute.precision),
            loader: FrameLoader::new(dataset, framing, self.input, 0),
            compute,
            progress,
        };
        // Each worker decodes a clip, waits for the device and writes a file, so these overlap across workers.
        let problems =
            share_out("Computing features", &missing, rayon::current_num_threads(), |(clip, mirror_flags)| {
                let problem = match extractor.extract_take(&takes[*clip], mirror_flags) {
                    Ok(files) => {
                        mirror_flags
                            .iter()
                            .zip(files)
                            .try_for_each(|(&is_mirrored, bytes)| self.write(&takes[*clip], is_mirrored, &bytes))?;
                        None
                    }
                    Err(error) => Some(error.downcast::<Problem>()?),
                };
                progress.advance()?;
                Ok(problem)
            })?;
        let computed_count = problems.iter().filter(|problem| problem.is_none()).count();
        for ((clip, _), problem) in missing.into_iter().zip(problems) {
            if let Some(problem) = problem {
                takes[clip].give_up(problem);
            }
        }
        Ok(computed_count)
    }

    fn write(&self, take: &Take, is_mirrored: bool, bytes: &[u8]) -> Result<(), Problem> {
        // Another process may have got there first, and Windows does not replace a file that is being read.
        write_whole(&self.file(take, is_mirrored), bytes)
            .or_else(|problem| if self.has(take, is_mirrored) { Ok(()) } else { Err(problem) })
    }

    /// Gives the players of a view's scene their features.
    pub(super) fn read(&self, view: View, scene: &mut Scene) -> Result<()> {
        let width = self.backbone.channels();
        let mut values = vec![f16::ZERO; scene.players.len() * width];
        self.read_values(view, &mut values)?;
        for (player, row) in scene.players.iter_mut().zip(values.chunks(width)) {
            player.features = row.to_f32_vec();
        }
        Ok(())
    }

    /// Fills `values` from a take's file, starting at the view's shot.
    pub(super) fn read_values(&self, view: View, values: &mut [f16]) -> Result<()> {
        if values.is_empty() {
            return Ok(());
        }
        let path = self.file(view.take, view.mirrored);
        let bits = values.reinterpret_cast_mut();
        let mut read = || {
            let mut file = File::open(&path)?;
            file.seek(SeekFrom::Start(self.position(view.take, view.shot) as u64))?;
            file.read_exact(bytemuck::cast_slice_mut(bits))
        };
        read().with_context(|| format!("{} has left the feature cache while in use; start again", path.display()))?;
        bits.iter_mut().for_each(|bits| *bits = u16::from_le(*bits));
        Ok(())
    }
}
