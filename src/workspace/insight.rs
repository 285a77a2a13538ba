//! Explaining runs in the background.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};

use super::{Computed, Job, Pending, Workspace};
use crate::attention::{Explainer, Explanation, Summary};
use crate::dataset::{Dataset, Split};
use crate::progress::Progress;
use crate::train::{Compute, Run, answers};

/// One run's explanation of whichever clip is asked about.
pub struct Insight {
    run: PathBuf,
    run_id: String,
    /// The dataset that it explains, with its edits.
    dataset: Arc<Dataset>,
    /// Loaded by the first job, and kept for the rest.
    explainer: Arc<OnceLock<Result<Explainer, String>>>,
    latest: Option<(usize, Pending<Option<Arc<Explanation>>>)>,
}

impl Insight {
    /// Nothing is loaded until a clip is asked about.
    pub fn new(run: &Run, workspace: &Workspace) -> Self {
        Self {
            dataset: workspace.dataset().clone(),
            run: run.folder.clone(),
            run_id: run.info.id.clone(),
            explainer: Arc::default(),
            latest: None,
        }
    }

    /// Whether it explains this run, on the players that are on view.
    pub fn is_for(&self, run: &Run, workspace: &Workspace) -> bool {
        self.run_id == run.info.id && Arc::ptr_eq(&self.dataset, workspace.dataset())
    }

    /// The explanation of a clip, which is none if the run reads pixels and the clip has no frames.
    /// Asking about another clip cancels the work on the last. One clip is little work, so it is the CPU's.
    pub fn of(&mut self, clip: usize, workspace: &Workspace) -> &mut Pending<Option<Arc<Explanation>>> {
        self.latest.take_if(|(other, _)| *other != clip);
        let (_, pending) = self.latest.get_or_insert_with(|| {
            let (run, explainer, dataset) = (self.run.clone(), self.explainer.clone(), workspace.dataset().clone());
            let cache = workspace.options.home.cache().to_owned();
            let work = move |progress: &Arc<Progress>| {
                let explainer = explainer
                    .get_or_init(|| Explainer::open(&run, &dataset, &cache).map_err(|error| format!("{error:#}")));
                let explainer = explainer.as_ref().map_err(|message| anyhow!("{message}"))?;
                Ok(explainer.explain_one(clip, &Compute::cpu(), progress)?.map(Arc::new))
            };
            (clip, Job::spawn("Weighing the players", &workspace.options.waker, work).into())
        });
        pending
    }
}

impl Workspace {
    /// The work of summing up a run's attention on a split, by the current labels, to be done on any thread.
    pub fn summarising(
        &self,
        run: &Path,
        split: Split,
    ) -> impl FnOnce(&Arc<Progress>) -> Result<Computed<Summary>> + Send + use<> {
        let (run, dataset, options, labels) =
            (run.to_owned(), self.dataset.clone(), self.options.clone(), self.visible.usable());
        move |progress| {
            let explainer = Explainer::open(&run, &dataset, options.home.cache())?;
            explainer.info.why_no_attention().map_or(Ok(()), |why| Err(anyhow!(why)))?;
            let clips = Vec::from_iter(answers(&dataset, &labels, split).into_iter().map(|(clip, _)| clip));
            let (mut summary, compute) =
                (Summary::default(), options.compute_for(&explainer.info.request()?.config, progress)?);
            explainer.explain(&clips, false, &compute, progress, |clip, explanation| {
                labels[clip].into_iter().for_each(|label| summary.add(&explanation, label));
                Ok(())
            })?;
            Ok((summary, compute.warning))
        }
    }
}
