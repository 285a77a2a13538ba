//! Runs that are being trained or opened in the background, and those that wait their turn.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::{Computed, Happening, Job, Urgency, Workspace};
use crate::dataset::Dataset;
use crate::progress::Progress;
use crate::train::{DeviceChoice, FeatureCache, Monitor, Request, Unfinished};

/// A run that is being trained or opened in the background.
pub struct RunJob {
    /// Where the run is or will be.
    pub folder: PathBuf,
    /// The request and its live curves, if it is being trained.
    pub training: Option<(Request, Monitor)>,
    job: Job<Computed>,
    /// The one that its predictions will be for.
    dataset: Arc<Dataset>,
}

/// A training that waits its turn.
pub struct Queued {
    /// Where the run will be.
    pub folder: PathBuf,
    /// What it is.
    pub request: Request,
    work: Work,
    dataset: Arc<Dataset>,
}

type Work = Box<dyn FnOnce(&Monitor) -> Result<Computed> + Send>;

impl RunJob {
    /// How far it is, and the means to cancel it.
    pub fn progress(&self) -> &Progress {
        self.job.progress()
    }
}

/// What training has left in the user's folders.
#[derive(Debug)]
pub struct Leftovers {
    /// This dataset's runs that were stopped before their end.
    pub unfinished: Vec<Unfinished>,
    /// The size of the feature cache.
    pub feature_bytes: u64,
}

impl Workspace {
    /// Trains in the background, into a new folder among the user's own runs that is named after `name`.
    pub fn start_training(&mut self, name: &str, request: Request, device: DeviceChoice) -> Result<()> {
        self.start_training_into(self.new_run_folder(name), request, device)
    }

    pub(super) fn new_run_folder(&self, name: &str) -> PathBuf {
        let pending = Vec::from_iter(
            self.run_jobs.iter().map(|job| &job.folder).chain(self.queued.iter().map(|queued| &queued.folder)),
        );
        let name = name.replace(|letter: char| !letter.is_alphanumeric(), "-");
        let mut folders = (1..).map(|number| self.options.home.runs().join(format!("{name}-{number}")));
        folders.find(|folder| !folder.exists() && !pending.contains(&folder)).unwrap_or_default()
    }

    /// Trains in the background, in a given folder. An unfinished run there is resumed. Trainings take turns,
    /// and each has the labels as they were when it was asked for.
    pub fn start_training_into(&mut self, folder: PathBuf, request: Request, device: DeviceChoice) -> Result<()> {
        let version = self.version(&request.labels)?;
        let dataset = version.dataset.clone();
        let work = Box::new(self.training_on(version, &folder, request.clone(), device));
        self.queued.push(Queued { folder, request, work, dataset });
        self.start_next_training();
        Ok(())
    }

    fn start_next_training(&mut self) {
        if self.training_job().is_none() && !self.queued.is_empty() {
            let (Queued { folder, request, work, dataset }, monitor) = (self.queued.remove(0), Monitor::default());
            let watched = monitor.clone();
            let job =
                Job::spawn_for(Urgency::Later, "Training", monitor.progress.clone(), &self.options.waker, move |_| {
                    work(&watched)
                });
            self.run_jobs.push(RunJob { folder, training: Some((request, monitor)), job, dataset });
        }
    }

    /// The training that is going on.
    pub fn training_job(&self) -> Option<&RunJob> {
        self.run_jobs.iter().find(|job| job.training.is_some())
    }

    /// The trainings that wait their turn, next first.
    pub fn queued(&self) -> &[Queued] {
        &self.queued
    }

    /// Takes a training out of the queue.
    pub fn dequeue(&mut self, folder: &Path) {
        self.queued.retain(|queued| queued.folder != folder);
    }

    /// Goes up whenever a run's job ends, however it does.
    pub fn jobs_ended(&self) -> usize {
        self.jobs_ended
    }

    /// Starts opening a run in the background.
    pub fn start_opening(&mut self, folder: &Path) {
        let open = self.opening(folder);
        self.start_run_job("Opening a run", folder.to_owned(), |_, progress| open(progress));
    }

    /// Starts work that ends in a run, which is or will be in `folder`.
    pub(super) fn start_run_job(
        &mut self,
        name: &str,
        folder: PathBuf,
        work: impl FnOnce(&Path, &Progress) -> Result<Computed> + Send + 'static,
    ) {
        let place = folder.clone();
        let job = Job::spawn(name, &self.options.waker, move |progress| work(&place, progress));
        self.run_jobs.push(RunJob { folder, training: None, job, dataset: self.dataset.clone() });
    }

    /// Runs that are being trained or opened.
    pub fn run_jobs(&self) -> &[RunJob] {
        &self.run_jobs
    }

    /// Starts looking for leftovers, after `tidy` has done what it likes with the cache folder.
    pub fn find_leftovers(&self, tidy: impl FnOnce(&Path) -> Result<()> + Send + 'static) -> Job<Leftovers> {
        let (home, root) = (self.options.home.clone(), self.dataset.root().to_owned());
        Job::spawn("Looking for unfinished runs", &self.options.waker, move |_| {
            tidy(home.cache())?;
            let folders = std::fs::read_dir(home.runs()).into_iter().flatten().flatten();
            let unfinished = folders.filter_map(|folder| Unfinished::find(&folder.path()).ok()?);
            let unfinished = unfinished.filter(|run| run.plan.dataset == root.to_string_lossy()).collect();
            Ok(Leftovers { unfinished, feature_bytes: FeatureCache::size(home.cache()) })
        })
    }

    /// Takes in the oldest job's run if it is ready. Going in order keeps the chosen run
    /// the same when several are reopened.
    pub(super) fn finish_run_job(&mut self) -> Option<Happening> {
        let first_opening = self.run_jobs.iter().position(|job| job.training.is_none());
        let mut due = self
            .run_jobs
            .iter()
            .enumerate()
            .filter(|(index, job)| job.training.is_some() || Some(*index) == first_opening);
        let (index, result) = due.find_map(|(index, job)| Some((index, job.job.try_finish()?)))?;
        let RunJob { training, dataset, .. } = self.run_jobs.remove(index);
        let trained = training.is_some();
        self.jobs_ended += 1;
        self.start_next_training();
        Some(match result {
            Ok((run, warning)) => {
                self.add_run_for(run, dataset.clone());
                if self.dataset.recast_since(&dataset).next().is_some() {
                    self.refresh_runs();
                }
                Happening::RunReady { trained, warning }
            }
            Err(error) => Happening::RunFailed { trained, error },
        })
    }
}
