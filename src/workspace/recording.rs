//! A decision's way from an intent to the disk.
//!
//! Planning ([`Workspace::decide`], [`Workspace::undo`] and so on) changes nothing and gives a
//! [`Deed`]. The window then [records](Workspace::record) it and moves on; a command
//! [commits](Workspace::commit) it and waits.

use std::sync::Arc;

use anyhow::{Context, Error, Result, ensure};

use super::Workspace;
use super::scribe::Report;
use crate::dataset::{ClipId, MAX_PLAYERS};
use crate::relabel::{
    self, Action, Amendment, AppendError, Decision, Deed, ImportPlan, Intent, Origin, Precondition, Touched,
};

/// Actions that counted for a moment, but could not be saved and have been taken back.
#[derive(Debug)]
pub struct Unsaved {
    /// Why.
    pub error: AppendError,
    /// Oldest first.
    pub actions: Vec<Arc<Action>>,
}

/// An action was planned with no intents.
#[derive(Debug, thiserror::Error)]
#[error("there is nothing to change")]
pub struct NothingToChange;

impl Workspace {
    /// Plans one action out of one or more intents.
    pub fn decide(&self, intents: Vec<Intent>, origin: Origin) -> Result<Deed> {
        ensure!(!intents.is_empty(), NothingToChange);
        self.decisions(intents, origin).map(|decisions| Deed::Decide(decisions, Vec::new()))
    }

    /// Plans one action that changes players or the ball.
    pub fn amend(&self, amendments: Vec<Amendment>) -> Result<Deed> {
        ensure!(!amendments.is_empty(), NothingToChange);
        self.ensure_not_browsing()?;
        for Amendment { clip, part, value } in &amendments {
            // What could not be read back would make the whole file count as damaged.
            value
                .map(|value| part.parse_value(&value.spelling(self.profile()), self.profile()))
                .transpose()
                .map_err(Error::msg)?;
            let is_full = self.dataset.clips()[*clip].players.len() >= MAX_PLAYERS;
            let is_new = part.player().is_some_and(|id| !self.dataset.clips()[*clip].player_ids().contains(id));
            ensure!(!(is_full && is_new), "a clip has at most {MAX_PLAYERS} players");
        }
        let settles = amendments.iter().all(|change| self.labels[change.clip].disputed_parts.contains(&change.part));
        let origin = if settles { Origin::Settle } else { Origin::Review };
        Ok(Deed::Decide(Vec::new(), relabel::edit(amendments, origin, &self.dataset, &self.journal)))
    }

    fn ensure_not_browsing(&self) -> Result<()> {
        ensure!(!self.is_browsing(), "version {} is on view, and a version never changes", self.browsed());
        Ok(())
    }

    /// What [`Workspace::decide`] would record, for a preview.
    pub fn decisions(&self, intents: Vec<Intent>, origin: Origin) -> Result<Vec<Decision>> {
        self.ensure_not_browsing()?;
        Ok(relabel::decide(intents, origin, &self.dataset, &self.journal, &self.visible)?)
    }

    /// The rows that an import would skip, each with the reason in words.
    pub fn describe_conflicts(&self, plan: &ImportPlan) -> Vec<(ClipId, String)> {
        let describe = |intent: &Intent| {
            (self.dataset.clips()[intent.clip].id, intent.describe_conflict(&self.visible[intent.clip], self.profile()))
        };
        plan.conflicts.iter().map(describe).collect()
    }

    /// Plans to take back the annotator's last action that still stands.
    pub fn undo(&self) -> Result<Deed> {
        let action =
            self.journal.next_undo().with_context(|| format!("{} has nothing to undo", self.annotator.name))?;
        Ok(Deed::Undo(action.id))
    }

    /// Plans to take back the annotator's last undo.
    pub fn redo(&self) -> Result<Deed> {
        let undo = self.journal.next_redo().with_context(|| format!("{} has nothing to redo", self.annotator.name))?;
        Ok(Deed::Redo(undo.id))
    }

    /// Makes a deed count at once, and saves it in the background.
    /// If that fails, [`Workspace::poll`] takes it back and says so.
    pub fn record(&mut self, deed: Deed) -> Arc<Action> {
        self.submit(deed, Precondition::None)
    }

    /// Plans a deed and waits until it is on disk. If another process writes as the same
    /// annotator meanwhile, it is planned again in that light.
    pub fn commit(&mut self, plan: impl Fn(&Self) -> Result<Deed>) -> Result<Arc<Action>> {
        loop {
            let last = self.journal.own_actions().next_back().map(|action| action.id);
            let action = self.submit(plan(self)?, Precondition::Follows(last));
            match self.wait_until_saved() {
                None => return Ok(action),
                Some(Unsaved { error: AppendError::Overtaken, .. }) => {}
                Some(unsaved) => return Err(unsaved.error.into()),
            }
        }
    }

    /// Whether anything recorded has yet to reach the disk.
    pub fn is_saving(&self) -> bool {
        self.journal.has_pending()
    }

    /// Waits until all that was recorded is saved, or has been taken back.
    pub fn wait_until_saved(&mut self) -> Option<Unsaved> {
        self.receive_reports(true)
    }

    fn submit(&mut self, deed: Deed, precondition: Precondition) -> Arc<Action> {
        let action = Arc::new(Action::new(&self.annotator.name, deed));
        self.scribe.send(action.clone(), precondition);
        let touched = self.journal.add_pending(action.clone());
        self.follow(touched);
        action
    }

    pub(super) fn receive_reports(&mut self, until_saved: bool) -> Option<Unsaved> {
        while let Some(report) = self.scribe.receive(until_saved && self.journal.has_pending()) {
            match report {
                Report::News(news) => {
                    for news in news {
                        self.belonging.follow(&news, &self.dataset);
                        let touched = self.journal.absorb(news);
                        self.follow(touched);
                    }
                }
                Report::Failed(error) => {
                    let actions = self.journal.drop_pending();
                    self.follow(Touched::All);
                    return Some(Unsaved { error, actions });
                }
            }
        }
        None
    }

    /// Brings everything that is derived from the journal up to date.
    pub(super) fn follow(&mut self, touched: Touched) {
        if !matches!(&touched, Touched::Clips(clips) if clips.is_empty()) {
            self.labels.update(&self.dataset, &self.journal, &touched);
            let indices = match &touched {
                Touched::Clips(clips) => Vec::from_iter(clips.iter().filter_map(|&id| self.dataset.index_of(id))),
                Touched::All => Vec::from_iter(0..self.labels.len()),
            };
            self.visible.follow_visibly(&self.labels, &self.dataset, &self.journal, &indices);
            let amended = self.dataset.amended(indices.iter().map(|&clip| (clip, &self.labels[clip].amendments)));
            let before = std::mem::replace(&mut self.dataset, amended);
            self.rerank(&indices);
            if !Arc::ptr_eq(&before, &self.dataset) {
                self.rank_anew();
                if self.dataset.recast_since(&before).next().is_some() {
                    self.refresh_runs();
                }
            }
            self.revision += 1;
            self.rescore();
        }
    }
}
