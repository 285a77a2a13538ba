//! A PyTorch checkpoint of DECOMPL's authors or of the baselines', standing in for a run.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use burn::tensor::Device;
use strum::VariantArray;

use super::info::{INFO, Request, RunInfo};
use crate::dataset::{Profile, Split};
use crate::files::has_extension;
use crate::model::{Backbone, BackboneConfig, Baseline, Decompl, PlayerPool, Pooling, Rung, StateDict};
use crate::train::network::{self, Network};
use crate::train::recipe::{Config, HeadSettings, ModelKind, Preset, Sizes};
use crate::train::weights::read_weights;

impl RunInfo {
    pub(super) fn of_checkpoint(file: &Path, profile: &Profile) -> Result<Self> {
        ensure!(
            !file.with_file_name(INFO).is_file() || !has_extension(file, &["json", "safetensors"]),
            "{} is part of a run; name its folder",
            file.display()
        );
        let request = Self::request_behind(file, profile)?;
        let videos = |split, is_wanted: bool| profile.videos_in(split).iter().copied().filter(move |_| is_wanted);
        Ok(Self {
            trained_videos: videos(Split::Train, true).chain(videos(Split::Val, request.with_val)).collect(),
            validation_videos: videos(Split::Val, !request.with_val).collect(),
            request: Some(request),
            device: "PyTorch".into(),
            ..Self::imported(file, profile)?
        })
    }

    fn request_behind(checkpoint: &Path, profile: &Profile) -> Result<Request> {
        let weights = read_weights(checkpoint)?;
        if Decompl::is_in(&weights) {
            let mut request = Request { with_val: true, ..Request::new(Preset::Decompl, profile) };
            request.config.head = request.config.head.map(|head| HeadSettings { pooling: Pooling::Sum, ..head });
            return Ok(request);
        }
        let sizes = read_baseline(checkpoint, &weights, profile)
            .with_context(|| format!("could not open {}", checkpoint.display()))?
            .config;
        let model = ModelKind::VARIANTS.iter().find(|model| model.rung() == Some(sizes.rung));
        let mut request = Request::new(model.context("no model is that baseline")?.preset(), profile);
        let first = -(sizes.frames as i32 / 2);
        request.config.test_frames = Some([first, first + sizes.frames as i32 - 1]);
        request.config.sizes = request.config.sizes.map(|own| Sizes { pool: own.pool.and(Some(sizes.pool)), ..own });
        Ok(request)
    }

    /// What anyone who reads a checkpoint's scores should know.
    pub(super) fn caveat(&self) -> Option<String> {
        let config = &self.request.as_ref()?.config;
        self.is_imported.then(|| match config.sizes.and_then(|sizes| sizes.pool) {
            _ if config.head.is_some() => {
                "the authors' code picks its best epoch on the test split, which flatters a checkpoint's test score"
                    .into()
            }
            Some(pool) => format!(
                "from its shapes and its name, the checkpoint is taken to be {} with {pool} pooling",
                config.model
            ),
            None => format!("from its shapes, the checkpoint is taken to be {}", config.model),
        })
    }
}

/// Its head and its backbone.
pub(super) fn import(file: &Path, config: &Config, profile: &Profile) -> Result<(Box<dyn Network>, Option<Backbone>)> {
    let (weights, device) = (read_weights(file)?, Device::flex());
    let backbone = Backbone::load(&weights, BackboneConfig::STAGES, &device)?;
    let (network, features) = match config.head {
        // The authors' code gives every player the weight 1, so its scoring layers are untrained,
        // and its checkpoints are right only with sum pooling.
        Some(head) => {
            let classes = profile.places_in(&profile.decompl.classes);
            let model = Decompl::load(&weights, &classes, head.grid, Pooling::Sum, &device)?;
            (network::imported(model.clone()), model.config.visual.map(|visual| visual.features))
        }
        None => {
            let model = read_baseline(file, &weights, profile)?;
            (network::imported(model.clone()), Some(model.config.features))
        }
    };
    ensure!(features == Some(backbone.channels()), "its head does not fit its backbone");
    Ok((network, Some(backbone)))
}

/// Where shapes leave the rung or the pool open, the file's name may say `baseline8`, `b8` or `mean`.
fn read_baseline(file: &Path, weights: &StateDict, profile: &Profile) -> Result<Baseline> {
    ensure!(
        !profile.baseline_classes.is_empty(),
        "it is no DECOMPL checkpoint, and the baselines have none for this dataset"
    );
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let rung = if name.contains("baseline8") || name.contains("b8") { Rung::B8 } else { Rung::B7 };
    let pool = if name.contains("mean") { PlayerPool::Mean } else { PlayerPool::Max };
    Baseline::load(weights, &profile.places_in(&profile.baseline_classes), (rung, pool), &Device::flex())
}
