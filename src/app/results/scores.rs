//! A report's figures and plots.

use egui::{Align2, Color32, Rect, RichText, Role, Sense, Ui, WidgetInfo, pos2, vec2};
use egui_plot::Plot;

use crate::app::command::Command;
use crate::app::theme::{self, GAP, Palette, ROW, TIGHT};
use crate::app::widgets::{
    Cell, Controls, caption, card, matrix, paint_bar, paint_line, still_plot, widest, with_round_axes,
};
use crate::report::{Report, class_colour};
use crate::words::{number, percent};

fn colour(class: usize) -> Color32 {
    let [red, green, blue] = class_colour(class);
    Color32::from_rgb(red, green, blue)
}

pub fn show(ui: &mut Ui, report: &Report, controls: &mut Controls) {
    let parts = report.part_accuracies().map(|(name, accuracy)| (name, percent(accuracy)));
    let figures = Vec::from_iter(report.scores.headlines().into_iter().chain(parts));
    Palette::of(ui).card_frame().show(ui, |ui| {
        ui.columns(figures.len(), |columns| {
            for (ui, (name, figure)) in columns.iter_mut().zip(&figures) {
                ui.spacing_mut().item_spacing.y = 0.0;
                caption(ui, *name);
                ui.heading(figure).widget_info(|| WidgetInfo::labeled(Role::Label, true, format!("{name}: {figure}")));
            }
        });
    });
    let height = ROW * report.classes.len() as f32 + 32.0;
    ui.columns_const(|[left, right]| {
        card(left, "Confusion matrix", "Labels down, predictions across. Click a cell to review it.", |ui| {
            confusion(ui, report, controls)
        });
        card(right, "Classification report", "", |ui| table(ui, report, height));
    });
    ui.columns_const(|[left, right]| {
        card(left, "Precision against recall", "", |ui| curves(ui, report, height));
        card(right, "AP and F1 by class", "AP is the upper bar and the first figure", |ui| bars(ui, report, height));
    });
}

/// Its cells open their clips.
fn confusion(ui: &mut Ui, report: &Report, controls: &mut Controls) {
    let cell = |label: usize, predicted: usize| {
        let (class, clips) = (&report.classes[label], report.confusion[label][predicted]);
        let title = format!("{}, predicted as {}", class.name, report.classes[predicted].name);
        Cell { title, clips, weight: clips as f32 / class.scores.clips.max(1) as f32 }
    };
    let labels = Vec::from_iter(controls.profile.labels().map(Some));
    if let Some((label, predicted)) = matrix(ui, &labels, controls.profile, cell) {
        controls.send(Command::ShowClips(cell(label, predicted).title, report.clips_in(label, predicted).into()));
    }
}

/// Takes a block of rows, writes each class's name at the left of its own, and gives the rest of each.
fn rows(ui: &mut Ui, report: &Report, height: f32) -> Vec<Rect> {
    let (whole, _) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
    let top = whole.bottom() - ROW * report.classes.len() as f32;
    let names = widest(ui, report.classes.iter().map(|class| &*class.name), theme::BODY);
    let name_width = (names + 3.0 * GAP).min(whole.width() / 2.0);
    let rows = report.classes.iter().enumerate().map(|(index, class)| {
        let row = Rect::from_min_size(pos2(whole.left(), top + ROW * index as f32), vec2(whole.width(), ROW));
        ui.painter().circle_filled(row.left_center() + vec2(TIGHT, 0.0), TIGHT, colour(index));
        let name = row.with_min_x(row.left() + 2.0 * GAP).with_max_x(row.left() + name_width - GAP);
        paint_line(ui, name, Align2::LEFT_CENTER, &class.name, theme::BODY, Palette::of(ui).text);
        row.with_min_x(row.left() + name_width)
    });
    rows.collect()
}

fn table(ui: &mut Ui, report: &Report, height: f32) {
    const TITLES: [&str; 5] = ["Precision", "Recall", "F1", "AP", "Clips"];
    let (palette, rows) = (Palette::of(ui), rows(ui, report, height));
    let write = |row: Rect, cells: &[String], colour| {
        for (column, cell) in (1..).zip(cells) {
            let right = row.left() + row.width() * column as f32 / cells.len() as f32;
            ui.painter().text(pos2(right, row.center().y), Align2::RIGHT_CENTER, cell, theme::BODY, colour);
        }
    };
    write(rows[0].translate(vec2(0.0, -ROW)), &TITLES.map(String::from), palette.weak);
    for (&row, class) in rows.iter().zip(&report.classes) {
        let figures = class.scores.figures().map(|figure| figure.map_or("–".into(), percent));
        let cells = [&figures[..], &[number(class.scores.clips)]].concat();
        write(row, &cells, palette.text);
        let spoken =
            || Vec::from_iter(TITLES.iter().zip(&cells).map(|(title, cell)| format!("{title} {cell}"))).join(", ");
        ui.interact(row, ui.scope_id().with(&class.label), Sense::hover())
            .widget_info(|| WidgetInfo::labeled(Role::Label, true, format!("{}: {}", class.name, spoken())));
    }
}

fn curves(ui: &mut Ui, report: &Report, height: f32) {
    let plot = with_round_axes(still_plot(Plot::new("precision and recall")))
        .height(height)
        .grid_color(Palette::of(ui).hovered)
        .y_axis_min_width(ROW);
    let plot = plot.include_x(0.0).include_x(1.0).include_y(0.0).include_y(1.0).set_margin_fraction(vec2(0.02, 0.04));
    let plot = plot.x_axis_label(RichText::new("Recall").small().weak());
    let shown = plot.show(ui, |_| {});
    // Segment by segment: a mitred join would throw a spike at each sharp tooth.
    for (index, class) in report.classes.iter().enumerate() {
        for pair in class.scores.curve.windows(2) {
            let ends = [pair[0], pair[1]].map(|point| shown.transform.position_from_point(&point.into()));
            ui.painter().line_segment(ends, (1.5, colour(index)));
        }
    }
    shown.response.accessible_name("Precision against recall, by class");
}

fn bars(ui: &mut Ui, report: &Report, height: f32) {
    for (index, (row, class)) in rows(ui, report, height).into_iter().zip(&report.classes).enumerate() {
        for (figure, down, strength) in [(class.scores.ap, -5.0, 1.0), (class.scores.f1, 5.0, 0.55)] {
            let track = Rect::from_center_size(row.center() + vec2(0.0, down), vec2(row.width(), GAP));
            let track = track.with_max_x(track.right() - 96.0);
            let text = figure.map_or("–".into(), percent);
            let end = row.right_center() - vec2(if down < 0.0 { 48.0 } else { 0.0 }, 0.0);
            ui.painter().text(end, Align2::RIGHT_CENTER, text, theme::SMALL, Palette::of(ui).weak);
            paint_bar(ui, track, figure.unwrap_or(0.0) as f32, colour(index).gamma_multiply(strength));
        }
    }
}
