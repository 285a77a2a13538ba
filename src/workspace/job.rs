//! Named work on a thread of its own.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, channel};

use anyhow::{Result, anyhow};

use crate::progress::Progress;

/// Called from any thread when there is something new to look at.
pub type Waker = Arc<dyn Fn() + Send + Sync>;

static IS_WINDOW_FIRST: AtomicBool = AtomicBool::new(false);

/// From now on, background threads give way to this process's others where the cores are too few for all.
pub fn put_window_first() {
    IS_WINDOW_FIRST.store(true, Relaxed);
    // It fails if the pool is there already.
    let _ = rayon::ThreadPoolBuilder::new().start_handler(|_| give_way(Urgency::Soon)).build_global();
}

/// How soon a thread's work is needed, as its niceness.
#[derive(Clone, Copy)]
pub enum Urgency {
    /// The user waits for it.
    Now = 0,
    /// The next frames need it.
    Soon = 4,
    /// Such as training.
    Later = 14,
}

/// Holds for this thread and those that it starts. Other systems favour a window's own thread unasked.
pub(super) fn give_way(urgency: Urgency) {
    let _niceness = IS_WINDOW_FIRST.load(Relaxed).then_some(urgency as i32);
    #[cfg(target_os = "linux")]
    let _ = _niceness.map(|niceness| rustix::process::setpriority_process(None, niceness));
}

/// Makes an error of a panic, which is how burn says that a GPU is lost or has no memory left.
pub fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let message = message.unwrap_or("no reason was given");
        let is_full = ["memory", "allocat"].iter().any(|word| message.to_lowercase().contains(word));
        let advice = if is_full { "; try a smaller micro_batch, or the CPU" } else { "" };
        Err(anyhow!("stopped unexpectedly: {message}{advice}"))
    })
}

/// Work that gives a `T`. Dropping the job cancels it.
pub struct Job<T> {
    progress: Arc<Progress>,
    result: Receiver<Result<T>>,
}

impl<T: Send + 'static> Job<T> {
    /// Starts `work`. A panic in it becomes the job's error.
    pub fn spawn(name: &str, waker: &Waker, work: impl FnOnce(&Arc<Progress>) -> Result<T> + Send + 'static) -> Self {
        Self::spawn_for(Urgency::Later, name, Arc::default(), waker, work)
    }

    /// The same for work of any urgency, which reports to a given `progress`.
    pub fn spawn_for(
        urgency: Urgency,
        name: &str,
        progress: Arc<Progress>,
        waker: &Waker,
        work: impl FnOnce(&Arc<Progress>) -> Result<T> + Send + 'static,
    ) -> Self {
        let (sender, result) = channel();
        progress.begin(name, 0);
        let (thread_sender, thread_progress, waker) = (sender.clone(), progress.clone(), waker.clone());
        let spawned = std::thread::Builder::new().name(name.into()).spawn(move || {
            give_way(urgency);
            let _ = thread_sender.send(without_panic(|| work(&thread_progress)));
            waker();
        });
        if let Err(error) = spawned {
            let _ = sender.send(Err(error.into()));
        }
        Self { progress, result }
    }
}

impl<T> Job<T> {
    /// How far it is, and the means to cancel it.
    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// The result, once, when it is ready.
    pub fn try_finish(&self) -> Option<Result<T>> {
        self.result.try_recv().ok()
    }

    /// Waits for the result.
    pub fn wait(self) -> Result<T> {
        self.result.recv()?
    }

    /// Takes the job out of its slot if it has finished, and gives its result.
    pub fn take_finished(slot: &mut Option<Self>) -> Option<Result<T>> {
        let result = slot.as_ref()?.try_finish()?;
        *slot = None;
        Some(result)
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

/// A job whose outcome is kept, to be looked at in every frame.
pub struct Pending<T> {
    job: Job<T>,
    outcome: Option<Result<T>>,
}

impl<T> From<Job<T>> for Pending<T> {
    fn from(job: Job<T>) -> Self {
        Self { job, outcome: None }
    }
}

impl<T> Pending<T> {
    /// How far it is, unless it had ended when it was last looked at.
    pub fn progress(&self) -> Option<&Progress> {
        self.outcome.is_none().then(|| self.job.progress())
    }

    /// Its error, if it had ended in one when it was last looked at.
    pub fn into_error(self) -> Option<anyhow::Error> {
        self.outcome?.err()
    }

    /// Its outcome, or how far it is.
    pub fn look(&mut self) -> Result<&Result<T>, &Progress> {
        self.outcome = self.outcome.take().or_else(|| self.job.try_finish());
        self.outcome.as_ref().ok_or(self.job.progress())
    }
}
