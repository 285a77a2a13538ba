//! The named versions, what can be done with each, and what differs between two.

use anyhow::Result;
use egui::{Align, Button, Label, Layout, Panel, RichText, ScrollArea, Ui, vec2};

use super::{Moment, moment};
use crate::app::command::Command;
use crate::app::memo::Memo;
use crate::app::pick::Purpose;
use crate::app::theme::{self, GAP, PAD, Palette, ROW, TIGHT};
use crate::app::widgets::{Cell, Controls, caption, card, clip_row, drop_down, failure, matrix, versions};
use crate::relabel::{CURRENT, Changed, Diff, ORIGINAL};
use crate::words::local_time;
use crate::workspace::Workspace;

const LIST_WIDTH: f32 = 380.0;

pub struct VersionsPage {
    compared: [String; 2],
    diff: Memo<(Moment, [String; 2]), Result<Diff>>,
    /// Those of the current and the original labels.
    fingerprints: Memo<Moment, [String; 2]>,
}

impl Default for VersionsPage {
    fn default() -> Self {
        Self { compared: [ORIGINAL, CURRENT].map(String::from), diff: Memo::default(), fingerprints: Memo::default() }
    }
}

impl VersionsPage {
    pub fn show(&mut self, ui: &mut Ui, workspace: &Workspace, controls: &mut Controls) {
        let frame = egui::Frame::new().inner_margin(egui::Margin { right: PAD as i8, ..Default::default() });
        let list = Panel::left("versions").frame(frame).exact_size(LIST_WIDTH).resizable(false);
        list.show_separator_line(false).show(ui, |ui| {
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.list(ui, workspace, controls));
        });
        frame.show(ui, |ui| {
            card(ui, "What differs", "Rows are the labels before, and columns those after", |ui| {
                ui.set_min_height(ui.available_height());
                self.comparison(ui, workspace, controls);
            });
        });
    }

    fn list(&mut self, ui: &mut Ui, workspace: &Workspace, controls: &mut Controls) {
        let fingerprint = |name| workspace.version(name).map_or("unknown".into(), |version| version.fingerprint);
        let [current, original] = self.fingerprints.get(moment(workspace), || [CURRENT, ORIGINAL].map(fingerprint));
        version(ui, CURRENT, "With the fixes so far", current, controls);
        let named = workspace.journal().named_versions();
        for (name, action, tag) in named.iter().rev() {
            let about = format!("{}, {}", action.by, local_time(action.time));
            version(ui, name, &about, &tag.fingerprint, controls);
        }
        version(ui, ORIGINAL, "The dataset's own labels", original, controls);
        if named.is_empty() {
            caption(ui, "Name the labels as they are now, and others can cite them: a named version never changes.");
        }
    }

    fn comparison(&mut self, ui: &mut Ui, workspace: &Workspace, controls: &mut Controls) {
        ui.horizontal(|ui| {
            let [from, to] = &mut self.compared;
            ui.allocate_ui(vec2(180.0, ROW), |ui| drop_down(ui, "Version before", from, versions(workspace)));
            ui.weak("→");
            ui.allocate_ui(vec2(180.0, ROW), |ui| drop_down(ui, "Version after", to, versions(workspace)));
        });
        let ([from, to], profile) = (&self.compared, controls.profile);
        let diff = self.diff.get((moment(workspace), self.compared.clone()), || {
            Ok(Diff::new(&workspace.visible_version(from)?, &workspace.visible_version(to)?))
        });
        let diff = match diff {
            Ok(diff) => diff,
            Err(error) => return failure(ui, "These labels cannot be read", error),
        };
        ui.label(diff.summary() + if diff.hides_some { ", without the answers that are hidden from you" } else { "" });
        if diff.clips.is_empty() {
            return;
        }
        let answers = profile.answers();
        let counts = diff.matrix(&answers);
        let most = counts.iter().flatten().fold(1, |most, &clips| clips.max(most));
        let cell = |from: usize, to: usize| Cell {
            title: format!("{} → {}", profile.answer_name(answers[from]), profile.answer_name(answers[to])),
            clips: counts[from][to],
            weight: counts[from][to] as f32 / most as f32,
        };
        if let Some((from, to)) = matrix(ui, &answers, profile, cell) {
            controls.send(Command::ShowClips(cell(from, to).title, diff.between(answers[from], answers[to])));
        }
        ui.separator();
        ui.spacing_mut().item_spacing.y = 0.0;
        ScrollArea::vertical().auto_shrink(false).show_rows(ui, ROW, diff.clips.len(), |ui, shown| {
            for changed @ Changed { clip, .. } in &diff.clips[shown] {
                let text = changed.describe(|answer| profile.answer_name(answer));
                if clip_row(ui, workspace.dataset().clips()[*clip].id, &text)
                    .on_hover_text(text.replace("; ", "\n"))
                    .clicked()
                {
                    let all = diff.clips.iter().map(|changed| changed.clip).collect();
                    controls.send(Command::ShowClips(format!("Changed from {from} to {to}"), all));
                    controls.send(Command::GoTo(*clip));
                }
            }
        });
    }
}

fn version(ui: &mut Ui, name: &str, about: &str, fingerprint: &str, controls: &mut Controls) {
    Palette::of(ui).card_frame().show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.spacing_mut().item_spacing = vec2(TIGHT, TIGHT);
        ui.add(Label::new(RichText::new(name).font(theme::strong())).truncate());
        let about = RichText::new(format!("{about} · {fingerprint}")).small().weak();
        ui.add(Label::new(about).selectable(true)).on_hover_text("The same labels always have the same fingerprint");
        ui.horizontal(|ui| {
            ui.spacing_mut().button_padding.x = GAP;
            let mut button = |ui: &mut Ui, text: &str, command| {
                controls.add(ui, Button::new(text), command).accessible_name(format!("{text} {name}"));
            };
            button(ui, "Browse", Command::Browse(name.into()));
            button(ui, "Train", Command::TrainAt(name.into()));
            button(ui, "Score", Command::ScoreAt(name.into()));
            if name != CURRENT {
                button(ui, "Go back", Command::GoBack(name.into()));
            }
            export_menu(ui, name, controls);
        });
    });
}

fn export_menu(ui: &mut Ui, name: &str, controls: &mut Controls) {
    let menu = ui.menu_button("Export", |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for purpose in Purpose::EXPORTS_OF_LABELS {
            controls.menu_item(ui, Command::PickAt(purpose, name.into()));
        }
    });
    menu.response.accessible_name(format!("Export {name}")).on_hover_text("Write this version to a file or a folder");
}

/// Says, above every tab, that what is on view is not the current labels.
pub fn banner(ui: &mut Ui, workspace: &Workspace, controls: &mut Controls) {
    let (palette, name) = (Palette::of(ui), workspace.browsed());
    let frame = palette.bar_frame().fill(palette.panel.lerp_to_gamma(palette.caution, 0.16));
    Panel::top("version on view").frame(frame).exact_size(ROW + PAD).show(ui, |ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            controls.add(ui, Button::new("Show the current labels"), Command::Browse(CURRENT.into()));
            export_menu(ui, name, controls);
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                let text =
                    format!("Version {name} is on view. A version never changes, so nothing can be decided here.");
                ui.add(Label::new(text).truncate());
            });
        });
    });
}
