//! A table of words and figures.

use egui::{Role, Sense, Ui, WidgetInfo, vec2};

use crate::app::theme::{self, GAP, Palette, ROW, TIGHT, WIDE};
use crate::report::Table;

/// Words at the left of their columns and figures at the right, across the whole width.
pub fn table(ui: &mut Ui, Table { lines, words, .. }: &Table) {
    let palette = Palette::of(ui);
    let text = |(line, cell): (usize, &String)| {
        let (font, colour) =
            if line == 0 { (theme::small_strong(), palette.weak) } else { (theme::BODY, palette.text) };
        ui.painter().layout_no_wrap(cell.clone(), font, colour)
    };
    let cells = Vec::from_iter(
        lines.iter().enumerate().map(|(line, cells)| Vec::from_iter(cells.iter().map(|cell| text((line, cell))))),
    );
    let widths = Vec::from_iter(
        (0..lines[0].len()).map(|column| cells.iter().map(|line| line[column].size().x).fold(0.0, f32::max)),
    );
    let gap = ((ui.available_width() - 2.0 * GAP - widths.iter().sum::<f32>()) / (widths.len() - 1) as f32).max(WIDE);
    let width = widths.iter().map(|width| width + gap).sum::<f32>() - gap + 2.0 * GAP;
    ui.spacing_mut().item_spacing.y = 0.0;
    for (line, (cells, texts)) in cells.into_iter().zip(lines).enumerate() {
        let (row, response) = ui.allocate_exact_size(vec2(width.floor(), ROW), Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(Role::Label, true, texts.join(" | ")));
        ui.painter().rect_filled(row, TIGHT, palette.raised.gamma_multiply(if line % 2 == 1 { 0.6 } else { 0.0 }));
        let mut left = row.left() + GAP;
        for (column, (cell, width)) in cells.into_iter().zip(&widths).enumerate() {
            let x = if column < *words { left } else { left + width - cell.size().x };
            ui.painter().galley(egui::pos2(x, row.center().y - cell.size().y / 2.0), cell, palette.text);
            left += width + gap;
        }
    }
}
