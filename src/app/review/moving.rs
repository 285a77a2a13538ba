//! Going from clip to clip: along the list, through the grid, and aside to a neighbour.

use super::Review;
use super::grid::Grid;
use crate::app::command::{Mode, Move};
use crate::relabel::Status;
use crate::workspace::Workspace;

impl Review {
    pub(super) fn open(&mut self, clip: Option<usize>) {
        if self.clip != clip {
            self.clip = clip;
            self.playback.restart();
            self.viewer.fit();
            if self.mode() == Mode::Editor {
                self.playback.pause_at(0);
            }
        }
    }

    pub fn go(&mut self, to: Move, workspace: &Workspace) {
        let Some(clip) = self.clip else { return };
        let (dataset, row) = (workspace.dataset(), self.listing.cursor());
        // From a neighbour, the first step leads back to the place in the list, unless that is done with.
        let is_done = |other: usize| other == clip || (to == Move::Next && !workspace.labels()[other].is_open());
        let step = usize::from(self.listing.current().is_some_and(is_done));
        let row = match to {
            Move::Next | Move::Previous if self.shows_grid() => {
                let by = if to == Move::Next { 1 } else { -1 };
                return self.step_in_grid(|grid, clip| grid.selection.below(clip, by, grid.columns));
            }
            Move::Next => row + step,
            Move::Previous => row.saturating_sub(step),
            Move::Row(row) => row,
            Move::NextUnreviewed => {
                let rows = self.listing.rows();
                let is_open = |&row: &usize| workspace.labels()[rows[row]].status == Status::Unreviewed;
                (row + step..rows.len()).chain(0..row).find(is_open).unwrap_or(row)
            }
            Move::NextTouch => return self.step_aside(clip + usize::from(dataset.gap_before(clip + 1).is_some())),
            Move::PreviousTouch => return self.step_aside(clip - usize::from(dataset.gap_before(clip).is_some())),
            Move::Clip(other) => return self.step_aside(other),
        };
        self.listing.set_cursor(row);
        // A row that was clicked is in view, and should stay under the pointer.
        self.listing.needs_scroll = !matches!(to, Move::Row(_));
        self.open(self.listing.current().or(self.clip));
    }

    /// Shows a clip. The place in the list follows only where that loses nobody their place.
    fn step_aside(&mut self, clip: usize) {
        if self.listing.runs_in_time_order() {
            self.listing.seek(clip);
        }
        self.open(Some(clip));
    }

    /// Goes back to a clip that was decided earlier.
    pub fn return_to(&mut self, clip: usize) {
        if self.listing.rows().iter().take(self.listing.cursor()).any(|&other| other == clip) {
            self.listing.seek(clip);
        }
        self.step_aside(clip);
    }

    /// Goes to the next clip, after a decision. It says whether there was one.
    pub fn move_on(&mut self, workspace: &Workspace) -> bool {
        let before = self.clip;
        if self.shows_grid() {
            self.step_in_grid(|grid, clip| grid.selection.beside(clip, 1));
        } else {
            self.listing.follow(workspace);
            self.go(Move::Next, workspace);
        }
        self.clip != before
    }

    /// Shows a clip, with the cursor on it if it is listed.
    pub fn go_to(&mut self, clip: usize) {
        self.leave(&[Mode::Grid]);
        if self.listing.filter.only.is_some() {
            self.listing.seek(clip);
        }
        self.step_aside(clip);
    }

    /// Moves the grid's cursor, if the grid is shown and there is a clip to move to.
    pub(super) fn step_in_grid(&mut self, to: impl FnOnce(&Grid, usize) -> Option<usize>) {
        if let Some(clip) = self.clip.filter(|_| self.shows_grid()).and_then(|clip| to(&self.grid, clip)) {
            self.open(Some(clip));
            self.grid.needs_scroll = true;
        }
    }
}
