//! What Sideout remembers between starts.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{HOME_VARIABLE, Home};
use crate::dataset::{ClipId, Split};
use crate::files::{Problem, read_json, write_whole};

const FORMAT_VERSION: u32 = 1;
const RECENT_KEPT: usize = 10;

impl Home {
    fn settings_file(&self) -> PathBuf {
        self.config.join("settings.json")
    }

    /// The saved settings. The first call makes them, to fix the installation's id.
    pub fn settings(&self) -> Result<Settings> {
        match self.read_settings()? {
            Some(settings) => Ok(settings),
            None => self.change_settings(|_| {}),
        }
    }

    fn read_settings(&self) -> Result<Option<Settings>> {
        let path = self.settings_file();
        if !path.exists() {
            return Ok(None);
        }
        let damaged =
            |problem: Problem| Problem { message: format!("{}; mend or delete this file", problem.message), ..problem };
        let settings: Settings = read_json(&path).map_err(damaged)?;
        ensure!(
            settings.format_version <= FORMAT_VERSION,
            "a newer Sideout wrote {}; upgrade to use it",
            path.display()
        );
        Ok(Some(settings))
    }

    /// Reads, changes and saves the settings under a lock, so that processes keep each other's changes.
    pub fn change_settings(&self, change: impl FnOnce(&mut Settings)) -> Result<Settings> {
        let lock = fs::create_dir_all(&self.config).and_then(|()| File::create(self.config.join("settings.lock")));
        let _lock = lock.and_then(|file| file.lock().map(|()| file)).with_context(|| {
            format!(
                "could not keep settings in {}; set {HOME_VARIABLE} to a folder that can be written",
                self.config.display()
            )
        })?;
        let mut settings = self.read_settings()?.unwrap_or_default();
        change(&mut settings);
        write_whole(&self.settings_file(), &serde_json::to_vec_pretty(&settings)?)?;
        Ok(settings)
    }
}

/// Dark, light, or as the system is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Theme {
    /// As the system is; dark where it does not say.
    #[default]
    System,
    /// Dark.
    Dark,
    /// Light.
    Light,
}

/// The contents of `settings.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    format_version: u32,
    /// Random. With the annotator's name, it decides which relabel file this machine writes.
    pub installation: String,
    /// The name that decisions are made under; by default the login name.
    pub annotator: Option<String>,
    /// The window's colours.
    pub theme: Theme,
    /// The roots of the datasets last opened in the window, latest first.
    pub recent: Vec<PathBuf>,
    /// The keys of the commands whose keys have been changed, such as `"confirm": ["Ctrl+D"]`.
    pub keys: BTreeMap<String, Vec<String>>,
    /// Whether the tour of the demo match has been taken or ended.
    pub has_toured: bool,
    datasets: BTreeMap<String, Bookmark>,
}

/// What is remembered about one dataset.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Bookmark {
    /// The clip that was on screen.
    pub clip: Option<ClipId>,
    /// Where its relabel files are, if not in its root.
    pub relabels: Option<PathBuf>,
    /// The `--relabels` that the window was last started with. Only reopening follows it.
    pub named_relabels: Option<PathBuf>,
    /// The name of the list's order.
    pub order: Option<String>,
    /// The runs that were open, the chosen one last.
    pub runs: Vec<PathBuf>,
    /// Whether fixes retrain the chosen run; absent until the dataset has been opened in the window.
    pub keeps_up_to_date: Option<bool>,
    /// Whether suggestions and predictions are hidden.
    pub is_blind: bool,
    /// By name.
    pub filters: BTreeMap<String, SavedFilter>,
}

/// A filter of the list of clips. Labels, statuses, rules and the order are spelt out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[allow(missing_docs, reason = "each is the filter's part of that name")]
pub struct SavedFilter {
    pub search: String,
    pub video: Option<u32>,
    pub split: Option<Split>,
    pub label: Option<String>,
    pub status: Option<String>,
    pub rule: Option<String>,
    pub is_mine: bool,
    pub order: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            format_version: FORMAT_VERSION,
            installation: format!("{:016x}", rand::random::<u64>()),
            annotator: None,
            theme: Theme::default(),
            recent: Vec::new(),
            keys: BTreeMap::new(),
            has_toured: false,
            datasets: BTreeMap::new(),
        }
    }
}

impl Settings {
    /// What is remembered about the dataset with this root.
    pub fn bookmark(&self, root: &Path) -> Bookmark {
        self.datasets.get(root.to_string_lossy().as_ref()).cloned().unwrap_or_default()
    }

    /// Remembers a dataset as the latest used.
    pub fn remember(&mut self, root: &Path, bookmark: Bookmark) {
        let name = root.to_string_lossy().into_owned();
        self.recent.retain(|other| *other != name);
        self.recent.insert(0, name.clone().into());
        self.recent.truncate(RECENT_KEPT);
        self.datasets.insert(name, bookmark);
    }
}
