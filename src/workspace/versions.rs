//! The labels at other points in the history: getting them, looking at them, and going back to them.

use anyhow::{Context, Result, ensure};

use super::{NothingToChange, Workspace};
use crate::relabel::{self, ActionId, CURRENT, Deed, ORIGINAL, Origin, Version};
use crate::words;

impl Workspace {
    /// The labels at a version, for export, training and scoring.
    pub fn version(&self, name: &str) -> Result<Version> {
        self.ensure_readable(name)?;
        if name.eq_ignore_ascii_case(CURRENT) {
            return Ok(Version::of(CURRENT, &self.dataset, self.labels.clone()));
        }
        Ok(self.journal.at(name, &self.dataset)?)
    }

    /// The same, without the answers that are hidden from this annotator.
    pub fn visible_version(&self, name: &str) -> Result<Version> {
        self.ensure_readable(name)?;
        Ok(self.journal.visibly_at(name, &self.dataset)?)
    }

    /// Several versions, less those whose labels are those of an earlier one.
    pub fn versions(&self, names: &[String]) -> Result<Vec<Version>> {
        let mut versions: Vec<Version> = Vec::new();
        for version in names.iter().map(|name| self.version(name)) {
            let version = version?;
            if versions.iter().all(|other| other.fingerprint != version.fingerprint) {
                versions.push(version);
            }
        }
        Ok(versions)
    }

    fn ensure_readable(&self, version: &str) -> Result<()> {
        if version.eq_ignore_ascii_case(ORIGINAL) { Ok(()) } else { self.ensure_journal_is_whole() }
    }

    /// Labels that silently lack someone's decisions must not be published, named or trained on.
    pub fn ensure_journal_is_whole(&self) -> Result<()> {
        let problems: Vec<_> = self.journal_problems().collect();
        ensure!(
            problems.is_empty(),
            "some decisions cannot be read or do not belong here, so the labels may be wrong:\n{}",
            words::list(&problems)
        );
        Ok(())
    }

    /// Makes [`Workspace::labels`] and [`Workspace::dataset`] those of a version, which cannot be changed, or the current ones again.
    pub fn browse(&mut self, name: &str) -> Result<()> {
        self.browsed = (name != CURRENT).then(|| self.visible_version(name)).transpose()?;
        self.revision += 1;
        Ok(())
    }

    /// The name of the version that is on view.
    pub fn browsed(&self) -> &str {
        self.browsed.as_ref().map_or(CURRENT, |version| &version.name)
    }

    /// Whether that is any but the current one.
    pub fn is_browsing(&self) -> bool {
        self.browsed.is_some()
    }

    /// Plans to name the labels as they are saved now.
    pub fn tag(&self, name: &str) -> Result<Deed> {
        self.ensure_journal_is_whole()?;
        Ok(Deed::Tag(self.journal.tag(name, &self.annotator.name, &self.dataset)?))
    }

    /// Plans one action that makes everything as it was in a version.
    pub fn go_back_to(&self, name: &str) -> Result<Deed> {
        self.ensure_journal_is_whole()?;
        let (intents, amendments) = relabel::way_back(&self.dataset, &self.labels, &self.version(name)?.labels);
        ensure!(!intents.is_empty() || !amendments.is_empty(), NothingToChange);
        ensure!(
            !intents.iter().any(|intent| self.visible[intent.clip].has_hidden),
            "that would change answers that are hidden from you; finish your share, or end the assignment, first"
        );
        let decisions = relabel::decide(intents, Origin::Revert, &self.dataset, &self.journal, &self.labels)?;
        Ok(Deed::Decide(decisions, relabel::edit(amendments, Origin::Revert, &self.dataset, &self.journal)))
    }

    /// Plans to take back anyone's action. Later decisions on its clips stand.
    pub fn revert(&self, id: ActionId) -> Result<Deed> {
        let action = self.journal.action(id).with_context(|| format!("there is no action {id}"))?;
        ensure!(matches!(action.deed, Deed::Decide(..)), "only decisions and edits can be reverted");
        ensure!(!self.journal.is_undone(id), "that action has already been taken back");
        Ok(Deed::Undo(id))
    }

    /// What it takes to make an action count again: a redo for each person who took it back.
    pub fn restore(&self, id: ActionId) -> Vec<Deed> {
        self.journal.undos_of(id).map(Deed::Redo).collect()
    }
}
