//! The key sheet.

use egui::{Grid, Label, RichText, ScrollArea, Ui, vec2};

use super::{Sheet, Stays, footer};
use crate::app::command::{Command, Menu};
use crate::app::theme::{self, GAP, TIGHT, WIDE};
use crate::app::widgets::{Controls, key_cap, widest};

/// At most.
const NAME_WIDTH: f32 = 180.0;

pub fn show(ui: &mut Ui, controls: &mut Controls) -> Stays {
    ui.heading(Sheet::Keys.title());
    let columns: [&[Menu]; 5] =
        [&[Menu::Label], &[Menu::Go], &[Menu::View], &[Menu::Players], &[Menu::File, Menu::Model, Menu::Help]];
    let columns = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 2.0 * GAP;
        for menus in columns {
            let grid = Grid::new(menus[0].to_string()).spacing(vec2(GAP, TIGHT / 2.0)).min_row_height(20.0);
            let grid = grid.min_col_width(0.0);
            ui.vertical(|ui| grid.show(ui, |ui| menus.iter().for_each(|&menu| keys_of(ui, menu, controls))));
        }
    };
    // Another sport may have more classes and actions.
    let height = ui.ctx().content_rect().height() - 7.0 * WIDE;
    ScrollArea::both().max_height(height).min_scrolled_height(height).show(ui, |ui| ui.horizontal_top(columns));
    ui.weak("In the frame, scroll to zoom, drag to pan, and double-click to fit. Drag along the timeline to scrub.");
    footer(ui, "Close", |ui| _ = controls.button(ui, Command::Show(Sheet::Rebind)))
}

/// Rows of a grid.
fn keys_of(ui: &mut Ui, menu: Menu, controls: &Controls) {
    ui.label(RichText::new(menu.to_string()).font(theme::small_strong()).weak());
    ui.end_row();
    for command in Command::listed(menu, controls.profile).concat() {
        let key = controls.key_text(ui, &command);
        if !key.is_empty() {
            let name = command.name(controls.profile).trim_end_matches('…').to_owned();
            let room = vec2(widest(ui, [&*name], theme::BODY).min(NAME_WIDTH) + 1.0, 20.0);
            ui.allocate_ui(room, |ui| ui.add(Label::new(name).truncate()));
            key_cap(ui, &key);
            ui.end_row();
        }
    }
}
