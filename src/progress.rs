//! How long work reports how far it is, and learns that it should stop.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// The error of work that was stopped on request.
#[derive(Debug, thiserror::Error)]
#[error("cancelled")]
pub struct Cancelled;

/// Shared between a worker, which advances it, and whoever watches or cancels.
#[derive(Debug, Default)]
pub struct Progress {
    stage: Mutex<Stage>,
    done: AtomicUsize,
    total: AtomicUsize,
    cancelled: AtomicBool,
}

#[derive(Debug, Default)]
struct Stage {
    name: String,
    began: Option<Instant>,
    /// Stands in for the name until the first step is done.
    prelude: Option<String>,
    /// The larger work that the stages are part of.
    context: Option<String>,
}

impl Progress {
    fn lock(&self) -> MutexGuard<'_, Stage> {
        self.stage.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Starts a stage of `total` steps; 0 means that its length is not known.
    pub fn begin(&self, name: impl Into<String>, total: usize) {
        let mut stage = self.lock();
        *stage = Stage { name: name.into(), began: Some(Instant::now()), prelude: None, context: stage.context.take() };
        self.done.store(0, Relaxed);
        self.total.store(total, Relaxed);
    }

    /// Names the part of a larger work that the next stages belong to.
    pub fn within(&self, context: String) {
        self.lock().context = Some(context);
    }

    /// Names what goes on before the stage's first step, whose time says nothing about the rest.
    pub fn begin_with(&self, prelude: &str) {
        self.lock().prelude = Some(prelude.into());
    }

    /// Counts one step.
    pub fn advance(&self) -> Result<(), Cancelled> {
        if self.done.fetch_add(1, Relaxed) == 0 && self.lock().prelude.take().is_some() {
            self.lock().began = Some(Instant::now());
        }
        self.check()
    }

    /// Fails once the work has been cancelled.
    pub fn check(&self) -> Result<(), Cancelled> {
        if self.cancelled.load(Relaxed) { Err(Cancelled) } else { Ok(()) }
    }

    /// Asks the worker to stop at its next step.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// What is going on, in a few words.
    pub fn stage(&self) -> String {
        let stage = self.lock();
        let name = stage.prelude.as_ref().unwrap_or(&stage.name);
        stage.context.as_ref().map_or(name.clone(), |context| format!("{context} · {name}"))
    }

    /// How much of the stage is done, if its length is known.
    pub fn fraction(&self) -> Option<f32> {
        let total = self.total.load(Relaxed);
        (total > 0).then(|| (self.done.load(Relaxed) as f32 / total as f32).min(1.0))
    }

    /// An estimate from the pace so far, once there is a pace to go by.
    pub fn time_left(&self) -> Option<Duration> {
        let elapsed = self.lock().began?.elapsed();
        let fraction = self.fraction().filter(|&fraction| fraction > 0.0 && elapsed.as_secs() >= 1)?;
        Some(elapsed.mul_f32((1.0 - fraction) / fraction))
    }
}
