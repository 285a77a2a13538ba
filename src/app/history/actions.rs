//! Every action, latest first: by whom, when and by which rule.

use std::collections::BTreeSet;

use egui::{Align, Button, Label, Layout, RichText, ScrollArea, Ui, vec2};
use strum::VariantArray;

use super::{Moment, moment};
use crate::app::command::Command;
use crate::app::icons;
use crate::app::memo::Memo;
use crate::app::theme::{self, GAP, PAD, Palette, ROW, TIGHT};
use crate::app::widgets::{Controls, empty_state, optional, text_field};
use crate::dataset::Rule;
use crate::relabel::{Action, ActionFilter, ActionId, ActionKind, Deed};
use crate::words::{count, local_time};
use crate::workspace::Workspace;

const WHEN_WIDTH: f32 = 132.0;
const WHO_WIDTH: f32 = 112.0;
const BUTTON_WIDTH: f32 = 72.0;

#[derive(Default)]
pub struct ActionsPage {
    filter: ActionFilter,
    rows: Memo<(Moment, ActionFilter), Vec<ActionId>>,
    people: Memo<Moment, BTreeSet<String>>,
}

impl ActionsPage {
    pub fn toolbar(&mut self, ui: &mut Ui, workspace: &Workspace) {
        let (ActionFilter { search, by, kind, rule }, profile) = (&mut self.filter, workspace.profile());
        let field = text_field(search, &format!("{}  Clip, label or note", icons::SEARCH));
        ui.add_sized([180.0, ROW], field).accessible_name("Search actions");
        let people = self.people.get(moment(workspace), || workspace.journal().annotators());
        let rules = profile.rules().map(|rule: Rule| (rule, profile.rule(rule).name.clone()));
        let kinds = ActionKind::VARIANTS.iter().map(|&kind| (kind, kind.to_string()));
        let size = vec2(140.0, ROW);
        ui.allocate_ui(size, |ui| {
            optional(ui, "annotator", by, people.iter().map(|name| (name.clone(), name.clone())))
        });
        ui.allocate_ui(size, |ui| optional(ui, "kind", kind, kinds));
        ui.allocate_ui(size, |ui| optional(ui, "rule", rule, rules));
    }

    pub fn show(&mut self, ui: &mut Ui, workspace: &Workspace, controls: &mut Controls) {
        let (journal, filter) = (workspace.journal(), &self.filter);
        let rows = self.rows.get((moment(workspace), filter.clone()), || {
            journal.search(filter, workspace.profile()).iter().rev().map(|action| action.id).collect()
        });
        if journal.action_count() == 0 {
            return empty_state(ui, "Nothing has been done yet", "Each decision in Review appears here.", |_| {});
        }
        if rows.is_empty() {
            return empty_state(ui, "No action fits", "Try other words, or fewer filters.", |ui| {
                if ui.button("Show all actions").on_hover_text("Clear the search and the filters").clicked() {
                    self.filter = ActionFilter::default();
                }
            });
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        let title = |text: &str| RichText::new(text).font(theme::small_strong()).weak();
        line(ui, false, [title("When"), title("Who"), title(&count(rows.len(), "action"))], "", |_| {});
        let area = ScrollArea::vertical().auto_shrink(false);
        area.show_rows(ui, ROW, rows.len(), |ui, shown| {
            for (place, action) in shown.filter_map(|place| Some((place, journal.action(rows[place])?))) {
                ui.push_id(action.id, |ui| row(ui, action, place % 2 == 0, workspace, controls));
            }
        });
    }
}

fn row(ui: &mut Ui, action: &Action, is_shaded: bool, workspace: &Workspace, controls: &mut Controls) {
    let (journal, dataset) = (workspace.journal(), workspace.dataset());
    let (text, is_undone) = (journal.describe(action, workspace.profile()), journal.is_undone(action.id));
    let is_reverted = is_undone && matches!(action.deed, Deed::Decide(..));
    let what = if is_reverted { RichText::new(&text).strikethrough().weak() } else { RichText::new(&text) };
    let note = match action.decisions() {
        [only] if !only.note.is_empty() && !journal.hides(action, only) => {
            format!("“{}”", only.note.replace('\n', " "))
        }
        _ => String::new(),
    };
    let cells = [RichText::new(local_time(action.time)).weak(), RichText::new(&action.by), what];
    line(ui, is_shaded, cells, &note, |ui| {
        let button = |ui: &mut Ui, is_there: bool, name: &str, about: &str| {
            let button = Button::new(RichText::new(name).color(Palette::of(ui).accent)).frame_when_inactive(false);
            ui.add_visible(is_there, button.min_size(vec2(BUTTON_WIDTH, 0.0)))
                .accessible_name(format!("{name} {text}"))
                .on_hover_text(about)
        };
        let revert = if is_undone { Command::Restore(action.id) } else { Command::Revert(action.id) };
        let is_revertible = matches!(action.deed, Deed::Decide(..)) && !workspace.is_browsing();
        let about = if is_undone { "Make it count again" } else { "Take back this action alone" };
        if button(ui, is_revertible, &revert.name(controls.profile), about).clicked() {
            controls.send(revert);
        }
        let subject = journal.subject(action);
        if button(ui, subject.is_some(), "Show", "Go to its clips in Review").clicked() {
            let clips = subject.into_iter().flat_map(Action::clips).filter_map(|clip| dataset.index_of(clip));
            controls.send(match Vec::from_iter(BTreeSet::from_iter(clips)) {
                clips if clips.len() == 1 => Command::GoTo(clips[0]),
                clips => Command::ShowClips(text.clone(), clips),
            });
        }
    });
}

/// A line of the table, with its buttons at the right.
fn line(ui: &mut Ui, is_shaded: bool, [when, who, what]: [RichText; 3], note: &str, buttons: impl FnOnce(&mut Ui)) {
    let size = vec2(ui.available_width() - PAD, ROW);
    let shade = if is_shaded { Palette::of(ui).panel } else { egui::Color32::TRANSPARENT };
    ui.painter().rect_filled(egui::Rect::from_min_size(ui.cursor().min, size), TIGHT, shade);
    let across = Layout::left_to_right(Align::Center);
    ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
        ui.set_min_size(size);
        ui.spacing_mut().item_spacing.x = 0.0;
        buttons(ui);
        ui.with_layout(across, |ui| {
            ui.spacing_mut().item_spacing.x = GAP;
            ui.add_space(GAP);
            for (text, width) in [(when, WHEN_WIDTH), (who, WHO_WIDTH)] {
                ui.allocate_ui_with_layout(vec2(width, ROW), across, |ui| {
                    ui.set_min_width(width);
                    ui.add(Label::new(text).truncate());
                });
            }
            ui.add(Label::new(what).truncate());
            ui.add(Label::new(RichText::new(note).weak()).truncate());
        });
    });
}
