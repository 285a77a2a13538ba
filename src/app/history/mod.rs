//! The History tab: every action, the versions, and the team.

mod actions;
mod team;
mod versions;

use egui::{Align, Layout, Rect, Ui};

use self::actions::ActionsPage;
use self::team::TeamPage;
use self::versions::VersionsPage;
pub use self::versions::banner;
use super::command::Command;
use super::dialogs::Sheet;
use super::widgets::{Controls, page, pages, toolbar};
use crate::workspace::Workspace;

#[derive(Clone, Copy, Default, PartialEq, Eq, strum::Display)]
enum Page {
    #[default]
    Actions,
    Versions,
    Team,
}

const PAGES: [(Page, &str); 3] = [
    (Page::Actions, "Who did what, and taking it back"),
    (Page::Versions, "The named versions, and what differs between two"),
    (Page::Team, "Sharing out the queue, progress and agreement"),
];

#[derive(Default)]
pub struct HistoryTab {
    page: Page,
    actions: ActionsPage,
    versions: VersionsPage,
    team: TeamPage,
}

/// Changes with the labels, and with any action that leaves them alone.
type Moment = (u64, usize);

fn moment(workspace: &Workspace) -> Moment {
    (workspace.revision(), workspace.journal().action_count())
}

impl HistoryTab {
    /// Draws the tab, and gives the place for notices.
    pub fn show(&mut self, ui: &mut Ui, workspace: &Workspace, controls: &mut Controls) -> Rect {
        toolbar(ui, |ui| {
            pages(ui, &mut self.page, &PAGES);
            if self.page == Page::Actions {
                ui.separator();
                self.actions.toolbar(ui, workspace);
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                controls.button(ui, Command::Show(Sheet::NameVersion))
            });
        });
        page(ui, |ui| match self.page {
            Page::Actions => self.actions.show(ui, workspace, controls),
            Page::Versions => self.versions.show(ui, workspace, controls),
            Page::Team => self.team.show(ui, workspace, controls),
        })
    }
}
