//! How many wrong labels are probably left, and how fast reviewing is still finding them.

use egui::{Align2, RichText, Ui, vec2};
use egui_plot::{Line, LineStyle, Plot, PlotBounds};

use crate::app::theme::{self, GAP, Palette, RADIUS, TIGHT};
use crate::app::widgets::{caption, still_plot};
use crate::words::count;
use crate::workspace::Workspace;

const HEIGHT: f32 = 64.0;
/// The forecast runs until this share of the wrong labels would have been found.
const HORIZON: f64 = 0.9;
/// How many of the latest reviews say whether it still pays.
const RECENT: usize = 25;

/// Fixes found against clips reviewed: so far, and as expected further down the queue.
#[derive(Default)]
pub struct YieldCurve {
    made_for: Option<u64>,
    found: Vec<[f64; 2]>,
    forecast: Vec<[f64; 2]>,
    left: f64,
    summary: String,
}

/// The running total of `gains`, one clip each, from a starting point.
fn running_total([x, y]: [f64; 2], gains: impl Iterator<Item = f64>) -> impl Iterator<Item = [f64; 2]> {
    let rest = gains.scan([x, y], |point, gain| {
        *point = [point[0] + 1.0, point[1] + gain];
        Some(*point)
    });
    [[x, y]].into_iter().chain(rest)
}

/// No more points than the plot has room for.
fn thinned(points: &[[f64; 2]]) -> Vec<[f64; 2]> {
    points.iter().step_by(points.len() / 200 + 1).chain(points.last()).copied().collect()
}

impl YieldCurve {
    fn new(workspace: &Workspace) -> Option<Self> {
        let (queue, outcomes) = (workspace.queue()?, workspace.labels().review_outcomes());
        let found: Vec<_> = running_total([0.0; 2], outcomes.iter().map(|&was_fixed| was_fixed.into())).collect();
        let (&here, left) = (found.last()?, queue.expected_wrong());
        let scores = queue.order().iter().map(|&clip| queue.suspects()[clip].score);
        let forecast: Vec<_> =
            running_total(here, scores.clone()).take_while(|point| point[1] - here[1] <= HORIZON * left).collect();
        let summary = match outcomes.last_chunk::<RECENT>() {
            Some(recent) => {
                format!("{} of the last {RECENT} were wrong", recent.iter().filter(|&&was_fixed| was_fixed).count())
            }
            None => format!("{} over 50%", count(scores.take_while(|&score| score >= 0.5).count(), "suspect")),
        };
        Some(Self {
            made_for: Some(workspace.revision()),
            found: thinned(&found),
            forecast: thinned(&forecast),
            left,
            summary,
        })
    }

    pub fn show(&mut self, ui: &mut Ui, workspace: &Workspace) {
        if self.made_for != Some(workspace.revision()) {
            *self = Self::new(workspace).unwrap_or_default();
        }
        let palette = Palette::of(ui);
        ui.spacing_mut().item_spacing.y = TIGHT;
        let title = match self.left.round() as usize {
            0 => "Probably no wrong label left".into(),
            left => format!("About {} left", count(left, "wrong label")),
        };
        ui.label(RichText::new(title).font(theme::strong()));
        caption(ui, &self.summary);

        let [clips, fixes] = self.forecast.last().copied().unwrap_or_default().map(|value| value.max(1.0));
        let shown =
            egui::Frame::new().fill(palette.backdrop).corner_radius(RADIUS).inner_margin(TIGHT).show(ui, |ui| {
                let plot = still_plot(Plot::new("yield")).height(HEIGHT).min_size(vec2(HEIGHT, HEIGHT));
                let plot = plot.show_axes(false).show_grid(false).show_x(false).show_y(false).show(ui, |plot| {
                    plot.set_plot_bounds(PlotBounds::from_min_max(
                        [-0.01 * clips, -0.05 * fixes],
                        [1.01 * clips, 1.08 * fixes],
                    ));
                    plot.line(
                        Line::new("Expected", self.forecast.clone())
                            .color(palette.weak)
                            .style(LineStyle::dashed_dense()),
                    );
                    plot.line(Line::new("Found", self.found.clone()).color(palette.accent).width(2.0));
                });
                plot.response.accessible_name("Fixes found against clips reviewed")
            });
        let [reviewed, found] = self.found.last().copied().unwrap_or_default();
        let end = format!("{:.0} in the next {}", fixes - found, count((clips - reviewed) as usize, "clip"));
        if self.left >= 0.5 {
            ui.painter().text(
                shown.response.rect.right_bottom() - vec2(GAP, TIGHT),
                Align2::RIGHT_BOTTOM,
                end,
                theme::SMALL,
                palette.weak,
            );
        }
        shown.inner.on_hover_text("Fixes found against clips reviewed. The dashed part is what the queue expects next. Stop when the curve is flat.");
    }
}
