//! The score along the history of fixes, and the clips that they turned.

use egui::{RichText, ScrollArea, Ui, vec2};
use egui_plot::{Line, Plot, Points};
use strum::VariantArray;

use crate::app::command::Command;
use crate::app::theme::{Palette, ROW};
use crate::app::widgets::{Controls, card, clip_row, empty_state, still_plot, with_round_axes};
use crate::report::{Course, Turn};
use crate::train::Run;
use crate::words::{count, local_time, percent};
use crate::workspace::Workspace;

pub fn show(ui: &mut Ui, course: &Course, run: &Run, workspace: &Workspace, controls: &mut Controls) {
    if course.steps.is_empty() {
        return empty_state(
            ui,
            "No fix to these clips yet",
            "Relabel or exclude one in Review, and the curve starts here.",
            |_| {},
        );
    }
    let height = ((ui.clip_rect().bottom() - ui.cursor().top()) / 2.0 - 2.0 * ROW).max(4.0 * ROW);
    card(ui, "Accuracy after each fix, %", "The same predictions, rescored", |ui| curve(ui, course, height));
    ui.columns(Turn::VARIANTS.len(), |columns| {
        for (ui, &turn) in columns.iter_mut().zip(Turn::VARIANTS) {
            let clips = Vec::from_iter(course.turned.iter().filter(|turned| turned.1 == turn).map(|&(clip, _)| clip));
            let title = if turn == Turn::Excluded { "Excluded".into() } else { format!("Turned {turn}") };
            card(ui, &title, &count(clips.len(), "clip"), |ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                ScrollArea::vertical()
                    .id_salt(&title)
                    .auto_shrink(false)
                    .min_scrolled_height(height)
                    .max_height(height)
                    .show_rows(ui, ROW, clips.len(), |ui, shown| {
                        for &clip in &clips[shown] {
                            if row(ui, clip, run, workspace) {
                                controls.send(Command::ShowClips(title.clone(), clips.clone()));
                                controls.send(Command::GoTo(clip));
                            }
                        }
                    });
            });
        }
    });
}

fn curve(ui: &mut Ui, course: &Course, height: f32) {
    let (palette, accuracies) =
        (Palette::of(ui), [course.start].into_iter().chain(course.steps.iter().map(|step| step.accuracy)));
    let points =
        Vec::from_iter((0..).zip(accuracies).filter_map(|(step, accuracy)| Some([f64::from(step), 100.0 * accuracy?])));
    let (start, plot) =
        (points.first().map_or(0.0, |point| point[1]), with_round_axes(still_plot(Plot::new("course"))));
    let plot = plot.height(height).grid_color(palette.hovered).y_axis_min_width(ROW).show_x(false).show_y(false);
    let plot = plot.include_x(6.0).include_y(start - 0.5).include_y(start + 0.5).set_margin_fraction(vec2(0.01, 0.08));
    let shown =
        plot.x_axis_label(RichText::new("Actions that changed one of these clips").small().weak()).show(ui, |plot| {
            plot.line(Line::new("", points.clone()).color(palette.accent).width(2.0));
            let nearest = |x: f64| points.iter().min_by(|a, b| (a[0] - x).abs().total_cmp(&(b[0] - x).abs())).copied();
            let pointed =
                plot.pointer_coordinate().filter(|_| plot.response().hovered()).and_then(|pointer| nearest(pointer.x));
            plot.points(
                Points::new("", Vec::from_iter(pointed.or(points.last().copied()))).color(palette.accent).radius(4.0),
            );
            pointed
        });
    let response = shown.response.accessible_name("Accuracy after each fix");
    if let Some([number, accuracy]) = shown.inner {
        let step = (number as usize).checked_sub(1).map(|place| &course.steps[place]);
        let what = step.map_or("The original labels".into(), |step| {
            format!("{}\n{}, {}", step.action, step.by, local_time(step.time))
        });
        response.on_hover_text_at_pointer(format!("{}\n{what}", percent(accuracy / 100.0)));
    }
}

/// Says whether it was clicked.
fn row(ui: &mut Ui, clip: usize, run: &Run, workspace: &Workspace) -> bool {
    let (profile, original) = (workspace.profile(), &workspace.dataset().clips()[clip]);
    let name = |label| profile.class(label).name.as_str();
    let now = workspace.labels()[clip].usable_label().map(|label| format!(" → {}", name(label)));
    let change = format!("{}{}", name(original.label), now.unwrap_or_default());
    let row = clip_row(ui, original.id, &change);
    let predicted = run.says(clip, profile).map_or("nothing", |(label, _)| name(label));
    row.on_hover_text(format!("The model says {predicted}. Click to review.")).clicked()
}
