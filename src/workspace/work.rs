//! Work with models, wrapped up with all that it needs: a command does it at once, and the window in a job.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::Workspace;
use crate::dataset::Dataset;
use crate::progress::Progress;
use crate::relabel::Version;
use crate::train::{Bench, Compute, Config, DeviceChoice, Filled, Monitor, Request, Run, Study, Trial};

/// A result, and why it was computed on the CPU if a GPU was expected.
pub type Computed<T = Run> = (T, Option<String>);

impl Workspace {
    /// The work of training a run into `folder`, to be done on any thread.
    /// It has its own copy of the labels, so reviewing can go on meanwhile.
    pub fn training(
        &self,
        folder: &Path,
        request: Request,
        device: DeviceChoice,
    ) -> Result<impl FnOnce(&Monitor) -> Result<Computed> + Send + use<>> {
        Ok(self.training_on(self.version(&request.labels)?, folder, request, device))
    }

    pub(super) fn training_on(
        &self,
        version: Version,
        folder: &Path,
        request: Request,
        device: DeviceChoice,
    ) -> impl FnOnce(&Monitor) -> Result<Computed> + Send + use<> {
        let (folder, dataset, options) = (folder.to_owned(), self.dataset.clone(), self.options.clone());
        move |monitor: &Monitor| {
            let compute = options.prober().compute(device, &request.config.list_workloads(), &monitor.progress)?;
            monitor.notices().extend(compute.warning.clone());
            let bench = Bench { dataset: &dataset, compute: &compute, cache: options.home.cache() };
            Ok((bench.train(&folder, request, &version, monitor)?, compute.warning))
        }
    }

    /// The work of training a comparison's runs on these versions, to be done on any thread.
    pub fn studying(
        &self,
        study: Study,
        versions: Vec<Version>,
    ) -> impl FnOnce(&Arc<Progress>) -> Result<Computed<Vec<Trial>>> + Send + use<> {
        let (dataset, options) = (self.dataset.clone(), self.options.clone());
        move |progress| {
            let workloads = Vec::from_iter(study.variants.iter().flat_map(|variant| variant.config.list_workloads()));
            let compute = options.prober().compute(options.device, &workloads, progress)?;
            let bench = Bench { dataset: &dataset, compute: &compute, cache: options.home.cache() };
            Ok((study.run(bench, &versions, &options.home.studies(), progress)?, compute.warning))
        }
    }

    /// Fills the feature cache for a request, with shard `.0` of `.1`.
    pub fn fill_features(
        &self,
        request: &Request,
        shard: (usize, usize),
        progress: &Progress,
    ) -> Result<Computed<Filled>> {
        let compute = self.options.compute_for(&request.config, progress)?;
        let bench = Bench { dataset: &self.dataset, compute: &compute, cache: self.options.home.cache() };
        Ok((bench.fill_features(request, shard, progress)?, compute.warning))
    }

    /// The work of opening the run in `folder` for this dataset, to be done on any thread.
    pub fn opening(&self, folder: &Path) -> impl FnOnce(&Progress) -> Result<Computed> + Send + use<> {
        self.opening_for(folder, self.dataset.clone(), (0..self.labels.len()).collect())
    }

    /// The same for any version's dataset, where only these clips need a prediction.
    pub fn opening_for(
        &self,
        folder: &Path,
        dataset: Arc<Dataset>,
        clips: BTreeSet<usize>,
    ) -> impl FnOnce(&Progress) -> Result<Computed> + Send + use<> {
        let (folder, options) = (folder.to_owned(), self.options.clone());
        move |progress| {
            let mut warning = None;
            let compute = |config: &Config| -> Result<Compute> {
                let compute = options.compute_for(config, progress)?;
                warning.clone_from(&compute.warning);
                Ok(compute)
            };
            Ok((
                Run::open(&folder, &dataset, &|clip| clips.contains(&clip), options.home.cache(), compute, progress)?,
                warning,
            ))
        }
    }
}
