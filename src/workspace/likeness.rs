//! Finding the clips that a run sees as most like a given one.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::Workspace;
use crate::progress::Progress;
use crate::train::{Predictor, Run, Take};

/// Every clip's embedding by one run: what its last layers decide the label from.
pub struct Likeness {
    /// By clip. They are centred and of length 1, so that a product is a correlation.
    rows: Vec<Option<Vec<f32>>>,
}

impl Likeness {
    fn new(mut rows: Vec<Option<Vec<f32>>>) -> Self {
        let mean = crate::train::mean(rows.iter().flatten());
        for row in rows.iter_mut().flatten() {
            row.iter_mut().zip(&mean).for_each(|(value, mean)| *value -= mean);
            let length = row.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
            row.iter_mut().for_each(|value| *value /= length);
        }
        Self { rows }
    }

    /// The other clips by index, nearest first, each with its cosine similarity.
    pub fn nearest(&self, clip: usize) -> Result<Vec<(usize, f32)>> {
        let own = self.rows[clip].as_ref().context("the run reads pixels, and this clip has no frames")?;
        let similarity =
            |other: usize| Some((other, self.rows[other].as_ref()?.iter().zip(own).map(|(a, b)| a * b).sum()));
        let mut others = Vec::from_iter((0..self.rows.len()).filter(|&other| other != clip).filter_map(similarity));
        others.sort_by(|a: &(usize, f32), b| b.1.total_cmp(&a.1));
        Ok(others)
    }
}

impl Workspace {
    /// The work of embedding every clip with a run, to be done on any thread.
    pub fn embedding(&self, run: &Run) -> impl FnOnce(&Arc<Progress>) -> Result<Arc<Likeness>> + Send + use<> {
        let (folder, info, dataset, options) =
            (run.folder.clone(), run.info.clone(), self.dataset.clone(), self.options.clone());
        move |progress| {
            let mut predictor = Predictor::load(&folder, &info, dataset.profile(), options.home.cache())?;
            let (mut takes, compute) = (
                Take::all(&dataset, predictor.config(), progress)?,
                options.compute_for(predictor.config(), progress)?,
            );
            let guesses = predictor.predict(&dataset, &mut takes, &compute, progress)?;
            Ok(Arc::new(Likeness::new(guesses.into_iter().map(|guess| Some(guess?.embedding)).collect())))
        }
    }
}
