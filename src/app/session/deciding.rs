//! Recording what the user has decided, and saying so.

use anyhow::Result;

use super::{Messages, Session};
use crate::app::command::{Choice, Command, Tab};
use crate::app::dialogs::Dialog;
use crate::app::notice::Notice;
use crate::relabel::{Amendment, Deed, Intent, Origin, Shown, Status, Verdict};
use crate::words::capitalised;
use crate::workspace::Unsaved;

impl Session {
    pub(super) fn decide(&mut self, choice: Choice, messages: &mut Messages) -> Result<()> {
        let Some(clip) = self.review.clip() else { return Ok(()) };
        let (profile, label) = (self.workspace.profile(), self.workspace.labels()[clip].label);
        let suggestion = self.workspace.suggestion(clip);
        let intent = match choice {
            Choice::Accept => match &suggestion {
                Some(suggestion) => Intent::label(clip, suggestion.label),
                None => return Ok(()),
            },
            Choice::Label(label) => Intent::label(clip, label),
            Choice::Confirm => Intent::label(clip, label),
            Choice::FlipSide => Intent::label(clip, profile.mirror(label)),
            Choice::Unsure => Intent::new(clip, Verdict::Unsure),
            Choice::Exclude => Intent::new(clip, Verdict::Exclude),
        };
        // However the suggested label is chosen, it gets the rule that the card gave for it.
        let rule = suggestion
            .as_ref()
            .filter(|suggestion| intent.label == Some(suggestion.label))
            .and_then(|suggestion| suggestion.rule);
        self.record(Intent { rule, shown: self.shown(clip), audit: self.review.audit_of(clip), ..intent }, messages)?;
        if !self.review.move_on(&self.workspace) {
            messages.notice = messages.notice.take().map(|notice| notice.with("That was the last in the list."));
        }
        Ok(())
    }

    /// The suggestions that are on screen.
    fn shown(&self, clip: usize) -> Vec<Shown> {
        let chosen = self.workspace.visible_run().map(|run| &run.info.id);
        self.workspace.shown(clip, |run| Some(&run.info.id) == chosen || self.review.explains(run))
    }

    /// Takes one side of the dispute on screen, and moves on unless the clip has another.
    pub(super) fn settle(&mut self, place: usize, messages: &mut Messages) -> Result<()> {
        let Some(clip) = self.review.clip() else { return Ok(()) };
        let Some(position) = self.workspace.positions(clip).into_iter().nth(place) else { return Ok(()) };
        self.announce(self.workspace.settle(&position, self.shown(clip))?, vec![Command::Undo], messages);
        if self.workspace.labels()[clip].status != Status::Disputed {
            self.review.move_on(&self.workspace);
        }
        Ok(())
    }

    pub(super) fn record(&mut self, intent: Intent, messages: &mut Messages) -> Result<()> {
        let (clip, deed) = (intent.clip, self.workspace.decide(vec![intent], Origin::Review)?);
        let mut offers = vec![Command::Undo];
        if matches!(&deed, Deed::Decide(decisions, _) if decisions.iter().any(|decision| decision.rule.is_some())) {
            offers.push(Command::ChangeRule);
            offers.extend(Some(Command::FindLike(Some(clip))).filter(|command| self.allows(command)));
        }
        self.announce(deed, offers, messages);
        messages.notice = messages.notice.take().map(|notice| notice.about(clip));
        Ok(())
    }

    pub(super) fn amend(&mut self, amendments: Vec<Amendment>, messages: &mut Messages) -> Result<()> {
        if !amendments.is_empty() {
            self.announce(self.workspace.amend(amendments)?, vec![Command::Undo], messages);
        }
        Ok(())
    }

    /// Records a deed, and says what it was. It gives the indices of the clips that it is about.
    pub(super) fn announce(&mut self, deed: Deed, offers: Vec<Command>, messages: &mut Messages) -> Vec<usize> {
        let action = self.workspace.record(deed);
        let (journal, dataset) = (self.workspace.journal(), self.workspace.dataset());
        let offers = if self.workspace.disputed_by(&action).is_some() { vec![Command::ShowDisputes] } else { offers };
        messages.notice = Some(Notice::new(self.workspace.outcome(&action), offers));
        let clips = journal.subject(&action).into_iter().flat_map(|subject| subject.clips());
        clips.filter_map(|clip| dataset.index_of(clip)).collect()
    }

    /// Records the note and the edit that were being typed, before anything else is done.
    pub fn save_drafts(&mut self, messages: &mut Messages) -> Result<()> {
        let amendments = self.review.take_edit();
        self.amend(amendments, messages)?;
        self.save_note(messages)
    }

    /// Records the note that was being typed, if it has changed.
    pub fn save_note(&mut self, messages: &mut Messages) -> Result<()> {
        match self.review.take_note() {
            Some((clip, note)) if note != self.workspace.labels()[clip].note => {
                self.record(Intent { note: Some(note), ..Intent::new(clip, Verdict::Note) }, messages)
            }
            _ => Ok(()),
        }
    }

    /// Records an undo or a redo, and shows the clip that it was about.
    pub(super) fn revert(&mut self, deed: Deed, opposite: Command, messages: &mut Messages) {
        let mut clips = self.announce(deed, vec![opposite], messages);
        clips.dedup();
        match clips[..] {
            [only] => self.review.return_to(only),
            _ => self.review.relist(&self.workspace),
        }
    }

    pub(super) fn confirm_preview(&mut self, messages: &mut Messages) -> Result<()> {
        let Some(Dialog::Preview(preview)) = messages.dialog.take() else { return Ok(()) };
        let (plan, origin) = preview.into_plan();
        self.workspace.record(self.workspace.decide(plan.intents, origin)?);
        self.review.relist(&self.workspace);
        let what = if origin == Origin::Import { "Imported" } else { "Bulk fix" };
        messages.notice = Some(Notice::new(format!("{what}: {}", plan.summary), vec![Command::Undo]));
        Ok(())
    }

    pub(super) fn unsaved_dialog(&mut self, Unsaved { error, actions }: &Unsaved) -> Dialog {
        let workspace = &self.workspace;
        let first = actions.iter().flat_map(|action| action.clips()).next();
        if let Some(clip) = first.and_then(|clip| workspace.dataset().index_of(clip)) {
            self.tab = Tab::Review;
            self.review.return_to(clip);
        }
        let lost = actions.iter().map(|action| workspace.journal().describe(action, workspace.profile()));
        Dialog::Unsaved { cause: capitalised(error), lost: lost.collect() }
    }
}
