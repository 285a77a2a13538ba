//! Choosing other keys.

use egui::{Align2, Button, Color32, Key, ScrollArea, Ui, vec2};

use super::{Sheet, Stays, footer};
use crate::app::command::Command;
use crate::app::keyboard::pressed;
use crate::app::keymap::{Keymap, key_text};
use crate::app::theme::{self, GAP, Palette, ROW};
use crate::app::widgets::{Controls, paint_key_cap, text_field, tile};

#[derive(Default)]
pub struct Rebind {
    query: String,
    /// The command that is to get the next key that is pressed.
    listening: Option<Command>,
}

impl Rebind {
    pub fn show(&mut self, ui: &mut Ui, controls: &mut Controls) -> Stays {
        const LIST_HEIGHT: f32 = 9.5 * ROW;
        let (palette, profile, keymap) = (Palette::of(ui), controls.profile, controls.keymap);
        self.listen(ui, controls);
        ui.heading(Sheet::Rebind.title().trim_end_matches('…'));
        ui.weak("Choose a command, and press its new key. Backspace leaves it without one.");
        let search = ui.add(text_field(&mut self.query, "Find a command")).accessible_name("Find a command");
        self.listening.take_if(|_| search.has_focus());

        let clashes = keymap.clashes(profile);
        let is_clashing = |command: &Command| clashes.iter().any(|(_, rivals)| rivals.contains(command));
        let mut commands = Command::matching(&self.query, profile);
        commands.sort_by_key(|command| !is_clashing(command));
        let list = ScrollArea::vertical().auto_shrink(false).max_height(LIST_HEIGHT).min_scrolled_height(LIST_HEIGHT);
        list.show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for command in commands {
                let colour = if is_clashing(&command) { palette.bad } else { palette.text };
                ui.push_id(command.name(profile), |ui| ui.horizontal(|ui| self.row(ui, command, colour, controls)));
            }
        });
        for (key, rivals) in &clashes {
            let (key, [first, second]) = (key_text(ui.ctx(), key), rivals.each_ref().map(|rival| rival.name(profile)));
            ui.colored_label(
                palette.bad,
                format!("{key} is the key of both “{first}” and “{second}”, so it does neither."),
            );
        }
        footer(ui, "Close", |ui| {
            let reset = ui.add_enabled(*keymap != Keymap::default(), Button::new("Reset all keys"));
            if reset.on_hover_text("Give every command its usual key").clicked() {
                controls.send(Command::Rebind(Keymap::default()));
            }
        })
    }

    /// Takes the next key press before the dialog or any control can act on it.
    fn listen(&mut self, ui: &Ui, controls: &mut Controls) {
        let Some(command) = &self.listening else { return };
        let is_new_key = |event: &egui::Event| pressed(event).filter(|(_, is_held)| !is_held).map(|(key, _)| key);
        let Some(key) = ui.input(|input| input.events.iter().find_map(is_new_key)) else { return };
        ui.input_mut(|input| input.events.retain(|event| pressed(event).is_none()));
        if ![Key::Escape, Key::Tab].contains(&key.logical_key) {
            let key = Some(key).filter(|key| key.logical_key != Key::Backspace);
            controls.send(Command::Rebind(controls.keymap.clone().with(command, key, controls.profile)));
        }
        self.listening = None;
    }

    fn row(&mut self, ui: &mut Ui, command: Command, colour: Color32, controls: &mut Controls) {
        const RESET_WIDTH: f32 = 64.0;
        let (name, is_listening) = (command.name(controls.profile), self.listening.as_ref() == Some(&command));
        let size = vec2(ui.available_width() - RESET_WIDTH - 2.0 * GAP, ROW);
        let row = tile(ui, size, &format!("Key for {name}"), is_listening, Color32::TRANSPARENT);
        let inside = row.rect.shrink2(vec2(GAP, 0.0));
        ui.painter().text(inside.left_center(), Align2::LEFT_CENTER, &name, theme::BODY, colour);
        let key = if is_listening { "Press a key…".into() } else { controls.key_text(ui, &command) };
        if !key.is_empty() {
            paint_key_cap(ui, inside.right_center(), Align2::RIGHT_CENTER, &key);
        }
        let is_changed = controls.keymap.changed(&command, controls.profile).is_some();
        let reset = ui.add_visible(is_changed, Button::new("Reset").frame_when_inactive(false));
        if reset.accessible_name(format!("Reset {name}")).on_hover_text("Give it its usual key").clicked() {
            controls.send(Command::Rebind(controls.keymap.clone().reset(&command, controls.profile)));
        }
        if row.clicked() {
            self.listening = Some(command);
        }
    }
}
