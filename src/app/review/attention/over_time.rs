//! Each player's weight over the frames that the model reads.

use egui::{Align2, Sense, Ui, vec2};
use egui_plot::{HLine, Line, LineStyle, Plot, PlotBounds, Points, VLine};

use super::{AttentionView, Pane};
use crate::app::review::playback::Playback;
use crate::app::review::timeline::TITLE_WIDTH;
use crate::app::theme::{self, GAP, Palette, RADIUS, ROW, TIGHT};
use crate::app::widgets::still_plot;
use crate::attention::{Explanation, Map};

const HEIGHT: f32 = 84.0;

impl AttentionView {
    pub fn over_time(&mut self, ui: &mut Ui, panes: &[Pane], playback: &mut Playback) {
        let palette = Palette::of(ui);
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            let (title, _) = ui.allocate_exact_size(vec2(TITLE_WIDTH, HEIGHT), Sense::hover());
            ui.painter().text(
                title.left_center(),
                Align2::LEFT_CENTER,
                "Weight\nover\ntime",
                theme::SMALL,
                palette.weak,
            );
            let width = (ui.available_width() + GAP) / panes.len().max(1) as f32 - GAP;
            for (place, pane) in panes.iter().enumerate() {
                ui.add_space(if place > 0 { GAP } else { 0.0 });
                egui::Frame::new().fill(palette.backdrop).corner_radius(RADIUS).show(ui, |ui| {
                    ui.set_min_size(vec2(width, HEIGHT));
                    let pointed =
                        pane.shown().and_then(|shown| plot(ui, (place, width), shown, pane.pointed, playback));
                    self.point_at(pointed);
                });
            }
        });
    }
}

/// Gives the number of the player whose line is nearest the pointer.
fn plot(
    ui: &mut Ui,
    (place, width): (usize, f32),
    (explanation, map): (&Explanation, &Map),
    pointed: Option<usize>,
    playback: &mut Playback,
) -> Option<usize> {
    let (palette, frames) = (Palette::of(ui), &explanation.frames);
    let (first, last, top) = (*frames.first()?, *frames.last()?, f64::from(map.scale()));
    let bottom = map.marks.iter().flatten().flatten().map(|mark| f64::from(mark.value)).fold(0.0, f64::min);
    let (margin, playhead) = (0.08 * (top - bottom), playback.shown().filter(|offset| (first..=last).contains(offset)));
    let plot = still_plot(Plot::new(("weights", place)))
        .width(width)
        .height(HEIGHT)
        .min_size(vec2(ROW, HEIGHT))
        .sense(Sense::CLICK | Sense::DRAG);
    let shown = plot.show_axes(false).show_grid(false).show_x(false).show_y(false).show(ui, |plot| {
        plot.set_plot_bounds(PlotBounds::from_min_max(
            [f64::from(first) - 0.5, bottom - margin],
            [f64::from(last) + 0.5, top + 2.5 * margin],
        ));
        plot.hline(
            HLine::new("Chance", map.chance().unwrap_or(0.0)).color(palette.weak).style(LineStyle::dashed_dense()),
        );
        playhead
            .into_iter()
            .for_each(|offset| plot.vline(VLine::new("Playhead", offset).color(palette.accent).width(2.0)));
        for (index, person) in explanation.people.iter().enumerate() {
            let points = frames
                .iter()
                .zip(&map.marks)
                .filter_map(|(&offset, marks)| Some([offset.into(), marks[index]?.value.into()]));
            let (points, is_pointed) = (Vec::from_iter(points), pointed == Some(person.number));
            let colour = if is_pointed {
                palette.text
            } else {
                palette.team(person.team).gamma_multiply(if pointed.is_some() { 0.3 } else { 0.85 })
            };
            plot.line(Line::new("", points.clone()).color(colour).width(if is_pointed { 2.5 } else { 1.2 }));
            plot.points(Points::new("", points).color(colour).radius(if first == last { 3.5 } else { 1.5 }));
        }
    });
    let note = match (first, last) {
        (0, 0) => "It reads only the key frame".into(),
        _ => format!("It reads frames {first:+} to {last:+}").replace('-', "−"),
    };
    ui.painter().text(
        shown.response.rect.left_top() + vec2(GAP, TIGHT),
        Align2::LEFT_TOP,
        note,
        theme::SMALL,
        palette.weak,
    );

    let response = shown.response.accessible_name("Each player's weight over time");
    let at = shown.transform.value_from_position(response.interact_pointer_pos().or(response.hover_pos())?);
    let frame = explanation.nearest_frame(at.x.round() as i32);
    if response.interact_pointer_pos().is_some() {
        playback.pause_at(frames[frame]);
        ui.ctx().request_repaint();
    }
    let gaps = explanation
        .people
        .iter()
        .zip(&map.marks[frame])
        .filter_map(|(person, mark)| Some((person.number, (mark.as_ref()?.value - at.y as f32).abs())));
    gaps.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(number, _)| number)
}
