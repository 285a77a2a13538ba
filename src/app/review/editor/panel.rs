//! The editor's side panel, which does by keyboard all that the pointer does.

use egui::{Button, DragValue, RichText, Sides, Ui, vec2};
use glam::Vec2;

use super::{Editor, Subject};
use crate::app::command::{Command, Editing, Tool};
use crate::app::theme::{self, Palette, ROW, TIGHT};
use crate::app::widgets::{Controls, caption, section};
use crate::dataset::{BoundingBox, Part, Player, PlayerId, Value};
use crate::words::{capitalised, count};

impl Editor {
    pub fn panel(&mut self, ui: &mut Ui, subject: Subject, controls: &mut Controls) {
        let title = RichText::new("Players and ball").font(theme::strong());
        Sides::new().show(ui, |ui| ui.label(title), |ui| controls.add(ui, Button::new("Done"), edit(Editing::Done)));
        ui.spacing_mut().item_spacing = vec2(TIGHT, TIGHT);
        let tools = [(Tool::Select, "Select"), (Tool::Add, "Add"), (Tool::Ball, "Ball")];
        let tools = tools.map(|(tool, name)| (Editing::Use(tool), name.into(), tool == self.tool));
        keys(ui, 3, &tools[..2 + usize::from(subject.profile.has_ball())], controls);

        let is_typing = match (self.tool, self.player(subject.clip)) {
            (Tool::Ball, _) => self.ball(ui, subject, controls),
            (_, Some((id, player))) => self.selected_player(ui, &id, player, subject, controls),
            (Tool::Add, _) => {
                caption(ui, "Drag a box around the player in the key frame, or click for one of the usual size.");
                keys(ui, 1, &[(Editing::Place, "Add one in the middle".into(), false)], controls);
                false
            }
            (Tool::Select, _) => {
                caption(ui, "Click a player. Drag their box to move it, and an edge to resize it.");
                steps(ui, controls);
                false
            }
        };
        self.wants_typing = false;
        if !is_typing && self.grip.is_none() && self.draft.is_some() {
            controls.send(Command::Amend(self.finish()));
        }
        if !subject.clip.amendments().is_empty() {
            section(ui, &format!("{} to this clip", count(subject.clip.amendments().len(), "change")));
            controls.button(ui, edit(Editing::Reset));
        }
    }

    /// Says whether one of its numbers is being changed.
    fn selected_player(
        &mut self,
        ui: &mut Ui,
        id: &PlayerId,
        player: Player,
        subject @ Subject { media, profile, .. }: Subject,
        controls: &mut Controls,
    ) -> bool {
        steps(ui, controls);
        section(ui, "Action");
        let actions = profile
            .player_actions()
            .map(|action| (Editing::Action(action), capitalised(profile.action_name(action)), action == player.action));
        keys(ui, 2, &Vec::from_iter(actions), controls);
        if let Some(side) = media.team_of(&player) {
            section(ui, "Team");
            ui.columns(2, |columns| {
                let name =
                    RichText::new(format!("{} team", capitalised(side))).color(Palette::of(&columns[0]).team(side));
                columns[0].horizontal(|ui| ui.label(name));
                keys(&mut columns[1], 1, &[(Editing::FlipTeam, "Other team".into(), false)], controls);
            });
        }
        section(ui, &format!("Box in the key frame ({} to type)", controls.key_or_name(ui, &edit(Editing::Type))));
        let mut bounds = player.bounds;
        let BoundingBox { min, size } = &mut bounds;
        let is_typing =
            numbers(ui, ["Left", "Top"], min, self.wants_typing) | numbers(ui, ["Width", "Height"], size, false);
        if bounds != player.bounds {
            // The number that was typed gives way, and the others stay.
            match bounds.size == player.bounds.size {
                true => bounds = bounds.shifted_into(media.size),
                false => bounds.size = bounds.size.max(Vec2::ZERO),
            }
            self.redraft(subject.index, subject.boxed(id, bounds));
        }
        ui.add_space(TIGHT);
        keys(ui, 1, &[(Editing::Remove, "Remove the player".into(), false)], controls);
        is_typing
    }

    fn ball(&mut self, ui: &mut Ui, subject: Subject, controls: &mut Controls) -> bool {
        caption(ui, "Click or drag to place the ball in the frame on screen, and step to the next.");
        section(ui, "Ball in this frame");
        let Some(before) = subject.media.ball.at(subject.offset) else {
            caption(ui, "It is out of sight.");
            keys(ui, 1, &[(Editing::Place, "Place it where it was last seen".into(), false)], controls);
            return false;
        };
        let mut point = before;
        let is_typing = numbers(ui, ["Across", "Down"], &mut point, self.wants_typing);
        if point != before {
            self.redraft(subject.index, subject.ball_at(point));
        }
        keys(ui, 1, &[(Editing::Remove, "It is out of sight".into(), false)], controls);
        is_typing
    }

    fn redraft(&mut self, index: usize, change: (Part, Value)) {
        self.draft = Some((index, [change].into()));
    }
}

fn edit(command: Editing) -> Command {
    Command::Edit(command)
}

fn steps(ui: &mut Ui, controls: &mut Controls) {
    keys(ui, 2, &[(Editing::Previous, "Previous".into(), false), (Editing::Next, "Next".into(), false)], controls);
}

/// Buttons with their keys, in columns. Each has a text, and may be the one that holds.
fn keys(ui: &mut Ui, columns: usize, buttons: &[(Editing, String, bool)], controls: &mut Controls) {
    let size = vec2((ui.available_width() + TIGHT) / columns as f32 - TIGHT, ROW);
    for row in buttons.chunks(columns) {
        ui.horizontal(|ui| {
            for (command, text, holds) in row {
                controls.key_tile(ui, size, (text, Palette::of(ui).text), *holds, edit(*command));
            }
        });
    }
}

/// Two numbers of pixels. Says whether one is being dragged or typed.
fn numbers(ui: &mut Ui, names: [&str; 2], values: &mut Vec2, mut takes_focus: bool) -> bool {
    ui.columns(2, |columns| {
        let fields = columns.iter_mut().zip(names).zip([&mut values.x, &mut values.y]).map(|((ui, name), value)| {
            let field = DragValue::new(value).max_decimals(0).update_while_editing(false);
            let add = |ui: &mut Ui| {
                ui.spacing_mut().interact_size = vec2(64.0, ROW);
                // Before it is drawn, so that its text is selected and typing replaces it.
                if std::mem::take(&mut takes_focus) {
                    let id = ui.next_auto_id();
                    ui.memory_mut(|memory| memory.request_focus(id));
                }
                ui.add(field)
            };
            let (label, field) = Sides::new().show(ui, |ui| ui.weak(name), add);
            let field = field.labelled_by(label.id).on_hover_text("In pixels. Drag, or click and type");
            field.dragged() || field.has_focus()
        });
        fields.filter(|&is_busy| is_busy).count() > 0
    })
}
