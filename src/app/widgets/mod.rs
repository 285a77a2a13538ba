//! Small pieces that the panels share.

mod controls;
mod matrix;
mod plots;
mod table;

use egui::text::{LayoutJob, TextWrapping};
use egui::{
    Align2, Atom, Button, CentralPanel, Color32, FontId, Frame, Margin, Panel, Pos2, ProgressBar, Rect, Response,
    RichText, Role, Sense, Stroke, StrokeKind, TextEdit, Ui, Vec2, WidgetInfo, vec2,
};

pub use self::controls::Controls;
pub use self::matrix::{Cell, matrix};
pub use self::plots::{still_plot, with_round_axes};
pub use self::table::table;
use super::theme::{self, GAP, PAD, Palette, RADIUS, ROW, TIGHT, WIDE};
use crate::dataset::ClipId;
use crate::progress::Progress;
use crate::relabel::{CURRENT, ORIGINAL};
use crate::words;
use crate::workspace::Workspace;

/// The row of controls at the top of a tab.
pub fn toolbar(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    let frame = Palette::of(ui).panel_frame().inner_margin(vec2(WIDE, GAP));
    Panel::top("toolbar").frame(frame).resizable(false).show(ui, |ui| ui.horizontal(contents));
}

/// The rest of such a tab. It gives the place for notices: at its foot, as its top holds what is latest.
pub fn page(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) -> Rect {
    // What is in it adds a margin at the right, where a scroll bar goes.
    let frame = Frame::new().fill(Palette::of(ui).backdrop).inner_margin(Margin { left: WIDE as i8, ..PAD.into() });
    let whole = CentralPanel::default().frame(frame).show(ui, contents).response.rect;
    whole.with_min_y(whole.bottom() - 3.0 * ROW)
}

/// A tab's pages, to choose from.
pub fn pages<T: Copy + PartialEq + std::fmt::Display>(ui: &mut Ui, page: &mut T, pages: &[(T, &str)]) {
    for &(other, about) in pages {
        ui.selectable_value(page, other, other.to_string()).on_hover_text(about);
    }
}

/// Gives a control a tooltip with its key, if it has one.
pub fn tip(response: Response, text: &str, key: &str) -> Response {
    response.on_hover_ui(|ui| tip_row(ui, text, key))
}

fn tip_row(ui: &mut Ui, text: &str, key: &str) {
    ui.horizontal(|ui| {
        ui.label(text);
        key_cap(ui, key);
    });
}

/// Paints one line of text in `room`, cut short with an ellipsis if it is too long, and gives its place.
pub fn paint_line(ui: &Ui, room: Rect, anchor: Align2, text: &str, font: FontId, colour: Color32) -> Rect {
    let job = LayoutJob::simple_singleline(text.replace('\n', " "), font, colour);
    let line = ui.painter().layout_job(LayoutJob { wrap: TextWrapping::truncate_at_width(room.width()), ..job });
    let place = anchor.align_size_within_rect(line.size(), room);
    ui.painter().galley(place.min, line, colour);
    place
}

/// The width of the widest of some texts.
pub fn widest<'a>(ui: &Ui, texts: impl IntoIterator<Item = &'a str>, font: FontId) -> f32 {
    let width = |text: &str| ui.painter().layout_no_wrap(text.into(), font.clone(), Color32::PLACEHOLDER).size().x;
    texts.into_iter().map(width).fold(0.0, f32::max).ceil()
}

/// An error with its causes, as a sentence. One that begins with a file's name keeps that as it is.
pub fn sentence(error: &anyhow::Error) -> String {
    let text = format!("{error:#}");
    let begins_with_a_word = text.split(' ').next().is_some_and(|first| first.chars().all(char::is_alphabetic));
    if begins_with_a_word { words::capitalised(text) } else { text }
}

pub fn icon_button(icon: &str) -> Button<'static> {
    Button::new((Atom::grow(), RichText::new(icon).size(15.0), Atom::grow()))
        .gap(0.0)
        .min_size(Vec2::splat(ROW))
        .frame_when_inactive(false)
}

/// The button that a dialog or a page is about.
pub fn primary(ui: &Ui, text: &str) -> Button<'static> {
    let palette = Palette::of(ui);
    Button::new(RichText::new(text).font(theme::strong()).color(palette.on_accent)).fill(palette.accent)
}

pub fn text_field<'t>(text: &'t mut String, hint: &str) -> TextEdit<'t> {
    TextEdit::singleline(text).hint_text(hint).margin(Margin::symmetric(GAP as i8, 6)).desired_width(f32::INFINITY)
}

/// A row of a list or a tile, whose content the caller paints. It lights up as a button does.
pub fn tile(ui: &mut Ui, size: Vec2, name: &str, selected: bool, resting: Color32) -> Response {
    let palette = Palette::of(ui);
    let (rect, response) = ui.allocate_exact_size(size, Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Button, ui.is_enabled(), selected, name));
    let fill = match (selected, response.hovered()) {
        (true, _) => palette.selected,
        (false, true) => palette.hovered,
        (false, false) => resting,
    };
    let outline = if response.has_focus() { Stroke::new(1.0, palette.accent) } else { Stroke::NONE };
    ui.painter().rect(rect, RADIUS, fill, outline, StrokeKind::Inside);
    response
}

/// A row that says something about a clip, and can be clicked.
pub fn clip_row(ui: &mut Ui, clip: ClipId, text: &str) -> Response {
    let row = tile(ui, vec2(ui.available_width(), ROW), &format!("{clip}: {text}"), false, Color32::TRANSPARENT);
    let (palette, inside) = (Palette::of(ui), row.rect.shrink2(vec2(GAP, 0.0)));
    paint_beside_clip(ui, inside, (clip, palette.weak), text, palette.text);
    row
}

/// Paints a clip's id, and then some text in a column of its own.
pub fn paint_beside_clip(ui: &Ui, row: Rect, (clip, clip_colour): (ClipId, Color32), text: &str, colour: Color32) {
    let id = paint_line(ui, row, Align2::LEFT_CENTER, &clip.to_string(), theme::SMALL, clip_colour);
    let column = (row.left() + 68.0).max(id.right() + GAP);
    paint_line(ui, row.with_min_x(column), Align2::LEFT_CENTER, text, theme::BODY, colour);
}

fn key_cap_size(ui: &Ui, key: &str) -> Vec2 {
    vec2((widest(ui, [key], theme::SMALL) + 2.0 * TIGHT + 2.0).max(18.0), 18.0)
}

/// Paints a key as on a keyboard, anchored at `position`, and gives the room that it took.
pub fn paint_key_cap(ui: &Ui, position: Pos2, anchor: Align2, key: &str) -> Rect {
    let palette = Palette::of(ui);
    let rect = anchor.anchor_size(position, key_cap_size(ui, key));
    ui.painter().rect_stroke(rect, TIGHT, Stroke::new(1.0, palette.weak.gamma_multiply(0.45)), StrokeKind::Inside);
    ui.painter().text(rect.center(), Align2::CENTER_CENTER, key, theme::SMALL, palette.weak);
    rect
}

pub fn key_cap(ui: &mut Ui, key: &str) {
    if !key.is_empty() {
        let (rect, _) = ui.allocate_exact_size(key_cap_size(ui, key), Sense::hover());
        paint_key_cap(ui, rect.center(), Align2::CENTER_CENTER, key);
    }
}

/// A word on a tint of its colour.
pub fn chip(ui: &mut Ui, text: &str, colour: Color32) -> Response {
    let galley = ui.painter().layout_no_wrap(text.into(), theme::small_strong(), colour);
    let (rect, response) = ui.allocate_exact_size(vec2(galley.size().x + 2.0 * GAP, 20.0), Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, text));
    ui.painter().rect_filled(rect, rect.height() / 2.0, colour.gamma_multiply(0.15));
    ui.painter().galley(rect.center() - galley.size() / 2.0, galley, colour);
    response
}

/// A change in accuracy, unless there is none.
pub fn points(ui: &mut Ui, change: f64) {
    if change != 0.0 {
        let colour = if change > 0.0 { Palette::of(ui).good } else { Palette::of(ui).bad };
        chip(ui, &format!("{:+.2}", 100.0 * change).replace('-', "−"), colour);
    }
}

/// Marks a test score of a model that has seen test videos.
pub fn seen_chip(ui: &mut Ui, has_seen: bool) {
    if has_seen {
        chip(ui, "Trained on these", Palette::of(ui).caution)
            .on_hover_text("It or its backbone was trained or chosen on test videos, so this score flatters it.");
    }
}

/// What a place says when its work has failed.
pub fn failure(ui: &mut Ui, title: &str, error: &anyhow::Error) {
    empty_state(ui, title, &sentence(error), |_| {});
}

pub fn section(ui: &mut Ui, title: &str) {
    ui.add_space(TIGHT);
    ui.label(RichText::new(title).font(theme::small_strong()).weak());
}

pub fn caption(ui: &mut Ui, text: impl Into<String>) -> Response {
    ui.label(RichText::new(text).small().weak())
}

/// What a place says when it has nothing to show: why, and what to do next.
pub fn empty_state(ui: &mut Ui, title: &str, advice: &str, actions: impl FnOnce(&mut Ui)) {
    ui.vertical_centered(|ui| {
        ui.set_max_width(ui.available_width().min(520.0));
        ui.add_space((ui.available_height() / 3.0 - ROW).max(WIDE));
        ui.label(RichText::new(title).font(theme::strong()));
        ui.weak(advice);
        ui.add_space(TIGHT);
        actions(ui);
    });
}

/// A job's stage, bar and time left, in a row. It keeps the window redrawing.
pub fn progress(ui: &mut Ui, progress: &Progress, bar_width: f32) {
    ui.ctx().request_repaint_after_secs(0.25);
    let palette = Palette::of(ui);
    let stage = progress.stage();
    let Some(fraction) = progress.fraction() else {
        ui.weak(format!("{stage}…"));
        return;
    };
    let left = progress.time_left().map(|left| format!(", {}", words::time_left(left))).unwrap_or_default();
    ui.scope(|ui| {
        ui.visuals_mut().extreme_bg_color = palette.hovered;
        ui.add(ProgressBar::new(fraction).desired_width(bar_width).desired_height(6.0).fill(palette.accent))
            .accessible_name(&stage);
    });
    let percent = format!("{:.0}%", 100.0 * fraction);
    let (whole, shorter) = (format!("{stage} {percent}{left}"), format!("{stage} {percent}"));
    let fits = |text: &&String| widest(ui, [text.as_str()], theme::BODY) <= ui.available_width();
    let text = [&whole, &shorter].into_iter().find(fits).unwrap_or(&percent);
    ui.weak(text).on_hover_text(&whole);
}

/// A choice among `options`, as wide as there is room for.
pub fn drop_down<T: PartialEq>(ui: &mut Ui, name: &str, value: &mut T, options: Vec<(T, String)>) {
    let chosen = options.iter().find(|(option, _)| option == value).map(|(_, text)| text.clone());
    let combo = egui::ComboBox::from_id_salt(name)
        .width(ui.available_width())
        .truncate()
        .selected_text(chosen.unwrap_or_default());
    let combo = combo.icon(|ui, rect, _, _| {
        ui.painter().text(
            rect.center(),
            Align2::CENTER_CENTER,
            super::icons::CARET_DOWN,
            theme::BODY,
            Palette::of(ui).weak,
        );
    });
    let shown = combo.show_ui(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for (option, text) in options {
            ui.selectable_value(value, option, text);
        }
    });
    shown.response.accessible_name(name).on_hover_text(name);
}

/// A part of a filter: any `noun`, or one of the options.
pub fn optional<T: PartialEq>(
    ui: &mut Ui,
    noun: &str,
    value: &mut Option<T>,
    options: impl Iterator<Item = (T, String)>,
) {
    let options = [(None, format!("Any {noun}"))].into_iter().chain(options.map(|(value, text)| (Some(value), text)));
    drop_down(ui, &format!("Filter by {noun}"), value, options.collect());
}

/// The versions of the labels to choose from.
pub fn versions(workspace: &Workspace) -> Vec<(String, String)> {
    let tags = workspace.journal().version_names().into_iter().map(|name| (name.clone(), format!("Version {name}")));
    [(CURRENT.into(), "With the fixes so far".into()), (ORIGINAL.into(), "Original labels".into())]
        .into_iter()
        .chain(tags)
        .collect()
}

/// A titled box, as wide as there is room for.
pub fn card(ui: &mut Ui, title: &str, remark: &str, contents: impl FnOnce(&mut Ui)) {
    Palette::of(ui).card_frame().show(ui, |ui| {
        ui.set_width(ui.available_width());
        let (row, response) = ui.allocate_exact_size(vec2(ui.available_width(), 18.0), Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(Role::Label, true, title));
        let (painter, palette) = (ui.painter_at(row), Palette::of(ui));
        let title = painter.text(row.left_center(), Align2::LEFT_CENTER, title, theme::strong(), palette.text);
        paint_line(ui, row.with_min_x(title.right() + GAP), Align2::LEFT_CENTER, remark, theme::SMALL, palette.weak);
        contents(ui);
    });
}

/// A track, filled from the left by a share from 0 to 1.
pub fn paint_bar(ui: &Ui, track: Rect, share: f32, colour: Color32) {
    ui.painter().rect_filled(track, 2.0, Palette::of(ui).raised);
    ui.painter().rect_filled(track.with_max_x(track.left() + track.width() * share.clamp(0.0, 1.0)), 2.0, colour);
}

/// A checkbox that can be seen on any background.
pub fn checkbox(ui: &mut Ui, value: &mut bool, text: &str) -> Response {
    let outline = Stroke::new(1.0, Palette::of(ui).weak);
    let scope = ui.scope(|ui| {
        ui.visuals_mut().widgets.inactive.bg_stroke = outline;
        ui.checkbox(value, text)
    });
    scope.inner
}

/// A probability in whole percent, which never claims to be certain.
pub fn chance(probability: f64) -> String {
    if probability < 0.01 { "under 1%".into() } else { format!("{:.0}%", (100.0 * probability).min(99.0)) }
}
