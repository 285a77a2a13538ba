//! Progress and warnings, on standard error.

use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::files::Problem;
use crate::progress::Progress;
use crate::words;

pub fn warn(warnings: impl IntoIterator<Item: std::fmt::Display>) {
    warnings.into_iter().for_each(|warning| eprintln!("warning: {warning}"));
}

pub fn warn_of(problems: &[Problem]) {
    let summary = || format!("{}:\n{}", words::count(problems.len(), "problem"), words::list(problems));
    warn((!problems.is_empty()).then(summary));
}

/// Does `work` under a progress bar, if there is a terminal to show one.
pub fn with_progress<T>(work: impl FnOnce(&Arc<Progress>) -> T) -> T {
    let progress = Arc::<Progress>::default();
    with_news(&progress, Vec::new, || work(&progress))
}

/// The same for work that has its own `progress`. Meanwhile it prints whatever lines `news` has, terminal or not.
pub fn with_news<T>(progress: &Progress, mut news: impl FnMut() -> Vec<String> + Send, work: impl FnOnce() -> T) -> T {
    const STEPS: f32 = 1000.0;
    let (working, finished) = channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let bar = ProgressBar::new(STEPS as u64);
            if let Ok(style) = ProgressStyle::with_template("{prefix} {wide_bar} {msg}") {
                bar.set_style(style);
            }
            loop {
                let is_over = finished.recv_timeout(Duration::from_millis(200)) != Err(RecvTimeoutError::Timeout);
                news().iter().for_each(|line| bar.suspend(|| eprintln!("{line}")));
                if is_over {
                    return bar.finish_and_clear();
                }
                bar.set_prefix(progress.stage());
                bar.set_position((STEPS * progress.fraction().unwrap_or(0.0)) as u64);
                bar.set_message(progress.time_left().map(words::time_left).unwrap_or_default());
            }
        });
        let _working = working;
        work()
    })
}
