//! Counts of clips in rows and columns, whose cells can be clicked.

use egui::{Align2, Rect, Role, Sense, Stroke, StrokeKind, Ui, WidgetInfo, vec2};

use super::{paint_line, widest};
use crate::app::theme::{self, GAP, Palette, ROW, TIGHT};
use crate::dataset::{Label, Profile};
use crate::words::{count, number};

const FOOT: f32 = 32.0;

pub struct Cell {
    pub title: String,
    pub clips: usize,
    /// How strongly it is coloured, from 0 to 1.
    pub weight: f32,
}

/// With a row and a column for each answer: a label, or none for an exclusion. It gives the cell that was clicked.
pub fn matrix(
    ui: &mut Ui,
    answers: &[Option<Label>],
    profile: &Profile,
    cell: impl Fn(usize, usize) -> Cell,
) -> Option<(usize, usize)> {
    let (palette, sides, mut clicked) = (Palette::of(ui), answers.len() as f32, None);
    let (whole, _) = ui.allocate_exact_size(vec2(ui.available_width(), ROW * sides + FOOT), Sense::hover());
    let names = answers.iter().map(|&answer| profile.answer_name(answer));
    let name_width = (widest(ui, names.clone(), theme::SMALL) + ROW).min(0.45 * whole.width());
    let size = vec2((whole.width() - name_width) / sides, ROW);
    // Where the columns are too narrow for names, numbers tie them to the rows.
    let is_numbered = widest(ui, names.flat_map(|name| name.splitn(2, ' ')), theme::SMALL) > size.x;
    for (row, &answer) in answers.iter().enumerate() {
        let place = |column: usize| {
            Rect::from_min_size(whole.min + vec2(name_width, 0.0) + size * vec2(column as f32, row as f32), size)
        };
        let (name, number) = (profile.answer_name(answer), (row + 1).to_string());
        let colour = answer.map_or(palette.weak, |label| palette.team(profile.class(label).side));
        let beside = place(0).with_min_x(whole.left()).with_max_x(place(0).left() - GAP);
        if is_numbered {
            paint_line(ui, beside, Align2::RIGHT_CENTER, &number, theme::SMALL, colour);
        }
        let beside = beside.with_max_x(beside.right() - if is_numbered { ROW - GAP } else { 0.0 });
        paint_line(ui, beside, Align2::RIGHT_CENTER, name, theme::SMALL, colour);
        for (line, words) in if is_numbered { &number } else { name }.splitn(2, ' ').enumerate() {
            let below = whole.with_min_y(whole.bottom() - FOOT + TIGHT + 14.0 * line as f32);
            let room = Rect::from_x_y_ranges(place(row).x_range(), below.y_range());
            paint_line(ui, room, Align2::CENTER_TOP, words, theme::SMALL, colour);
        }
        for column in 0..answers.len() {
            if paint(ui, place(column).shrink(1.0), (row, column), cell(row, column)) {
                clicked = Some((row, column));
            }
        }
    }
    clicked
}

/// Says whether it was clicked.
fn paint(ui: &Ui, rect: Rect, id: (usize, usize), Cell { title, clips, weight }: Cell) -> bool {
    let (palette, sense) = (Palette::of(ui), if clips > 0 { Sense::click() } else { Sense::hover() });
    let response = ui.interact(rect, ui.scope_id().with(id), sense);
    response.widget_info(|| WidgetInfo::labeled(Role::Button, clips > 0, &title));
    if clips == 0 {
        ui.painter().rect_filled(rect, TIGHT, palette.raised.gamma_multiply(0.4));
        return false;
    }
    let outline =
        if response.hovered() || response.has_focus() { Stroke::new(1.5, palette.text) } else { Stroke::NONE };
    let fill = palette.raised.lerp_to_gamma(palette.accent, 0.1 + 0.9 * weight);
    ui.painter().rect(rect, TIGHT, fill, outline, StrokeKind::Inside);
    let ink = if weight > 0.5 { palette.on_accent } else { palette.text };
    ui.painter().text(rect.center(), Align2::CENTER_CENTER, number(clips), theme::BODY, ink);
    response.on_hover_text(format!("{title}: {}. Click to review.", count(clips, "clip"))).clicked()
}
