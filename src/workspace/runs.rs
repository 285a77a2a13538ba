//! The open runs and their scores. `score = labels + predictions`: no decision runs a model.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::{Happening, Job, Workspace};
use crate::dataset::{Dataset, Split};
use crate::metrics;
use crate::progress::Progress;
use crate::relabel::Shown;
use crate::report::{Disagreement, Prompted};
use crate::train::{Run, answers};

/// A run's accuracy on the test split. Each is absent if no test clip has a label.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LiveScore {
    /// Against the dataset's own labels.
    pub original: Option<f64>,
    /// Against the labels with every decision so far.
    pub current: Option<f64>,
    /// The test clips that neither counts, as the run has no prediction for them.
    pub unpredicted: usize,
    /// The test clips whose players have been edited since it predicted them.
    pub outdated: usize,
    /// Whether it was trained or chosen on test videos.
    pub has_seen: bool,
    /// The test fixes that were made with its suggestion on screen.
    pub prompted: Prompted,
}

/// A run that is open in a workspace.
#[derive(Debug)]
pub struct OpenRun {
    /// The run.
    pub run: Run,
    /// The dataset whose players it has predicted, which lags for a moment after an edit.
    pub dataset: Arc<Dataset>,
    /// Kept up to date with every decision.
    pub score: LiveScore,
}

/// The open runs, as they predict the players of a dataset.
pub(super) type Refreshed = (Arc<Dataset>, Vec<Result<Run>>);

impl Workspace {
    /// The open runs. The last is the chosen one, whose score and predictions are shown.
    pub fn runs(&self) -> &[OpenRun] {
        &self.runs
    }

    /// Where the chosen run differs from the open one in `folder`, by the labels on view.
    pub fn disagreement(&self, folder: &Path, split: Split) -> Option<Disagreement> {
        let (chosen, other) = self.runs.last().zip(self.runs.iter().find(|open| open.run.folder == folder))?;
        Some(Disagreement::new(self.dataset(), self.labels(), [&chosen.run, &other.run], split))
    }

    /// Makes an open run the chosen one.
    pub fn choose_run(&mut self, folder: &Path) {
        self.runs.sort_by_key(|open| open.run.folder == folder);
        self.tend();
    }

    /// Stops showing a run. Its folder stays.
    pub fn close_run(&mut self, folder: &Path) {
        self.set_evidence(folder, false);
        self.runs.retain(|open| open.run.folder != folder);
        self.tend();
    }

    /// Adds a run, as the chosen one.
    pub fn add_run(&mut self, run: Run) {
        self.add_run_for(run, self.dataset.clone());
    }

    pub(super) fn add_run_for(&mut self, run: Run, dataset: Arc<Dataset>) {
        self.set_evidence(&run.folder, false);
        self.runs.retain(|open| open.run.folder != run.folder);
        self.runs.push(OpenRun { score: self.live_score(&run, &dataset), run, dataset });
        self.tend();
    }

    pub(super) fn live_score(&self, run @ Run { predictions, .. }: &Run, predicted: &Arc<Dataset>) -> LiveScore {
        let (dataset, test) = (&self.dataset, || self.dataset.clips_in(Split::Test));
        let original = Vec::from_iter(test().map(|clip| (clip, dataset.clips()[clip].label.index())));
        let current = answers(dataset, &self.labels.usable(), Split::Test);
        LiveScore {
            original: metrics::accuracy(predictions, &original),
            current: metrics::accuracy(predictions, &current),
            unpredicted: predictions.left_out(&current),
            outdated: match Arc::ptr_eq(dataset, predicted) {
                true => 0,
                false => dataset.recast_since(predicted).filter(|&clip| dataset.split(clip) == Split::Test).count(),
            },
            has_seen: run.has_seen_any(dataset, &current),
            prompted: Prompted::new(&Shown::by_run(run.info.family()), test(), dataset, &self.labels, predictions),
        }
    }

    pub(super) fn rescore(&mut self) {
        for place in 0..self.runs.len() {
            self.runs[place].score = self.live_score(&self.runs[place].run, &self.runs[place].dataset);
        }
        self.tend();
    }

    /// Starts predicting again the clips whose players have been edited.
    pub(super) fn refresh_runs(&mut self) {
        self.upkeep = None;
        let with_model = self.runs.iter().filter(|open| open.run.info.request.is_some());
        let works = Vec::from_iter(with_model.map(|open| self.opening(&open.run.folder)));
        let dataset = self.dataset.clone();
        let refresh =
            |progress: &Arc<Progress>| Ok((dataset, works.into_iter().map(|work| Ok(work(progress)?.0)).collect()));
        self.refreshing =
            (!self.runs.is_empty()).then(|| Job::spawn("Predicting the edited clips", &self.options.waker, refresh));
    }

    /// How far that is. Meanwhile the scores are those of the players before.
    pub fn refreshing(&self) -> Option<&Progress> {
        self.refreshing.as_ref().map(Job::progress)
    }

    pub(super) fn finish_refreshing(&mut self) -> Option<Happening> {
        let (dataset, outcomes) =
            Job::take_finished(&mut self.refreshing)?.unwrap_or_else(|error| (self.dataset.clone(), vec![Err(error)]));
        let mut failure = None;
        for outcome in outcomes {
            let Ok(run) = outcome.map_err(|error| failure = Some(error)) else { continue };
            if let Some(open) =
                self.runs.iter_mut().find(|open| open.run.info.id == run.info.id && open.run.folder == run.folder)
            {
                (open.run, open.dataset) = (run, dataset.clone());
            }
        }
        self.revision += 1;
        self.rank_anew();
        self.rescore();
        failure.map(|error| Happening::RunFailed { trained: false, error })
    }
}
