//! Where the open runs disagree, each pair with a way to its clips.

use egui::{Button, Label, Ui};

use crate::app::command::Command;
use crate::app::memo::Memo;
use crate::app::widgets::{Controls, card, seen_chip};
use crate::dataset::Split;
use crate::report::Disagreement;
use crate::workspace::Workspace;

/// By the runs' ids and the workspace's revision.
#[derive(Default)]
pub struct Disagreements(Memo<(Vec<String>, u64), Vec<Disagreement>>);

impl Disagreements {
    /// The chosen run against each of the others.
    pub fn show(&mut self, ui: &mut Ui, workspace: &Workspace, controls: &mut Controls) {
        let [others @ .., _] = workspace.runs() else { return };
        let ids = workspace.runs().iter().map(|open| open.run.info.id.clone()).collect();
        let pairs = self.0.get((ids, workspace.revision()), || {
            others.iter().filter_map(|other| workspace.disagreement(&other.run.folder, Split::Test)).collect()
        });
        if pairs.is_empty() {
            return;
        }
        card(ui, "Where they disagree", "Review shows each clip with both runs' attention", |ui| {
            for (pair, other) in pairs.iter().zip(others) {
                ui.horizontal(|ui| {
                    let command = Command::ShowDisagreements(Some(other.run.folder.clone()));
                    ui.add_enabled_ui(!pair.clips.is_empty(), |ui| controls.add(ui, Button::new("Review"), command))
                        .inner
                        .accessible_name(format!("Review against {}", other.run.info.name));
                    seen_chip(ui, pair.caveats().next().is_some());
                    ui.add(Label::new(pair.summary()).truncate());
                });
            }
        });
    }
}
