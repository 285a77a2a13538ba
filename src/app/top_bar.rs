//! Menus, tabs, and how the review stands.

use std::path::PathBuf;

use egui::{Align, Button, Label, Layout, MenuBar, Panel, RichText, ScrollArea, Ui};
use strum::VariantArray;

use super::command::{Command, Menu, Tab};
use super::dialogs::Sheet;
use super::icons;
use super::pick::Purpose;
use super::session::Session;
use super::theme::{self, GAP, PAD, Palette, TIGHT};
use super::tour::Landmark;
use super::widgets::{Controls, chip};
use crate::relabel::Status;
use crate::words::{count, number};

pub fn show(ui: &mut Ui, session: Option<&Session>, recent: &[PathBuf], controls: &mut Controls) {
    let palette = Palette::of(ui);
    Panel::top("top bar").frame(palette.bar_frame()).exact_size(42.0).show(ui, |ui| {
        ui.horizontal_centered(|ui| {
            MenuBar::new().ui(ui, |ui| {
                ui.spacing_mut().button_padding.x = GAP;
                ui.spacing_mut().item_spacing.x = 0.0;
                ui.label(RichText::new(icons::BALL).size(20.0).color(palette.accent));
                ui.add_space(GAP);
                for &menu in Menu::VARIANTS {
                    ui.menu_button(menu.to_string(), |ui| {
                        let height = ui.ctx().content_rect().height() - 2.0 * theme::ROW;
                        let scroll = ScrollArea::vertical().max_height(height).min_scrolled_height(height);
                        scroll.show(ui, |ui| menu_items(ui, menu, recent, controls))
                    });
                }
                if let Some(session) = session {
                    ui.add_space(PAD);
                    ui.separator();
                    ui.add_space(PAD);
                    ui.spacing_mut().item_spacing.x = TIGHT;
                    tabs(ui, session.tab, controls);
                    ui.with_layout(Layout::right_to_left(Align::Center), |ui| standing(ui, session, controls));
                }
            });
        });
    });
}

fn menu_items(ui: &mut Ui, menu: Menu, recent: &[PathBuf], controls: &mut Controls) {
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.spacing_mut().button_padding.x = GAP;
    ui.set_min_width(220.0);
    for (index, group) in Command::listed(menu, controls.profile).into_iter().enumerate() {
        if index > 0 {
            ui.separator();
        }
        group.into_iter().for_each(|command| controls.menu_item(ui, command));
        if menu == Menu::File && index == 0 && !recent.is_empty() {
            ui.menu_button("Open recent", |ui| recent_datasets(ui, recent, controls));
        }
    }
}

pub fn recent_datasets(ui: &mut Ui, recent: &[PathBuf], controls: &mut Controls) {
    for path in recent {
        if ui
            .add(Button::new(path.display().to_string()).frame_when_inactive(false))
            .on_hover_text("Open this dataset")
            .clicked()
        {
            controls.send(Command::UsePath(Purpose::OpenDataset, path.clone()));
        }
    }
}

fn tabs(ui: &mut Ui, current: Tab, controls: &mut Controls) {
    for &tab in Tab::VARIANTS {
        let text = RichText::new(tab.to_string()).font(theme::strong());
        controls.add(ui, Button::selectable(tab == current, text), Command::ShowTab(tab));
    }
}

/// Drawn from the right.
fn standing(ui: &mut Ui, session: &Session, controls: &mut Controls) {
    let (palette, workspace) = (Palette::of(ui), &session.workspace);
    ui.spacing_mut().item_spacing.x = PAD;
    let name: String = workspace.annotator().chars().take(20).collect();
    controls.add(ui, Button::new(format!("{}  {name}", icons::USER)), Command::Show(Sheet::Annotator));

    let saved = if workspace.is_saving() { "Saving…".to_owned() } else { format!("{} Saved", icons::CHECK) };
    let place = format!("Each decision is written at once to {}", workspace.relabels_folder().display());
    let saved = ui.add_sized([58.0, theme::ROW], Label::new(RichText::new(saved).weak())).on_hover_text(place);
    controls.landmarks.push((Landmark::Saved, saved.rect));

    let labels = workspace.labels();
    let reviewed = labels.len() - labels.count(Status::Unreviewed);
    ui.label(format!(
        "{} of {} reviewed, {} fixed",
        number(reviewed),
        number(labels.len()),
        number(labels.count(Status::Relabeled))
    ));

    let problems = session.problems().len();
    if problems > 0 {
        let text = RichText::new(format!("{} {}", icons::WARNING, count(problems, "problem"))).color(palette.bad);
        controls.add(ui, Button::new(text), Command::Show(Sheet::Problems));
    }
    ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
        ui.add_space(PAD);
        let dataset = workspace.dataset();
        let name = Label::new(RichText::new(dataset.name()).weak()).truncate().show_tooltip_when_elided(false);
        ui.scope(|ui| {
            let chip_room = if dataset.is_demo() { 84.0 } else { 0.0 };
            ui.set_max_width((ui.available_width() - chip_room - PAD).max(0.0));
            ui.add(name).on_hover_text(dataset.root().display().to_string());
        });
        if dataset.is_demo() {
            chip(ui, "Simulated", palette.accent)
                .on_hover_text("A generated match, in which about one label in ten is wrong.");
        }
    });
}
