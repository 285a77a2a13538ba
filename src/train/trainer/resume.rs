//! Snapshots of a training, from which it goes on after a stop or a crash as if there had been none.
//!
//! Each is a folder in the run's, which appears whole. The last goes when the run is finished.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use burn::module::Module;
use burn::store::ModuleRecord;
use burn::tensor::Bytes;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::history::History;
use super::loss_scale::LossScale;
use super::tensorboard;
use crate::files::{Problem, check_whole, entries, read_json, write_folder, write_whole};
use crate::model::Backbone;
use crate::train::run::{FORMAT_VERSION, INFO, Request};
use crate::train::weights::{BACKBONE, backbone_bytes};

const PREFIX: &str = "snapshot-";
const STATE: &str = "state.json";
/// Snapshots are at least this far apart, and take at most a tenth of the time.
const LEAST_INTERVAL: Duration = Duration::from_secs(2);

/// What a training set out to do. It goes on only with the same.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    /// What was asked for.
    pub request: Request,
    /// The dataset's folder.
    pub dataset: String,
    /// Identifies the boxes and frames that it learns from.
    pub(in crate::train) inputs: String,
    /// The label of each training and validation clip when it began; later fixes are for the next run.
    pub(in crate::train) labels: Vec<Option<usize>>,
    pub(in crate::train) labels_fingerprint: String,
    /// False if the first release began it. Its run then gets that release's warning if it is finished on a GPU.
    #[serde(default)]
    pub(in crate::train) is_gpu_safe: bool,
    /// Those that a borrowed backbone was trained on, and those that it was chosen on.
    pub(in crate::train) lent_videos: [BTreeSet<u32>; 2],
}

/// How far a training has come.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Standing {
    pub history: History,
    /// The place of the stage among the recipe's, and how many epochs came before it.
    pub stage: usize,
    pub start: usize,
    /// The stage's best figure on validation so far, and its epoch. JSON gives an `f32` back exactly.
    pub best: Option<(f32, usize)>,
    /// How far each member is in its random numbers.
    pub drawn: Vec<u64>,
    /// Each member's.
    #[serde(default)]
    pub loss_scales: Vec<LossScale>,
}

/// A run that was stopped before its end.
#[derive(Clone, Debug)]
pub struct Unfinished {
    /// The run's folder.
    pub folder: PathBuf,
    /// What it set out to do.
    pub plan: Plan,
    pub(in crate::train) snapshot: PathBuf,
    pub(in crate::train) standing: Standing,
}

/// The snapshots in a run's folder, latest last.
fn snapshots(folder: &Path) -> Vec<PathBuf> {
    let mut found =
        Vec::from_iter(entries(folder).filter_map(|entry| {
            Some((entry.file_name()?.to_str()?.strip_prefix(PREFIX)?.parse::<usize>().ok()?, entry))
        }));
    found.sort();
    found.into_iter().map(|(_, path)| path).filter(|path| path.join(STATE).is_file()).collect()
}

impl Unfinished {
    /// The one in `folder`, if there is one.
    pub fn find(folder: &Path) -> Result<Option<Self>, Problem> {
        let Some(snapshot) =
            snapshots(folder).pop().filter(|_| !folder.join(INFO).exists() || check_whole(folder).is_err())
        else {
            return Ok(None);
        };
        let (version, ..): (u32, IgnoredAny, IgnoredAny) = read_json(&snapshot.join(STATE))?;
        if version > FORMAT_VERSION {
            return Err(Problem::new(folder, "a newer Sideout began this run; upgrade to finish it"));
        }
        let (_, plan, standing): (u32, _, _) = read_json(&snapshot.join(STATE))?;
        Ok(Some(Self { folder: folder.into(), plan, snapshot, standing }))
    }

    /// How it has gone so far.
    pub fn history(&self) -> &History {
        &self.standing.history
    }

    /// How many epochs it has behind it.
    pub fn epochs_done(&self) -> usize {
        self.standing.history.epochs.len()
    }

    /// Deletes the unfinished run in `folder`. Whatever else is there stays.
    pub fn discard(folder: &Path) -> Result<(), Problem> {
        if Self::find(folder)?.is_some() {
            Self::delete_snapshots(folder)?;
            let _ = fs::remove_dir_all(folder.join(tensorboard::FOLDER));
            let _ = fs::remove_dir(folder);
        }
        Ok(())
    }

    pub(in crate::train) fn delete_snapshots(folder: &Path) -> Result<(), Problem> {
        snapshots(folder)
            .iter()
            .try_for_each(|snapshot| fs::remove_dir_all(snapshot).map_err(|error| Problem::new(snapshot, error)))
    }
}

/// Where a training keeps its snapshots, and where it goes on from.
pub struct Diary<'a> {
    pub folder: &'a Path,
    pub plan: &'a Plan,
    pub earlier: Option<&'a Unfinished>,
    /// The frozen backbone, which an earlier stage may have trained.
    pub backbone: Option<&'a Backbone>,
    pub due: &'a Mutex<Instant>,
}

impl Diary<'_> {
    pub fn first_due() -> Instant {
        Instant::now() + LEAST_INTERVAL
    }

    pub fn is_due(&self) -> bool {
        self.due.lock().is_ok_and(|due| Instant::now() >= *due)
    }

    /// Takes a snapshot, whose large parts `fill` writes.
    pub fn write(&self, standing: &Standing, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let (started, older) = (Instant::now(), snapshots(self.folder));
        write_folder(&self.folder.join(format!("{PREFIX}{}", standing.history.epochs.len())), |staging| {
            fill(staging)?;
            if let Some(backbone) = self.backbone {
                write_whole(&staging.join(BACKBONE), &backbone_bytes(backbone)?)?;
            }
            Ok(write_whole(&staging.join(STATE), &serde_json::to_vec(&(FORMAT_VERSION, self.plan, standing))?)?)
        })?;
        tensorboard::write_events(self.folder, &standing.history)?;
        // One that cannot be deleted is only in the way.
        older.iter().for_each(|snapshot| _ = fs::remove_dir_all(snapshot));
        if let Ok(mut due) = self.due.lock() {
            *due = Instant::now() + LEAST_INTERVAL.max(9 * started.elapsed());
        }
        Ok(())
    }
}

/// In burn's own format, which keeps the ids that the optimisers know the weights by.
pub fn save_module(module: impl Module, file: &Path) -> Result<()> {
    Ok(write_whole(file, &module.into_record().into_bytes()?)?)
}

pub fn load_module<M: Module>(module: M, file: &Path) -> Result<M> {
    let loaded = ModuleRecord::from_bytes(read_part(file)?).and_then(|record| module.try_load_record(record));
    loaded.with_context(|| format!("could not load {}", file.display()))
}

pub fn read_part(file: &Path) -> Result<Bytes, Problem> {
    fs::read(file).map(Bytes::from_bytes_vec).map_err(|error| Problem::new(file, error))
}
