//! What an import or a bulk fix would change, shown before it does.

use egui::{Align, Key, Label, Layout, RichText, ScrollArea, Ui, vec2};

use super::{Stays, footer};
use crate::app::command::Command;
use crate::app::theme::{self, GAP, Palette};
use crate::app::widgets::{Controls, caption, checkbox, primary, tip};
use crate::dataset::ClipId;
use crate::relabel::{ImportPlan, Intent, Origin, Source};
use crate::words::count;
use crate::workspace::Workspace;

enum Subject {
    Import {
        source: Source,
        overwrite: bool,
    },
    /// With the clips that its rule does not fit.
    Fix(Vec<Intent>, Vec<usize>),
}

pub struct Preview {
    subject: Subject,
    /// The workspace's revision that `plan` was made for.
    made_for: Option<u64>,
    plan: Plan,
}

/// Exactly what is on screen, and so what confirming records.
#[derive(Default)]
pub struct Plan {
    pub intents: Vec<Intent>,
    pub summary: String,
    skipped: usize,
    /// What is skipped, then what changes, in words.
    rows: Vec<(ClipId, String)>,
}

impl Preview {
    pub fn of_import(source: Source) -> Self {
        Self { subject: Subject::Import { source, overwrite: false }, made_for: None, plan: Plan::default() }
    }

    pub fn of_fix((intents, unfit): (Vec<Intent>, Vec<usize>)) -> Self {
        Self { subject: Subject::Fix(intents, unfit), made_for: None, plan: Plan::default() }
    }

    pub fn into_plan(self) -> (Plan, Origin) {
        let origin = self.origin();
        (self.plan, origin)
    }

    fn origin(&self) -> Origin {
        if matches!(self.subject, Subject::Fix(..)) { Origin::Bulk } else { Origin::Import }
    }

    fn make_plan(&self, workspace: &Workspace) -> Plan {
        let (intents, summary, mut rows): (_, _, Vec<_>) = match &self.subject {
            Subject::Import { source, overwrite } => {
                let plan = ImportPlan::new(source, workspace.dataset(), workspace.labels(), *overwrite);
                let (summary, conflicts) = (plan.summary(workspace.labels()), workspace.describe_conflicts(&plan));
                (
                    plan.changes,
                    summary,
                    conflicts.into_iter().map(|(clip, why)| (clip, format!("Skipped: {why}"))).collect(),
                )
            }
            Subject::Fix(intents, unfit) => {
                // Someone else may have decided a clip since it was selected.
                let is_open = |intent: &&Intent| workspace.labels()[intent.clip].is_open();
                let intents: Vec<_> = intents.iter().filter(is_open).cloned().collect();
                let summary = count(intents.len(), "clip");
                let skipped = |&clip: &usize| {
                    (workspace.dataset().clips()[clip].id, "Skipped: the rule is not about this label".into())
                };
                (intents, summary, unfit.iter().map(skipped).collect())
            }
        };
        let (skipped, decisions) =
            (rows.len(), workspace.decisions(intents.clone(), self.origin()).unwrap_or_default());
        rows.extend(decisions.iter().map(|decision| (decision.clip, decision.describe(workspace.profile()))));
        Plan { intents, summary, skipped, rows }
    }

    pub fn show(&mut self, ui: &mut Ui, workspace: &Workspace, controls: &mut Controls) -> Stays {
        if self.made_for != Some(workspace.revision()) {
            (self.plan, self.made_for) = (self.make_plan(workspace), Some(workspace.revision()));
        }
        let (title, verb) =
            if self.origin() == Origin::Bulk { ("Bulk fix preview", "Record") } else { ("Import preview", "Import") };
        ui.heading(title);
        if let Subject::Import { source, .. } = &self.subject {
            caption(ui, source.path.display().to_string());
        }
        ui.label(RichText::new(&self.plan.summary).font(theme::strong()));
        self.plan.list(ui);
        if let Subject::Import { overwrite, .. } = &mut self.subject
            && (self.plan.skipped > 0 || *overwrite)
            && checkbox(ui, overwrite, "Overwrite decisions that people have made")
                .on_hover_text("Take the skipped rows too")
                .changed()
        {
            self.made_for = None;
        }
        let changes = self.plan.intents.len();
        ui.weak(if changes == 0 {
            "There is nothing to change."
        } else {
            "All of it is one action, so one Undo takes it back."
        });
        footer(ui, "Cancel", |ui| {
            let button = ui.add_enabled(changes > 0, primary(ui, &format!("{verb} {}", count(changes, "change"))));
            // A held Enter, which opened this preview, must not also confirm it.
            let is_enter = |event: &egui::Event| {
                matches!(event, egui::Event::Key { key: Key::Enter, pressed: true, repeat: false, .. })
            };
            let by_key =
                ui.memory(|memory| memory.focused().is_none()) && ui.input(|input| input.events.iter().any(is_enter));
            if tip(button, &Command::ConfirmPreview.name(controls.profile), "Enter").clicked()
                || (by_key && changes > 0)
            {
                controls.send(Command::ConfirmPreview);
            }
        })
    }
}

impl Plan {
    fn list(&self, ui: &mut Ui) {
        const ROW_HEIGHT: f32 = 22.0;
        if self.rows.is_empty() {
            return;
        }
        let palette = Palette::of(ui);
        let row = |ui: &mut Ui, index: usize| {
            let (clip, text) = &self.rows[index];
            let id = ui.weak(clip.to_string());
            ui.add_space(80.0 - id.rect.width());
            ui.add(
                Label::new(RichText::new(text).color(if index < self.skipped {
                    palette.caution
                } else {
                    palette.text
                }))
                .truncate(),
            );
        };
        egui::Frame::new().fill(palette.backdrop).corner_radius(theme::RADIUS).inner_margin(GAP).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            let height = ROW_HEIGHT * (self.rows.len() as f32).min(12.5);
            let area = ScrollArea::vertical().min_scrolled_height(height).max_height(height).auto_shrink([false, true]);
            area.show_rows(ui, ROW_HEIGHT, self.rows.len(), |ui, shown| {
                for index in shown {
                    ui.allocate_ui_with_layout(
                        vec2(ui.available_width(), ROW_HEIGHT),
                        Layout::left_to_right(Align::Center),
                        |ui| row(ui, index),
                    );
                }
            });
        });
    }
}
