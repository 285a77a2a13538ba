//! Finding and reading the weights that a model starts from.

mod hub;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use burn::store::{BurnToPyTorchAdapter, ModuleSnapshot, ModuleStore, PytorchStore, SafetensorsStore};
use burn::tensor::Device;

pub use self::hub::fetch_weights;
use super::network::seeded;
use super::recipe::{BackboneSettings, Config};
use super::run::RunInfo;
use super::trainer::Unfinished;
use crate::dataset::Profile;
use crate::files::{check_size, has_extension};
use crate::model::{Backbone, BackboneConfig, StateDict};
use crate::progress::Progress;
use crate::words::number;

/// The file in which a run keeps its backbone, under torchvision's names.
pub const BACKBONE: &str = "backbone.safetensors";

/// B8 on a ResNet-101, with its optimiser's state, has 190 million numbers in 0.8 GB.
const MAX_NUMBERS: usize = 500_000_000;
const MAX_BYTES: u64 = 4 << 30;

/// Reads a safetensors file, or one of `torch.save`. The latter is a pickle, of which only
/// the tensors are taken; nothing in it is run.
pub fn read_weights(path: &Path) -> Result<StateDict> {
    check_size(path, MAX_BYTES)?;
    let tensors = match has_extension(path, &["safetensors"]) {
        true => SafetensorsStore::from_file(path).get_all_tensors().cloned().map_err(anyhow::Error::from),
        false => PytorchStore::from_file(path)
            .map_indices_contiguous(false)
            .get_all_tensors()
            .cloned()
            .map_err(anyhow::Error::from),
    };
    let tensors = tensors.with_context(|| {
        format!("{} is neither a PyTorch checkpoint nor a safetensors file, or is cut short", path.display())
    })?;
    // A tensor may repeat one stored number any number of times.
    let size = |shape: &[usize]| shape.iter().fold(1_usize, |size, &side| size.saturating_mul(side));
    let numbers = tensors.values().fold(0_usize, |sum, tensor| sum.saturating_add(size(&tensor.shape)));
    ensure!(numbers <= MAX_NUMBERS, "{} has more than the limit of {} weights", path.display(), number(MAX_NUMBERS));
    Ok(tensors.into())
}

/// The first `stages` of the backbone in a file.
pub fn read_backbone(path: &Path, stages: usize) -> Result<Backbone> {
    Backbone::load(&read_weights(path)?, stages, &Device::flex())
        .with_context(|| format!("could not load a backbone from {}", path.display()))
}

/// A backbone as the contents of a file that [`read_backbone`] and PyTorch can read.
pub fn backbone_bytes(backbone: &Backbone) -> Result<Vec<u8>> {
    let mut store = SafetensorsStore::from_bytes(None)
        .clear_metadata()
        .with_to_adapter(BurnToPyTorchAdapter)
        .skip_enum_variants(true);
    backbone.save_into(&mut store)?;
    Ok(store.get_bytes()?)
}

impl Config {
    /// Its backbone with the first weights, which may have to be downloaded; none if it reads no pixels.
    pub(super) fn load_backbone(&self, seed: u64, progress: &Progress) -> Result<Option<Backbone>> {
        let Some(settings) = self.pixels() else { return Ok(None) };
        let file = match self.borrowed_backbone() {
            Some(run) => local_weights(run)?.with_context(|| format!("there is no run or checkpoint {run}"))?,
            None if settings.weights.eq_ignore_ascii_case("random") => {
                return Ok(Some(seeded(seed, |device| {
                    BackboneConfig::of(settings.name).cut(settings.stages).init(device)
                })));
            }
            None => settings.file(progress)?,
        };
        progress.begin("Loading the backbone", 0);
        read_backbone(&file, settings.stages).map(Some)
    }

    /// This recipe with the backbone of a run or a checkpoint, at the size of input that it learnt on.
    pub fn borrowing(self, run: &str, profile: &Profile) -> Result<Self> {
        ensure!(
            self.backbone_from.is_some(),
            "only b4 to b8 take another run's backbone; other models have the setting backbone.weights"
        );
        let config = Self { backbone_from: Some(run.into()), ..self };
        let theirs = config.backbone_source(profile).and_then(|source| source.request?.config.backbone);
        Ok(Self {
            backbone: theirs.map(|theirs| BackboneSettings { frozen: None, ..theirs }).or(config.backbone),
            ..config
        })
    }

    /// How the run or checkpoint was made that its backbone comes from, if it comes from one.
    pub(super) fn backbone_source(&self, profile: &Profile) -> Option<RunInfo> {
        RunInfo::read(Path::new(self.borrowed_backbone().unwrap_or(&self.pixels()?.weights)), profile).ok()
    }
}

/// The file of this name, or the backbone's in the run of this name.
fn local_weights(name: &str) -> Result<Option<PathBuf>> {
    // A run that has failed in a later stage still has the backbone that its first stages trained.
    let unfinished = Unfinished::find(Path::new(name))?;
    let path = unfinished.as_ref().map_or(Path::new(name), |run| &run.snapshot);
    ensure!(
        !path.is_dir() || path.join(BACKBONE).is_file(),
        "{name} is not the folder of a run with a finished backbone"
    );
    Ok(path.exists().then(|| if path.is_dir() { path.join(BACKBONE) } else { path.into() }))
}

impl BackboneSettings {
    fn file(&self, progress: &Progress) -> Result<PathBuf> {
        let (name, path) = (&self.weights, Path::new(&self.weights));
        if name.eq_ignore_ascii_case("imagenet") {
            return hub::fetch_weights(&format!("timm/{}.tv_in1k", self.name), progress);
        }
        if let Some(file) = local_weights(name)? {
            return Ok(file);
        }
        // A mistyped path must not be sent to a server.
        let is_local = path.parent().is_some_and(Path::exists) || has_extension(path, &["pt", "pth", "safetensors"]);
        ensure!(
            hub::parse_repository(name).is_some() && !is_local,
            "backbone.weights: there is no file or folder {name}"
        );
        hub::fetch_weights(name, progress)
    }
}
