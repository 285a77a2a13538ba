//! The answers that people disagree on, each of which settles the dispute.

use egui::{Align2, RichText, ScrollArea, Ui, vec2};

use crate::app::command::Command;
use crate::app::theme::{self, GAP, Palette, TIGHT};
use crate::app::widgets::{Controls, paint_key_cap, paint_line, tile};
use crate::workspace::Position;

const HEIGHT: f32 = 58.0;
const LINE: f32 = 15.0;

pub fn show(ui: &mut Ui, positions: &[Position], controls: &mut Controls) {
    ui.label(RichText::new("Who is right?").font(theme::strong()));
    ScrollArea::vertical().id_salt("positions").auto_shrink(false).show(ui, |ui| {
        for (place, position) in positions.iter().enumerate() {
            row(ui, position, Command::Settle(place), controls);
        }
    });
}

fn row(ui: &mut Ui, Position { by, says, rule, note, .. }: &Position, command: Command, controls: &mut Controls) {
    let (palette, note) = (Palette::of(ui), if note.is_empty() { String::new() } else { format!("“{note}”") });
    let about = rule.as_ref().map_or(by.clone(), |rule| format!("{by} · {rule}"));
    let name = format!("{says}, says {about} {note}");
    let response = tile(ui, vec2(ui.available_width(), HEIGHT), name.trim(), false, palette.raised);
    let mut inside = response.rect.shrink2(vec2(GAP, TIGHT));
    let key = controls.key_text(ui, &command);
    if !key.is_empty() && controls.allows(&command) {
        inside.min.x = paint_key_cap(ui, inside.left_center(), Align2::LEFT_CENTER, &key).right() + GAP;
    }
    let lines = [
        (says, theme::strong(), palette.text),
        (&about, theme::SMALL, palette.weak),
        (&note, theme::SMALL, palette.text),
    ];
    let lines = Vec::from_iter(lines.into_iter().filter(|(text, ..)| !text.is_empty()));
    inside.min.y = inside.center().y - LINE * lines.len() as f32 / 2.0;
    for (text, font, colour) in lines {
        paint_line(ui, inside.with_max_y(inside.top() + LINE), Align2::LEFT_CENTER, text, font, colour);
        inside.min.y += LINE;
    }
    controls.bind(response.on_hover_text(name), command);
}
