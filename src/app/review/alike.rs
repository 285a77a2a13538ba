//! Looking for the clips that are most like one, in the background.

use std::sync::Arc;

use anyhow::Result;

use crate::dataset::Dataset;
use crate::progress::Progress;
use crate::train::{Run, RunInfo};
use crate::workspace::{Job, Likeness, Pending, Workspace};

/// The clips that await an answer and are most like one.
#[derive(Clone, Debug, PartialEq)]
pub struct Lookalikes {
    pub of: usize,
    /// The family of the run that found them.
    pub run: String,
    /// Every other clip, nearest first, with its similarity.
    pub nearest: Arc<[(usize, f32)]>,
}

/// Keeps the last run's embedding, so that only the first search takes any time.
#[derive(Default)]
pub struct Finder {
    embedding: Option<(RunInfo, Arc<Dataset>, Pending<Arc<Likeness>>)>,
    wanted: Option<usize>,
}

impl Finder {
    pub fn start(&mut self, clip: usize, run: &Run, workspace: &Workspace) {
        let dataset = workspace.current_dataset();
        self.embedding.take_if(|(other, then, _)| other.id != run.info.id || !Arc::ptr_eq(then, dataset));
        self.embedding.get_or_insert_with(|| {
            let job = Job::spawn("Comparing the clips", &workspace.options().waker, workspace.embedding(run));
            (run.info.clone(), dataset.clone(), job.into())
        });
        self.wanted = Some(clip);
    }

    pub fn progress(&self) -> Option<&Progress> {
        self.embedding.as_ref()?.2.progress()
    }

    /// What was asked for, once, when it is there.
    pub fn take_found(&mut self) -> Option<Result<Lookalikes>> {
        let (run, _, pending) = self.embedding.as_mut()?;
        let (outcome, of) = (pending.look().ok()?, self.wanted.take()?);
        match outcome {
            Ok(likeness) => Some(likeness.nearest(of).map(|nearest| Lookalikes {
                of,
                run: run.family().into(),
                nearest: nearest.into(),
            })),
            Err(_) => self.embedding.take()?.2.into_error().map(Err),
        }
    }
}
