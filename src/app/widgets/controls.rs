//! Controls that stand for commands.

use egui::{Align2, Button, Color32, Rect, Response, Ui, Vec2, vec2};

use super::{checkbox, drop_down, icon_button, paint_key_cap, paint_line, tile, tip_row};
use crate::app::command::{Command, Switch};
use crate::app::icons;
use crate::app::keymap::{Keymap, key_text};
use crate::app::theme::{self, GAP, Palette};
use crate::app::tour::Landmark;
use crate::dataset::Profile;
use crate::workspace::Workspace;

/// Makes controls for commands, and collects the commands of those that are used.
pub struct Controls<'a> {
    pub profile: &'a Profile,
    pub keymap: &'a Keymap,
    /// The listed commands that cannot be used now.
    pub unavailable: Vec<Command>,
    /// Those that are switched on.
    pub switched_on: Vec<Switch>,
    pub commands: Vec<Command>,
    /// Where the parts that the tour points at have been drawn.
    pub landmarks: Vec<(Landmark, Rect)>,
}

impl Controls<'_> {
    pub fn send(&mut self, command: Command) {
        self.commands.push(command);
    }

    pub fn allows(&self, command: &Command) -> bool {
        !self.unavailable.contains(command)
    }

    /// A command's key as people read it; empty if it has none.
    pub fn key_text(&self, ui: &Ui, command: &Command) -> String {
        self.keymap.keys(command, self.profile).first().map(|key| key_text(ui.ctx(), key)).unwrap_or_default()
    }

    /// For a hint that tells people what to press: its key, or else its name.
    pub fn key_or_name(&self, ui: &Ui, command: &Command) -> String {
        Some(self.key_text(ui, command))
            .filter(|key| !key.is_empty())
            .unwrap_or(format!("“{}”", command.name(self.profile)))
    }

    /// Sends the command on a click, and gives the control a tooltip with its name and key.
    pub fn bind(&mut self, response: Response, command: Command) -> Response {
        let response =
            response.on_hover_ui(|ui| tip_row(ui, &command.name(self.profile), &self.key_text(ui, &command)));
        if response.clicked() {
            self.send(command);
        }
        response
    }

    /// Any button, for a command.
    pub fn add(&mut self, ui: &mut Ui, button: Button, command: Command) -> Response {
        let response = ui.add_enabled(self.allows(&command), button);
        self.bind(response, command)
    }

    /// A button with the command's name.
    pub fn button(&mut self, ui: &mut Ui, command: Command) -> Response {
        self.add(ui, Button::new(command.name(self.profile)), command)
    }

    /// A button with only an icon; `on` marks a setting that is switched on.
    pub fn icon(&mut self, ui: &mut Ui, icon: &str, on: bool, command: Command) -> Response {
        let name = command.name(self.profile);
        self.add(ui, icon_button(icon).selected(on).frame_when_inactive(on), command).accessible_name(name)
    }

    /// A tile with the command's key before its text; `holds` marks the choice that holds now.
    pub fn key_tile(
        &mut self,
        ui: &mut Ui,
        size: Vec2,
        (text, colour): (&str, Color32),
        holds: bool,
        command: Command,
    ) -> Response {
        let (name, key) = (command.name(self.profile), self.key_text(ui, &command));
        let shown = ui.add_enabled_ui(self.allows(&command), |ui| {
            let response = tile(ui, size, &name, holds, Palette::of(ui).raised);
            let mut start = response.rect.left_center() + vec2(GAP - 2.0, 0.0);
            if !key.is_empty() {
                start.x = paint_key_cap(ui, start, Align2::LEFT_CENTER, &key).right() + GAP - 1.0;
            }
            let font = if holds { theme::strong() } else { theme::BODY };
            let room = response.rect.with_min_x(start.x).with_max_x(response.rect.right() - 2.0);
            paint_line(ui, room, Align2::LEFT_CENTER, text, font, colour);
            response
        });
        self.bind(shown.inner, command)
    }

    /// A checkbox for a switch.
    pub fn checkbox(&mut self, ui: &mut Ui, text: &str, switch: Switch) {
        let response = checkbox(ui, &mut self.switched_on.contains(&switch), text);
        self.bind(response, Command::Toggle(switch));
    }

    /// A choice among the open runs.
    pub fn choose_run(&mut self, ui: &mut Ui, workspace: &Workspace) {
        let runs =
            Vec::from_iter(workspace.runs().iter().rev().map(|open| (&open.run.folder, open.run.info.name.clone())));
        let Some(&(before, _)) = runs.first() else { return };
        let mut chosen = before;
        drop_down(ui, "Run", &mut chosen, runs);
        if chosen != before {
            self.send(Command::ChooseRun(chosen.clone()));
        }
    }

    /// A row of a menu, with the command's key at its right.
    pub fn menu_item(&mut self, ui: &mut Ui, command: Command) {
        let name = command.name(self.profile);
        let is_on = matches!(&command, Command::Toggle(switch) if self.switched_on.contains(switch));
        let text = if is_on { format!("{name}  {}", icons::CHECK) } else { name.clone() };
        let button = Button::new(text).shortcut_text(self.key_text(ui, &command));
        if ui.add_enabled(self.allows(&command), button).accessible_name(name).clicked() {
            self.send(command);
        }
    }
}
