//! The command palette: any command, by typing part of its name.

use egui::{Align2, Color32, Id, Key, Modifiers, ScrollArea, Ui, vec2};

use super::{Sheet, Stays};
use crate::app::command::Command;
use crate::app::theme::{self, GAP, Palette, ROW};
use crate::app::widgets::{Controls, paint_key_cap, text_field, tile};

#[derive(Default)]
pub struct CommandPalette {
    query: String,
    selected: usize,
}

impl CommandPalette {
    pub fn show(&mut self, ui: &mut Ui, controls: &mut Controls) -> Stays {
        const LIST_HEIGHT: f32 = 11.5 * ROW;
        let (palette, profile) = (Palette::of(ui), controls.profile);
        let [up, down, enter] = [Key::ArrowUp, Key::ArrowDown, Key::Enter]
            .map(|key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)));
        let id = Id::unique("command palette");
        if !ui.memory(|memory| memory.has_focus(id)) {
            ui.memory_mut(|memory| memory.request_focus(id));
        }
        let title = Sheet::Palette.title();
        let changed = ui.add(text_field(&mut self.query, title).id(id)).accessible_name(title).changed();

        let mut found = Command::matching(&self.query, profile);
        found.retain(|command| controls.allows(command) && *command != Command::Show(Sheet::Palette));
        let selected = if changed { 0 } else { (self.selected + usize::from(down)).saturating_sub(up.into()) };
        self.selected = selected.min(found.len().saturating_sub(1));

        let mut chosen = found.get(self.selected).filter(|_| enter).cloned();
        ui.spacing_mut().item_spacing.y = 0.0;
        ScrollArea::vertical().auto_shrink(false).max_height(LIST_HEIGHT).min_scrolled_height(LIST_HEIGHT).show(
            ui,
            |ui| {
                if found.is_empty() {
                    ui.weak("No command has these words.");
                }
                for (index, command) in found.iter().enumerate() {
                    let (name, key) = (command.name(profile), controls.key_text(ui, command));
                    let row =
                        tile(ui, vec2(ui.available_width(), ROW), &name, index == self.selected, Color32::TRANSPARENT);
                    let inside = row.rect.shrink2(vec2(GAP, 0.0));
                    ui.painter().text(inside.left_center(), Align2::LEFT_CENTER, name, theme::BODY, palette.text);
                    if !key.is_empty() {
                        paint_key_cap(ui, inside.right_center(), Align2::RIGHT_CENTER, &key);
                    }
                    if index == self.selected && (up || down || changed) {
                        row.scroll_to_me(None);
                    }
                    if row.clicked() {
                        chosen = Some(command.clone());
                    }
                }
            },
        );
        let stays = chosen.is_none();
        controls.commands.extend(chosen);
        stays
    }
}
