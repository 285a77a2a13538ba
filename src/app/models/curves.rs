//! The curves of a training, stage by stage, with other runs' behind them.

use egui::{Align2, Color32, RichText, Ui, vec2};
use egui_plot::{Legend, Line, LineStyle, Plot, PlotPoint, Text, VLine};

use crate::app::theme::{GAP, PAD, Palette, ROW};
use crate::app::widgets::{self, card};
use crate::report::class_colour;
use crate::train::{Epoch, History};

const LOSS: &str = "Training loss";

/// The first of `runs` is the one that the page is about, and has at most `epochs`.
pub fn curves(ui: &mut Ui, runs: &[(&str, &History)], epochs: usize) {
    let validated = |figure: fn(&Epoch) -> Option<f64>| {
        move |history: &History| {
            Vec::from_iter(
                (1..)
                    .zip(&history.epochs)
                    .filter_map(|(number, epoch)| Some([f64::from(number), 100.0 * figure(epoch)?])),
            )
        }
    };
    let has_validation =
        runs.iter().any(|(_, history)| history.epochs.iter().any(|epoch| epoch.val_accuracy.is_some()));
    let height = if has_validation { (ui.available_height() - GAP) / 2.0 } else { ui.available_height() };
    curve(ui, LOSS, runs, &|history| history.loss.clone(), epochs, height);
    if has_validation {
        ui.columns_const(|[left, right]| {
            curve(left, "Validation accuracy, %", runs, &validated(|epoch| epoch.val_accuracy), epochs, height);
            curve(right, "Validation macro F1, %", runs, &validated(|epoch| epoch.val_macro_f1), epochs, height);
        });
    }
}

fn curve(
    ui: &mut Ui,
    title: &str,
    runs: &[(&str, &History)],
    points: &dyn Fn(&History) -> Vec<[f64; 2]>,
    epochs: usize,
    height: f32,
) {
    let (palette, lines) = (Palette::of(ui), Vec::from_iter(runs.iter().map(|(_, history)| points(history))));
    let top = lines.iter().flatten().map(|point| point[1]).fold(0.0, f64::max);
    card(ui, title, "", |ui| {
        let plot = widgets::with_round_axes(widgets::still_plot(Plot::new(title)))
            .height(height - ROW - 2.0 * PAD)
            .min_size(vec2(ROW, 2.0 * ROW));
        let plot =
            plot.x_axis_label(RichText::new("Epoch").small().weak()).y_axis_min_width(ROW).grid_color(palette.hovered);
        let plot = plot
            .include_x(0.0)
            .include_x(epochs as f64)
            .include_y(0.0)
            .include_y(1.1 * top)
            .set_margin_fraction(vec2(0.01, 0.04));
        let plot = if runs.len() > 1 && title == LOSS {
            plot.legend(Legend::default().position(egui_plot::Corner::RightTop))
        } else {
            plot
        };
        let shown = plot.show(ui, |plot| {
            for (index, ((name, history), line)) in runs.iter().zip(&lines).enumerate().rev() {
                let [red, green, blue] = class_colour([2, 5, 0, 7, 6, 3, 1, 4][index.saturating_sub(1) % 8]);
                let (colour, width) =
                    if index == 0 { (palette.accent, 2.0) } else { (Color32::from_rgb(red, green, blue), 1.2) };
                // Each stage has a goal of its own, so no line joins one to the next.
                let starts = Vec::from_iter(
                    history.stages().scan(0.0, |end, epochs| Some(std::mem::replace(end, *end + epochs.len() as f64))),
                );
                let stage_of = |point: &[f64; 2]| starts.partition_point(|&start| start < point[0]);
                for stretch in line.chunk_by(|a, b| stage_of(a) == stage_of(b)) {
                    plot.line(Line::new(*name, stretch.to_vec()).color(colour).width(width));
                }
                for (&start, epochs) in starts.iter().zip(history.stages()).filter(|_| index == 0 && starts.len() > 1) {
                    plot.vline(VLine::new("", start).color(palette.weak).style(LineStyle::dashed_dense()));
                    let name = RichText::new(format!(" {}", epochs[0].stage)).small();
                    plot.text(
                        Text::new("", PlotPoint::new(start, 1.1 * top), name)
                            .anchor(Align2::LEFT_CENTER)
                            .color(palette.weak),
                    );
                }
            }
        });
        shown.response.accessible_name(format!("Plot of {}", title.to_lowercase()));
    });
}
