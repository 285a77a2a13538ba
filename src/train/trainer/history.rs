//! How a training goes, for those who watch it and afterwards.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use crate::progress::Progress;

/// The figures of one epoch. In a stage that learns the players' actions, they are about those.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Epoch {
    /// The name of its stage.
    pub stage: String,
    /// When it ended.
    pub ended: jiff::Timestamp,
    /// The mean training loss.
    pub loss: f64,
    /// Accuracy on the validation clips, if any were held out.
    pub val_accuracy: Option<f64>,
    /// Macro F1 on the same.
    pub val_macro_f1: Option<f64>,
}

/// How training went. Epochs are counted through all the stages.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    /// Points of the loss curve: epochs done, with their fraction, and the loss.
    pub loss: Vec<[f64; 2]>,
    /// One entry per finished epoch.
    pub epochs: Vec<Epoch>,
}

impl History {
    /// The epochs of each stage that has finished one.
    pub fn stages(&self) -> impl Iterator<Item = &[Epoch]> {
        self.epochs.chunk_by(|a, b| a.stage == b.stage)
    }
}

/// What others may watch while a model trains.
#[derive(Clone, Debug, Default)]
pub struct Monitor {
    /// Steps done, and the means to cancel.
    pub progress: Arc<Progress>,
    history: Arc<Mutex<History>>,
    notices: Arc<Mutex<Vec<String>>>,
}

impl Monitor {
    /// A monitor for one of several trainings that count towards the same progress.
    pub(in crate::train) fn sharing(progress: &Arc<Progress>) -> Self {
        Self { progress: progress.clone(), ..Self::default() }
    }

    /// The history so far.
    pub fn history(&self) -> MutexGuard<'_, History> {
        self.history.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What the user should know now, rather than when the training has ended.
    pub fn notices(&self) -> MutexGuard<'_, Vec<String>> {
        self.notices.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
