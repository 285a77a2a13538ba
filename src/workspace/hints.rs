//! What an annotator is told about a clip before deciding it, which each decision records.

use super::Workspace;
use crate::relabel::{Shown, Status};
use crate::suspect::{Queue, Suggestion, WORTH_A_LOOK};
use crate::train::Run;

impl Workspace {
    /// Whether suggestions and predictions are hidden.
    pub fn is_blind(&self) -> bool {
        self.is_blind
    }

    /// Hides them, or shows them again.
    pub fn set_blind(&mut self, is_blind: bool) {
        self.is_blind = is_blind;
    }

    /// The queue, unless what it thinks of single clips is hidden, or is not about the labels on view.
    pub fn visible_queue(&self) -> Option<&Queue> {
        self.queue().filter(|_| !self.is_blind && !self.is_browsing())
    }

    /// The chosen run, unless its predictions are hidden.
    pub fn visible_run(&self) -> Option<&Run> {
        self.runs.last().map(|open| &open.run).filter(|_| !self.is_blind)
    }

    /// The queue's suggestion for a clip, if it may be shown and its label is doubted enough to make one.
    /// A disputed clip has none, as its own answers are to be weighed.
    pub fn suggestion(&self, clip: usize) -> Option<Suggestion> {
        let queue = self.visible_queue().filter(|queue| {
            queue.suspects()[clip].score >= WORTH_A_LOOK && self.visible[clip].status != Status::Disputed
        })?;
        Some(queue.suggestion(clip, &self.visible))
    }

    /// Who has a say in what is on screen for a clip: the queue, the runs that are its evidence,
    /// and the runs whose own predictions are `on_screen`.
    pub fn shown(&self, clip: usize, on_screen: impl Fn(&Run) -> bool) -> Vec<Shown> {
        let suggested = self.suggestion(clip).map(|suggestion| suggestion.label);
        let of_run = |run: &Run| {
            let (own, _) = run.says(clip, self.profile())?;
            let is_behind_queue = self.is_evidence(&run.folder) && !run.has_seen(self.dataset.clips()[clip].id.video);
            let label = (on_screen(run) && !self.is_blind).then_some(own).or(suggested.filter(|_| is_behind_queue))?;
            Some(Shown { by: Shown::by_run(run.info.family()), label })
        };
        let of_queue = suggested.map(|label| Shown { by: Shown::BY_QUEUE.into(), label });
        of_queue.into_iter().chain(self.runs.iter().filter_map(|open| of_run(&open.run))).collect()
    }
}
