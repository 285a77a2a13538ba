//! What a workspace is opened with.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Home, Waker};
use crate::model::Precision;
use crate::progress::{Cancelled, Progress};
use crate::train::{Compute, Config, DeviceChoice, Prober, Workload};

/// How to open a workspace.
#[derive(Clone)]
pub struct Options {
    /// The user's own folders.
    pub home: Home,
    /// Where the relabel files are; by default where the settings say, else in the dataset's root.
    pub relabels: Option<PathBuf>,
    /// Who decides; by default the name in the settings, else the login name.
    pub annotator: Option<String>,
    /// Where to compute.
    pub device: DeviceChoice,
    /// How many GPUs to train on.
    pub gpus: usize,
    /// The precision of backbones on a GPU.
    pub precision: Precision,
    /// The `sideout` program, which is started to try out a GPU.
    pub program: PathBuf,
    /// Called when [`Workspace::poll`](super::Workspace::poll) has something to do.
    pub waker: Waker,
}

impl Options {
    /// The defaults.
    pub fn new(home: Home) -> Self {
        let program = PathBuf::from(env!("CARGO_PKG_NAME"));
        Self {
            home,
            relabels: None,
            annotator: None,
            device: DeviceChoice::Auto,
            gpus: 1,
            precision: Precision::default(),
            program,
            waker: Arc::new(|| {}),
        }
    }

    /// What finds and checks the device to compute on.
    pub fn prober(&self) -> Prober {
        Prober {
            program: self.program.clone(),
            cache_directory: self.home.cache().into(),
            gpus: self.gpus,
            precision: self.precision,
        }
    }

    /// Where to compute a recipe's features. No GPU is looked for if it has none.
    pub fn compute_for(&self, config: &Config, progress: &Progress) -> Result<Compute, Cancelled> {
        self.prober().compute(self.device, config.pixels().map(|_| Workload::Backbone).as_slice(), progress)
    }
}
