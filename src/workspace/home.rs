//! The user's own folders.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use dunce::canonicalize;

use crate::dataset::demo::{Recipe, write_demo};
use crate::progress::Progress;

/// Set this to keep settings, runs and caches in one folder of your choice.
pub const HOME_VARIABLE: &str = "SIDEOUT_HOME";

/// Where Sideout keeps what belongs to the user and not to a dataset.
#[derive(Clone, Debug)]
pub struct Home {
    pub(super) config: PathBuf,
    data: PathBuf,
    cache: PathBuf,
}

impl Home {
    /// The system's usual folders, unless [`HOME_VARIABLE`] names another.
    pub fn of_user() -> Result<Self> {
        if let Some(folder) = std::env::var_os(HOME_VARIABLE).filter(|folder| !folder.is_empty()) {
            return Ok(Self::at(Path::new(&folder)));
        }
        let folders = directories::ProjectDirs::from("", "", "sideout");
        let folders = folders.with_context(|| format!("found no home folder; set {HOME_VARIABLE} to one"))?;
        // Local folders, because a roaming profile would give two machines one installation id.
        Ok(Self {
            config: folders.config_local_dir().into(),
            data: folders.data_local_dir().into(),
            cache: folders.cache_dir().into(),
        })
    }

    /// Everything in one folder.
    pub fn at(folder: &Path) -> Self {
        Self { config: folder.into(), data: folder.into(), cache: folder.join("cache") }
    }

    /// For what can be made again.
    pub fn cache(&self) -> &Path {
        &self.cache
    }

    /// Where runs that are trained in the window go.
    pub fn runs(&self) -> PathBuf {
        self.data.join("runs")
    }

    /// Where the runs of comparisons go.
    pub fn studies(&self) -> PathBuf {
        self.data.join("comparisons")
    }

    /// Whether a dataset is the window's own demo match.
    pub fn is_demo(&self, root: &Path) -> bool {
        canonicalize(self.data.join("demo")).is_ok_and(|demo| canonicalize(root).is_ok_and(|root| root == demo))
    }

    /// The demo match's folder. It is written if it is not there yet.
    pub fn demo(&self, progress: &Progress) -> Result<PathBuf> {
        let folder = self.data.join("demo");
        if !folder.exists() {
            write_demo(&folder, &Recipe::default(), progress)?;
        }
        Ok(folder)
    }
}
