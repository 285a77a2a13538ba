//! The transport buttons, and the timeline with the ball's height.

use egui::{Align, Align2, Button, Layout, Sense, Ui, vec2};
use egui_plot::{Line, LineStyle, Plot, PlotBounds, PlotPoint, Points, VLine};

use super::playback::Playback;
use crate::app::command::{Command, Switch, Watch};
use crate::app::icons;
use crate::app::theme::{self, GAP, Palette, RADIUS, ROW, TIGHT};
use crate::app::widgets::{Controls, caption, still_plot};
use crate::dataset::Media;
use crate::look::overlay::paint_touch;
use crate::suspect::Touch;

const HEIGHT: f32 = 56.0;
/// The column at the left that names the timeline and the rally.
pub const TITLE_WIDTH: f32 = 58.0;

pub fn show(
    ui: &mut Ui,
    media: Option<&Media>,
    touches: &[Touch],
    playback: &mut Playback,
    shows_attention: bool,
    controls: &mut Controls,
) {
    ui.horizontal(|ui| transport(ui, playback, shows_attention, controls));
    let palette = Palette::of(ui);
    let (first, last) = controls.profile.frames.offsets().into_inner();
    let ends = [f64::from(first) - 0.5, f64::from(last) + 0.5];
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        let (title, _) = ui.allocate_exact_size(vec2(TITLE_WIDTH, HEIGHT), Sense::hover());
        let has_ball = media.is_none_or(|media| !media.ball.is_empty());
        let text = if has_ball { "Ball\nheight" } else { "Frames" };
        ui.painter().text(title.left_center(), Align2::LEFT_CENTER, text, theme::SMALL, palette.weak);
        egui::Frame::new()
            .fill(palette.backdrop)
            .corner_radius(RADIUS)
            .show(ui, |ui| plot(ui, media, touches, playback, ends));
    });
}

fn transport(ui: &mut Ui, playback: &Playback, shows_attention: bool, controls: &mut Controls) {
    ui.spacing_mut().item_spacing.x = TIGHT / 2.0;
    ui.spacing_mut().button_padding.x = TIGHT;
    let mut icon = |ui: &mut Ui, icon, on, control| _ = controls.icon(ui, icon, on, Command::Watch(control));
    icon(ui, icons::CARET_LEFT, false, Watch::StepBack);
    icon(ui, if playback.is_playing { icons::PAUSE } else { icons::PLAY }, false, Watch::PlayOrPause);
    icon(ui, icons::CARET_RIGHT, false, Watch::StepForward);
    icon(ui, icons::KEY_FRAME, false, Watch::KeyFrame);
    ui.add_space(GAP);
    caption(
        ui,
        match playback.shown() {
            None => String::new(),
            Some(0) => "Key frame".into(),
            Some(offset) => format!("Frame {offset:+}").replace('-', "−"),
        },
    );
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        controls.icon(ui, icons::FIT, false, Command::Watch(Watch::Fit));
        controls.icon(ui, icons::LOOP, playback.loops, Command::Watch(Watch::Loop));
        ui.spacing_mut().button_padding.x = GAP;
        let speed =
            Button::selectable(playback.speed() < 1.0, format!("{}×", playback.speed())).min_size(vec2(ROW, ROW));
        controls.add(ui, speed, Command::Watch(Watch::Speed));
        controls.add(ui, Button::selectable(shows_attention, "Attention"), Command::ToggleAttention);
        let is_editing = controls.switched_on.contains(&Switch::Editor);
        controls.add(ui, Button::selectable(is_editing, "Edit"), Command::Toggle(Switch::Editor));
    });
}

fn plot(ui: &mut Ui, media: Option<&Media>, touches: &[Touch], playback: &mut Playback, [start, end]: [f64; 2]) {
    let palette = Palette::of(ui);
    // Up on the plot is up in the frame.
    let point = |&(offset, pixel): &(i32, glam::Vec2)| [f64::from(offset), -f64::from(pixel.y)];
    let stretches = media.map(|media| media.ball.stretches()).unwrap_or_default();
    let (low, high) = stretches
        .iter()
        .flatten()
        .map(|seen| point(seen)[1])
        .fold((0.0_f64, f64::MIN), |(low, high), y| (low.min(y), high.max(y)));
    let high = high.max(low + 80.0);
    let margin = 0.18 * (high - low);
    let (floor, playhead) = (low - margin, playback.shown());
    let ball_now = media.zip(playhead).and_then(|(media, offset)| Some(point(&(offset, media.ball.at(offset)?))));

    let plot =
        still_plot(Plot::new("timeline")).height(HEIGHT).min_size(vec2(ROW, HEIGHT)).sense(Sense::CLICK | Sense::DRAG);
    let shown = plot.show_axes(false).show_grid(false).show_x(false).show_y(false).show(ui, |plot| {
        plot.set_plot_bounds(PlotBounds::from_min_max([start, floor], [end, high + margin]));
        let frames = media.into_iter().flat_map(Media::span).map(|offset| [f64::from(offset), floor + margin / 2.0]);
        plot.points(Points::new("Frames", Vec::from_iter(frames)).radius(1.0).color(palette.weak.gamma_multiply(0.6)));
        plot.vline(VLine::new("Key frame", 0.0).color(palette.weak).style(LineStyle::dashed_dense()));
        for stretch in &stretches {
            plot.line(Line::new("Ball", Vec::from_iter(stretch.iter().map(point))).color(palette.text).width(1.5));
        }
        if let Some(offset) = playhead {
            plot.vline(VLine::new("Playhead", offset).color(palette.accent).width(2.0));
        }
        plot.points(Points::new("Ball now", Vec::from_iter(ball_now)).radius(3.5).color(palette.accent));
    });
    for (number, touch) in (1..).zip(touches) {
        let [x, y] = point(&(touch.offset, touch.position));
        let centre = shown.response.rect.shrink(9.0).clamp(shown.transform.position_from_point(&PlotPoint::new(x, y)));
        paint_touch(ui.painter(), centre, number, palette.team(touch.side), palette.backdrop);
    }
    let response = shown.response.on_hover_cursor(egui::CursorIcon::ResizeHorizontal);
    response.widget_info(|| egui::WidgetInfo::slider(true, playhead.unwrap_or(0).into(), "Timeline"));
    let response = response.on_hover_text("Drag to scrub");
    if let Some(pointer) = response.interact_pointer_pos() {
        playback.pause_at(shown.transform.value_from_position(pointer).x.round() as i32);
        ui.ctx().request_repaint();
    }
}
