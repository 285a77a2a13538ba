//! What all plots have in common.

use egui_plot::{AxisHints, GridInput, GridMark, Plot};

/// A plot that stays where it is put.
pub fn still_plot(plot: Plot<'_>) -> Plot<'_> {
    let plot = plot.allow_zoom(false).allow_drag(false).allow_scroll(false).allow_boxed_zoom(false);
    plot.allow_axis_zoom_drag(false).allow_double_click_reset(false).show_background(false).show_crosshair(false)
}

/// A plot with grid lines at a few round values, each with its number however small the plot is.
pub fn with_round_axes(plot: Plot<'_>) -> Plot<'_> {
    let marks = |GridInput { bounds: (low, high), .. }| {
        let least = ((high - low) / 6.0).max(1e-9);
        let power = 10_f64.powf(least.log10().floor());
        let step_size =
            [1.0, 2.0, 5.0].map(|times| times * power).into_iter().find(|&step| step >= least).unwrap_or(10.0 * power);
        let multiples = (low / step_size).ceil() as i64..=(high / step_size).floor() as i64;
        multiples.map(|times| GridMark { value: times as f64 * step_size, step_size }).collect()
    };
    let numbered =
        |axis: AxisHints<'static>| axis.formatter(|mark, _| (mark.value as f32).to_string()).label_spacing(8.0..=12.0);
    let (across, down) = (numbered(AxisHints::new_x()), numbered(AxisHints::new_y()));
    plot.x_grid_spacer(marks).y_grid_spacer(marks).custom_x_axes(vec![across]).custom_y_axes(vec![down])
}
