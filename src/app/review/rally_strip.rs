//! The clips before and after this one in its rally, each a click away.

use egui::{Align2, Color32, FontId, Response, Role, Sense, Ui, WidgetInfo, vec2};

use super::timeline::TITLE_WIDTH;
use crate::app::command::{Command, Move};
use crate::app::icons;
use crate::app::theme::{self, Palette, ROW};
use crate::app::tour::Landmark;
use crate::app::widgets::{Controls, paint_line, tile};
use crate::relabel::Status;
use crate::workspace::Workspace;

const TILE_WIDTH: f32 = 100.0;
const LINK_WIDTH: f32 = 26.0;

pub fn show(ui: &mut Ui, clip: usize, workspace: &Workspace, controls: &mut Controls) {
    let palette = Palette::of(ui);
    let rally = workspace.dataset().rally(clip);
    // As many as fit, with this clip in the middle.
    let room = ((ui.available_width() - TITLE_WIDTH - LINK_WIDTH) / (TILE_WIDTH + LINK_WIDTH)).max(1.0) as usize;
    let start = clip.saturating_sub(room / 2).min(rally.end.saturating_sub(room)).max(rally.start);
    let shown = start..rally.end.min(start + room);

    let strip = ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        let mark = |ui: &mut Ui, width, anchor, text: &str| mark(ui, width, anchor, text, theme::SMALL, palette.weak);
        mark(ui, TITLE_WIDTH, Align2::LEFT_CENTER, &workspace.profile().rally.name);
        if shown.start > rally.start {
            mark(ui, LINK_WIDTH, Align2::LEFT_CENTER, "…");
        }
        for index in shown.clone() {
            if index > shown.start {
                link(ui, index, workspace);
            }
            if touch(ui, index, index == clip, workspace) {
                controls.send(Command::Go(Move::Clip(index)));
            }
        }
        if shown.end < rally.end {
            mark(ui, LINK_WIDTH, Align2::RIGHT_CENTER, "…");
        }
    });
    controls.landmarks.push((Landmark::Rally, strip.response.rect));
}

fn mark(ui: &mut Ui, width: f32, anchor: Align2, text: &str, font: FontId, colour: Color32) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(width, ROW), Sense::hover());
    paint_line(ui, rect, anchor, text, font, colour);
    response
}

/// What lies between a clip and the one before.
fn link(ui: &mut Ui, clip: usize, workspace: &Workspace) {
    let (palette, dataset) = (Palette::of(ui), workspace.dataset());
    let (icon, font, colour, remark) = match dataset.previous_touch(clip) {
        _ if workspace.visible_queue().is_some_and(|queue| queue.breaks_grammar(clip, workspace.labels())) => {
            (icons::BROKEN_LINK, theme::heading(), palette.bad, "; these two labels rarely follow one another")
        }
        Some(_) => (icons::CARET_RIGHT, theme::SMALL, palette.weak, ""),
        None => ("…", theme::SMALL, palette.weak, "; touches may lie between"),
    };
    let text = format!("{} frames later{remark}", dataset.gap_before(clip).unwrap_or_default());
    let response = mark(ui, LINK_WIDTH, Align2::CENTER_CENTER, icon, font, colour);
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, &text));
    response.on_hover_text(text);
}

/// Says whether it was clicked.
fn touch(ui: &mut Ui, clip: usize, is_current: bool, workspace: &Workspace) -> bool {
    let palette = Palette::of(ui);
    let (id, state) = (workspace.dataset().clips()[clip].id, &workspace.labels()[clip]);
    let class = workspace.profile().class(state.label);
    let response =
        tile(ui, vec2(TILE_WIDTH, ROW), &format!("In the rally: {id}, {}", class.name), is_current, palette.raised);
    let text = match palette.status(state.status) {
        _ if state.status == Status::Unreviewed => class.name.clone(),
        (icon, _) => format!("{} {icon}", class.name),
    };
    let font = if is_current { theme::small_strong() } else { theme::SMALL };
    paint_line(ui, response.rect.shrink(2.0), Align2::CENTER_CENTER, &text, font, palette.team(class.side));
    response.on_hover_text(format!("{id}, {}", state.status)).clicked()
}
