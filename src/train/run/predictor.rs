//! A trained model, ready to be run: a run's, or a PyTorch checkpoint's.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::checkpoint::import;
use super::info::RunInfo;
use crate::dataset::{Dataset, Profile};
use crate::files::write_whole;
use crate::model::{Backbone, BackboneConfig};
use crate::progress::Progress;
use crate::train::device::{Compute, Workload};
use crate::train::input::{FeatureCache, Feed, Take};
use crate::train::network::{self, Guess, Judgement, Network, Viewing, judge, predict};
use crate::train::recipe::Config;
use crate::train::weights::{BACKBONE, backbone_bytes, read_backbone};

const WEIGHTS: &str = "weights.safetensors";

/// A network, with the backbone whose features it reads. All its pixels go through the feature cache.
#[derive(Clone)]
pub struct Predictor {
    pub(in crate::train) network: Box<dyn Network>,
    pub(in crate::train) features: Option<FeatureCache>,
    pub(in crate::train) config: Config,
}

impl Predictor {
    /// Loads the run or the checkpoint at `path`, which `info` describes. `cache` is the user's cache folder.
    pub fn load(path: &Path, info: &RunInfo, profile: &Profile, cache: &Path) -> Result<Self> {
        let config = info.request()?.config.clone();
        let (network, backbone) = match info.is_imported {
            true => import(path, &config, profile).with_context(|| format!("could not open {}", path.display()))?,
            false => {
                let backbone =
                    config.pixels().map(|_| read_backbone(&path.join(BACKBONE), BackboneConfig::STAGES)).transpose()?;
                let mut network = network::build(&config, profile, backbone.as_ref().map(Backbone::channels), 0)?;
                let file = path.join(WEIGHTS);
                let loaded = fs::read(&file).map_err(anyhow::Error::from).and_then(|bytes| network.load_weights(bytes));
                loaded.with_context(|| format!("could not load {}", file.display()))?;
                (network, backbone)
            }
        };
        Ok(Self { network, features: config.feature_cache(backbone, cache)?, config })
    }

    /// Writes its weights into a run's folder.
    pub(super) fn save(&self, folder: &Path) -> Result<()> {
        write_whole(&folder.join(WEIGHTS), &self.network.weights()?)?;
        if let Some(features) = &self.features {
            write_whole(&folder.join(BACKBONE), &backbone_bytes(&features.backbone)?)?;
        }
        Ok(())
    }

    /// Its recipe, which says what it reads of a clip.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Computes the features of `takes` that are not cached yet.
    pub fn prepare(&self, dataset: &Dataset, takes: &mut [Take], compute: &Compute, progress: &Progress) -> Result<()> {
        if let Some(features) = &self.features {
            features.fill(dataset, takes, |_| self.config.reads_mirrored(false), compute, progress)?;
        }
        Ok(())
    }

    pub(in crate::train) fn feed(&self) -> Feed<'_> {
        self.features.as_ref().map_or(Feed::Boxes, Feed::Features)
    }

    /// A guess for each of `takes` that has shots.
    pub fn predict(
        &mut self,
        dataset: &Dataset,
        takes: &mut [Take],
        compute: &Compute,
        progress: &Progress,
    ) -> Result<Vec<Option<Guess>>> {
        self.prepare(dataset, takes, compute, progress)?;
        progress.begin("Predicting", 0);
        self.network.move_to(&compute.select_for(Workload::Head(self.config.model)));
        self.guesses(&Vec::from_iter(&*takes), dataset.profile(), progress)
    }

    /// The same for takes that have been prepared, on the device where it is.
    pub(in crate::train) fn guesses(
        &self,
        takes: &[&Take],
        profile: &Profile,
        progress: &Progress,
    ) -> Result<Vec<Option<Guess>>> {
        predict(&*self.network, takes, self.feed(), &self.config, profile, progress)
    }

    /// The scenes of a take that has been prepared.
    pub fn viewing(&self, take: &Take) -> Result<Viewing> {
        Viewing::of(take, self.feed(), &self.config)
    }

    /// What it makes of each viewing.
    pub fn judge(&self, viewings: Vec<Viewing>, profile: &Profile) -> Result<Vec<Judgement>> {
        judge(&*self.network, viewings, profile)
    }
}

impl Config {
    /// The cache of `backbone`'s features, as this recipe takes them.
    pub(in crate::train) fn feature_cache(
        &self,
        backbone: Option<Backbone>,
        cache: &Path,
    ) -> Result<Option<FeatureCache>> {
        let Some((backbone, settings)) = backbone.zip(self.pixels()) else { return Ok(None) };
        FeatureCache::new(cache, backbone, settings.input, self.head.map(|head| head.grid)).map(Some)
    }
}
