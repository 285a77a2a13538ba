//! Which commands can be used now, and which switches are on.

use strum::VariantArray;

use super::Session;
use crate::app::command::{Choice, Command, Mode, Switch, Tab};
use crate::app::dialogs::Sheet;
use crate::app::pick::Purpose;
use crate::dataset::Split;
use crate::relabel::{CURRENT, Status};
use crate::workspace::Freshness;

impl Session {
    pub fn switched_on(&self) -> Vec<Switch> {
        let is_on = |switch: &Switch| match switch {
            Switch::Blind => self.workspace.is_blind(),
            Switch::UpToDate => self.workspace.keeps_up_to_date(),
            Switch::MyShare => self.review.listing().filter.is_mine && self.workspace.has_share(),
            Switch::Editor => self.review.mode() == Mode::Editor,
        };
        Switch::VARIANTS.iter().copied().filter(is_on).collect()
    }

    pub fn allows(&self, command: &Command) -> bool {
        use Command::*;
        let (workspace, review) = (&self.workspace, &self.review);
        let on_screen = review.clip().filter(|_| self.tab == Tab::Review);
        match command {
            _ if !command.suits(review.mode()) || (workspace.is_browsing() && needs_current_labels(command)) => false,
            ToggleGrid | ToggleAttention | ShowClips(..) | FindLike(_) if workspace.is_blind() => false,
            Toggle(Switch::Blind) => review.audit().is_none(),
            Toggle(Switch::MyShare) => workspace.has_share() && review.audit().is_none(),
            ShowDisputes => review.audit().is_none() && workspace.labels().count(Status::Disputed) > 0,
            ShowFilmed => review.audit().is_none(),
            Browse(name) if name == CURRENT => workspace.is_browsing(),
            KeepRetrained => matches!(workspace.freshness(), Freshness::Current { .. }),
            Pick(Purpose::ExportTable) => self.tab == Tab::Results && self.results.shows_comparison(),
            Pick(Purpose::ExportReport) => self.tab == Tab::Results && self.results.report().is_some(),
            Pick(Purpose::ExportPicture) => {
                on_screen.is_some() && review.panes().iter().any(|pane| pane.shown().is_some())
            }
            Decide(Choice::Accept) => on_screen.is_some_and(|clip| workspace.suggestion(clip).is_some()),
            Decide(Choice::FlipSide) if workspace.profile().team_size.is_none() => false,
            Settle(place) => {
                on_screen.is_some_and(|clip| review.shows_card() && workspace.labels()[clip].parties.len() > *place)
            }
            Edit(control) => on_screen.is_some() && review.can_edit(*control, workspace),
            FindLike(_) => on_screen.is_some() && workspace.visible_run().is_some_and(|run| run.info.request.is_some()),
            PreviewFix => on_screen.is_some() && review.selection().is_some_and(|selection| selection.count() > 0),
            Decide(_)
            | Toggle(Switch::Editor)
            | ToggleGrid
            | ToggleAttention
            | CloseGrid
            | SelectGroup
            | EditNote
            | ChangeRule
            | Go(_)
            | Watch(_) => on_screen.is_some(),
            ShowDisagreements(_) => workspace.runs().len() > 1 && !workspace.is_blind(),
            Undo => workspace.journal().next_undo().is_some(),
            Redo => workspace.journal().next_redo().is_some(),
            ImportCorrections => workspace.dataset().has_corrections(),
            Train => workspace.dataset().has_clips_in(Split::Train),
            CancelTraining => workspace.training_job().is_some(),
            _ => true,
        }
    }
}

/// Whether a command makes no sense while an earlier version is on view.
fn needs_current_labels(command: &Command) -> bool {
    use Command::*;
    matches!(
        command,
        Decide(_)
            | Settle(_)
            | SetRule(..)
            | EditNote
            | ChangeRule
            | Undo
            | Redo
            | Revert(_)
            | Restore(_)
            | Toggle(Switch::Editor)
            | ToggleGrid
            | FindLike(_)
            | Audit(_)
            | ImportCorrections
            | Pick(Purpose::ImportCsv | Purpose::ImportFolder)
            | Show(Sheet::NameVersion)
    )
}
