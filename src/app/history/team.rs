//! Sharing out the queue, and how the team is doing.

use egui::{DragValue, ScrollArea, Ui};

use super::{Moment, moment};
use crate::app::command::Command;
use crate::app::memo::Memo;
use crate::app::theme::{PAD, ROW};
use crate::app::widgets::{self, Controls, caption, card, primary, text_field};
use crate::report::Teamwork;
use crate::words::count;
use crate::workspace::{Sharing, Workspace};

#[derive(Default)]
pub struct TeamPage {
    /// Filled in with the people who are known, when the page is first shown.
    form: Option<Form>,
    teamwork: Memo<Moment, Teamwork>,
    /// How many clips are shared out.
    shared: Memo<Moment, usize>,
}

struct Form {
    people: String,
    percent: f64,
    top: usize,
}

impl TeamPage {
    pub fn show(&mut self, ui: &mut Ui, workspace: &Workspace, controls: &mut Controls) {
        let margin = egui::Margin { right: PAD as i8, ..Default::default() };
        ScrollArea::vertical().auto_shrink(false).content_margin(margin).show(ui, |ui| {
            let remark = "Where two people have a clip, the other's answer is hidden until yours is in";
            card(ui, "Share out the queue", remark, |ui| self.form(ui, workspace, controls));
            let teamwork = self.teamwork.get(moment(workspace), || workspace.teamwork());
            card(ui, "Agreement", "Only answers that were given without seeing anyone else's count", |ui| {
                ui.horizontal(|ui| {
                    ui.label(teamwork.summary());
                    controls.button(ui, Command::ShowDisputes);
                });
            });
            for table in teamwork.tables() {
                card(ui, table.title, "", |ui| widgets::table(ui, &table));
            }
            caption(ui, format!("Everyone's relabel files are in {}", workspace.relabels_folder().display()));
        });
    }

    fn form(&mut self, ui: &mut Ui, workspace: &Workspace, controls: &mut Controls) {
        let (journal, open) = (workspace.journal(), workspace.labels().iter().filter(|state| state.is_open()).count());
        let form = self.form.get_or_insert_with(|| {
            let mut people = journal.annotators();
            people.insert(workspace.annotator().into());
            Form { people: Vec::from_iter(people).join(", "), percent: 20.0, top: open }
        });
        ui.horizontal(|ui| {
            let label = ui.weak("People");
            ui.add_sized([260.0, ROW], text_field(&mut form.people, "Their names, with commas"))
                .labelled_by(label.id)
                .on_hover_text("The names that they record decisions under, with commas between them");
            let label = ui.weak("Top suspects");
            ui.add_sized([64.0, ROW], DragValue::new(&mut form.top).range(1..=open.max(1)))
                .labelled_by(label.id)
                .on_hover_text("How many clips from the top of the queue are dealt");
            let label = ui.weak("Overlap");
            ui.add_sized([56.0, ROW], DragValue::new(&mut form.percent).range(0..=100).max_decimals(0).suffix("%"))
                .labelled_by(label.id)
                .on_hover_text("The part of the clips that go to two people");
            let people = form.people.split(',').map(str::trim).filter(|name| !name.is_empty()).map(String::from);
            let sharing = Sharing { people: people.collect(), overlap: form.percent / 100.0, top: Some(form.top) };
            controls.add(ui, primary(ui, "Share out"), Command::Assign(sharing));
            if journal.assignment().is_some() {
                controls.button(ui, Command::EndAssignment);
            }
        });
        if let Some(assignment) = journal.assignment() {
            let clips = count(*self.shared.get(moment(workspace), || assignment.clips().len()), "clip");
            caption(ui, format!("{clips} shared out. Sharing out again deals the clips that still await an answer."));
        }
    }
}
